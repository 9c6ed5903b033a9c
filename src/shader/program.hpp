#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/access.hpp"
#include "weft/format.hpp"
#include "weft/structure.hpp"

// Linked shaders and what they expect, in no graphics API's terms.

namespace weft::shader {

inline constexpr std::uint32_t max_groups = 4;
/// The least number of uniform buffers with dynamic offsets that every API allows in a pipeline.
inline constexpr std::uint32_t max_dynamic_slots = 8;

/// A set of shader stages.
enum class Stages : std::uint8_t { none = 0, vertex = 1, task = 2, mesh = 4, fragment = 8, compute = 16 };

enum class SlotKind : std::uint8_t {
  sampled_image,
  storage_image,
  sampler,
  combined,  ///< An image with its sampler.
  uniform_buffer,
  storage_buffer,
  table,  ///< An unsized array of 2D textures. It is binding 0 of a group of its own.
};

enum class ViewKind : std::uint8_t { flat, flat_array, volume, cube, cube_array };

/// A top-level member of a block.
struct Member {
  std::string name;
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  bool numeric = false;  ///< All its numbers are of one kind, `scalar`; a struct's are not.
  Scalar scalar = Scalar::floating;
  bool used = true;  ///< Some stage reads it, so it must be bound.
};

/// One descriptor binding, or the push constants.
struct Slot {
  /// The variable's name first, then others that it answers to: its block's type, and "set.binding" as declared.
  std::vector<std::string> names;
  SlotKind kind = SlotKind::uniform_buffer;
  std::uint32_t group = 0;
  std::uint32_t binding = 0;
  std::uint32_t declared_group = 0;  ///< As the source of the first stage that uses it has them.
  std::uint32_t declared_binding = 0;
  std::uint32_t count = 1;  ///< The elements of an array; 1 for a table.
  Stages stages = Stages::none;
  bool reads = true;
  bool writes = false;

  ViewKind view = ViewKind::flat;
  Scalar scalar = Scalar::floating;  ///< Of an image's texels.
  Format storage_format = Format::undefined;
  bool multisampled = false;
  bool comparison = false;  ///< A sampler that compares, or an image that is sampled with one.
  bool filtered = false;    ///< An image that goes through a sampler, and is not only fetched or measured.

  std::uint32_t bytes = 0;  ///< A block's size; for a storage buffer, without its unsized array.
  bool unsized = false;     ///< A storage buffer that ends in such an array.
  bool dynamic = false;     ///< A uniform buffer whose offset is given when its group is bound.
  std::vector<Member> members;
};

/// A vertex input or a fragment output. A matrix or an array takes several locations.
struct Location {
  std::string name;
  std::uint32_t location = 0;
  std::uint32_t locations = 1;
  std::uint32_t components = 0;
  Scalar scalar = Scalar::floating;
};

/// What one stage takes of the things that devices have more or less of.
struct Demands {
  Extent group_size{};
  std::uint64_t shared_bytes = 0;  ///< Without padding, so no device needs less.
  /// One more than the last location of each.
  std::uint32_t input_locations = 0;
  std::uint32_t output_locations = 0;
  /// The most that one work group of a mesh shader gives.
  std::uint32_t vertices = 0;
  std::uint32_t primitives = 0;
};

/// One stage, whose decorations agree with its program's slots, and whose specialisation constants have their values.
struct Module {
  Stages stage = Stages::none;
  std::string entry;
  std::vector<std::uint32_t> spirv;
  Demands demands{};
  std::string bytecode{};  ///< As `Shader::bytecode`.
};

struct Program {
  std::vector<Module> modules;
  /// Sorted by group and binding. Both are numbered from 0 without gaps, whatever the source said.
  std::vector<Slot> slots;
  std::uint32_t group_count = 0;
  Slot constants;  ///< The push constants; there are none if `bytes` is 0.
  /// Slots and members that the source declares and no stage uses. Binding them is allowed and does nothing.
  std::vector<std::string> unused_names;
  std::vector<Location> inputs;
  std::vector<Location> outputs;
  Extent group_size{};
  bool discards = false;
};

}  // namespace weft::shader

template <>
inline constexpr bool weft::is_flags<weft::shader::Stages> = true;
