#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "webgpu/resources.hpp"
#include "webgpu/spirv.hpp"
#include "webgpu/usage_scope.hpp"

// A program is built for the usual `Fits`, and again when it meets a group that has others.

namespace weft::webgpu {

/// A program's modules and layouts for one set of fits and chores.
struct Form {
  std::vector<Owned<WGPUShaderModule>> modules;
  std::vector<Owned<WGPUBindGroupLayout>> groups;
  Owned<WGPUPipelineLayout> layout;
};

class Program final : public rhi::Program {
 public:
  Program(Device& device, const shader::Program& program)
      : rhi::Program(device),
        source(program),
        counts_layers(webgpu::counts_layers(program)),
        picks_compared_mip(webgpu::picks_compared_mip(program)),
        blocks_(blocks_of(program)) {}

  /// With no fits, the usual form. Any thread may ask.
  Result<const Form*> form(const Fits& fits, const Chores& chores = {}) const;

  /// Of one of `source`'s slots.
  [[nodiscard]] Block block(const shader::Slot& slot) const {
    return blocks_[static_cast<std::size_t>(&slot - source.slots.data())];
  }

  const shader::Program& source;
  const bool counts_layers;
  const bool picks_compared_mip;

 private:
  std::vector<Block> blocks_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<Fits, Chores>, Form> forms_;
};

struct Group final : rhi::Group {
  using rhi::Group::Group;

  /// For the program's usual form; null if it does not fit that.
  Owned<WGPUBindGroup> usual;
  /// For a form with this group's own `fits`; null if those are the usual ones.
  Owned<WGPUBindGroup> exact;
  Fits fits;
  std::vector<const Tracked*> guests;  ///< What in it is the user's own.
  /// Empty unless they can clash: with each other, with another group's or with another draw's.
  std::vector<StorageUse> storage;
  /// A resource that WebGPU cannot have in its slot, and why. The group then has no handles.
  const rhi::Resource* refused = nullptr;
  Status refusal;
  /// Binding it takes nothing but `usual`.
  bool plain = false;
};

}  // namespace weft::webgpu
