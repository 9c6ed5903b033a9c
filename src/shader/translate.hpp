#pragma once

#include <span>
#include <string>

#include "shader/binary.hpp"
#include "shader/files.hpp"
#include "shader/program.hpp"
#include "weft/pipeline.hpp"

namespace weft::shader {

/// A variable whose source gives it no location gets one from here on, in the order of declaration, until it is linked.
inline constexpr std::uint32_t first_unplaced_location = 1024;

/// One stage's source text, and all that its translation depends on besides its includes.
struct Translation {
  const SourceFile& file;
  bool hlsl = false;
  Stages stage = Stages::none;
  std::string entry;
  std::span<const Define> defines;
  std::string folder;  ///< Where its own includes are looked for first.
  std::span<const std::string> include_paths;
  std::uint32_t target = 13;
};

/// GLSL or HLSL to SPIR-V, with glslang. `seen` gains the includes, also after a failure.
Result<Words> translate(const Translation& source, Dependencies& seen);

/// Tells the translator's versions apart, without starting it.
std::string translator_version();

}  // namespace weft::shader
