#include "verify/rules.hpp"

#include <array>

namespace weft::verifier {
namespace {

/// Vulkan's access types.
enum Type : std::uint16_t {
  sampled_read = 1U << 0U,
  storage_read = 1U << 1U,
  storage_write = 1U << 2U,
  uniform_read = 1U << 3U,
  attribute_read = 1U << 4U,
  index_read = 1U << 5U,
  indirect_read = 1U << 6U,
  depth_read = 1U << 7U,
  depth_write = 1U << 8U,
  color_read = 1U << 9U,
  color_write = 1U << 10U,
  transfer_read = 1U << 11U,
  transfer_write = 1U << 12U,
  host_read = 1U << 13U,
};

struct Slot {
  Stage stage;
  Type type;
};

/// The specification's table of supported access types.
constexpr std::array<Slot, slot_count> slot_table{{
    {Stage::vertex, sampled_read},         {Stage::vertex, storage_read},
    {Stage::vertex, storage_write},        {Stage::vertex, uniform_read},
    {Stage::fragment, sampled_read},       {Stage::fragment, storage_read},
    {Stage::fragment, storage_write},      {Stage::fragment, uniform_read},
    {Stage::compute, sampled_read},        {Stage::compute, storage_read},
    {Stage::compute, storage_write},       {Stage::compute, uniform_read},
    {Stage::vertex_input, attribute_read}, {Stage::vertex_input, index_read},
    {Stage::indirect, indirect_read},      {Stage::depth_test, depth_read},
    {Stage::depth_test, depth_write},      {Stage::color_output, color_read},
    {Stage::color_output, color_write},    {Stage::copy, transfer_read},
    {Stage::copy, transfer_write},         {Stage::host, host_read},
}};

constexpr Slots slots_with(unsigned types) {
  Slots slots = 0;
  for (unsigned slot = 0; slot < slot_count; ++slot) {
    slots |= (slot_table[slot].type & types) != 0 ? 1U << slot : 0;
  }
  return slots;
}

constexpr std::array<Slots, stage_count> slots_at_stage = [] {
  std::array<Slots, stage_count> slots{};
  for (unsigned slot = 0; slot < slot_count; ++slot) {
    slots[std::countr_zero(index_of(slot_table[slot].stage))] |= 1U << slot;
  }
  return slots;
}();

struct Rule {
  Slots slots = 0;
  Layout layout = Layout::undefined;
  Usage usage = Usage::none;
};

constexpr Rule rule_for(Access access) {
  switch (access) {
    case Access::none: return {};
    case Access::sampled: return {slots_with(sampled_read), Layout::read_only, Usage::sampled};
    case Access::storage_read: return {slots_with(storage_read), Layout::storage, Usage::storage};
    case Access::uniform: return {slots_with(uniform_read), Layout::undefined, Usage::uniform};
    case Access::vertex: return {slots_with(attribute_read), Layout::undefined, Usage::vertex};
    case Access::index: return {slots_with(index_read), Layout::undefined, Usage::index};
    case Access::indirect: return {slots_with(indirect_read), Layout::undefined, Usage::indirect};
    case Access::depth_read: return {slots_with(depth_read), Layout::read_only, Usage::depth};
    case Access::copy_src: return {slots_with(transfer_read), Layout::copy_src, Usage::copy_src};
    case Access::host_read: return {slots_with(host_read)};
    case Access::present: return {0, Layout::present};
    // A resolve is a colour attachment write, even when it resolves depth.
    case Access::resolve_write:
    case Access::color_write: return {slots_with(color_write), Layout::color, Usage::color};
    case Access::depth_write: return {slots_with(depth_write), Layout::depth, Usage::depth};
    case Access::storage_write:
    case Access::storage_write_part: return {slots_with(storage_write), Layout::storage, Usage::storage};
    case Access::copy_dst:
    case Access::copy_dst_part: return {slots_with(transfer_write), Layout::copy_dst, Usage::copy_dst};
    case Access::color_read_write: return {slots_with(color_read | color_write), Layout::color, Usage::color};
    case Access::depth_read_write: return {slots_with(depth_read | depth_write), Layout::depth, Usage::depth};
    case Access::storage_read_write: return {slots_with(storage_read | storage_write), Layout::storage, Usage::storage};
  }
  return {};
}

constexpr std::array<Rule, access_count> rules = [] {
  std::array<Rule, access_count> table{};
  for (unsigned access = 0; access < access_count; ++access) {
    table[access] = rule_for(static_cast<Access>(access));
  }
  return table;
}();

const Rule& rule(Access access, const ResourceDecl& resource) {
  const bool resolves_depth = access == Access::resolve_write && info(resource.shape.format).depth;
  return rules[index_of(resolves_depth ? Access::depth_write : access)];
}

struct Neighbours {
  Stage earlier;
  Stage later;
};

constexpr Stage geometry = Stage::indirect | Stage::vertex_input | Stage::vertex;
constexpr Stage pixels = Stage::fragment | Stage::depth_test | Stage::color_output;

/// The logical order, by stage bit. `depth_test` lies on both sides of `fragment`, so `fragment` never implies all of
/// it. `vertex` includes mesh shaders, which do not follow `vertex_input`.
constexpr std::array<Neighbours, 9> logical_order{{
    {Stage::indirect | Stage::vertex_input, pixels},    // vertex
    {geometry, Stage::color_output},                    // fragment
    {Stage::indirect, Stage::none},                     // compute
    {Stage::none, geometry | pixels | Stage::compute},  // indirect
    {Stage::indirect, pixels},                          // vertex_input
    {geometry | Stage::fragment, pixels},               // depth_test
    {geometry | pixels, Stage::none},                   // color_output
    {Stage::none, Stage::none},                         // copy
    {Stage::none, Stage::none},                         // host
}};

Stage widen(Queue queue, Stage stages, Stage Neighbours::* side) {
  Stage scope = stages;
  for_bits(index_of(stages & (Stage::all | Stage::host)), [&](unsigned stage) { scope |= logical_order[stage].*side; });
  return scope & legal_stages(queue);
}

}  // namespace

Slots slots_of(Accesses accesses, Stage stages) {
  Slots performed = 0;
  Slots present = 0;
  for_bits(index_of(accesses) & ((1U << access_count) - 1), [&](unsigned access) { performed |= rules[access].slots; });
  for_bits(index_of(stages & (Stage::all | Stage::host)), [&](unsigned stage) { present |= slots_at_stage[stage]; });
  return performed & present;
}

Slots writing(Slots slots) {
  constexpr Slots writes = slots_with(storage_write | depth_write | color_write | transfer_write);
  return slots & writes;
}

Stage stages_of(Slots slots) {
  Stage stages = Stage::none;
  for_bits(slots, [&](unsigned slot) { stages |= slot_table[slot].stage; });
  return stages;
}

Stage stages_of(Access access, Stage shaders) {
  const Stage stages = stages_of(rules[index_of(access)].slots);
  return stages == Stage::shaders ? shaders & stages : stages;
}

Stage legal_stages(Queue queue) {
  constexpr std::array<Stage, queue_count> stages{Stage::all, Stage::indirect | Stage::compute | Stage::copy,
                                                  Stage::copy};
  return stages[index_of(queue)] | Stage::host;
}

Stage first_scope(Queue queue, Stage stages) {
  return widen(queue, without(stages, Stage::host), &Neighbours::earlier) |
         (contains(stages, Stage::all) ? pipeline_end : Stage::none);
}

Stage second_scope(Queue queue, Stage stages) { return widen(queue, stages, &Neighbours::later) | pipeline_end; }

Layout layout_of(Access access, const ResourceDecl& resource) {
  return resource.kind == ResourceKind::image ? rule(access, resource).layout : Layout::undefined;
}

Usage usage_of(Access access, const ResourceDecl& resource) { return rule(access, resource).usage; }

Usage usages_allowing(Layout layout) {
  switch (layout) {
    case Layout::read_only: return Usage::sampled | Usage::depth;
    case Layout::color: return Usage::color;
    case Layout::depth: return Usage::depth;
    case Layout::copy_src: return Usage::copy_src;
    case Layout::copy_dst: return Usage::copy_dst;
    default: return Usage::none;
  }
}

bool is_attachment(Access access) { return any(rules[index_of(access)].usage, Usage::color | Usage::depth); }

std::string_view name_of(Layout layout) {
  constexpr std::array<std::string_view, 8> names{"undefined", "read_only", "storage",  "color",
                                                  "depth",     "copy_src",  "copy_dst", "present"};
  return names[index_of(layout)];
}

std::string name_of(Stage stages) {
  constexpr std::array<std::string_view, stage_count> names{
      "vertex", "fragment", "compute", "indirect", "vertex_input", "depth_test", "color_output", "copy", "host", "end"};
  std::string text;
  for_bits(index_of(stages), [&](unsigned stage) { text.append(text.empty() ? "" : "+").append(names[stage]); });
  return text.empty() ? "none" : text;
}

}  // namespace weft::verifier
