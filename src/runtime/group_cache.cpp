#include "runtime/group_cache.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "base/failure.hpp"
#include "graph/binder.hpp"
#include "runtime/device_state.hpp"

namespace weft::detail {
namespace {

using shader::SlotKind;
using shader::ViewKind;

/// More than any graph has in flight, so an idle group is one that the GPU has finished with.
constexpr std::uint64_t frames_kept_idle = 32;

bool view_fits(ViewKind view, const ImageShape& shape, Range range) {
  switch (view) {
    case ViewKind::flat: return shape.kind != ImageKind::volume && range.layer_count == 1;
    case ViewKind::flat_array: return shape.kind != ImageKind::volume;
    case ViewKind::volume: return shape.kind == ImageKind::volume;
    case ViewKind::cube: return shape.kind == ImageKind::cube && range.layer_count == 6;
    case ViewKind::cube_array: break;
  }
  return shape.kind == ImageKind::cube && range.layer_count % 6 == 0;
}

/// What the slot takes, if an image does not suit it.
Status check_image(const shader::Slot& slot, const ImageShape& shape, Range range) {
  static constexpr std::array<std::string_view, 5> views{"one layer of a 2D image", "a 2D image or an array",
                                                         "a volume", "one cube", "cubes"};
  static constexpr std::array<std::string_view, 3> scalars{"floating-point numbers", "unsigned integers",
                                                           "signed integers"};
  const auto takes = [](std::string_view what) { return fail(ErrorCode::slot_mismatch, "{}", what); };
  const FormatInfo& format = info(shape.format);
  if (!view_fits(slot.view, shape, range)) {
    return takes(views[index_of(slot.view)]);
  }
  if (slot.multisampled != (shape.samples > 1)) {
    return takes(slot.multisampled ? "a multisampled image" : "an image with one sample");
  }
  if (slot.scalar != format.scalar) {
    return takes(fmt::format("an image of {}, not {}", scalars[index_of(slot.scalar)], format.name));
  }
  if (slot.comparison && !format.depth) {
    return takes("a depth image, since it is compared");
  }
  if (slot.kind == SlotKind::storage_image && range.mip_count != 1) {
    return takes("one mip: say which with weft::mip(n)");
  }
  if (slot.storage_format != Format::undefined && slot.storage_format != shape.format) {
    return takes(fmt::format("{}, not {}", info(slot.storage_format).name, format.name));
  }
  return {};
}

/// Whether an image at this entry is sure to be blended. Which of several samplers the shaders choose for it is not
/// known, so that takes all of them.
bool always_blended(const SlotTable& slots, const Entry* entries, std::uint32_t image) {
  const auto blends = [entries](std::uint32_t entry) {
    const Sampler sampler = sampler_from(entries[entry].extra);
    return sampler.filter == Filter::linear || sampler.mip_filter == Filter::linear;
  };
  const shader::Slot& slot = *slots.elements[image].slot;
  if (!slot.filtered || slot.comparison) {
    return false;
  }
  if (slot.kind == SlotKind::combined) {
    return blends(image);
  }
  return std::ranges::all_of(slots.samplings,
                             [&](const auto& sampling) { return sampling.first != &slot || blends(sampling.second); });
}

/// Turns one entry into a descriptor.
class Describer {
 public:
  Describer(DeviceState& device, const Build& build, const FrameObjects& objects, const Entry* entries,
            std::uint32_t index)
      : device_(device),
        build_(build),
        objects_(objects),
        element_(build.slots.elements[index]),
        slot_(*element_.slot),
        entry_(entries[index]),
        blended_(always_blended(build.slots, entries, index)) {}

  Result<rhi::Descriptor> describe(rhi::BufferSpot uniforms) {
    rhi::Descriptor descriptor;
    if (slot_.kind == SlotKind::sampler || slot_.kind == SlotKind::combined) {
      // Any sampler serves an image that is only fetched from or measured, which may be one that cannot be filtered.
      const Sampler sampler = slot_.filtered ? sampler_from(entry_.extra) : sampler::nearest;
      if (slot_.comparison != (sampler.compare != Compare::never)) {
        return mismatch(slot_.comparison ? "a sampler that compares" : "a sampler that does not compare");
      }
      WEFT_TRY_SET(descriptor.sampler, device_.sampler(sampler));
    }
    if (slot_.kind == SlotKind::uniform_buffer || slot_.kind == SlotKind::storage_buffer) {
      WEFT_TRY(describe_buffer(descriptor, uniforms));
    } else if (slot_.kind != SlotKind::sampler) {
      WEFT_TRY(describe_image(descriptor));
    }
    return descriptor;
  }

  [[nodiscard]] Failure mismatch(std::string_view takes) const {
    Error error = make_error(ErrorCode::slot_mismatch, "slot '{}' of {} takes {}", slot_.names[0], build_.name, takes);
    if (declared()) {
      error.resource = objects_.frame->resource_name(entry_.index);
      error.where = objects_.frame->resource_labels[entry_.index].where;
      error.message += fmt::format("; it was given '{}'", error.resource);
    }
    return Failure(std::move(error));
  }

 private:
  [[nodiscard]] bool declared() const { return entry_.kind == Entry::Kind::declared; }

  template <class T>
  [[nodiscard]] T* object(ResourceKind kind) const {
    if (!declared()) {
      return static_cast<T*>(entry_.object);
    }
    return objects_.decl(entry_.index).kind == kind ? static_cast<T*>(objects_.resources[entry_.index]) : nullptr;
  }

  Status describe_image(rhi::Descriptor& descriptor) const {
    auto* image = object<rhi::Image>(ResourceKind::image);
    if (image == nullptr) {
      return mismatch(what_fits(slot_.kind));
    }
    const Range range = resolve(declared() ? range_from(entry_.id) : Range{}, image->desc().shape);
    if (const Status fits = check_image(slot_, image->desc().shape, range); !fits) {
      return mismatch(fits.error().message);
    }
    if (const Format format = image->desc().shape.format; blended_ && !device_.rhi().support(format).filterable) {
      return mismatch(
          fmt::format("{} only through weft::sampler::nearest, since the device cannot filter it", info(format).name));
    }
    const Usage usage = slot_.kind == SlotKind::storage_image ? Usage::storage : Usage::sampled;
    WEFT_TRY_SET(descriptor.view, image->view({range, slot_.view, usage}));
    return {};
  }

  Status describe_buffer(rhi::Descriptor& descriptor, rhi::BufferSpot uniforms) const {
    if (entry_.kind == Entry::Kind::none) {
      descriptor = {.buffer = uniforms.buffer, .offset = uniforms.offset + element_.block_offset, .bytes = slot_.bytes};
    } else if (const auto* buffer = object<rhi::Buffer>(ResourceKind::buffer)) {
      const std::uint64_t data_bytes = align_up<std::uint64_t>(std::max<std::uint64_t>(entry_.extra, 1), 4);
      const bool data = entry_.kind == Entry::Kind::data;
      descriptor = {.buffer = buffer, .offset = data ? entry_.index : 0};
      descriptor.bytes = data ? data_bytes : buffer->desc().bytes;
    } else {
      return mismatch(what_fits(slot_.kind));
    }
    const std::uint64_t most = device_.rhi().info().limits.storage_bytes;
    if (descriptor.bytes < slot_.bytes) {
      return mismatch(fmt::format("at least {} bytes, not {}", slot_.bytes, descriptor.bytes));
    }
    if (slot_.kind == SlotKind::uniform_buffer) {
      descriptor.bytes = slot_.bytes;
    } else if (descriptor.bytes > most) {
      return mismatch(fmt::format("at most {} bytes on this device, not {}", most, descriptor.bytes));
    }
    descriptor.offset = slot_.dynamic ? 0 : descriptor.offset;
    return {};
  }

  DeviceState& device_;
  const Build& build_;
  const FrameObjects& objects_;
  const SlotTable::Element& element_;
  const shader::Slot& slot_;
  const Entry& entry_;
  bool blended_;
};

using Word = GroupCache::Word;

constexpr unsigned recent_bits = 11;

std::uint64_t mix(std::uint64_t hash, const Word& word) {
  return (std::rotl(hash, 29) + word[0] + std::rotl(word[1], 21) + std::rotl(word[2], 42)) * 0x9E3779B97F4A7C15U;
}

/// Calls `take` with each word of a group's key, and fills in its dynamic offsets, which are no part of that.
template <class Take>
[[gnu::always_inline]] inline void spell_key(const Build& build, std::uint32_t index, const Entry* entries,
                                             rhi::BufferSpot uniforms, rhi::Resource* const* resources,
                                             GroupBinding& binding, Take take) {
  const SlotTable::GroupEntries group = build.slots.groups[index];
  const SlotTable::Element* element = build.slots.elements.data() + group.first;
  binding.offset_count = 0;
  take(Word{build.id, index});
  for (const Entry& entry : std::span(entries + group.first, group.count)) {
    const shader::Slot& slot = *element->slot;
    std::uint64_t id = entry.id;
    std::uint64_t part = entry.index;
    if (entry.kind == Entry::Kind::declared) {
      id = resources[entry.index]->id();
      part = slot.kind <= SlotKind::combined ? entry.id : 0;
    } else if (entry.kind == Entry::Kind::none && slot.kind == SlotKind::uniform_buffer) {
      id = uniforms.buffer->id();
      part = uniforms.offset + element->block_offset;
    }
    if (slot.dynamic) {
      binding.offsets[binding.offset_count++] = static_cast<std::uint32_t>(std::exchange(part, 0));
    }
    take(Word{id, part, entry.extra});
    ++element;
  }
}

}  // namespace

GroupCache::GroupCache(DeviceState& device) : device_(&device), recent_(std::size_t{1} << recent_bits) {}

std::size_t GroupCache::Hash::operator()(const Key& key) const noexcept {
  return std::accumulate(key.begin(), key.end(), std::uint64_t{0}, mix);
}

bool GroupCache::recall(const Build& build, std::uint32_t index, const Entry* entries, rhi::BufferSpot uniforms,
                        rhi::Resource* const* resources, GroupBinding& binding) {
  Word* end = spelled_.data();
  std::uint64_t hash = 0;
  spell_key(build, index, entries, uniforms, resources, binding, [&](const Word& word) {
    hash = mix(hash, word);
    *end++ = word;
  });
  Groups::value_type* recent = recent_[hash >> (64 - recent_bits)];
  // Keys that begin alike are of one length.
  const auto same = [](const Word& a, const Word& b) { return a[0] == b[0] && a[1] == b[1] && a[2] == b[2]; };
  if (recent == nullptr || !std::equal(spelled_.data(), end, recent->first.data(), same)) [[unlikely]] {
    return false;
  }
  recent->second.last_used = frame_;
  binding.group = recent->second.group.get();
  return true;
}

Status GroupCache::find(const Build& build, std::uint32_t index, const Entry* entries, rhi::BufferSpot uniforms,
                        const FrameObjects& objects, GroupBinding& binding, Pin* pin) {
  const std::uint32_t first = build.slots.groups[index].first;
  if (build.slots.elements[first].slot->kind == SlotKind::table) {
    binding = {static_cast<const rhi::Group*>(entries[first].object)};
    return {};
  }
  key_.clear();
  spell_key(build, index, entries, uniforms, objects.resources, binding,
            [&](const Word& word) { key_.push_back(word); });
  auto found = groups_.find(key_);
  if (found == groups_.end()) [[unlikely]] {
    WEFT_TRY_SET(Pin made, create(build, index, entries, uniforms, objects));
    found = groups_.emplace(key_, Cached{std::move(made), frame_}).first;
  }
  recent_[Hash{}(key_) >> (64 - recent_bits)] = &*found;
  found->second.last_used = frame_;
  binding.group = found->second.group.get();
  if (pin != nullptr) {
    *pin = found->second.group;
  }
  return {};
}

Result<GroupCache::Pin> GroupCache::create(const Build& build, std::uint32_t index, const Entry* entries,
                                           rhi::BufferSpot uniforms, const FrameObjects& objects) {
  const SlotTable::GroupEntries group = build.slots.groups[index];
  std::vector<rhi::Descriptor> descriptors(group.count);
  for (std::uint32_t i = 0; i < group.count; ++i) {
    Describer describer(*device_, build, objects, entries, group.first + i);
    WEFT_TRY_SET(descriptors[i], describer.describe(uniforms));
  }
  WEFT_TRY_SET(Pin made, device_->rhi().create_group(*build.native, index, descriptors));
  return made;
}

void GroupCache::sweep() {
  const std::size_t released = std::erase_if(groups_, [&](const auto& entry) {
    const Cached& cached = entry.second;
    // One that was made under this frame's number has never been submitted.
    return (cached.made == frame_ || cached.last_used + frames_kept_idle < frame_) && cached.group.use_count() == 1;
  });
  if (released != 0) {
    std::ranges::fill(recent_, nullptr);
  }
  next_sweep_ = frame_ + frames_kept_idle;
}

}  // namespace weft::detail
