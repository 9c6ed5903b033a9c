#include <fmt/core.h>

#include "base/numbers.hpp"
#include "inspect/text.hpp"
#include "weft/frame_file.hpp"

namespace weft {
namespace {

using namespace inspect;

/// A JSON array that grows. With `lines`, each item has a line of its own.
class Array {
 public:
  explicit Array(bool lines = true) : lines_(lines) {}

  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(text_.empty() ? "" : ",").append(lines_ ? "\n  " : text_.empty() ? "" : " ");
    text_ += fmt::format(format, std::forward<Args>(args)...);
  }
  [[nodiscard]] std::string text() const { return fmt::format("[{}]", text_); }

 private:
  bool lines_;
  std::string text_;
};

std::vector<std::string> json_strings(std::vector<std::string> names) {
  for (std::string& name : names) {
    name = json_string(name);
  }
  return names;
}

class PlanWriter {
 public:
  PlanWriter(const Structure& frame, const Plan& plan)
      : frame_(frame),
        plan_(plan),
        pass_names_(json_strings(pass_identities(frame))),
        resource_names_(json_strings(resource_identities(frame))) {}

  [[nodiscard]] std::string text(std::string_view more) const {
    Array passes;
    Array batches;
    for (std::uint32_t batch = 0; batch < plan_.batches.size(); ++batch) {
      add_batch(batch, passes, batches);
    }
    Array culled(false);
    for (const std::uint32_t pass : plan_.culled) {
      culled.add("{}", pass_names_[pass]);
    }
    Array resources;
    for (std::size_t i = 0; i < plan_.resources.size(); ++i) {
      if (const PlannedResource& placed = plan_.resources[i]; placed.heap != no_index) {
        resources.add(R"({{"name": {}, "heap": {}, "offset": {}, "bytes": {}}})", resource_names_[i], placed.heap,
                      placed.offset, placed.bytes);
      }
    }
    Array heaps(false);
    for (const Heap& heap : plan_.heaps) {
      heaps.add("{}", heap.bytes);
    }
    return fmt::format(
        "{{\"passes\": {},\n \"batches\": {},\n \"culled\": {},\n \"resources\": {},\n \"heaps\": {},\n"
        " \"barrier_calls\": {},\n \"transient_bytes\": {}{}{}}}\n",
        passes.text(), batches.text(), culled.text(), resources.text(), heaps.text(), plan_.barrier_calls(),
        plan_.transient_bytes(), more.empty() ? "" : ",\n ", more);
  }

 private:
  void add_batch(std::uint32_t index, Array& passes, Array& batches) const {
    const Batch& batch = plan_.batches[index];
    Array barriers(false);
    for (const Step& step : batch.steps.of(plan_.steps)) {
      for (const Barrier& barrier : step.barriers.of(plan_.barriers)) {
        add_barrier(barrier, barriers);
      }
      for (const PlannedPass& pass : step.passes.of(plan_.passes)) {
        passes.add(R"({{"name": {}, "queue": "{}", "batch": {}, "scope": {}, "barriers": {}}})", pass_names_[pass.pass],
                   to_string(batch.queue), index, pass.scope == no_index ? "null" : std::to_string(pass.scope),
                   barriers.text());
        barriers = Array(false);
      }
    }
    Array waits(false);
    for (const std::uint32_t wait : batch.waits) {
      if (wait != no_index) {
        waits.add("{}", wait);
      }
    }
    batches.add(R"({{"queue": "{}", "waits": {}, "final_barriers": {}}})", to_string(batch.queue), waits.text(),
                barriers.text());
  }

  void add_barrier(const Barrier& barrier, Array& barriers) const {
    std::string subject = "null";
    if (barrier.resource != no_index) {
      subject = resource_names_[barrier.resource];
      if (const Range range = barrier.range; frame_.resources[barrier.resource].kind == ResourceKind::image) {
        subject += fmt::format(R"(, "mips": [{}, {}], "layers": [{}, {}])", range.first_mip, range.mip_count,
                               range.first_layer, range.layer_count);
      }
    }
    if (barrier.from != barrier.to) {
      subject += fmt::format(R"(, "from": "{}", "to": "{}")", to_string(barrier.from), to_string(barrier.to));
    }
    barriers.add(R"({{"resource": {}{}, "before": {}, "after": {}}})", subject,
                 barrier.first_use ? R"(, "first_use": true)" : "", side(barrier.before, barrier.before_use),
                 side(barrier.after, barrier.after_use));
  }

  [[nodiscard]] std::string side(const SyncState& state, std::uint32_t use) const {
    return fmt::format(R"({{"pass": {}, "accesses": {}, "stages": {}, "layout": "{}"}})",
                       use == no_index ? std::string_view("null") : pass_names_[frame_.pass_of(use)],
                       json_set(index_of(state.accesses), access_names()),
                       json_set(index_of(state.stages), stage_names), layout_names[index_of(state.layout)]);
  }

  const Structure& frame_;
  const Plan& plan_;
  std::vector<std::string> pass_names_;
  std::vector<std::string> resource_names_;
};

}  // namespace

std::string plan_json(const Structure& frame, const Plan& plan, std::string_view more) {
  return PlanWriter(frame, plan).text(more);
}

}  // namespace weft
