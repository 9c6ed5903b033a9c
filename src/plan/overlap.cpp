#include "plan/overlap.hpp"

namespace weft::planning {
namespace {

// In nanoseconds. `weft-bench-gpu forks` measures the first two: what the CPU pays, and how long the GPU idles.
constexpr std::int64_t submission_cost = 7'000;
constexpr std::int64_t wait_cost = 12'000;

constexpr std::uint64_t geometry_pass_cost = 150'000;
constexpr std::uint64_t raster_pass_cost = 20'000;
constexpr std::uint64_t other_pass_cost = 4'000;
constexpr std::uint64_t texels_per_nanosecond = 128;
constexpr std::uint64_t buffer_bytes_per_nanosecond = 256;

/// A raster pass with one of these draws a scene, whose weight no resource's size tells.
constexpr Accesses geometry_accesses = depth_accesses | bits(Access::vertex, Access::index, Access::indirect);

/// What these queues save beside the graphics queue, less what they cost.
std::int64_t profit(const PhaseLoad& load, bool compute, bool transfer) {
  // Compute work fills units that raster work leaves idle, though the two also compete. Beside other compute work it
  // gains nothing: one queue overlaps the passes of a step as well.
  const std::uint64_t filled = compute ? std::min(load.raster, load.compute) / 2 : 0;
  // Copies have an engine of their own, but share the memory's bandwidth.
  const std::uint64_t hidden = transfer ? std::min(load.transfer, load.raster + load.other + load.compute) / 2 : 0;
  // A fork cuts the graphics queue's work into three submissions. Each other queue adds one, a wait, and one for it.
  const int queues = (compute ? 1 : 0) + (transfer ? 1 : 0);
  return static_cast<std::int64_t>(filled + hidden) - (2 + queues) * submission_cost - 2 * queues * wait_cost;
}

}  // namespace

void add_work(const Workspace& work, std::uint32_t pass, Queue queue, PhaseLoad& load) {
  std::uint64_t texels = 0;
  std::uint64_t bytes = 0;
  Accesses accesses = Accesses::none;
  for (const Touch& touch : work.touches_of(pass)) {
    const ResourceDecl& resource = work.frame.resources[touch.resource];
    accesses |= touch.state.accesses;
    if (resource.kind == ResourceKind::image) {
      const Range range = work.cells[touch.cell];
      const Extent size = resource.shape.size;
      texels += (std::uint64_t{size.width} * size.height * size.depth * range.layer_count) >> (2U * range.first_mip);
    } else if (any(touch.effect, Effect::writes)) {
      // A reader often takes a small part of a large buffer.
      bytes += resource.bytes;
    }
  }
  const std::uint64_t cost = texels / texels_per_nanosecond + bytes / buffer_bytes_per_nanosecond;
  if (work.frame.passes[pass].kind == PassKind::raster) {
    load.raster += cost + (any(accesses, geometry_accesses) ? geometry_pass_cost : raster_pass_cost);
  } else {
    std::uint64_t& sum = queue == Queue::graphics ? load.other : queue == Queue::compute ? load.compute : load.transfer;
    sum += cost + other_pass_cost;
  }
}

bool has_room_for(const PhaseLoad& load, PassKind kind) {
  PhaseLoad full = load;
  full.raster = std::max(load.compute, load.transfer);
  return (kind == PassKind::raster && load.raster < load.compute && profit(full, true, false) > 0) ||
         (load.raster + load.other < load.transfer && profit(full, false, true) > 0);
}

bool could_pay(const PhaseLoad& load) {
  const PhaseLoad full{load.compute + load.transfer, 0, load.compute, load.transfer};
  return std::max({profit(full, true, false), profit(full, false, true), profit(full, true, true)}) > 0;
}

std::array<bool, queue_count> choose_queues(const PhaseLoad& load, bool forced) {
  if (forced) {
    return {true, load.compute > 0, load.transfer > 0};
  }
  std::array<bool, queue_count> best{true, false, false};
  std::int64_t most = 0;
  for (const auto [compute, transfer] : {std::array{true, false}, {false, true}, {true, true}}) {
    if (const std::int64_t gain = profit(load, compute, transfer); gain > most) {
      most = gain;
      best = {true, compute, transfer};
    }
  }
  return best;
}

}  // namespace weft::planning
