#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "weft/error.hpp"

// vkd3d 2.1 runs more of shader model 5.1 than its compiler can write. `work_around` says what is missing in other
// words where it can, and otherwise leaves placeholders, which `fill_placeholders` turns into the real instructions.

namespace weft::d3d12::vkd3d {

/// A load from this place of a buffer or a writable image stands for its size; the next two for its height and depth.
inline constexpr std::uint32_t size_address = 0x7FFFFF00;
/// The buffer in this space is none: a load from it stands for the coverage, and a store to element N sets index N.
inline constexpr std::uint32_t placeholder_space = 1000;

/// One use of an array of resources. The Nth is declared as a single resource, in space `placeholder_space + 1 + N`,
/// and stands for the element at index N.
struct Element {
  std::uint32_t space = 0;
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  bool non_uniform = false;
};

struct Placeholders {
  std::vector<Element> elements;
  bool coherent = false;  ///< Some resource is `globallycoherent`.
};

/// Edits what SPIRV-Cross will read.
Result<std::vector<std::uint32_t>> work_around(std::span<const std::uint32_t> spirv);
/// Edits what SPIRV-Cross wrote.
Placeholders work_around(std::string& hlsl);

/// The tokens of a program, which are DXBC's section "SHDR" or "SHEX", with the real instructions.
std::vector<std::uint32_t> fill_placeholders(std::span<const std::uint32_t> tokens, const Placeholders& placeholders);

}  // namespace weft::d3d12::vkd3d
