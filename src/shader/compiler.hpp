#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "shader/files.hpp"
#include "shader/program.hpp"
#include "weft/pipeline.hpp"

namespace weft::shader {

struct CompilerOptions {
  std::vector<std::string> paths{};  ///< Where files and includes are looked for.
  std::string cache_directory{};     ///< If empty, results are kept in memory only.
  std::uint32_t target = 13;         ///< As `rhi::Traits::shader_target`.
  std::uint32_t push_constant_bytes = 128;
};

struct StageSource {
  Stages stage = Stages::none;
  const Shader* shader = nullptr;
  bool built_in = false;  ///< It is Weft's own, so the user's defines and constants do not reach it.
};

struct ProgramSource {
  std::vector<StageSource> stages{};  ///< At least one, in pipeline order.
  std::span<const Define> defines{};
  std::span<const Constant> constants{};
  bool points = false;                     ///< The pipeline draws points.
  std::string folder = absolute_path({});  ///< Where files are looked for first.
};

/// What a shader is called in messages.
std::string name_of(const Shader& shader);

/// Turns shaders into programs, and keeps each stage's SPIR-V in memory and on disk. Any thread may use it.
class Compiler {
 public:
  explicit Compiler(CompilerOptions options);

  /// `seen` gains every file that the result depends on, also when that is a failure.
  Result<Program> compile(const ProgramSource& source, Dependencies& seen);

  /// How many times source text was translated, since no cache had the result.
  [[nodiscard]] std::uint64_t translations() const { return translations_; }
  [[nodiscard]] const DiskCache& disk() const { return disk_; }

 private:
  struct Entry;
  struct Shelf;
  struct Input;
  using Found = Result<std::shared_ptr<const Entry>>;

  Result<Input> read(const StageSource& stage, const ProgramSource& source, Dependencies& seen) const;
  Found translated(const Input& input, Dependencies& seen);
  Found specialised(const Input& input, Dependencies& seen);
  /// The entry for `key` if its files are unchanged; otherwise `make` fills a new one.
  Found cached(const std::string& key, const Input& input, bool on_disk, Dependencies& seen,
               const std::function<Status(Entry&)>& make);

  CompilerOptions options_;
  DiskCache disk_;
  std::once_flag trimmed_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Shelf>> shelves_;
  std::atomic<std::uint64_t> translations_ = 0;
};

}  // namespace weft::shader
