#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "weft/error.hpp"
#include "weft/handles.hpp"

// Resources that outlive a frame. Copies of one share it, and it is destroyed once the last copy is gone and the
// GPU has finished with it. One that could not be created is still a valid object: `status()` says why, and a frame
// that uses it fails with the same error.

namespace weft {

namespace detail {
struct ImageState;
struct BufferState;
struct HistoryState;
struct TableState;
struct ReadbackState;

/// What the owners of a shared state have in common.
template <class State>
class Shared {
 public:
  /// Whether it refers to anything. A default-constructed one does not.
  explicit operator bool() const { return state_ != nullptr; }
  /// The library's own record.
  [[nodiscard]] State* state() const { return state_.get(); }

 private:
  friend struct Internals;
  std::shared_ptr<State> state_;
};
}  // namespace detail

/// An image that passes can read and write, in any frame of any graph on its device. Weft tracks its state.
class LastingImage : public detail::Shared<detail::ImageState> {
 public:
  /// Why it could not be created, or success.
  [[nodiscard]] Status status() const;
  /// Its format, size, mips, layers and samples.
  [[nodiscard]] ImageShape shape() const;
};

/// A buffer that passes can read and write, in any frame of any graph on its device. Weft tracks its state.
class LastingBuffer : public detail::Shared<detail::BufferState> {
 public:
  /// Why it could not be created, or success.
  [[nodiscard]] Status status() const;
  /// Its size.
  [[nodiscard]] std::uint64_t bytes() const;
};

/// An image that never changes, so any pass or draw can sample it without declaring it.
class Texture : public detail::Shared<detail::ImageState> {
 public:
  /// Why it could not be created, or success.
  [[nodiscard]] Status status() const;
  /// Its format, size, mips, layers and samples.
  [[nodiscard]] ImageShape shape() const;
};

/// A buffer that never changes, so any pass or draw can read it without declaring it.
class StaticBuffer : public detail::Shared<detail::BufferState> {
 public:
  /// Why it could not be created, or success.
  [[nodiscard]] Status status() const;
  /// Its size.
  [[nodiscard]] std::uint64_t bytes() const;
};

/// Textures that shaders pick by index: bind it to an unsized array of 2D textures. It is safe to change from any
/// thread, also while frames run.
class TextureTable : public detail::Shared<detail::TableState> {
 public:
  /// Why it could not be created, or why a texture in it could not be filled; or success.
  [[nodiscard]] Status status() const;
  /// Keeps `texture` in the table and gives its index.
  [[nodiscard]] Result<std::uint32_t> add(const Texture& texture) const;
  /// Lets go of a texture. Its index is given out again once the frames begun so far have finished.
  void remove(std::uint32_t index) const;
};

/// An image that one frame leaves for the next: see `Frame::history`. A default-constructed one is ready for use.
class History : public detail::Shared<detail::HistoryState> {
 public:
  /// Makes the next frame's history invalid, as after a camera cut.
  void reset();
};

/// A ticket for bytes that are on their way from the GPU.
class Readback : public detail::Shared<detail::ReadbackState> {
 public:
  /// Whether `wait` would return at once, with the bytes or with an error. It never blocks.
  [[nodiscard]] bool ready() const;
  /// The bytes, once the frame has run; an image's rows, slices and layers are tightly packed. They stay valid as
  /// long as the ticket. It is an error if the frame has not been submitted, or has failed.
  [[nodiscard]] Result<std::span<const std::byte>> wait() const;
};

/// Memory that the CPU fills for one frame, and that any pass or draw of that frame can read without declaring it.
struct Data {
  /// Write here before the frame is submitted; reading is slow. Empty if the frame has already failed.
  std::span<std::byte> bytes{};
  /// Opaque.
  const void* buffer = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t stamp = 0;
};

}  // namespace weft
