#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "random/sketch.hpp"
#include "verify/setting.hpp"

namespace weft::test {

using A = Access;
using L = Layout;
using S = Stage;
inline constexpr PassKind compute = PassKind::compute;
inline constexpr PassKind copy = PassKind::copy;
inline constexpr PassKind raster = PassKind::raster;

/// Takes one barrier out of a plan.
inline void remove_barrier(Plan& plan, std::uint32_t index) {
  plan.barriers.erase(plan.barriers.begin() + index);
  for (Step& step : plan.steps) {
    if (step.barriers.first > index) {
      --step.barriers.first;
    } else if (index < step.barriers.end()) {
      --step.barriers.count;
    }
  }
}

/// A frame and a plan that a test writes out, with no planner involved. Declare the frame, then add steps.
class HandPlan : public testing::Test, protected Sketch {
 protected:
  static constexpr ImageShape color{.size = {8, 8}, .format = Format::rgba8_unorm};
  static constexpr ImageShape depth{.size = {8, 8}, .format = Format::d32_float};
  static constexpr std::uint64_t room = 1U << 16U;

  static SyncState at(Access access, Stage stages, Layout layout = Layout::undefined) {
    return {bit(access), stages, layout};
  }
  /// An execution dependency's side.
  static SyncState at(Stage stages, Layout layout = Layout::undefined) { return {Accesses::none, stages, layout}; }

  [[nodiscard]] Barrier on(std::uint32_t resource, SyncState before, SyncState after, Range range = {}) const {
    return {resource, resolve(range, resources[resource].decl.shape), Queue::graphics, Queue::graphics, before, after};
  }
  [[nodiscard]] Barrier first(std::uint32_t resource, SyncState before, SyncState after, Range range = {}) const {
    Barrier barrier = on(resource, before, after, range);
    barrier.first_use = true;
    return barrier;
  }
  static Barrier global(SyncState before, SyncState after) { return {.before = before, .after = after}; }

  /// Later steps go to a new batch, which waits for these earlier ones.
  void batch(Queue queue, std::initializer_list<std::uint32_t> waits = {}) {
    if (plan.batches.empty()) {
      place_apart();
    }
    Batch& added = plan.batches.emplace_back(Batch{queue, {count_of(plan.steps), 0}});
    for (const std::uint32_t wait : waits) {
      added.waits[index_of(plan.batches[wait].queue)] = wait;
    }
  }

  void step(std::initializer_list<Barrier> barriers, std::initializer_list<std::uint32_t> running = {}) {
    if (plan.batches.empty()) {
      batch(Queue::graphics);
    }
    ++plan.batches.back().steps.count;
    plan.steps.push_back({{count_of(plan.barriers), count_of(barriers)}, {count_of(plan.passes), count_of(running)}});
    plan.barriers.insert(plan.barriers.end(), barriers);
    for (const std::uint32_t index : running) {
      plan.passes.push_back({index});
    }
  }

  /// Puts the last step's last `count` passes in one scope.
  void scope(std::initializer_list<Attachment> attachments, std::uint32_t count = 1) {
    const ImageShape& last = resources[std::rbegin(attachments)->resource].decl.shape;
    for (std::size_t index = plan.passes.size() - count; index < plan.passes.size(); ++index) {
      plan.passes[index].scope = count_of(plan.scopes);
    }
    plan.scopes.push_back({{count_of(plan.passes) - count, count},
                           {count_of(plan.attachments), count_of(attachments)},
                           info(last.format).depth,
                           last.samples,
                           last.size.width,
                           last.size.height});
    for (Attachment attachment : attachments) {
      attachment.range = attachment.resolve_range = mip(0).layers(0);
      plan.attachments.push_back(attachment);
    }
  }

  void promise(std::uint32_t resource, SyncState state) { plan.imports.push_back({resource, state, state}); }

  /// What the verifier finds in the plan, after `change` has been made to a copy.
  std::vector<Violation> violations(const std::function<void(Plan&)>& change = {}) {
    Plan changed = plan;
    if (change) {
      change(changed);
    }
    return verifier::verify_in(setting, Declared(*this).structure(), device, changed);
  }

  /// The kinds that it finds, in the enumeration's order; or "safe".
  std::string verdict(const std::function<void(Plan&)>& change = {}) {
    std::set<ViolationKind> kinds;
    for (const Violation& violation : violations(change)) {
      kinds.insert(violation.kind);
    }
    std::string text;
    for (const ViolationKind kind : kinds) {
      text.append(text.empty() ? "" : " ").append(to_string(kind));
    }
    return text.empty() ? "safe" : text;
  }

  std::string verdict_without(std::uint32_t barrier) {
    return verdict([barrier](Plan& changed) { remove_barrier(changed, barrier); });
  }

  DeviceModel device;
  Plan plan;
  verifier::Setting setting;

 private:
  /// Every transient gets bytes of its own in one heap, and every usage.
  void place_apart() {
    for (std::uint32_t index = 0; index < resources.size(); ++index) {
      const bool imported = any(resources[index].decl.flags, ResourceFlags::imported);
      const auto usage = static_cast<Usage>(index_of(Usage::memoryless) - 1);
      plan.resources.push_back({index, usage, false, imported ? no_index : 0, index * room, room});
    }
    plan.heaps.push_back({0, resources.size() * room, 256});
  }
};

}  // namespace weft::test
