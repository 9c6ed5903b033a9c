#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "inspect/plain_frame.hpp"
#include "inspect/replay_shaders.hpp"

// The bodies of a replay's compute and raster passes.

namespace weft::inspect {

/// One dispatch or draw. It names resources by their uses.
struct ShaderCall {
  /// A place in a buffer.
  struct Source {
    std::uint32_t use = no_index;
    std::uint64_t offset = 0;
  };
  /// What a slot is bound to.
  struct Bound {
    std::string slot;
    std::uint32_t use = 0;
    Access access = Access::none;
    Range range{};
  };

  Kernel kernel{};
  Pipeline pipeline{};
  std::vector<Bound> bound{};
  std::vector<std::uint32_t> parameters{};
  std::uint32_t groups = 1;
  std::array<Source, max_vertex_streams> vertices{};
  Source indices{};
  Source indirect{};

  void record(Draw& commands, const PlainFrame& frame) const;
};

/// Turns passes into calls, and keeps one pipeline for each different recipe.
class Programs {
 public:
  explicit Programs(const Gpu& gpu) : gpu_(&gpu) {}

  /// The calls of a compute or raster pass. An error's message follows the name of the pass.
  Result<std::vector<ShaderCall>> calls_for(PassWork& work);

 private:
  Result<std::vector<ShaderCall>> dispatches(PassWork& work);
  Result<std::vector<ShaderCall>> draws(PassWork& work);
  const Kernel& kernel(const Recipe& recipe);
  const Pipeline& pipeline(const Recipe& recipe, DepthState depth);

  const Gpu* gpu_;
  std::unordered_map<std::string, Kernel> kernels_;
  std::unordered_map<std::string, Pipeline> pipelines_;
};

}  // namespace weft::inspect
