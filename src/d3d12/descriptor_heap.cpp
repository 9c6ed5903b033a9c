#include "d3d12/descriptor_heap.hpp"

#include <algorithm>
#include <bit>

namespace weft::d3d12 {

DescriptorHeap::Run::~Run() {
  if (heap_ != nullptr) {
    const std::lock_guard lock(heap_->mutex_);
    heap_->returned_[size_class_].push_back(place_);
  }
}

Status DescriptorHeap::create(ID3D12Device& device, D3D12_DESCRIPTOR_HEAP_TYPE type, std::uint32_t page,
                              bool shader_visible) {
  device_ = &device;
  desc_ = {type, page, shader_visible ? D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE : D3D12_DESCRIPTOR_HEAP_FLAG_NONE};
  step_ = device.GetDescriptorHandleIncrementSize(type);
  WEFT_TRY(add_page());
  first_page_ = pages_[0].get();
  return {};
}

Status DescriptorHeap::add_page() {
  WEFT_TRY_SET(auto page, make<ID3D12DescriptorHeap>("CreateDescriptorHeap", [&](auto&&... made) {
                 return device_->CreateDescriptorHeap(&desc_, made...);
               }));
  const bool shader_visible = desc_.Flags != D3D12_DESCRIPTOR_HEAP_FLAG_NONE;
  untouched_ = {page->GetCPUDescriptorHandleForHeapStart().ptr,
                shader_visible ? page->GetGPUDescriptorHandleForHeapStart().ptr : 0};
  untouched_count_ = desc_.NumDescriptors;
  pages_.push_back(std::move(page));
  return {};
}

DescriptorHeap::Run::Place DescriptorHeap::advanced(Run::Place place, std::uint32_t count) const {
  return {place.cpu + SIZE_T{count} * step_, place.gpu + UINT64{count} * step_};
}

Result<DescriptorHeap::Run> DescriptorHeap::allocate(std::uint32_t count) {
  const std::uint32_t size = std::bit_ceil(count);
  Run run;
  run.size_class_ = static_cast<std::uint32_t>(std::countr_zero(size));
  const std::lock_guard lock(mutex_);
  if (returned_[run.size_class_].empty() && untouched_count_ < size && desc_.Flags == D3D12_DESCRIPTOR_HEAP_FLAG_NONE) {
    WEFT_TRY(add_page());
  }
  if (returned_[run.size_class_].empty() && untouched_count_ >= size) {
    run.place_ = std::exchange(untouched_, advanced(untouched_, size));
    untouched_count_ -= size;
  } else {
    std::uint32_t found = run.size_class_;
    while (found < returned_.size() && returned_[found].empty()) {
      ++found;
    }
    if (found == returned_.size()) {
      return fail(ErrorCode::limit_exceeded, "Direct3D 12's heap of {} {} is full", desc_.NumDescriptors,
                  desc_.Type == D3D12_DESCRIPTOR_HEAP_TYPE_SAMPLER ? "samplers" : "views");
    }
    run.place_ = returned_[found].back();
    returned_[found].pop_back();
    // What a larger run has to spare stays behind, in halves.
    while (found-- > run.size_class_) {
      returned_[found].push_back(advanced(run.place_, 1U << found));
    }
  }
  run.heap_ = this;
  return run;
}

}  // namespace weft::d3d12
