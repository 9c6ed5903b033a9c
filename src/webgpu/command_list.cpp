#include "webgpu/command_list.hpp"

#include <algorithm>
#include <cstring>

#include "webgpu/lowering.hpp"
#include "webgpu/transfers.hpp"

namespace weft::webgpu {

void CommandList::forget() {
  render_.reset();
  compute_.reset();
  encoder_.reset();
  finished_.reset();
  error_.reset();
  timestamps_.clear();
  labels_.clear();
  pipeline_ = nullptr;
  scope_labels_ = late_labels_ = 0;
}

Status CommandList::begin(bool /*kept*/) {
  forget();
  const Device& device = device_of(*this);
  WEFT_TRY_SET(encoder_, device.create([&] { return wgpuDeviceCreateCommandEncoder(device.handle(), nullptr); }));
  return {};
}

Status CommandList::end() {
  note(device_of(*this).checked(
      [&] {
        resolve_timestamps();
        finished_.reset(wgpuCommandEncoderFinish(encoder(), nullptr));
      },
      ErrorCode::invalid_command));
  note(device_of(*this).check_guests());
  if (!error_) {
    return {};
  }
  Error error = std::move(*error_);
  forget();
  return Failure(std::move(error));
}

bool CommandList::note(Status status) {
  if (!status && !error_) {
    error_ = std::move(status.error());
  }
  return status.has_value();
}

WGPUCommandEncoder CommandList::encoder() {
  if (compute_) {
    wgpuComputePassEncoderEnd(compute_.get());
    compute_.reset();
    deferred_ = true;
  }
  return encoder_.get();
}

void CommandList::begin_scope(const rhi::LoweredPlan& lowered, std::uint32_t scope, const rhi::ClearValue* clears,
                              rhi::Continuation /*continuation*/) {
  render_.reset(static_cast<const Lowering&>(lowered).begin(encoder(), scope, clears));
}

void CommandList::end_scope() {
  for (; scope_labels_ > 0; --scope_labels_) {
    wgpuRenderPassEncoderPopDebugGroup(render_.get());
  }
  wgpuRenderPassEncoderEnd(render_.get());
  render_.reset();
  for (; late_labels_ > 0; --late_labels_) {
    wgpuCommandEncoderPopDebugGroup(encoder_.get());
  }
}

void CommandList::viewport(Rect area, float min_depth, float max_depth) {
  wgpuRenderPassEncoderSetViewport(render_.get(), static_cast<float>(area.x), static_cast<float>(area.y),
                                   static_cast<float>(area.width), static_cast<float>(area.height), min_depth,
                                   max_depth);
}

void CommandList::scissor(Rect area) {
  wgpuRenderPassEncoderSetScissorRect(render_.get(), area.x, area.y, area.width, area.height);
}

void CommandList::stencil_reference(std::uint32_t value) {
  wgpuRenderPassEncoderSetStencilReference(render_.get(), value);
}

void CommandList::set_pipeline(const PipelineHandle& pipeline) {
  if (render_) {
    wgpuRenderPassEncoderSetPipeline(render_.get(), pipeline.render.get());
    return;
  }
  if (!compute_) {
    compute_.reset(wgpuCommandEncoderBeginComputePass(encoder_.get(), nullptr));
  }
  wgpuComputePassEncoderSetPipeline(compute_.get(), pipeline.compute.get());
}

void CommandList::set_group(std::uint32_t index, WGPUBindGroup group) {
  const BoundGroup& bound = groups_[index];
  if (render_) {
    wgpuRenderPassEncoderSetBindGroup(render_.get(), index, group, bound.offset_count, bound.offsets.data());
  } else {
    wgpuComputePassEncoderSetBindGroup(compute_.get(), index, group, bound.offset_count, bound.offsets.data());
  }
}

void CommandList::set_constants() {
  if (render_) {
    extensions::push_constants(render_.get(), pipeline_->constant_stages, constants_.data(), pipeline_->constant_bytes);
  } else {
    extensions::push_constants(compute_.get(), constants_.data(), pipeline_->constant_bytes);
  }
}

void CommandList::bind_pipeline(const rhi::Pipeline& pipeline) {
  pipeline_ = &static_cast<const Pipeline&>(pipeline);
  deferred_ = false;
  set_pipeline(pipeline_->usual());
}

void CommandList::bind_group(std::uint32_t index, const rhi::Group& group, std::span<const std::uint32_t> offsets) {
  BoundGroup& bound = groups_[index];
  bound.group = &static_cast<const Group&>(group);
  bound.offset_count = count_of(offsets);
  std::ranges::copy(offsets, bound.offsets.begin());
  for (const Tracked* guest : bound.group->guests) {
    guest->touch();
  }
  deferred_ = deferred_ || !bound.group->usual;
  if (!deferred_) {
    set_group(index, bound.group->usual.get());
  }
}

void CommandList::push_constants(const void* bytes) {
  std::memcpy(constants_.data(), bytes, pipeline_->constant_bytes);
  if (!deferred_) {
    set_constants();
  }
}

bool CommandList::settle() {
  const std::span groups(groups_.data(), pipeline_->group_count);
  const bool exact = std::ranges::any_of(groups, [](const BoundGroup& bound) { return !bound.group->usual; });
  circumstances_.fits.clear();
  for (const BoundGroup& bound : exact ? groups : groups.first(0)) {
    circumstances_.fits.insert(circumstances_.fits.end(), bound.group->fits.begin(), bound.group->fits.end());
  }
  circumstances_.short_strip_indices = pipeline_->strip && short_indices_;
  if (error_ ||
      !note(pipeline_->under(circumstances_).map([&](const PipelineHandle* found) { set_pipeline(*found); }))) {
    return false;
  }
  for (std::uint32_t i = 0; i < groups.size(); ++i) {
    const Group& group = *groups[i].group;
    set_group(i, exact && group.exact ? group.exact.get() : group.usual.get());
  }
  if (pipeline_->constant_bytes > 0) {
    set_constants();
  }
  deferred_ = exact || circumstances_.short_strip_indices;
  return true;
}

bool CommandList::ready_indexed() {
  deferred_ = deferred_ || (pipeline_->strip && short_indices_);
  return ready();
}

void CommandList::bind_vertices(std::uint32_t stream, rhi::BufferSpot vertices) {
  wgpuRenderPassEncoderSetVertexBuffer(render_.get(), stream, handle_of(*vertices.buffer), vertices.offset,
                                       WGPU_WHOLE_SIZE);
}

void CommandList::bind_indices(rhi::BufferSpot indices, IndexType type) {
  short_indices_ = type == IndexType::u16;
  wgpuRenderPassEncoderSetIndexBuffer(render_.get(), handle_of(*indices.buffer),
                                      short_indices_ ? WGPUIndexFormat_Uint16 : WGPUIndexFormat_Uint32, indices.offset,
                                      WGPU_WHOLE_SIZE);
}

void CommandList::draw(const IndirectDraw& arguments) {
  if (ready()) {
    wgpuRenderPassEncoderDraw(render_.get(), arguments.count, arguments.instances, arguments.first,
                              arguments.first_instance);
  }
}

void CommandList::draw_indexed(const IndirectIndexedDraw& arguments) {
  if (ready_indexed()) {
    wgpuRenderPassEncoderDrawIndexed(render_.get(), arguments.count, arguments.instances, arguments.first,
                                     arguments.vertex_offset, arguments.first_instance);
  }
}

void CommandList::draw_mesh(Extent /*groups*/) { note(fail(ErrorCode::unsupported, "WebGPU has no mesh shaders")); }

void CommandList::draw_indirect(rhi::DrawKind kind, rhi::BufferSpot records, std::uint32_t draws,
                                rhi::BufferSpot count) {
  const bool indexed = kind == rhi::DrawKind::indexed;
  if (draws > 0 && (indexed ? ready_indexed() : ready())) {
    extensions::draw_indirect(render_.get(), indexed, handle_of(*records.buffer), records.offset, draws,
                              count.buffer != nullptr ? handle_of(*count.buffer) : nullptr, count.offset);
  }
}

void CommandList::dispatch(Extent groups) {
  if (ready()) {
    wgpuComputePassEncoderDispatchWorkgroups(compute_.get(), groups.width, groups.height, groups.depth);
  }
}

void CommandList::dispatch_indirect(rhi::BufferSpot groups) {
  if (ready()) {
    wgpuComputePassEncoderDispatchWorkgroupsIndirect(compute_.get(), handle_of(*groups.buffer), groups.offset);
  }
}

void CommandList::copy_buffer(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) {
  wgpuCommandEncoderCopyBufferToBuffer(encoder(), handle_of(*from.buffer), from.offset, handle_of(*to.buffer),
                                       to.offset, bytes);
}

void CommandList::copy_image(const rhi::ImageRegion& from, const rhi::ImageRegion& to) {
  Transfers(device_of(*this), encoder()).copy(from, to);
}

void CommandList::copy_to_image(rhi::BufferSpot from, std::uint32_t row_bytes, const rhi::ImageRegion& to) {
  note(Transfers(device_of(*this), encoder()).copy(from, row_bytes, to));
}

void CommandList::copy_to_buffer(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) {
  note(Transfers(device_of(*this), encoder()).copy(from, to, row_bytes));
}

void CommandList::clear_buffer(const rhi::Buffer& buffer, std::uint32_t value) {
  note(Transfers(device_of(*this), encoder()).clear(static_cast<const Buffer&>(buffer), value));
}

void CommandList::clear_image(const rhi::Image& image, Range range, const rhi::ClearValue& value) {
  note(Transfers(device_of(*this), encoder()).clear(static_cast<const Image&>(image), range, value));
}

void CommandList::timestamp(const rhi::Timestamps& timestamps, std::uint32_t index) {
  const auto& native = static_cast<const Timestamps&>(timestamps);
  if (render_) {
    extensions::write_timestamp(render_.get(), native.set_of(index), index % Timestamps::set_size);
  } else {
    wgpuCommandEncoderWriteTimestamp(encoder(), native.set_of(index), index % Timestamps::set_size);
  }
  timestamps_.emplace_back(&native, index);
}

void CommandList::resolve_timestamps() {
  std::ranges::sort(timestamps_);
  for (std::size_t first = 0, end = 0; first < timestamps_.size(); first = end) {
    const auto [owner, index] = timestamps_[first];
    std::uint32_t next = index;
    do {
      ++end;
      ++next;
    } while (end < timestamps_.size() && timestamps_[end] == std::pair(owner, next) &&
             next % Timestamps::set_size != 0);
    owner->resolve(encoder(), index, next - index);
  }
}

void CommandList::begin_label(std::string_view name) {
  // wgpu-native reads labels as UTF-8 without checking, and some of its drivers end them at a zero.
  std::string label(name);
  std::ranges::replace_if(label, [](char c) { return c < ' ' || c > '~'; }, '?');
  labels_.push_back(render_ != nullptr);
  if (render_) {
    ++scope_labels_;
    wgpuRenderPassEncoderPushDebugGroup(render_.get(), to_webgpu(label));
  } else {
    wgpuCommandEncoderPushDebugGroup(encoder(), to_webgpu(label));
  }
}

void CommandList::end_label() {
  const bool begun_in_scope = labels_.back();
  labels_.pop_back();
  if (begun_in_scope && scope_labels_ > 0) {
    --scope_labels_;
    wgpuRenderPassEncoderPopDebugGroup(render_.get());
  } else if (!begun_in_scope && render_) {
    ++late_labels_;
  } else if (!begun_in_scope) {
    wgpuCommandEncoderPopDebugGroup(encoder());
  }
}

Result<std::unique_ptr<rhi::CommandList>> Device::create_list(Queue /*queue*/) {
  return std::make_unique<CommandList>(*this);
}

}  // namespace weft::webgpu
