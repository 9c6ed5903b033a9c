#include "webgpu/command_list.hpp"

#include <algorithm>

#include "rhi/refusals.hpp"
#include "rhi/runs.hpp"
#include "webgpu/lowering.hpp"
#include "webgpu/transfers.hpp"

namespace weft::webgpu {

Status CommandList::begin(bool /*kept*/) {
  render_.rewind(std::exchange(state_, State::recording) == State::submitted);
  compute_.reset();
  encoder_.reset();
  finished_.reset();
  error_.reset();
  guests_.clear();
  written_times_.clear();
  labels_.clear();
  pipeline_ = nullptr;
  scope_labels_ = late_labels_ = 0;
  return device_of(*this).alive();
}

Status CommandList::end() {
  if (encoder_) {
    const auto finish = [&] {
      for (const Slice run : written_times_) {
        timestamps_->resolve(encoder(), run);
      }
      finished_.reset(wgpuCommandEncoderFinish(encoder(), nullptr));
    };
    note(device_of(*this).checked(finish, ErrorCode::invalid_command));
    encoder_.reset();
  }
  if (error_) {
    finished_.reset();
    return Failure(*error_);
  }
  std::ranges::sort(guests_);
  guests_.erase(std::ranges::unique(guests_).begin(), guests_.end());
  state_ = State::ended;
  return {};
}

void CommandList::submitted() {
  finished_.reset();
  state_ = State::submitted;
}

void CommandList::add_guest(const Tracked& guest) {
  // The user may destroy it at any time, so it goes into no bundle.
  render_.direct();
  if (guests_.empty() || guests_.back() != &guest) {
    guests_.push_back(&guest);
  }
}

bool CommandList::note(Status status) {
  if (!status && !error_) {
    error_ = std::move(status.error());
  }
  return status.has_value();
}

bool CommandList::allowed(const Status& status, const rhi::Resource* about) {
  if (!status) {
    refuse(status.error(), about);
  }
  return note(status);
}

WGPUCommandEncoder CommandList::encoder() {
  if (compute_) {
    wgpuComputePassEncoderEnd(compute_.get());
    compute_.reset();
    deferred_ = true;
  } else if (!encoder_) {
    const Device& device = device_of(*this);
    note(device.checked([&] { encoder_.reset(wgpuDeviceCreateCommandEncoder(device.handle(), nullptr)); }));
  }
  return encoder_.get();
}

void CommandList::begin_scope(const rhi::LoweredPlan& lowered, std::uint32_t scope, const rhi::ClearValue* clears,
                              rhi::Continuation /*continuation*/) {
  const auto& lowering = static_cast<const Lowering&>(lowered);
  const Lowering::Scope& lowered_scope = lowering.scope(scope);
  if (lowered_scope.has_guests) {
    for (const Target& target : lowering.targets(lowered_scope)) {
      use(target.view->image());
      if (target.resolve != nullptr) {
        use(target.resolve->image());
      }
    }
  }
  short_indices_ = false;
  scope_.clear();
  render_.begin(lowering.begin(encoder(), lowered_scope, clears), lowered_scope.formats);
}

void CommandList::end_scope() {
  for (; scope_labels_ > 0; --scope_labels_) {
    wgpuRenderPassEncoderPopDebugGroup(render_.direct());
  }
  render_.end();
  for (; late_labels_ > 0; --late_labels_) {
    wgpuCommandEncoderPopDebugGroup(encoder_.get());
  }
}

void CommandList::viewport(Rect area, float min_depth, float max_depth) {
  if (!allowed(rhi::check_depths_rise(owner(), min_depth, max_depth))) {
    return;
  }
  wgpuRenderPassEncoderSetViewport(render_.direct(), static_cast<float>(area.x), static_cast<float>(area.y),
                                   static_cast<float>(area.width), static_cast<float>(area.height), min_depth,
                                   max_depth);
}

void CommandList::scissor(Rect area) {
  wgpuRenderPassEncoderSetScissorRect(render_.direct(), area.x, area.y, area.width, area.height);
}

void CommandList::stencil_reference(std::uint32_t value) {
  wgpuRenderPassEncoderSetStencilReference(render_.direct(), value);
}

void CommandList::set_pipeline(const PipelineHandle& pipeline) {
  if (render_) {
    render_.record(command::SetPipeline{pipeline_->id(), pipeline.render.get()});
    return;
  }
  if (!compute_) {
    compute_.reset(wgpuCommandEncoderBeginComputePass(encoder(), nullptr));
  }
  wgpuComputePassEncoderSetPipeline(compute_.get(), pipeline.compute.get());
}

[[gnu::always_inline]] inline void CommandList::set_group(std::uint32_t index, const Group& group, WGPUBindGroup handle,
                                                          std::span<const std::uint32_t> offsets) {
  if (render_) {
    render_.record(command::SetGroup{group.id(), handle, index, count_of(std::as_bytes(offsets))}, offsets.data());
  } else {
    wgpuComputePassEncoderSetBindGroup(compute_.get(), index, handle, offsets.size(), offsets.data());
  }
}

[[gnu::always_inline]] inline void CommandList::set_constants(const void* bytes) {
  if (render_) {
    render_.record(command::SetConstants{pipeline_->constant_stages, pipeline_->constant_bytes}, bytes);
  } else {
    extensions::push_constants(compute_.get(), bytes, pipeline_->constant_bytes);
  }
}

void CommandList::bind_pipeline(const rhi::Pipeline& pipeline) {
  pipeline_ = &static_cast<const Pipeline&>(pipeline);
  deferred_ = pipeline_->strip && short_indices_;
  set_pipeline(pipeline_->usual());
}

void CommandList::bind_group(std::uint32_t index, const rhi::Group& group, std::span<const std::uint32_t> offsets) {
  const auto& given = static_cast<const Group&>(group);
  BoundGroup& bound = groups_[index];
  bound.group = &given;
  bound.offset_count = count_of(offsets);
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    bound.offsets.at(i) = offsets[i];  // Faster than the call that `copy` makes, for one or two.
  }
  if (!given.plain || deferred_) [[unlikely]] {
    return bind_unusual_group(index);
  }
  set_group(index, given, given.usual.get(), offsets);
}

[[gnu::noinline]] void CommandList::bind_unusual_group(std::uint32_t index) {
  const BoundGroup& bound = groups_[index];
  for (const Tracked* guest : bound.group->guests) {
    add_guest(*guest);
  }
  if (bound.group->refused != nullptr) {
    allowed(bound.group->refusal, bound.group->refused);
  } else if (render_) {
    add_to_scope(*bound.group);
  } else {
    unchecked_ = unchecked_ || !bound.group->storage.empty();
  }
  deferred_ = deferred_ || !bound.group->usual;
  if (!deferred_) {
    set_group(index, *bound.group, bound.group->usual.get(), {bound.offsets.data(), bound.offset_count});
  }
}

bool CommandList::add_to_scope(const Group& group) {
  const rhi::Resource* clashing = scope_.add(group.storage);
  return clashing == nullptr ||
         allowed(
             fail(
                 ErrorCode::unsupported,
                 "is bound to a slot that writes it and to one that differs in readonly or writeonly, which WebGPU "
                 "allows neither in one dispatch nor among the draws of a pass: declare them alike, or use two passes"),
             clashing);
}

bool CommandList::check_dispatch_scope() {
  unchecked_ = false;
  scope_.clear();
  return std::ranges::all_of(std::span(groups_.data(), pipeline_->group_count),
                             [&](const BoundGroup& bound) { return add_to_scope(*bound.group); });
}

void CommandList::push_constants(const void* bytes) {
  constants_ = bytes;
  if (!deferred_) {
    set_constants(bytes);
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
      !allowed(pipeline_->under(circumstances_).map([&](const PipelineHandle* found) { set_pipeline(*found); }))) {
    return false;
  }
  for (std::uint32_t i = 0; i < groups.size(); ++i) {
    const Group& group = *groups[i].group;
    set_group(i, group, exact && group.exact ? group.exact.get() : group.usual.get(),
              {groups[i].offsets.data(), groups[i].offset_count});
  }
  if (pipeline_->constant_bytes > 0) {
    set_constants(constants_);
  }
  deferred_ = exact || circumstances_.short_strip_indices;
  return true;
}

// The rare cases of commands that come with every draw end in a call, so that the usual ones save no registers.

template <class Command>
[[gnu::noinline]] void CommandList::record_with_guest(const Buffer& guest, Command command) {
  add_guest(guest);
  render_.record(command);
}

template <class Command>
[[gnu::noinline]] void CommandList::settle_and_record(Command command) {
  // WebGPU wants the vertices of a draw without instances to be there, and the other way round.
  if (command.numbers.count != 0 && command.numbers.instances != 0 && settle()) {
    render_.record(command);
  }
}

template <class Command>
[[gnu::always_inline]] inline void CommandList::record_draw(const Command& command) {
  deferred_ || command.numbers.count == 0 || command.numbers.instances == 0 ? settle_and_record(command)
                                                                            : render_.record(command);
}

void CommandList::bind_vertices(std::uint32_t stream, rhi::BufferSpot vertices) {
  const Buffer& buffer = native(*vertices.buffer);
  const command::SetVertices command{buffer.id(), buffer.handle(), vertices.offset, pipeline_->stream_places[stream]};
  buffer.is_guest() ? record_with_guest(buffer, command) : render_.record(command);
}

void CommandList::bind_indices(rhi::BufferSpot indices, IndexType type) {
  const Buffer& buffer = native(*indices.buffer);
  short_indices_ = type == IndexType::u16;
  deferred_ |= short_indices_ && pipeline_->strip;
  const command::SetIndices command{buffer.id(), buffer.handle(), indices.offset,
                                    short_indices_ ? WGPUIndexFormat_Uint16 : WGPUIndexFormat_Uint32};
  buffer.is_guest() ? record_with_guest(buffer, command) : render_.record(command);
}

void CommandList::draw(const IndirectDraw& arguments) { record_draw(command::Draw{arguments}); }

void CommandList::draw_indexed(const IndirectIndexedDraw& arguments) { record_draw(command::DrawIndexed{arguments}); }

void CommandList::draw_mesh(Extent /*groups*/) { note(fail(ErrorCode::unsupported, "WebGPU has no mesh shaders")); }

void CommandList::draw_indirect(rhi::DrawKind kind, rhi::BufferSpot records, std::uint32_t draws,
                                rhi::BufferSpot count) {
  const bool indexed = kind == rhi::DrawKind::indexed;
  if (draws > 0 && ready()) {
    extensions::draw_indirect(render_.direct(), indexed, handle_of(*records.buffer), records.offset, draws,
                              count.buffer != nullptr ? handle_of(*count.buffer) : nullptr, count.offset);
  }
}

void CommandList::dispatch(Extent groups) {
  if (ready_to_dispatch()) {
    wgpuComputePassEncoderDispatchWorkgroups(compute_.get(), groups.width, groups.height, groups.depth);
  }
}

void CommandList::dispatch_indirect(rhi::BufferSpot groups) {
  if (ready_to_dispatch()) {
    wgpuComputePassEncoderDispatchWorkgroupsIndirect(compute_.get(), handle_of(*groups.buffer), groups.offset);
  }
}

void CommandList::copy_buffer(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) {
  use(native(*from.buffer));
  use(native(*to.buffer));
  note(Transfers(device_of(*this), encoder()).copy(from, to, bytes));
}

void CommandList::copy_image(const rhi::ImageRegion& from, const rhi::ImageRegion& to) {
  use(native(*from.image));
  use(native(*to.image));
  if (allowed(check_copied(from), from.image) && allowed(check_copied(to), to.image)) {
    Transfers(device_of(*this), encoder()).copy(from, to);
  }
}

void CommandList::copy_to_image(rhi::BufferSpot from, std::uint32_t row_bytes, const rhi::ImageRegion& to) {
  use(native(*from.buffer));
  use(native(*to.image));
  if (allowed(check_uploaded(to), to.image)) {
    Transfers(device_of(*this), encoder()).copy(from, row_bytes, to);
  }
}

void CommandList::copy_to_buffer(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) {
  use(native(*from.image));
  use(native(*to.buffer));
  if (allowed(check_read_back(from), from.image)) {
    note(Transfers(device_of(*this), encoder()).copy(from, to, row_bytes));
  }
}

void CommandList::clear_buffer(const rhi::Buffer& buffer, std::uint32_t value) {
  use(native(buffer));
  note(Transfers(device_of(*this), encoder()).clear(native(buffer), value));
}

void CommandList::clear_image(const rhi::Image& image, Range range, const rhi::ClearValue& value) {
  use(native(image));
  note(Transfers(device_of(*this), encoder()).clear(native(image), range, value));
}

void CommandList::timestamp(const rhi::Timestamps& timestamps, std::uint32_t index) {
  const auto& times = static_cast<const Timestamps&>(timestamps);
  if (render_) {
    extensions::write_timestamp(render_.direct(), times.set_of(index), index % Timestamps::set_size);
  } else {
    wgpuCommandEncoderWriteTimestamp(encoder(), times.set_of(index), index % Timestamps::set_size);
  }
  timestamps_ = &times;
  rhi::add_to_runs(written_times_, index);
}

void CommandList::begin_label(std::string_view name) {
  // wgpu-native reads labels as UTF-8 without checking, and some of its drivers end them at a zero.
  std::string label(name);
  std::ranges::replace_if(label, [](char c) { return c < ' ' || c > '~'; }, '?');
  labels_.push_back(static_cast<bool>(render_));
  if (render_) {
    ++scope_labels_;
    wgpuRenderPassEncoderPushDebugGroup(render_.direct(), to_webgpu(label));
  } else {
    wgpuCommandEncoderPushDebugGroup(encoder(), to_webgpu(label));
  }
}

void CommandList::end_label() {
  const bool begun_in_scope = labels_.back();
  labels_.pop_back();
  if (begun_in_scope && scope_labels_ > 0) {
    --scope_labels_;
    wgpuRenderPassEncoderPopDebugGroup(render_.direct());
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
