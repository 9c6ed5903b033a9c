#include <fmt/core.h>

#include <cstring>
#include <map>

#include "random/trial.hpp"
#include "verify/brute_force.hpp"
#include "verify/hand_plan.hpp"
#include "verify/rules.hpp"

// Spoils the planner's plans of random frames in every small way, one at a time.
//
// Some changes are always unsafe, and the verifier must catch each. Others can be harmless: every barrier orders all
// work at its stages, so another barrier or a semaphore may already do what was taken out. The verifier may pass such
// a plan only if a brute-force search finds a dependency chain for every pair of conflicting accesses in it.

namespace weft::test {
namespace {

enum class Harm : std::uint8_t { certain, possible };

using Change = std::function<void(Plan&)>;

class Mutations : public testing::Test {
 protected:
  /// Calls `mutate` for the plan of each frame, and expects each of `kinds` to have been caught in some.
  void run(std::uint64_t frames, const std::function<void()>& mutate, std::initializer_list<const char*> kinds) {
    const std::string report = check_trials(frames, {.most_passes = 7}, [&](Trial& trial) {
      trial.sketch.shuffle = 0;
      const Declared declared(trial.sketch);
      frame = declared.structure();
      device = &trial.device;
      failure_.clear();
      if (const Status planned = planner_.plan(frame, trial.device, trial.options, plan); !planned) {
        return "rejected: " + planned.error().message;
      }
      if (!verify(frame, *device, plan).empty() || !brute_force_finds_safe(frame, *device, plan)) {
        return std::string("unsafe: the plan is unsafe as it is");
      }
      mutate();
      return failure_;
    });
    ASSERT_TRUE(report.empty()) << report;
    for (const char* kind : kinds) {
      EXPECT_GT(tallies_[kind].caught, 0) << kind;
    }
    for (const auto& [kind, tally] : tallies_) {
      fmt::print("{}: {} caught, {} shown to be harmless\n", kind, tally.caught, tally.harmless);
      // Otherwise the search would excuse anything.
      EXPECT_TRUE(tally.harmless == 0 || tally.search_can_fail) << kind;
    }
  }

  void attempt(const char* kind, std::size_t index, Harm harm, const Change& change) {
    Plan mutant = plan;
    change(mutant);
    Tally& tally = tallies_[kind];
    if (!verify(frame, *device, mutant).empty()) {
      ++tally.caught;
      tally.search_can_fail = tally.search_can_fail || !brute_force_finds_safe(frame, *device, mutant);
    } else if (harm == Harm::possible && brute_force_finds_safe(frame, *device, mutant)) {
      ++tally.harmless;
    } else {
      failure_ = fmt::format("{}: missed at index {}", kind, index);
    }
  }

  /// Calls `visit` with each barrier's index and each of its sides.
  void each_side(const std::function<void(std::uint32_t, SyncState Barrier::*)>& visit) const {
    for (std::uint32_t index = 0; index < plan.barriers.size(); ++index) {
      visit(index, &Barrier::before);
      visit(index, &Barrier::after);
    }
  }

  Structure frame;
  DeviceModel* device = nullptr;
  Plan plan;

 private:
  struct Tally {
    int caught = 0;
    int harmless = 0;
    bool search_can_fail = false;
  };
  Planner planner_;
  std::map<std::string, Tally> tallies_;
  std::string failure_;
};

TEST_F(Mutations, RemovingABarrierOrAWait) {
  const auto mutate = [this] {
    for (std::uint32_t index = 0; index < plan.barriers.size(); ++index) {
      const Barrier& barrier = plan.barriers[index];
      const Change remove = [index](Plan& p) { remove_barrier(p, index); };
      if (barrier.from != barrier.to) {
        attempt("half of an ownership transfer", index, Harm::certain, remove);
      } else if (barrier.before.layout != barrier.after.layout) {
        attempt("transition", index, Harm::certain, remove);
      } else {
        attempt("barrier", index, Harm::possible, remove);
      }
    }
    for (std::size_t index = 0; index < plan.batches.size(); ++index) {
      for (unsigned queue = 0; queue < queue_count; ++queue) {
        if (plan.batches[index].waits[queue] != no_index) {
          attempt("wait", index, Harm::possible, [&](Plan& p) { p.batches[index].waits[queue] = no_index; });
        }
      }
    }
  };
  run(500, mutate, {"half of an ownership transfer", "transition", "barrier", "wait"});
}

/// Takes a stage away, with the accesses that only it performed: leaving those would be too easy to catch.
void remove_stage(SyncState& side, unsigned stage) {
  side.stages = without(side.stages, static_cast<Stage>(1U << stage));
  verifier::for_bits(index_of(side.accesses), [&](unsigned index) {
    const auto access = static_cast<Accesses>(1U << index);
    side.accesses = verifier::slots_of(access, side.stages) != 0 ? side.accesses : without(side.accesses, access);
  });
}

TEST_F(Mutations, NarrowingAStageOrAnAccess) {
  const auto narrow = [this](std::uint32_t index, SyncState Barrier::* side) {
    const SyncState& state = plan.barriers[index].*side;
    const bool first = side == &Barrier::before;
    verifier::for_bits(index_of(state.stages), [&](unsigned stage) {
      attempt(first ? "first stage" : "second stage", index, Harm::possible,
              [&](Plan& p) { remove_stage(p.barriers[index].*side, stage); });
    });
    verifier::for_bits(index_of(state.accesses), [&](unsigned access) {
      attempt(first ? "first access" : "second access", index, Harm::possible, [&](Plan& p) {
        (p.barriers[index].*side).accesses = without(state.accesses, static_cast<Accesses>(1U << access));
      });
    });
  };
  run(200, [&] { each_side(narrow); }, {"first stage", "second stage", "first access", "second access"});
}

TEST_F(Mutations, NarrowingARange) {
  const auto mutate = [this] {
    for (std::uint32_t index = 0; index < plan.barriers.size(); ++index) {
      const Range range = plan.barriers[index].range;
      for (const std::uint32_t skip : {0U, 1U}) {
        if (range.mip_count > 1) {
          attempt("mip", index, Harm::possible,
                  [&](Plan& p) { p.barriers[index].range = range.mips(range.first_mip + skip, range.mip_count - 1U); });
        }
        if (range.layer_count > 1) {
          attempt("layer", index, Harm::possible, [&](Plan& p) {
            p.barriers[index].range = range.layers(range.first_layer + skip, range.layer_count - 1U);
          });
        }
      }
    }
  };
  run(400, mutate, {"mip", "layer"});
}

TEST_F(Mutations, ChangingALayoutOrAnOperation) {
  const auto change = [this](std::uint32_t index, SyncState Barrier::* side) {
    const Layout layout = (plan.barriers[index].*side).layout;
    const Layout other = layout == Layout::storage ? Layout::read_only : Layout::storage;
    if (layout != Layout::undefined) {
      attempt(side == &Barrier::before ? "old layout" : "new layout", index, Harm::certain,
              [&](Plan& p) { (p.barriers[index].*side).layout = other; });
    }
  };
  const auto mutate = [&] {
    each_side(change);
    for (std::size_t index = 0; index < plan.attachments.size(); ++index) {
      const Attachment& attachment = plan.attachments[index];
      attempt("attachment layout", index, Harm::certain,
              [&](Plan& p) { p.attachments[index].layout = Layout::storage; });
      if (attachment.load != LoadOp::discard) {
        attempt("load", index, Harm::certain, [&](Plan& p) { p.attachments[index].load = LoadOp::discard; });
      }
    }
  };
  run(300, mutate, {"old layout", "new layout", "attachment layout", "load"});
}

TEST_F(Mutations, MovingAPlacementOntoANeighbour) {
  const auto mutate = [this] {
    for (std::size_t index = 0; index < plan.resources.size(); ++index) {
      const PlannedResource& moved = plan.resources[index];
      for (const PlannedResource& other : plan.resources) {
        if (&other == &moved || moved.heap == no_index || other.heap != moved.heap || other.offset == moved.offset) {
          continue;
        }
        const bool live = moved.first_pass <= other.last_pass && other.first_pass <= moved.last_pass;
        attempt(live ? "live neighbour" : "other neighbour", index, live ? Harm::certain : Harm::possible,
                [&](Plan& p) {
                  // With room and alignment out of the question, only the overlap is left to catch.
                  p.resources[index].offset = other.offset;
                  p.heaps[other.heap].bytes += moved.bytes;
                  device->max_heap_bytes = DeviceModel().max_heap_bytes;
                  static_cast<FussyDevice*>(device)->image_alignment = 1;
                });
      }
    }
  };
  run(600, mutate, {"live neighbour", "other neighbour"});
}

/// Overwrites a few bytes of one element with small, large or random values, or changes the array's length.
template <class T>
void corrupt(std::vector<T>& array, Dice& dice, bool T::* flag = nullptr) {
  if (array.empty() || dice.percent(10)) {
    array.resize(dice.below(array.size() + 3));
    return;
  }
  T& element = array[dice.below(array.size())];
  const std::uint32_t value = dice.pick({0U, 1U, 2U, 3U, ~0U, ~0U - 1, dice.below(20), dice.below(~0U)});
  const std::size_t bytes = dice.pick<std::size_t>({1, 4});
  std::memcpy(reinterpret_cast<char*>(&element) + dice.below(sizeof(T) / bytes) * bytes, &value, bytes);
  if (flag != nullptr) {
    element.*flag = dice.percent(50);
  }
}

// The sanitizers and the standard library's assertions watch over this one.
TEST(MalformedPlans, AreSurvived) {
  Planner planner;
  std::map<ViolationKind, int> found;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Trial trial = random_trial(seed, {.most_passes = 10});
    const Declared declared(trial.sketch);
    Plan plan;
    ASSERT_TRUE(planner.plan(declared.structure(), trial.device, trial.options, plan));
    Dice dice(seed);
    for (int round = 0; round < 100; ++round) {
      Plan mutant = plan;
      do {
        switch (dice.below(9)) {
          case 0: corrupt(mutant.batches, dice); break;
          case 1: corrupt(mutant.steps, dice); break;
          case 2: corrupt(mutant.barriers, dice, &Barrier::first_use); break;
          case 3: corrupt(mutant.passes, dice); break;
          case 4: corrupt(mutant.scopes, dice, &RenderScope::has_depth); break;
          case 5: corrupt(mutant.attachments, dice); break;
          case 6: corrupt(mutant.resources, dice, &PlannedResource::shared); break;
          case 7: corrupt(mutant.imports, dice); break;
          default: corrupt(mutant.heaps, dice); break;
        }
      } while (dice.percent(30));
      for (const Violation& violation : verify(declared.structure(), trial.device, mutant)) {
        ++found[violation.kind];
        ASSERT_FALSE(violation.message.empty());
      }
    }
  }
  // The damage reaches every check, not only the first.
  EXPECT_EQ(found.size(), index_of(ViolationKind::wrong_final_state) + 1);
}

TEST(MalformedFrames, AreRefusedOrGetASafePlan) {
  Planner planner;
  Plan plan;
  std::map<bool, int> outcomes;
  for (const std::uint64_t seed : seeds(300)) {
    Trial trial = random_trial(seed, {.most_passes = 10});
    const Declared declared(trial.sketch);
    Dice dice(seed);
    for (int round = 0; round < 50; ++round) {
      Structure frame = declared.structure();
      std::vector resources(frame.resources.begin(), frame.resources.end());
      std::vector passes(frame.passes.begin(), frame.passes.end());
      std::vector uses(frame.uses.begin(), frame.uses.end());
      do {
        switch (dice.below(3)) {
          case 0: corrupt(resources, dice); break;
          case 1: corrupt(passes, dice); break;
          default: corrupt(uses, dice); break;
        }
      } while (dice.percent(30));
      frame = {resources, passes, uses, frame.resource_labels, frame.pass_labels};
      const bool planned = planner.plan(frame, trial.device, trial.options, plan).has_value();
      ++outcomes[planned];
      for (const Violation& violation : planned ? verify(frame, trial.device, plan) : std::vector<Violation>()) {
        ADD_FAILURE() << "seed " << seed << ", round " << round << ": " << violation.message;
      }
    }
  }
  EXPECT_EQ(outcomes.size(), 2);
}

}  // namespace
}  // namespace weft::test
