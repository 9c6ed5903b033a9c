#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "graph/declaration.hpp"
#include "runtime/group_cache.hpp"
#include "runtime/script.hpp"
#include "runtime/transient_pool.hpp"

namespace weft::detail {

/// A draw or a dispatch whose buffers have been found and whose numbers have been checked.
struct CheckedCall {
  rhi::DrawKind kind{};
  IndexType index_type{};
  std::uint32_t streams = 0;
  IndirectIndexedDraw numbers{};
  Extent groups{};
  std::uint32_t draws = 0;
  std::array<rhi::BufferSpot, max_vertex_streams> vertices;
  rhi::BufferSpot indices{};
  rhi::BufferSpot records{};  ///< With a buffer, it is indirect.
  rhi::BufferSpot count{};
};

/// What a pass given as data binds, and does.
struct ReadyPass {
  const rhi::Pipeline* pipeline = nullptr;
  std::vector<GroupBinding> groups;
  std::array<GroupCache::Pin, shader::max_groups> pins{};
  /// Where its record was in the commands that this was made from.
  std::size_t command = 0;
  /// The encoder that first records the pass fills these in.
  bool checked = false;
  bool has_stencil = false;
  CheckedCall call{};
};

struct KeptList {
  std::unique_ptr<rhi::CommandList> list;
  bool valid = false;
};

/// A plan bound to one set of objects, for one of the frames in flight: native barriers, descriptor groups and kept
/// commands. A frame that cycles through swapchain or history images cycles through a few of these, and none changes.
class Instance {
 public:
  /// Takes up other objects, which `ids` stands for.
  Status bind(rhi::Device& device, const Declaration& frame, const Plan& plan, const Script& script,
              const Transients& transients, const std::vector<std::uint64_t>& ids);

  /// Follows this frame's commands: finds the groups of passes whose bindings have changed, and marks the kept lists
  /// that are out of date.
  Status refresh(const Declaration& frame, const Script& script, const FrameObjects& objects,
                 const rhi::Buffer* uniforms, GroupCache& groups);

  /// Every object that it depends on beyond its plan's transients; empty if it is not bound.
  std::vector<std::uint64_t> environment;
  std::uint64_t last_used = 0;
  std::vector<rhi::Resource*> resources;
  std::unique_ptr<rhi::LoweredPlan> lowered;
  std::vector<ReadyPass> ready;  ///< By position in the plan.
  std::vector<KeptList> kept;    ///< By chunk.

 private:
  std::vector<std::byte> commands_;
  std::vector<Entry> entries_;  ///< Of the pass being prepared.
  /// Whether `ready` and `kept` agree with `commands_`.
  bool current_ = false;
};

}  // namespace weft::detail
