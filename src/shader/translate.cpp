#include "shader/translate.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "shader/hlsl_guard.hpp"
#include "shader/hlsl_repairs.hpp"
#include "shader/lines.hpp"
#include "shader/names.hpp"

namespace weft::shader {
namespace {

constexpr std::size_t max_include_depth = 64;
constexpr std::size_t max_includes = 10'000;
constexpr int default_glsl_version = 460;

/// Text as the compiler wants it: one byte a character, a line feed in each line's end, and no byte order mark or C
/// string's end.
Result<std::string> plain_text(const SourceFile& file) {
  const std::string_view bytes = file.bytes;
  std::string text;
  if (const bool little = bytes.starts_with("\xFF\xFE"); little || bytes.starts_with("\xFE\xFF")) {
    // Beyond ASCII, a character can only be in a comment.
    for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
      text += bytes[little ? i + 1 : i] == 0 ? bytes[little ? i : i + 1] : '?';
    }
  } else {
    text = bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  }
  text.erase(text.find_last_not_of('\0') + 1);
  if (text.find('\0') != std::string::npos) {
    return fail(ErrorCode::shader_compilation,
                "{} is not text in UTF-8, or in UTF-16 with a byte order mark; the name of SPIR-V ends in .spv",
                file.path);
  }
  text += '\n';
  for (std::size_t i = 0; i + 1 < text.size(); ++i) {
    text[i] = text[i] == '\r' && text[i + 1] != '\n' ? '\n' : text[i];
  }
  return text;
}

bool has_pragma_once(std::string_view text) {
  bool found = false;
  for_each_line(text, [&](std::string_view line) {
    std::string packed(line);
    std::erase_if(packed, [](char c) { return c == ' ' || c == '\t'; });
    found = found || packed.starts_with("#pragmaonce");
  });
  return found;
}

class Includer final : public glslang::TShader::Includer {
 public:
  Includer(const Translation& source, Dependencies& seen) : source_(source), seen_(seen) {}

  IncludeResult* includeLocal(const char* name, const char* includer, std::size_t depth) override {
    const std::string folder = depth > 1 ? folder_of(includer) : source_.folder;
    return include(name, {&folder, 1}, depth);
  }
  IncludeResult* includeSystem(const char* name, const char* /*includer*/, std::size_t depth) override {
    // glslang asks here too after a refusal beside the including file, and reports only this answer.
    if (refused_ != nullptr) {
      return refused_;
    }
    IncludeResult* found = include(name, source_.include_paths, depth);
    return found != nullptr ? found : keep({}, "no such file beside the including file or in shader_paths");
  }
  void releaseInclude(IncludeResult* /*result*/) override {}

 private:
  IncludeResult* include(std::string name, std::span<const std::string> folders, std::size_t depth) {
    if (depth > max_include_depth || results_.size() > max_includes) {
      return keep({}, "includes nest too deeply; do files include each other without a guard?");
    }
    std::ranges::replace(name, '\\', '/');
    const std::optional<SourceFile> file = find_file(name, folders, seen_);
    if (!file) {
      return nullptr;
    }
    const Result<std::string> text = plain_text(*file);
    if (!text) {
      return refused_ = keep({}, text.error().message);
    }
    // glslang ignores this pragma.
    const bool skipped = has_pragma_once(*text) && !included_once_.insert(file->path).second;
    return keep(file->path, skipped ? "\n" : *text);
  }

  /// Without a path, `text` is the reason for a failure.
  IncludeResult* keep(const std::string& path, std::string text) {
    const std::string& kept = texts_.emplace_back(std::move(text));
    return &results_.emplace_back(path, kept.data(), kept.size(), nullptr);
  }

  const Translation& source_;
  Dependencies& seen_;
  IncludeResult* refused_ = nullptr;
  std::set<std::string> included_once_;
  std::deque<std::string> texts_;
  std::deque<IncludeResult> results_;
};

EShLanguage language_of(Stages stage) {
  switch (stage) {
    case Stages::vertex: return EShLangVertex;
    case Stages::task: return EShLangTask;
    case Stages::mesh: return EShLangMesh;
    case Stages::fragment: return EShLangFragment;
    default: return EShLangCompute;
  }
}

Result<std::string> preamble_of(const Translation& source) {
  std::string preamble;
  if (!source.hlsl) {
    preamble = "#extension GL_GOOGLE_include_directive : enable\n";
    if (source.entry != "main") {
      preamble += fmt::format("#define {} main\n", source.entry);
    }
  }
  for (const Define& define : source.defines) {
    const std::string line = define.name + " " + define.value;
    if (define.name.empty() || define.name.find('=') != std::string::npos || line.ends_with('\\') ||
        line.find_first_of("\r\n") != std::string::npos) {
      return fail(ErrorCode::shader_compilation, "{}: the define '{}' must be a name with a value of one line",
                  source.file.path, define.name);
    }
    preamble += fmt::format("#define {}\n", line);
  }
  return preamble;
}

void set_target(glslang::TShader& shader, const Translation& source) {
  using namespace glslang;
  shader.setEnvInput(source.hlsl ? EShSourceHlsl : EShSourceGlsl, shader.getStage(), EShClientVulkan, 100);
  if (source.target <= 10) {
    shader.setEnvClient(EShClientVulkan, EShTargetVulkan_1_0);
    shader.setEnvTarget(EShTargetSpv, EShTargetSpv_1_0);
  } else if (source.target == 11 || source.hlsl) {
    // glslang declares HLSL's buffers in a way that later versions of SPIR-V forbid.
    shader.setEnvClient(EShClientVulkan, EShTargetVulkan_1_1);
    shader.setEnvTarget(EShTargetSpv, EShTargetSpv_1_3);
  } else {
    // SPIR-V 1.6 would add nothing but the need for more device features, even for `discard`.
    shader.setEnvClient(EShClientVulkan, source.target == 12 ? EShTargetVulkan_1_2 : EShTargetVulkan_1_3);
    shader.setEnvTarget(EShTargetSpv, EShTargetSpv_1_5);
  }
}

/// The errors of a log, each as "file:line: text".
Failure errors_in(std::string_view log, const Translation& source) {
  std::string message;
  for_each_line(log, [&](std::string_view line) {
    constexpr std::string_view prefix = "ERROR: ";
    const auto has = [line](std::string_view words) { return line.find(words) != std::string_view::npos; };
    if (line.starts_with("WARNING") || line.empty() || has("compilation terminated") || has("No code generated")) {
      return;
    }
    line.remove_prefix(line.starts_with(prefix) ? prefix.size() : 0);
    message += fmt::format("\n{}", line.substr(0, line.find_last_not_of(' ') + 1));
  });
  return fail(ErrorCode::shader_compilation, "{} does not compile as a {} shader:{}", source.file.path,
              stage_name(source.stage), message);
}

/// Refuses HLSL that glslang would crash on. Other faults, those of preprocessing too, are left to the parser.
Status check_sampling(glslang::TShader& shader, EShMessages rules, const Translation& source, Dependencies& seen) {
  Dependencies included;
  Includer includer(source, included);
  std::string text;
  shader.preprocess(GetDefaultResources(), default_glsl_version, ENoProfile, false, false, rules, &text, includer);
  if (const std::optional<std::string> place = find_nameless_sampling(text, source.file.path)) {
    seen.insert(seen.end(), included.begin(), included.end());
    return errors_in(
        *place + ": only a texture or a struct with a name can be sampled; put this one in a variable first", source);
  }
  return {};
}

/// glslang 12 ends `gl_MeshPrimitivesEXT` with a shading rate even where the source cannot name it, for which a device
/// would need an extension.
void drop_unasked_shading_rate(Binary& binary) {
  const auto asks = [](const Instruction& instruction) {
    return instruction.op == spv::OpSourceExtension && instruction.text(0) == "GL_EXT_fragment_shading_rate";
  };
  if (std::ranges::any_of(binary.instructions(), asks)) {
    return;
  }
  Words member;
  for (Instruction& type : binary.instructions()) {
    const std::uint32_t last = count_of(type.operands) - 1;
    if (type.op == spv::OpTypeStruct && binary.member_decoration(type.result, last, spv::DecorationBuiltIn) ==
                                            index_of(spv::BuiltInPrimitiveShadingRateKHR)) {
      member = {type.result, last};
      type.operands.pop_back();
    }
  }
  for (Instruction& note : binary.instructions()) {
    const bool of_members = note.op == spv::OpMemberName || note.op == spv::OpMemberDecorate;
    if (!member.empty() &&
        ((of_members && std::ranges::equal(std::span(note.operands).first(2), member)) ||
         (note.op == spv::OpCapability && note.operands[0] == spv::CapabilityFragmentShadingRateKHR) ||
         (note.op == spv::OpExtension && note.text(0) == "SPV_KHR_fragment_shading_rate"))) {
      note.op = spv::OpNop;
    }
  }
}

Result<Binary> generate(const glslang::TProgram& program, EShLanguage language) {
  Words words;
  glslang::GlslangToSpv(*program.getIntermediate(language), words);
  return Binary::parse(words);
}

bool lacks_location(const Binary& binary, const Instruction& global) {
  if (global.op != spv::OpVariable ||
      (storage_of(global) != spv::StorageClassInput && storage_of(global) != spv::StorageClassOutput)) {
    return false;
  }
  return std::ranges::none_of(std::array{spv::DecorationLocation, spv::DecorationBuiltIn}, [&](spv::Decoration which) {
    return binary.decoration(global.result, which) ||
           binary.member_decoration(binary.element_type(global).result, 0, which);
  });
}

/// The SPIR-V, in which locations that were not written can be told from those that were.
Result<Words> generate_with_locations(glslang::TProgram& program, EShLanguage language, bool hlsl) {
  WEFT_TRY_SET(Binary binary, generate(program, language));
  const auto unplaced = [&](const Instruction& global) { return lacks_location(binary, global); };
  if (std::ranges::any_of(binary.globals(), unplaced) && program.mapIO()) {
    // Only glslang's own numbering knows the order of declaration. The ids are the same in both.
    WEFT_TRY_SET(const Binary numbered, generate(program, language));
    for (const Instruction& global : binary.globals()) {
      if (unplaced(global)) {
        const std::uint32_t rank = numbered.decoration(global.result, spv::DecorationLocation).value_or(0);
        binary.decorate(global.result, spv::DecorationLocation, first_unplaced_location + rank);
      }
    }
  }
  if (language == EShLangMesh) {
    drop_unasked_shading_rate(binary);
  }
  if (hlsl) {
    repair_hlsl(binary);
    name_semantics(binary, language == EShLangVertex ? spv::StorageClassOutput : spv::StorageClassInput);
  }
  return binary.words();
}

}  // namespace

Result<Words> translate(const Translation& source, Dependencies& seen) {
  // glslang's tables belong to the process, and take longer to make than most shaders do.
  [[maybe_unused]] static const bool started = glslang::InitializeProcess();

  WEFT_TRY_SET(const std::string preamble, preamble_of(source));
  WEFT_TRY_SET(const std::string text, plain_text(source.file));
  const char* characters = text.c_str();
  const int length = static_cast<int>(text.size());
  const char* name = source.file.path.c_str();

  const EShLanguage language = language_of(source.stage);
  const auto set_up = [&](glslang::TShader& shader) {
    shader.setStringsWithLengthsAndNames(&characters, &length, &name, 1);
    shader.setPreamble(preamble.c_str());
    shader.setAutoMapBindings(true);
    shader.setAutoMapLocations(true);
    set_target(shader, source);
    if (source.hlsl) {
      shader.setEntryPoint(source.entry.c_str());
      shader.setNoStorageFormat(true);
      shader.setEnvTargetHlslFunctionality1();
    }
  };
  int rules = EShMsgSpvRules | EShMsgVulkanRules;
  if (source.hlsl) {
    rules |= EShMsgReadHlsl | EShMsgHlslOffsets | EShMsgHlslLegalization;
    glslang::TShader trial(language);
    set_up(trial);
    WEFT_TRY(check_sampling(trial, static_cast<EShMessages>(rules), source, seen));
  }

  glslang::TShader shader(language);
  set_up(shader);
  Includer includer(source, seen);
  if (!shader.parse(GetDefaultResources(), default_glsl_version, false, static_cast<EShMessages>(rules), includer)) {
    return errors_in(shader.getInfoLog(), source);
  }
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(static_cast<EShMessages>(rules))) {
    return errors_in(program.getInfoLog(), source);
  }
  if (std::string_view(program.getInfoLog()).find("Entry point not found") != std::string_view::npos) {
    return fail(ErrorCode::shader_compilation, "{} has no function '{}'", source.file.path, source.entry);
  }
  return generate_with_locations(program, language, source.hlsl);
}

std::string translator_version() {
  const glslang::Version version = glslang::GetVersion();
  return fmt::format("glslang {}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace weft::shader
