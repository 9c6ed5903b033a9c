#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "d3d12/pipelines.hpp"

// Indirect calls, whose shaders may need numbers that only the GPU knows. A program reads its `SystemValues` through
// an address, so for a single call that is simply the address within the record. For many draws, a kernel copies each
// record behind such an address, and `ExecuteIndirect` takes both.

namespace weft::d3d12 {

/// What a device's lists share for indirect calls. Any thread may use it.
class IndirectCalls {
 public:
  /// The bytes of an address and a record, as the kernel writes them.
  static constexpr std::uint32_t addressed_stride = 32;

  struct Kernel {
    Com<ID3D12RootSignature> signature;
    Com<ID3D12PipelineState> state;
  };

  explicit IndirectCalls(Device& device) : device_(&device) {}
  static Result<std::unique_ptr<IndirectCalls>> create(Device& device);

  /// For tightly packed records.
  [[nodiscard]] ID3D12CommandSignature* draws(bool indexed) const { return draws_[indexed ? 1 : 0].get(); }
  [[nodiscard]] ID3D12CommandSignature* dispatches() const { return dispatches_.get(); }
  /// For what the kernel writes.
  Result<ID3D12CommandSignature*> addressed_draws(const NativeProgram& program, bool indexed);
  /// It is built when it is first needed.
  Result<const Kernel*> kernel();
  /// System values that are all 0.
  [[nodiscard]] D3D12_GPU_VIRTUAL_ADDRESS zeros() const { return native(*zeros_).address; }

 private:
  Result<Com<ID3D12CommandSignature>> signature(std::span<const D3D12_INDIRECT_ARGUMENT_DESC> arguments,
                                                std::uint32_t stride, ID3D12RootSignature* root = nullptr) const;

  Device* device_;
  std::array<Com<ID3D12CommandSignature>, 2> draws_;
  Com<ID3D12CommandSignature> dispatches_;
  std::unique_ptr<rhi::Buffer> zeros_;
  std::mutex mutex_;
  Kernel kernel_;
};

}  // namespace weft::d3d12
