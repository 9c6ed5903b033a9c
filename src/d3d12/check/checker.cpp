#include "d3d12/check/checker.hpp"

#include <mutex>
#include <utility>

#include "base/numbers.hpp"
#include "d3d12/check/model.hpp"
#include "d3d12/check/rules.hpp"

namespace weft::d3d12::check {

void Model::record(Rule rule, const Resource& resource, fmt::string_view format, fmt::format_args args) {
  constexpr std::size_t most = 64;
  const auto same = [&](const Finding& other) { return other.rule == rule && other.resource == resource.id; };
  if (findings.size() < most && std::ranges::none_of(findings, same)) {
    const std::string name =
        resource.name.empty() ? fmt::format("object {}", resource.id) : fmt::format("'{}'", resource.name);
    findings.push_back({rule, resource.id, pass, fmt::format("{} {}", name, fmt::vformat(format, args))});
  }
}

struct Checker::State {
  std::mutex mutex;
  Model model;
  /// What has finished before each queue's next work, and what the host has seen finish.
  std::array<Clock, queue_count> queues{};
  Clock host{};
  /// For each fence, what the values that the host has not seen yet stand for.
  std::unordered_map<Id, std::map<std::uint64_t, Clock>> signals{};
};

Checker::Checker(const Options& options) : state_(std::make_unique<State>()) { state_->model.options = options; }

Checker::~Checker() = default;

void Checker::add(const Heap& heap) {
  const std::scoped_lock lock(state_->mutex);
  Model& model = state_->model;
  if (const std::string_view reason = why_not_created(heap, model.options.heap_tier); !reason.empty()) {
    model.report(Rule::creation, {.id = heap.id}, "is a heap that {}", reason);
  }
  model.heaps.insert_or_assign(heap.id, TrackedHeap{heap});
}

void Checker::add(const Resource& resource) {
  const std::scoped_lock lock(state_->mutex);
  Model& model = state_->model;
  const auto heap = model.heaps.find(resource.heap);
  const bool placed = heap != model.heaps.end();
  if (const std::string_view reason = why_not_created(resource, placed ? &heap->second.desc : nullptr);
      !reason.empty()) {
    model.report(Rule::creation, resource, "{}", reason);
  } else if (resource.heap != 0 && !placed) {
    model.report(Rule::creation, resource, "lies in a heap that does not exist");
  }
  // A buffer starts in the common state, whatever it asks for.
  const bool common = resource.buffer && resource.type == HeapType::device;
  const Cell cell{.state = common ? States::common : resource.state, .initialised = !placed || !is_target(resource)};
  const std::size_t cells = std::size_t{resource.mips} * resource.layers * resource.planes;
  model.resources.insert_or_assign(resource.id, Tracked{resource, std::vector(cells, cell)});
}

void Checker::rename(Id resource, std::string_view name) {
  const std::scoped_lock lock(state_->mutex);
  if (Tracked* tracked = state_->model.find(resource)) {
    tracked->desc.name = name;
  }
}

void Checker::remove(Id object) {
  const std::scoped_lock lock(state_->mutex);
  Model& model = state_->model;
  if (const Tracked* tracked = model.find(object);
      tracked != nullptr && !(state_->host.covers(tracked->touched) && state_->host.covers(tracked->moved))) {
    model.report(Rule::released_in_use, tracked->desc, "is released while a queue may still be using it");
  }
  model.resources.erase(object);
  model.heaps.erase(object);
  state_->signals.erase(object);
}

void Checker::execute(Queue queue, std::span<const Commands* const> lists) {
  const std::scoped_lock lock(state_->mutex);
  Clock& finished = state_->queues[index_of(queue)];
  finished.merge(state_->host);
  follow(state_->model, queue, finished, lists);
  // Each call finishes and flushes all of its work before the queue's next one.
  finished.times[index_of(queue)] = state_->model.now;
}

void Checker::signal(Queue queue, Id fence, std::uint64_t value) {
  const std::scoped_lock lock(state_->mutex);
  state_->signals[fence][value] = state_->queues[index_of(queue)];
}

void Checker::wait(Queue queue, Id fence, std::uint64_t value) {
  const std::scoped_lock lock(state_->mutex);
  // A value between two signals proves the later one, but the earlier is all that is assumed.
  const auto& signals = state_->signals[fence];
  if (const auto later = signals.upper_bound(value); later != signals.begin()) {
    state_->queues[index_of(queue)].merge(std::prev(later)->second);
  }
}

void Checker::reached(Id fence, std::uint64_t value) {
  const std::scoped_lock lock(state_->mutex);
  auto& signals = state_->signals[fence];
  for (auto at = signals.begin(); at != signals.end() && at->first <= value; at = signals.erase(at)) {
    state_->host.merge(at->second);
  }
}

void Checker::idle() {
  const std::scoped_lock lock(state_->mutex);
  state_->host.times.fill(state_->model.now);
}

void Checker::present(Id resource) {
  const std::scoped_lock lock(state_->mutex);
  const Tracked* tracked = state_->model.find(resource);
  if (tracked != nullptr && tracked->cells.front().state != States::common) {
    state_->model.report(Rule::missing_state, tracked->desc, "is presented in {}",
                         name_of(tracked->cells.front().state));
  }
}

std::vector<Finding> Checker::take() {
  const std::scoped_lock lock(state_->mutex);
  return std::exchange(state_->model.findings, {});
}

}  // namespace weft::d3d12::check
