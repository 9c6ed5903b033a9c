#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "webgpu/device.hpp"

namespace weft::webgpu {

/// The device has one queue, so a value is reached when the submission that signals it has finished.
class Timeline final : public rhi::Timeline {
 public:
  using rhi::Timeline::Timeline;

  struct Signal {
    std::uint64_t value = 0;
    std::uint64_t submission = 0;  ///< Its number among the device's.
    std::uint64_t ticket = 0;
  };

  void add(Signal signal);
  Result<std::uint64_t> reached() override;
  Status wait(std::uint64_t value) override;

 private:
  std::mutex mutex_;
  std::vector<Signal> pending_;
  std::uint64_t reached_ = 0;
};

class Timestamps final : public rhi::Timestamps {
 public:
  /// WebGPU's limit on one set of queries.
  static constexpr std::uint32_t set_size = 4096;

  using rhi::Timestamps::Timestamps;

  Status create(std::uint32_t count);
  Status read(std::span<double> micros) override;

  [[nodiscard]] WGPUQuerySet set_of(std::uint32_t index) const { return sets_[index / set_size].get(); }
  /// Copies a run of written times to where `read` finds them. Resolving others may hang the GPU.
  void resolve(WGPUCommandEncoder encoder, Slice run) const;

 private:
  std::vector<Owned<WGPUQuerySet>> sets_;
  Owned<WGPUBuffer> resolved_;
  Owned<WGPUBuffer> readable_;
  mutable std::vector<bool> written_;
};

}  // namespace weft::webgpu
