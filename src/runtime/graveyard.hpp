#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "rhi/objects.hpp"
#include "runtime/retirable.hpp"

namespace weft::detail {

/// Keeps what has been let go until every frame that might use it has finished, in every graph of a device.
/// Any thread may use it.
class Graveyard {
 public:
  /// One graph's frames.
  class Lane {
   public:
    explicit Lane(rhi::Timeline& timeline) : timeline_(&timeline) {}

   private:
    friend class Graveyard;
    struct Waiting {
      std::uint64_t value = 0;
      std::shared_ptr<Retirable> thing;
    };

    rhi::Timeline* timeline_;
    bool open_ = false;
    std::uint64_t submitted_ = 0;
    std::deque<Waiting> waiting_;
  };

  void add(Lane& lane);
  /// The lane's frames have finished.
  void remove(Lane& lane);

  /// A frame is being declared: whatever is let go from now on waits for it too.
  void open(Lane& lane);
  /// That frame has been submitted or dropped. The lane's work is done when its timeline reaches `submitted`.
  void close(Lane& lane, std::uint64_t submitted);

  /// Keeps `thing` for the frames of all lanes.
  void bury(std::unique_ptr<Retirable> thing);
  /// Keeps `thing` only for the frames that one lane has submitted.
  void bury_after_submitted(std::unique_ptr<Retirable> thing, Lane& lane);

  /// Destroys what no frame needs any more. It never waits for the GPU.
  void collect() {
    if (occupied_.load(std::memory_order_relaxed)) {
      sweep();
    }
  }

 private:
  void sweep();

  std::mutex mutex_;
  std::vector<Lane*> lanes_;
  std::atomic<bool> occupied_ = false;
};

}  // namespace weft::detail
