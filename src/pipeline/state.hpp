#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_set>
#include <vector>

#include "pipeline/compiled.hpp"

namespace weft::detail {

class LivePipeline;

/// The pipelines that exist. None is destroyed while the lock is held.
struct Registry {
  std::mutex mutex;
  std::unordered_set<LivePipeline*> pipelines;
};

/// What became of a rebuild.
struct Rebuilt {
  std::shared_ptr<const Compiled> replaced;
  std::optional<Error> error;
  std::string name;  ///< Of the new build, if there is one.
};

/// A pipeline with its latest build, and its work on other threads.
class LivePipeline final : public PipelineState {
 public:
  /// Starts the first build.
  LivePipeline(Workshop& workshop, Registry& registry, Recipe recipe);
  LivePipeline(const LivePipeline&) = delete;
  LivePipeline(LivePipeline&&) = delete;
  LivePipeline& operator=(const LivePipeline&) = delete;
  LivePipeline& operator=(LivePipeline&&) = delete;
  ~LivePipeline() override;

  [[nodiscard]] Status status() const override;
  /// The latest good build, without waiting.
  [[nodiscard]] std::shared_ptr<const Compiled> current() const;
  void prepare(const Variant& variant);

  /// The first build, which may have finished.
  [[nodiscard]] const std::shared_ptr<Task>& first_build() const { return first_build_; }
  /// The files that the last attempt looked at; none while the first is under way.
  [[nodiscard]] shader::Dependencies files() const;
  /// Why the last rebuild failed, if it did.
  [[nodiscard]] std::optional<Error> rebuild_error() const;
  /// Starts a rebuild, after the first build and any other rebuild have finished. It fills `outcome`.
  std::shared_ptr<Task> rebuild(std::shared_ptr<Rebuilt> outcome);

 private:
  [[nodiscard]] const Build* await_build() const override;
  std::shared_ptr<Task> start(std::function<void()> work);
  Rebuilt attempt();

  Workshop& workshop_;
  Registry& registry_;
  std::shared_ptr<const Recipe> recipe_;
  std::shared_ptr<Task> first_build_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Compiled> current_;
  std::optional<Error> error_;  ///< Of the last attempt.
  std::uint64_t attempts_ = 0;
  shader::Dependencies files_;
  std::vector<std::shared_ptr<Task>> tasks_;
};

}  // namespace weft::detail
