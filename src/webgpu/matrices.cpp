#include "webgpu/matrices.hpp"

#include <bit>
#include <map>
#include <utility>

#include "shader/edits.hpp"

namespace weft::webgpu {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::Words;

/// How a matrix lies in its buffer.
struct Lines {
  Id scalar = 0;
  std::uint32_t scalar_bytes = 0;
  std::uint32_t count = 0;
  std::uint32_t length = 0;
  bool padded = false;  ///< Each has two numbers and room for four, as in std140.

  Lines(const Binary& binary, Declared matrix) {
    const Words& type = binary.definition(matrix.type).operands;
    const Words& column = binary.definition(type[0]).operands;
    scalar = column[0];
    scalar_bytes = binary.definition(scalar).operands[0] / 8;
    count = matrix.row_major ? column[1] : type[1];
    length = matrix.row_major ? type[1] : column[1];
    padded = length == 2 && matrix.matrix_stride == 4 * scalar_bytes;
  }

  [[nodiscard]] std::uint32_t stored_length() const { return padded ? 4 : length; }
};

/// Where a pointer leads.
struct Path {
  Words chain;  ///< The variable, and the indices in its new type.
  Declared declared;
  /// Set if it leads to this column of the turned matrix at `chain`, which is reached a number at a time.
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
  [[nodiscard]] bool is_turned(Declared declared) const {
    return binary_.definition(declared.type).op == spv::OpTypeMatrix &&
           (declared.row_major || Lines(binary_, declared).padded);
  }

  Id line_type(const Lines& lines, std::uint32_t length) {
    return binary_.type_id(spv::OpTypeVector, {lines.scalar, length});
  }

  Id matrix_type(const Lines& lines, std::uint32_t length) {
    return binary_.type_id(spv::OpTypeMatrix, {line_type(lines, length), lines.count});
  }

  /// Its type in the buffer, or 0 if it holds no matrix to turn.
  Id turned_type(Declared declared) {
    if (const auto known = turned_.find(declared); known != turned_.end()) {
      return known->second;
    }
    const Instruction& type = binary_.definition(declared.type);
    if (is_turned(declared)) {
      const Lines lines(binary_, declared);
      return turned_[declared] = matrix_type(lines, lines.stored_length());
    }
    const bool array = type.op == spv::OpTypeArray || type.op == spv::OpTypeRuntimeArray;
    const std::size_t parts = array ? 1 : type.op == spv::OpTypeStruct ? type.operands.size() : 0;
    Words operands = type.operands;
    bool holds = false;
    for (std::uint32_t i = 0; i < parts; ++i) {
      if (const Id part = turned_type(part_of(binary_, declared, i)); part != 0) {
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
    if (is_buffer(variable) && turned_type(declared) != 0) {
      paths_[variable.result] = {{variable.result}, declared};
      const Id pointer = binary_.type_id(spv::OpTypePointer, {variable.operands[0], turned_type(declared)});
      binary_.insert(binary_.functions().front(), {spv::OpVariable, pointer, variable.result, variable.operands});
      variable.op = spv::OpNop;
    }
  }

  void follow(Instruction& user, const Path& path) {
    if (is_chain(user) || user.op == spv::OpCopyObject) {
      Path& longer = paths_[user.result] = path;
      for (const Id index : std::span(user.operands).subspan(1)) {
        longer = step(longer, index, binary_.constant(index).value_or(0));
      }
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

  /// `member` is the value of `index`, where that is a struct's.
  [[nodiscard]] Path step(Path path, Id index, std::uint32_t member) const {
    if (is_turned(path.declared)) {
      path.column = index;
    } else {
      path.chain.push_back(index);
      if (path.column != 0) {
        path.chain.insert(path.chain.end() - (path.declared.row_major ? 0 : 1), std::exchange(path.column, 0));
      }
    }
    path.declared = part_of(binary_, path.declared, member);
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

  /// The paths to a composite's parts, or to a column's numbers.
  std::vector<Path> paths_within(const Path& whole) {
    const Instruction& type = binary_.definition(whole.declared.type);
    const std::size_t count = whole.column != 0 ? type.operands[1] : parts_of(binary_, type).size();
    std::vector<Path> paths;
    for (std::uint32_t i = 0; i < count; ++i) {
      const Id index = binary_.add_global(spv::OpConstant, binary_.type_id(spv::OpTypeInt, {32, 0}), {i});
      paths.push_back(step(whole, index, i));
    }
    return paths;
  }

  Id load(const Instruction& place, const Path& path) {
    if (path.column == 0) {
      const Id stored = emit(binary_, place, spv::OpLoad, stored_type(path.declared), {address(place, path)});
      return turn(place, stored, path.declared);
    }
    Words numbers;
    for (const Path& number : paths_within(path)) {
      numbers.push_back(load(place, number));
    }
    return emit(binary_, place, spv::OpCompositeConstruct, path.declared.type, std::move(numbers));
  }

  /// A turned matrix is stored a number at a time, which leaves its padding alone.
  void store(const Instruction& place, const Path& path, Id value) {
    if (path.column == 0 && turned_type(path.declared) == 0) {
      return binary_.insert(place, {.op = spv::OpStore, .operands = {address(place, path), value}});
    }
    std::uint32_t i = 0;
    for (const Path& part : paths_within(path)) {
      store(place, part, emit(binary_, place, spv::OpCompositeExtract, part.declared.type, {value, i++}));
    }
  }

  Id without_padding(const Instruction& place, Id matrix, const Lines& lines) {
    Words pairs;
    for (std::uint32_t i = 0; i < lines.count; ++i) {
      const Id line = emit(binary_, place, spv::OpCompositeExtract, line_type(lines, 4), {matrix, i});
      pairs.push_back(emit(binary_, place, spv::OpVectorShuffle, line_type(lines, 2), {line, line, 0, 1}));
    }
    return emit(binary_, place, spv::OpCompositeConstruct, matrix_type(lines, 2), std::move(pairs));
  }

  /// From the buffer's type to the declared one.
  Id turn(const Instruction& place, Id value, Declared declared) {
    if (turned_type(declared) == 0) {
      return value;
    }
    if (is_turned(declared)) {
      const Lines lines(binary_, declared);
      const Id matrix = lines.padded ? without_padding(place, value, lines) : value;
      return declared.row_major ? emit(binary_, place, spv::OpTranspose, declared.type, {matrix}) : matrix;
    }
    Words parts = parts_of(binary_, binary_.definition(declared.type));
    for (std::uint32_t i = 0; i < parts.size(); ++i) {
      const Declared part = part_of(binary_, declared, i);
      parts[i] = turn(place, emit(binary_, place, spv::OpCompositeExtract, stored_type(part), {value, i}), part);
    }
    return emit(binary_, place, spv::OpCompositeConstruct, declared.type, std::move(parts));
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
  std::map<Id, Path> paths_;  ///< Of each pointer into a buffer that holds a matrix to turn.
};

}  // namespace

Declared part_of(const Binary& binary, Declared whole, std::uint32_t index) {
  const Instruction& type = binary.definition(whole.type);
  const bool member = type.op == spv::OpTypeStruct;
  const Id part = type.operands[member ? index : 0];
  // A struct has its own say, and must have one new type wherever it lies.
  if (binary.definition(part).op == spv::OpTypeStruct) {
    return {part};
  }
  if (member) {
    return {part, binary.member_decoration(whole.type, index, spv::DecorationRowMajor).has_value(),
            binary.member_decoration(whole.type, index, spv::DecorationMatrixStride).value_or(0)};
  }
  return {part, whole.row_major, whole.matrix_stride};
}

std::uint32_t stored_stride(const Binary& binary, Declared matrix) {
  const Lines lines(binary, matrix);
  return lines.scalar_bytes * std::bit_ceil(lines.stored_length());
}

void restate_matrices(Binary& binary) { Turner(binary).run(); }

}  // namespace weft::webgpu
