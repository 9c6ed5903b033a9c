#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "rhi/device.hpp"

namespace weft::detail {

/// The times of one frame in flight.
class Profiler {
 public:
  /// The numbers of the timestamps.
  static constexpr std::uint32_t frame_start = 0;
  static constexpr std::uint32_t frame_end = 1;
  static constexpr std::uint32_t pass_start(std::uint32_t position) { return 2 + 2 * position; }
  static constexpr std::uint32_t pass_end(std::uint32_t position) { return 3 + 2 * position; }

  /// Gets ready to time frame `number`.
  Status begin(rhi::Device& device, Profile what, const Structure& frame, const Plan& plan, std::uint64_t number);
  /// The frame was submitted whole.
  void submitted() { pending_ = true; }
  /// Some of its timestamps may have been written, and the GPU has finished with them.
  void abandon() { timestamps_.reset(); }
  /// Moves the times of a submitted frame that has finished to `latest`, unless that is of a later frame.
  void collect(FrameTiming& latest) {
    if (pending_) {
      read(latest);
    }
  }

  [[nodiscard]] const rhi::Timestamps* timestamps() const { return timestamps_.get(); }
  /// By position in the plan.
  [[nodiscard]] std::vector<PassTiming>& passes() { return timing_.passes; }

 private:
  void read(FrameTiming& latest);

  std::unique_ptr<rhi::Timestamps> timestamps_;
  std::uint32_t capacity_ = 0;
  std::vector<double> micros_;
  FrameTiming timing_;
  bool pending_ = false;
};

}  // namespace weft::detail
