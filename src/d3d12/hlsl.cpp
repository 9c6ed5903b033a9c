#include "d3d12/hlsl.hpp"

#include <spirv_cross/spirv_hlsl.hpp>

#include "base/failure.hpp"
#include "shader/names.hpp"

namespace weft::d3d12 {
namespace {

/// A group is a space, in which each element of each slot has a number of its own.
std::vector<Register> number_slots(const shader::Program& program) {
  std::vector<Register> registers;
  std::array<std::uint32_t, shader::max_groups> next{};
  for (const shader::Slot& slot : program.slots) {
    registers.push_back({slot.group, next[slot.group]});
    next[slot.group] += slot.count;
  }
  return registers;
}

void bind(spirv_cross::CompilerHLSL& cross, std::uint32_t set, std::uint32_t binding, Register place) {
  const spirv_cross::HLSLResourceBinding::Binding where{place.space, place.number};
  cross.add_hlsl_resource_binding({cross.get_execution_model(), set, binding, where, where, where, where});
}

std::string write_hlsl(const shader::Program& program, const shader::Module& module, Bytecode& result) {
  spirv_cross::CompilerHLSL cross(module.spirv);
  cross.set_hlsl_options({.shader_model = 51,
                          .point_size_compat = true,
                          .point_coord_compat = true,
                          .support_nonzero_base_vertex_base_instance = true,
                          .flatten_matrix_vertex_input_semantics = true});
  for (std::size_t i = 0; i < program.slots.size(); ++i) {
    const shader::Slot& slot = program.slots[i];
    bind(cross, slot.group, slot.binding, result.registers[i]);
    if (register_kind(slot) == RegisterKind::writable) {
      cross.set_hlsl_force_storage_buffer_as_uav(slot.group, slot.binding);
    }
  }
  bind(cross, spirv_cross::ResourceBindingPushConstantDescriptorSet, spirv_cross::ResourceBindingPushConstantBinding,
       constants_register);
  cross.set_hlsl_aux_buffer_binding(spirv_cross::HLSL_AUX_BINDING_BASE_VERTEX_INSTANCE, system_register.number,
                                    system_register.space);
  if (const spirv_cross::VariableID counts = cross.remap_num_workgroups_builtin()) {
    cross.set_decoration(counts, spv::DecorationDescriptorSet, system_register.space);
    cross.set_decoration(counts, spv::DecorationBinding, system_register.number);
    result.system = SystemValues::group_counts;
  }
  std::string hlsl = cross.compile();
  if (cross.is_hlsl_aux_buffer_binding_used(spirv_cross::HLSL_AUX_BINDING_BASE_VERTEX_INSTANCE)) {
    result.system = SystemValues::draw_bases;
  }
  return hlsl;
}

}  // namespace

Translator::Translator(const HlslCompiler& compiler, const GpuOptions& options)
    : compiler_(&compiler),
      disk_(options.cache_directory ? *options.cache_directory : shader::default_cache_directory()) {}

Result<std::string> Translator::compiled(const std::string& hlsl, const char* profile) const {
  return compiler_->compile(hlsl, profile);
}

Result<Bytecode> Translator::translate(const shader::Program& program) const {
  Bytecode result{.registers = number_slots(program)};
  for (const shader::Module& module : program.modules) {
    std::string hlsl;
    try {
      hlsl = write_hlsl(program, module, result);
    } catch (const spirv_cross::CompilerError& error) {
      return fail(ErrorCode::unsupported, "the {} shader cannot be said in HLSL: {}", shader::stage_name(module.stage),
                  error.what());
    }
    if (module.stage == shader::Stages::vertex) {
      WEFT_TRY_SET(result.vertex, compiled(hlsl, "vs_5_1"));
    } else if (module.stage == shader::Stages::fragment) {
      WEFT_TRY_SET(result.pixel, compiled(hlsl, "ps_5_1"));
    } else {
      WEFT_TRY_SET(result.compute, compiled(hlsl, "cs_5_1"));
    }
  }
  return result;
}

}  // namespace weft::d3d12
