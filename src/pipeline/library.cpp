#include "pipeline/library.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include "base/failure.hpp"
#include "pipeline/state.hpp"

namespace weft::detail {
namespace {

constexpr std::string_view driver_cache_kind = "pipelines";
/// A driver's cache keeps every pipeline that it has seen. Beyond this, it starts again.
constexpr std::uint64_t most_driver_cache_bytes = std::uint64_t{256} << 20U;
constexpr std::chrono::milliseconds watch_interval(100);

/// A number for each file.
using FileMarks = std::map<std::string, std::uint64_t>;

shader::CompilerOptions compiler_options(const rhi::Device& device, const GpuOptions& options) {
  return {.paths = options.shader_paths,
          .cache_directory = options.cache_directory ? *options.cache_directory : shader::default_cache_directory(),
          .target = device.traits().shader_target,
          .push_constant_bytes = device.info().limits.push_constant_bytes};
}

}  // namespace

struct PipelineLibrary::Shared {
  Shared(rhi::Device& device, const GpuOptions& options, Retire retire_build)
      : workshop{device, shader::Compiler(compiler_options(device, options))}, retire(std::move(retire_build)) {}

  /// Gives each file that a pipeline depends on its mark. Files are touched without the registry's lock.
  FileMarks mark_files(std::uint64_t (*mark)(const std::string&)) {
    FileMarks marks;
    {
      const std::lock_guard lock(registry.mutex);
      for (const LivePipeline* pipeline : registry.pipelines) {
        for (shader::Dependency& file : pipeline->files()) {
          marks.emplace(std::move(file.path), 0);
        }
      }
    }
    for (auto& [path, value] : marks) {
      value = mark(path);
    }
    return marks;
  }

  /// A build that is under way may have read a file before it changed.
  void finish_first_builds() {
    std::vector<std::shared_ptr<Task>> tasks;
    {
      const std::lock_guard lock(registry.mutex);
      for (const LivePipeline* pipeline : registry.pipelines) {
        tasks.push_back(pipeline->first_build());
      }
    }
    for (const std::shared_ptr<Task>& task : tasks) {
      task->finish();
    }
  }

  /// Rebuilds side by side the pipelines whose files have changed.
  std::vector<std::shared_ptr<Rebuilt>> rebuild_changed() {
    const std::lock_guard one_at_a_time(reloading);
    const FileMarks hashes = mark_files(shader::hash_file);
    const auto changed = [&](const shader::Dependency& file) {
      const auto now = hashes.find(file.path);
      return now != hashes.end() && now->second != file.hash;
    };
    std::vector<std::shared_ptr<Rebuilt>> outcomes;
    std::vector<std::shared_ptr<Task>> tasks;
    {
      const std::lock_guard lock(registry.mutex);
      for (LivePipeline* pipeline : registry.pipelines) {
        if (std::ranges::any_of(pipeline->files(), changed)) {
          tasks.push_back(pipeline->rebuild(outcomes.emplace_back(std::make_shared<Rebuilt>())));
        }
      }
    }
    for (const std::shared_ptr<Task>& task : tasks) {
      task->try_run();
    }
    for (const std::shared_ptr<Task>& task : tasks) {
      task->finish();
    }
    return outcomes;
  }

  void reload() {
    finish_first_builds();
    for (const std::shared_ptr<Rebuilt>& outcome : rebuild_changed()) {
      if (outcome->error) {
        workshop.device.log(Severity::error, outcome->error->text());
      } else if (!outcome->name.empty()) {
        workshop.device.log(Severity::info, fmt::format("reloaded {}", outcome->name));
      }
      if (outcome->replaced) {
        retire(as_retirable(std::move(outcome->replaced)));
      }
    }
  }

  /// Reloads once the files have changed and then stood still, since an editor may save in several steps.
  void watch() {
    FileMarks reloaded;
    FileMarks before;
    std::unique_lock lock(watch_mutex);
    while (!stop_signal.wait_for(lock, watch_interval, [this] { return stopping; })) {
      lock.unlock();
      FileMarks now = mark_files(shader::stamp_file);
      if (now == before && now != reloaded) {
        reload();
        reloaded = now;
      }
      before = std::move(now);
      lock.lock();
    }
  }

  Workshop workshop;
  Retire retire;
  Registry registry;
  std::uint64_t loaded_cache_hash = 0;
  std::mutex reloading;
  std::mutex watch_mutex;
  std::condition_variable stop_signal;
  bool stopping = false;
  std::thread watcher;
};

PipelineLibrary::PipelineLibrary(rhi::Device& device, const GpuOptions& options, Retire retire)
    : shared_(std::make_unique<Shared>(device, options, std::move(retire))) {
  if (const auto bytes = shared_->workshop.compiler.disk().load(driver_cache_kind, device.traits().cache_key)) {
    device.load_pipeline_cache(std::as_bytes(std::span(*bytes)));
    shared_->loaded_cache_hash = shader::hash_bytes(*bytes);
  }
  if (options.hot_reload) {
    shared_->watcher = std::thread([shared = shared_.get()] { shared->watch(); });
  }
}

PipelineLibrary::~PipelineLibrary() {
  stop_watching();
  Workshop& workshop = shared_->workshop;
  if (workshop.pipelines_built == 0) {
    return;
  }
  const std::vector<std::byte> saved = workshop.device.save_pipeline_cache();
  const std::string_view bytes(reinterpret_cast<const char*>(saved.data()), saved.size());
  if (!bytes.empty() && shader::hash_bytes(bytes) != shared_->loaded_cache_hash) {
    workshop.compiler.disk().save(driver_cache_kind, workshop.device.traits().cache_key, bytes);
    workshop.compiler.disk().trim(driver_cache_kind, most_driver_cache_bytes);
  }
}

std::unique_ptr<PipelineState> PipelineLibrary::create(PipelineDesc desc, std::source_location where) {
  return std::make_unique<LivePipeline>(shared_->workshop, shared_->registry, Recipe{std::move(desc), {}, where});
}

std::unique_ptr<PipelineState> PipelineLibrary::create(KernelDesc desc, std::source_location where) {
  Recipe recipe{
      {.defines = std::move(desc.defines), .constants = std::move(desc.constants)}, std::move(desc.shader), where};
  return std::make_unique<LivePipeline>(shared_->workshop, shared_->registry, std::move(recipe));
}

Status PipelineLibrary::reload() {
  shared_->reload();
  // The watcher may have met the error first, so this asks what still stands.
  const std::lock_guard lock(shared_->registry.mutex);
  for (const LivePipeline* pipeline : shared_->registry.pipelines) {
    if (std::optional<Error> error = pipeline->rebuild_error()) {
      return Failure(std::move(*error));
    }
  }
  return {};
}

void PipelineLibrary::stop_watching() {
  {
    const std::lock_guard lock(shared_->watch_mutex);
    shared_->stopping = true;
  }
  shared_->stop_signal.notify_all();
  if (shared_->watcher.joinable()) {
    shared_->watcher.join();
  }
}

void PipelineLibrary::count(GpuStats& stats) const {
  stats.shaders_compiled = shared_->workshop.compiler.translations();
  stats.pipelines_built = shared_->workshop.pipelines_built;
}

}  // namespace weft::detail
