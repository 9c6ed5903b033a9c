#include "webgpu/varyings.hpp"

#include <algorithm>
#include <set>

#include "base/numbers.hpp"

namespace weft::webgpu {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::Words;

constexpr std::array interpolations{spv::DecorationFlat, spv::DecorationNoPerspective, spv::DecorationCentroid,
                                    spv::DecorationSample};

/// The types of a composite's parts; none for a scalar or a vector.
Words parts_of(const Binary& binary, const Instruction& type) {
  switch (type.op) {
    case spv::OpTypeStruct: return type.operands;
    case spv::OpTypeMatrix: return Words(type.operands[1], type.operands[0]);
    case spv::OpTypeArray: return Words(binary.constant(type.operands[1]).value_or(0), type.operands[0]);
    default: return {};
  }
}

std::uint32_t width_of(const Instruction& type) { return type.op == spv::OpTypeVector ? type.operands[1] : 1; }

/// Replaces one variable.
class Splitter {
 public:
  Splitter(Binary& binary, Instruction& variable, bool widens)
      : binary_(binary),
        variable_(variable.result),
        type_(binary.definition(variable.type).operands[1]),
        storage_(storage_of(variable)),
        widens_(widens),
        location_(binary.decoration(variable_, spv::DecorationLocation).value_or(0)) {
    std::vector<spv::Decoration> decorations;
    std::ranges::copy_if(interpolations, std::back_inserter(decorations),
                         [&](spv::Decoration which) { return binary.decoration(variable_, which).has_value(); });
    declare(type_, decorations);
    make_private(variable);
  }

  void fill_before(const Instruction& place) {
    next_piece_ = 0;
    binary_.insert(place, {.op = spv::OpStore, .operands = {variable_, gather(place, type_)}});
  }

  void copy_before(const Instruction& place) {
    next_piece_ = 0;
    scatter(place, type_, emit(place, spv::OpLoad, type_, {variable_}));
  }

 private:
  Id emit(const Instruction& place, spv::Op op, Id type, Words operands) {
    const Id result = binary_.new_id();
    binary_.insert(place, {op, type, result, std::move(operands)});
    return result;
  }

  [[nodiscard]] Id scalar_of(Id type) const {
    const Instruction& definition = binary_.definition(type);
    return definition.op == spv::OpTypeVector ? definition.operands[0] : type;
  }

  Id piece_type(Id type) { return widens_ ? binary_.type_id(spv::OpTypeVector, {scalar_of(type), 4}) : type; }

  void declare(Id type, const std::vector<spv::Decoration>& decorations) {
    const Words parts = parts_of(binary_, binary_.definition(type));
    for (std::uint32_t i = 0; i < parts.size(); ++i) {
      location_ = binary_.member_decoration(type, i, spv::DecorationLocation).value_or(location_);
      std::vector<spv::Decoration> own = decorations;
      std::ranges::copy_if(interpolations, std::back_inserter(own), [&](spv::Decoration which) {
        return binary_.member_decoration(type, i, which).has_value();
      });
      declare(parts[i], own);
    }
    if (parts.empty()) {
      const Id pointer = binary_.type_id(spv::OpTypePointer, {index_of(storage_), piece_type(type)});
      const Id piece = pieces_.emplace_back(binary_.add_global(spv::OpVariable, pointer, {index_of(storage_)}));
      binary_.decorate(piece, spv::DecorationLocation, location_++);
      for (const spv::Decoration which : decorations) {
        binary_.decorate(piece, which);
      }
      binary_.entry().operands.push_back(piece);
    }
  }

  void make_private(Instruction& variable) {
    const auto private_pointer = [&](Id pointer) {
      return binary_.type_id(spv::OpTypePointer, {spv::StorageClassPrivate, binary_.definition(pointer).operands[1]});
    };
    std::set<Id> pointers{variable_};
    for (Instruction& chain : binary_.instructions()) {
      if (is_chain(chain) && pointers.contains(chain.operands[0])) {
        chain.type = private_pointer(chain.type);
        pointers.insert(chain.result);
      }
    }
    Instruction& entry = binary_.entry();
    const auto interface = entry.operands.begin() + static_cast<std::ptrdiff_t>(interface_start(entry));
    entry.operands.erase(std::remove(interface, entry.operands.end(), variable_), entry.operands.end());
    const Instruction moved{spv::OpVariable, private_pointer(variable.type), variable_, {spv::StorageClassPrivate}};
    binary_.erase(variable_);
    binary_.insert(binary_.functions().front(), moved);
  }

  Id gather(const Instruction& place, Id type) {
    Words parts = parts_of(binary_, binary_.definition(type));
    if (parts.empty()) {
      return emit(place, spv::OpLoad, type, {pieces_[next_piece_++]});
    }
    for (Id& part : parts) {
      part = gather(place, part);
    }
    return emit(place, spv::OpCompositeConstruct, type, std::move(parts));
  }

  void scatter(const Instruction& place, Id type, Id value) {
    const Words parts = parts_of(binary_, binary_.definition(type));
    for (std::uint32_t i = 0; i < parts.size(); ++i) {
      scatter(place, parts[i], emit(place, spv::OpCompositeExtract, parts[i], {value, i}));
    }
    if (!parts.empty()) {
      return;
    }
    if (const std::uint32_t width = width_of(binary_.definition(type)); widens_ && width < 4) {
      Words padded(5 - width, binary_.add_global(spv::OpConstantNull, scalar_of(type), {}));
      padded[0] = value;
      value = emit(place, spv::OpCompositeConstruct, piece_type(type), std::move(padded));
    }
    binary_.insert(place, {.op = spv::OpStore, .operands = {pieces_[next_piece_++], value}});
  }

  Binary& binary_;
  Id variable_;
  Id type_;
  spv::StorageClass storage_;
  bool widens_;
  std::uint32_t location_;
  Words pieces_;
  std::size_t next_piece_ = 0;
};

}  // namespace

void split_varyings(Binary& binary, shader::Stages stage) {
  for (Instruction& variable : binary.instructions()) {
    const bool is_variable = variable.op == spv::OpVariable;
    const bool output = is_variable && storage_of(variable) == spv::StorageClassOutput;
    if (!is_variable || (!output && storage_of(variable) != spv::StorageClassInput)) {
      continue;
    }
    const Instruction& type = binary.definition(binary.definition(variable.type).operands[1]);
    const bool widens = output && stage == shader::Stages::fragment;
    const bool located = binary.decoration(variable.result, spv::DecorationLocation) ||
                         binary.member_decoration(type.result, 0, spv::DecorationLocation);
    if (!located || (parts_of(binary, type).empty() && (!widens || width_of(type) == 4))) {
      continue;
    }
    Splitter splitter(binary, variable, widens);
    if (!output) {
      splitter.fill_before(binary.entry_start());
    }
    for (const Instruction* at = &binary.entry_start(); output && at->op != spv::OpFunctionEnd; ++at) {
      if (at->op == spv::OpReturn) {
        splitter.copy_before(*at);
      }
    }
  }
}

}  // namespace weft::webgpu
