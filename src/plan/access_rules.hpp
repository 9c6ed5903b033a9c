#pragma once

#include <array>
#include <cstdint>

#include "base/numbers.hpp"
#include "weft/plan.hpp"

namespace weft::planning {

/// What a pass does to a cell.
enum class Effect : std::uint16_t {
  none = 0,
  reads = 1U << 0U,
  writes = 1U << 1U,
  replaces = 1U << 2U,   ///< It writes all of the cell.
  attached = 1U << 3U,   ///< It uses the cell as a colour or depth attachment, and as nothing else.
  needed = 1U << 4U,     ///< Something looks at what it writes. Culling finds this.
  in_scope = 1U << 5U,   ///< The barrier before its rendering scope's first pass covers it.
  manual = 1U << 6U,     ///< The user places its barriers.
  imported = 1U << 7U,   ///< The cell is of an import that is not manual.
  opens = 1U << 8U,      ///< It is the first write of a transient's cell. Finding dependencies finds this.
  rewritten = 1U << 9U,  ///< A kept pass writes the cell later. Culling finds this.
};

}  // namespace weft::planning

template <>
inline constexpr bool weft::is_flags<weft::planning::Effect> = true;

namespace weft::planning {

template <class... Each>
constexpr Accesses bits(Each... accesses) {
  return (bit(accesses) | ...);
}

inline constexpr Accesses storage_accesses =
    bits(Access::storage_read, Access::storage_write, Access::storage_write_part, Access::storage_read_write);
inline constexpr Accesses copy_accesses = bits(Access::copy_src, Access::copy_dst, Access::copy_dst_part);
inline constexpr Accesses color_accesses = bits(Access::color_write, Access::color_read_write);
inline constexpr Accesses depth_accesses = bits(Access::depth_read, Access::depth_write, Access::depth_read_write);
inline constexpr Accesses attachment_accesses = color_accesses | depth_accesses | bit(Access::resolve_write);
inline constexpr Accesses buffer_accesses =
    storage_accesses | copy_accesses |
    bits(Access::uniform, Access::vertex, Access::index, Access::indirect, Access::host_read);

/// What follows from an access alone.
struct alignas(16) AccessRule {
  /// On an image. An access by shaders has no stages here: they depend on the pass.
  SyncState state{};
  Effect effect = Effect::none;
  Usage usage = Usage::none;
};

constexpr AccessRule make_rule(Access access, Stage stages, Layout layout, Usage usage) {
  Effect effect = reads(access) ? Effect::reads : Effect::none;
  effect |= writes(access) ? Effect::writes : Effect::none;
  effect |= overwrites(access) ? Effect::replaces : Effect::none;
  effect |= any(bit(access), color_accesses | depth_accesses) ? Effect::attached : Effect::none;
  return {{bit(access), stages, layout}, effect, usage};
}

/// In the order of `Access`. A `resolve_write` of depth differs: its layout and usage are `depth`.
inline constexpr std::array<AccessRule, access_count> access_rules{
    AccessRule{},
    make_rule(Access::sampled, Stage::none, Layout::read_only, Usage::sampled),
    make_rule(Access::storage_read, Stage::none, Layout::storage, Usage::storage),
    make_rule(Access::uniform, Stage::none, Layout::undefined, Usage::uniform),
    make_rule(Access::vertex, Stage::vertex_input, Layout::undefined, Usage::vertex),
    make_rule(Access::index, Stage::vertex_input, Layout::undefined, Usage::index),
    make_rule(Access::indirect, Stage::indirect, Layout::undefined, Usage::indirect),
    make_rule(Access::depth_read, Stage::depth_test, Layout::read_only, Usage::depth),
    make_rule(Access::copy_src, Stage::copy, Layout::copy_src, Usage::copy_src),
    make_rule(Access::host_read, Stage::host, Layout::undefined, Usage::none),
    make_rule(Access::present, Stage::color_output, Layout::present, Usage::none),
    make_rule(Access::color_write, Stage::color_output, Layout::color, Usage::color),
    make_rule(Access::depth_write, Stage::depth_test, Layout::depth, Usage::depth),
    make_rule(Access::resolve_write, Stage::color_output, Layout::color, Usage::color),
    make_rule(Access::storage_write, Stage::none, Layout::storage, Usage::storage),
    make_rule(Access::copy_dst, Stage::copy, Layout::copy_dst, Usage::copy_dst),
    make_rule(Access::storage_write_part, Stage::none, Layout::storage, Usage::storage),
    make_rule(Access::copy_dst_part, Stage::copy, Layout::copy_dst, Usage::copy_dst),
    make_rule(Access::color_read_write, Stage::color_output, Layout::color, Usage::color),
    make_rule(Access::depth_read_write, Stage::depth_test, Layout::depth, Usage::depth),
    make_rule(Access::storage_read_write, Stage::none, Layout::storage, Usage::storage),
};

/// What a resource is, as far as its accesses care.
enum class Aspect : std::uint8_t { buffer, color, depth };

Aspect aspect_of(const ResourceDecl& resource);

inline constexpr auto rules_by_aspect = [] {
  std::array<std::array<AccessRule, 32>, 3> rules{};
  for (unsigned i = 0; i < access_count; ++i) {
    rules[0][i] = rules[1][i] = rules[2][i] = access_rules[i];
    rules[index_of(Aspect::buffer)][i].state.layout = Layout::undefined;
  }
  rules[index_of(Aspect::depth)][index_of(Access::resolve_write)] =
      make_rule(Access::resolve_write, Stage::color_output, Layout::depth, Usage::depth);
  return rules;
}();

/// The rule for `access`, a value of the enumeration, on a resource with this aspect.
constexpr const AccessRule& rule_for(Access access, Aspect aspect) {
  return rules_by_aspect[index_of(aspect)][index_of(access)];
}

/// Adds the accesses and stages of `more` to `state`, which keeps its layout.
constexpr void widen(SyncState& state, const SyncState& more) {
  state.accesses |= more.accesses;
  state.stages |= more.stages;
}

}  // namespace weft::planning
