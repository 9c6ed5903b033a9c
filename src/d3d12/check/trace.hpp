#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/access.hpp"

// What an executor asks of Direct3D 12, as plain data. Sets have the API's own values, so a cast converts them.

namespace weft::d3d12::check {

/// Names a heap, a resource or a fence. 0 is a null pointer.
using Id = std::uint64_t;

/// `D3D12_RESOURCE_STATES`.
enum class States : std::uint32_t {
  common = 0,
  vertex_and_constant_buffer = 0x1,
  index_buffer = 0x2,
  render_target = 0x4,
  unordered_access = 0x8,
  depth_write = 0x10,
  depth_read = 0x20,
  non_pixel_shader_resource = 0x40,
  pixel_shader_resource = 0x80,
  indirect_argument = 0x200,
  copy_dest = 0x400,
  copy_source = 0x800,
  resolve_dest = 0x1000,
  resolve_source = 0x2000,
  generic_read = 0xac3,
};

/// `D3D12_RESOURCE_FLAGS`.
enum class Allows : std::uint32_t {
  nothing = 0,
  render_target = 0x1,
  depth_stencil = 0x2,
  unordered_access = 0x4,
  no_shader_resource = 0x8,
  simultaneous_access = 0x20,
};

/// Of `D3D12_HEAP_FLAGS`, those that deny a category of resources.
enum class Denies : std::uint32_t { nothing = 0, buffers = 0x4, targets = 0x40, other_textures = 0x80 };

/// `D3D12_HEAP_TYPE`.
enum class HeapType : std::uint32_t { device = 1, upload = 2, readback = 3 };

struct Heap {
  Id id = 0;
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 0;  ///< As it was created, so 0 means 64 KiB.
  Denies denies = Denies::nothing;
};

struct Resource {
  Id id = 0;
  std::string name{};
  bool buffer = false;
  std::uint32_t mips = 1;
  std::uint32_t layers = 1;  ///< 1 for a volume.
  std::uint32_t planes = 1;  ///< 2 for depth with stencil.
  std::uint32_t samples = 1;
  Allows allows = Allows::nothing;
  HeapType type = HeapType::device;
  States state = States::common;  ///< What it was created in, or adopted in.
  /// Where a placed resource lies. Any other has no heap.
  Id heap = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 65536;
};

enum class Op : std::uint8_t {
  transition,        ///< `subresource` of `resource` goes from `before` to `state`.
  uav_barrier,       ///< On `resource`, or on all.
  aliasing_barrier,  ///< From `previous` to `resource`. Either may be null.
  discard,           ///< `DiscardResource` on `range`.
  // These access `range` of `resource` in a way that needs every bit of `state`.
  read,
  write,
  update,  ///< It reads and writes.
  fill,    ///< A clear of, or a copy to, whole subresources.
  /// What follows belongs to another pass. Within one pass, unordered accesses need no barrier between them.
  pass,
};

/// As `Command::subresource`: `D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES`.
inline constexpr std::uint32_t all_subresources = 0xffffffff;

enum class Planes : std::uint8_t { all, depth, stencil };

/// One barrier, or one resource's part in a command.
struct Command {
  Op op = Op::pass;
  Id resource = 0;
  States state = States::common;
  States before = States::common;
  std::uint32_t subresource = all_subresources;
  Id previous = 0;
  Range range{};
  Planes planes = Planes::all;
  std::uint32_t pass = 0;  ///< Of `Op::pass`: a number that findings repeat.
};

using Commands = std::vector<Command>;

}  // namespace weft::d3d12::check

template <>
inline constexpr bool weft::is_flags<weft::d3d12::check::States> = true;
template <>
inline constexpr bool weft::is_flags<weft::d3d12::check::Allows> = true;
template <>
inline constexpr bool weft::is_flags<weft::d3d12::check::Denies> = true;
