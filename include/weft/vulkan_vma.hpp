#pragma once

// Weft's memory from the Vulkan Memory Allocator, version 3. This header is optional: a program that includes it
// builds VMA itself.

#ifndef AMD_VULKAN_MEMORY_ALLOCATOR_H
#if __has_include(<vk_mem_alloc.h>)
#include <vk_mem_alloc.h>
#else
#include <vma/vk_mem_alloc.h>
#endif
#endif

#include <memory>
#include <optional>

#include "weft/vulkan.hpp"

namespace weft::vulkan {

/// An allocator on `vma`, which must outlive it, and must not have been made `EXTERNALLY_SYNCHRONIZED`.
inline std::shared_ptr<Allocator> vma_allocator(VmaAllocator vma) {
  // A local class is named after its function's parameters, so each copy of VMA in a program gets its own.
  class Adapter final : public Allocator {
   public:
    explicit Adapter(VmaAllocator given) : vma_(given) {}

    VkResult allocate(const MemoryRequest& request, Allocation& allocation) override {
      const bool mapped = (request.required & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0;
      VmaAllocationCreateInfo wanted{};
      wanted.flags = (mapped ? VkFlags{VMA_ALLOCATION_CREATE_MAPPED_BIT} : 0) |
                     (request.dedicated ? VkFlags{VMA_ALLOCATION_CREATE_DEDICATED_MEMORY_BIT} : 0);
      wanted.requiredFlags = request.required;
      wanted.preferredFlags = request.preferred;
      VmaAllocation made = nullptr;
      VmaAllocationInfo info{};
      const VkResult result = vmaAllocateMemory(vma_, &request.requirements, &wanted, &made, &info);
      allocation = {info.deviceMemory, info.offset, info.pMappedData, made};
      return result;
    }

    void free(const Allocation& allocation) override {
      vmaFreeMemory(vma_, static_cast<VmaAllocation>(allocation.token));
    }

    std::optional<VkResult> bind(const Allocation& allocation, VkDeviceSize offset, VkImage image,
                                 VkBuffer buffer) override {
      auto* const made = static_cast<VmaAllocation>(allocation.token);
      return image != VK_NULL_HANDLE ? vmaBindImageMemory2(vma_, made, offset, image, nullptr)
                                     : vmaBindBufferMemory2(vma_, made, offset, buffer, nullptr);
    }

   private:
    VmaAllocator vma_;
  };
  return std::make_shared<Adapter>(vma);
}

}  // namespace weft::vulkan
