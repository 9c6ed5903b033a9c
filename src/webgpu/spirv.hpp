#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "shader/binary.hpp"
#include "shader/program.hpp"
#include "webgpu/varyings.hpp"

// WebGPU has neither arrays of bindings nor combined samplers, so each element of a slot is a binding of its own,
// numbered through its group, and a combined slot's sampler lies `sampler_binding` further on.

namespace weft::webgpu {

inline constexpr std::uint32_t sampler_binding = 128;

/// Whether a slot is a storage buffer here. Push constants that do not fit are one, since their layout may be too
/// tight for a uniform buffer.
bool is_storage(const shader::Slot& slot);

/// What WebGPU must know about one element of a slot as a pipeline is built, although its declaration does not tell.
struct Fit {
  Format storage_format = Format::undefined;
  bool unfilterable = false;
  bool non_filtering = false;
  std::uint16_t layers = 0;  ///< Of an array, or its cubes, in a program that `counts_layers`.
  /// The elements of an unsized array that the shader counts, where more bytes than theirs had to be bound.
  std::optional<std::uint8_t> length{};

  friend auto operator<=>(const Fit&, const Fit&) = default;
};

/// One for each element of each slot, of a group or of a program.
using Fits = std::vector<Fit>;

/// Whether it may ask how many layers an image has. wgpu's reader of SPIR-V has no such query.
bool counts_layers(const shader::Program& program);

/// Whether it chooses a level or gradients for a comparison. wgpu takes the first mip instead.
bool picks_compared_mip(const shader::Program& program);

/// What WebGPU's rule on the size of a binding asks of a buffer's block.
struct Block {
  std::uint32_t alignment = 4;
  std::uint32_t stride = 0;  ///< Of the unsized array at its end, if it has one.
  bool counted = false;      ///< A shader asks for that array's length.
};

/// One for each slot.
std::vector<Block> blocks_of(const shader::Program& program);

/// Fixed state of a graphics pipeline that WebGPU lacks, so that the shaders must do its work.
struct Chores {
  PackedInputs packed{};
  bool cuts_out = false;  ///< Alpha to coverage with one sample.

  friend auto operator<=>(const Chores&, const Chores&) = default;
};

/// A program's modules in the form that WebGPU takes.
Result<std::vector<shader::Words>> adapt(const shader::Program& program, const Fits& fits, const Chores& chores);

}  // namespace weft::webgpu
