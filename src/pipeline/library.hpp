#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <source_location>
#include <string>

#include "pipeline/slot_table.hpp"
#include "rhi/device.hpp"
#include "runtime/retirable.hpp"

// Pipelines from their descriptions: compiling on worker threads, variants, caches on disk and hot reload.

namespace weft::detail {

/// One successful compilation of a pipeline's shaders. A hot reload makes another, and retires this one.
class Build : public Retirable {
 public:
  struct Stream {
    std::uint32_t stride = 0;
    std::uint16_t reach = 1;  ///< How many of an element's first bytes must lie in the buffer.
    bool per_instance = false;
  };

  /// The native pipeline for a variant, built now if it was not prepared. Any thread may ask. It checks the variant
  /// against the shaders' outputs and the device's features.
  [[nodiscard]] virtual Result<const rhi::Pipeline*> variant(const Variant& variant) const = 0;

  std::uint64_t id = 0;  ///< From `rhi::Device::next_id`.
  std::string name;      ///< For messages: its shaders' files.
  shader::Program program;
  SlotTable slots;
  std::unique_ptr<rhi::Program> native;
  std::unique_ptr<rhi::Pipeline> kernel;  ///< Of a compute pipeline.
  std::uint32_t streams = 0;              ///< How many vertex buffers a draw needs.
  std::array<Stream, max_vertex_streams> stream_layouts{};
  std::uint8_t stencil_reference = 0;
  bool mesh = false;
  /// It has the built-in vertex shader, and replaces every pixel of its first target: it neither blends, masks nor
  /// discards.
  bool covers_target = false;
};

/// What a `Pipeline` or a `Kernel` refers to. Destroying it cancels or awaits its work on other threads.
class PipelineState : public Retirable {
 public:
  /// The latest good build, after waiting for the first. Null if there is none, and then `status` says why.
  [[nodiscard]] const Build* build() const {
    const Build* finished = latest();
    return finished != nullptr ? finished : await_build();
  }
  /// The same without waiting.
  [[nodiscard]] const Build* latest() const { return latest_.load(std::memory_order_acquire); }
  [[nodiscard]] virtual Status status() const = 0;

 protected:
  [[nodiscard]] virtual const Build* await_build() const = 0;
  void publish(const Build* build) { latest_.store(build, std::memory_order_release); }

 private:
  std::atomic<const Build*> latest_ = nullptr;
};

/// The pipelines of one device. It outlives them, and any thread may use it.
class PipelineLibrary {
 public:
  /// Takes a build that a reload has replaced. Any thread may call it.
  using Retire = std::function<void(std::unique_ptr<Retirable>)>;

  /// Loads the driver's pipeline cache, which the destructor saves.
  PipelineLibrary(rhi::Device& device, const GpuOptions& options, Retire retire);
  PipelineLibrary(const PipelineLibrary&) = delete;
  PipelineLibrary(PipelineLibrary&&) = delete;
  PipelineLibrary& operator=(const PipelineLibrary&) = delete;
  PipelineLibrary& operator=(PipelineLibrary&&) = delete;
  ~PipelineLibrary();

  std::unique_ptr<PipelineState> create(PipelineDesc desc, std::source_location where);
  std::unique_ptr<PipelineState> create(KernelDesc desc, std::source_location where);

  /// As `Gpu::reload_shaders`.
  Status reload();
  /// Ends hot reload, so that nothing more is retired.
  void stop_watching();
  /// Sets `shaders_compiled` and `pipelines_built`.
  void count(GpuStats& stats) const;

 private:
  struct Shared;
  std::unique_ptr<Shared> shared_;
};

}  // namespace weft::detail
