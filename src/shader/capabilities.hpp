#pragma once

#include <cstdint>
#include <span>
#include <spirv_cross/spirv.hpp>
#include <string>
#include <vector>

namespace weft::shader {

/// What a valid module declares.
std::vector<spv::Capability> capabilities_of(std::span<const std::uint32_t> spirv);

/// As SPIR-V's specification writes it.
std::string capability_name(spv::Capability capability);

}  // namespace weft::shader
