#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/error.hpp"

namespace weft::d3d12 {

/// A platform's compiler of HLSL. Any thread may use it.
class HlslCompiler {
 public:
  HlslCompiler() = default;
  HlslCompiler(const HlslCompiler&) = delete;
  HlslCompiler(HlslCompiler&&) = delete;
  HlslCompiler& operator=(const HlslCompiler&) = delete;
  HlslCompiler& operator=(HlslCompiler&&) = delete;
  virtual ~HlslCompiler() = default;

  /// Its name and version, for messages. Bytecode is cached under it.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Rewrites SPIR-V whose HLSL it would get wrong.
  [[nodiscard]] virtual Result<std::vector<std::uint32_t>> prepare(std::vector<std::uint32_t> spirv) const {
    return spirv;
  }
  /// The DXBC of `main` in what SPIRV-Cross wrote, for a profile such as "ps_5_1". An error holds the compiler's words.
  [[nodiscard]] virtual Result<std::string> compile(std::string hlsl, const char* profile) const = 0;
};

}  // namespace weft::d3d12
