#include "shader/link.hpp"

#include <algorithm>
#include <set>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "shader/names.hpp"
#include "shader/usage.hpp"
#include "shader/varyings.hpp"

namespace weft::shader {
namespace {

/// A slot of the program, and the variables that stand for it.
struct Merged {
  StageSlot whole;
  std::vector<std::pair<Binary*, Id>> variables;
};

bool is_block(const Slot& slot) {
  return slot.kind == SlotKind::uniform_buffer || slot.kind == SlotKind::storage_buffer;
}

bool are_one(const StageSlot& known, const StageSlot& added) {
  if (known.push_constants || added.push_constants) {
    return known.push_constants == added.push_constants;
  }
  const Slot& a = known.slot;
  const Slot& b = added.slot;
  const bool same_place = a.group == b.group && a.binding == b.binding;
  if (!known.named || !added.named) {
    return same_place;
  }
  if (a.names[0] == b.names[0]) {
    return true;
  }
  // Each stage may have its own name for the instance of one block. The last name is the place.
  return same_place && is_block(a) && !any(a.stages, b.stages) &&
         std::find_first_of(a.names.begin(), a.names.end(), b.names.begin(), b.names.end() - 1) != a.names.end();
}

Status merge_member(Slot& block, const Member& added) {
  for (Member& known : block.members) {
    const bool same_name = known.name == added.name && !added.name.empty();
    const bool same_bytes = known.offset == added.offset && known.bytes == added.bytes;
    const bool same_numbers = known.numeric == added.numeric && known.scalar == added.scalar;
    if (same_bytes && same_numbers && (same_name || known.name.empty() || added.name.empty())) {
      known.used = known.used || added.used;
      known.name = std::max(known.name, added.name);
      return {};
    }
    const bool overlap = known.offset < added.offset + added.bytes && added.offset < known.offset + known.bytes;
    if ((same_name || overlap) && known.used && added.used) {
      return fail(ErrorCode::pipeline_mismatch,
                  "the stages disagree on the block '{}': one has '{}' ({} bytes at offset {}) and another '{}' ({} "
                  "bytes at offset {}); declare it alike in both",
                  block.names[0], known.name, known.bytes, known.offset, added.name, added.bytes, added.offset);
    }
  }
  // Where they disagree on a member that a stage does not use, such as padding, the one that is used counts.
  const auto clashes = [&](const Member& known) {
    return (known.name == added.name && !added.name.empty()) ||
           (known.offset < added.offset + added.bytes && added.offset < known.offset + known.bytes);
  };
  if (added.used) {
    std::erase_if(block.members, clashes);
  }
  if (std::ranges::none_of(block.members, clashes)) {
    block.members.insert(std::ranges::upper_bound(block.members, added.offset, {}, &Member::offset), added);
  }
  return {};
}

Status merge_slot(StageSlot& known, const StageSlot& added) {
  Slot& slot = known.slot;
  const Slot& other = added.slot;
  if (slot.kind != other.kind || slot.count != other.count || slot.view != other.view || slot.scalar != other.scalar ||
      slot.storage_format != other.storage_format || slot.multisampled != other.multisampled) {
    return fail(ErrorCode::pipeline_mismatch, "'{}' is declared twice, with different types", slot.names[0]);
  }
  std::vector<std::string> names = known.named ? slot.names : other.names;
  for (const std::string& name : known.named ? other.names : slot.names) {
    add_name(names, name);
  }
  slot.names = std::move(names);
  known.named = known.named || added.named;
  slot.stages |= other.stages;
  slot.reads = slot.reads || other.reads;
  slot.writes = slot.writes || other.writes;
  slot.comparison = slot.comparison || other.comparison;
  slot.filtered = slot.filtered || other.filtered;
  slot.unsized = slot.unsized || other.unsized;
  slot.bytes = std::max(slot.bytes, other.bytes);
  for (const Member& member : other.members) {
    WEFT_TRY(merge_member(slot, member));
  }
  return {};
}

Result<std::vector<Merged>> merge_stages(std::span<Reflection> stages) {
  std::vector<Merged> slots;
  for (Reflection& stage : stages) {
    for (const StageSlot& added : stage.slots) {
      auto known = std::ranges::find_if(slots, [&](const Merged& merged) { return are_one(merged.whole, added); });
      if (known == slots.end()) {
        known = slots.insert(slots.end(), Merged{added});
      } else {
        WEFT_TRY(merge_slot(known->whole, added));
      }
      known->variables.emplace_back(&stage.binary, added.variable);
    }
  }
  return slots;
}

void push_constants_to_uniforms(Binary& binary) {
  for (Instruction& instruction : binary.instructions()) {
    if ((instruction.op == spv::OpTypePointer || instruction.op == spv::OpVariable) &&
        storage_of(instruction) == spv::StorageClassPushConstant) {
      instruction.operands[0] = spv::StorageClassUniform;
    }
  }
}

/// Takes the push constants out of `slots`, or leaves them there as a uniform buffer of the first set.
Slot take_constants(std::vector<Merged>& slots, std::uint32_t room) {
  const auto found = std::ranges::find_if(slots, [](const Merged& merged) { return merged.whole.push_constants; });
  if (found == slots.end()) {
    return {};
  }
  Slot& block = found->whole.slot;
  if (block.bytes <= room) {
    Slot constants = std::move(block);
    slots.erase(found);
    return constants;
  }
  for (const auto& variable : found->variables) {
    push_constants_to_uniforms(*variable.first);
  }
  block.group = ~0U;
  for (const Merged& other : slots) {
    if (other.whole.slot.kind != SlotKind::table) {
      block.group = std::min(block.group, other.whole.slot.group);
    }
  }
  return {};
}

/// Numbers groups and bindings from 0, with the tables last, and gives the number of groups.
std::uint32_t renumber(std::vector<Merged>& slots) {
  std::ranges::stable_sort(slots, {}, [](const Merged& merged) {
    const Slot& slot = merged.whole.slot;
    return std::tuple(slot.kind == SlotKind::table, slot.group, slot.binding);
  });
  std::uint32_t groups = 0;
  std::uint32_t binding = 0;
  std::uint32_t dynamic = 0;
  std::uint32_t declared_set = 0;
  for (Merged& merged : slots) {
    Slot& slot = merged.whole.slot;
    if (groups == 0 || slot.group != declared_set || slot.kind == SlotKind::table) {
      ++groups;
      binding = 0;
    }
    declared_set = slot.declared_group = std::exchange(slot.group, groups - 1);
    slot.declared_binding = std::exchange(slot.binding, binding++);
    // Dynamic offsets let many draws share a group, but make binding it slower. A dispatch has a group of its own.
    slot.dynamic = slot.kind == SlotKind::uniform_buffer && slot.count == 1 && slot.stages != Stages::compute &&
                   dynamic++ < max_dynamic_slots;
  }
  return groups;
}

void patch(const Merged& merged) {
  const Slot& slot = merged.whole.slot;
  for (const auto& [binary, variable] : merged.variables) {
    binary->decorate(variable, spv::DecorationDescriptorSet, slot.group);
    binary->decorate(variable, spv::DecorationBinding, slot.binding);
    if ((slot.kind == SlotKind::storage_buffer || slot.kind == SlotKind::storage_image) && !slot.writes) {
      binary->decorate(variable, spv::DecorationNonWritable);
    }
  }
}

/// Drops each second name that another slot has too, such as the place of all whose source gives them none.
void drop_shared_aliases(Program& program) {
  std::multiset<std::string> all(program.constants.names.begin(), program.constants.names.end());
  for (const Slot& slot : program.slots) {
    all.insert(slot.names.begin(), slot.names.end());
  }
  for (Slot& slot : program.slots) {
    slot.names.erase(std::remove_if(slot.names.begin() + 1, slot.names.end(),
                                    [&](const std::string& name) { return all.count(name) > 1; }),
                     slot.names.end());
  }
}

std::vector<std::string> unused_among(std::span<const std::string> declared, const Program& program) {
  std::set<std::string> unused(declared.begin(), declared.end());
  const auto remove = [&](const Slot& slot) {
    for (const std::string& name : slot.names) {
      unused.erase(name);
      for (std::uint32_t i = 0; i < slot.count && i < declared.size(); ++i) {
        unused.erase(fmt::format("{}[{}]", name, i));
      }
      for (const Member& member : slot.members) {
        unused.erase(member.name);
        unused.erase(fmt::format("{}.{}", name, member.name));
      }
    }
  };
  std::ranges::for_each(program.slots, remove);
  remove(program.constants);
  return {unused.begin(), unused.end()};
}

std::uint32_t end_of(std::span<const Varying> varyings) {
  std::uint32_t end = 0;
  for (const Varying& varying : varyings) {
    end = std::max(end, varying.location + varying.locations);
  }
  return end;
}

}  // namespace

Result<Program> link(std::vector<Reflection> stages, std::span<const std::string> declared,
                     const LinkOptions& options) {
  WEFT_TRY(connect_stages(stages));
  WEFT_TRY_SET(std::vector<Merged> slots, merge_stages(stages));
  Program program;
  program.constants = take_constants(slots, options.push_constant_bytes);
  program.group_count = renumber(slots);
  if (program.group_count > max_groups) {
    return fail(ErrorCode::limit_exceeded, "the shaders use {} sets, counting one for each table, but may use {}",
                program.group_count, max_groups);
  }
  for (Merged& merged : slots) {
    patch(merged);
    program.slots.push_back(std::move(merged.whole.slot));
  }
  program.unused_names = unused_among(declared, program);
  drop_shared_aliases(program);

  program.group_size = stages[0].demands.group_size;
  for (Reflection& stage : stages) {
    if (stage.stage == Stages::vertex) {
      program.inputs = locations_of(stage.inputs);
      if (options.points) {
        default_point_size(stage.binary);
      }
    } else if (stage.stage == Stages::fragment) {
      program.outputs = locations_of(stage.outputs);
      program.discards = may_discard(stage.binary);
    }
    stage.demands.input_locations = end_of(stage.inputs);
    stage.demands.output_locations = end_of(stage.outputs);
    program.modules.push_back({stage.stage, stage.entry, stage.binary.words(), stage.demands});
  }
  return program;
}

}  // namespace weft::shader
