#include "shader/capabilities.hpp"

#include <spirv-tools/libspirv.hpp>

namespace weft::shader {
namespace {

constexpr std::size_t header_words = 5;
constexpr std::uint32_t op_capability = 2U << spv::WordCountShift | spv::OpCapability;

}  // namespace

std::vector<spv::Capability> capabilities_of(std::span<const std::uint32_t> spirv) {
  std::vector<spv::Capability> capabilities;
  // They come first.
  for (std::size_t i = header_words; i + 1 < spirv.size() && spirv[i] == op_capability; i += 2) {
    capabilities.push_back(static_cast<spv::Capability>(spirv[i + 1]));
  }
  return capabilities;
}

std::string capability_name(spv::Capability capability) {
  std::string line;
  spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6)
      .Disassemble({spv::MagicNumber, spv::Version, 0, 1, 0, op_capability, capability}, &line);
  line.erase(line.find_last_not_of('\n') + 1);
  return line.substr(line.find(' ') + 1);
}

}  // namespace weft::shader
