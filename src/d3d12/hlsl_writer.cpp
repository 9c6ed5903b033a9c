#include "d3d12/hlsl_writer.hpp"

#include <algorithm>
#include <spirv_cross/spirv_hlsl.hpp>

#include "base/failure.hpp"
#include "d3d12/hlsl_spirv.hpp"
#include "d3d12/hlsl_text.hpp"

namespace weft::d3d12 {
namespace {

using spirv_cross::SPIRType;
using spirv_cross::SPIRVariable;

constexpr std::uint32_t row_bytes = 16;

/// A uniform block that SPIRV-Cross has written as a byte address buffer.
struct RawBlock {
  std::uint32_t variable = 0;
  std::size_t rows = 0;
  bool pushed = false;
};

/// A constant buffer of plain rows in place of `buffer`, and functions that do what its `Load` methods did.
std::string raw_block_code(const Declaration& buffer, const RawBlock& block) {
  const std::string& name = buffer.name;
  std::string code = fmt::format("cbuffer {}_block : register(b{}, space{})\n{{\n", name, buffer.number, buffer.space);
  if (block.pushed) {
    // Root constants cannot be indexed, but a copy of them can.
    std::string rows;
    for (std::size_t i = 0; i < block.rows; ++i) {
      code += fmt::format("    uint4 {}_row{};\n", name, i);
      rows += fmt::format("{}{}_row{}", i > 0 ? ", " : "", name, i);
    }
    code += fmt::format("}};\nuint4 {}_row(uint i) {{ uint4 rows[{}] = {{ {} }}; return rows[i]; }}\n", name,
                        block.rows, rows);
  } else {
    code += fmt::format("    uint4 {0}_rows[{1}];\n}};\nuint4 {0}_row(uint i) {{ return {0}_rows[i]; }}\n", name,
                        block.rows);
  }
  return code + fmt::format(
                    "uint {0}_Load(uint at) {{ return {0}_row(at >> 4)[(at >> 2) & 3]; }}\n"
                    "uint2 {0}_Load2(uint at) {{ return uint2({0}_Load(at), {0}_Load(at + 4)); }}\n"
                    "uint3 {0}_Load3(uint at) {{ return uint3({0}_Load2(at), {0}_Load(at + 8)); }}\n"
                    "uint4 {0}_Load4(uint at) {{ return uint4({0}_Load3(at), {0}_Load(at + 12)); }}",
                    name);
}

class Writer final : public spirv_cross::CompilerHLSL {
 public:
  explicit Writer(shader::Words spirv) : CompilerHLSL(std::move(spirv)) {
    set_hlsl_options({.shader_model = 51,
                      .point_size_compat = true,
                      .point_coord_compat = true,
                      .support_nonzero_base_vertex_base_instance = true,
                      .flatten_matrix_vertex_input_semantics = true});
  }

  Hlsl write(const shader::Program& program, std::span<const Register> registers) {
    prefix_names();
    const std::vector<RawBlock> raw_blocks = make_blocks_raw();
    for (std::size_t i = 0; i < program.slots.size(); ++i) {
      const shader::Slot& slot = program.slots[i];
      bind(slot.group, slot.binding, registers[i]);
      if (register_kind(slot) == RegisterKind::writable) {
        set_hlsl_force_storage_buffer_as_uav(slot.group, slot.binding);
      }
    }
    bind(spirv_cross::ResourceBindingPushConstantDescriptorSet, spirv_cross::ResourceBindingPushConstantBinding,
         constants_register);
    constexpr auto draw_bases = spirv_cross::HLSL_AUX_BINDING_BASE_VERTEX_INSTANCE;
    set_hlsl_aux_buffer_binding(draw_bases, system_register.number, system_register.space);
    Hlsl hlsl;
    if (const spirv_cross::VariableID counts = remap_num_workgroups_builtin()) {
      place(counts, system_register);
      hlsl.system = SystemValues::group_counts;
    }
    hlsl.text = compile();
    if (is_hlsl_aux_buffer_binding_used(draw_bases)) {
      hlsl.system = SystemValues::draw_bases;
    }
    for (const RawBlock& block : raw_blocks) {
      declare_raw(hlsl.text, block);
    }
    return hlsl;
  }

 private:
  /// A name may be a word of HLSL's, such as `sample` or `lerp`, of which SPIRV-Cross knows few.
  void prefix_names() {
    for (const auto& [id, notes] : ir.meta) {
      if (!notes.decoration.alias.empty()) {
        set_name(id, "w_" + notes.decoration.alias);
      }
      for (std::uint32_t i = 0; i < notes.members.size(); ++i) {
        if (!notes.members[i].alias.empty()) {
          set_member_name(spirv_cross::TypeID(id), i, "m_" + notes.members[i].alias);
        }
      }
    }
  }

  void bind(std::uint32_t group, std::uint32_t binding, Register first) {
    const spirv_cross::HLSLResourceBinding::Binding where{first.space, first.number};
    add_hlsl_resource_binding({get_execution_model(), group, binding, where, where, where, where});
  }

  /// For a variable that is no slot. No group has the number of its space.
  void place(std::uint32_t variable, Register first) {
    set_decoration(variable, spv::DecorationDescriptorSet, first.space);
    set_decoration(variable, spv::DecorationBinding, first.number);
  }

  /// Whether a constant buffer can have a struct's arrays and matrices. `buffer_is_packing_standard` checks offsets,
  /// but does not know that HLSL puts numbers into the last row of a struct before them. Only a block's own members can
  /// be told their places.
  [[nodiscard]] bool has_whole_rows(const SPIRType& type, bool pushed) const {
    const bool nested = !has_decoration(type.self, spv::DecorationBlock);
    for (std::uint32_t i = 0; i < type.member_types.size(); ++i) {
      const SPIRType& member = get_type(type.member_types[i]);
      const bool moves_up = nested && i > 0 && get_type(type.member_types[i - 1]).basetype == SPIRType::Struct &&
                            member.basetype != SPIRType::Struct;
      if (moves_up || (member.columns > 1 && type_struct_member_matrix_stride(type, i) != row_bytes) ||
          (!member.array.empty() && (pushed || type_struct_member_array_stride(type, i) % row_bytes != 0)) ||
          (member.basetype == SPIRType::Struct && !has_whole_rows(get_type(member.self), pushed))) {
        return false;
      }
    }
    return true;
  }

  /// Turns each uniform block that HLSL cannot lay out into a read-only storage buffer, which can have any layout.
  std::vector<RawBlock> make_blocks_raw() {
    std::vector<RawBlock> blocks;
    ir.for_each_typed_id<SPIRVariable>([&](std::uint32_t id, const SPIRVariable& variable) {
      const SPIRType& type = get_type(variable.basetype);
      const bool pushed = variable.storage == spv::StorageClassPushConstant;
      const bool uniform =
          variable.storage == spv::StorageClassUniform && has_decoration(type.self, spv::DecorationBlock);
      if ((pushed || uniform) && type.array.empty() &&
          !(has_whole_rows(type, pushed) &&
            buffer_is_packing_standard(type, spirv_cross::BufferPackingHLSLCbufferPackOffset))) {
        blocks.push_back({id, (get_declared_struct_size(type) + row_bytes - 1) / row_bytes, pushed});
      }
    });
    for (const RawBlock& block : blocks) {
      auto& variable = get<SPIRVariable>(block.variable);
      variable.storage = get<SPIRType>(variable.basetype).storage = spv::StorageClassStorageBuffer;
      set_decoration(block.variable, spv::DecorationNonWritable);
      if (block.pushed) {
        place(block.variable, constants_register);
      }
    }
    return blocks;
  }

  void declare_raw(std::string& hlsl, const RawBlock& block) const {
    for (const Declaration& declared : declarations_in(hlsl)) {
      if (declared.name == to_name(block.variable)) {
        replace_calls(hlsl, declared, [](auto object, auto method) { return fmt::format("{}_{}(", object, method); });
        replace_all(hlsl, declared.line, raw_block_code(declared, block));
      }
    }
  }
};

/// A line such as "    nointerpolation uint ids[2] : TEXCOORD0;".
struct Element {
  std::string modifiers;
  std::string type;
  std::string name;
  std::string bounds;
  std::string semantic;

  explicit Element(std::string_view line) {
    const std::size_t colon = line.rfind(" : ");
    const std::size_t name_at = line.rfind(' ', colon - 1) + 1;
    const std::size_t type_at = line.rfind(' ', name_at - 2) + 1;
    const std::size_t bounds_at = std::min(line.find('['), colon);
    modifiers = line.substr(0, type_at);
    type = line.substr(type_at, name_at - 1 - type_at);
    name = line.substr(name_at, bounds_at - name_at);
    bounds = line.substr(bounds_at, colon - bounds_at);
    semantic = line.substr(colon + 3, line.size() - colon - 4);
  }

  [[nodiscard]] std::string line() const {
    return fmt::format("{}{} {}{} : {};\n", modifiers, type, name, bounds, semantic);
  }
};

/// The struct of a stage's inputs or outputs.
struct Signature {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::vector<Element> elements;

  Signature(std::string_view hlsl, std::string_view name) {
    const std::string head = fmt::format("\nstruct {}\n{{\n", name);
    if (const std::size_t at = hlsl.find(head); at != std::string_view::npos) {
      begin = at + head.size();
      end = hlsl.find("};", begin);
      for (const std::string_view line : lines_of(hlsl.substr(begin, end - begin))) {
        elements.emplace_back(line);
      }
    }
  }

  void write_to(std::string& hlsl) const {
    std::string lines;
    for (const Element& element : elements) {
      lines += element.line();
    }
    hlsl.replace(begin, end - begin, lines);
  }
};

constexpr std::string_view outputs_name = "SPIRV_Cross_Output";

/// Makes the output at `layer_location` a system value. Those come after the others.
void name_layer(std::string& hlsl) {
  Signature outputs(hlsl, outputs_name);
  const auto layer = std::ranges::find(outputs.elements, fmt::format("TEXCOORD{}", layer_location), &Element::semantic);
  if (layer != outputs.elements.end()) {
    layer->type = "uint";
    layer->semantic = "SV_RenderTargetArrayIndex";
    std::rotate(layer, layer + 1, outputs.elements.end());
    outputs.write_to(hlsl);
  }
}

/// SPIRV-Cross has a constant buffer for them, with two `int`s or one `uint3`. Its members become loads.
void load_system_values(std::string& hlsl) {
  const std::string place = fmt::format("{}, space{})", system_register.number, system_register.space);
  const std::size_t head = hlsl.find(" : register(b" + place);
  if (head == std::string::npos) {
    return;
  }
  const std::size_t begin = hlsl.rfind('\n', head) + 1;
  const std::size_t members = hlsl.find("{\n", head) + 2;
  const std::size_t end = hlsl.find("};", members);
  std::string code = fmt::format("ByteAddressBuffer weftSystem : register(t{};\n", place);
  std::uint32_t offset = 0;
  for (const std::string_view member : lines_of(std::string_view(hlsl).substr(members, end - members))) {
    const std::size_t name = member.find("SPIRV_Cross_");
    code += fmt::format(
        "#define {} {}\n", member.substr(name, member.find_first_of(" ;", name) - name),
        member.find("uint3 ") < name ? "weftSystem.Load3(0)" : fmt::format("asint(weftSystem.Load({}))", offset));
    offset += 4;
  }
  hlsl.replace(begin, end + 2 - begin, code);
}

/// HLSL's `frexp` gives the mantissa without its sign.
void sign_mantissas(std::string& hlsl) {
  if (hlsl.find("frexp(") != std::string::npos) {
    replace_all(hlsl, "frexp(", "weftFrexp(");
    hlsl.insert(0, "#define weftFrexp(x, exponent) (abs(frexp(x, exponent)) * sign(x))\n");
  }
}

}  // namespace

Result<Hlsl> write_hlsl(const shader::Program& program, std::span<const std::uint32_t> stage,
                        std::span<const Register> registers) {
  WEFT_TRY_SET(Fitted fitted, fit_for_hlsl(stage));
  try {
    Hlsl hlsl = Writer(std::move(fitted.spirv)).write(program, registers);
    hlsl.picks_compared_mip = fitted.picks_compared_mip;
    name_layer(hlsl.text);
    load_system_values(hlsl.text);
    sign_mantissas(hlsl.text);
    return hlsl;
  } catch (const spirv_cross::CompilerError& error) {
    return fail(ErrorCode::unsupported, "{}", error.what());
  }
}

void match_signatures(std::string& vertex, std::string& pixel) {
  Signature outputs(vertex, outputs_name);
  Signature inputs(pixel, "SPIRV_Cross_Input");
  if (inputs.elements.empty()) {
    return;
  }
  std::vector<Element> own = std::exchange(inputs.elements, {});
  for (Element& output : outputs.elements) {
    const auto read = std::ranges::find(own, output.semantic, &Element::semantic);
    Element& input = inputs.elements.emplace_back(read != own.end() ? *read : output);
    if (read != own.end()) {
      own.erase(read);
    } else {
      input.name = fmt::format("unread{}", inputs.elements.size());
      input.modifiers = input.type.starts_with("float") ? "    " : "    nointerpolation ";
    }
    if (output.semantic.starts_with(input_semantic)) {
      output.modifiers = input.modifiers;
    }
  }
  // What is left are system values.
  inputs.elements.insert(inputs.elements.end(), own.begin(), own.end());
  outputs.write_to(vertex);
  inputs.write_to(pixel);
}

}  // namespace weft::d3d12
