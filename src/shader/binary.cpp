#include "shader/binary.hpp"

#include <algorithm>
#include <cstring>
#include <spirv-tools/libspirv.hpp>

#include "base/failure.hpp"
#include "base/numbers.hpp"

namespace weft::shader {
namespace {

Instruction convert(const spv_parsed_instruction_t& parsed) {
  Instruction result{static_cast<spv::Op>(parsed.opcode), parsed.type_id, parsed.result_id};
  const std::size_t first = 1U + (parsed.type_id != 0 ? 1U : 0U) + (parsed.result_id != 0 ? 1U : 0U);
  result.operands.assign(parsed.words + first, parsed.words + parsed.num_words);
  for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
    if (operand.type == SPV_OPERAND_TYPE_ID || operand.type == SPV_OPERAND_TYPE_SCOPE_ID ||
        operand.type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID) {
      result.ids.push_back(parsed.words[operand.offset]);
    }
  }
  return result;
}

void write(const Instruction& instruction, Words& words) {
  if (instruction.op == spv::OpNop) {
    return;
  }
  const std::size_t start = words.size();
  words.push_back(instruction.op);
  for (const Id id : {instruction.type, instruction.result}) {
    if (id != 0) {
      words.push_back(id);
    }
  }
  words.insert(words.end(), instruction.operands.begin(), instruction.operands.end());
  words[start] |= static_cast<std::uint32_t>(words.size() - start) << spv::WordCountShift;
}

bool is_note(spv::Op op) {
  return op == spv::OpName || op == spv::OpMemberName || op == spv::OpDecorate || op == spv::OpMemberDecorate ||
         op == spv::OpDecorateId || op == spv::OpDecorateString || op == spv::OpMemberDecorateString;
}

std::uint32_t operand_or_zero(const Instruction& instruction, std::size_t index) {
  return index < instruction.operands.size() ? instruction.operands[index] : 0;
}

}  // namespace

std::string Instruction::text(std::size_t first) const {
  std::string characters;
  for (std::size_t byte = first * 4; byte < operands.size() * 4; ++byte) {
    const auto c = static_cast<char>(operands[byte / 4] >> (byte % 4 * 8));
    if (c == 0) {
      break;
    }
    characters += c;
  }
  return characters;
}

void Instruction::set_text(std::size_t first, std::string_view characters) {
  operands.resize(first);
  operands.resize(first + (characters.size() / 4) + 1);
  std::memcpy(&operands[first], characters.data(), characters.size());
}

Result<Binary> Binary::parse(std::span<const std::uint32_t> words) {
  const auto on_header = [](void* self, spv_endianness_t, std::uint32_t, std::uint32_t edition, std::uint32_t generator,
                            std::uint32_t id_bound, std::uint32_t) {
    static_cast<Binary*>(self)->header_ = {spv::MagicNumber, edition, generator, id_bound, 0};
    return SPV_SUCCESS;
  };
  const auto on_instruction = [](void* self, const spv_parsed_instruction_t* parsed) {
    static_cast<Binary*>(self)->append(convert(*parsed));
    return SPV_SUCCESS;
  };
  Binary binary;
  const spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  if (spvBinaryParse(context.CContext(), &binary, words.data(), words.size(), on_header, on_instruction, nullptr) !=
          SPV_SUCCESS ||
      binary.first_function_ == 0) {
    return fail(ErrorCode::invalid_spirv, "this is not a SPIR-V module with a function");
  }
  return binary;
}

void Binary::append(Instruction instruction) {
  const std::size_t place = instructions_.size();
  if (instruction.result != 0) {
    definitions_[instruction.result] = place;
  }
  if (is_note(instruction.op)) {
    notes_[instruction.operands[0]].push_back(place);
  }
  const bool is_type = instruction.op >= spv::OpTypeVoid && instruction.op <= spv::OpTypeForwardPointer;
  if (is_type) {
    types_.push_back(place);
    first_global_ = types_.front();
  }
  if (first_function_ == 0 && instruction.op == spv::OpFunction) {
    first_function_ = place;
  }
  instructions_.push_back(std::move(instruction));
}

Words Binary::words() const {
  Words words(header_.begin(), header_.end());
  auto added = added_.begin();
  for (std::size_t place = 0; place < instructions_.size(); ++place) {
    for (; added != added_.end() && added->first == place; ++added) {
      write(added->second, words);
    }
    write(instructions_[place], words);
  }
  return words;
}

std::span<const Instruction> Binary::globals() const {
  return instructions().subspan(first_global_, first_function_ - first_global_);
}

Instruction& Binary::entry() { return *std::ranges::find(instructions_, spv::OpEntryPoint, &Instruction::op); }

const Instruction& Binary::entry_start() {
  const Instruction* start = &definition(entry().operands[1]);
  while (start->op == spv::OpFunction || start->op == spv::OpLabel || start->op == spv::OpVariable ||
         start->op == spv::OpLine || start->op == spv::OpNoLine) {
    ++start;
  }
  return *start;
}

const Instruction& Binary::definition(Id id) const {
  static const Instruction nothing;
  const auto found = definitions_.find(id);
  return found != definitions_.end() ? instructions_[found->second] : nothing;
}

const Instruction& Binary::element_type(const Instruction& variable) const {
  const Instruction* type = &definition(definition(variable.type).operands[1]);
  while (type->op == spv::OpTypeArray || type->op == spv::OpTypeRuntimeArray) {
    type = &definition(type->operands[0]);
  }
  return *type;
}

std::optional<std::uint32_t> Binary::constant(Id id) const {
  const Instruction& value = definition(id);
  if (value.op == spv::OpConstant || value.op == spv::OpConstantNull) {
    return operand_or_zero(value, 0);
  }
  return std::nullopt;
}

std::span<const std::size_t> Binary::notes(Id id) const {
  const auto found = notes_.find(id);
  return found != notes_.end() ? std::span(found->second) : std::span<const std::size_t>();
}

std::string Binary::name(Id id) const {
  for (const std::size_t place : notes(id)) {
    if (instructions_[place].op == spv::OpName) {
      return instructions_[place].text(1);
    }
  }
  return {};
}

std::string Binary::member_name(Id type, std::uint32_t member) const {
  for (const std::size_t place : notes(type)) {
    const Instruction& note = instructions_[place];
    if (note.op == spv::OpMemberName && note.operands[1] == member) {
      return note.text(2);
    }
  }
  return {};
}

std::optional<std::uint32_t> Binary::decoration(Id id, spv::Decoration which) const {
  for (const std::size_t place : notes(id)) {
    const Instruction& note = instructions_[place];
    if (note.op == spv::OpDecorate && note.operands[1] == index_of(which)) {
      return operand_or_zero(note, 2);
    }
  }
  return std::nullopt;
}

std::optional<std::uint32_t> Binary::member_decoration(Id type, std::uint32_t member, spv::Decoration which) const {
  for (const std::size_t place : notes(type)) {
    const Instruction& note = instructions_[place];
    if (note.op == spv::OpMemberDecorate && note.operands[1] == member && note.operands[2] == index_of(which)) {
      return operand_or_zero(note, 3);
    }
  }
  return std::nullopt;
}

void Binary::decorate(Id id, spv::Decoration which, std::optional<std::uint32_t> value) {
  if (decoration(id, which)) {
    undecorate(id, which);
  }
  Instruction note{.op = spv::OpDecorate, .operands = {id, index_of(which)}};
  if (value) {
    note.operands.push_back(*value);
  }
  added_.emplace(first_global_, std::move(note));
}

void Binary::undecorate(Id id, spv::Decoration which) {
  for (const std::size_t place : notes(id)) {
    Instruction& note = instructions_[place];
    if ((note.op == spv::OpDecorate && note.operands[1] == index_of(which)) ||
        (note.op == spv::OpMemberDecorate && note.operands[2] == index_of(which))) {
      note.op = spv::OpNop;
    }
  }
}

void Binary::erase(Id id) {
  for (const std::size_t place : notes(id)) {
    instructions_[place].op = spv::OpNop;
  }
  instructions_[definitions_.at(id)].op = spv::OpNop;
}

void Binary::insert(const Instruction& place, Instruction added) {
  added_.emplace(static_cast<std::size_t>(&place - instructions_.data()), std::move(added));
}

Id Binary::add_global(spv::Op op, Id type, Words operands) {
  const Id id = new_id();
  added_.emplace(first_function_, Instruction{op, type, id, std::move(operands)});
  return id;
}

Id Binary::type_id(spv::Op op, const Words& operands) {
  const auto matches = [&](const Instruction& type) { return type.op == op && type.operands == operands; };
  for (const std::size_t place : types_) {
    if (matches(instructions_[place])) {
      return instructions_[place].result;
    }
  }
  const auto added = std::ranges::find_if(added_, [&](const auto& entry) { return matches(entry.second); });
  return added != added_.end() ? added->second.result : add_global(op, 0, operands);
}

}  // namespace weft::shader
