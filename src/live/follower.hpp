#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>

#include "runtime/graph_state.hpp"
#include "weft/frame_file.hpp"

namespace weft::live {

/// A number that changes when anything about a frame does, its names included.
inline std::uint64_t fingerprint(const Structure& frame) {
  std::uint64_t hash = 0;
  const auto mix = [&hash](std::uint64_t value) { hash = (hash + value) * 0x9E3779B97F4A7C15U + (hash >> 32U); };
  for (const auto bytes : {std::as_bytes(frame.resources), std::as_bytes(frame.passes), std::as_bytes(frame.uses)}) {
    mix(std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  }
  for (const std::span<const Label> labels : {frame.resource_labels, frame.pass_labels, frame.group_labels}) {
    for (const Label& label : labels) {
      mix(std::hash<std::string_view>{}(label.name()) + label.group);
    }
  }
  return hash;
}

/// Turns on the times of a graph's passes, if its device has timestamps.
inline void time_passes(detail::GraphState& graph) {
  if (graph.device.rhi().info().features.timestamps) {
    GraphOptions options = graph.options();
    options.profile = Profile::passes;
    graph.set_options(std::move(options));
  }
}

/// Keeps copies of a graph's latest frame, plan and times, which any thread may take. The graph's thread holds the
/// lock only to swap two pointers, and copies a frame only when it has changed.
class Follower {
 public:
  struct Planned {
    FrameFile file;
    Plan plan;
  };
  struct Latest {
    std::shared_ptr<const Planned> planned{};  ///< Null until a frame has been planned.
    std::shared_ptr<const FrameTiming> timing = std::make_shared<FrameTiming>();
    std::uint64_t revision = 0;  ///< How often `planned` has changed.
    bool profiled = true;        ///< Whether the graph is timing its passes.
  };

  /// Call it from an `Observer`.
  void see(const detail::GraphState& graph) {
    if (graph.plan() == nullptr) {
      return;
    }
    Latest next = latest();
    const Structure frame = graph.declaration.structure();
    if (const Key key{graph.plan(), graph.stats.plans_built, fingerprint(frame)}; std::exchange(key_, key) != key) {
      // A frame that has a plan has no foreign handle, so it can be captured.
      next.planned = std::make_shared<Planned>(Planned{*FrameFile::capture(frame, "frame"), *graph.plan()});
      ++next.revision;
    }
    if (graph.timing().frame != next.timing->frame) {
      next.timing = std::make_shared<FrameTiming>(graph.timing());
    }
    next.profiled = graph.options().profile == Profile::passes;
    const std::lock_guard lock(mutex_);
    std::swap(latest_, next);
  }

  [[nodiscard]] Latest latest() const {
    const std::lock_guard lock(mutex_);
    return latest_;
  }

 private:
  struct Key {
    const Plan* plan = nullptr;
    std::uint64_t plans_built = 0;
    std::uint64_t frame = 0;

    friend bool operator==(const Key&, const Key&) = default;
  };

  Key key_;
  mutable std::mutex mutex_;
  Latest latest_;
};

}  // namespace weft::live
