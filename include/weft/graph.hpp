#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/frame.hpp"
#include "weft/plan.hpp"

namespace weft {

/// The caller's job system, for recording on several threads.
class Jobs {
 public:
  Jobs() = default;
  Jobs(const Jobs&) = delete;
  Jobs(Jobs&&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  Jobs& operator=(Jobs&&) = delete;
  virtual ~Jobs() = default;

  /// How many jobs can run at once.
  [[nodiscard]] virtual std::uint32_t threads() const = 0;
  /// Calls `job(context, i)` once for each `i` below `count`, on any threads, and returns when all have returned.
  virtual void run(std::uint32_t count, void (*job)(void* context, std::uint32_t i), void* context) = 0;
};

/// What is timed.
enum class Profile : std::uint8_t { off, frame, passes };

/// How a graph plans and runs its frames. Environment variables override some: see docs/debugging.md.
struct GraphOptions {
  PlanOptions plan{};  ///< They are part of the key of the plan cache.
  /// How many frames the CPU may be ahead of the GPU, from 1 to 8. It is fixed when the graph is made.
  std::uint32_t frames_in_flight = 2;
  /// How many recent plans are kept. With 0, every frame is planned.
  std::uint32_t cached_plans = 8;
  /// Whether the commands of passes given as data are kept while they do not change.
  bool reuse_commands = true;
  /// Whether each new plan is verified. By default it is when Weft was built without NDEBUG.
  std::optional<bool> verify{};
  /// Fills each transient with a loud pattern before its first use, so that a false `overwrite` shows.
  bool poison = false;
  Profile profile = Profile::off;  ///< What `Graph::timing` gets to know.
  /// If set, callbacks run on its threads, several at once. It must outlive the graph.
  Jobs* jobs = nullptr;
  /// Called with each new plan.
  std::function<void(const Structure&, const Plan&)> on_plan{};
};

/// What a graph has done.
struct GraphStats {
  std::uint64_t frames = 0;        ///< Submitted.
  std::uint64_t plans_built = 0;   ///< Frames that had to be planned.
  std::uint64_t plans_reused = 0;  ///< Frames that found their plan in the cache.
  /// Heaps, and images and buffers in them, created so far.
  std::uint64_t heaps_created = 0;
  std::uint64_t transients_created = 0;
  /// Live passes of the last frame whose commands were recorded, and kept from before.
  std::uint32_t passes_recorded = 0;
  std::uint32_t passes_reused = 0;
  /// The memory that it holds for transients now.
  std::uint64_t heap_bytes = 0;
};

/// How long one pass took.
struct PassTiming {
  std::string name;  ///< As `pass_identities` gives it.
  Queue queue = Queue::graphics;
  double start_micros = 0;  ///< On the GPU, from the frame's start.
  double micros = 0;        ///< On the GPU.
  double cpu_micros = 0;    ///< To record it; 0 if its commands were kept.
};

/// How long one frame took.
struct FrameTiming {
  std::uint64_t frame = 0;         ///< Its number, from 1; or 0 if no timed frame has finished yet.
  double gpu_micros = 0;           ///< From the frame's start to its end.
  std::vector<PassTiming> passes;  ///< In submission order, with `Profile::passes`.
};

/// A sequence of frames, with its own plans and transient memory. One thread at a time may use it, and it declares
/// one frame at a time; other graphs of the device may be used by other threads. It must outlive its frames, and
/// destroying it waits for them.
class Graph {
 public:
  Graph(const Graph&) = delete;
  Graph(Graph&& other) noexcept;
  Graph& operator=(const Graph&) = delete;
  Graph& operator=(Graph&& other) noexcept;
  ~Graph();

  /// Begins a frame. It waits only if the GPU is `frames_in_flight` frames behind.
  [[nodiscard]] Frame frame();
  /// Records and submits the last frame again, callbacks included. That frame must have been submitted, and have
  /// no window, history, data, upload or readback; and no resource or pipeline may have been released since.
  [[nodiscard]] Status rerun();
  /// Waits until the GPU has finished this graph's frames.
  [[nodiscard]] Status wait();

  /// The options in force.
  [[nodiscard]] const GraphOptions& options() const;
  /// Changes the options from the next frame on.
  void set_options(GraphOptions options);

  /// The counts so far.
  [[nodiscard]] GraphStats stats() const;
  /// The latest timed frame that the GPU is known to have finished. Asking never stalls.
  [[nodiscard]] const FrameTiming& timing() const;
  /// The last frame's declarations, until the next frame begins.
  [[nodiscard]] Structure structure() const;
  /// The last frame's plan, until the next is planned; null if it had none.
  [[nodiscard]] const Plan* plan() const;
  /// The device as this graph's planner sees it.
  [[nodiscard]] DeviceModel& device_model() const;

 private:
  friend struct detail::Internals;
  explicit Graph(std::unique_ptr<detail::GraphState> state);
  std::unique_ptr<detail::GraphState> state_;
};

}  // namespace weft
