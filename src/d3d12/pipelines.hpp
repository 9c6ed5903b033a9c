#pragma once

#include <array>
#include <memory>
#include <vector>

#include "d3d12/resources.hpp"

// Root signatures, what is bound to them, and pipeline states.
//
// Of a root signature's 64 words, the push constants take at most 32, the uniform blocks whose offsets change 16, the
// two tables of each of four groups 8, and the system values 2.

namespace weft::d3d12 {

inline constexpr std::uint32_t most_constant_bytes = 128;
inline constexpr std::uint8_t no_parameter = 0xFF;

/// Where a program's inputs are among its root parameters.
struct RootLayout {
  struct Group {
    std::uint8_t views = no_parameter;
    std::uint8_t samplers = no_parameter;
    std::uint8_t first_dynamic = no_parameter;  ///< The others follow it.
  };

  ID3D12RootSignature* signature = nullptr;
  std::array<Group, shader::max_groups> groups{};
  std::uint8_t constant_words = 0;  ///< They are parameter 0.
  std::uint8_t system = no_parameter;
  bool compute = false;
};

Result<Com<ID3D12RootSignature>> create_root_signature(Device& device, std::span<const D3D12_ROOT_PARAMETER> parameters,
                                                       D3D12_ROOT_SIGNATURE_FLAGS flags);
Result<Com<ID3D12PipelineState>> create_compute_state(Device& device, ID3D12RootSignature* signature,
                                                      std::string_view bytecode);

class NativeProgram final : public rhi::Program {
 public:
  NativeProgram(Device& device, const shader::Program& linked, Bytecode compiled)
      : Program(device), source(&linked), bytecode(std::move(compiled)) {}

  const shader::Program* source;
  Bytecode bytecode;
  Com<ID3D12RootSignature> signature;
  RootLayout layout;

  /// Without indices and with. `IndirectCalls` makes and guards them.
  mutable std::array<Com<ID3D12CommandSignature>, 2> addressed_draws;
};

class NativePipeline final : public rhi::Pipeline {
 public:
  explicit NativePipeline(const NativeProgram& owner)
      : Pipeline(owner.owner()), layout(owner.layout), program(&owner) {}

  RootLayout layout;
  const NativeProgram* program;
  Com<ID3D12PipelineState> state;
  /// Only of strips, where the index that cuts them is part of the state: the one for 16-bit indices.
  Com<ID3D12PipelineState> short_strips;
  D3D12_PRIMITIVE_TOPOLOGY topology = D3D_PRIMITIVE_TOPOLOGY_UNDEFINED;
  std::array<UINT, max_vertex_streams> strides{};
};

/// What a group or a table is bound by.
struct RootArguments {
  D3D12_GPU_DESCRIPTOR_HANDLE views{};
  D3D12_GPU_DESCRIPTOR_HANDLE samplers{};
  std::array<std::uint64_t, shader::max_dynamic_slots> dynamic{};
  /// What shaders do through it. Only the checker needs that.
  check::Commands accesses{};
};

/// Both groups and tables are of this one class, so that binding need not ask which it has.
class NativeGroup final : public rhi::Table {
 public:
  using Table::Table;

  void set(std::uint32_t index, const rhi::View& view) override { native(view).write(views.cpu(index)); }

  RootArguments arguments;
  DescriptorHeap::Run views;
  std::shared_ptr<const DescriptorHeap::Run> samplers;
};

}  // namespace weft::d3d12
