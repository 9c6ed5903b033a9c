#pragma once

#include <array>
#include <memory>
#include <vector>

#include "d3d12/resources.hpp"

namespace weft::d3d12 {

class Fence final : public rhi::Timeline {
 public:
  Fence(Device& device, Com<ID3D12Fence> fence) : Timeline(device), handle_(std::move(fence)) {}
  Fence(const Fence&) = delete;
  Fence(Fence&&) = delete;
  Fence& operator=(const Fence&) = delete;
  Fence& operator=(Fence&&) = delete;
  ~Fence() override;

  Result<std::uint64_t> reached() override;
  Status wait(std::uint64_t value) override;

  [[nodiscard]] ID3D12Fence* handle() const { return handle_.get(); }

 private:
  Com<ID3D12Fence> handle_;
};

inline FenceValue fence_value(rhi::TimelinePoint point) {
  return {point.timeline != nullptr ? static_cast<const Fence*>(point.timeline)->handle() : nullptr, point.value};
}

/// Each queue has a clock of its own, and only one at a time may write a buffer. So each has its own queries.
class QueryHeaps final : public rhi::Timestamps {
 public:
  using Timestamps::Timestamps;

  Status create(std::uint32_t count);
  void write(ID3D12GraphicsCommandList& list, Queue queue, std::uint32_t index) const;
  /// Copies times that the list has written to where `read` finds them.
  void resolve(ID3D12GraphicsCommandList& list, Queue queue, Slice indices) const;
  Status read(std::span<double> micros) override;

 private:
  struct OfQueue {
    Com<ID3D12QueryHeap> heap;
    std::unique_ptr<rhi::Buffer> results;
    /// What `results` held when it was last read. A time that is still the same has not been written.
    std::vector<std::uint64_t> seen;
    double micros_per_tick = 0;
  };

  std::array<OfQueue, queue_count> queues_;
};

}  // namespace weft::d3d12
