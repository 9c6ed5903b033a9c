#pragma once

#include <map>
#include <mutex>

#include "webgpu/programs.hpp"

namespace weft::webgpu {

/// One of the two is set.
struct PipelineHandle {
  Owned<WGPURenderPipeline> render;
  Owned<WGPUComputePipeline> compute;
};

/// What WebGPU fixes in a pipeline although it is only known at a draw.
struct Circumstances {
  Fits fits;                         ///< None for the usual form.
  bool short_strip_indices = false;  ///< A strip is drawn with 16-bit indices.

  friend auto operator<=>(const Circumstances&, const Circumstances&) = default;
};

class Pipeline final : public rhi::Pipeline {
 public:
  /// Of a graphics pipeline.
  struct State {
    PipelineDesc desc;
    std::vector<rhi::VertexInput> inputs;
    Variant variant;
  };

  static Result<std::unique_ptr<rhi::Pipeline>> create(const Program& program, std::optional<State> state);

  Pipeline(const Program& program, std::optional<State> state);

  [[nodiscard]] const PipelineHandle& usual() const { return usual_; }
  /// Built when it is first asked for. Any thread may ask.
  Result<const PipelineHandle*> under(const Circumstances& circumstances) const;

  const std::uint32_t group_count;
  const std::uint32_t constant_bytes;
  const std::uint32_t constant_stages;
  const bool strip;
  /// Where each vertex stream is bound. wgpu hands the driver only those that the shader reads, but binds each at its
  /// own number, so the others come last.
  const std::array<std::uint8_t, max_vertex_streams> stream_places;

 private:
  [[nodiscard]] Result<PipelineHandle> build(const Circumstances& circumstances) const;

  const Program& program_;
  std::optional<State> state_;
  PipelineHandle usual_;
  mutable std::mutex mutex_;
  mutable std::map<Circumstances, PipelineHandle> others_;
};

}  // namespace weft::webgpu
