#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/numbers.hpp"
#include "weft/plan.hpp"

// What Vulkan's synchronisation chapter says about stages and accesses. The planner has a table of its own, so that a
// mistake in either shows.

namespace weft::verifier {

/// The end of the pipeline. Every second scope reaches it; only `Stage::all` and semaphores wait for it.
inline constexpr auto pipeline_end = static_cast<Stage>(1U << 9U);
inline constexpr unsigned stage_count = 10;

/// A lane is one stage of one queue. This is a set of them.
using Lanes = std::uint32_t;
inline constexpr unsigned lane_count = queue_count * stage_count;

constexpr unsigned first_lane(Queue queue) { return index_of(queue) * stage_count; }
constexpr Lanes lanes_of(Queue queue, Stage stages) { return index_of(stages) << first_lane(queue); }

/// A slot is one of Vulkan's access types at one stage that can perform it. This is a set of them.
using Slots = std::uint32_t;
inline constexpr unsigned slot_count = 22;
inline constexpr Slots all_slots = (1U << slot_count) - 1;

/// Calls `visit` with the number of each bit in `set`.
template <class Visit>
void for_bits(std::uint32_t set, const Visit& visit) {
  for (; set != 0; set &= set - 1) {
    visit(static_cast<unsigned>(std::countr_zero(set)));
  }
}

/// The slots in which one of `stages` performs one of `accesses`.
Slots slots_of(Accesses accesses, Stage stages);
inline Slots slots_of(const SyncState& state) { return slots_of(state.accesses, state.stages); }

/// Those of `slots` that write.
Slots writing(Slots slots);

/// Those of `slots` that only read.
inline Slots reading(Slots slots) { return slots & ~writing(slots); }

/// The stages that perform `slots`.
Stage stages_of(Slots slots);

/// The stages that perform `access`, with `shaders` standing for any shader.
Stage stages_of(Access access, Stage shaders);

/// The stages that a barrier on `queue` may name, besides `Stage::all`.
Stage legal_stages(Queue queue);

/// The first synchronisation scope of `stages` on `queue`: they and all that are logically earlier. No command runs
/// at the host's stage, so no chain leads through it.
Stage first_scope(Queue queue, Stage stages);

/// The second synchronisation scope of `stages` on `queue`: they and all that are logically later.
Stage second_scope(Queue queue, Stage stages);

/// The layout in which `access` finds `resource`.
Layout layout_of(Access access, const ResourceDecl& resource);

/// What `resource` must be created for to allow `access`.
Usage usage_of(Access access, const ResourceDecl& resource);

/// An image needs one of these usages to enter `layout`; `none` if it needs none.
Usage usages_allowing(Layout layout);

/// Whether `access` is to a colour or depth attachment, or to the target of a resolve.
bool is_attachment(Access access);

std::string_view name_of(Layout layout);
std::string name_of(Stage stages);

}  // namespace weft::verifier
