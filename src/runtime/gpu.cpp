#include <cstdlib>

#include "base/failure.hpp"
#include "rhi/drivers.hpp"
#include "runtime/graph_state.hpp"
#include "runtime/native.hpp"

namespace weft {

using detail::Internals;

namespace {

Graph graph_on(const std::shared_ptr<detail::DeviceState>& device, const GraphOptions& options) {
  return Internals::make_graph(std::make_unique<detail::GraphState>(*device, device, options));
}

}  // namespace

Result<Gpu> detail::make_gpu(std::unique_ptr<rhi::Device> device, const GpuOptions& options) {
  rhi::keep_drivers_loaded();
  const char* words = std::getenv("WEFT_DEBUG");
  WEFT_TRY_SET(const DebugSwitches switches, DebugSwitches::parse(words != nullptr ? words : ""));
  auto state = std::make_shared<DeviceState>(std::move(device), options, switches);
  Graph graph = graph_on(state, options.graph);
  return Internals::make_gpu(std::move(state), std::move(graph));
}

rhi::Device& detail::device_of(const Gpu& gpu) { return Internals::device(gpu)->rhi(); }

Graph Gpu::make_graph(const GraphOptions& options) const { return graph_on(device_, options); }

Pipeline Gpu::pipeline(PipelineDesc desc, Where where) const {
  return Internals::own<Pipeline>(device_->share(device_->pipelines().create(std::move(desc), where)));
}

Kernel Gpu::kernel(KernelDesc desc, Where where) const {
  return Internals::own<Kernel>(device_->share(device_->pipelines().create(std::move(desc), where)));
}

Status Gpu::reload_shaders() const { return device_->pipelines().reload(); }

const DeviceInfo& Gpu::info() const { return device_->rhi().info(); }

FormatSupport Gpu::support(Format format) const { return device_->rhi().support(format); }

GpuStats Gpu::stats() const {
  GpuStats stats = device_->rhi().stats();
  device_->pipelines().count(stats);
  return stats;
}

Status Gpu::wait_idle() const { return device_->wait_idle(); }

}  // namespace weft
