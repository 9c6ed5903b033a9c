#include "shader/control_flow.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/failure.hpp"
#include "shader/edits.hpp"

namespace weft::shader {
namespace {

/// Gives each phi a variable, which the blocks that lead to it write as they end. Optimised code has phis, and both
/// wgpu and SPIRV-Cross lose or mix up their values around switches and loops.
void replace_phis(Binary& binary) {
  std::vector<std::pair<Instruction*, Id>> phis;
  const Instruction* first_label = nullptr;
  for (Instruction& at : binary.instructions()) {
    if (at.op == spv::OpFunction) {
      first_label = nullptr;
    } else if (at.op == spv::OpLabel && first_label == nullptr) {
      first_label = &at;
    } else if (at.op == spv::OpPhi) {
      const Id pointer = binary.type_id(spv::OpTypePointer, {spv::StorageClassFunction, at.type});
      phis.emplace_back(&at, emit(binary, first_label[1], spv::OpVariable, pointer, {spv::StorageClassFunction}));
    }
  }
  for (const auto& [phi, variable] : phis) {
    for (std::size_t i = 0; i < phi->operands.size(); i += 2) {
      const Instruction* end = &binary.definition(phi->operands[i + 1]) + 1;
      while (end->op < spv::OpLoopMerge || end->op > spv::OpSwitch) {
        ++end;
      }
      binary.insert(*end, {.op = spv::OpStore, .operands = {variable, phi->operands[i]}});
    }
    *phi = {spv::OpLoad, phi->type, phi->result, {variable}};
  }
}

/// What comes before an instruction in its function.
struct Surroundings {
  const Instruction* first_label = nullptr;
  std::set<Id> exits;  ///< The blocks at which constructs end or go on.
  std::set<Id> ends;   ///< Those of loops and switches.

  void pass(const Instruction& at) {
    if (at.op == spv::OpFunction) {
      *this = {};
    } else if (at.op == spv::OpLabel && first_label == nullptr) {
      first_label = &at;
    } else if (at.op == spv::OpSelectionMerge || at.op == spv::OpLoopMerge) {
      exits.insert(at.ids.begin(), at.ids.end());
      if (at.op == spv::OpLoopMerge || (&at)[1].op == spv::OpSwitch) {
        ends.insert(at.ids.begin(), at.ids.end());
      }
    }
  }
};

/// One switch, with the blocks of its cases. Any rewrite leaves it out of date, and the switches within it too.
class Switch {
 public:
  Switch(Binary& binary, Instruction& choice, const Surroundings& around)
      : binary_(binary),
        choice_(choice),
        around_(around),
        merge_((&choice - 1)->operands[0]),
        default_(choice.operands[1]) {
    for (std::size_t i = 2; i + 1 < choice.operands.size(); i += 2) {
      values_[choice.operands[i + 1]].push_back(choice.operands[i]);
    }
    for (const Id label : choice.ids) {
      if (is_case(label) && !cases_.contains(label)) {
        explore(label, cases_[label]);
      }
    }
  }

  void add_blocks_to(std::set<const Instruction*>& labels) const {
    for (const auto& [unused, each] : cases_) {
      labels.insert(each.blocks.begin(), each.blocks.end());
    }
  }

  [[nodiscard]] bool breaks_far() const { return far_end_ != 0; }

  /// wgpu takes a break from a loop around this switch, which an optimiser makes of `return`, for a break from the
  /// switch. HLSL has no `continue` in a switch. So each sets a flag and leaves the switch, after which a test of the
  /// flag takes the branch.
  void break_in_steps() {
    const Id pointer = binary_.type_id(spv::OpTypePointer, {spv::StorageClassFunction, truth()});
    const Id flag = emit(binary_, around_.first_label[1], spv::OpVariable, pointer, {spv::StorageClassFunction});
    const auto set_flag = [&](const Instruction& before, spv::Op value) {
      binary_.insert(before, {.op = spv::OpStore, .operands = {flag, binary_.add_global(value, truth(), {})}});
    };
    const Id test = binary_.new_id();
    Instruction& heading = *(&choice_ - 1);
    set_flag(heading, spv::OpConstantFalse);
    heading.operands[0] = test;
    for (std::size_t i = 1; i < choice_.operands.size(); i += 2) {
      choice_.operands[i] = choice_.operands[i] == merge_ ? test : choice_.operands[i];
    }
    for (const auto& [branch, target] : leaving_) {
      if (*target == merge_) {
        *target = test;
      } else if (*target == far_end_) {
        *target = emit(binary_, branch[1], spv::OpLabel, 0, {});
        set_flag(branch[1], spv::OpConstantTrue);
        binary_.insert(branch[1], {.op = spv::OpBranch, .operands = {test}});
      }
    }
    const Instruction& end = binary_.definition(merge_);
    binary_.insert(end, {.op = spv::OpLabel, .result = test});
    const Id broken = emit(binary_, end, spv::OpLoad, truth(), {flag});
    binary_.insert(end, {.op = spv::OpSelectionMerge, .operands = {merge_, spv::SelectionControlMaskNone}});
    // Without a block of its own, SPIRV-Cross would leave out a `continue`.
    const Id onward = binary_.new_id();
    binary_.insert(end, {.op = spv::OpBranchConditional, .operands = {broken, onward, merge_}});
    binary_.insert(end, {.op = spv::OpLabel, .result = onward});
    binary_.insert(end, {.op = spv::OpBranch, .operands = {far_end_}});
  }

  [[nodiscard]] bool runs_on() const {
    return (is_case(default_) && values_.contains(default_)) ||
           std::ranges::any_of(cases_, [](const auto& each) { return each.second.next != 0; });
  }

  /// wgpu ends a case where it runs on into the next, or shares its block with the default. SPIRV-Cross copies the
  /// next case, and loses the values that it defines. So the switch becomes one without cases, around a row of tests.
  /// Each asks whether its case or an earlier one was chosen, since a case that does not run on has left by then.
  Status make_row() {
    if (heads_loop_) {
      return fail(ErrorCode::unsupported, "where a switch's cases run on, none of them can be the head of a loop");
    }
    Words row = cases_in_order();
    // If it can choose no case, a new block takes that way to its end. Otherwise the last case needs no test.
    const bool may_skip = default_ == merge_ || values_.contains(merge_);
    if (may_skip) {
      row.push_back(binary_.new_id());
    }
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      move_case(row[i], i + 1 < row.size() ? row[i + 1] : 0);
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

  void note_targets(Instruction& branch) {
    const std::size_t first = branch.op == spv::OpBranchConditional ? 1 : 0;
    for (std::size_t i = first; (first == 1 || branch.op == spv::OpBranch) && i < branch.ids.size(); ++i) {
      Id& target = branch.operands[i];
      far_end_ = target != merge_ && around_.ends.contains(target) ? target : far_end_;
      if (around_.exits.contains(target)) {
        leaving_.emplace_back(&branch, &target);
      }
    }
  }

  void explore(Id start, Case& found) {
    for (Words pending{start}; !pending.empty();) {
      Instruction* label = &choice_ + (&binary_.definition(pending.back()) - &choice_);
      pending.pop_back();
      if (!found.blocks.insert(label).second) {
        continue;
      }
      for (Instruction* at = label + 1; is_in_block(at); ++at) {
        note_targets(*at);
        for (const Id id : at->ids) {
          if (id == start) {
            heads_loop_ = true;
          } else if (is_case(id)) {
            found.next = id;
          } else if (binary_.definition(id).op == spv::OpLabel && !around_.exits.contains(id)) {
            pending.push_back(id);
          }
        }
      }
    }
  }

  /// Each comes just after the one that runs on into it.
  [[nodiscard]] Words cases_in_order() const {
    Words row;
    std::set<Id> followers;
    for (const auto& [unused, each] : cases_) {
      followers.insert(each.next);
    }
    for (const auto& [first, unused] : cases_) {
      for (Id label = followers.contains(first) ? 0 : first; label != 0; label = cases_.at(label).next) {
        row.push_back(label);
      }
    }
    return row;
  }

  /// Unless it is the last of the row, its label stays with a test, which leads to its commands or to `next`.
  void move_case(Id label, Id next) {
    bool tested = next == 0;
    for (Instruction* at : cases_.at(label).blocks) {
      do {
        if (at->op != spv::OpLabel && !std::exchange(tested, true)) {
          const Id body = binary_.new_id();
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
    const auto test = [&](const Words& values) {
      for (const std::uint32_t value : values) {
        const Id constant = binary_.add_global(spv::OpConstant, binary_.definition(selector).type, {value});
        found = either(found, emit(binary_, place(), spv::OpIEqual, truth(), {selector, constant}));
      }
    };
    if (label != default_) {
      test(values_.at(label));
      return found;
    }
    // The default is chosen when no other is.
    for (const auto& [target, values] : values_) {
      if (target != default_) {
        test(values);
      }
    }
    return emit(binary_, place(), spv::OpLogicalNot, truth(), {found});
  }

  Binary& binary_;
  Instruction& choice_;
  const Surroundings& around_;
  Id merge_;
  Id default_;
  std::map<Id, Words> values_;  ///< By the label that they lead to.
  Id far_end_ = 0;              ///< An end of another loop or switch, to which a case branches.
  std::vector<std::pair<const Instruction*, Id*>> leaving_;  ///< The cases' branches to exits, and their targets.
  std::map<Id, Case> cases_;
  bool heads_loop_ = false;  ///< Some case does.
  std::vector<Instruction*> moved_;
  Id chosen_ = 0;  ///< Whether a case of the row so far was chosen.
};

/// Rewrites each switch that needs it, unless it lies in another such. False if there was none.
Result<bool> rewrite_switches(Binary& binary) {
  bool changed = false;
  Surroundings around;
  std::set<const Instruction*> stale;
  const Instruction* label = nullptr;
  for (Instruction& at : binary.instructions()) {
    around.pass(at);
    label = at.op == spv::OpLabel ? &at : label;
    const auto bits = [&] { return binary.definition(binary.definition(at.operands[0]).type).operands[0]; };
    if (at.op != spv::OpSwitch || stale.contains(label) || bits() != 32) {
      continue;
    }
    Switch found(binary, at, around);
    if (found.breaks_far()) {
      found.break_in_steps();
    } else if (found.runs_on()) {
      WEFT_TRY(found.make_row());
    } else {
      continue;
    }
    found.add_blocks_to(stale);
    changed = true;
  }
  return changed;
}

}  // namespace

Result<Binary> plain_control_flow(Binary binary) {
  replace_phis(binary);
  for (bool changed = true; changed;) {
    WEFT_TRY_SET(binary, Binary::parse(binary.words()));
    WEFT_TRY_SET(changed, rewrite_switches(binary));
  }
  return binary;
}

}  // namespace weft::shader
