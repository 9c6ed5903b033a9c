#include "runtime/profiler.hpp"

#include <algorithm>
#include <bit>

#include "base/failure.hpp"
#include "base/numbers.hpp"

namespace weft::detail {

Status Profiler::begin(rhi::Device& device, Profile what, const Structure& frame, const Plan& plan,
                       std::uint64_t number) {
  if (!device.info().features.timestamps) {
    return fail(ErrorCode::unsupported, "{} has no timestamps to profile with", device.info().name);
  }
  timing_.frame = number;
  timing_.passes.resize(what == Profile::passes ? plan.passes.size() : 0);
  if (what == Profile::passes) {
    std::vector<std::string> names = pass_identities(frame);
    for (const Batch& batch : plan.batches) {
      for (const Step& step : batch.steps.of(plan.steps)) {
        for (std::uint32_t position = step.passes.first; position < step.passes.end(); ++position) {
          timing_.passes[position] = {std::move(names[plan.passes[position].pass]), batch.queue};
        }
      }
    }
  }
  micros_.resize(pass_start(count_of(timing_.passes)));
  if (!timestamps_ || capacity_ < micros_.size()) {
    const std::uint32_t capacity = std::bit_ceil(count_of(micros_));
    WEFT_TRY_SET(timestamps_, device.create_timestamps(capacity));
    capacity_ = capacity;
  }
  return {};
}

void Profiler::read(FrameTiming& latest) {
  pending_ = false;
  if (!timestamps_->read(micros_)) {
    abandon();
    return;
  }
  if (timing_.frame < latest.frame) {
    return;
  }
  timing_.gpu_micros = std::max(micros_[frame_end], 0.0);
  for (std::uint32_t position = 0; position < timing_.passes.size(); ++position) {
    const double start = micros_[pass_start(position)];
    timing_.passes[position].start_micros = std::max(start, 0.0);
    timing_.passes[position].micros = start < 0 ? 0 : std::max(micros_[pass_end(position)] - start, 0.0);
  }
  std::swap(latest, timing_);
}

}  // namespace weft::detail
