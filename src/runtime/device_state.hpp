#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "pipeline/library.hpp"
#include "runtime/builtins.hpp"
#include "runtime/environment.hpp"
#include "runtime/graveyard.hpp"
#include "runtime/internals.hpp"
#include "runtime/readback.hpp"
#include "runtime/resource_state.hpp"

namespace weft::detail {

class Uploader;

/// A tool that is called with each frame that a graph is asked to submit, once that has its plan or has failed to.
using Observer = std::function<void(GraphState& graph)>;

/// What all graphs of one device share. Every public object keeps it alive, and any thread may use it.
class DeviceState : public std::enable_shared_from_this<DeviceState> {
 public:
  DeviceState(std::unique_ptr<rhi::Device> device, const GpuOptions& options, DebugSwitches switches);
  DeviceState(const DeviceState&) = delete;
  DeviceState(DeviceState&&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;
  DeviceState& operator=(DeviceState&&) = delete;
  ~DeviceState();

  [[nodiscard]] rhi::Device& rhi() const { return *rhi_; }
  [[nodiscard]] const DebugSwitches& switches() const { return switches_; }
  Graveyard& graveyard() { return graveyard_; }
  PipelineLibrary& pipelines() { return pipelines_; }
  Builtins& builtins() { return builtins_; }
  ReadbackPool& readbacks() { return readbacks_; }
  Uploader& uploader() { return *uploader_; }

  /// Held while submitting and presenting, and while the tracked states of resources are read and changed.
  std::mutex& submit_mutex() { return submit_mutex_; }

  /// The high bits of a new frame's handles. They are never zero, and differ from those of recent frames.
  std::uint64_t next_stamp();
  /// How often something that frames point to has been let go.
  [[nodiscard]] std::uint64_t releases() const { return releases_.load(); }

  /// Shares `state`, which goes to the graveyard with its last owner.
  template <class State>
  std::shared_ptr<State> share(std::unique_ptr<State> state) {
    return {state.release(), [device = shared_from_this()](State* last) mutable {
              // Weak pointers keep this deleter, so it must let go of the device itself.
              std::exchange(device, nullptr)->release(std::unique_ptr<Retirable>(last));
            }};
  }
  void release(std::unique_ptr<Retirable> state);

  /// A lasting image that will be filled with zeros.
  LastingImage make_image(Name name, const ImageShape& shape, Usage usage, std::source_location where,
                          const ImportOptions& left = {});

  /// The one sampler with this description.
  Result<const rhi::Sampler*> sampler(const Sampler& desc);
  /// Waits for everything submitted, and destroys what was waiting for that.
  Status wait_idle();

  /// If set, it observes each graph that the user makes from then on.
  std::shared_ptr<Observer> observer;

 private:
  std::unique_ptr<rhi::Device> rhi_;
  DebugSwitches switches_;
  std::mutex submit_mutex_;
  std::mutex sampler_mutex_;
  std::unordered_map<std::uint64_t, std::unique_ptr<rhi::Sampler>> samplers_;
  std::atomic<std::uint64_t> stamps_;
  std::atomic<std::uint64_t> releases_ = 0;
  ReadbackPool readbacks_;
  Graveyard graveyard_;
  PipelineLibrary pipelines_;
  Builtins builtins_;
  std::unique_ptr<Uploader> uploader_;
};

}  // namespace weft::detail
