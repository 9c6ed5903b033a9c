// A list's life, its scopes, what it binds, and direct draws and dispatches.

#include "d3d12/command_list.hpp"

#include <cstring>

#include "d3d12/convert.hpp"
#include "d3d12/indirect.hpp"
#include "d3d12/queues.hpp"
#include "rhi/refusals.hpp"
#include "rhi/runs.hpp"

namespace weft::d3d12 {
namespace {

using check::Op;

/// What a view can reach of a buffer from there on.
UINT bytes_from(rhi::BufferSpot spot) {
  return static_cast<UINT>(std::min<std::uint64_t>(spot.buffer->desc().bytes - spot.offset, ~UINT{3}));
}

}  // namespace

Result<std::unique_ptr<rhi::CommandList>> Device::create_list(Queue queue) {
  auto list = std::make_unique<CommandList>(*this, queue);
  WEFT_TRY(list->create());
  return list;
}

Status CommandList::create() {
  WEFT_TRY_SET(own_, create_list(device_->native(), list_types[index_of(queue_)]));
  list_ = own_.list.get();
  open_ = true;
  return {};
}

Status CommandList::begin(bool /*kept*/) {
  // A list that has failed to close can never be reset.
  if (list_ == nullptr || (std::exchange(open_, false) && FAILED(list_->Close()))) [[unlikely]] {
    list_ = nullptr;
    WEFT_TRY(create());
  } else {
    WEFT_TRY(outcome(own_.allocator->Reset(), "ID3D12CommandAllocator::Reset"));
    WEFT_TRY(outcome(list_->Reset(own_.allocator.get(), nullptr), "ID3D12GraphicsCommandList::Reset"));
    open_ = true;
  }
  restart();
  return {};
}

void CommandList::wrap(ID3D12GraphicsCommandList& list) {
  list_ = &list;
  restart();
}

void CommandList::restart() {
  bound_ = {};
  binds_views_ = false;
  poisoned_step_ = no_index;
  resolved_ = nullptr;
  status_ = {};
  uploads_.rewind();
  values_left_ = 0;
  if (scratches_.size() > 1) [[unlikely]] {
    scratches_.erase(scratches_.begin(), scratches_.end() - 1);
  }
  scratch_state_ = common_state;
  clear_views_used_ = 0;
  stamps_.clear();
  trace_.clear();
  bridged_.clear();
}

Status CommandList::end() {
  for (const Slice stamps : stamps_) {
    queries_->resolve(*list_, queue_, stamps);
  }
  if (const HRESULT closed = std::exchange(open_, false) ? list_->Close() : S_OK; FAILED(closed)) [[unlikely]] {
    list_ = nullptr;
    keep_error(failure(closed, "ID3D12GraphicsCommandList::Close"));
  }
  return std::move(status_);
}

void CommandList::keep_error(Status status) {
  if (!status && status_) [[unlikely]] {
    status_ = std::move(status);
  }
}

ID3D12GraphicsCommandList* CommandList::lend() {
  bound_ = {};
  return list_;
}

void CommandList::begin_scope(const rhi::LoweredPlan& lowered, std::uint32_t scope, const rhi::ClearValue* clears,
                              rhi::Continuation continuation) {
  const auto& lowering = static_cast<const Lowering&>(lowered);
  const LoweredScope& ready = lowering.scope(scope);
  if (clears != nullptr && !continuation.resumes) {
    for (const LoweredTarget& target : lowering.targets(ready)) {
      if (target.cleared) {
        clear_target(*target.view, *clears);
      }
      ++clears;
    }
  }
  list_->OMSetRenderTargets(ready.colors, ready.handles.data(), 0,
                            ready.colors < ready.targets.count ? &ready.handles[ready.colors] : nullptr);
  list_->RSSetViewports(1, &ready.viewport);
  list_->RSSetScissorRects(1, &ready.area);
  if (ready.resolves && !continuation.suspends) {
    resolved_in_ = &lowering;
    resolved_ = &ready;
  }
  if (traced_) [[unlikely]] {
    note_targets(lowering, ready);
  }
}

void CommandList::note_targets(const Lowering& lowering, const LoweredScope& scope) {
  for (const LoweredTarget& target : lowering.targets(scope)) {
    const rhi::ViewDesc& view = target.view->desc();
    if (view.usage == NativeImage::read_only_depth) {
      note(Op::read, target.view->image(), D3D12_RESOURCE_STATE_DEPTH_READ, view.range);
    } else {
      note(Op::write, target.view->image(), resting_state(target.view->image().flags()), view.range);
    }
  }
}

void CommandList::end_scope() {
  if (const LoweredScope* scope = std::exchange(resolved_, nullptr)) {
    issue(*resolved_in_, scope->end_call);
    for (const LoweredTarget& target : resolved_in_->targets(*scope)) {
      if (target.resolve != nullptr) {
        resolve(target);
      }
    }
  }
}

void CommandList::resolve(const LoweredTarget& target) {
  const NativeImage& source = target.view->image();
  const Range from = target.view->desc().range;
  const Range to = target.resolve_range;
  const auto move_manual = [&](bool manual, const NativeImage& image, Range range, States state, bool back) {
    if (manual) {
      constexpr States drawing = D3D12_RESOURCE_STATE_RENDER_TARGET;
      transition(image, range, back ? state : drawing, back ? drawing : state);
    }
  };
  move_manual(target.manual_source, source, from, D3D12_RESOURCE_STATE_RESOLVE_SOURCE, false);
  move_manual(target.manual_resolve, *target.resolve, to, D3D12_RESOURCE_STATE_RESOLVE_DEST, false);
  for (std::uint32_t i = 0; i < from.layer_count; ++i) {
    list_->ResolveSubresource(target.resolve->handle(),
                              subresource(target.resolve->desc().shape, to.first_mip, to.first_layer + i),
                              source.handle(), subresource(source.desc().shape, 0, from.first_layer + i),
                              native_format(source.desc().shape.format));
  }
  note(Op::read, source, D3D12_RESOURCE_STATE_RESOLVE_SOURCE, from);
  note(Op::write, *target.resolve, D3D12_RESOURCE_STATE_RESOLVE_DEST, to);
  move_manual(target.manual_source, source, from, D3D12_RESOURCE_STATE_RESOLVE_SOURCE, true);
  move_manual(target.manual_resolve, *target.resolve, to, D3D12_RESOURCE_STATE_RESOLVE_DEST, true);
}

void CommandList::viewport(Rect area, float min_depth, float max_depth) {
  if (const Status rising = rhi::check_depths_rise(*device_, min_depth, max_depth); !rising) [[unlikely]] {
    return refuse(rising.error(), nullptr);
  }
  const D3D12_VIEWPORT native = native_viewport(area, min_depth, max_depth);
  list_->RSSetViewports(1, &native);
}

void CommandList::scissor(Rect area) {
  const D3D12_RECT native = native_rect(area);
  list_->RSSetScissorRects(1, &native);
}

void CommandList::stencil_reference(std::uint32_t value) { list_->OMSetStencilRef(value); }

void CommandList::bind_heaps() {
  if (!std::exchange(bound_.heaps, true)) {
    const std::array heaps{device_->heaps().views.visible(), device_->heaps().samplers.visible()};
    list_->SetDescriptorHeaps(count_of(heaps), heaps.data());
  }
}

void CommandList::bind_signature(ID3D12RootSignature* signature, bool compute) {
  if (std::exchange(bound_.signatures[compute ? 1 : 0], signature) != signature) {
    compute ? list_->SetComputeRootSignature(signature) : list_->SetGraphicsRootSignature(signature);
  }
}

void CommandList::bind_pipeline(const rhi::Pipeline& pipeline) {
  pipeline_ = &static_cast<const NativePipeline&>(pipeline);
  bind_heaps();
  if (Quirks::mixes_root_arguments &&
      std::exchange(bound_.compute, pipeline_->layout.compute) != pipeline_->layout.compute) {
    bind_signature(nullptr, pipeline_->layout.compute);
  }
  bind_signature(pipeline_->layout.signature, pipeline_->layout.compute);
  list_->SetPipelineState(pipeline_->state.get());
  if (!pipeline_->layout.compute && std::exchange(bound_.topology, pipeline_->topology) != pipeline_->topology) {
    list_->IASetPrimitiveTopology(pipeline_->topology);
  }
  bound_.system.reset();
}

void CommandList::bind_group(std::uint32_t index, const rhi::Group& group, std::span<const std::uint32_t> offsets) {
  const RootArguments& arguments = static_cast<const NativeGroup&>(group).arguments;
  const RootLayout::Group place = pipeline_->layout.groups[index];
  const bool compute = pipeline_->layout.compute;
  const auto bind_table = [&](std::uint8_t parameter, D3D12_GPU_DESCRIPTOR_HANDLE table) {
    if (parameter != no_parameter) {
      compute ? list_->SetComputeRootDescriptorTable(parameter, table)
              : list_->SetGraphicsRootDescriptorTable(parameter, table);
    }
  };
  binds_views_ |= place.views != no_parameter;
  bind_table(place.views, arguments.views);
  bind_table(place.samplers, arguments.samplers);
  for (std::uint32_t i = 0; i < offsets.size(); ++i) {
    const D3D12_GPU_VIRTUAL_ADDRESS address = arguments.dynamic[i] + offsets[i];
    compute ? list_->SetComputeRootConstantBufferView(place.first_dynamic + i, address)
            : list_->SetGraphicsRootConstantBufferView(place.first_dynamic + i, address);
  }
  if (traced_) [[unlikely]] {
    trace_.insert(trace_.end(), arguments.accesses.begin(), arguments.accesses.end());
  }
}

void CommandList::push_constants(const void* bytes) {
  const RootLayout& layout = pipeline_->layout;
  layout.compute ? list_->SetComputeRoot32BitConstants(0, layout.constant_words, bytes, 0)
                 : list_->SetGraphicsRoot32BitConstants(0, layout.constant_words, bytes, 0);
}

void CommandList::bind_vertices(std::uint32_t stream, rhi::BufferSpot vertices) {
  const D3D12_VERTEX_BUFFER_VIEW view{address_of(vertices), bytes_from(vertices), pipeline_->strides[stream]};
  list_->IASetVertexBuffers(stream, 1, &view);
  note(Op::read, native(*vertices.buffer), D3D12_RESOURCE_STATE_VERTEX_AND_CONSTANT_BUFFER);
}

void CommandList::bind_indices(rhi::BufferSpot indices, IndexType type) {
  const bool wide = type == IndexType::u32;
  const D3D12_INDEX_BUFFER_VIEW view{address_of(indices), bytes_from(indices),
                                     wide ? DXGI_FORMAT_R32_UINT : DXGI_FORMAT_R16_UINT};
  list_->IASetIndexBuffer(&view);
  if (pipeline_->short_strips) [[unlikely]] {
    short_strips_ = !wide;
    list_->SetPipelineState(pipeline_state());
  }
  note(Op::read, native(*indices.buffer), D3D12_RESOURCE_STATE_INDEX_BUFFER);
}

void CommandList::bind_system(D3D12_GPU_VIRTUAL_ADDRESS address) {
  const RootLayout& layout = pipeline_->layout;
  layout.compute ? list_->SetComputeRootShaderResourceView(layout.system, address)
                 : list_->SetGraphicsRootShaderResourceView(layout.system, address);
  bound_.system.reset();
}

void CommandList::bind_system(const Values& values) {
  constexpr std::uint32_t stride = D3D12_RAW_UAV_SRV_BYTE_ALIGNMENT;
  constexpr std::uint32_t at_once = 64;
  if (values == Values{}) {
    bind_system(device_->indirect().zeros());
  } else {
    if (values_left_ == 0) {
      Result<detail::Ring::Piece> piece = uploads_.allocate(std::uint64_t{at_once} * stride);
      if (!piece) {
        return keep_error(Failure(std::move(piece.error())));
      }
      values_ = *piece;
      values_left_ = at_once;
    }
    const std::uint32_t offset = --values_left_ * stride;
    std::memcpy(values_.memory + offset, values.data(), sizeof(values));
    bind_system(address_of({values_.buffer, values_.offset + offset}));
  }
  bound_.system = values;
}

inline void CommandList::give_system(const Values& values) {
  if (pipeline_->layout.system != no_parameter && bound_.system != values) {
    bind_system(values);
  }
}

void CommandList::draw(const IndirectDraw& arguments) {
  give_system({arguments.first, arguments.first_instance});
  list_->DrawInstanced(arguments.count, arguments.instances, arguments.first, arguments.first_instance);
}

void CommandList::draw_indexed(const IndirectIndexedDraw& arguments) {
  give_system({static_cast<std::uint32_t>(arguments.vertex_offset), arguments.first_instance});
  list_->DrawIndexedInstanced(arguments.count, arguments.instances, arguments.first, arguments.vertex_offset,
                              arguments.first_instance);
}

void CommandList::draw_mesh(Extent /*groups*/) {
  keep_error(fail(ErrorCode::unsupported, "the Direct3D 12 executor has no mesh shaders"));
}

void CommandList::dispatch(Extent groups) {
  if (groups.width == 0 || groups.height == 0 || groups.depth == 0) [[unlikely]] {
    return;
  }
  give_system({groups.width, groups.height, groups.depth});
  list_->Dispatch(groups.width, groups.height, groups.depth);
}

void CommandList::timestamp(const rhi::Timestamps& timestamps, std::uint32_t index) {
  if (!device_->has_timestamps(queue_)) {
    return;
  }
  queries_ = &static_cast<const QueryHeaps&>(timestamps);
  queries_->write(*list_, queue_, index);
  rhi::add_to_runs(stamps_, index);
}

void CommandList::begin_label(std::string_view name) {
  // What PIX and RenderDoc take for narrow text with its terminator.
  constexpr UINT narrow_text = 1;
  label_ = name;
  list_->BeginEvent(narrow_text, label_.c_str(), count_of(label_) + 1);
}

void CommandList::end_label() { list_->EndEvent(); }

}  // namespace weft::d3d12
