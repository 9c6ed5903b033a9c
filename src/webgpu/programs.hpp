#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "webgpu/resources.hpp"
#include "webgpu/spirv.hpp"

// A program is built for the usual `Fits`, and again when it meets a group that has others.

namespace weft::webgpu {

/// A program's modules and layouts for one set of fits.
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
        tails_(tails_of(program)) {}

  /// With no fits, the usual form. Any thread may ask.
  Result<const Form*> form(const Fits& fits) const;

  /// Of one of `source`'s slots.
  [[nodiscard]] Tail tail(const shader::Slot& slot) const {
    return tails_[static_cast<std::size_t>(&slot - source.slots.data())];
  }

  const shader::Program& source;
  const bool counts_layers;

 private:
  std::vector<Tail> tails_;
  mutable std::mutex mutex_;
  mutable std::map<Fits, Form> forms_;
};

struct Group final : rhi::Group {
  using rhi::Group::Group;

  /// For the program's usual form; null if it does not fit that.
  Owned<WGPUBindGroup> usual;
  /// For a form with this group's own `fits`; null if those are the usual ones.
  Owned<WGPUBindGroup> exact;
  Fits fits;
  std::vector<const Tracked*> guests;  ///< What in it is the user's own.
};

}  // namespace weft::webgpu
