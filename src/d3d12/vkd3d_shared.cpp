#include "d3d12/vkd3d_shared.hpp"

#include <algorithm>
#include <map>

#include "shader/edits.hpp"

namespace weft::d3d12::vkd3d {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::Words;

/// Where a pointer leads.
struct Path {
  Id type = 0;
  Words members;            ///< The variable, and the member taken of each struct on the way.
  std::uint32_t count = 1;  ///< How often the variable holds the last of those.
  Id index = 0;             ///< Which of them it is; 0 before any array.
};

class Flattener {
 public:
  explicit Flattener(Binary& binary) : binary_(binary) {}

  void run() {
    for (Instruction& at : binary_.instructions()) {
      if (at.op == spv::OpVariable && storage_of(at) == spv::StorageClassWorkgroup) {
        const Instruction& type = binary_.definition(binary_.definition(at.type).operands[1]);
        if (!is_leaf(type.op == spv::OpTypeArray ? type.operands[0] : type.result)) {
          paths_[at.result] = {type.result, {at.result}};
          erase_from_interface(binary_, at.result);
          binary_.erase(at.result);
        }
      } else if (!at.ids.empty() && paths_.contains(at.ids[0])) {
        follow(at, paths_.at(at.ids[0]));
      }
    }
  }

 private:
  [[nodiscard]] bool is_leaf(Id type) const {
    const spv::Op kind = binary_.definition(type).op;
    return kind != spv::OpTypeStruct && kind != spv::OpTypeArray && kind != spv::OpTypeMatrix;
  }

  Id word() { return binary_.type_id(spv::OpTypeInt, {32, 0}); }
  Id number(std::uint32_t value) { return binary_.add_global(spv::OpConstant, word(), {value}); }
  Id pointer_to(Id type) { return binary_.type_id(spv::OpTypePointer, {spv::StorageClassWorkgroup, type}); }

  void follow(Instruction& user, Path path) {
    if (is_chain(user) || user.op == spv::OpCopyObject) {
      std::span<const Id> indices = std::span(user.operands).subspan(1);
      for (; !indices.empty() && !is_leaf(path.type); indices = indices.subspan(1)) {
        path = step(user, path, indices[0], binary_.constant(indices[0]).value_or(0));
      }
      if (is_leaf(path.type)) {
        Words chain = chain_to(path);
        chain.insert(chain.end(), indices.begin(), indices.end());
        user = {spv::OpAccessChain, user.type, user.result, chain};
      } else {
        paths_[user.result] = path;
        user.op = spv::OpNop;
      }
    } else if (user.op == spv::OpLoad) {
      user = {spv::OpCopyObject, user.type, user.result, {load(user, path)}};
    } else if (user.op == spv::OpStore) {
      store(user, path, user.operands[1]);
      user.op = spv::OpNop;
    }
  }

  /// `member` is the value of `index`, where that is a struct's.
  Path step(const Instruction& place, Path path, Id index, std::uint32_t member) {
    const Instruction& type = binary_.definition(path.type);
    if (type.op == spv::OpTypeStruct) {
      path.type = type.operands[member];
      path.members.push_back(member);
      return path;
    }
    const std::uint32_t length =
        type.op == spv::OpTypeMatrix ? type.operands[1] : binary_.constant(type.operands[1]).value_or(0);
    if (path.index != 0) {
      const Id first = emit(binary_, place, spv::OpIMul, word(), {path.index, number(length)});
      index = emit(binary_, place, spv::OpIAdd, word(), {first, index});
    }
    return {type.operands[0], path.members, path.count * length, index};
  }

  Words chain_to(const Path& leaf) {
    Id& variable = variables_[leaf.members];
    if (variable == 0) {
      const Id array = binary_.add_global(spv::OpTypeArray, 0, {leaf.type, number(leaf.count)});
      variable = binary_.add_global(spv::OpVariable, pointer_to(array), {spv::StorageClassWorkgroup});
      if (binary_.lists_all_globals()) {
        binary_.entry().operands.push_back(variable);
      }
    }
    return {variable, leaf.index != 0 ? leaf.index : number(0)};
  }

  Id address(const Instruction& place, const Path& leaf) {
    return emit(binary_, place, spv::OpAccessChain, pointer_to(leaf.type), chain_to(leaf));
  }

  Id load(const Instruction& place, const Path& path) {
    if (is_leaf(path.type)) {
      return emit(binary_, place, spv::OpLoad, path.type, {address(place, path)});
    }
    Words parts = parts_of(binary_, binary_.definition(path.type));
    for (std::uint32_t i = 0; i < parts.size(); ++i) {
      parts[i] = load(place, step(place, path, number(i), i));
    }
    return emit(binary_, place, spv::OpCompositeConstruct, path.type, std::move(parts));
  }

  void store(const Instruction& place, const Path& path, Id value) {
    if (is_leaf(path.type)) {
      return binary_.insert(place, {.op = spv::OpStore, .operands = {address(place, path), value}});
    }
    const Words parts = parts_of(binary_, binary_.definition(path.type));
    for (std::uint32_t i = 0; i < parts.size(); ++i) {
      const Id part = emit(binary_, place, spv::OpCompositeExtract, parts[i], {value, i});
      store(place, step(place, path, number(i), i), part);
    }
  }

  Binary& binary_;
  std::map<Id, Path> paths_;       ///< Of each pointer to a composite that is taken apart.
  std::map<Words, Id> variables_;  ///< By `Path::members`.
};

}  // namespace

bool passes_shared(const Binary& binary) {
  return std::ranges::any_of(binary.functions(), [&](const Instruction& parameter) {
    const Instruction& type = binary.definition(parameter.type);
    return parameter.op == spv::OpFunctionParameter && type.op == spv::OpTypePointer &&
           storage_of(type) == spv::StorageClassWorkgroup;
  });
}

void flatten_shared(Binary& binary) { Flattener(binary).run(); }

}  // namespace weft::d3d12::vkd3d
