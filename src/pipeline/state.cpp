#include "pipeline/state.hpp"

#include "base/failure.hpp"

namespace weft::detail {

LivePipeline::LivePipeline(Workshop& workshop, Registry& registry, Recipe recipe)
    : workshop_(workshop),
      registry_(registry),
      recipe_(std::make_shared<Recipe>(std::move(recipe))),
      first_build_(std::make_shared<Task>([this] { attempt(); })) {
  workshop_.workers.submit(first_build_);
  const std::lock_guard lock(registry_.mutex);
  registry_.pipelines.insert(this);
}

LivePipeline::~LivePipeline() {
  {
    const std::lock_guard lock(registry_.mutex);
    registry_.pipelines.erase(this);
  }
  first_build_->cancel();
  for (const std::shared_ptr<Task>& task : tasks_) {
    task->cancel();
  }
}

std::shared_ptr<Task> LivePipeline::start(std::function<void()> work) {
  auto task = std::make_shared<Task>(std::move(work));
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(tasks_, [](const std::shared_ptr<Task>& known) { return known->done(); });
    tasks_.push_back(task);
  }
  workshop_.workers.submit(task);
  return task;
}

Rebuilt LivePipeline::attempt() {
  shader::Dependencies files;
  Result<std::shared_ptr<const Compiled>> made = Compiled::make(workshop_, recipe_, files);
  // A frame that takes up the new build must not wait for the variants that it draws with.
  if (const std::shared_ptr<const Compiled> old = current()) {
    for (const Variant& variant : old->built_variants()) {
      made = made.and_then([&](const auto& build) { return build->variant(variant).map([&](auto) { return build; }); });
    }
  }
  const std::lock_guard lock(mutex_);
  ++attempts_;
  files_ = std::move(files);
  if (!made) {
    error_ = std::move(made.error());
    return {.error = error_};
  }
  error_.reset();
  publish(made->get());
  return {.replaced = std::exchange(current_, *made), .name = (*made)->name};
}

const Build* LivePipeline::await_build() const {
  first_build_->finish();
  return current().get();
}

Status LivePipeline::status() const {
  first_build_->finish();
  const std::lock_guard lock(mutex_);
  return current_ ? Status() : Failure(*error_);
}

std::shared_ptr<const Compiled> LivePipeline::current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void LivePipeline::prepare(const Variant& variant) {
  if (const std::shared_ptr<const Compiled> build = current(); build && build->find(variant) != nullptr) {
    return;
  }
  start([this, variant] {
    first_build_->finish();
    if (const std::shared_ptr<const Compiled> build = current()) {
      if (const auto built = build->variant(variant); !built) {
        workshop_.device.log(Severity::warning, built.error().text());
      }
    }
  });
}

shader::Dependencies LivePipeline::files() const {
  const std::lock_guard lock(mutex_);
  return files_;
}

std::optional<Error> LivePipeline::rebuild_error() const {
  const std::lock_guard lock(mutex_);
  return attempts_ > 1 ? error_ : std::nullopt;
}

std::shared_ptr<Task> LivePipeline::rebuild(std::shared_ptr<Rebuilt> outcome) {
  return start([this, outcome = std::move(outcome)] { *outcome = attempt(); });
}

}  // namespace weft::detail
