#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <initializer_list>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "base/numbers.hpp"
#include "support/result_matchers.hpp"
#include "weft/plan.hpp"
#include "weft/verify.hpp"

namespace weft::test {

inline constexpr std::uint64_t mib = std::uint64_t{1} << 20U;
inline constexpr ImageShape color_shape{.size = {64, 64}, .format = Format::rgba8_unorm};
inline constexpr ImageShape depth_shape{.size = {64, 64}, .format = Format::d32_float};

constexpr ImageShape with(ImageShape shape, std::uint32_t mips, std::uint32_t layers, std::uint16_t samples = 1) {
  shape.mips = mips;
  shape.layers = layers;
  shape.samples = samples;
  return shape;
}

/// A use of a handle, which a write advances.
inline UseDecl use(Version& handle, Access access, Range range = {}, std::uint8_t detail = 0) {
  const UseDecl declared{handle, range, access, detail};
  handle.bits += writes(access) ? Version::step : 0;
  return declared;
}

inline Label label(std::string_view name, std::source_location where) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a label keeps the size.
  return {name.data(), count_of(name), Label::no_group, where};
}

/// A frame's arrays, open to any mistake, and its plan. Names must outlive it.
class PlanningTest : public testing::Test {
 public:
  using Where = std::source_location;

  Version add(std::string_view name, const ResourceDecl& resource, Where where = Where::current()) {
    resources.push_back(resource);
    resource_labels.push_back(label(name, where));
    return Version::of(count_of(resources) - 1, 0);
  }
  Version image(std::string_view name, const ImageShape& shape = color_shape, ResourceFlags flags = {},
                Where where = Where::current()) {
    return add(name, {.shape = shape, .flags = flags}, where);
  }
  Version buffer(std::string_view name, std::uint64_t bytes = 256, ResourceFlags flags = {}) {
    return add(name, {.bytes = bytes, .kind = ResourceKind::buffer, .flags = flags});
  }
  Version placeholder(std::string_view name) { return add(name, {.flags = ResourceFlags::placeholder}); }
  ResourceDecl& declared(Version handle) { return resources[handle.resource()]; }

  void pass(std::string_view name, PassKind kind, const std::vector<UseDecl>& mentions, PassFlags flags = {},
            Where where = Where::current()) {
    uses.insert(uses.end(), mentions.begin(), mentions.end());
    passes.push_back({count_of(uses), kind, flags});
    pass_labels.push_back(label(name, where));
  }
  void compute(std::string_view name, const std::vector<UseDecl>& mentions, PassFlags flags = {},
               Where where = Where::current()) {
    pass(name, PassKind::compute, mentions, flags, where);
  }
  void raster(std::string_view name, const std::vector<UseDecl>& mentions, PassFlags flags = {}) {
    pass(name, PassKind::raster, mentions, flags);
  }
  /// A pass that is never culled.
  void sink(std::string_view name, const std::vector<UseDecl>& mentions, Where where = Where::current()) {
    compute(name, mentions, PassFlags::side_effect, where);
  }
  void drop_passes() {
    passes.clear();
    pass_labels.clear();
    uses.clear();
  }

  [[nodiscard]] Structure frame() const { return {resources, passes, uses, resource_labels, pass_labels, {}}; }
  Status try_plan() { return planner.plan(frame(), device, options, plan); }

  /// Whether the frame has a plan that the verifier accepts.
  testing::AssertionResult plans() {
    if (auto planned = is_ok(try_plan()); !planned) {
      return planned;
    }
    const std::vector<Violation> violations = verify(frame(), device, plan);
    return violations.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << violations[0].message;
  }

  /// Such as "a b | c [compute] d [graphics] e": the passes, with a bar between steps and each later batch's queue.
  [[nodiscard]] std::string outline() const {
    std::string text;
    for (const Batch& batch : plan.batches) {
      text += &batch == plan.batches.data() ? "" : " [" + std::string(to_string(batch.queue)) + "]";
      const char* bar = "";
      for (const Step& step : batch.steps.of(plan.steps)) {
        for (const PlannedPass& planned : step.passes.of(plan.passes)) {
          text += (&planned == &plan.passes[step.passes.first] ? bar : "") + (" " + frame().pass_name(planned.pass));
          bar = " |";
        }
      }
    }
    return text.empty() ? text : text.substr(1);
  }

  [[nodiscard]] const PlannedResource& planned(Version handle) const { return plan.resources[handle.resource()]; }
  [[nodiscard]] std::vector<Barrier> barriers_on(Version handle) const {
    std::vector<Barrier> found = plan.barriers;
    std::erase_if(found, [&](const Barrier& barrier) { return barrier.resource != handle.resource(); });
    return found;
  }

  std::vector<ResourceDecl> resources;
  std::vector<PassDecl> passes;
  std::vector<UseDecl> uses;
  std::vector<Label> resource_labels;
  std::vector<Label> pass_labels;
  DeviceModel device;
  PlanOptions options;
  Planner planner;
  Plan plan;
};

}  // namespace weft::test
