#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <optional>

#include "base/numbers.hpp"
#include "d3d12/check/raise.hpp"
#include "random/trial.hpp"

// The executor's barriers for random frames, without a device: they keep the rules, and no longer do when spoiled.

namespace weft::d3d12::check {
namespace {

using test::Trial;

/// Direct3D's sizes and heaps, with a trial's queues.
class Adapter : public DeviceModel {
 public:
  Adapter(const Trial& trial, std::uint32_t tier) : DeviceModel(trial.device), tier_(tier) {
    placed_memory = true;
    ownership_transfers = memoryless_attachments = shared_image_states = false;
  }

  Footprint footprint(const ResourceDecl& resource, Usage usage, bool /*shared*/) override {
    const bool image = resource.kind == ResourceKind::image;
    const std::uint64_t alignment = resource.shape.samples > 1 ? 4 << 20 : 64 << 10;
    const D3D12_RESOURCE_FLAGS flags = image ? image_flags(resource.shape, usage) : buffer_flags(usage);
    return {align_up(image ? packed_bytes(resource.shape) : resource.bytes, alignment), alignment,
            index_of(heap_class(resource.kind, flags, tier_))};
  }

 private:
  std::uint32_t tier_;
};

/// The executor lacks `Features::depth_resolve`.
test::Sketch without_depth_resolves(test::Sketch sketch) {
  for (test::SketchPass& pass : sketch.passes) {
    std::erase_if(pass.uses, [&](const test::SketchUse& use) {
      return use.access == Access::resolve_write && info(sketch.resources[use.resource].decl.shape.format).depth;
    });
  }
  drop_reads_of_nothing(sketch);
  return sketch;
}

/// One schedule serves all trials, so that anything left over from an earlier frame shows.
class Schedules : public testing::Test {
 protected:
  Status lower(const Trial& trial, std::uint32_t tier) {
    frame = declared.emplace(without_depth_resolves(trial.sketch)).structure();
    Adapter adapter(trial, tier);
    return planner.plan(frame, adapter, trial.options, plan)
        .and_then([&] { return schedule.build(frame, plan); })
        .map([&] { trace = trace_of(frame, plan, schedule, tier); });
  }

  void expect_safe(std::uint64_t count, const test::Repertoire& repertoire) {
    const std::string report = check_trials(count, repertoire, [this](Trial& trial) -> std::string {
      for (const std::uint32_t tier : {1U, 2U}) {
        if (const Status lowered = lower(trial, tier); !lowered) {
          return fmt::format("{}: {}", to_string(lowered.error().code), lowered.error().message);
        }
        if (const std::vector<Finding> findings = check_plan(frame, plan, trace); !findings.empty()) {
          return fmt::format("{}: on tier {}, {}", to_string(findings[0].rule), tier,
                             check_safety(frame, plan, trace).error().message);
        }
      }
      return {};
    });
    EXPECT_TRUE(report.empty()) << report;
  }

  Planner planner;
  BarrierSchedule schedule;
  std::optional<test::Declared> declared;
  Structure frame;
  Plan plan;
  PlanTrace trace;
};

TEST_F(Schedules, OfSmallFramesKeepTheRules) { expect_safe(5000, {.most_passes = 12}); }

TEST_F(Schedules, OfMediumFramesKeepTheRules) { expect_safe(1000, {.most_passes = 60}); }

TEST_F(Schedules, OfLargeFramesKeepTheRules) { expect_safe(20, {.most_passes = 600}); }

/// One command of a trace. A command list has no history to go by, so some barriers are there only in case; these
/// functions look at a command's neighbours to tell which.
struct Spot {
  const PlanTrace& trace;
  std::span<const Command> earlier;
  Command command;
  std::span<const Command> later;

  [[nodiscard]] Resource find(Id id) const {
    const auto found = std::ranges::find(trace.resources, id, &Resource::id);
    return found != trace.resources.end() ? *found : Resource{};
  }

  static bool is_access(const Command& other) { return other.op >= Op::read && other.op <= Op::fill; }

  static bool reaches(const Command& other, const Resource& resource, std::uint32_t cell) {
    if (other.resource != resource.id) {
      return false;
    }
    const Range one = mip(cell % resource.mips).layers(cell / resource.mips % resource.layers);
    return other.op == Op::transition
               ? other.subresource == all_subresources || other.subresource == cell
               : test::overlap(resolve(other.range, {.mips = resource.mips, .layers = resource.layers}), one);
  }

  template <class Test>
  static bool any_cell(const Resource& resource, const Test& test) {
    bool found = false;
    for (std::uint32_t cell = 0; cell < resource.mips * resource.layers * resource.planes; ++cell) {
      found = found || test(cell);
    }
    return found;
  }

  /// Whether something that shares its bytes comes earlier in the batch.
  [[nodiscard]] bool parts_tenants() const {
    const Resource own = find(command.resource);
    return std::ranges::any_of(earlier, [&](const Command& other) {
      const Resource that = find(other.resource);
      return is_access(other) && that.id != own.id && that.heap == own.heap && that.offset < own.offset + own.bytes &&
             own.offset < that.offset + that.bytes;
    });
  }

  /// Whether some subresource's first access in the batch does not fill it.
  [[nodiscard]] bool initialises() const {
    const Resource own = find(command.resource);
    return any_cell(own, [&](std::uint32_t cell) {
      const auto first = std::ranges::find_if(
          later, [&](const Command& other) { return is_access(other) && reaches(other, own, cell); });
      return first != later.end() && first->op != Op::fill;
    });
  }

  /// 0 if no unordered access comes before the next barrier that way, 1 if some read, and 2 if some write.
  template <class Iterator>
  static int unordered_use(Iterator at, const Iterator& end, const Resource& resource, std::uint32_t cell) {
    int use = 0;
    for (; at != end; ++at) {
      if ((at->op == Op::uav_barrier && (at->resource == 0 || at->resource == resource.id)) ||
          (at->op == Op::transition && reaches(*at, resource, cell))) {
        break;
      }
      if (is_access(*at) && at->state == States::unordered_access && reaches(*at, resource, cell)) {
        use = std::max(use, at->op == Op::read ? 1 : 2);
      }
    }
    return use;
  }

  [[nodiscard]] bool parts_unordered_accesses() const {
    return std::ranges::any_of(trace.resources, [&](const Resource& resource) {
      return (command.resource == 0 || command.resource == resource.id) && any_cell(resource, [&](std::uint32_t cell) {
               return unordered_use(earlier.rbegin(), earlier.rend(), resource, cell) *
                          unordered_use(later.begin(), later.end(), resource, cell) >=
                      2;
             });
    });
  }

  /// Whether its resource is about to decay, with nothing more to ask for its state.
  [[nodiscard]] bool decays_unused(Queue queue) const {
    const Resource own = find(command.resource);
    return (own.buffer || queue == Queue::transfer) && std::ranges::none_of(later, [&](const Command& other) {
             return is_access(other) &&
                    reaches(other, own, command.subresource == all_subresources ? 0 : command.subresource);
           });
  }

  /// Whether promotion or decay could stand in for it.
  [[nodiscard]] bool is_implied(Queue queue) const {
    const bool decays = find(command.resource).buffer || queue == Queue::transfer;
    constexpr States promoted =
        States::pixel_shader_resource | States::non_pixel_shader_resource | States::copy_source | States::copy_dest;
    return (command.before == States::common && (decays || contains(promoted, command.state))) || decays_unused(queue);
  }
};

class SpoiledSchedules : public Schedules {
 protected:
  /// Puts `changed` in the place of one command, or drops that. It must be caught, if it is `needed`.
  void spoil(const char* how, std::uint32_t batch, std::size_t index, std::optional<Command> changed, bool needed) {
    PlanTrace spoiled = trace;
    Commands& commands = spoiled.batches[batch];
    changed ? void(commands[index] = *changed) : void(commands.erase(commands.begin() + std::ptrdiff_t(index)));
    const bool caught = !check_plan(frame, plan, spoiled).empty();
    EXPECT_TRUE(caught || !needed) << how << ": command " << index << " of batch " << batch;
    ++(caught ? tally[how].first : tally[how].second);
  }

  /// A state that shares no bit with `state`, and is legal wherever a copy is.
  static States other_than(States state) {
    return any(state, States::copy_dest) ? States::copy_source : States::copy_dest;
  }

  void spoil_transition(const Spot& spot, std::uint32_t batch, std::size_t index) {
    const Queue queue = plan.batches[batch].queue;
    const Command& command = spot.command;
    spoil("transition dropped", batch, index, {}, !spot.is_implied(queue));
    Command changed = command;
    changed.before = other_than(command.before);
    spoil("state before changed", batch, index, changed, command.before != States::common);
    changed = command;
    changed.state = other_than(command.state);
    spoil("state after changed", batch, index, changed, !spot.decays_unused(queue));
    const Resource own = spot.find(command.resource);
    if (const std::uint32_t cells = own.mips * own.layers * own.planes; cells > 1) {
      changed = command;
      changed.subresource = (command.subresource + 1) % cells;
      spoil("subresource changed", batch, index, changed, queue != Queue::transfer && !spot.is_implied(queue));
    }
  }

  void spoil_all(std::uint32_t batch) {
    const std::span<const Command> commands = trace.batches[batch];
    for (std::size_t index = 0; index < commands.size(); ++index) {
      const Spot spot{trace, commands.first(index), commands[index], commands.subspan(index + 1)};
      switch (spot.command.op) {
        case Op::transition: spoil_transition(spot, batch, index); break;
        case Op::discard: spoil("discard dropped", batch, index, {}, spot.initialises()); break;
        case Op::aliasing_barrier: spoil("aliasing barrier dropped", batch, index, {}, spot.parts_tenants()); break;
        case Op::uav_barrier: spoil("UAV barrier dropped", batch, index, {}, spot.parts_unordered_accesses()); break;
        default: break;
      }
    }
  }

  /// For each way to spoil, how often it was caught, and how often it did no harm.
  std::map<std::string, std::pair<int, int>> tally;
};

TEST_F(SpoiledSchedules, AreCaughtUnlessTheBarrierWasNotNeeded) {
  for (const std::uint64_t seed : test::seeds(300)) {
    SCOPED_TRACE(fmt::format("WEFT_RANDOM_SEED={}", seed));
    ASSERT_TRUE(lower(test::random_trial(seed, {.most_passes = 16}), 1 + seed % 2));
    ASSERT_TRUE(check_plan(frame, plan, trace).empty());
    for (std::uint32_t batch = 0; batch < plan.batches.size(); ++batch) {
      spoil_all(batch);
    }
    ASSERT_FALSE(HasFailure());
  }
  EXPECT_EQ(tally.size(), 7U);
  for (const auto& [how, counts] : tally) {
    RecordProperty(how, fmt::format("{} caught, {} harmless", counts.first, counts.second));
    EXPECT_GE(counts.first, 20) << how;
  }
}

// Random frames prove nothing about what they never contain.
TEST_F(Schedules, ReachEveryQueueAndHeap) {
  std::map<std::string, int> seen;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    ASSERT_TRUE(lower(test::random_trial(seed, {}), 1));
    for (const Heap& heap : trace.heaps) {
      ++seen[fmt::format("heaps that deny {}", index_of(heap.denies))];
    }
    for (std::uint32_t batch = 0; batch < plan.batches.size(); ++batch) {
      for (const Command& command : trace.batches[batch]) {
        if (command.op == Op::transition || command.op == Op::aliasing_barrier) {
          ++seen[fmt::format("barrier {} on {}", index_of(command.op), to_string(plan.batches[batch].queue))];
        }
      }
    }
  }
  EXPECT_EQ(seen.size(), 3 + 2 * queue_count);
}

}  // namespace
}  // namespace weft::d3d12::check
