#include "raw.hpp"

#include "base/numbers.hpp"

namespace weft::bench {
namespace {

constexpr VkImageSubresourceRange whole_image{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

}  // namespace

void check(VkResult result) {
  if (result != VK_SUCCESS) {
    throw std::runtime_error(fmt::format("a Vulkan call of the baseline gave {}", static_cast<int>(result)));
  }
}

template <class Info, class Handle>
Handle Raw::create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                   void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                   const std::type_identity_t<Info>& info) {
  Handle handle = VK_NULL_HANDLE;
  check(make(device_, &info, nullptr, &handle));
  cleanup.add([device = device_, destroy, handle] { destroy(device, handle, nullptr); });
  return handle;
}

Raw::Raw(const vulkan::Handles& handles, vulkan::DeviceQueue queue) : device_(handles.device), queue_(queue.queue) {
  const auto load = WEFT_BENCH_LOAD(handles, vkGetDeviceProcAddr);
#define WEFT_BENCH_FIND(name) vk.name = reinterpret_cast<PFN_vk##name>(load(device_, "vk" #name));
  WEFT_BENCH_FUNCTIONS(WEFT_BENCH_FIND)
#undef WEFT_BENCH_FIND
  VkPhysicalDeviceProperties properties;
  WEFT_BENCH_LOAD(handles, vkGetPhysicalDeviceProperties)(handles.physical_device, &properties);
  WEFT_BENCH_LOAD(handles, vkGetPhysicalDeviceMemoryProperties)(handles.physical_device, &memory_);
  tick_micros_ = properties.limits.timestampPeriod / 1000.0;
  for (std::uint32_t lane = 0; lane < pools_.size(); ++lane) {
    pools_[lane] = create(vk.CreateCommandPool, vk.DestroyCommandPool,
                          {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = queue.family});
    const VkCommandBufferAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pools_[lane], .commandBufferCount = 1};
    check(vk.AllocateCommandBuffers(device_, &info, &commands_[lane]));
  }
  const VkSemaphoreTypeCreateInfo counting{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                           VK_SEMAPHORE_TYPE_TIMELINE, 0};
  timeline_ = create(vk.CreateSemaphore, vk.DestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &counting, 0});
  timestamps_ = create(
      vk.CreateQueryPool, vk.DestroyQueryPool,
      {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2});
  sampler_ = create(vk.CreateSampler, vk.DestroySampler,
                    {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                     .magFilter = VK_FILTER_LINEAR,
                     .minFilter = VK_FILTER_LINEAR,
                     .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                     .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                     .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                     .addressModeW = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                     .maxLod = VK_LOD_CLAMP_NONE});
}

VkDeviceMemory Raw::allocate(VkMemoryRequirements needs, Memory memory) {
  VkMemoryPropertyFlags wanted = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  if (memory != Memory::device) {
    wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    wanted |= memory == Memory::readback ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : 0;
    wanted |= memory == Memory::uniforms ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT : 0;
  }
  for (std::uint32_t type = 0; type < memory_.memoryTypeCount; ++type) {
    if (((needs.memoryTypeBits >> type) & 1U) != 0 && (memory_.memoryTypes[type].propertyFlags & wanted) == wanted) {
      return create(vk.AllocateMemory, vk.FreeMemory,
                    {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type});
    }
  }
  if (memory == Memory::uniforms) {
    return allocate(needs, Memory::upload);
  }
  throw std::runtime_error("the device lacks a type of memory that the baseline needs");
}

RawBuffer Raw::buffer(VkDeviceSize bytes, VkBufferUsageFlags usage, Memory memory) {
  VkBuffer made = create(vk.CreateBuffer, vk.DestroyBuffer,
                         {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes, .usage = usage});
  VkMemoryRequirements needs;
  vk.GetBufferMemoryRequirements(device_, made, &needs);
  VkDeviceMemory block = allocate(needs, memory);
  check(vk.BindBufferMemory(device_, made, block, 0));
  void* mapped = nullptr;
  if (memory != Memory::device) {
    check(vk.MapMemory(device_, block, 0, VK_WHOLE_SIZE, 0, &mapped));
  }
  return {made, static_cast<std::byte*>(mapped)};
}

std::vector<RawImage> Raw::images(std::uint32_t count, Extent size, VkImageUsageFlags usage) {
  std::vector<RawImage> made(count);
  for (RawImage& image : made) {
    image.image = create(vk.CreateImage, vk.DestroyImage,
                         {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                          .imageType = VK_IMAGE_TYPE_2D,
                          .format = format,
                          .extent = {size.width, size.height, 1},
                          .mipLevels = 1,
                          .arrayLayers = 1,
                          .samples = VK_SAMPLE_COUNT_1_BIT,
                          .usage = usage});
  }
  VkMemoryRequirements needs;
  vk.GetImageMemoryRequirements(device_, made.front().image, &needs);
  const VkDeviceSize stride = align_up(needs.size, needs.alignment);
  VkDeviceMemory block = allocate({stride * count, needs.alignment, needs.memoryTypeBits}, Memory::device);
  for (std::uint32_t i = 0; i < count; ++i) {
    check(vk.BindImageMemory(device_, made[i].image, block, stride * i));
    made[i].view = create(vk.CreateImageView, vk.DestroyImageView,
                          {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                           .image = made[i].image,
                           .viewType = VK_IMAGE_VIEW_TYPE_2D,
                           .format = format,
                           .subresourceRange = whole_image});
  }
  return made;
}

RawProgram Raw::program(const std::vector<std::pair<VkDescriptorType, std::uint32_t>>& bindings,
                        VkShaderStageFlags stages, VkPushConstantRange constants) {
  RawProgram made;
  for (const auto& [type, count] : bindings) {
    made.bindings.push_back({count_of(made.bindings), type, count, stages});
  }
  made.set_layout = create(vk.CreateDescriptorSetLayout, vk.DestroyDescriptorSetLayout,
                           {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                            .bindingCount = count_of(made.bindings),
                            .pBindings = made.bindings.data()});
  made.layout = create(vk.CreatePipelineLayout, vk.DestroyPipelineLayout,
                       {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                        .setLayoutCount = 1,
                        .pSetLayouts = &made.set_layout,
                        .pushConstantRangeCount = constants.size != 0 ? 1U : 0U,
                        .pPushConstantRanges = &constants});
  return made;
}

VkPipelineCache Raw::pipeline_cache() {
  return create(vk.CreatePipelineCache, vk.DestroyPipelineCache,
                {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO});
}

VkPipelineShaderStageCreateInfo Raw::stage(VkShaderStageFlagBits kind, Code code) {
  VkShaderModule shader = create(
      vk.CreateShaderModule, vk.DestroyShaderModule,
      {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size_bytes(), .pCode = code.data()});
  return {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = kind, .module = shader, .pName = "main"};
}

void Raw::build_kernel(RawProgram& program, Code code, float salt, VkPipelineCache cache) {
  const VkSpecializationMapEntry entry{0, 0, sizeof(salt)};
  const VkSpecializationInfo constants{1, &entry, sizeof(salt), &salt};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = stage(VK_SHADER_STAGE_COMPUTE_BIT, code),
                                   .layout = program.layout};
  info.stage.pSpecializationInfo = &constants;
  check(vk.CreateComputePipelines(device_, cache, 1, &info, nullptr, &program.pipeline));
  cleanup.add([this, pipeline = program.pipeline] { vk.DestroyPipeline(device_, pipeline, nullptr); });
}

void Raw::build_pipeline(RawProgram& program, Code vertex, Code fragment, Extent size, bool positions) {
  const std::array stages{stage(VK_SHADER_STAGE_VERTEX_BIT, vertex), stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment)};
  const VkVertexInputBindingDescription stream{.stride = 2 * sizeof(float)};
  const VkVertexInputAttributeDescription position{.format = VK_FORMAT_R32G32_SFLOAT};
  const std::uint32_t streams = positions ? 1 : 0;
  const VkPipelineVertexInputStateCreateInfo input{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, streams, &stream, streams, &position};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport viewport{0, 0, static_cast<float>(size.width), static_cast<float>(size.height), 0, 1};
  const VkRect2D scissor{{}, {size.width, size.height}};
  const VkPipelineViewportStateCreateInfo view{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                     .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendAttachmentState opaque{.colorWriteMask = 0xF};
  const VkPipelineColorBlendStateCreateInfo blend{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1, .pAttachments = &opaque};
  const VkPipelineRenderingCreateInfo targets{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                              .colorAttachmentCount = 1,
                                              .pColorAttachmentFormats = &format};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .pNext = &targets,
                                          .stageCount = count_of(stages),
                                          .pStages = stages.data(),
                                          .pVertexInputState = &input,
                                          .pInputAssemblyState = &assembly,
                                          .pViewportState = &view,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pColorBlendState = &blend,
                                          .layout = program.layout};
  check(vk.CreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &program.pipeline));
  cleanup.add([this, pipeline = program.pipeline] { vk.DestroyPipeline(device_, pipeline, nullptr); });
}

void Raw::descriptor_pool(std::uint32_t sets) {
  constexpr std::uint32_t spare_textures = 16;
  const std::array<VkDescriptorPoolSize, 3> sizes{{{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, sets + spare_textures},
                                                   {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, sets},
                                                   {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, sets}}};
  descriptor_pool_ =
      create(vk.CreateDescriptorPool, vk.DestroyDescriptorPool,
             {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, sets, count_of(sizes), sizes.data()});
}

VkDescriptorSet Raw::set(const RawProgram& program, const std::vector<VkImageView>& views,
                         VkDescriptorBufferInfo uniforms) {
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, descriptor_pool_, 1,
                                         &program.set_layout};
  VkDescriptorSet made = VK_NULL_HANDLE;
  check(vk.AllocateDescriptorSets(device_, &info, &made));
  std::vector<VkDescriptorImageInfo> pictures(views.size());
  std::ranges::transform(views, pictures.begin(), [&](VkImageView view) {
    return VkDescriptorImageInfo{sampler_, view, VK_IMAGE_LAYOUT_GENERAL};
  });
  std::vector<VkWriteDescriptorSet> writes;
  const VkDescriptorImageInfo* next = pictures.data();
  for (const VkDescriptorSetLayoutBinding& binding : program.bindings) {
    writes.push_back({VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, made, binding.binding, 0,
                      binding.descriptorCount, binding.descriptorType, next, &uniforms});
    next += binding.descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER ? 0 : binding.descriptorCount;
  }
  vk.UpdateDescriptorSets(device_, count_of(writes), writes.data(), 0, nullptr);
  return made;
}

VkCommandBuffer Raw::begin(std::uint32_t lane, VkCommandBufferUsageFlags flags) {
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = flags};
  check(vk.ResetCommandPool(device_, pools_[lane], 0));
  check(vk.BeginCommandBuffer(commands_[lane], &info));
  if (lane == 0) {
    vk.CmdResetQueryPool(commands_[lane], timestamps_, 0, 2);
    vk.CmdWriteTimestamp2(commands_[lane], VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, timestamps_, 0);
  }
  return commands_[lane];
}

void Raw::end(VkCommandBuffer commands, bool is_last) {
  if (is_last) {
    vk.CmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, timestamps_, 1);
  }
  check(vk.EndCommandBuffer(commands));
}

void Raw::submit(std::uint32_t lanes) {
  const VkTimelineSemaphoreSubmitInfo value{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            .signalSemaphoreValueCount = 1,
                                            .pSignalSemaphoreValues = &++submitted_};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &value,
                          .commandBufferCount = lanes,
                          .pCommandBuffers = commands_.data(),
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &timeline_};
  check(vk.QueueSubmit(queue_, 1, &info, VK_NULL_HANDLE));
}

std::pair<double, double> Raw::wait() {
  const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline_, &submitted_};
  check(vk.WaitSemaphores(device_, &info, UINT64_MAX));
  std::array<std::uint64_t, 2> ticks{};
  check(vk.GetQueryPoolResults(device_, timestamps_, 0, 2, sizeof(ticks), ticks.data(), sizeof(ticks[0]),
                               VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
  // A clock that counts from 1970 has too many digits for a double.
  const auto start = static_cast<double>(ticks[0] % (std::uint64_t{1} << 48U));
  return {start * tick_micros_, (start + static_cast<double>(ticks[1] - ticks[0])) * tick_micros_};
}

Times Raw::run_lanes(std::uint32_t lanes, const std::function<void()>& record) {
  std::ranges::rotate(pools_, pools_.begin() + most_lanes);
  std::ranges::rotate(commands_, commands_.begin() + most_lanes);
  const Stopwatch watch;
  record();
  const double recording = watch.micros();
  submit(lanes);
  const double cpu = watch.micros();
  const auto [start, finish] = wait();
  return {cpu, finish - start, cpu - recording, watch.micros()};
}

Times Raw::run(const std::function<void(VkCommandBuffer)>& record) {
  return run_lanes(1, [&] {
    VkCommandBuffer commands = begin();
    record(commands);
    end(commands);
  });
}

void Raw::barrier(VkCommandBuffer commands, Scope before, Scope after) const {
  const VkMemoryBarrier2 all{
      VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, before.stages, before.accesses, after.stages, after.accesses};
  const VkDependencyInfo info{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &all};
  vk.CmdPipelineBarrier2(commands, &info);
}

void Raw::prepare(VkCommandBuffer commands, std::span<const RawImage> images, VkImageLayout layout) const {
  const Scope all;
  std::vector<VkImageMemoryBarrier2> barriers;
  for (const RawImage& image : images) {
    barriers.push_back({VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2, nullptr, all.stages, all.accesses, all.stages,
                        all.accesses, VK_IMAGE_LAYOUT_UNDEFINED, layout, VK_QUEUE_FAMILY_IGNORED,
                        VK_QUEUE_FAMILY_IGNORED, image.image, whole_image});
  }
  const VkDependencyInfo info{.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                              .imageMemoryBarrierCount = count_of(barriers),
                              .pImageMemoryBarriers = barriers.data()};
  vk.CmdPipelineBarrier2(commands, &info);
}

void Raw::begin_rendering(VkCommandBuffer commands, RawImage target, Extent size, VkAttachmentLoadOp load,
                          VkRenderingFlags flags) const {
  const VkRenderingAttachmentInfo color{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                        .imageView = target.view,
                                        .imageLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                        .loadOp = load,
                                        .storeOp = VK_ATTACHMENT_STORE_OP_STORE};
  const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                             .flags = flags,
                             .renderArea = {{}, {size.width, size.height}},
                             .layerCount = 1,
                             .colorAttachmentCount = 1,
                             .pColorAttachments = &color};
  vk.CmdBeginRendering(commands, &info);
}

}  // namespace weft::bench
