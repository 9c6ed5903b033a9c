#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "shader/binary.hpp"
#include "shader/program.hpp"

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

/// The unsized array at the end of a storage buffer.
struct Tail {
  std::uint32_t stride = 0;
  bool counted = false;  ///< A shader asks for its length.
};

/// One for each slot; zeros for those without such an array.
std::vector<Tail> tails_of(const shader::Program& program);

/// A module in the form that WebGPU takes.
Result<shader::Words> adapt(const shader::Module& module, const shader::Program& program, const Fits& fits);

}  // namespace weft::webgpu
