#include "shader/usage.hpp"

#include <algorithm>
#include <iterator>

#include "base/numbers.hpp"
#include "shader/edits.hpp"

namespace weft::shader {
namespace {

/// What an instruction does with its first id, where that is all that it does.
std::optional<Touch> touch_of(spv::Op op) {
  switch (op) {
    case spv::OpImageSampleImplicitLod:
    case spv::OpImageSampleExplicitLod:
    case spv::OpImageSampleProjImplicitLod:
    case spv::OpImageSampleProjExplicitLod:
    case spv::OpImageGather:
    case spv::OpImageQueryLod:
    case spv::OpImageSparseSampleImplicitLod:
    case spv::OpImageSparseSampleExplicitLod:
    case spv::OpImageSparseGather: return Touch::read | Touch::filtered;
    case spv::OpImageSampleDrefImplicitLod:
    case spv::OpImageSampleDrefExplicitLod:
    case spv::OpImageSampleProjDrefImplicitLod:
    case spv::OpImageSampleProjDrefExplicitLod:
    case spv::OpImageDrefGather:
    case spv::OpImageSparseSampleDrefImplicitLod:
    case spv::OpImageSparseSampleDrefExplicitLod:
    case spv::OpImageSparseDrefGather: return Touch::read | Touch::filtered | Touch::compared;
    case spv::OpImageFetch:
    case spv::OpImageRead:
    case spv::OpImageSparseFetch:
    case spv::OpImageSparseRead:
    case spv::OpAtomicLoad: return Touch::read;
    case spv::OpImageWrite:
    case spv::OpAtomicStore: return Touch::written;
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod:
    case spv::OpImageQueryLevels:
    case spv::OpImageQuerySamples:
    case spv::OpArrayLength: return Touch::none;
    default: return std::nullopt;
  }
}

/// Carries what is done with each pointer, image and sampler back to the variables that it may come from.
class Flow {
 public:
  explicit Flow(const Binary& binary) : binary_(binary) {
    for (const Instruction& instruction : binary.functions()) {
      add(instruction);
    }
    while (!pending_.empty()) {
      const auto [id, touch] = pending_.back();
      pending_.pop_back();
      if (Touch& known = touches_[id]; !contains(known, touch)) {
        known |= touch;
        for (const Id source : sources_[id]) {
          pending_.emplace_back(source, touch);
        }
      }
    }
  }

  Touch touch(Id id) { return touches_[id]; }

  /// The global variables that an image or a sampler may come from.
  Words variables_of(Id handle) {
    Words reached{handle};
    std::set<Id> seen{handle};
    for (std::size_t next = 0; next < reached.size(); ++next) {
      std::ranges::copy_if(sources_[reached[next]], std::back_inserter(reached),
                           [&](Id source) { return seen.insert(source).second; });
    }
    std::erase_if(reached, [&](Id id) {
      const Instruction& source = binary_.definition(id);
      return source.op != spv::OpVariable || storage_of(source) != spv::StorageClassUniformConstant;
    });
    return reached;
  }

 private:
  /// Whether values of this type lead to a resource.
  [[nodiscard]] bool is_handle(Id type) const {
    const Instruction& definition = binary_.definition(type);
    return definition.op == spv::OpTypeImage || definition.op == spv::OpTypeSampler ||
           definition.op == spv::OpTypeSampledImage || definition.op == spv::OpTypePointer ||
           (definition.op == spv::OpTypeArray && is_handle(definition.operands[0]));
  }

  void add(const Instruction& instruction) {
    const Words& ids = instruction.ids;
    if (const std::optional<Touch> touch = touch_of(instruction.op)) {
      pending_.emplace_back(ids[0], *touch);
    } else if (instruction.op == spv::OpFunctionCall) {
      add_call(instruction);
    } else if (instruction.op == spv::OpStore || instruction.op == spv::OpCopyMemory) {
      pending_.emplace_back(ids[0], Touch::written);
      if (instruction.op == spv::OpCopyMemory) {
        pending_.emplace_back(ids[1], Touch::read);
      } else if (is_handle(binary_.definition(ids[1]).type)) {
        sources_[ids[0]].push_back(ids[1]);
      }
    } else if (is_handle(instruction.type)) {
      sources_[instruction.result].insert(sources_[instruction.result].end(), ids.begin(), ids.end());
      // An address that is read from a buffer leads to other memory.
      if (instruction.op == spv::OpLoad && binary_.definition(instruction.type).op == spv::OpTypePointer) {
        pending_.emplace_back(ids[0], Touch::read);
      }
    } else {
      for (const Id id : ids) {
        if (is_handle(binary_.definition(id).type)) {
          pending_.emplace_back(id, instruction.op == spv::OpLoad ? Touch::read : Touch::read | Touch::written);
        }
      }
    }
  }

  void add_call(const Instruction& call) {
    const Instruction* parameter = &binary_.definition(call.ids[0]);
    for (const Id argument : std::span(call.ids).subspan(1)) {
      do {
        ++parameter;
      } while (parameter->op != spv::OpFunctionParameter);
      sources_[parameter->result].push_back(argument);
    }
  }

  const Binary& binary_;
  std::unordered_map<Id, Words> sources_;
  std::unordered_map<Id, Touch> touches_;
  std::vector<std::pair<Id, Touch>> pending_;
};

}  // namespace

std::unordered_map<Id, VariableUse> find_uses(const Binary& binary) {
  Flow flow(binary);
  std::unordered_map<Id, VariableUse> uses;
  for (const Instruction& instruction : binary.functions()) {
    for (const Id id : instruction.ids) {
      const Instruction& variable = binary.definition(id);
      if (variable.op != spv::OpVariable || storage_of(variable) == spv::StorageClassFunction) {
        continue;
      }
      VariableUse& use = uses[id];
      use.touch = flow.touch(id);
      const bool selects = is_chain(instruction) && instruction.ids.size() > 1 &&
                           binary.definition(binary.definition(variable.type).operands[1]).op == spv::OpTypeStruct;
      if (selects) {
        use.members.insert(binary.constant(instruction.ids[1]).value_or(0));
      } else {
        use.whole = true;
      }
    }
  }
  return uses;
}

std::unordered_map<Id, std::uint32_t> find_stored_channels(const Binary& binary) {
  Flow flow(binary);
  std::unordered_map<Id, std::uint32_t> fewest;
  for (const Instruction& store : binary.functions()) {
    if (store.op == spv::OpImageWrite) {
      const Instruction& texel = binary.definition(binary.definition(store.ids[2]).type);
      const std::uint32_t channels = texel.op == spv::OpTypeVector ? texel.operands[1] : 1;
      for (const Id image : flow.variables_of(store.ids[0])) {
        std::uint32_t& known = fewest.try_emplace(image, channels).first->second;
        known = std::min(known, channels);
      }
    }
  }
  return fewest;
}

std::set<std::pair<Id, Id>> find_samplings(const Binary& binary) {
  Flow flow(binary);
  std::set<std::pair<Id, Id>> pairs;
  for (const Instruction& pairing : binary.functions()) {
    if (pairing.op == spv::OpSampledImage && any(flow.touch(pairing.result), Touch::filtered)) {
      const Words samplers = flow.variables_of(pairing.ids[1]);
      for (const Id image : flow.variables_of(pairing.ids[0])) {
        for (const Id sampler : samplers) {
          pairs.emplace(image, sampler);
        }
      }
    }
  }
  return pairs;
}

const Slot* slot_of(const Program& program, const Binary& binary, Id variable) {
  const auto group = binary.decoration(variable, spv::DecorationDescriptorSet);
  const auto binding = binary.decoration(variable, spv::DecorationBinding);
  const auto found = std::ranges::find_if(
      program.slots, [&](const Slot& slot) { return group == slot.group && binding == slot.binding; });
  return found != program.slots.end() ? &*found : nullptr;
}

bool uses_built_in(const Binary& binary, spv::BuiltIn built_in) {
  const auto reaches = [&](const Instruction& instruction, const Instruction& variable) {
    // A mesh shader's blocks have an element for each vertex or primitive.
    const Id block = binary.element_type(variable).result;
    const std::size_t place = binary.definition(variable.type).operands[1] == block ? 1 : 2;
    const bool selects = is_chain(instruction) && instruction.ids.size() > place;
    const std::size_t members =
        binary.definition(block).op == spv::OpTypeStruct ? binary.definition(block).operands.size() : 0;
    for (std::uint32_t member = 0; member < members; ++member) {
      if (binary.member_decoration(block, member, spv::DecorationBuiltIn) == index_of(built_in)) {
        return !selects || binary.constant(instruction.ids[place]) == member;
      }
    }
    return binary.decoration(variable.result, spv::DecorationBuiltIn) == index_of(built_in);
  };
  return std::ranges::any_of(binary.functions(), [&](const Instruction& instruction) {
    return std::ranges::any_of(instruction.ids, [&](Id id) {
      return binary.definition(id).op == spv::OpVariable && reaches(instruction, binary.definition(id));
    });
  });
}

bool may_discard(const Binary& binary) {
  return std::ranges::any_of(binary.instructions(), [&](const Instruction& instruction) {
    return instruction.op == spv::OpKill || instruction.op == spv::OpTerminateInvocation ||
           instruction.op == spv::OpDemoteToHelperInvocation ||
           (instruction.op == spv::OpVariable && storage_of(instruction) == spv::StorageClassOutput &&
            binary.decoration(instruction.result, spv::DecorationBuiltIn) == index_of(spv::BuiltInSampleMask));
  });
}

}  // namespace weft::shader
