#include "webgpu/misreadings.hpp"

#include <spirv_cross/GLSL.std.450.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/failure.hpp"
#include "shader/edits.hpp"

namespace weft::webgpu {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::Words;

/// wgpu gives these the type of their operand, so that "no bit" would become a large number instead of -1.
void cast_bit_count(Binary& binary, Instruction& count) {
  const Id operand_type = binary.definition(count.operands.back()).type;
  if (operand_type != count.type) {
    count = {spv::OpBitcast, count.type, count.result, {emit(binary, count, count.op, operand_type, count.operands)}};
  }
}

/// wgpu divides as floats for this, which lose the low bits of large numbers.
void take_modulus_by_remainder(Binary& binary, Instruction& modulus) {
  const Id type = modulus.type;
  const Id divisor = modulus.operands[1];
  const Id rest = emit(binary, modulus, spv::OpSRem, type, modulus.operands);
  const Id zero = binary.add_global(spv::OpConstantNull, type, {});
  const Instruction& shape = binary.definition(type);
  Id truth = binary.type_id(spv::OpTypeBool, {});
  truth = shape.op == spv::OpTypeVector ? binary.type_id(spv::OpTypeVector, {truth, shape.operands[1]}) : truth;
  // The result has the sign of the divisor, and a remainder that of the dividend.
  const Id signs = emit(binary, modulus, spv::OpBitwiseXor, type, {rest, divisor});
  const Id differ = emit(binary, modulus, spv::OpSLessThan, truth, {signs, zero});
  const Id is_left = emit(binary, modulus, spv::OpINotEqual, truth, {rest, zero});
  const Id moved = emit(binary, modulus, spv::OpIAdd, type, {rest, divisor});
  const Id unless_zero = emit(binary, modulus, spv::OpSelect, type, {is_left, moved, rest});
  modulus = {spv::OpSelect, type, modulus.result, {differ, unless_zero, rest}};
}

void restate_operations(Binary& binary) {
  for (Instruction& operation : binary.instructions()) {
    const bool finds_bit = operation.op == spv::OpExtInst &&
                           binary.definition(operation.operands[0]).text(0) == "GLSL.std.450" &&
                           operation.operands[1] >= GLSLstd450FindILsb && operation.operands[1] <= GLSLstd450FindUMsb;
    if (finds_bit || operation.op == spv::OpBitCount) {
      cast_bit_count(binary, operation);
    } else if (operation.op == spv::OpSMod) {
      take_modulus_by_remainder(binary, operation);
    } else if (operation.op == spv::OpSNegate) {
      // wgpu would refuse it for a number without a sign.
      const Id zero = binary.add_global(spv::OpConstantNull, operation.type, {});
      operation = {spv::OpISub, operation.type, operation.result, {zero, operation.operands[0]}};
    } else if (operation.op == spv::OpFUnordNotEqual) {
      // wgpu would call a NaN equal to everything.
      const Id equal = emit(binary, operation, spv::OpFOrdEqual, operation.type, operation.operands);
      operation = {spv::OpLogicalNot, operation.type, operation.result, {equal}};
    }
  }
}

/// wgpu ends a case where it runs on into the next, or shares its block with the default. So such a switch becomes one
/// without cases, around a row of tests. Each asks whether its case or an earlier one was chosen, since a case that
/// does not run on has left the switch by then.
class Switch {
 public:
  Switch(Binary& binary, Instruction& choice)
      : binary_(binary), choice_(choice), merge_((&choice - 1)->operands[0]), default_(choice.operands[1]) {
    for (std::size_t i = 2; i + 1 < choice.operands.size(); i += 2) {
      values_[choice.operands[i + 1]].push_back(choice.operands[i]);
    }
    for (const Instruction* at = &choice; at->op != spv::OpFunction; --at) {
      if (at->op == spv::OpSelectionMerge || at->op == spv::OpLoopMerge) {
        exits_.insert(at->ids.begin(), at->ids.end());
      }
    }
    for (const Id label : choice.ids) {
      if (is_case(label) && !cases_.contains(label)) {
        explore(label, cases_[label]);
      }
    }
  }

  [[nodiscard]] bool is_misread() const {
    return (is_case(default_) && values_.contains(default_)) ||
           std::ranges::any_of(cases_, [](const auto& each) { return each.second.next != 0; });
  }

  Status rewrite() {
    Words row = cases_in_order();
    if (row.size() != cases_.size()) {
      return fail(ErrorCode::unsupported, "on WebGPU, a case of a switch cannot be the head of a loop");
    }
    // If it can choose no case, a new block takes that way to its end. Otherwise the last case needs no test.
    const bool may_skip = default_ == merge_ || values_.contains(merge_);
    std::map<Id, Id> bodies;     // Where each tested case's commands now begin.
    std::map<Id, Id> entrances;  // What comes before a block, in place of the switch.
    if (may_skip) {
      entrances[merge_] = row.emplace_back(binary_.new_id());
    }
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      bodies[row[i]] = binary_.new_id();
      entrances[row[i + 1]] = row[i];
    }
    redirect_phis(bodies, entrances);
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      move_case(row[i], bodies[row[i]], i + 1 < row.size() ? row[i + 1] : 0);
    }
    if (may_skip) {
      binary_.insert(place(), {.op = spv::OpLabel, .result = row.back()});
      binary_.insert(place(), {.op = spv::OpBranch, .operands = {merge_}});
    }
    for (Instruction* instruction : moved_) {
      instruction->op = spv::OpNop;
    }
    choice_.operands = {choice_.operands[0], row.front()};
    return {};
  }

 private:
  struct Case {
    std::set<Instruction*> blocks;  ///< Their labels, in the module's order.
    Id next = 0;                    ///< The case that it runs on into.
  };

  [[nodiscard]] bool is_case(Id label) const {
    return label != merge_ && (label == default_ || values_.contains(label));
  }

  /// Where the row is built.
  [[nodiscard]] const Instruction& place() const { return *(&choice_ + 1); }

  static bool is_in_block(const Instruction* at) { return at->op != spv::OpLabel && at->op != spv::OpFunctionEnd; }

  void explore(Id start, Case& found) {
    for (Words pending{start}; !pending.empty();) {
      Instruction* label = &choice_ + (&binary_.definition(pending.back()) - &choice_);
      pending.pop_back();
      if (!found.blocks.insert(label).second) {
        continue;
      }
      for (const Instruction* at = label + 1; is_in_block(at); ++at) {
        for (const Id id : at->op != spv::OpPhi ? at->ids : Words()) {
          if (is_case(id)) {
            found.next = id;
          } else if (binary_.definition(id).op == spv::OpLabel && !exits_.contains(id)) {
            pending.push_back(id);
          }
        }
      }
    }
  }

  /// Each comes just after the one that runs on into it. One that leads to itself is left out.
  [[nodiscard]] Words cases_in_order() const {
    Words row;
    for (const auto& [first, unused] : cases_) {
      const bool follows = std::ranges::count(cases_, first, [](const auto& each) { return each.second.next; }) != 0;
      for (Id label = follows ? 0 : first; label != 0 && row.size() <= cases_.size(); label = cases_.at(label).next) {
        row.push_back(label);
      }
    }
    return row;
  }

  /// Unless it is the last of the row, its label and its phis stay with a test, which leads to `body` or to `next`.
  void move_case(Id label, Id body, Id next) {
    bool tested = next == 0;
    for (Instruction* at : cases_.at(label).blocks) {
      do {
        const bool heads =
            at->op == spv::OpLabel || at->op == spv::OpPhi || at->op == spv::OpLine || at->op == spv::OpNoLine;
        if (!heads && !std::exchange(tested, true)) {
          chosen_ = either(chosen_, chooses(label));
          binary_.insert(place(), {.op = spv::OpSelectionMerge, .operands = {next, spv::SelectionControlMaskNone}});
          binary_.insert(place(), {.op = spv::OpBranchConditional, .operands = {chosen_, body, next}});
          binary_.insert(place(), {.op = spv::OpLabel, .result = body});
        }
        moved_.push_back(at);
        binary_.insert(place(), *at);
      } while (is_in_block(++at));
    }
  }

  Id truth() { return binary_.type_id(spv::OpTypeBool, {}); }

  /// `known` may be 0, for false.
  Id either(Id known, Id other) {
    return known == 0 ? other : emit(binary_, place(), spv::OpLogicalOr, truth(), {known, other});
  }

  Id chooses(Id label) {
    const Id selector = choice_.operands[0];
    Id found = binary_.add_global(spv::OpConstantFalse, truth(), {});
    for (const auto& [target, values] : values_) {
      // The default is chosen when no other is.
      for (const std::uint32_t value : (target == label) != (label == default_) ? values : Words()) {
        const Id constant = binary_.add_global(spv::OpConstant, binary_.definition(selector).type, {value});
        found = either(found, emit(binary_, place(), spv::OpIEqual, truth(), {selector, constant}));
      }
    }
    return label == default_ ? emit(binary_, place(), spv::OpLogicalNot, truth(), {found}) : found;
  }

  void redirect_phis(const std::map<Id, Id>& bodies, const std::map<Id, Id>& entrances) {
    Id block = 0;
    Id header = 0;
    for (Instruction& at : binary_.instructions()) {
      block = at.op == spv::OpLabel ? at.result : block;
      header = &at == &choice_ ? block : header;
      for (std::size_t i = 1; at.op == spv::OpPhi && i < at.operands.size(); i += 2) {
        Id& parent = at.operands[i];
        if (parent == header && entrances.contains(block)) {
          parent = entrances.at(block);
        } else if (bodies.contains(parent)) {
          parent = bodies.at(parent);
        }
      }
    }
  }

  Binary& binary_;
  Instruction& choice_;
  Id merge_;
  Id default_;
  std::map<Id, Words> values_;  ///< By the label that they lead to.
  std::set<Id> exits_;          ///< The blocks at which the constructs around the cases end or go on.
  std::map<Id, Case> cases_;
  std::vector<Instruction*> moved_;
  Id chosen_ = 0;  ///< Whether a case of the row so far was chosen.
};

/// False if there was none to rewrite.
Result<bool> rewrite_a_switch(Binary& binary) {
  for (Instruction& choice : binary.instructions()) {
    const auto bits = [&] { return binary.definition(binary.definition(choice.operands[0]).type).operands[0]; };
    if (choice.op != spv::OpSwitch || choice.operands.size() == 2 || bits() != 32) {
      continue;
    }
    if (Switch found(binary, choice); found.is_misread()) {
      WEFT_TRY(found.rewrite());
      return true;
    }
  }
  return false;
}

}  // namespace

Result<Binary> avoid_misreadings(Binary binary) {
  for (bool changed = true; changed;) {
    WEFT_TRY_SET(changed, rewrite_a_switch(binary));
    if (!changed) {
      restate_operations(binary);
    }
    WEFT_TRY_SET(binary, Binary::parse(binary.words()));
  }
  return binary;
}

}  // namespace weft::webgpu
