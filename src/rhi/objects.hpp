#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "shader/program.hpp"
#include "weft/gpu.hpp"

// The objects that an executor makes. Destroying one destroys its native handle at once: the runtime keeps it until
// the GPU has finished with it, and keeps the device longer than all of them.

namespace weft::rhi {

class Device;

class Object {
 public:
  explicit Object(Device& device);
  Object(const Object&) = delete;
  Object(Object&&) = delete;
  Object& operator=(const Object&) = delete;
  Object& operator=(Object&&) = delete;
  virtual ~Object();

  /// Never 0 and never used twice by a device, unlike addresses and native handles, so caches are keyed by it.
  [[nodiscard]] std::uint64_t id() const { return id_; }
  [[nodiscard]] Device& owner() const { return *owner_; }

 private:
  Device* owner_;
  std::uint64_t id_;
};

/// Memory that transients are placed in.
class Memory : public Object {
 public:
  using Object::Object;
};

/// An image or a buffer. Which one is known from the frame's structure.
class Resource : public Object {
 public:
  using Object::Object;
};

enum class Host : std::uint8_t { none, upload, readback };

struct BufferDesc {
  std::uint64_t bytes = 0;
  Usage usage = Usage::none;
  bool shared = false;  ///< Every queue may use it without an ownership transfer.
  Host host = Host::none;
};

class Buffer : public Resource {
 public:
  Buffer(Device& device, const BufferDesc& desc) : Resource(device), desc_(desc) {}

  [[nodiscard]] const BufferDesc& desc() const { return desc_; }
  /// An upload buffer's bytes, at any time. A readback buffer's, once the GPU has finished with it and until `unmap`.
  virtual Result<std::byte*> map() = 0;
  /// Lets the GPU write a readback buffer again.
  virtual void unmap() {}
  /// Makes the first `bytes` of an upload buffer visible to what is submitted next.
  virtual Status flush(std::uint64_t bytes) = 0;

 private:
  BufferDesc desc_;
};

struct ImageDesc {
  ImageShape shape{};
  Usage usage = Usage::none;
  bool shared = false;  ///< Every queue may use it without an ownership transfer.
  /// It is sampled in `Layout::storage`. Only with `Traits::samples_storage_layout`.
  bool storage_only = false;
};

struct ViewDesc {
  Range range{};  ///< With its counts spelled out.
  shader::ViewKind kind = shader::ViewKind::flat;
  /// One of `sampled`, `storage`, `color` and `depth`. Sampling a depth and stencil image gives its depth.
  Usage usage = Usage::sampled;

  friend bool operator==(const ViewDesc&, const ViewDesc&) = default;
};

class View : public Object {
 public:
  using Object::Object;
};

class Image : public Resource {
 public:
  Image(Device& device, const ImageDesc& desc) : Resource(device), desc_(desc) {}

  [[nodiscard]] const ImageDesc& desc() const { return desc_; }
  /// A view that lives as long as the image. Any thread may ask.
  Result<const View*> view(const ViewDesc& desc);

 protected:
  virtual Result<std::unique_ptr<View>> create_view(const ViewDesc& desc) = 0;
  /// For a destructor that must destroy the views before the native image.
  void drop_views() { views_.clear(); }

 private:
  ImageDesc desc_;
  std::mutex mutex_;
  std::vector<std::pair<ViewDesc, std::unique_ptr<View>>> views_;
};

class Sampler : public Object {
 public:
  using Object::Object;
};

/// A program's native shaders, group layouts and pipeline layout.
class Program : public Object {
 public:
  using Object::Object;
};

class Pipeline : public Object {
 public:
  using Object::Object;
};

/// Where the vertex input at one location comes from.
struct VertexInput {
  std::uint32_t location = 0;
  std::uint32_t stream = 0;
  std::uint32_t offset = 0;
  Format format = Format::undefined;
};

/// What one element of one slot is bound to. Images are sampled in `Layout::read_only`, unless they are
/// `storage_only`.
struct Descriptor {
  const View* view = nullptr;
  const Sampler* sampler = nullptr;
  const Buffer* buffer = nullptr;
  std::uint64_t offset = 0;  ///< 0 for a dynamic slot.
  std::uint64_t bytes = 0;
};

/// The descriptors of one group of a program. It never changes, and is never used after anything in it is gone.
class Group : public Object {
 public:
  using Object::Object;
};

/// A group of `Limits::table_textures` textures that fits the `table` slot of any program.
class Table : public Group {
 public:
  using Group::Group;
  /// Sets an element that no running frame reads. Kept command lists that bind the table stay valid.
  virtual void set(std::uint32_t index, const View& view) = 0;
};

/// A counter that only rises, signalled by one queue.
class Timeline : public Object {
 public:
  using Object::Object;
  /// The last value reached. It never blocks, and any thread may ask.
  virtual Result<std::uint64_t> reached() = 0;
  virtual Status wait(std::uint64_t value) = 0;
};

/// Numbered GPU times. Any queue of the device may write any of them.
class Timestamps : public Object {
 public:
  using Object::Object;
  /// Gives the first `micros.size()` times, each as the microseconds since number 0, which is written first; and
  /// readies all for writing again. The GPU has finished with them. Those never written read as negative.
  virtual Status read(std::span<double> micros) = 0;
};

}  // namespace weft::rhi
