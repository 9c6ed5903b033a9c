#include "pipeline/slot_table.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "shader/names.hpp"
#include "shader/usage.hpp"

namespace weft::detail {
namespace {

using shader::SlotKind;
using Mask = SlotTable::Mask;
using Role = SlotTable::Role;
using Target = SlotTable::Target;

/// The alignment of the most demanding C++ vector type.
constexpr std::uint32_t value_alignment = 16;
/// A block that uses more members than this is bound only as a whole.
constexpr std::ptrdiff_t max_separate_members = 64;

/// Which of two things with one name it refers to.
enum class Rank : std::uint8_t { unused, member, slot };

Access access_of(const shader::Slot& slot) {
  switch (slot.kind) {
    case SlotKind::sampler:
    case SlotKind::table: return Access::none;
    case SlotKind::uniform_buffer: return Access::uniform;
    case SlotKind::storage_image:
    case SlotKind::storage_buffer:
      return !slot.writes ? Access::storage_read : slot.reads ? Access::storage_read_write : Access::storage_write_part;
    default: return Access::sampled;
  }
}

std::optional<Binding::Kind> fixed_kind_of(SlotKind kind) {
  switch (kind) {
    case SlotKind::sampled_image:
    case SlotKind::combined: return Binding::Kind::texture;
    case SlotKind::uniform_buffer:
    case SlotKind::storage_buffer: return Binding::Kind::static_buffer;
    case SlotKind::table: return Binding::Kind::table;
    default: return {};
  }
}

std::uint8_t stages_of(shader::Stages stages) {
  using shader::Stages;
  const auto bit = [stages](Stages wanted, Stage stage) { return any(stages, wanted) ? stage : Stage::none; };
  return static_cast<std::uint8_t>(bit(Stages::vertex | Stages::task | Stages::mesh, Stage::vertex) |
                                   bit(Stages::fragment, Stage::fragment) | bit(Stages::compute, Stage::compute));
}

Status add_samplings(const shader::Program& program, SlotTable& table) {
  for (const shader::Module& module : program.modules) {
    if (std::ranges::none_of(program.slots, [&](const shader::Slot& slot) {
          return slot.kind == SlotKind::sampler && any(slot.stages, module.stage);
        })) {
      continue;
    }
    WEFT_TRY_SET(const shader::Binary binary, shader::Binary::parse(module.spirv));
    for (const auto& [image, variable] : shader::find_samplings(binary)) {
      const shader::Slot* sampler = shader::slot_of(program, binary, variable);
      for (std::uint32_t entry = 0; entry < table.elements.size(); ++entry) {
        if (table.elements[entry].slot == sampler) {
          table.samplings.emplace_back(shader::slot_of(program, binary, image), entry);
        }
      }
    }
  }
  return {};
}

Mask bit_mask(std::size_t index) {
  const std::uint64_t bit = std::uint64_t{1} << (index % 64);
  return index < 64 ? Mask{.low = bit} : Mask{.high = bit};
}

/// Every name of one element of a slot. The first is the one for messages.
std::vector<std::string> element_names(const shader::Slot& slot, std::uint32_t element) {
  std::vector<std::string> names;
  for (const std::string& name : slot.names) {
    names.push_back(fmt::format("{}[{}]", name, element));
    if (element == 0) {
      names.insert(slot.count == 1 ? names.end() - 1 : names.end(), name);
    }
  }
  return names;
}

std::uint32_t sayable_for(Access needed) {
  std::uint32_t set = 0;
  for (unsigned said = 0; said < access_count && needed != Access::none; ++said) {
    set |= said == 0 || allows(static_cast<Access>(said), needed) ? 1U << said : 0;
  }
  return set;
}

/// Lets `target` take values of `bytes` to `most` bytes.
void take_values(Target& target, std::uint32_t bytes, std::uint32_t most) {
  target.bytes = bytes;
  target.sizes = bytes != 0 ? std::max(bytes, most) - bytes + 1 : 0;
}

/// Gathers a program's targets by name.
class Names {
 public:
  struct Named {
    Target target;
    Rank rank = Rank::unused;
    bool ambiguous = false;
  };

  void add_unused(const std::string& name) { add(name, {}, Rank::unused); }

  /// `offset` is that of a block in its room.
  void add_element(const shader::Slot& slot, std::uint32_t element, std::uint32_t entry, std::uint32_t offset) {
    const std::vector<std::string> names = element_names(slot, element);
    Target target{.slot = &slot,
                  .entry = static_cast<std::uint16_t>(entry),
                  .role = Role::resource,
                  .access = entry == SlotTable::no_entry ? Access::none : access_of(slot),
                  .stages = stages_of(slot.stages)};
    if (entry != SlotTable::no_entry) {
      target.fixed_kind = fixed_kind_of(slot.kind).value_or(target.fixed_kind);
    }
    offered.push_back(names[0]);
    if (slot.kind == SlotKind::uniform_buffer) {
      target.role = Role::block;
      target.offset = offset;
      take_values(target, slot.bytes, align_up(slot.bytes, value_alignment));
      target.binds = add_members(target, names);
    } else if (slot.kind != SlotKind::sampler || slot.comparison) {
      target.binds = require(names[0]);
    }
    for (const std::string& name : names) {
      add(name, target, Rank::slot);
    }
  }

  std::map<std::string, Named> all;
  std::vector<std::string> required;
  std::vector<std::string> offered;

 private:
  void add(const std::string& name, const Target& unnamed, Rank rank) {
    Target target = unnamed;
    target.hash = Slot::hash_of(name);
    target.tag = static_cast<std::uint8_t>(target.entry + 1);
    target.sayable = sayable_for(target.access);
    if (target.access != Access::none && !writes(target.access)) {
      target.read_bits = (index_of(target.access) | std::uint64_t{target.stages} << 8U) << 48U;
    }
    const auto [known, added] = all.try_emplace(name, Named{target, rank});
    if (!added && known->second.rank <= rank) {
      known->second = {target, rank, known->second.rank == rank};
    }
  }

  Mask require(const std::string& name) {
    required.push_back(name);
    return bit_mask(required.size() - 1);
  }

  Mask add_members(const Target& block, const std::vector<std::string>& block_names) {
    const std::vector<shader::Member>& members = block.slot->members;
    if (std::ranges::count(members, true, &shader::Member::used) > max_separate_members) {
      return require(block_names[0]);
    }
    Mask binds;
    for (const shader::Member& member : members) {
      Target target = member_target(block, member);
      const std::string qualified = member.name.empty() ? block_names[0] : block_names[0] + "." + member.name;
      target.binds = member.used ? require(qualified) : Mask{};
      binds.add(target.binds);
      if (member.name.empty()) {
        continue;
      }
      offered.push_back(qualified);
      add(member.name, target, Rank::member);
      for (const std::string& name : block_names) {
        add(name + "." + member.name, target, Rank::member);
      }
    }
    return binds;
  }

  static Target member_target(const Target& block, const shader::Member& member) {
    Target target = block;
    std::uint32_t end = align_up(block.bytes, value_alignment);
    for (const shader::Member& other : target.slot->members) {
      end = other.offset > member.offset ? std::min(end, other.offset) : end;
    }
    target.role = Role::member;
    target.fixed_kind = Target{}.fixed_kind;
    target.access = Access::none;
    target.offset += member.offset;
    take_values(target, member.bytes,
                member.numeric ? 0 : std::min(align_up(member.bytes, value_alignment), end - member.offset));
    if (member.numeric) {
      target.wrong_numbers = member.scalar == Scalar::floating ? Binding::Numbers::integer : Binding::Numbers::floating;
    }
    return target;
  }
};

}  // namespace

Result<SlotTable> SlotTable::make(const shader::Program& program, std::uint32_t block_alignment) {
  SlotTable table;
  Names names;
  if (program.constants.bytes > 0) {
    names.add_element(program.constants, 0, no_entry, 0);
    table.constant_bytes = align_up(program.constants.bytes, value_alignment);
  }
  for (const shader::Slot& slot : program.slots) {
    if (slot.count > max_entries - table.elements.size()) {
      return fail(ErrorCode::limit_exceeded, "with '{}', the shaders bind more than {} images, samplers and buffers",
                  slot.names[0], max_entries);
    }
    GroupEntries& group = table.groups.at(slot.group);
    group.first = group.count == 0 ? count_of(table.elements) : group.first;
    group.count += slot.count;
    for (std::uint32_t element = 0; element < slot.count; ++element) {
      const bool block = slot.kind == SlotKind::uniform_buffer;
      names.add_element(slot, element, count_of(table.elements), table.uniform_bytes);
      table.elements.push_back({&slot, block ? table.uniform_bytes : 0});
      table.uniform_bytes += block ? align_up(slot.bytes, std::max(block_alignment, value_alignment)) : 0;
    }
  }
  WEFT_TRY(add_samplings(program, table));
  if (names.required.size() > max_required) {
    return fail(ErrorCode::limit_exceeded, "the shaders use {} resources and members of blocks, but may use {}",
                names.required.size(), max_required);
  }
  for (const std::string& name : program.unused_names) {
    names.add_unused(name);
  }

  // A name at its home is bound fastest, so the table is sparse, and the short names that people write go in first.
  table.targets_.resize(std::bit_ceil(names.all.size() * 8 + 1));
  table.mask_ = (table.targets_.size() - 1) * sizeof(Target);
  std::vector<std::pair<std::string, Names::Named>> ordered(names.all.begin(), names.all.end());
  std::ranges::stable_partition(ordered,
                                [](const auto& entry) { return entry.first.find_first_of(".[") == std::string::npos; });
  for (const auto& [name, named] : ordered) {
    if (table.find(named.target.hash) != nullptr) {
      return fail(ErrorCode::pipeline_mismatch, "the name '{}' has the same hash as another; rename it", name);
    }
    std::uint64_t place = named.target.hash;
    while (table.finder().home(place).hash != 0) {
      place += sizeof(Target);
    }
    table.targets_[(place & table.mask_) / sizeof(Target)] = named.ambiguous ? Target{} : named.target;
  }
  for (std::size_t bit = 0; bit < names.required.size(); ++bit) {
    table.required.add(bit_mask(bit));
  }
  table.required_names_ = std::move(names.required);
  table.names_ = std::move(names.offered);
  return table;
}

std::string SlotTable::missing(Mask bound) const {
  std::vector<std::string> lacking;
  for (std::size_t bit = 0; bit < required_names_.size(); ++bit) {
    if (!bound.meets(bit_mask(bit))) {
      shader::add_name(lacking, required_names_[bit]);
    }
  }
  return shader::quoted_list(lacking);
}

std::string SlotTable::names() const { return shader::quoted_list(names_); }

}  // namespace weft::detail
