#pragma once

#include <optional>
#include <vector>

#include "vulkan/device.hpp"

namespace weft::vulkan {

/// What commands need to know of a pipeline's layout.
struct Interface {
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipelineBindPoint bind_point = VK_PIPELINE_BIND_POINT_GRAPHICS;
  VkPushConstantRange constants{};
};

class NativeProgram final : public rhi::Program {
 public:
  NativeProgram(Device& device, const shader::Program& from) : Program(device), source(&from) {}

  const shader::Program* source;
  std::vector<Owned<VkShaderModule, &Functions::vkDestroyShaderModule>> modules;
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  std::vector<SetLayout*> sets;
  /// For each slot, the fewest channels that a store to it has.
  std::vector<std::uint32_t> stored_channels;
  Owned<VkPipelineLayout, &Functions::vkDestroyPipelineLayout> layout;
  Interface bindings;
};

class NativePipeline final : public rhi::Pipeline, public Nameable {
 public:
  NativePipeline(Device& device, const NativeProgram& program) : Pipeline(device), bindings(program.bindings) {}

  [[nodiscard]] std::pair<VkObjectType, std::uint64_t> native_object() const override {
    return {VK_OBJECT_TYPE_PIPELINE, handle_bits(handle.get())};
  }

  Owned<VkPipeline, &Functions::vkDestroyPipeline> handle;
  Interface bindings;
  std::optional<std::uint8_t> stencil_reference;  ///< If it tests stencil.
};

}  // namespace weft::vulkan
