#include "webgpu/varyings.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "base/numbers.hpp"
#include "shader/edits.hpp"

namespace weft::webgpu {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::Words;

constexpr std::array interpolations{spv::DecorationFlat, spv::DecorationNoPerspective, spv::DecorationCentroid,
                                    spv::DecorationSample};

std::uint32_t width_of(const Instruction& type) { return type.op == spv::OpTypeVector ? type.operands[1] : 1; }

/// Calls `visit` with each instruction by which the entry point returns.
template <class Visit>
void for_each_return(Binary& binary, Visit visit) {
  for (const Instruction* at = &binary.entry_start(); at->op != spv::OpFunctionEnd; ++at) {
    if (at->op == spv::OpReturn) {
      visit(*at);
    }
  }
}

/// A stage's inputs or outputs, by location.
std::map<std::uint32_t, const Instruction*> varyings_of(const Binary& binary, spv::StorageClass storage) {
  std::map<std::uint32_t, const Instruction*> found;
  for (const Instruction& global : binary.globals()) {
    const auto location = binary.decoration(global.result, spv::DecorationLocation);
    if (location && global.op == spv::OpVariable && storage_of(global) == storage) {
      found[*location] = &global;
    }
  }
  return found;
}

/// Replaces one variable.
class Splitter {
 public:
  Splitter(Binary& binary, Instruction& variable, bool widens, const PackedInputs& packed)
      : binary_(binary),
        packed_(packed),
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
  struct Piece {
    Id variable;
    Format packed;
  };

  Id emit(const Instruction& place, spv::Op op, Id type, Words operands) {
    return shader::emit(binary_, place, op, type, std::move(operands));
  }

  [[nodiscard]] Id scalar_of(Id type) const {
    const Instruction& definition = binary_.definition(type);
    return definition.op == spv::OpTypeVector ? definition.operands[0] : type;
  }

  Id word_type() { return binary_.type_id(spv::OpTypeInt, {32, 0}); }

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
      const auto packed = packed_.find(location_);
      const bool is_word = packed != packed_.end();
      const Id pointer =
          binary_.type_id(spv::OpTypePointer, {index_of(storage_), is_word ? word_type() : piece_type(type)});
      const Id piece = binary_.add_global(spv::OpVariable, pointer, {index_of(storage_)});
      pieces_.push_back({piece, is_word ? packed->second : Format::undefined});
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
    erase_from_interface(binary_, variable_);
    const Instruction moved{spv::OpVariable, private_pointer(variable.type), variable_, {spv::StorageClassPrivate}};
    binary_.erase(variable_);
    binary_.insert(binary_.functions().front(), moved);
  }

  Id unpack(const Instruction& place, Id type, Piece piece) {
    // Where each channel begins, and its largest value.
    using Fields = std::array<std::array<std::uint32_t, 2>, 4>;
    const Fields fields = piece.packed == Format::bgra8_unorm ? Fields{{{16, 255}, {8, 255}, {0, 255}, {24, 255}}}
                                                              : Fields{{{0, 1023}, {10, 1023}, {20, 1023}, {30, 3}}};
    const Id word = emit(place, spv::OpLoad, word_type(), {piece.variable});
    const Id real = scalar_of(type);
    const auto constant = [&](Id of, std::uint32_t bits) { return binary_.add_global(spv::OpConstant, of, {bits}); };
    Words channels;
    for (const auto& [first, most] : std::span(fields).first(width_of(binary_.definition(type)))) {
      const Id shifted = emit(place, spv::OpShiftRightLogical, word_type(), {word, constant(word_type(), first)});
      const Id field = emit(place, spv::OpBitwiseAnd, word_type(), {shifted, constant(word_type(), most)});
      const Id scale = constant(real, std::bit_cast<std::uint32_t>(static_cast<float>(most)));
      channels.push_back(emit(place, spv::OpFDiv, real, {emit(place, spv::OpConvertUToF, real, {field}), scale}));
    }
    return channels.size() == 1 ? channels[0] : emit(place, spv::OpCompositeConstruct, type, std::move(channels));
  }

  Id gather(const Instruction& place, Id type) {
    Words parts = parts_of(binary_, binary_.definition(type));
    if (parts.empty()) {
      const Piece piece = pieces_[next_piece_++];
      return piece.packed != Format::undefined ? unpack(place, type, piece)
                                               : emit(place, spv::OpLoad, type, {piece.variable});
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
    binary_.insert(place, {.op = spv::OpStore, .operands = {pieces_[next_piece_++].variable, value}});
  }

  Binary& binary_;
  const PackedInputs& packed_;
  Id variable_;
  Id type_;
  spv::StorageClass storage_;
  bool widens_;
  std::uint32_t location_;
  std::vector<Piece> pieces_;
  std::size_t next_piece_ = 0;
};

}  // namespace

void split_varyings(Binary& binary, shader::Stages stage, const PackedInputs& packed) {
  const PackedInputs none;
  for (Instruction& variable : binary.instructions()) {
    const bool is_variable = variable.op == spv::OpVariable;
    const bool output = is_variable && storage_of(variable) == spv::StorageClassOutput;
    if (!is_variable || (!output && storage_of(variable) != spv::StorageClassInput)) {
      continue;
    }
    const Instruction& type = binary.definition(binary.definition(variable.type).operands[1]);
    const bool widens = output && stage == shader::Stages::fragment;
    const std::optional<std::uint32_t> location = binary.decoration(variable.result, spv::DecorationLocation);
    const bool unpacks = !output && stage == shader::Stages::vertex && location && packed.contains(*location);
    const bool located = location || binary.member_decoration(type.result, 0, spv::DecorationLocation);
    if (!located || (parts_of(binary, type).empty() && !unpacks && (!widens || width_of(type) == 4))) {
      continue;
    }
    Splitter splitter(binary, variable, widens, unpacks ? packed : none);
    if (output) {
      for_each_return(binary, [&](const Instruction& exit) { splitter.copy_before(exit); });
    } else {
      splitter.fill_before(binary.entry_start());
    }
  }
}

void match_interpolation(Binary& vertex, const Binary& fragment) {
  const auto outputs = varyings_of(vertex, spv::StorageClassOutput);
  for (const auto& [location, input] : varyings_of(fragment, spv::StorageClassInput)) {
    const auto output = outputs.find(location);
    if (output == outputs.end()) {
      continue;
    }
    for (const spv::Decoration which : interpolations) {
      if (fragment.decoration(input->result, which)) {
        vertex.decorate(output->second->result, which);
      } else {
        vertex.undecorate(output->second->result, which);
      }
    }
  }
}

void cut_out(Binary& fragment) {
  const auto outputs = varyings_of(fragment, spv::StorageClassOutput);
  const Id real = fragment.type_id(spv::OpTypeFloat, {32});
  const auto first = outputs.find(0);
  if (first == outputs.end() || fragment.element_type(*first->second).operands[0] != real) {
    return;
  }
  const Id truth = fragment.type_id(spv::OpTypeBool, {});
  const Id half = fragment.add_global(spv::OpConstant, real, {std::bit_cast<std::uint32_t>(0.5F)});
  for_each_return(fragment, [&](const Instruction& exit) {
    const Instruction& output = *first->second;
    const Id color = emit(fragment, exit, spv::OpLoad, fragment.element_type(output).result, {output.result});
    const Id alpha = emit(fragment, exit, spv::OpCompositeExtract, real, {color, 3});
    const Id faint = emit(fragment, exit, spv::OpFOrdLessThan, truth, {alpha, half});
    const Id dropped = fragment.new_id();
    const Id kept = fragment.new_id();
    fragment.insert(exit, {.op = spv::OpSelectionMerge, .operands = {kept, spv::SelectionControlMaskNone}});
    fragment.insert(exit, {.op = spv::OpBranchConditional, .operands = {faint, dropped, kept}});
    fragment.insert(exit, {.op = spv::OpLabel, .result = dropped});
    fragment.insert(exit, {.op = spv::OpKill});
    fragment.insert(exit, {.op = spv::OpLabel, .result = kept});
  });
}

}  // namespace weft::webgpu
