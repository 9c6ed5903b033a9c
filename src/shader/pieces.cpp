#include "shader/pieces.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "base/numbers.hpp"
#include "shader/edits.hpp"

namespace weft::shader {
namespace {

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
    declare(type_, decorations, binary.decoration(variable_, spv::DecorationComponent));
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

  [[nodiscard]] Id scalar_of(Id type) const { return shader::scalar_of(binary_, type).result; }

  Id word_type() { return binary_.type_id(spv::OpTypeInt, {32, 0}); }

  Id piece_type(Id type) { return widens_ ? binary_.type_id(spv::OpTypeVector, {scalar_of(type), 4}) : type; }

  void declare(Id type, const std::vector<spv::Decoration>& decorations, std::optional<std::uint32_t> component) {
    const Words parts = parts_of(binary_, binary_.definition(type));
    for (std::uint32_t i = 0; i < parts.size(); ++i) {
      location_ = binary_.member_decoration(type, i, spv::DecorationLocation).value_or(location_);
      std::vector<spv::Decoration> own = decorations;
      std::ranges::copy_if(interpolations, std::back_inserter(own), [&](spv::Decoration which) {
        return binary_.member_decoration(type, i, which).has_value();
      });
      const auto own_component = binary_.member_decoration(type, i, spv::DecorationComponent);
      declare(parts[i], own, own_component ? own_component : component);
    }
    if (parts.empty()) {
      const auto packed = packed_.find(location_);
      const bool is_word = packed != packed_.end();
      const Id pointer =
          binary_.type_id(spv::OpTypePointer, {index_of(storage_), is_word ? word_type() : piece_type(type)});
      const Id piece = binary_.add_global(spv::OpVariable, pointer, {index_of(storage_)});
      pieces_.push_back({piece, is_word ? packed->second : Format::undefined});
      binary_.decorate(piece, spv::DecorationLocation, location_++);
      if (component) {
        binary_.decorate(piece, spv::DecorationComponent, component);
      }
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
    if (!binary_.lists_all_globals()) {
      erase_from_interface(binary_, variable_);
    }
    const Instruction moved{spv::OpVariable, private_pointer(variable.type), variable_, {spv::StorageClassPrivate}};
    binary_.undecorate(binary_.element_type(variable).result, spv::DecorationBlock);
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

bool is_located(const Binary& binary, const Instruction& variable) {
  return variable.op == spv::OpVariable &&
         (storage_of(variable) == spv::StorageClassInput || storage_of(variable) == spv::StorageClassOutput) &&
         (binary.decoration(variable.result, spv::DecorationLocation) ||
          binary.member_decoration(binary.element_type(variable).result, 0, spv::DecorationLocation));
}

void split_varying(Binary& binary, Instruction& variable, bool widens, const PackedInputs& packed) {
  const bool output = storage_of(variable) == spv::StorageClassOutput;
  Splitter splitter(binary, variable, widens, packed);
  if (output) {
    for_each_return(binary, [&](const Instruction& exit) { splitter.copy_before(exit); });
  } else {
    splitter.fill_before(binary.entry_start());
  }
}

}  // namespace weft::shader
