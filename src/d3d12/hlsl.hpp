#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "d3d12/compiler.hpp"
#include "shader/files.hpp"
#include "shader/program.hpp"
#include "weft/gpu.hpp"

// A program as Direct3D bytecode, and where that expects its inputs. Clip space, depth and texture coordinates are
// Direct3D's own, so nothing is flipped.

namespace weft::d3d12 {

struct Register {
  std::uint32_t space = 0;
  std::uint32_t number = 0;

  friend bool operator==(const Register&, const Register&) = default;
};

/// The kinds of register: b, t, u and s.
enum class RegisterKind : std::uint8_t { constants, read_only, writable, sampler };

/// A storage buffer is a raw view, which is read-only unless a stage writes it. A storage image is always writable.
/// A combined slot has a sampler too, with the same number as its texture.
constexpr RegisterKind register_kind(const shader::Slot& slot) {
  switch (slot.kind) {
    case shader::SlotKind::uniform_buffer: return RegisterKind::constants;
    case shader::SlotKind::sampler: return RegisterKind::sampler;
    case shader::SlotKind::storage_image: return RegisterKind::writable;
    case shader::SlotKind::storage_buffer: return slot.writes ? RegisterKind::writable : RegisterKind::read_only;
    default: return RegisterKind::read_only;
  }
}

/// The constant buffer of the push constants, byte for byte.
inline constexpr Register constants_register{.space = shader::max_groups, .number = 0};
/// The read-only byte address buffer of `SystemValues`, which can thus lie in an indirect record.
inline constexpr Register system_register{.space = shader::max_groups, .number = 1};

/// What SPIR-V has built in and HLSL lacks, so that the executor must give it, as 32-bit numbers.
enum class SystemValues : std::uint8_t {
  none,
  /// Two: the draw's first vertex (if indexed, its vertex offset) and its first instance.
  draw_bases,
  /// Three: the dispatch's groups in x, y and z.
  group_counts,
};

/// The vertex input at location N has this semantic with the index N. So has each column of a matrix.
inline constexpr const char* input_semantic = "TEXCOORD";

struct Bytecode {
  /// DXBC or DXIL, and empty for a stage that the program lacks.
  std::string vertex{};
  std::string pixel{};
  std::string compute{};
  /// The first register of each of the program's slots. An array's elements follow it, and a table has no bound.
  std::vector<Register> registers{};
  SystemValues system = SystemValues::none;
  /// A stage compares depth at a level or with gradients of its own. Shader model 5.1 takes the first mip instead.
  bool picks_compared_mip = false;
};

/// Turns programs into bytecode, and keeps that on disk. Any thread may use it.
class Translator {
 public:
  /// `compiler` outlives it.
  Translator(const HlslCompiler& compiler, const GpuOptions& options);

  [[nodiscard]] Result<Bytecode> translate(const shader::Program& program) const;

 private:
  [[nodiscard]] Result<std::string> compiled(const std::string& hlsl, shader::Stages stage) const;

  const HlslCompiler* compiler_;
  shader::DiskCache disk_;
  mutable std::once_flag trimmed_;
};

}  // namespace weft::d3d12
