#include "webgpu/programs.hpp"

#include <algorithm>

#include "rhi/refusals.hpp"
#include "webgpu/convert.hpp"

namespace weft::webgpu {
namespace {

using shader::SlotKind;
/// One for each element.
using Slots = std::span<const shader::Slot* const>;

Fits usual_fits(Slots slots) {
  // In the order of `Scalar`.
  constexpr std::array guesses{Format::r32_float, Format::r32_uint, Format::r32_sint};
  Fits fits;
  for (const shader::Slot* slot : slots) {
    const bool guessed = slot->kind == SlotKind::storage_image && slot->storage_format == Format::undefined;
    fits.push_back({guessed ? guesses[index_of(slot->scalar)] : slot->storage_format});
  }
  return fits;
}

Fits usual_fits(const shader::Program& program) {
  Fits fits;
  for (std::uint32_t group = 0; group < program.group_count; ++group) {
    std::ranges::copy(usual_fits(rhi::element_slots(program, group)), std::back_inserter(fits));
  }
  return fits;
}

/// WebGPU rounds a block up to its alignment, and counts one element of an unsized array.
std::uint64_t least_bytes(const Program& program, const shader::Slot& slot) {
  const Block block = program.block(slot);
  return align_up(std::uint64_t{slot.bytes} + block.stride, block.alignment);
}

/// How much of a buffer is bound. It is less than `least_bytes` only if the buffer has no more.
std::uint64_t bound_bytes(const Program& program, const shader::Slot& slot, const rhi::Descriptor& bound) {
  const Buffer& buffer = native(*bound.buffer);
  // Data may lie anywhere in its buffer, by a dynamic offset.
  const std::uint64_t room =
      buffer.desc().host == rhi::Host::upload ? bound.bytes + binding_room : buffer.size() - bound.offset;
  return std::max({align_up(bound.bytes, 4), std::min(least_bytes(program, slot), room) / 4 * 4, std::uint64_t{4}});
}

/// An error follows the name of what is bound.
Status check_bound(const Program& program, const shader::Slot& slot, const rhi::Descriptor& bound) {
  if (program.picks_compared_mip && slot.comparison && bound.view != nullptr &&
      static_cast<const View*>(bound.view)->desc().range.mip_count > 1) {
    return fail(ErrorCode::unsupported,
                "has several mips, and WebGPU cannot choose a level or gradients for a comparison: "
                "give slot '{}' one mip, with weft::mip(n)",
                slot.names[0]);
  }
  const std::uint64_t least = least_bytes(program, slot);
  if (bound.buffer == nullptr || bound_bytes(program, slot, bound) >= least) {
    return {};
  }
  return fail(ErrorCode::unsupported,
              "has {} bytes, and WebGPU wants {} for slot '{}': its block with one element of an unsized array, "
              "rounded up to its alignment",
              bound.bytes, least, slot.names[0]);
}

Fit exact_fit(const Program& program, const shader::Slot& slot, const rhi::Descriptor& bound) {
  Fit fit;
  if (const Block block = program.block(slot); block.counted && block.stride != 0) {
    const std::uint64_t length = (bound.bytes - slot.bytes) / block.stride;
    if (length != (bound_bytes(program, slot, bound) - slot.bytes) / block.stride) {
      fit.length = static_cast<std::uint8_t>(length);
    }
  }
  if (bound.view != nullptr) {
    const auto& view = static_cast<const View&>(*bound.view);
    const Format format = view.image().desc().shape.format;
    if (program.counts_layers && slot.view == shader::ViewKind::flat_array) {
      fit.layers = view.desc().range.layer_count;
    } else if (program.counts_layers && slot.view == shader::ViewKind::cube_array) {
      fit.layers = view.desc().range.layer_count / 6;
    }
    fit.storage_format = slot.kind == SlotKind::storage_image ? format : Format::undefined;
    fit.unfilterable = slot.filtered && !slot.comparison && !program.owner().support(format).filterable;
  }
  if (bound.sampler != nullptr) {
    fit.non_filtering = !slot.comparison && !static_cast<const Sampler*>(bound.sampler)->filters;
  }
  return fit;
}

const Tracked* resource_of(const rhi::Descriptor& bound) {
  if (bound.view != nullptr) {
    return &static_cast<const View*>(bound.view)->image();
  }
  return static_cast<const Buffer*>(bound.buffer);
}

std::vector<StorageUse> storage_uses(const shader::Program& program, Slots slots,
                                     std::span<const rhi::Descriptor> descriptors) {
  std::vector<StorageUse> uses;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const shader::Slot& slot = *slots[i];
    const rhi::Buffer* buffer = descriptors[i].buffer;
    if (slot.kind == SlotKind::storage_image) {
      const auto& view = static_cast<const View&>(*descriptors[i].view);
      uses.push_back({&view.image(), view.desc().range, slot.reads || !slot.writes, slot.writes});
    } else if (slot.kind == SlotKind::storage_buffer && buffer->desc().host != rhi::Host::upload) {
      uses.push_back({.resource = buffer, .writes = slot.writes});
    }
  }
  const bool alone = program.modules[0].stage == shader::Stages::compute && program.group_count == 1;
  return alone && UsageScope().add(uses) == nullptr ? std::vector<StorageUse>() : uses;
}

WGPUTextureSampleType sample_type(const shader::Slot& slot, Fit fit) {
  if (slot.scalar != Scalar::floating) {
    return slot.scalar == Scalar::signed_integer ? WGPUTextureSampleType_Sint : WGPUTextureSampleType_Uint;
  }
  if (slot.comparison) {
    return WGPUTextureSampleType_Depth;
  }
  return slot.filtered && !fit.unfilterable ? WGPUTextureSampleType_Float : WGPUTextureSampleType_UnfilterableFloat;
}

void add_layout_entries(std::vector<WGPUBindGroupLayoutEntry>& entries, const Program& program,
                        const shader::Slot& slot, std::uint32_t binding, Fit fit) {
  WGPUBindGroupLayoutEntry entry{.binding = binding, .visibility = to_webgpu(slot.stages)};
  const WGPUSamplerBindingLayout sampler{.type = slot.comparison     ? WGPUSamplerBindingType_Comparison
                                                 : fit.non_filtering ? WGPUSamplerBindingType_NonFiltering
                                                                     : WGPUSamplerBindingType_Filtering};
  if (slot.kind == SlotKind::sampler) {
    entry.sampler = sampler;
  } else if (slot.kind == SlotKind::storage_image) {
    entry.storageTexture = {.access = !slot.writes ? WGPUStorageTextureAccess_ReadOnly
                                      : slot.reads ? WGPUStorageTextureAccess_ReadWrite
                                                   : WGPUStorageTextureAccess_WriteOnly,
                            .format = to_webgpu(fit.storage_format),
                            .viewDimension = to_webgpu(slot.view)};
  } else if (slot.kind == SlotKind::uniform_buffer || slot.kind == SlotKind::storage_buffer) {
    entry.buffer = {.type = !is_storage(slot) ? WGPUBufferBindingType_Uniform
                            : slot.writes     ? WGPUBufferBindingType_Storage
                                              : WGPUBufferBindingType_ReadOnlyStorage,
                    .hasDynamicOffset = slot.dynamic,
                    .minBindingSize = least_bytes(program, slot)};
  } else {
    entry.texture = {
        .sampleType = sample_type(slot, fit), .viewDimension = to_webgpu(slot.view), .multisampled = slot.multisampled};
  }
  entries.push_back(entry);
  if (slot.kind == SlotKind::combined) {
    entries.push_back({.binding = binding + sampler_binding, .visibility = entry.visibility, .sampler = sampler});
  }
}

Result<Owned<WGPUBindGroupLayout>> create_layout(const Program& program, Slots slots, std::span<const Fit> fits) {
  const Device& device = device_of(program);
  std::vector<WGPUBindGroupLayoutEntry> entries;
  for (std::uint32_t i = 0; i < slots.size(); ++i) {
    add_layout_entries(entries, program, *slots[i], i, fits[i]);
  }
  const WGPUBindGroupLayoutDescriptor descriptor{.entryCount = entries.size(), .entries = entries.data()};
  return device.create([&] { return wgpuDeviceCreateBindGroupLayout(device.handle(), &descriptor); });
}

Result<Form> create_form(const Program& program, const Fits& fits, const Chores& chores) {
  const Device& device = device_of(program);
  const shader::Program& source = program.source;
  Form form;
  WEFT_TRY_SET(const std::vector<shader::Words> modules, adapt(source, fits, chores));
  for (const shader::Words& words : modules) {
    const WGPUShaderSourceSPIRV code{{.sType = WGPUSType_ShaderSourceSPIRV}, count_of(words), words.data()};
    const WGPUShaderModuleDescriptor descriptor{.nextInChain = &code.chain};
    WEFT_TRY_SET(form.modules.emplace_back(),
                 device.create([&] { return wgpuDeviceCreateShaderModule(device.handle(), &descriptor); }));
  }
  std::vector<WGPUBindGroupLayout> groups;
  std::span<const Fit> rest = fits;
  for (std::uint32_t group = 0; group < source.group_count; ++group) {
    const auto slots = rhi::element_slots(source, group);
    WEFT_TRY_SET(form.groups.emplace_back(), create_layout(program, slots, rest));
    groups.push_back(form.groups.back().get());
    rest = rest.subspan(slots.size());
  }
  WEFT_TRY_SET(form.layout, device.create([&] {
    return extensions::create_layout(device.handle(),
                                     {.bindGroupLayoutCount = groups.size(), .bindGroupLayouts = groups.data()},
                                     to_webgpu(source.constants.stages), source.constants.bytes);
  }));
  return form;
}

void add_entries(std::vector<WGPUBindGroupEntry>& entries, const Program& program, const shader::Slot& slot,
                 std::uint32_t binding, const rhi::Descriptor& bound) {
  if (bound.buffer != nullptr) {
    entries.push_back({.binding = binding,
                       .buffer = native(*bound.buffer).handle(),
                       .offset = bound.offset,
                       .size = bound_bytes(program, slot, bound)});
  }
  if (bound.view != nullptr) {
    entries.push_back({.binding = binding, .textureView = static_cast<const View*>(bound.view)->handle()});
  }
  if (bound.sampler != nullptr) {
    entries.push_back({.binding = binding + (slot.kind == SlotKind::combined ? sampler_binding : 0),
                       .sampler = static_cast<const Sampler*>(bound.sampler)->handle.get()});
  }
}

}  // namespace

Result<const Form*> Program::form(const Fits& fits, const Chores& chores) const {
  const std::lock_guard lock(mutex_);
  auto found = forms_.find({fits, chores});
  if (found == forms_.end()) {
    WEFT_TRY_SET(Form made, create_form(*this, fits.empty() ? usual_fits(source) : fits, chores));
    found = forms_.emplace(std::pair(fits, chores), std::move(made)).first;
  }
  return &found->second;
}

Result<std::unique_ptr<rhi::Program>> Device::create_program(const shader::Program& source) {
  auto program = std::make_unique<Program>(*this, source);
  WEFT_TRY(program->form({}));
  return program;
}

Result<std::unique_ptr<rhi::Group>> Device::create_group(const rhi::Program& program, std::uint32_t index,
                                                         std::span<const rhi::Descriptor> descriptors) {
  const auto& own = static_cast<const Program&>(program);
  const auto slots = rhi::element_slots(own.source, index);
  const Fits usual = usual_fits(slots);
  auto group = std::make_unique<Group>(*this);
  std::vector<WGPUBindGroupEntry> entries;
  bool fits_usual = true;
  for (std::uint32_t i = 0; i < slots.size(); ++i) {
    const shader::Slot& slot = *slots[i];
    if (group->refusal = check_bound(own, slot, descriptors[i]); !group->refusal) {
      const auto* view = static_cast<const View*>(descriptors[i].view);
      group->refused = view != nullptr ? static_cast<const rhi::Resource*>(&view->image()) : descriptors[i].buffer;
      return group;
    }
    add_entries(entries, own, slot, i, descriptors[i]);
    if (const Tracked* resource = resource_of(descriptors[i]); resource != nullptr && resource->is_guest()) {
      group->guests.push_back(resource);
    }
    const Fit fit = group->fits.emplace_back(exact_fit(own, slot, descriptors[i]));
    fits_usual = fits_usual && !fit.unfilterable && fit.layers == 0 && !fit.length &&
                 fit.storage_format == usual[i].storage_format;
  }
  const auto make = [&](WGPUBindGroupLayout layout) {
    const WGPUBindGroupDescriptor descriptor{.layout = layout, .entryCount = entries.size(), .entries = entries.data()};
    return create([&] { return wgpuDeviceCreateBindGroup(handle(), &descriptor); });
  };
  if (fits_usual) {
    WEFT_TRY_SET(const Form* form, own.form({}));
    WEFT_TRY_SET(group->usual, make(form->groups[index].get()));
  }
  if (group->fits != usual) {
    WEFT_TRY_SET(const Owned<WGPUBindGroupLayout> layout, create_layout(own, slots, group->fits));
    WEFT_TRY_SET(group->exact, make(layout.get()));
  }
  group->storage = storage_uses(own.source, slots, descriptors);
  group->plain = group->usual && group->guests.empty() && group->storage.empty();
  return group;
}

}  // namespace weft::webgpu
