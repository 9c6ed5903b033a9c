#include "shader/compiler.hpp"

#include <algorithm>
#include <cstring>
#include <iomanip>
#include <sstream>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "shader/link.hpp"
#include "shader/names.hpp"
#include "shader/specialise.hpp"
#include "shader/translate.hpp"

namespace weft::shader {
namespace {

/// Raise it whenever `translate`, `specialise` or an entry's layout changes what the disk holds.
constexpr int cache_version = 4;
constexpr std::string_view cache_kind = "shaders";
constexpr std::uint64_t most_cache_bytes = std::uint64_t{256} << 20U;
/// A program that keeps making new shaders starts again from the disk beyond this many.
constexpr std::size_t most_shelves = 4096;

Words words_of(std::string_view bytes) {
  Words words(bytes.size() / 4);
  std::copy_n(bytes.begin(), words.size() * 4, reinterpret_cast<char*>(words.data()));
  return words;
}

/// Adds text to a key so that no two lists of texts give the same key.
void add_to_key(std::string& key, std::string_view text) { key += fmt::format(" {}:{}", text.size(), text); }

Error in_file(const std::string& name, Error error) {
  if (error.code != ErrorCode::shader_compilation) {
    error.message = fmt::format("{}: {}", name, error.message);
  }
  return error;
}

}  // namespace

struct Compiler::Entry {
  std::uint64_t source_hash = 0;
  Dependencies includes;
  Specialised code;

  [[nodiscard]] bool is_current(std::uint64_t hash) const {
    return source_hash == hash &&
           std::ranges::all_of(includes, [](const Dependency& file) { return hash_file(file.path) == file.hash; });
  }

  /// A line of text, then the SPIR-V.
  [[nodiscard]] std::string encode() const {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    out << source_hash << ' ' << includes.size() << ' ' << code.slot_names.size() << ' ' << code.constant_names.size();
    for (const Dependency& file : includes) {
      out << ' ' << file.hash << ' ' << std::quoted(file.path);
    }
    for (const auto* names : {&code.slot_names, &code.constant_names}) {
      for (const std::string& name : *names) {
        out << ' ' << std::quoted(name);
      }
    }
    out << '\n' << std::string_view(reinterpret_cast<const char*>(code.spirv.data()), code.spirv.size() * 4);
    return std::move(out).str();
  }

  static Entry decode(const std::string& bytes) {
    std::istringstream in(bytes);
    in.imbue(std::locale::classic());
    Entry entry;
    std::array<std::size_t, 3> counts{};
    in >> entry.source_hash >> counts[0] >> counts[1] >> counts[2];
    entry.includes.resize(counts[0]);
    entry.code.slot_names.resize(counts[1]);
    entry.code.constant_names.resize(counts[2]);
    for (Dependency& file : entry.includes) {
      in >> file.hash >> std::quoted(file.path);
    }
    for (auto* names : {&entry.code.slot_names, &entry.code.constant_names}) {
      for (std::string& name : *names) {
        in >> std::quoted(name);
      }
    }
    entry.code.spirv = words_of(std::string_view(bytes).substr(static_cast<std::size_t>(in.tellg()) + 1));
    return entry;
  }
};

/// Holds one key's latest entry. Its lock makes threads that want the same shader wait for one compilation.
struct Compiler::Shelf {
  std::mutex mutex;
  std::shared_ptr<const Entry> entry;
};

struct Compiler::Input {
  const Shader& shader;
  Stages stage;
  std::span<const Define> defines;
  std::span<const Constant> constants;
  SourceFile file{};
  std::string folder{};
  std::uint64_t hash = 0;
  /// All that a translation depends on but the contents of files, so that an edit replaces the old entry.
  std::string key{};
};

std::string name_of(const Shader& shader) {
  if (!shader.path.empty()) {
    return shader.path;
  }
  return shader.language == Shader::Language::spirv ? "<spirv>" : "<source>";
}

Compiler::Compiler(CompilerOptions options) : options_(std::move(options)), disk_(options_.cache_directory) {
  for (std::string& path : options_.paths) {
    path = absolute_path(path);
  }
}

Result<Compiler::Input> Compiler::read(const StageSource& stage, const ProgramSource& source,
                                       Dependencies& seen) const {
  const Shader& shader = *stage.shader;
  Input input{shader, stage.stage, source.defines, source.constants, {name_of(shader), shader.code}, source.folder};
  if (stage.built_in) {
    input.defines = {};
    input.constants = {};
  }
  if (shader.code.empty()) {
    if (shader.path.find_first_of("\r\n") != std::string::npos) {
      return fail(ErrorCode::shader_not_found,
                  "a shader's path has several lines; give source text as Shader::glsl(text) or Shader::hlsl(text)");
    }
    std::vector<std::string> folders = options_.paths;
    folders.insert(folders.begin(), input.folder);
    std::optional<SourceFile> file = find_file(shader.path, folders, seen);
    if (!file) {
      return fail(ErrorCode::shader_not_found, "the shader '{}' cannot be read from {}", shader.path,
                  quoted_list(folders));
    }
    input.file = std::move(*file);
    input.folder = folder_of(input.file.path);
  }
  input.hash = hash_bytes(input.file.bytes);
  input.key =
      fmt::format("{} {} {} {} {} {} {}", cache_version, translator_version(), optimiser_version(), options_.target,
                  index_of(stage.stage), index_of(shader.language), shader.code.empty() ? 0 : input.hash);
  add_to_key(input.key, input.file.path);
  add_to_key(input.key, shader.entry);
  if (shader.code.empty() || shader.code.find("include") != std::string::npos) {
    add_to_key(input.key, input.folder);
    add_to_key(input.key, quoted_list(options_.paths));
  }
  for (const Define& define : input.defines) {
    add_to_key(input.key, define.name);
    add_to_key(input.key, define.value);
  }
  return input;
}

Compiler::Found Compiler::cached(const std::string& key, const Input& input, bool on_disk, Dependencies& seen,
                                 const std::function<Status(Entry&)>& make) {
  std::shared_ptr<Shelf> shelf;
  {
    const std::lock_guard lock(mutex_);
    if (shelves_.size() >= most_shelves) {
      shelves_.clear();
    }
    shelf = shelves_.try_emplace(key, std::make_shared<Shelf>()).first->second;
  }
  const std::lock_guard lock(shelf->mutex);
  if (const auto bytes = on_disk && !shelf->entry ? disk_.load(cache_kind, key) : std::nullopt) {
    shelf->entry = std::make_shared<Entry>(Entry::decode(*bytes));
  }
  if (shelf->entry && shelf->entry->is_current(input.hash)) {
    seen.insert(seen.end(), shelf->entry->includes.begin(), shelf->entry->includes.end());
    return shelf->entry;
  }
  auto entry = std::make_shared<Entry>(Entry{.source_hash = input.hash});
  Status made = make(*entry);
  seen.insert(seen.end(), entry->includes.begin(), entry->includes.end());
  WEFT_TRY(std::move(made));
  if (on_disk) {
    std::call_once(trimmed_, [this] { disk_.trim(cache_kind, most_cache_bytes); });
    disk_.save(cache_kind, key, entry->encode());
  }
  return shelf->entry = std::move(entry);
}

Compiler::Found Compiler::translated(const Input& input, Dependencies& seen) {
  return cached(input.key, input, false, seen, [&](Entry& entry) -> Status {
    const std::string& bytes = input.file.bytes;
    if (input.shader.language == Shader::Language::spirv) {
      if (bytes.size() % 4 != 0) {
        return fail(ErrorCode::invalid_spirv, "its {} bytes are not whole words of SPIR-V", bytes.size());
      }
      entry.code.spirv = words_of(bytes);
      return validate(entry.code.spirv);
    }
    ++translations_;
    const Translation source{.file = input.file,
                             .hlsl = input.shader.language == Shader::Language::hlsl,
                             .stage = input.stage,
                             .entry = input.shader.entry.empty() ? "main" : input.shader.entry,
                             .defines = input.defines,
                             .folder = input.folder,
                             .include_paths = options_.paths,
                             .target = options_.target};
    WEFT_TRY_SET(entry.code.spirv, translate(source, entry.includes));
    return {};
  });
}

Compiler::Found Compiler::specialised(const Input& input, Dependencies& seen) {
  std::string key = input.key + " constants";
  for (const Constant& constant : input.constants) {
    add_to_key(key, fmt::format("{} {} {}", constant.name, index_of(constant.scalar), constant.bits));
  }
  return cached(key, input, true, seen, [&](Entry& entry) -> Status {
    WEFT_TRY_SET(const auto plain, translated(input, entry.includes));
    const Shader::Language language = input.shader.language;
    const std::string entry_point = language == Shader::Language::spirv ? input.shader.entry : "";
    WEFT_TRY_SET(entry.code, specialise(plain->code.spirv, input.stage, entry_point, input.constants,
                                        language == Shader::Language::hlsl));
    return {};
  });
}

Result<Program> Compiler::compile(const ProgramSource& source, Dependencies& seen) {
  std::vector<Reflection> stages;
  std::vector<std::string> declared;
  std::vector<std::string> constants;
  for (const StageSource& stage : source.stages) {
    WEFT_TRY_SET(const Input input, read(stage, source, seen));
    const auto located = [&](Error error) { return in_file(input.file.path, std::move(error)); };
    WEFT_TRY_SET(const auto entry, specialised(input, seen).map_error(located));
    WEFT_TRY_SET(stages.emplace_back(), reflect(entry->code.spirv, stage.stage).map_error(located));
    declared.insert(declared.end(), entry->code.slot_names.begin(), entry->code.slot_names.end());
    for (const std::string& name : entry->code.constant_names) {
      add_name(constants, name);
    }
  }
  const std::string name = name_of(*source.stages.back().shader);
  for (const Constant& constant : source.constants) {
    if (std::ranges::find(constants, constant.name) == constants.end()) {
      return fail(ErrorCode::pipeline_mismatch, "{}: there is no specialisation constant '{}'; the shaders have {}",
                  name, constant.name, quoted_list(constants));
    }
  }
  Result<Program> program =
      link(std::move(stages), declared, {options_.push_constant_bytes, source.points}).map_error([&](Error error) {
        return in_file(name, std::move(error));
      });
  for (std::size_t i = 0; program && i < source.stages.size(); ++i) {
    program->modules[i].bytecode = source.stages[i].shader->bytecode;
  }
  return program;
}

}  // namespace weft::shader
