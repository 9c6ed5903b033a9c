#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "random/sketch.hpp"
#include "weft/plan.hpp"

// Seeded random frames, devices and options, and how a failing one is shrunk and shown.

namespace weft::test {

/// A device whose alignments and heap classes depend on the resource, as a driver's do.
class FussyDevice : public DeviceModel {
 public:
  Footprint footprint(const ResourceDecl& resource, Usage usage, bool shared) override;

  std::uint64_t image_alignment = 256;
  /// 1 lets everything share heaps; 2 parts buffers from images; 3 also parts attachments from other images.
  std::uint32_t heap_classes = 1;
};

/// One frame with everything that its plan depends on.
struct Trial {
  Sketch sketch;
  PlanOptions options;
  FussyDevice device;
};

/// What frames are drawn from.
struct Repertoire {
  std::uint32_t most_passes = 24;
  /// Keeps to small images, and to what replay can run on every driver.
  bool replayable = false;
};

/// A valid frame.
Sketch random_sketch(Dice& dice, const Repertoire& repertoire);
PlanOptions random_options(Dice& dice);
Trial random_trial(std::uint64_t seed, const Repertoire& repertoire);

/// Empties the passes that read what nothing wrote, as after another has been taken out.
void drop_reads_of_nothing(Sketch& sketch);

/// What went wrong, beginning with a word for the kind of failure and a colon; or nothing.
using Property = std::function<std::string(Trial&)>;

/// The simplest trial found that fails in the same way as `trial`.
Trial shrink(Trial trial, const Property& property);

/// The options, the device and the frame file.
std::string describe(const Trial& trial);

/// `count` seeds from 1 on. WEFT_RANDOM_COUNT replaces the count, and WEFT_RANDOM_SEED the first seed.
std::vector<std::uint64_t> seeds(std::uint64_t count);

/// Checks `property` on the trial of each of `seeds(count)`. Gives a report on the first failure, shrunk; or nothing.
std::string check_trials(std::uint64_t count, const Repertoire& repertoire, const Property& property);

}  // namespace weft::test
