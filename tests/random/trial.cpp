#include "random/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "base/numbers.hpp"
#include "weft/frame_file.hpp"

namespace weft::test {
namespace {

std::string_view kind_of(std::string_view failure) { return failure.substr(0, failure.find(':')); }

/// Takes out a resource with all its uses.
void remove_resource(Sketch& sketch, std::uint32_t resource) {
  sketch.resources.erase(sketch.resources.begin() + resource);
  for (SketchPass& pass : sketch.passes) {
    std::erase_if(pass.uses, [&](const SketchUse& use) { return use.resource == resource; });
    for (SketchUse& use : pass.uses) {
      use.resource -= use.resource > resource ? 1 : 0;
    }
  }
}

/// Tries simpler trials, and keeps each that still fails.
class Shrinker {
 public:
  Shrinker(Trial trial, const Property& property)
      : best_(std::move(trial)), property_(property), kind_(kind_of(property(best_))) {}

  Trial run() {
    for (std::string before; !kind_.empty() && before != describe(best_);) {
      before = describe(best_);
      remove_parts();
      simplify_parts();
      simplify_settings();
    }
    return best_;
  }

 private:
  template <class Change>
  void attempt(const Change& change) {
    Trial candidate = best_;
    change(candidate);
    drop_reads_of_nothing(candidate.sketch);
    if (kind_of(property_(candidate)) == kind_) {
      best_ = std::move(candidate);
    }
  }

  void remove_parts() {
    for (std::uint32_t pass = count_of(best_.sketch.passes); pass-- > 0;) {
      attempt([&](Trial& trial) { trial.sketch.passes.erase(trial.sketch.passes.begin() + pass); });
    }
    for (std::uint32_t resource = count_of(best_.sketch.resources); resource-- > 0;) {
      attempt([&](Trial& trial) { remove_resource(trial.sketch, resource); });
    }
    for (std::uint32_t pass = 0; pass < best_.sketch.passes.size(); ++pass) {
      for (std::uint32_t use = count_of(best_.sketch.passes[pass].uses); use-- > 0;) {
        attempt([&](Trial& trial) {
          std::vector<SketchUse>& uses = trial.sketch.passes[pass].uses;
          uses.erase(uses.begin() + use);
        });
      }
    }
  }

  void simplify_parts() {
    for (std::uint32_t pass = 0; pass < best_.sketch.passes.size(); ++pass) {
      attempt([&](Trial& trial) { trial.sketch.passes[pass].parts = 1; });
      attempt([&](Trial& trial) {
        PassFlags& flags = trial.sketch.passes[pass].flags;
        flags = without(flags, PassFlags::async);
      });
    }
    for (std::uint32_t resource = 0; resource < best_.sketch.resources.size(); ++resource) {
      const auto change = [&](const auto& edit) {
        attempt([&](Trial& trial) { edit(trial.sketch.resources[resource].decl); });
      };
      change([](ResourceDecl& decl) { decl = {.shape = decl.shape, .bytes = decl.bytes, .kind = decl.kind}; });
      change([](ResourceDecl& decl) { decl.flags = decl.flags & ResourceFlags::imported; });
      change([](ResourceDecl& decl) {
        decl.exit = Access::none;
        decl.exit_stages = Stage::none;
      });
    }
  }

  void simplify_settings() {
    attempt([](Trial& trial) { trial.sketch.shuffle = 0; });
    attempt([](Trial& trial) { trial.device = {}; });
    attempt([](Trial& trial) { trial.options = {.cull = trial.options.cull, .force_async = true}; });
    attempt([](Trial& trial) { trial.options.schedule = Schedule::declared; });
    attempt([](Trial& trial) { trial.options.cull = true; });
    attempt([](Trial& trial) { trial.options.alias = false; });
    attempt([](Trial& trial) { trial.device.placed_memory = true; });
    attempt([](Trial& trial) { trial.device.transfer_queue = false; });
  }

  Trial best_;
  const Property& property_;
  std::string kind_;
};

std::uint64_t number_from(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : otherwise;
}

}  // namespace

Trial shrink(Trial trial, const Property& property) { return Shrinker(std::move(trial), property).run(); }

std::string describe(const Trial& trial) {
  constexpr std::array schedules{"fast", "small", "declared", "random"};
  const PlanOptions& options = trial.options;
  const FussyDevice& device = trial.device;
  const Result<FrameFile> file = FrameFile::capture(Declared(trial.sketch).structure(), "random");
  return fmt::format(
      "options: schedule={} budget={} seed={} cull={} alias={} async={} force_async={} full_barriers={} "
      "extra_usage={}\ndevice: compute_queue={} transfer_queue={} ownership_transfers={} shared_image_states={} "
      "placed_memory={} memoryless_attachments={} max_heap_bytes={} image_alignment={} heap_classes={}\n{}",
      schedules[index_of(options.schedule)], options.budget, options.seed, options.cull, options.alias, options.async,
      options.force_async, options.full_barriers, index_of(options.extra_usage), device.compute_queue,
      device.transfer_queue, device.ownership_transfers, device.shared_image_states, device.placed_memory,
      device.memoryless_attachments, device.max_heap_bytes, device.image_alignment, device.heap_classes,
      file ? file->text() : file.error().text());
}

std::vector<std::uint64_t> seeds(std::uint64_t count) {
  std::vector<std::uint64_t> all(number_from("WEFT_RANDOM_COUNT", count));
  std::iota(all.begin(), all.end(), number_from("WEFT_RANDOM_SEED", 1));
  return all;
}

std::string check_trials(std::uint64_t count, const Repertoire& repertoire, const Property& property) {
  for (const std::uint64_t seed : seeds(count)) {
    Trial trial = random_trial(seed, repertoire);
    if (const std::string failure = property(trial); !failure.empty()) {
      Trial shrunk = shrink(trial, property);
      // A failure that depends on timing, or on earlier trials, may not come again.
      const std::string again = property(shrunk);
      return fmt::format("WEFT_RANDOM_SEED={} fails{} with\n{}\n{}", seed, again.empty() ? "" : ", shrunk,",
                         again.empty() ? failure : again, describe(again.empty() ? trial : shrunk));
    }
  }
  return {};
}

}  // namespace weft::test
