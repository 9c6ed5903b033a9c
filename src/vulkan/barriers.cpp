#include "vulkan/barriers.hpp"

#include "vulkan/convert.hpp"
#include "vulkan/resources.hpp"

namespace weft::vulkan {
namespace {

/// Stages, and the accesses that may be named with them.
struct Scope {
  VkPipelineStageFlags2 stages = 0;
  VkAccessFlags2 accesses = 0;
};

constexpr VkAccessFlags2 storage_read = VK_ACCESS_2_SHADER_STORAGE_READ_BIT;
constexpr VkAccessFlags2 storage_both = storage_read | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT;
constexpr VkAccessFlags2 in_shaders = storage_both | VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_UNIFORM_READ_BIT;
constexpr VkAccessFlags2 color_both = VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT;
constexpr VkAccessFlags2 depth_both =
    VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
/// Vulkan counts the read of a depth resolve as a colour attachment's.
constexpr VkAccessFlags2 resolve_read = VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT;
constexpr VkAccessFlags2 all_writes = VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT |
                                      VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT | VK_ACCESS_2_TRANSFER_WRITE_BIT;

/// One for each bit of `Stage`.
constexpr std::array<Scope, 9> single_stages{{
    {VK_PIPELINE_STAGE_2_PRE_RASTERIZATION_SHADERS_BIT, in_shaders},
    {VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT, in_shaders},
    {VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT, in_shaders},
    {VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT, VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT},
    {VK_PIPELINE_STAGE_2_VERTEX_INPUT_BIT, VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT | VK_ACCESS_2_INDEX_READ_BIT},
    {VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT, depth_both},
    {VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT, color_both},
    {VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT, VK_ACCESS_2_TRANSFER_READ_BIT | VK_ACCESS_2_TRANSFER_WRITE_BIT},
    {VK_PIPELINE_STAGE_2_HOST_BIT, VK_ACCESS_2_HOST_READ_BIT},
}};

/// One for each `Access`. A pass may read back what it has just written, by blending or testing for instance.
constexpr std::array<VkAccessFlags2, access_count> single_accesses{
    0,                                                             // none
    VK_ACCESS_2_SHADER_SAMPLED_READ_BIT,                           // sampled
    storage_read,                                                  // storage_read
    VK_ACCESS_2_UNIFORM_READ_BIT,                                  // uniform
    VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT,                         // vertex
    VK_ACCESS_2_INDEX_READ_BIT,                                    // index
    VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT,                         // indirect
    VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT | resolve_read,  // depth_read
    VK_ACCESS_2_TRANSFER_READ_BIT,                                 // copy_src
    VK_ACCESS_2_HOST_READ_BIT,                                     // host_read
    0,                                                             // present
    color_both,                                                    // color_write
    depth_both | resolve_read,                                     // depth_write
    color_both,                                                    // resolve_write
    storage_both,                                                  // storage_write
    VK_ACCESS_2_TRANSFER_WRITE_BIT,                                // copy_dst
    storage_both,                                                  // storage_write_part
    VK_ACCESS_2_TRANSFER_WRITE_BIT,                                // copy_dst_part
    color_both,                                                    // color_read_write
    depth_both | resolve_read,                                     // depth_read_write
    storage_both,                                                  // storage_read_write
};

constexpr unsigned first_write = index_of(Access::color_write);
using ScopeTable = std::array<Scope, std::size_t{1} << single_stages.size()>;

/// Every set of stages, as far as a queue has them.
constexpr ScopeTable scopes_of(Stage available) {
  ScopeTable table{};
  for (unsigned set = 1; set < table.size(); ++set) {
    const unsigned lowest = std::countr_zero(set);
    table[set] = table[set & (set - 1)];
    if (any(available | Stage::host, static_cast<Stage>(1U << lowest))) {
      table[set].stages |= single_stages[lowest].stages;
      table[set].accesses |= single_stages[lowest].accesses;
    }
  }
  table[index_of(Stage::all)].stages = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
  table[index_of(Stage::all | Stage::host)].stages =
      VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_HOST_BIT;
  return table;
}

/// Every set of `Count` accesses from `First` on.
template <unsigned First, unsigned Count, VkAccessFlags2 Kept = ~VkAccessFlags2{0}>
constexpr auto access_table = [] {
  std::array<VkAccessFlags2, std::size_t{1} << Count> table{};
  for (unsigned set = 1; set < table.size(); ++set) {
    table[set] = table[set & (set - 1)] | (single_accesses[First + std::countr_zero(set)] & Kept);
  }
  return table;
}();

constexpr std::array<ScopeTable, queue_count> scopes{
    scopes_of(Stage::all), scopes_of(Stage::compute | Stage::indirect | Stage::copy), scopes_of(Stage::copy)};
constexpr const auto& read_table = access_table<0, first_write>;
constexpr const auto& write_table = access_table<first_write, access_count - first_write>;

/// Only writes need to be made available.
constexpr const auto& source_table = access_table<first_write, access_count - first_write, all_writes>;

/// Fills the four masks that all kinds of barrier have.
template <class Native>
[[gnu::always_inline]] inline void set_masks(Native& native, const ScopeTable& table, SyncState before,
                                             SyncState after) {
  const Scope& source = table.data()[index_of(before.stages)];
  const Scope& target = table.data()[index_of(after.stages)];
  native.srcStageMask = source.stages;
  native.srcAccessMask = source_table.data()[index_of(before.accesses) >> first_write] & source.accesses;
  native.dstStageMask = target.stages;
  native.dstAccessMask = (read_table.data()[index_of(after.accesses) % read_table.size()] |
                          write_table.data()[index_of(after.accesses) >> first_write]) &
                         target.accesses;
}

[[gnu::always_inline]] inline void set_image(VkImageMemoryBarrier2& native, const ScopeTable& table,
                                             const Barrier& barrier, Format format) {
  set_masks(native, table, barrier.before, barrier.after);
  if (native.srcStageMask == 0) [[unlikely]] {
    // Whatever came before is behind a semaphore. A change of layout follows the wait only if it names a stage.
    native.srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
  }
  native.oldLayout = to_vulkan(barrier.before.layout);
  native.newLayout = to_vulkan(barrier.after.layout);
  native.subresourceRange = subresources(aspects_of(format), barrier.range);
}

[[gnu::always_inline]] inline void set_handle(VkImageMemoryBarrier2& native, const rhi::Resource& resource) {
  const auto& image = static_cast<const NativeImage&>(resource);
  constexpr VkImageLayout present = to_vulkan(Layout::present);
  native.image = image.handle.get();
  if ((native.oldLayout == present || native.newLayout == present) && !image.presentable) [[unlikely]] {
    native.oldLayout = native.oldLayout == present ? VK_IMAGE_LAYOUT_GENERAL : native.oldLayout;
    native.newLayout = native.newLayout == present ? VK_IMAGE_LAYOUT_GENERAL : native.newLayout;
  }
}

[[gnu::always_inline]] inline void set_global(BarrierCall& call, const ScopeTable& table, SyncState before,
                                              SyncState after) {
  if ((before.stages | after.stages) == Stage::none) {
    call.info.memoryBarrierCount = 0;
    return;
  }
  call.info.memoryBarrierCount = 1;
  call.info.pMemoryBarriers = &call.global;
  set_masks(call.global, table, before, after);
  if (contains(before.stages & after.stages, Stage::all)) [[unlikely]] {
    call.global.srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT;
    call.global.dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT;
  }
}

void join(SyncState& sum, const SyncState& more) {
  sum.accesses |= more.accesses;
  sum.stages |= more.stages;
}

}  // namespace

VkPipelineStageFlags2 native_stages(Stage stages, Queue queue) {
  return scopes[index_of(queue)][index_of(stages)].stages;
}

void issue_indirect_apart(PFN_vkCmdPipelineBarrier2 issue, VkCommandBuffer commands, const VkDependencyInfo& call) {
  VkAccessFlags2 reads = call.memoryBarrierCount != 0 ? call.pMemoryBarriers->dstAccessMask : 0;
  for (const VkBufferMemoryBarrier2& buffer : std::span(call.pBufferMemoryBarriers, call.bufferMemoryBarrierCount)) {
    reads |= buffer.dstAccessMask;
  }
  if (call.imageMemoryBarrierCount == 0 ||
      (reads & (VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_2_MEMORY_READ_BIT)) == 0) {
    issue(commands, &call);
    return;
  }
  VkDependencyInfo images = call;
  images.memoryBarrierCount = 0;
  images.bufferMemoryBarrierCount = 0;
  issue(commands, &images);
  VkDependencyInfo rest = call;
  rest.imageMemoryBarrierCount = 0;
  issue(commands, &rest);
}

void BarrierStore::reset(const Structure& frame, std::span<rhi::Resource* const> resources, std::size_t barriers) {
  declarations_ = frame.resources.data();
  resources_ = resources.empty() ? nullptr : resources.data();
  if (images_.size() < barriers || std::exchange(images_name_families_, false)) {
    images_.assign(barriers, {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                              .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                              .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED});
    image_resources_.resize(barriers);
    buffers_.reserve(barriers);
  }
  image_count_ = 0;
  buffers_.clear();
  buffer_resources_.clear();
}

void BarrierStore::translate(std::span<const Step> steps, const Barrier* barriers, Queue queue, BarrierCall* calls) {
  if (resources_ != nullptr) {
    translate_steps<true>(steps, barriers, queue, calls);
  } else {
    translate_steps<false>(steps, barriers, queue, calls);
  }
}

template <bool WithHandles>
void BarrierStore::translate_steps(std::span<const Step> steps, const Barrier* barriers, Queue queue,
                                   BarrierCall* calls) {
  const ScopeTable& table = scopes[index_of(queue)];
  const ResourceDecl* declarations = declarations_;
  VkImageMemoryBarrier2* image = images_.data() + image_count_;
  std::uint32_t* resource = image_resources_.data() + image_count_;
  for (const Step& step : steps) {
    BarrierCall& call = *calls++;
    call.info.bufferMemoryBarrierCount = 0;
    call.info.pImageMemoryBarriers = image;
    const std::uint32_t* first_resource = resource;
    SyncState before;
    SyncState after;
    for (const Barrier& barrier : std::span(barriers + step.barriers.first, step.barriers.count)) {
      if (barrier.from != barrier.to) [[unlikely]] {
        if (transfer(barrier, queue, *image, call.info)) {
          *resource++ = barrier.resource;
          ++image;
        }
        continue;
      }
      if (barrier.before.layout != barrier.after.layout) {
        VkImageMemoryBarrier2& native = *image++;
        *resource++ = barrier.resource;
        set_image(native, table, barrier, declarations[barrier.resource].shape.format);
        if constexpr (WithHandles) {
          set_handle(native, *resources_[barrier.resource]);
        } else {
          native.image = VK_NULL_HANDLE;
        }
        if (native.srcAccessMask == 0 || !barrier.first_use) {
          continue;
        }
      }
      join(before, barrier.before);
      join(after, barrier.after);
    }
    call.info.imageMemoryBarrierCount = static_cast<std::uint32_t>(resource - first_resource);
    set_global(call, table, before, after);
  }
  image_count_ = static_cast<std::uint32_t>(resource - image_resources_.data());
}

[[gnu::cold]] bool BarrierStore::transfer(const Barrier& barrier, Queue queue, VkImageMemoryBarrier2& image,
                                          VkDependencyInfo& call) {
  const ScopeTable& table = scopes[index_of(queue)];
  const ResourceDecl& declared = declarations_[barrier.resource];
  const rhi::Resource* resource = resources_ != nullptr ? resources_[barrier.resource] : nullptr;
  const auto set_families = [&](auto& native) {
    native.srcQueueFamilyIndex = families_[index_of(barrier.from)];
    native.dstQueueFamilyIndex = families_[index_of(barrier.to)];
  };
  if (declared.kind == ResourceKind::image) {
    set_image(image, table, barrier, declared.shape.format);
    set_families(image);
    images_name_families_ = true;
    image.image = VK_NULL_HANDLE;
    if (resource != nullptr) {
      set_handle(image, *resource);
    }
    return true;
  }
  VkBufferMemoryBarrier2& native = buffers_.emplace_back(
      VkBufferMemoryBarrier2{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2, .size = VK_WHOLE_SIZE});
  buffer_resources_.push_back(barrier.resource);
  set_masks(native, table, barrier.before, barrier.after);
  set_families(native);
  native.buffer = resource != nullptr ? handle_of(*static_cast<const rhi::Buffer*>(resource)) : VK_NULL_HANDLE;
  call.pBufferMemoryBarriers = &native - call.bufferMemoryBarrierCount++;
  return false;
}

}  // namespace weft::vulkan
