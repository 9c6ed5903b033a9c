#include "webgpu/spirv.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "shader/edits.hpp"
#include "shader/names.hpp"
#include "shader/reflect.hpp"
#include "shader/specialise.hpp"
#include "webgpu/blocks.hpp"
#include "webgpu/misreadings.hpp"

namespace weft::webgpu {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::SlotKind;

/// A group and a binding.
using Place = std::pair<std::uint32_t, std::uint32_t>;

std::optional<Place> place_of(const Binary& binary, const Instruction& global) {
  if (!shader::is_slot(global) || storage_of(global) == spv::StorageClassPushConstant) {
    return std::nullopt;
  }
  return Place(binary.decoration(global.result, spv::DecorationDescriptorSet).value_or(0),
               binary.decoration(global.result, spv::DecorationBinding).value_or(0));
}

bool is_array(const Binary& binary, const Instruction& variable) {
  return binary.definition(binary.definition(variable.type).operands[1]).op == spv::OpTypeArray;
}

/// WebGPU wants each stage to declare just the access of the layout, and has no buffers that are only written.
void declare_access(Binary& binary, const Instruction& variable, const shader::Slot& slot) {
  const Id type = binary.element_type(variable).result;
  for (const Id id : {variable.result, type}) {
    binary.undecorate(id, spv::DecorationNonReadable);
    binary.undecorate(id, spv::DecorationNonWritable);
  }
  if (slot.kind == SlotKind::uniform_buffer) {
    binary.undecorate(type, spv::DecorationBlock);
    binary.decorate(type, spv::DecorationBufferBlock);
  }
  if (!slot.writes) {
    binary.decorate(variable.result, spv::DecorationNonWritable);
  } else if (!slot.reads && slot.kind == SlotKind::storage_image) {
    binary.decorate(variable.result, spv::DecorationNonReadable);
  }
}

/// WebGPU wants every stage to declare a texture as one of depth just if some stage compares with it.
bool mistakes_depth(const Binary& binary, const Instruction& variable, const shader::Slot& slot) {
  return slot.kind == SlotKind::sampled_image &&
         (binary.element_type(variable).operands[shader::depth_operand] == 1) != slot.comparison;
}

/// Gives each slot the binding of its first element. True if some slot has to be taken apart or given another type.
bool renumber(Binary& binary, const shader::Program& program) {
  bool reshaped = false;
  for (const Instruction& variable : binary.globals()) {
    const std::optional<Place> place = place_of(binary, variable);
    std::uint32_t binding = 0;
    for (const shader::Slot& slot : program.slots) {
      if (place == Place(slot.group, slot.binding)) {
        binary.decorate(variable.result, spv::DecorationBinding, binding);
        if (is_storage(slot) || slot.kind == SlotKind::storage_image) {
          declare_access(binary, variable, slot);
        }
        reshaped = reshaped || slot.kind == SlotKind::combined ||
                   (slot.kind == SlotKind::storage_image && slot.storage_format == Format::undefined) ||
                   mistakes_depth(binary, variable, slot) || is_array(binary, variable);
      }
      binding += place && slot.group == place->first ? slot.count : 0;
    }
  }
  return reshaped;
}

/// Makes a variable hold another type. It moves behind all types, and keeps its id and its decorations.
void retype(Binary& binary, Instruction& variable, Id type) {
  Instruction moved = variable;
  moved.type = binary.type_id(spv::OpTypePointer, {spv::StorageClassUniformConstant, type});
  variable.op = spv::OpNop;
  binary.insert(binary.functions().front(), std::move(moved));
}

template <class Change>
void for_each_load(Binary& binary, Id variable, Change change) {
  for (Instruction& load : binary.instructions()) {
    if (load.op == spv::OpLoad && load.operands[0] == variable) {
      change(load);
    }
  }
}

void split_combined(Binary& binary, Instruction& variable, Place place, bool compared) {
  // A shadow sampler that is only measured is bound like any other.
  shader::Words image = binary.definition(binary.element_type(variable).operands[0]).operands;
  image[shader::depth_operand] = compared ? 1 : 0;
  const Id image_type = binary.type_id(spv::OpTypeImage, image);
  const Id sampler_type = binary.type_id(spv::OpTypeSampler, {});
  const Id sampler = binary.add_global(
      spv::OpVariable, binary.type_id(spv::OpTypePointer, {spv::StorageClassUniformConstant, sampler_type}),
      {spv::StorageClassUniformConstant});
  binary.decorate(sampler, spv::DecorationDescriptorSet, place.first);
  binary.decorate(sampler, spv::DecorationBinding, place.second + sampler_binding);
  for_each_load(binary, variable.result, [&](Instruction& load) {
    const shader::Words parts{binary.new_id(), binary.new_id()};
    binary.insert(load, {spv::OpLoad, image_type, parts[0], {variable.result}});
    binary.insert(load, {spv::OpLoad, sampler_type, parts[1], {sampler}});
    load = {spv::OpSampledImage, load.type, load.result, parts};
  });
  retype(binary, variable, image_type);
}

/// Changes one operand of an image's type.
void redeclare(Binary& binary, Instruction& variable, std::size_t operand, std::uint32_t value) {
  shader::Words operands = binary.element_type(variable).operands;
  operands[operand] = value;
  const Id type = binary.type_id(spv::OpTypeImage, operands);
  for_each_load(binary, variable.result, [type](Instruction& load) { load.type = type; });
  retype(binary, variable, type);
}

Status give_format(Binary& binary, Instruction& variable, Format format) {
  if (shader::image_format(format) == spv::ImageFormatUnknown) {
    return fail(ErrorCode::unsupported, "a shader cannot have a {} storage image on WebGPU", info(format).name);
  }
  redeclare(binary, variable, shader::format_operand, shader::image_format(format));
  return {};
}

/// After this, every image and sampler is a variable of its own, which is only ever loaded.
Result<Binary> flatten(const Binary& binary) {
  for (const Instruction& chain : binary.functions()) {
    if (!is_chain(chain) || chain.ids.size() < 2) {
      continue;
    }
    const Instruction& base = binary.definition(chain.ids[0]);
    if (shader::is_slot(base) && is_array(binary, base) && !binary.constant(chain.ids[1])) {
      return fail(ErrorCode::unsupported, "WebGPU has no arrays of bindings, so '{}' can only be indexed by constants",
                  binary.name(base.result));
    }
  }
  return shader::optimise(
      binary, {"--wrap-opkill", "--eliminate-dead-branches", "--merge-return", "--inline-entry-points-opaque",
               "--eliminate-dead-functions", "--descriptor-scalar-replacement"});
}

bool measures_array(const Binary& binary, const Instruction& query) {
  return (query.op == spv::OpImageQuerySize || query.op == spv::OpImageQuerySizeLod) && takes_layers(binary, query);
}

bool measures_arrays(const Binary& binary) {
  return std::ranges::any_of(binary.functions(),
                             [&](const Instruction& query) { return measures_array(binary, query); });
}

/// Asks only for the width and the height, and adds the layers as a constant.
void give_layers(Binary& binary, Instruction& query, std::uint32_t layers) {
  const Id scalar = binary.definition(query.type).operands[0];
  const Id flat = binary.new_id();
  binary.insert(query, {query.op, binary.type_id(spv::OpTypeVector, {scalar, 2}), flat, query.operands});
  query = {spv::OpCompositeConstruct,
           query.type,
           query.result,
           {flat, binary.add_global(spv::OpConstant, scalar, {layers})}};
}

/// The variable that an image or a pointer comes from; something else if the shader chooses it as it runs.
const Instruction& source_of(const Binary& binary, const Instruction& user) {
  const Instruction* source = &user;
  while (source->op != spv::OpVariable && source->op != spv::OpPhi && !source->ids.empty()) {
    source = &binary.definition(source->ids[0]);
  }
  return *source;
}

Status reshape(Binary& binary, const shader::Program& program, const Fits& fits) {
  std::map<std::optional<Place>, std::pair<const shader::Slot*, Fit>> elements;
  std::array<std::uint32_t, shader::max_groups> bindings{};
  for (const shader::Slot& slot : program.slots) {
    for (std::uint32_t i = 0; i < slot.count; ++i) {
      const Fit fit = fits[elements.size()];
      elements[Place(slot.group, bindings.at(slot.group)++)] = {&slot, fit};
    }
  }
  for (Instruction& query : binary.instructions()) {
    if (measures_array(binary, query)) {
      const auto element = elements.find(place_of(binary, source_of(binary, query)));
      if (element == elements.end()) {
        return fail(ErrorCode::unsupported,
                    "on WebGPU, a shader cannot measure an array image that it chooses as it runs");
      }
      give_layers(binary, query, element->second.second.layers);
    } else if (query.op == spv::OpArrayLength) {
      const auto element = elements.find(place_of(binary, source_of(binary, query)));
      if (const auto length = element != elements.end() ? element->second.second.length : std::nullopt) {
        query = {
            spv::OpCopyObject, query.type, query.result, {binary.add_global(spv::OpConstant, query.type, {*length})}};
      }
    }
  }
  for (Instruction& variable : binary.instructions()) {
    const auto element = elements.find(place_of(binary, variable));
    if (element == elements.end()) {
      continue;
    }
    const auto& [slot, fit] = element->second;
    if (slot->kind == SlotKind::combined) {
      split_combined(binary, variable, *element->first, slot->comparison);
    } else if (slot->kind == SlotKind::storage_image && slot->storage_format == Format::undefined) {
      WEFT_TRY(give_format(binary, variable, fit.storage_format));
    } else if (mistakes_depth(binary, variable, *slot)) {
      redeclare(binary, variable, shader::depth_operand, slot->comparison ? 1 : 0);
    }
  }
  return {};
}

/// Whether a pointer is to one component of a vector.
bool points_into_vector(const Binary& binary, const Instruction& pointer) {
  if (pointer.op == spv::OpCopyObject || (is_chain(pointer) && pointer.ids.size() == 1)) {
    return points_into_vector(binary, binary.definition(pointer.ids[0]));
  }
  if (!is_chain(pointer)) {
    return false;
  }
  const Id base_pointer = binary.definition(pointer.ids[0]).type;
  const Instruction* type = &binary.definition(binary.definition(base_pointer).operands[1]);
  for (const Id index : std::span(pointer.ids).subspan(1, pointer.ids.size() - 2)) {
    type = &binary.definition(type->operands[type->op == spv::OpTypeStruct ? binary.constant(index).value_or(0) : 0]);
  }
  return type->op == spv::OpTypeVector;
}

/// wgpu aborts on a vector of atomics, which WebGPU does not have, and loses the old value of a compare-and-swap.
Status check_atomics(const Binary& binary) {
  for (const Instruction& access : binary.functions()) {
    const bool atomic =
        (access.op >= spv::OpAtomicLoad && access.op <= spv::OpAtomicXor) || access.op == spv::OpAtomicFAddEXT;
    if (atomic && points_into_vector(binary, binary.definition(access.ids[0]))) {
      return fail(ErrorCode::unsupported, "on WebGPU, a component of a vector cannot be atomic: make it an array");
    }
    const auto swaps = [&](Id id) { return binary.definition(id).op == spv::OpAtomicCompareExchange; };
    if (std::ranges::any_of(access.ids, swaps)) {
      return fail(ErrorCode::unsupported, "on WebGPU, a shader cannot use what an atomic compare-and-swap returns");
    }
  }
  return {};
}

/// WebGPU refuses some types even where nothing has them.
void remove_unused_globals(Binary& binary) {
  std::unordered_set<Id> used(binary.entry().ids.begin(), binary.entry().ids.end());
  const auto use = [&](const Instruction& instruction) {
    used.insert(instruction.type);
    used.insert(instruction.ids.begin(), instruction.ids.end());
  };
  std::ranges::for_each(binary.functions(), use);
  const std::span<const Instruction> globals = binary.globals();
  for (auto global = globals.rbegin(); global != globals.rend(); ++global) {
    if (global->result == 0 || used.contains(global->result)) {
      use(*global);
    } else {
      binary.erase(global->result);
    }
  }
}

/// Takes out what WebGPU's reader refuses even where it is unused or means the same as something else.
void simplify(Binary& binary) {
  // It aborts on a layer of an array unless the module has the type of the other coordinates.
  const std::array scalars{binary.type_id(spv::OpTypeFloat, {32}), binary.type_id(spv::OpTypeInt, {32, 0}),
                           binary.type_id(spv::OpTypeInt, {32, 1})};
  for (const Id scalar : scalars) {
    binary.type_id(spv::OpTypeVector, {scalar, 2});
    binary.type_id(spv::OpTypeVector, {scalar, 3});
  }
  for (Instruction& instruction : binary.instructions()) {
    const bool needless_capability = instruction.op == spv::OpCapability &&
                                     (instruction.operands[0] == spv::CapabilityStorageImageReadWithoutFormat ||
                                      instruction.operands[0] == spv::CapabilityStorageImageWriteWithoutFormat);
    if (needless_capability) {
      instruction.op = spv::OpNop;
    } else if (instruction.op == spv::OpTerminateInvocation) {
      instruction.op = spv::OpKill;
    }
  }
}

template <class Test>
bool any_module(const shader::Program& program, Test test) {
  return std::ranges::any_of(program.modules, [&](const shader::Module& module) {
    return Binary::parse(module.spirv).map(test).value_or(false);
  });
}

Result<shader::Words> adapt_module(const shader::Module& module, const shader::Program& program, const Fits& fits,
                                   const PackedInputs& packed) {
  WEFT_TRY_SET(Binary binary, Binary::parse(module.spirv));
  WEFT_TRY(check_atomics(binary));
  WEFT_TRY(check_blocks(binary));
  const bool gives_length = std::ranges::any_of(fits, [](Fit fit) { return fit.length.has_value(); });
  if (renumber(binary, program) || measures_arrays(binary) || gives_length) {
    WEFT_TRY_SET(binary, flatten(binary));
    WEFT_TRY(reshape(binary, program, fits));
  }
  WEFT_TRY_SET(binary, Binary::parse(binary.words()).and_then(avoid_misreadings));
  remove_unused_globals(binary);
  split_varyings(binary, module.stage, packed);
  simplify(binary);
  return binary.words();
}

}  // namespace

bool is_storage(const shader::Slot& slot) {
  return slot.kind == SlotKind::storage_buffer || std::ranges::count(slot.names, shader::push_constants_name) != 0;
}

bool counts_layers(const shader::Program& program) {
  const auto has_layers = [](const shader::Slot& slot) {
    return slot.view == shader::ViewKind::flat_array || slot.view == shader::ViewKind::cube_array;
  };
  const auto counts = [](const Binary& binary) {
    return std::ranges::any_of(binary.functions(), [&](const Instruction& user) {
      // Where these two pick components, their numbers follow their ids.
      const bool picks = user.op == spv::OpCompositeExtract || user.op == spv::OpVectorShuffle;
      const auto flat = [](std::uint32_t component) { return component < 2; };
      return std::ranges::any_of(user.ids, [&](Id id) { return measures_array(binary, binary.definition(id)); }) &&
             !(picks && std::ranges::all_of(std::span(user.operands).subspan(user.ids.size()), flat));
    });
  };
  return std::ranges::any_of(program.slots, has_layers) && any_module(program, counts);
}

bool picks_compared_mip(const shader::Program& program) {
  return std::ranges::any_of(program.slots, &shader::Slot::comparison) &&
         any_module(program, shader::picks_compared_mip);
}

std::vector<Block> blocks_of(const shader::Program& program) {
  std::vector<Block> blocks(program.slots.size());
  const auto is_buffer = [](const shader::Slot& slot) {
    return slot.kind == SlotKind::uniform_buffer || slot.kind == SlotKind::storage_buffer;
  };
  const auto look_into = [&](const Binary& binary) {
    for (const Instruction& instruction : binary.instructions()) {
      const bool counts = instruction.op == spv::OpArrayLength;
      const Instruction& variable = counts ? source_of(binary, instruction) : instruction;
      const auto slot = std::ranges::find(program.slots, place_of(binary, variable), [](const shader::Slot& each) {
        return std::optional(Place(each.group, each.binding));
      });
      if (slot == program.slots.end() || !is_buffer(*slot)) {
        continue;
      }
      Block& block = blocks[static_cast<std::size_t>(slot - program.slots.begin())];
      const Instruction& type = binary.element_type(variable);
      block.alignment = std::max(block.alignment, alignment_of(binary, {type.result}));
      block.counted = block.counted || counts;
      if (slot->unsized) {
        block.stride = binary.decoration(type.operands.back(), spv::DecorationArrayStride).value_or(0);
      }
    }
  };
  if (std::ranges::any_of(program.slots, is_buffer)) {
    for (const shader::Module& module : program.modules) {
      static_cast<void>(Binary::parse(module.spirv).map(look_into));  // `adapt` reports a module that does not parse.
    }
  }
  return blocks;
}

Result<std::vector<shader::Words>> adapt(const shader::Program& program, const Fits& fits, const Chores& chores) {
  std::vector<shader::Words> modules;
  for (const shader::Module& module : program.modules) {
    WEFT_TRY_SET(modules.emplace_back(), adapt_module(module, program, fits, chores.packed));
  }
  if (modules.size() > 1) {
    WEFT_TRY_SET(Binary vertex, Binary::parse(modules[0]));
    WEFT_TRY_SET(Binary fragment, Binary::parse(modules[1]));
    match_interpolation(vertex, fragment);
    if (chores.cuts_out) {
      cut_out(fragment);
    }
    modules = {vertex.words(), fragment.words()};
  }
  return modules;
}

}  // namespace weft::webgpu
