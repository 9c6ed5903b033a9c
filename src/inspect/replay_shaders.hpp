#pragma once

#include <string>
#include <vector>

#include "inspect/replay_work.hpp"

// The GLSL of a replay's bodies. It depends only on the sorts of things that a pass touches; sizes and seeds come in
// through one block, so that many passes share a shader.
//
// An element is a texel, a sample, or four words of a buffer. Element `i` of `n` of an output is a hash of the seed,
// of `i`, and of some "taps" into each mip of each input, which all the elements together spread evenly over it.

namespace weft::inspect {

inline constexpr std::uint32_t group_threads = 64;

/// What a draw does to a colour attachment.
enum class Paint : std::uint8_t {
  none,
  replace,
  /// Keeps or inverts each texel, shifts it a little, and replaces a few, so that the order of passes shows too. The
  /// more passes draw over one image, the gentler each is, so that the first still shows. It needs `mixing_blend`.
  blend,
};

/// What the shaders of one dispatch or draw do.
struct Recipe {
  /// The slots "r0", "r1" and so on are these three lists, one after the other.
  std::vector<Part> vertex_inputs;
  std::vector<Part> inputs;
  std::vector<Part> outputs;

  bool indirect_dispatch = false;
  std::vector<std::pair<Paint, Format>> colors;
  bool depth = false;     ///< It gives each fragment a depth.
  bool discards = false;  ///< It keeps only some of the fragments.
  bool vertex_streams = false;
  bool layered = false;
  bool multisampled = false;
};

/// The numbers of one dispatch or draw.
struct Numbers {
  std::uint32_t seed = 0;
  std::uint32_t threads = 1;  ///< That share the outputs' elements; in a draw, the pixels of one layer.
  std::uint32_t least_taps = 1;
  std::uint32_t most_taps = 1;
  std::uint32_t width = 1;
  std::uint32_t layer = 0;
  std::uint32_t layers = 1;
  std::uint32_t share = 0;  ///< Of 2^32: how much a blend may change, or the fragments that are not discarded.
};

/// The line that declares slot `slot`, for reading or writing `part`.
std::string slot_declaration(const Part& part, std::size_t slot);

/// How many elements the first mip of `part` has.
std::uint64_t element_count(const Part& part);

/// Sorts parts so that passes which touch the same sorts of things get the same shader.
void sort_by_declaration(std::vector<Part>& parts);

/// The contents of the block "params".
std::vector<std::uint32_t> shader_parameters(const Recipe& recipe, const Numbers& numbers);

std::string compute_shader(const Recipe& recipe);
/// With `vertex_streams`, it has four inputs of one word, at locations 0 to 3.
std::string vertex_shader(const Recipe& recipe);
std::string fragment_shader(const Recipe& recipe);

}  // namespace weft::inspect
