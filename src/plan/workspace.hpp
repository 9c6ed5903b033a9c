#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "plan/access_rules.hpp"
#include "plan/arrays.hpp"
#include "plan/pass_graph.hpp"
#include "weft/plan.hpp"

// What the phases hand to each other. A *cell* is a block of subresources that every use of the frame takes whole or
// not at all; most resources are one cell. A *touch* is all that one pass does to one cell.

namespace weft::planning {

/// A declared resource.
struct Resource {
  /// For a placeholder, its version `n` is version `n + version_offset` of `actual`, or `actual` is `no_index`.
  std::uint32_t actual = 0;
  std::uint32_t version_offset = 0;
  std::uint32_t final_version = ResourceDecl::any_version;
  Slice cells{};
  /// If some use takes a part of it, where its entries in `Workspace::cuts` begin: one for each mip and one more,
  /// which give the row of cells that begins there, then the same for layers and columns.
  std::uint32_t cuts = no_index;
  std::uint32_t subresources = 1;
  /// The accesses that its kind, its format and `allowed` permit.
  Accesses legal = Accesses::none;
  /// While passes are checked: the last pass to mention it, and its version before and after that pass.
  std::uint32_t last_pass = no_index;
  std::uint32_t version_before = 0;
  std::uint32_t version = 0;
  /// Of the passes that are kept: their accesses, and how many touches they have.
  Accesses used = Accesses::none;
  std::uint32_t touches = 0;
  Aspect aspect = Aspect::buffer;
  /// What all its touches have.
  Effect effect = Effect::none;
  /// `none` for a transient.
  ResourceFlags import = ResourceFlags::none;
  /// The queue whose order of steps decides what a transient may share memory with.
  Queue timeline = Queue::graphics;
  bool shared = false;
};

struct Touch {
  SyncState state{};
  std::uint32_t cell = 0;
  std::uint32_t resource = 0;
  std::uint32_t use = 0;  ///< The first that mentions the cell.
  Effect effect = Effect::none;
};

/// An attachment of one pass.
struct Target {
  Attachment attachment{};
  /// The touches that its use added: one for each cell, unless the pass also samples it.
  Slice touches{};
  std::uint32_t first_cell = 0;
};

/// A declared pass.
struct Pass {
  Slice touches{};
  /// The colour attachments in their order, then depth.
  Slice targets{};
  /// Passes that could share a rendering scope form a chain, named after its first. Those of one step do share it.
  std::uint32_t chain = 0;
  std::uint32_t chain_previous = no_index;
  std::uint32_t chain_next = no_index;
  /// The queue that it could move to.
  Queue second_queue = Queue::graphics;
};

/// The first and the last step that need a resource.
struct Lifetime {
  std::uint32_t first = no_index;
  std::uint32_t last = 0;

  void include(std::uint32_t step) {
    first = std::min(first, step);
    last = std::max(last, step);
  }
  friend bool operator==(Lifetime, Lifetime) = default;
};

/// Steps that run side by side, one run on each queue, with no dependency between the runs. Sections follow each
/// other. Steps are numbered through all of them, and within one the graphics queue's come last.
struct Section {
  std::array<Slice, queue_count> steps{};

  [[nodiscard]] const Slice& on(Queue queue) const { return steps[index_of(queue)]; }
  [[nodiscard]] bool forks() const { return on(Queue::compute).count + on(Queue::transfer).count > 0; }
};

/// The queues in the order of their runs within a section.
inline constexpr std::array<Queue, queue_count> section_order{Queue::compute, Queue::transfer, Queue::graphics};

/// Some bytes pass from one block of transients to another, within a frame or from one frame to the next.
struct Handover {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
};

/// The input, the output and everything in between. The arrays keep their storage from plan to plan.
struct Workspace {
  Structure frame{};
  DeviceModel* device = nullptr;
  PlanOptions options{};
  Plan* plan = nullptr;

  // From checking.
  std::vector<Resource> resources;
  std::vector<std::uint32_t> imports;
  std::vector<std::uint16_t> cuts;
  std::vector<Range> cells;
  std::vector<Pass> passes;
  std::vector<Touch> touches;  ///< The first `touch_count` are in use.
  std::uint32_t touch_count = 0;
  std::vector<Target> targets;
  bool versions_in_order = true;

  /// The order of declaration as far as the data allows; after culling, of the passes that are kept.
  std::vector<std::uint32_t> declared;

  // From finding footprints. Both have an entry for each resource, with no bytes unless it is in `transients`.
  std::vector<std::uint32_t> transients;
  std::vector<Footprint> footprints;
  std::vector<std::uint64_t> bytes;

  // From finding dependencies.
  PassGraph graph;
  /// The kept passes, each after those it waits for.
  std::vector<std::uint32_t> order;

  // From scheduling.
  std::vector<std::uint32_t> step_of;  ///< For each pass.
  std::uint32_t step_count = 0;
  std::vector<Section> sections;
  std::vector<Lifetime> lifetimes;  ///< For each resource.

  // From placing. A block is some transients that have one lifetime and lie next to each other.
  std::vector<std::uint32_t> block_of;  ///< For each resource.
  std::uint32_t block_count = 0;
  std::vector<Handover> handovers;

  /// For each step, its part of `Plan::passes`.
  std::vector<Slice> step_passes;

  /// Any phase may use this.
  CountingSort sorter;

  [[nodiscard]] std::span<Touch> touches_of(std::uint32_t pass) {
    return {touches.data() + passes[pass].touches.first, passes[pass].touches.count};
  }
  [[nodiscard]] std::span<const Target> targets_of(std::uint32_t pass) const {
    return passes[pass].targets.of(targets);
  }

  /// The version that a checked handle stands for, of a resource that is no placeholder.
  [[nodiscard]] Version actual(Version version) const {
    const Resource& named = resources[version.resource()];
    return Version::of(named.actual, version.number() + named.version_offset);
  }

  /// Calls `visit` with each cell of `range`, which a use names and which is spelled out.
  template <class Visit>
  void for_each_cell(std::uint32_t resource, Range range, Visit visit) const {
    const Resource& whole = resources[resource];
    if (whole.cuts == no_index) {
      visit(whole.cells.first);
      return;
    }
    const ImageShape& shape = frame.resources[resource].shape;
    const std::uint16_t* rows = &cuts[whole.cuts];
    const std::uint16_t* columns = rows + shape.mips + 1;
    const Indices wanted(columns[range.first_layer], columns[range.first_layer + range.layer_count]);
    for (const std::uint32_t row : Indices(rows[range.first_mip], rows[range.first_mip + range.mip_count])) {
      const std::uint32_t row_start = whole.cells.first + row * columns[shape.layers];
      for (const std::uint32_t column : wanted) {
        visit(row_start + column);
      }
    }
  }
};

/// Calls `visit` with the first of each run of touches of one resource.
template <class Visit>
void for_each_resource(std::span<const Touch> touches, Visit visit) {
  std::uint32_t previous = no_index;
  for (const Touch& touch : touches) {
    if (touch.resource != previous) {
      previous = touch.resource;
      visit(touch);
    }
  }
}

/// Whether `range`, spelled out, lies within an image.
constexpr bool within(Range range, const ImageShape& shape) {
  return range.mip_count > 0 && range.layer_count > 0 &&
         std::uint32_t{range.first_mip} + range.mip_count <= shape.mips &&
         std::uint32_t{range.first_layer} + range.layer_count <= shape.layers;
}

}  // namespace weft::planning
