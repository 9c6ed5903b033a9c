#include "d3d12/hlsl_bytecode.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "shader/names.hpp"

// DXBC and DXIL share a container of tagged parts. Their layouts are those of DirectXShaderCompiler's DxilContainer.h
// and DxilPipelineStateValidation.h, and of D3D12_SHADER_INPUT_BIND_DESC.

namespace weft::d3d12 {
namespace {

using shader::Stages;

/// What a resource of the bytecode is.
enum class Form : std::uint8_t { constants, sampler, texture, raw, writable_texture, writable_raw, other };

struct Resource {
  Form form = Form::other;
  Register first{};
};

struct Parameter {
  std::string semantic;  ///< In capitals, with its index.
  std::uint32_t system_value = 0;
  std::uint32_t place = 0;  ///< Its register.
  std::uint32_t mask = 0;
};

/// Reading past the end gives zeros, and makes the container damaged.
class Container {
 public:
  explicit Container(std::string_view bytes) : bytes_(bytes) {
    damaged_ = !bytes.starts_with("DXBC") || word(bytes, 24) != bytes.size();
  }

  [[nodiscard]] bool damaged() const { return damaged_; }

  /// 0 for a pixel shader, 1 for a vertex shader and 5 for a compute shader.
  std::uint32_t program_type() { return word(part({"SHEX", "SHDR", "DXIL"}), 0) >> 16U; }

  std::vector<Parameter> inputs() { return signature("ISGN", "ISG1"); }
  std::vector<Parameter> outputs() { return signature("OSGN", "OSG1"); }

  /// None if it is DXBC without its reflection.
  std::vector<Resource> resources() {
    using enum Form;
    if (const std::string_view state = part({"PSV0"}); !state.empty()) {
      const std::size_t at = std::size_t{4} + word(state, 0);
      const std::uint32_t count = word(state, at);
      return list(state, count, at + 8, count > 0 ? word(state, at + 4) : 0, {.space = 4, .number = 8},
                  std::array{other, sampler, constants, texture, raw, other, writable_texture, writable_raw});
    }
    const std::string_view reflection = part({"RDEF"});
    if (reflection.empty()) {
      return {};
    }
    const bool spaces = (word(reflection, 16) & 0xFFFFU) >= 0x501;
    return list(reflection, word(reflection, 8), word(reflection, 12) + std::size_t{4}, spaces ? 40 : 32,
                {.space = spaces ? 28U : 0U, .number = 16},
                std::array{constants, other, texture, sampler, writable_texture, other, other, raw, writable_raw});
  }

 private:
  std::string_view from(std::string_view bytes, std::size_t at, std::size_t least) {
    damaged_ = damaged_ || at > bytes.size() || least > bytes.size() - at;
    return damaged_ ? std::string_view() : bytes.substr(at);
  }

  std::uint32_t word(std::string_view bytes, std::size_t at) {
    std::uint32_t value = 0;
    from(bytes, at, sizeof(value)).copy(reinterpret_cast<char*>(&value), sizeof(value));
    return value;
  }

  std::string_view part(std::initializer_list<std::string_view> tags) {
    for (std::size_t i = 0; i < word(bytes_, 28); ++i) {
      const std::size_t at = word(bytes_, 32 + (4 * i));
      if (std::ranges::find(tags, from(bytes_, at, 4).substr(0, 4)) != tags.end()) {
        const std::uint32_t size = word(bytes_, at + 4);
        return from(bytes_, at + 8, size).substr(0, size);
      }
    }
    return {};
  }

  std::vector<Parameter> signature(std::string_view older, std::string_view newer) {
    // The newer has a stream before each parameter, and a precision after it.
    const bool wide = !part({newer}).empty();
    const std::string_view bytes = part({wide ? newer : older});
    std::vector<Parameter> parameters;
    for (std::size_t i = 0; i < word(bytes, 0); ++i) {
      const std::size_t at = word(bytes, 4) + (wide ? 4 + (32 * i) : 24 * i);
      const std::string_view text = from(bytes, word(bytes, at), 1);
      std::string name(text.substr(0, std::min(text.find('\0'), most_name_bytes)));
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
      parameters.push_back({name + std::to_string(word(bytes, at + 4)), word(bytes, at + 8), word(bytes, at + 16),
                            word(bytes, at + 20) & 0xFU});
    }
    return parameters;
  }

  /// Each record starts with its place in `forms`. `fields` has the offsets of its space, if not 0, and its register.
  std::vector<Resource> list(std::string_view bytes, std::uint32_t count, std::size_t at, std::size_t stride,
                             Register fields, std::span<const Form> forms) {
    damaged_ = damaged_ || (count > 0 && stride == 0);
    std::vector<Resource> resources;
    for (; resources.size() < count && !damaged_; at += stride) {
      const std::uint32_t type = word(bytes, at);
      resources.push_back({type < forms.size() ? forms[type] : Form::other,
                           {fields.space != 0 ? word(bytes, at + fields.space) : 0, word(bytes, at + fields.number)}});
    }
    return resources;
  }

  static constexpr std::size_t most_name_bytes = 256;

  std::string_view bytes_;
  bool damaged_ = false;
};

bool serves(const shader::Slot& slot, Form form) {
  switch (slot.kind) {
    case shader::SlotKind::uniform_buffer: return form == Form::constants;
    case shader::SlotKind::sampler: return form == Form::sampler;
    case shader::SlotKind::combined: return form == Form::sampler || form == Form::texture;
    case shader::SlotKind::storage_image: return form == Form::writable_texture;
    case shader::SlotKind::storage_buffer:
      // Not every compiler's reflection tells raw buffers from typed resources.
      return register_kind(slot) == RegisterKind::writable
                 ? form == Form::writable_raw || form == Form::writable_texture
                 : form == Form::raw || form == Form::texture;
    default: return form == Form::texture;
  }
}

Status check_resource(const shader::Program& program, const Bytecode& bytecode, Stages stage,
                      const Resource& resource) {
  const Register first = resource.first;
  if (resource.form == Form::other) {
    return fail(ErrorCode::unsupported,
                "has a structured or texel buffer at register {} of space {}, but storage buffers are bound as byte "
                "address buffers",
                first.number, first.space);
  }
  if (resource.form == Form::constants && first == constants_register && any(program.constants.stages, stage)) {
    return {};
  }
  for (std::size_t i = 0; i < program.slots.size(); ++i) {
    if (bytecode.registers[i] == first && any(program.slots[i].stages, stage) &&
        serves(program.slots[i], resource.form)) {
      return {};
    }
  }
  constexpr std::string_view letters = "bsttuu";
  return fail(ErrorCode::pipeline_mismatch,
              "uses register({}{}, space{}), but its source uses no such resource in that way",
              letters[index_of(resource.form)], first.number, first.space);
}

bool is_given(const shader::Program& program, const Parameter& input) {
  for (const shader::Location& given : program.inputs) {
    for (std::uint32_t i = 0; i < given.locations; ++i) {
      if (input.semantic == fmt::format("{}{}", input_semantic, given.location + i)) {
        return true;
      }
    }
  }
  return input.system_value != 0;
}

/// An error's message goes on from "the bytecode".
Status check_module(const shader::Program& program, const Bytecode& bytecode, const shader::Module& module) {
  Container container(module.bytecode);
  const std::uint32_t type = container.program_type();
  const std::vector<Resource> resources = container.resources();
  const std::vector<Parameter> inputs = module.stage != Stages::compute ? container.inputs() : std::vector<Parameter>();
  if (module.stage == Stages::vertex) {
    container.outputs();
  }
  if (container.damaged()) {
    return fail(ErrorCode::shader_compilation, "is not whole DXBC or DXIL");
  }
  if (type != (module.stage == Stages::fragment ? 0 : module.stage == Stages::vertex ? 1 : 5)) {
    return fail(ErrorCode::pipeline_mismatch, "is for another stage");
  }
  for (const Resource& resource : resources) {
    WEFT_TRY(check_resource(program, bytecode, module.stage, resource));
  }
  for (const Parameter& input : inputs) {
    if (module.stage == Stages::vertex && !is_given(program, input)) {
      return fail(ErrorCode::pipeline_mismatch,
                  "has the input {}, but it is given {}N for each location N that its source reads", input.semantic,
                  input_semantic);
    }
  }
  return {};
}

Status check_signatures(const Bytecode& bytecode) {
  // The system values after this one come from the rasteriser.
  constexpr std::uint32_t last_from_vertices = 5;
  const std::vector<Parameter> outputs = Container(bytecode.vertex).outputs();
  for (const Parameter& input : Container(bytecode.pixel).inputs()) {
    const auto output = std::ranges::find(outputs, input.semantic, &Parameter::semantic);
    const bool given = output != outputs.end() && output->place == input.place && (input.mask & ~output->mask) == 0;
    if (!given && input.system_value <= last_from_vertices && input.place != ~0U) {
      std::vector<std::string> names(outputs.size());
      std::ranges::transform(outputs, names.begin(), &Parameter::semantic);
      return fail(ErrorCode::pipeline_mismatch,
                  "the fragment shader's bytecode has {} where the vertex shader does not; its inputs must begin as "
                  "that one's outputs do: {}",
                  input.semantic, shader::quoted_list(names));
    }
  }
  return {};
}

}  // namespace

bool is_in_own_bytecode(const shader::Program& program, const shader::Slot& slot) {
  return std::ranges::any_of(program.modules, [&](const shader::Module& module) {
    return any(slot.stages, module.stage) && !module.bytecode.empty();
  });
}

Status check_own_bytecode(const shader::Program& program, const Bytecode& bytecode) {
  bool own = false;
  for (const shader::Module& module : program.modules) {
    if (module.bytecode.empty()) {
      continue;
    }
    own = true;
    if (const Status checked = check_module(program, bytecode, module); !checked) {
      return fail(checked.error().code, "the {} shader's bytecode {}", shader::stage_name(module.stage),
                  checked.error().message);
    }
  }
  return own && !bytecode.pixel.empty() ? check_signatures(bytecode) : Status();
}

}  // namespace weft::d3d12
