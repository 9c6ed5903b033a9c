#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "d3d12/states.hpp"

// A plan's barriers as Direct3D needs them, as plain data. Command lists follow no states, so that they can be kept
// and recorded side by side: all that is known here rests on four rules.
//
// - An imported image enters and leaves in the state of its layout, and a window's image in the common state.
// - A transient image enters in its resting state, and returns to that before anything else gets its memory.
// - Each batch finds every buffer in the common state, since buffers decay after `ExecuteCommandLists`.
// - The graphics queue hands an image to another queue in a state that both know, and takes it back so.

namespace weft::d3d12 {

/// One thing to do to one resource.
struct Change {
  enum class Kind : std::uint8_t {
    transition,
    unordered,  ///< A UAV barrier; without a resource, on all.
    activate,   ///< An aliasing barrier to the resource, which is in `before`.
    discard,    ///< Of the whole resource.
    /// A write follows another in the state `before`. Direct3D orders those by itself, so this takes no call.
    in_order,
    /// A transition to the common state for good. Reads then promote the image, on any queue.
    release,
  };

  Kind kind = Kind::transition;
  std::uint32_t resource = no_index;
  States before = common_state;
  States after = common_state;
  std::uint32_t subresource = D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES;
};

/// What is done at one place in a frame, in this order.
struct Call {
  std::span<const Change> retirements{};  ///< Transients whose lives are over come to rest.
  std::span<const Change> activations{};
  std::span<const Change> discards{};
  std::span<const Change> others{};
};

/// What the object behind one of a frame's resources is.
struct ResourceFacts {
  D3D12_RESOURCE_FLAGS flags = D3D12_RESOURCE_FLAG_NONE;
  /// The first of the frame's resources that is the same object. It counts only for buffers.
  std::uint32_t object = 0;
  bool fixed_state = false;  ///< It lies in an upload or a readback heap.
  bool released = false;     ///< It is a `Texture`, which later frames read without declaring it.
};

/// The facts about a resource that is an object of its own, made by Weft.
ResourceFacts usual_facts(const Structure& frame, const Plan& plan, std::uint32_t resource);

class BarrierSchedule {
 public:
  BarrierSchedule();
  BarrierSchedule(const BarrierSchedule&) = delete;
  BarrierSchedule(BarrierSchedule&&) = delete;
  BarrierSchedule& operator=(const BarrierSchedule&) = delete;
  BarrierSchedule& operator=(BarrierSchedule&&) = delete;
  ~BarrierSchedule();

  /// Replaces its contents. `facts` has one entry for each resource, or none for the usual ones. The plan is for a
  /// device without `DeviceModel::shared_image_states`.
  Status build(const Structure& frame, const Plan& plan, std::span<const ResourceFacts> facts = {});

  // The numbers of its calls. A step that has no barriers in the plan has nothing to do here either.
  [[nodiscard]] static std::uint32_t step(std::uint32_t index) { return index; }
  [[nodiscard]] std::uint32_t batch_start(std::uint32_t batch) const { return steps_ + 2 * batch; }
  [[nodiscard]] std::uint32_t batch_end(std::uint32_t batch) const { return batch_start(batch) + 1; }
  /// Between a scope's last pass and its resolves.
  [[nodiscard]] std::uint32_t scope_end(std::uint32_t scope) const { return batch_start(batches_) + scope; }

  [[nodiscard]] std::uint32_t call_count() const { return calls_; }
  [[nodiscard]] Call call(std::uint32_t number) const;

 private:
  class Builder;
  std::unique_ptr<Builder> builder_;
  std::uint32_t steps_ = 0;
  std::uint32_t batches_ = 0;
  std::uint32_t calls_ = 0;
  std::vector<Change> changes_;
  /// Where each of the four parts of each call starts in `changes_`.
  std::vector<std::uint32_t> starts_;
};

}  // namespace weft::d3d12
