#pragma once

#include <string>
#include <vector>

#include "shader/binary.hpp"
#include "shader/program.hpp"

namespace weft::shader {

/// A slot as one stage declares it: its group and binding are the source's.
struct StageSlot {
  Id variable = 0;
  bool named = false;  ///< Otherwise its only name is its place.
  bool push_constants = false;
  Slot slot;
};

/// A scalar or a vector that passes into or out of a stage.
struct Cell {
  std::uint32_t location = 0;  ///< From its varying's on.
  std::uint32_t component = 0;
  std::uint32_t components = 0;
  std::uint32_t bits = 32;
  Scalar scalar = Scalar::floating;

  friend bool operator==(const Cell&, const Cell&) = default;
};

/// An input or an output of a stage that is not built in.
struct Varying {
  Id variable = 0;
  std::string name;
  std::string semantic;  ///< Of HLSL source, with its index.
  std::uint32_t location = 0;
  std::uint32_t locations = 0;
  bool used = true;
  bool per_primitive = false;
  std::vector<Cell> cells;
};

/// One specialised stage, and what it declares.
struct Reflection {
  Binary binary;
  Stages stage = Stages::none;
  std::string entry;
  std::vector<StageSlot> slots;
  std::vector<Varying> inputs;
  std::vector<Varying> outputs;
  Demands demands{};                ///< Without its locations, which are known once it is linked.
  std::uint64_t payload_bytes = 0;  ///< What it uses of a task's payload, without padding.
};

/// What SPIR-V calls a storage image's format; unknown if it has no name for it.
spv::ImageFormat image_format(Format format);
/// The reverse; undefined if no image can have it.
Format storage_format(std::uint32_t image_format);

/// `spirv` comes from `specialise`. It is an error if it has a kind of resource that Weft cannot bind.
Result<Reflection> reflect(std::span<const std::uint32_t> spirv, Stages stage);

}  // namespace weft::shader
