#include "vulkan/descriptors.hpp"

#include "vulkan/convert.hpp"
#include "vulkan/pipelines.hpp"
#include "vulkan/resources.hpp"

namespace weft::vulkan {
namespace {

using shader::SlotKind;

/// What an update template reads for one descriptor.
union DescriptorData {
  VkDescriptorImageInfo image;
  VkDescriptorBufferInfo buffer;
};

VkDescriptorType descriptor_type(const shader::Slot& slot) {
  switch (slot.kind) {
    case SlotKind::storage_image: return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    case SlotKind::sampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
    case SlotKind::combined: return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    case SlotKind::uniform_buffer:
      return slot.dynamic ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case SlotKind::storage_buffer: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    default: return VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
  }
}

/// One table serves all programs, so all stages see it.
VkDescriptorSetLayoutBinding binding_for(const shader::Slot& slot, const Device& device) {
  if (slot.kind == SlotKind::table) {
    return {0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, device.info().limits.table_textures, VK_SHADER_STAGE_ALL};
  }
  return {slot.binding, descriptor_type(slot), slot.count, to_vulkan(slot.stages)};
}

Status check_storage_format(const shader::Slot& slot, std::uint32_t stored_channels, Format format,
                            const Facts& facts) {
  // Only some formats can be read or written by a shader that does not name the format.
  const VkFormatFeatureFlags2 needed = (slot.reads ? VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT : 0) |
                                       (slot.writes ? VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT : 0);
  if (slot.storage_format == Format::undefined && (facts.format_features[index_of(format)] & needed) != needed) {
    return fail(ErrorCode::unsupported, "on this device, the shader must name the format of '{}' to take {}",
                slot.names[0], info(format).name);
  }
  if (stored_channels < info(format).channels) {
    return fail(ErrorCode::slot_mismatch, "the shader stores {} channel(s) to '{}', and must store all {} of {}",
                stored_channels, slot.names[0], info(format).channels, info(format).name);
  }
  return {};
}

Status check_storage_formats(const NativeProgram& program, std::uint32_t group,
                             std::span<const rhi::Descriptor> descriptors, const Facts& facts) {
  const std::vector<shader::Slot>& slots = program.source->slots;
  for (const shader::Slot& slot : std::ranges::equal_range(slots, group, {}, &shader::Slot::group)) {
    for (const rhi::Descriptor& descriptor : descriptors.first(slot.kind == SlotKind::storage_image ? slot.count : 0)) {
      WEFT_TRY(check_storage_format(slot, program.stored_channels[&slot - slots.data()],
                                    static_cast<const ImageView*>(descriptor.view)->format, facts));
    }
    descriptors = descriptors.subspan(slot.count);
  }
  return {};
}

}  // namespace

VkShaderStageFlags to_vulkan(shader::Stages stages) {
  const auto flag = [&](shader::Stages stage, VkShaderStageFlags native) { return any(stages, stage) ? native : 0; };
  return flag(shader::Stages::vertex, VK_SHADER_STAGE_VERTEX_BIT) |
         flag(shader::Stages::task, VK_SHADER_STAGE_TASK_BIT_EXT) |
         flag(shader::Stages::mesh, VK_SHADER_STAGE_MESH_BIT_EXT) |
         flag(shader::Stages::fragment, VK_SHADER_STAGE_FRAGMENT_BIT) |
         flag(shader::Stages::compute, VK_SHADER_STAGE_COMPUTE_BIT);
}

Status SetLayout::create(std::span<const shader::Slot> slots) {
  table_ = !slots.empty() && slots[0].kind == SlotKind::table;
  if (table_ && !device_->info().features.texture_tables) {
    return fail(ErrorCode::unsupported, "this device has no texture tables");
  }
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  for (const shader::Slot& slot : slots) {
    const VkDescriptorSetLayoutBinding& binding = bindings.emplace_back(binding_for(slot, *device_));
    sizes_.push_back({binding.descriptorType, binding.descriptorCount});
    entries.push_back({slot.binding, 0, slot.count, binding.descriptorType, descriptor_count_ * sizeof(DescriptorData),
                       sizeof(DescriptorData)});
    descriptor_count_ += slot.count;
  }
  constexpr VkDescriptorBindingFlags table_flags = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT |
                                                   VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
                                                   VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT;
  const VkDescriptorSetLayoutBindingFlagsCreateInfo flags{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
      .bindingCount = 1,
      .pBindingFlags = &table_flags};
  const VkDescriptorSetLayoutCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .pNext = table_ ? &flags : nullptr,
      .flags = table_ ? VkFlags{VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT} : 0,
      .bindingCount = count_of(bindings),
      .pBindings = bindings.data()};
  WEFT_TRY(WEFT_VK_CREATE(handle_, device_->vk(), vkCreateDescriptorSetLayout, info));
  if (table_ || entries.empty()) {
    return {};
  }
  const VkDescriptorUpdateTemplateCreateInfo update{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                                                    .descriptorUpdateEntryCount = count_of(entries),
                                                    .pDescriptorUpdateEntries = entries.data(),
                                                    .descriptorSetLayout = get()};
  return WEFT_VK_CREATE(update_, device_->vk(), vkCreateDescriptorUpdateTemplate, update);
}

Result<OwnedPool> SetLayout::allocate(std::span<VkDescriptorSet> sets) const {
  const Functions& vk = device_->vk();
  std::vector<VkDescriptorPoolSize> sizes = sizes_;
  for (VkDescriptorPoolSize& size : sizes) {
    size.descriptorCount *= count_of(sets);
  }
  const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .flags = table_ ? VkFlags{VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT} : 0,
                                        .maxSets = count_of(sets),
                                        .poolSizeCount = count_of(sizes),
                                        .pPoolSizes = sizes.data()};
  OwnedPool pool;
  WEFT_TRY(WEFT_VK_CREATE(pool, vk, vkCreateDescriptorPool, info));
  const std::vector<VkDescriptorSetLayout> each(sets.size(), get());
  const VkDescriptorSetAllocateInfo wanted{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = pool.get(),
                                           .descriptorSetCount = count_of(each),
                                           .pSetLayouts = each.data()};
  WEFT_TRY(WEFT_VK(vk, vkAllocateDescriptorSets, vk.device, &wanted, sets.data()));
  return pool;
}

Result<VkDescriptorSet> SetLayout::take_unwritten() {
  const std::lock_guard lock(mutex_);
  if (free_.empty()) {
    // From 4 sets a pool to 256.
    std::vector<VkDescriptorSet> sets(std::size_t{4} << std::min<std::size_t>(pools_.size(), 6));
    WEFT_TRY_SET(OwnedPool pool, allocate(sets));
    pools_.push_back(std::move(pool));
    free_.assign(sets.begin(), sets.end());
  }
  VkDescriptorSet set = free_.back();
  free_.pop_back();
  return set;
}

Result<VkDescriptorSet> SetLayout::take(std::span<const rhi::Descriptor> descriptors) {
  std::array<DescriptorData, 32> few;
  std::vector<DescriptorData> many(descriptor_count_ > few.size() ? descriptor_count_ : 0);
  DescriptorData* data = many.empty() ? few.data() : many.data();
  for (std::size_t i = 0; i < descriptor_count_; ++i) {
    const rhi::Descriptor& given = descriptors[i];
    if (given.buffer != nullptr) {
      data[i].buffer = {handle_of(*given.buffer), given.offset, given.bytes};
    } else {
      data[i].image = {.sampler = given.sampler != nullptr ? handle_of(*given.sampler) : VK_NULL_HANDLE};
      if (const auto* view = static_cast<const ImageView*>(given.view)) {
        data[i].image.imageView = handle_of(*view);
        data[i].image.imageLayout = to_vulkan(view->layout);
      }
    }
  }
  Result<VkDescriptorSet> set = take_unwritten();
  if (set && descriptor_count_ != 0) {
    device_->vk().vkUpdateDescriptorSetWithTemplate(device_->vk().device, *set, update_.get(), data);
  }
  return set;
}

void SetLayout::give_back(VkDescriptorSet set) {
  const std::lock_guard lock(mutex_);
  free_.push_back(set);
}

DescriptorSet::~DescriptorSet() {
  if (home != nullptr) {
    home->give_back(handle);
  }
}

void DescriptorSet::set(std::uint32_t index, const rhi::View& view) {
  const VkDescriptorImageInfo image{.imageView = handle_of(view), .imageLayout = to_vulkan(Layout::read_only)};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = handle,
                                   .dstArrayElement = index,
                                   .descriptorCount = 1,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                                   .pImageInfo = &image};
  const Functions& vk = device_of(*this).vk();
  vk.vkUpdateDescriptorSets(vk.device, 1, &write, 0, nullptr);
}

Result<SetLayout*> Device::set_layout(std::span<const shader::Slot> slots) {
  std::vector<std::uint32_t> key;
  for (const shader::Slot& slot : slots) {
    const VkDescriptorSetLayoutBinding binding = binding_for(slot, *this);
    key.insert(key.end(),
               {binding.binding, index_of(binding.descriptorType), binding.descriptorCount, binding.stageFlags});
  }
  const std::lock_guard lock(layouts_mutex_);
  std::unique_ptr<SetLayout>& known = layouts_[key];
  if (!known) {
    auto layout = std::make_unique<SetLayout>(*this);
    WEFT_TRY(layout->create(slots));
    known = std::move(layout);
  }
  return known.get();
}

Result<std::unique_ptr<rhi::Group>> Device::create_group(const rhi::Program& program, std::uint32_t index,
                                                         std::span<const rhi::Descriptor> descriptors) {
  const auto& native = static_cast<const NativeProgram&>(program);
  WEFT_TRY(check_storage_formats(native, index, descriptors, facts_));
  SetLayout* layout = native.sets[index];
  auto group = std::make_unique<DescriptorSet>(*this);
  WEFT_TRY_SET(group->handle, layout->take(descriptors));
  group->home = layout;
  return group;
}

Result<std::unique_ptr<rhi::Table>> Device::create_table() {
  const shader::Slot slot{.kind = SlotKind::table};
  WEFT_TRY_SET(const SetLayout* layout, set_layout({&slot, 1}));
  auto table = std::make_unique<DescriptorSet>(*this);
  WEFT_TRY_SET(table->pool, layout->allocate({&table->handle, 1}));
  return table;
}

}  // namespace weft::vulkan
