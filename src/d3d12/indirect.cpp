#include "d3d12/indirect.hpp"

#include <cstddef>
#include <cstring>

#include "d3d12/command_list.hpp"

namespace weft::d3d12 {
namespace {

using check::Op;

constexpr States arguments_state = D3D12_RESOURCE_STATE_INDIRECT_ARGUMENT;
constexpr States read_by_shaders = D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE;
constexpr std::uint32_t group_size = 64;
constexpr std::uint32_t most_addressed_draws = group_size * D3D12_CS_DISPATCH_MAX_THREAD_GROUPS_PER_DIMENSION;

/// In both kinds of record, the two bases are the last two words. Records beyond the count get no instances.
constexpr const char* kernel_source = R"(
cbuffer Job : register(b0) { uint address_low; uint address_high; uint stride; uint draws; uint counted; };
ByteAddressBuffer records : register(t0);
ByteAddressBuffer count : register(t1);
RWByteAddressBuffer addressed : register(u0);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  if (id.x < draws) {
    uint at = id.x * stride;
    uint low = address_low + at + stride - 8;
    uint4 numbers = records.Load4(at);
    bool skipped = counted != 0 && id.x >= count.Load(0);
    addressed.Store4(id.x * 32, uint4(low, address_high + (low < address_low ? 1 : 0), numbers.x, skipped ? 0 : numbers.y));
    addressed.Store3(id.x * 32 + 16, uint3(numbers.zw, records.Load(at + stride - 4)));
  }
})";

/// It lies in a buffer, so that the draw's root constants stay as they are on any runtime.
struct Job {
  D3D12_GPU_VIRTUAL_ADDRESS address;
  std::uint32_t stride;
  std::uint32_t draws;
  std::uint32_t counted;
};

D3D12_INDIRECT_ARGUMENT_DESC draw_argument(bool indexed) {
  return {indexed ? D3D12_INDIRECT_ARGUMENT_TYPE_DRAW_INDEXED : D3D12_INDIRECT_ARGUMENT_TYPE_DRAW};
}

std::uint32_t record_bytes(bool indexed) { return indexed ? sizeof(IndirectIndexedDraw) : sizeof(IndirectDraw); }

/// The address of the two bases in record `index`.
D3D12_GPU_VIRTUAL_ADDRESS bases_in(rhi::BufferSpot records, bool indexed, std::uint64_t index) {
  return address_of(records) + (index + 1) * record_bytes(indexed) - 8;
}

ID3D12Resource* handle_or_null(rhi::BufferSpot spot) {
  return spot.buffer != nullptr ? native(*spot.buffer).handle() : nullptr;
}

}  // namespace

Result<std::unique_ptr<IndirectCalls>> IndirectCalls::create(Device& device) {
  auto calls = std::make_unique<IndirectCalls>(device);
  for (const bool indexed : {false, true}) {
    WEFT_TRY_SET(calls->draws_[indexed ? 1 : 0],
                 calls->signature(std::array{draw_argument(indexed)}, record_bytes(indexed)));
  }
  const D3D12_INDIRECT_ARGUMENT_DESC dispatch{D3D12_INDIRECT_ARGUMENT_TYPE_DISPATCH};
  WEFT_TRY_SET(calls->dispatches_, calls->signature({&dispatch, 1}, sizeof(Extent)));
  constexpr std::uint64_t bytes = D3D12_RAW_UAV_SRV_BYTE_ALIGNMENT;
  WEFT_TRY_SET(calls->zeros_, device.create_buffer({bytes, Usage::storage, true, rhi::Host::upload}, {}));
  WEFT_TRY_SET(std::byte* const memory, calls->zeros_->map());
  std::memset(memory, 0, bytes);
  return calls;
}

Result<Com<ID3D12CommandSignature>> IndirectCalls::signature(std::span<const D3D12_INDIRECT_ARGUMENT_DESC> arguments,
                                                             std::uint32_t stride, ID3D12RootSignature* root) const {
  const D3D12_COMMAND_SIGNATURE_DESC desc{stride, count_of(arguments), arguments.data()};
  return make<ID3D12CommandSignature>("CreateCommandSignature", [&](auto&&... made) {
    return device_->native().CreateCommandSignature(&desc, root, made...);
  });
}

Result<ID3D12CommandSignature*> IndirectCalls::addressed_draws(const NativeProgram& program, bool indexed) {
  const std::lock_guard lock(mutex_);
  Com<ID3D12CommandSignature>& known = program.addressed_draws[indexed ? 1 : 0];
  if (!known) {
    std::array arguments{D3D12_INDIRECT_ARGUMENT_DESC{D3D12_INDIRECT_ARGUMENT_TYPE_SHADER_RESOURCE_VIEW},
                         draw_argument(indexed)};
    arguments[0].ShaderResourceView = {program.layout.system};
    WEFT_TRY_SET(known, signature(arguments, addressed_stride, program.layout.signature));
  }
  return known.get();
}

Result<const IndirectCalls::Kernel*> IndirectCalls::kernel() {
  const std::lock_guard lock(mutex_);
  if (!kernel_.state) {
    std::array<D3D12_ROOT_PARAMETER, 4> parameters{{{D3D12_ROOT_PARAMETER_TYPE_CBV},
                                                    {D3D12_ROOT_PARAMETER_TYPE_SRV},
                                                    {D3D12_ROOT_PARAMETER_TYPE_SRV},
                                                    {D3D12_ROOT_PARAMETER_TYPE_UAV}}};
    parameters[0].Descriptor = {0};
    parameters[1].Descriptor = {0};
    parameters[2].Descriptor = {1};
    parameters[3].Descriptor = {0};
    WEFT_TRY_SET(const std::string bytecode, device_->platform().compiler().compile(kernel_source, "cs_5_1"));
    WEFT_TRY_SET(kernel_.signature, create_root_signature(*device_, parameters, D3D12_ROOT_SIGNATURE_FLAG_NONE));
    WEFT_TRY_SET(kernel_.state, create_compute_state(*device_, kernel_.signature.get(), bytecode));
  }
  return &kernel_;
}

void CommandList::dispatch_indirect(rhi::BufferSpot groups) {
  if (pipeline_->layout.system != no_parameter) {
    bind_system(address_of(groups));
  }
  list_->ExecuteIndirect(device_->indirect().dispatches(), 1, handle_or_null(groups), groups.offset, nullptr, 0);
  note(Op::read, native(*groups.buffer), arguments_state | read_by_shaders);
}

void CommandList::draw_indirect(rhi::DrawKind kind, rhi::BufferSpot records, std::uint32_t draws,
                                rhi::BufferSpot count) {
  const bool indexed = kind == rhi::DrawKind::indexed;
  note(Op::read, native(*records.buffer), arguments_state | read_by_shaders);
  if (count.buffer != nullptr) {
    note(Op::read, native(*count.buffer), arguments_state | read_by_shaders);
  }
  if (pipeline_->layout.system != no_parameter) {
    if (draws > most_addressed_draws) {
      return refuse(make_error(ErrorCode::limit_exceeded,
                               "one call has at most {} draws whose shaders read their indices", most_addressed_draws),
                    nullptr);
    }
    if (draws > 1) {
      return keep_error(draw_with_bases(indexed, records, draws, count));
    }
    bind_system(bases_in(records, indexed, 0));
  }
  list_->ExecuteIndirect(device_->indirect().draws(indexed), draws, handle_or_null(records), records.offset,
                         handle_or_null(count), count.offset);
}

Status CommandList::draw_with_bases(bool indexed, rhi::BufferSpot records, std::uint32_t draws, rhi::BufferSpot count) {
  constexpr std::uint64_t stride = IndirectCalls::addressed_stride;
  IndirectCalls& calls = device_->indirect();
  WEFT_TRY_SET(const IndirectCalls::Kernel* kernel, calls.kernel());
  WEFT_TRY_SET(const NativeBuffer* addressed, scratch(draws * stride, D3D12_RESOURCE_STATE_UNORDERED_ACCESS));
  const Job job{address_of(records), record_bytes(indexed), draws, count.buffer != nullptr ? 1U : 0U};
  WEFT_TRY_SET(const detail::Ring::Piece staged, uploads_.allocate(sizeof(job)));
  std::memcpy(staged.memory, &job, sizeof(job));
  bind_signature(kernel->signature.get(), true);
  list_->SetPipelineState(kernel->state.get());
  list_->SetComputeRootConstantBufferView(0, address_of({staged.buffer, staged.offset}));
  list_->SetComputeRootShaderResourceView(1, job.address);
  list_->SetComputeRootShaderResourceView(2, count.buffer != nullptr ? address_of(count) : calls.zeros());
  list_->SetComputeRootUnorderedAccessView(3, addressed->address);
  list_->Dispatch(divide_up(draws, group_size), 1, 1);
  note(Op::write, *addressed, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
  move_scratch(arguments_state);
  note(Op::read, *addressed, arguments_state);
  list_->SetPipelineState(pipeline_state());

  if (Quirks::plain_indirect_only) {
    for (std::uint64_t i = 0; i < draws; ++i) {
      bind_system(bases_in(records, indexed, i));
      list_->ExecuteIndirect(calls.draws(indexed), 1, addressed->handle(), i * stride + sizeof(job.address), nullptr,
                             0);
    }
    return {};
  }
  WEFT_TRY_SET(ID3D12CommandSignature* const signature, calls.addressed_draws(*pipeline_->program, indexed));
  list_->ExecuteIndirect(signature, draws, addressed->handle(), 0, handle_or_null(count), count.offset);
  // The call unbinds what its records have bound.
  bound_.system.reset();
  return {};
}

}  // namespace weft::d3d12
