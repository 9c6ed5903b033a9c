#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inspect/peak.hpp"
#include "report/flow.hpp"
#include "weft/frame_file.hpp"
#include "weft/graph.hpp"

// What follows from a frame and its plan, as numbers. Every kind of report starts from here.

namespace weft::report {

struct PassFacts {
  /// Its place in `Plan::passes`, `Plan::steps` and `Plan::batches`; `no_index` if it is culled.
  std::uint32_t position = no_index;
  std::uint32_t step = no_index;
  std::uint32_t batch = no_index;
  bool critical = false;
  std::optional<PassTiming> timing{};
  /// The barriers that were made for its uses.
  std::vector<std::uint32_t> barriers{};
  std::vector<std::uint32_t> waste{};  ///< Indices into `Facts::waste`.

  [[nodiscard]] bool culled() const { return position == no_index; }
};

struct ResourceFacts {
  /// The places in `Plan::passes` from the start of its first step to the end of its last; empty if it is unused.
  Slice life{};
  std::vector<std::uint32_t> barriers{};
  /// The transients that use some of its memory just before it and just after it, within the frame.
  std::vector<std::uint32_t> follows{};
  std::vector<std::uint32_t> precedes{};
};

/// Contents that are moved to no purpose.
struct Waste {
  enum class Kind : std::uint8_t {
    unread,    ///< `use` writes what nothing reads.
    unstored,  ///< `use` loads an attachment, draws to it, and nothing reads the result.
    reloaded,  ///< `use` loads an attachment that the scope of `other` stored, and nothing read it in between.
  };
  Kind kind = Kind::unread;
  std::uint32_t use = 0;
  std::uint32_t other = no_index;
  std::uint64_t bytes = 0;
};

struct Facts {
  Facts(FrameFile frame_file, Plan its_plan, const FrameTiming& timing);

  FrameFile file;
  Structure frame;
  Plan plan;
  Flow flow;
  std::vector<PassFacts> passes;
  std::vector<ResourceFacts> resources;
  std::vector<std::uint32_t> step_of_barrier;
  std::vector<std::uint32_t> batch_of_step;

  /// The number and the GPU time of the frame whose times the passes have; 0 if there is none.
  std::uint64_t timed_frame = 0;
  double gpu_micros = 0;
  bool timed_passes = false;

  /// The longest chain of passes that depend on each other: by time if there are times, and else by count.
  std::vector<std::uint32_t> critical_path;
  std::uint64_t unaliased_bytes = 0;
  inspect::Peak peak;
  std::vector<Waste> waste;  ///< The largest first.

  [[nodiscard]] Queue queue_of(std::uint32_t pass) const { return plan.batches[passes[pass].batch].queue; }
  [[nodiscard]] double micros_of(std::uint32_t pass) const {
    return passes[pass].timing ? passes[pass].timing->micros : 0;
  }
  /// The places of a batch's passes in `Plan::passes`.
  [[nodiscard]] Slice passes_of_batch(std::uint32_t batch) const;
};

}  // namespace weft::report
