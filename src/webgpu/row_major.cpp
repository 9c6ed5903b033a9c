#include "webgpu/row_major.hpp"

#include <algorithm>
#include <map>

#include "shader/edits.hpp"
#include "webgpu/varyings.hpp"

namespace weft::webgpu {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::Words;

/// A type as the shader declares it, and whether the member that it is or lies in is row-major.
struct Declared {
  Id type = 0;
  bool row_major = false;

  friend auto operator<=>(const Declared&, const Declared&) = default;
};

/// Where a pointer leads.
struct Path {
  Words chain;  ///< The variable, and the indices in its new type.
  Declared declared;
  /// Set if it leads to this column of the row-major matrix at `chain`, whose numbers lie apart.
  Id column = 0;
};

class Turner {
 public:
  explicit Turner(Binary& binary) : binary_(binary) {}

  void run() {
    for (Instruction& at : binary_.instructions()) {
      if (at.op == spv::OpVariable && storage_of(at) != spv::StorageClassFunction) {
        retype(at);
      } else if (!at.ids.empty() && paths_.contains(at.ids[0])) {
        follow(at, paths_.at(at.ids[0]));
      }
    }
    move_layouts();
  }

 private:
  [[nodiscard]] Declared part_of(Declared whole, std::uint32_t index) const {
    const Instruction& type = binary_.definition(whole.type);
    const bool member = type.op == spv::OpTypeStruct;
    const Id part = type.operands[member ? index : 0];
    // A struct has its own say, and must have one new type wherever it lies.
    return {part, binary_.definition(part).op != spv::OpTypeStruct &&
                      (member ? is_row_major(binary_, whole.type, index) : whole.row_major)};
  }

  [[nodiscard]] bool is_turned(Declared declared) const {
    return declared.row_major && binary_.definition(declared.type).op == spv::OpTypeMatrix;
  }

  /// Its type in the buffer, or 0 if it holds no row-major matrix.
  Id turned_type(Declared declared) {
    if (const auto known = turned_.find(declared); known != turned_.end()) {
      return known->second;
    }
    const Instruction& type = binary_.definition(declared.type);
    if (is_turned(declared)) {
      const Words& column = binary_.definition(type.operands[0]).operands;
      const Id row = binary_.type_id(spv::OpTypeVector, {column[0], type.operands[1]});
      return turned_[declared] = binary_.type_id(spv::OpTypeMatrix, {row, column[1]});
    }
    const bool array = type.op == spv::OpTypeArray || type.op == spv::OpTypeRuntimeArray;
    const std::size_t parts = array ? 1 : type.op == spv::OpTypeStruct ? type.operands.size() : 0;
    Words operands = type.operands;
    bool holds = false;
    for (std::uint32_t i = 0; i < parts; ++i) {
      if (const Id part = turned_type(part_of(declared, i)); part != 0) {
        operands[i] = part;
        holds = true;
      }
    }
    const Id made = holds ? binary_.add_global(type.op, 0, std::move(operands)) : 0;
    if (const auto stride = binary_.decoration(declared.type, spv::DecorationArrayStride); stride && holds) {
      binary_.decorate(made, spv::DecorationArrayStride, stride);
    }
    return turned_[declared] = made;
  }

  Id stored_type(Declared declared) {
    const Id turned = turned_type(declared);
    return turned != 0 ? turned : declared.type;
  }

  void retype(Instruction& variable) {
    const Declared declared{binary_.definition(variable.type).operands[1]};
    const spv::StorageClass storage = storage_of(variable);
    const bool buffer = storage == spv::StorageClassUniform || storage == spv::StorageClassStorageBuffer ||
                        storage == spv::StorageClassPushConstant;
    if (buffer && turned_type(declared) != 0) {
      paths_[variable.result] = {{variable.result}, declared};
      const Id pointer = binary_.type_id(spv::OpTypePointer, {variable.operands[0], turned_type(declared)});
      binary_.insert(binary_.functions().front(), {spv::OpVariable, pointer, variable.result, variable.operands});
      variable.op = spv::OpNop;
    }
  }

  void follow(Instruction& user, const Path& path) {
    if (is_chain(user) || user.op == spv::OpCopyObject) {
      const Path& longer = paths_[user.result] = extend(path, std::span(user.operands).subspan(1));
      // A column has no pointer. Its loads and stores make their own.
      user = longer.column != 0 ? Instruction()
                                : Instruction{spv::OpAccessChain, pointer_to(longer, stored_type(longer.declared)),
                                              user.result, longer.chain};
    } else if (user.op == spv::OpLoad) {
      user = {spv::OpCopyObject, user.type, user.result, {load(user, path)}};
    } else if (user.op == spv::OpStore) {
      store(user, path, user.operands[1]);
      user.op = spv::OpNop;
    }
  }

  [[nodiscard]] Path extend(Path path, std::span<const Id> indices) const {
    for (const Id index : indices) {
      if (is_turned(path.declared)) {
        path.column = index;
      } else {
        path.chain.push_back(index);
        if (path.column != 0) {
          path.chain.push_back(std::exchange(path.column, 0));
        }
      }
      path.declared = part_of(path.declared, binary_.constant(index).value_or(0));
    }
    return path;
  }

  Id pointer_to(const Path& path, Id type) {
    return binary_.type_id(spv::OpTypePointer, {binary_.definition(path.chain[0]).operands[0], type});
  }

  Id address(const Instruction& place, const Path& path) {
    return path.chain.size() == 1
               ? path.chain[0]
               : emit(binary_, place, spv::OpAccessChain, pointer_to(path, stored_type(path.declared)), path.chain);
  }

  /// The paths to a column's numbers.
  std::vector<Path> numbers_of(const Path& column) {
    std::vector<Path> numbers;
    for (std::uint32_t row = 0; row < binary_.definition(column.declared.type).operands[1]; ++row) {
      const Id index = binary_.add_global(spv::OpConstant, binary_.type_id(spv::OpTypeInt, {32, 0}), {row});
      numbers.push_back(extend(column, {&index, 1}));
    }
    return numbers;
  }

  Id load(const Instruction& place, const Path& path) {
    if (path.column == 0) {
      const Id stored = emit(binary_, place, spv::OpLoad, stored_type(path.declared), {address(place, path)});
      return turn(place, stored, path.declared, false);
    }
    Words numbers;
    for (const Path& number : numbers_of(path)) {
      numbers.push_back(load(place, number));
    }
    return emit(binary_, place, spv::OpCompositeConstruct, path.declared.type, std::move(numbers));
  }

  void store(const Instruction& place, const Path& path, Id value) {
    if (path.column == 0) {
      return binary_.insert(
          place, {.op = spv::OpStore, .operands = {address(place, path), turn(place, value, path.declared, true)}});
    }
    std::uint32_t row = 0;
    for (const Path& number : numbers_of(path)) {
      store(place, number, emit(binary_, place, spv::OpCompositeExtract, number.declared.type, {value, row++}));
    }
  }

  /// From the declared type to the buffer's, or back.
  Id turn(const Instruction& place, Id value, Declared declared, bool to_buffer) {
    if (turned_type(declared) == 0) {
      return value;
    }
    const Id type = to_buffer ? turned_type(declared) : declared.type;
    if (is_turned(declared)) {
      return emit(binary_, place, spv::OpTranspose, type, {value});
    }
    Words parts = parts_of(binary_, binary_.definition(declared.type));
    for (std::uint32_t i = 0; i < parts.size(); ++i) {
      const Declared part = part_of(declared, i);
      const Id taken =
          emit(binary_, place, spv::OpCompositeExtract, to_buffer ? part.type : stored_type(part), {value, i});
      parts[i] = turn(place, taken, part, to_buffer);
    }
    return emit(binary_, place, spv::OpCompositeConstruct, type, std::move(parts));
  }

  /// The declared structs are now the types of values only, and their layouts would not fit them.
  void move_layouts() {
    for (Instruction& note : binary_.instructions()) {
      const bool of_member = note.op == spv::OpMemberDecorate;
      if ((!of_member && note.op != spv::OpDecorate) || binary_.definition(note.operands[0]).op != spv::OpTypeStruct) {
        continue;
      }
      if (const auto turned = turned_.find({note.operands[0]}); turned != turned_.end() && turned->second != 0) {
        note.operands[0] = turned->second;
        if (of_member && note.operands[2] == spv::DecorationRowMajor) {
          note.operands[2] = spv::DecorationColMajor;
        }
      }
    }
  }

  Binary& binary_;
  std::map<Declared, Id> turned_;
  std::map<Id, Path> paths_;  ///< Of each pointer into a buffer that holds a row-major matrix.
};

}  // namespace

void store_by_columns(Binary& binary) { Turner(binary).run(); }

}  // namespace weft::webgpu
