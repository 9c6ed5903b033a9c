#pragma once

#include <array>
#include <span>
#include <vector>

#include "d3d12/resources.hpp"

namespace weft::d3d12 {

/// Changes as the arguments of Direct3D's calls.
class NativeBarriers {
 public:
  /// The barriers that come before the discards, the discards, and the barriers after them.
  struct Place {
    Slice early{};
    Slice discards{};
    Slice late{};
  };

  void clear();
  /// `objects` is indexed by the changes' resources.
  Place add(const Call& call, std::span<const Backing* const> objects, Queue queue);

  void issue(ID3D12GraphicsCommandList& list, const Place& place) const {
    if (place.early.count != 0) {
      list.ResourceBarrier(place.early.count, &barriers_[place.early.first]);
    }
    for (ID3D12Resource* discarded : place.discards.of(discards_)) {
      list.DiscardResource(discarded, nullptr);
    }
    if (place.late.count != 0) {
      list.ResourceBarrier(place.late.count, &barriers_[place.late.first]);
    }
  }

 private:
  void append(std::span<const Change> changes, std::span<const Backing* const> objects, Queue queue);
  void append(const Change& change, const Backing* object);

  std::vector<D3D12_RESOURCE_BARRIER> barriers_;
  std::vector<ID3D12Resource*> discards_;
  std::vector<Change> substitutes_;
};

struct LoweredTarget {
  const NativeView* view = nullptr;
  bool cleared = false;
  const NativeImage* resolve = nullptr;
  Range resolve_range{};
  /// The user places that image's barriers, so it is in the state of a target before and after the resolve.
  bool manual_source = false;
  bool manual_resolve = false;
};

struct LoweredScope {
  std::array<D3D12_CPU_DESCRIPTOR_HANDLE, limits::color_targets + 1> handles{};
  Slice targets{};
  std::uint32_t colors = 0;
  bool resolves = false;
  std::uint32_t end_call = 0;
  D3D12_VIEWPORT viewport{};
  D3D12_RECT area{};
};

class Lowering final : public rhi::LoweredPlan {
 public:
  using LoweredPlan::LoweredPlan;

  Status lower(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources) override;
  /// These barriers have no form in a plan. Microsoft's rules are checked on them instead, and `plan` comes back.
  [[nodiscard]] Result<Plan> raise(const Structure& frame, const Plan& plan) const override;

  [[nodiscard]] const BarrierSchedule& schedule() const { return schedule_; }
  [[nodiscard]] std::span<const Backing* const> objects() const { return objects_; }
  [[nodiscard]] const LoweredScope& scope(std::uint32_t index) const { return scopes_[index]; }
  [[nodiscard]] std::span<const LoweredTarget> targets(const LoweredScope& of) const { return of.targets.of(targets_); }
  void issue(ID3D12GraphicsCommandList& list, std::uint32_t call) const { barriers_.issue(list, places_[call]); }

 private:
  void find_facts(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources);
  void translate(const Plan& plan);
  Status lower_scopes(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources);

  BarrierSchedule schedule_;
  std::vector<const Backing*> objects_;
  std::vector<ResourceFacts> facts_;
  NativeBarriers barriers_;
  std::vector<NativeBarriers::Place> places_;  ///< One for each of the schedule's calls.
  std::vector<LoweredScope> scopes_;
  std::vector<LoweredTarget> targets_;
};

inline D3D12_VIEWPORT native_viewport(Rect area, float min_depth, float max_depth) {
  return {static_cast<float>(area.x),
          static_cast<float>(area.y),
          static_cast<float>(area.width),
          static_cast<float>(area.height),
          min_depth,
          max_depth};
}

inline D3D12_RECT native_rect(Rect area) {
  return {area.x, area.y, area.x + static_cast<std::int32_t>(area.width),
          area.y + static_cast<std::int32_t>(area.height)};
}

}  // namespace weft::d3d12
