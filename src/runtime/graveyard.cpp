#include "runtime/graveyard.hpp"

#include <algorithm>

// Destructors run outside the lock, since they may let go of more.

namespace weft::detail {
namespace {

/// What waits for the frame that is being declared has this value until that frame ends.
constexpr std::uint64_t open_frame = ~std::uint64_t{0};

std::uint64_t progress(rhi::Timeline& timeline) {
  const Result<std::uint64_t> reached = timeline.reached();
  if (reached) {
    return *reached;
  }
  // A lost device runs nothing any more.
  return reached.error().code == ErrorCode::device_lost ? open_frame - 1 : 0;
}

}  // namespace

void Graveyard::add(Lane& lane) {
  const std::lock_guard lock(mutex_);
  lanes_.push_back(&lane);
}

void Graveyard::remove(Lane& lane) {
  std::deque<Lane::Waiting> finished;
  const std::lock_guard lock(mutex_);
  std::erase(lanes_, &lane);
  finished.swap(lane.waiting_);
}

void Graveyard::open(Lane& lane) {
  const std::lock_guard lock(mutex_);
  lane.open_ = true;
}

void Graveyard::close(Lane& lane, std::uint64_t submitted) {
  const std::lock_guard lock(mutex_);
  lane.open_ = false;
  lane.submitted_ = submitted;
  for (auto item = lane.waiting_.rbegin(); item != lane.waiting_.rend() && item->value == open_frame; ++item) {
    item->value = submitted;
  }
}

void Graveyard::bury(std::unique_ptr<Retirable> thing) {
  const std::shared_ptr<Retirable> shared = std::move(thing);
  const std::lock_guard lock(mutex_);
  for (Lane* lane : lanes_) {
    lane->waiting_.push_back({lane->open_ ? open_frame : lane->submitted_, shared});
    occupied_ = true;
  }
}

void Graveyard::bury_after_submitted(std::unique_ptr<Retirable> thing, Lane& lane) {
  const std::lock_guard lock(mutex_);
  const auto place = std::ranges::lower_bound(lane.waiting_, open_frame, {}, &Lane::Waiting::value);
  lane.waiting_.insert(place, {lane.submitted_, std::move(thing)});
  occupied_ = true;
}

void Graveyard::sweep() {
  std::vector<std::shared_ptr<Retirable>> finished;
  const std::lock_guard lock(mutex_);
  bool occupied = false;
  for (Lane* lane : lanes_) {
    const std::uint64_t reached = lane->waiting_.empty() ? 0 : progress(*lane->timeline_);
    while (!lane->waiting_.empty() && lane->waiting_.front().value <= reached) {
      finished.push_back(std::move(lane->waiting_.front().thing));
      lane->waiting_.pop_front();
    }
    occupied = occupied || !lane->waiting_.empty();
  }
  occupied_ = occupied;
}

}  // namespace weft::detail
