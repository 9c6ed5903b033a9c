#pragma once

#include <array>
#include <cstdint>
#include <cstring>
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
struct alignas(64) Resource {
  /// While passes are checked: its version so far. No handle matches a placeholder's.
  Version version{};
  /// For a placeholder, its version `n` is version `n + version_offset` of `actual`, or `actual` is `no_index`.
  std::uint32_t actual = 0;
  std::uint32_t version_offset = 0;
  /// How many writes lead to its final version.
  std::uint32_t final_version = ResourceDecl::any_version;
  Slice cells{};
  /// 0 unless some use takes a part of it. Then its entries in `Workspace::cuts` begin here: one for each mip and one
  /// more, which give the row of cells that begins there, and the same for layers and columns.
  std::uint32_t cuts = 0;
  std::uint32_t subresources = 0;
  /// The accesses that its kind, its format and `allowed` permit.
  Accesses legal = Accesses::none;
  /// While passes are checked: one more than the last pass to write it, and its version's number before that pass.
  std::uint32_t writer = 0;
  std::uint32_t version_before = 0;
  /// Of the passes that are kept: their accesses, and how many touches they have.
  Accesses used = Accesses::none;
  std::uint32_t touches = 0;
  /// What all its touches have.
  Effect effect = Effect::none;
  Aspect aspect = Aspect::buffer;
  /// `none` for a transient.
  ResourceFlags import = ResourceFlags::none;
  /// The queue with a transient's first barrier. Unless it is `shared`, no other queue uses it.
  Queue first_queue = Queue::graphics;
  bool shared = false;
  /// Whether its readers may need different layouts or owners.
  bool readers_differ = false;
};

struct Touch {
  SyncState state{};
  std::uint32_t cell = 0;
  std::uint32_t resource = 0;
  std::uint32_t use = 0;  ///< The first that mentions the cell.
  Effect effect = Effect::none;
};

/// A pass's touches. Most phases walk them, and two pointers start a loop for less than a `std::span` does.
struct Touches {
  Touch* first = nullptr;
  Touch* last = nullptr;

  [[nodiscard]] Touch* begin() const { return first; }
  [[nodiscard]] Touch* end() const { return last; }
};

/// An attachment of one pass.
struct Target {
  std::uint32_t resource = 0;
  Range range{};
  Access access = Access::none;
  bool cleared = false;
  std::uint32_t use = 0;
  /// The touches that its use added: one for each cell, unless the pass also samples it.
  Slice touches{};
  std::uint32_t first_cell = 0;
  /// The target that it is resolved to, as an index into `Workspace::targets`.
  std::uint32_t resolve = no_index;
};

/// A declared pass.
struct Pass {
  Touches touches{};
  /// The colour attachments in their order, then depth.
  Slice targets{};
  /// Passes that could share a rendering scope form a chain, named after its first. Those of one step do share it.
  std::uint32_t chain = 0;
  std::uint32_t chain_previous = no_index;
  std::uint32_t chain_next = no_index;
  /// The queue that it could move to.
  Queue second_queue = Queue::graphics;
  /// Without culling, passes that are not live are kept too.
  bool live = true;
  /// The `effect` of all its resources.
  Effect effects = Effect::none;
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

/// One queue's steps within a section. No order holds between them and the section's other steps.
struct Run {
  std::uint32_t section_first = 0;
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  std::uint32_t section_end = 0;
  Queue queue = Queue::graphics;

  /// Whether `step` is one of those others, with a lower or with a higher number.
  [[nodiscard]] bool has_before(std::uint32_t step) const { return step - section_first < first - section_first; }
  [[nodiscard]] bool has_after(std::uint32_t step) const { return step - end < section_end - end; }
};

/// The queues in the order of their runs within a section.
inline constexpr std::array<Queue, queue_count> section_order{Queue::compute, Queue::transfer, Queue::graphics};

/// Transients take their bytes in blocks, and give them up in blocks. These are one transient's.
struct BlocksOf {
  std::uint32_t enters = 0;
  std::uint32_t leaves = 0;
};

/// Some bytes pass from those who leave one block to those who enter another, in one frame or from one to the next.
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
  /// The first have the resources' indices and their whole ranges. A resource that is cut uses later ones instead.
  std::vector<Range> cells;
  std::vector<Pass> passes;
  std::vector<Touch> touches;  ///< The first `touch_count` are in use.
  std::uint32_t touch_count = 0;
  std::vector<Target> targets;
  bool versions_in_order = true;

  /// The order of declaration as far as the data allows; after culling, of the passes that are kept.
  std::vector<std::uint32_t> declared;
  /// For each resource, how many kept passes follow its last and its first use in `declared`.
  std::vector<Lifetime> declared_lifetimes;

  // From finding footprints. Both have an entry for each resource, with no bytes unless it is in `transients`.
  std::vector<std::uint32_t> transients;
  std::vector<Footprint> footprints;
  std::vector<std::uint64_t> bytes;

  // From finding dependencies.
  PassGraph graph;
  /// The kept passes, each after those it waits for.
  std::vector<std::uint32_t> order;

  // From scheduling.
  bool has_forked = false;             ///< Whether any schedule so far has had several queues.
  std::vector<std::uint32_t> step_of;  ///< For each pass.
  std::uint32_t step_count = 0;
  std::vector<Section> sections;
  std::vector<Run> runs;            ///< For each step, if any section forks; or else empty.
  std::vector<Lifetime> lifetimes;  ///< For each resource.

  // From placing.
  std::vector<BlocksOf> blocks_of;  ///< For each resource.
  std::uint32_t block_count = 0;
  std::vector<Handover> handovers;

  /// For each step and for the end, where its part of `Plan::passes` begins.
  std::vector<std::uint32_t> step_starts;

  /// Any phase may use this.
  CountingSort sorter;

  [[nodiscard]] Touches touches_of(std::uint32_t pass) const { return passes[pass].touches; }
  [[nodiscard]] std::span<const Target> targets_of(std::uint32_t pass) const {
    return passes[pass].targets.of(targets);
  }

  /// The version that a checked handle stands for, of a resource that is no placeholder.
  [[nodiscard]] Version actual(Version version) const {
    const Resource& named = resources[version.resource()];
    return Version::of(named.actual, version.number() + named.version_offset);
  }

  /// The cell that is all of `range`, as a use of a resource that is cut names it; or `no_index`.
  [[nodiscard]] std::uint32_t only_cell(std::uint32_t resource, const Range& range) const {
    const Range& whole = cells[resource];
    if (range.first_mip >= whole.mip_count || range.first_layer >= whole.layer_count) {
      return no_index;
    }
    const std::uint16_t* rows = &cuts[resources[resource].cuts];
    const std::uint16_t* columns = rows + whole.mip_count + 1;
    const std::uint32_t cell = resources[resource].cells.first + rows[range.first_mip] * columns[whole.layer_count] +
                               columns[range.first_layer];
    const int mips = range.mip_count != 0 ? range.mip_count : whole.mip_count - range.first_mip;
    const int layers = range.layer_count != 0 ? range.layer_count : whole.layer_count - range.first_layer;
    const Range& found = cells[cell];
    return found.first_mip == range.first_mip && found.first_layer == range.first_layer && found.mip_count == mips &&
                   found.layer_count == layers
               ? cell
               : no_index;
  }

  /// Calls `visit` with each cell of `range`, which a use names and which is spelled out.
  template <class Visit>
  void for_each_cell(std::uint32_t resource, Range range, Visit visit) const {
    const Resource& whole = resources[resource];
    if (whole.cuts == 0) {
      visit(resource);
      return;
    }
    const std::uint16_t* rows = &cuts[whole.cuts];
    const std::uint16_t* columns = rows + cells[resource].mip_count + 1;
    const std::uint32_t row_size = columns[cells[resource].layer_count];
    const Indices wanted(columns[range.first_layer], columns[range.first_layer + range.layer_count]);
    for (const std::uint32_t row : Indices(rows[range.first_mip], rows[range.first_mip + range.mip_count])) {
      const std::uint32_t row_start = whole.cells.first + row * row_size;
      for (const std::uint32_t column : wanted) {
        visit(row_start + column);
      }
    }
  }
};

/// Calls `visit` with the first of each run of touches of one resource.
template <class Visit>
void for_each_resource(Touches touches, Visit visit) {
  std::uint32_t previous = no_index;
  for (const Touch& touch : touches) {
    if (touch.resource != previous) {
      previous = touch.resource;
      visit(touch);
    }
  }
}

/// Whether `range` is `{}`. Nearly every use asks, and comparing bytes costs less than comparing four fields.
inline bool is_default(const Range& range) {
  static constexpr Range all{};
  return std::memcmp(&range, &all, sizeof(Range)) == 0;
}

/// Spells out the counts of `range`, and says whether it lies within `whole`.
constexpr bool spell_out(Range& range, const Range& whole) {
  const int mips_left = whole.mip_count - range.first_mip;
  const int layers_left = whole.layer_count - range.first_layer;
  if (mips_left < std::max<int>(range.mip_count, 1) || layers_left < std::max<int>(range.layer_count, 1)) {
    return false;
  }
  range.mip_count = range.mip_count != 0 ? range.mip_count : static_cast<std::uint8_t>(mips_left);
  range.layer_count = range.layer_count != 0 ? range.layer_count : static_cast<std::uint16_t>(layers_left);
  return true;
}

}  // namespace weft::planning
