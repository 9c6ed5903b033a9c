#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "d3d12/api.hpp"

namespace weft::d3d12 {

/// Descriptors of one type, given out in runs. Any thread may use it, and it outlives its runs.
class DescriptorHeap {
 public:
  /// Neighbouring descriptors, which go back to their heap with it.
  class Run {
   public:
    Run() = default;
    Run(const Run&) = delete;
    Run(Run&& other) noexcept { swap(other); }
    Run& operator=(const Run&) = delete;
    Run& operator=(Run&& other) noexcept {
      swap(other);
      return *this;
    }
    ~Run();

    explicit operator bool() const { return heap_ != nullptr; }
    [[nodiscard]] D3D12_CPU_DESCRIPTOR_HANDLE cpu(std::uint32_t index = 0) const {
      return {place_.cpu + SIZE_T{index} * heap_->step_};
    }
    /// Only in a heap that shaders see.
    [[nodiscard]] D3D12_GPU_DESCRIPTOR_HANDLE gpu() const { return {place_.gpu}; }

   private:
    friend class DescriptorHeap;
    struct Place {
      SIZE_T cpu = 0;
      UINT64 gpu = 0;
    };

    void swap(Run& other) noexcept {
      std::swap(heap_, other.heap_);
      std::swap(place_, other.place_);
      std::swap(size_class_, other.size_class_);
    }

    DescriptorHeap* heap_ = nullptr;
    Place place_{};
    std::uint32_t size_class_ = 0;
  };

  /// A heap that shaders see has `page` descriptors for good, since changing it costs some GPUs a flush. Any other
  /// grows by pages of that size.
  Status create(ID3D12Device& device, D3D12_DESCRIPTOR_HEAP_TYPE type, std::uint32_t page, bool shader_visible);

  Result<Run> allocate(std::uint32_t count);
  [[nodiscard]] ID3D12DescriptorHeap* visible() const { return first_page_; }

 private:
  Status add_page();
  [[nodiscard]] Run::Place advanced(Run::Place place, std::uint32_t count) const;

  ID3D12Device* device_ = nullptr;
  D3D12_DESCRIPTOR_HEAP_DESC desc_{};
  std::uint32_t step_ = 0;
  ID3D12DescriptorHeap* first_page_ = nullptr;
  std::mutex mutex_;
  std::vector<Com<ID3D12DescriptorHeap>> pages_;
  /// The part of the last page that was never given out.
  Run::Place untouched_{};
  std::uint32_t untouched_count_ = 0;
  /// Runs that have come back. Those in list `n` have 2 to the `n` descriptors.
  std::array<std::vector<Run::Place>, 32> returned_;
};

}  // namespace weft::d3d12
