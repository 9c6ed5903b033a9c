#pragma once

#include <gmock/gmock.h>

#include "shader/compiler.hpp"
#include "shader/specialise.hpp"
#include "support/result_matchers.hpp"

namespace weft::test {

/// What a test compiles. Those shaders that are set are its stages.
struct Sources {
  Shader compute{};
  Shader vertex{};
  Shader task{};
  Shader mesh{};
  Shader fragment{};
  std::vector<Define> defines{};
  std::vector<Constant> constants{};
  bool points = false;
};

/// Also checks that every module is still valid after linking.
inline Result<shader::Program> compile(shader::Compiler& compiler, const Sources& sources) {
  using shader::Stages;
  shader::ProgramSource source{{{Stages::compute, &sources.compute},
                                {Stages::vertex, &sources.vertex},
                                {Stages::task, &sources.task},
                                {Stages::mesh, &sources.mesh},
                                {Stages::fragment, &sources.fragment}},
                               sources.defines,
                               sources.constants,
                               sources.points};
  std::erase_if(source.stages, [](const shader::StageSource& stage) { return !*stage.shader; });
  shader::Dependencies seen;
  Result<shader::Program> program = compiler.compile(source, seen);
  for (const shader::Module& module : program.value_or(shader::Program{}).modules) {
    EXPECT_OK(shader::validate(module.spirv));
  }
  return program;
}

inline Result<shader::Program> compile(const Sources& sources, shader::CompilerOptions options = {}) {
  shader::Compiler compiler(std::move(options));
  return compile(compiler, sources);
}

/// The slots' first names, in order.
inline std::vector<std::string> slot_names(const shader::Program& program) {
  std::vector<std::string> names;
  names.reserve(program.slots.size());
  for (const shader::Slot& slot : program.slots) {
    names.push_back(slot.names[0]);
  }
  return names;
}

inline shader::Slot slot(const shader::Program& program, const std::string& name) {
  for (const shader::Slot& candidate : program.slots) {
    if (candidate.names[0] == name) {
      return candidate;
    }
  }
  ADD_FAILURE() << "there is no slot " << name;
  return {};
}

}  // namespace weft::test
