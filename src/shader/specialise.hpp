#pragma once

#include <span>
#include <string>
#include <vector>

#include "shader/binary.hpp"
#include "shader/program.hpp"
#include "weft/pipeline.hpp"

namespace weft::shader {

/// Valid SPIR-V with one entry point, no specialisation constant, a literal work group size and no variable that it
/// does not use, outputs apart.
struct Specialised {
  Words spirv;
  /// From before anything was removed: `declared_names`, and the constants' names and ids.
  std::vector<std::string> slot_names;
  std::vector<std::string> constant_names;
};

/// Checks a module against the rules of SPIR-V and of Vulkan.
Status validate(std::span<const std::uint32_t> spirv);

/// Whether a valid module has a block that only Vulkan's scalar layout allows.
bool needs_scalar_layout(std::span<const std::uint32_t> spirv);

/// `spirv` is valid, or with `from_hlsl` what glslang makes of HLSL. An empty `entry` means "main" or the stage's only
/// entry point. Constants that the module does not have are passed over.
Result<Specialised> specialise(std::span<const std::uint32_t> spirv, Stages stage, const std::string& entry,
                               std::span<const Constant> constants, bool from_hlsl);

/// Runs passes of SPIRV-Tools, named as on its command line.
Result<Binary> optimise(const Binary& binary, const std::vector<std::string>& passes);

/// Tells the versions of SPIRV-Tools apart.
std::string optimiser_version();

}  // namespace weft::shader
