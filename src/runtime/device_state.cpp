#include "runtime/device_state.hpp"

#include <bit>

#include "base/failure.hpp"
#include "runtime/uploader.hpp"

namespace weft::detail {

DeviceState::DeviceState(std::unique_ptr<rhi::Device> device, const GpuOptions& options, DebugSwitches switches)
    : rhi_(std::move(device)),
      switches_(switches),
      // Starting somewhere else on each device tells their handles apart too.
      stamps_(reinterpret_cast<std::uintptr_t>(this) * 0x9E3779B97F4A7C15U >> 40U),
      readbacks_(*rhi_),
      pipelines_(*rhi_, options, [this](std::unique_ptr<Retirable> build) { release(std::move(build)); }),
      builtins_(pipelines_),
      uploader_(std::make_unique<Uploader>(*this)) {}

DeviceState::~DeviceState() { pipelines_.stop_watching(); }

std::uint64_t DeviceState::next_stamp() {
  constexpr unsigned shift = 2 * Version::field_bits;
  std::uint64_t stamp = 0;
  while (stamp == 0) {
    stamp = stamps_.fetch_add(1, std::memory_order_relaxed) << shift;
  }
  return stamp;
}

void DeviceState::release(std::unique_ptr<Retirable> state) {
  ++releases_;
  graveyard_.bury(std::move(state));
}

Result<const rhi::Sampler*> DeviceState::sampler(const Sampler& desc) {
  const std::lock_guard lock(sampler_mutex_);
  std::unique_ptr<rhi::Sampler>& sampler = samplers_[std::bit_cast<std::uint64_t>(desc)];
  if (!sampler) {
    WEFT_TRY_SET(sampler, rhi_->create_sampler(desc));
  }
  return sampler.get();
}

Status DeviceState::wait_idle() {
  Status status = uploader_->flush();
  {
    const std::lock_guard lock(submit_mutex_);
    if (Status idle = rhi_->wait_idle(); status) {
      status = std::move(idle);
    }
  }
  uploader_->release_staging();
  graveyard_.collect();
  return status;
}

}  // namespace weft::detail
