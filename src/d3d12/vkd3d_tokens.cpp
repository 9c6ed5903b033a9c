#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "d3d12/vkd3d_hlsl.hpp"

// The numbers and bit fields are those of the Windows Driver Kit's d3d12TokenizedProgramFormat.hpp.

namespace weft::d3d12::vkd3d {
namespace {

using Token = std::uint32_t;
using Tokens = std::vector<Token>;
using Span = std::span<const Token>;

enum Opcode : Token {
  custom_data = 53,
  mov = 54,
  resinfo = 61,
  dcl_resource = 88,
  dcl_constant_buffer = 89,
  dcl_sampler = 90,
  dcl_input = 95,
  dcl_input_ps = 98,
  dcl_temps = 104,
  dcl_global_flags = 106,
  bufinfo = 121,
  dcl_stream = 143,
  dcl_uav_typed = 156,
  dcl_uav_raw = 157,
  dcl_uav_structured = 158,
  dcl_resource_raw = 161,
  dcl_resource_structured = 162,
  ld_uav_typed = 163,
  ld_raw = 165,
  ld_structured = 167,
  store_structured = 168,
};

enum OperandType : Token { temporary = 0, immediate = 4, coverage = 35 };

constexpr Token extended = 1U << 31U;
constexpr Token resinfo_gives_integers = 2U << 11U;
constexpr Token globally_coherent = 1U << 16U;
constexpr Token non_uniform_modifier = 1U | (1U << 17U);
constexpr Token sign_modifiers = 3U << 6U;
constexpr Token one_component = 1;
constexpr Token only_x_written = 2U | (1U << 4U);
constexpr Token only_x_read = 2U | (2U << 2U);
constexpr Token all_written = 2U | (0xFU << 4U);
constexpr Token all_read = 2U | (1U << 2U) | (0xE4U << 4U);
constexpr Token second_index_is_relative = 3U << 25U;

constexpr Token field(Token token, unsigned first, unsigned bits) { return (token >> first) & ((1U << bits) - 1); }
constexpr Token opcode_of(Token token) { return field(token, 0, 11); }
constexpr Token type_of(Token operand) { return field(operand, 12, 8); }
constexpr Token operand_token(OperandType type, Token components, Token indices) {
  return components | (type << 12U) | (indices << 20U);
}

bool declares_uav(Token opcode) { return opcode >= dcl_uav_typed && opcode <= dcl_uav_structured; }

bool declares_resource(Token opcode) {
  return (opcode >= dcl_resource && opcode <= dcl_sampler) || declares_uav(opcode) || opcode == dcl_resource_raw ||
         opcode == dcl_resource_structured;
}

bool is_declaration(Token opcode) {
  return opcode == custom_data || (opcode >= dcl_resource && opcode <= dcl_global_flags) ||
         (opcode >= dcl_stream && opcode <= dcl_resource_structured);
}

/// The length of the token that `tokens` start with and of those that extend it.
std::size_t head_length(Span tokens) {
  std::size_t length = 1;
  while ((tokens[length - 1] & extended) != 0) {
    ++length;
  }
  return length;
}

std::size_t operand_length(Span tokens) {
  std::size_t length = head_length(tokens);
  if (type_of(tokens[0]) == immediate) {
    return length + (field(tokens[0], 0, 2) == one_component ? 1 : 4);
  }
  for (Token i = 0; i < field(tokens[0], 20, 2); ++i) {
    // A number, a register or both.
    const Token form = field(tokens[0], 22 + (3 * i), 3);
    length += form == 2 ? 0 : 1;
    length += form >= 2 ? operand_length(tokens.subspan(length)) : 0;
  }
  return length;
}

struct Instruction {
  Tokens head;
  std::vector<Tokens> operands{};

  static Instruction parse(Span tokens) {
    std::size_t length = head_length(tokens);
    Instruction instruction{{tokens.begin(), tokens.begin() + static_cast<std::ptrdiff_t>(length)}};
    for (tokens = tokens.subspan(length); !tokens.empty(); tokens = tokens.subspan(length)) {
      length = operand_length(tokens);
      instruction.operands.emplace_back(tokens.begin(), tokens.begin() + static_cast<std::ptrdiff_t>(length));
    }
    return instruction;
  }

  void append_to(Tokens& program) const {
    const std::size_t start = program.size();
    program.insert(program.end(), head.begin(), head.end());
    for (const Tokens& operand : operands) {
      program.insert(program.end(), operand.begin(), operand.end());
    }
    program[start] = (program[start] & ~(0x7FU << 24U)) | static_cast<Token>((program.size() - start) << 24U);
  }
};

/// Has a load from `size_address` give the size.
void measure(Instruction& load) {
  const Token opcode = opcode_of(load.head[0]);
  if ((opcode != ld_uav_typed && opcode != ld_raw && opcode != ld_structured) ||
      type_of(load.operands[1][0]) != immediate) {
    return;
  }
  const Token axis = load.operands[1][1] - size_address;
  if (axis > 2) {
    return;
  }
  Tokens resource = load.operands.back();
  resource[0] = (resource[0] & ~(0xFFU << 4U)) | ((axis * 0x55U) << 4U);
  if (opcode == ld_uav_typed) {
    load = {{resinfo | resinfo_gives_integers},
            {load.operands[0], {operand_token(immediate, one_component, 0), 0}, resource}};
  } else {
    load = {{bufinfo}, {load.operands[0], resource}};
  }
}

class Filler {
 public:
  explicit Filler(const Placeholders& placeholders) : placeholders_(&placeholders) {}

  void declare(Span tokens) {
    const Token opcode = opcode_of(tokens[0]);
    if (opcode == dcl_temps) {
      temporaries_ = tokens[1];
      return;
    }
    Tokens copy(tokens.begin(), tokens.end());
    if (opcode == dcl_input_ps) {
      declare_first_component(copy);
    }
    if (declares_uav(opcode) && placeholders_->coherent) {
      copy[0] |= globally_coherent;
    }
    // Its operand has an id, the first register and the last. Its space comes at its end.
    if (declares_resource(opcode) && copy.back() >= placeholder_space) {
      const Token n = copy.back() - placeholder_space;
      stands_for_[{type_of(copy[1]), copy[2]}] = n;
      if (n == 0) {
        return;
      }
      const Element& element = placeholders_->elements[n - 1];
      copy[3] = element.first;
      copy[4] = element.last;
      copy.back() = element.space;
    }
    declarations_.insert(declarations_.end(), copy.begin(), copy.end());
  }

  void add(Instruction instruction) {
    const Token opcode = opcode_of(instruction.head[0]);
    std::vector<Tokens>& operands = instruction.operands;
    if (opcode != mov) {
      apply_signs(operands);
    }
    if (opcode == store_structured && placeholder_of(operands[0]) == 0) {
      instruction = {{mov},
                     {{operand_token(temporary, only_x_written, 1), temporaries_ + operands[1][1]}, operands[3]}};
    } else if (opcode == ld_structured && placeholder_of(operands[3]) == 0) {
      instruction = {{mov}, {operands[0], {operand_token(coverage, only_x_read, 0)}}};
      reads_coverage_ = true;
    } else {
      measure(instruction);
      std::ranges::for_each(operands, [this](Tokens& operand) { index_array(operand); });
    }
    instruction.append_to(code_);
  }

  Tokens finish(Token version) {
    if (reads_coverage_) {
      Instruction{{dcl_input}, {{operand_token(coverage, one_component, 0)}}}.append_to(declarations_);
    }
    if (const Token count = first_spare() + spares_; count > 0) {
      Instruction{{dcl_temps, count}}.append_to(declarations_);
    }
    Tokens program{version, static_cast<Token>(2 + declarations_.size() + code_.size())};
    program.insert(program.end(), declarations_.begin(), declarations_.end());
    program.insert(program.end(), code_.begin(), code_.end());
    return program;
  }

 private:
  /// vkd3d interpolates a whole register as the varying at its start, which is not declared if the shader does not read
  /// it. The compiler packs only varyings that are interpolated alike, and declares them in order.
  void declare_first_component(Tokens input) {
    const Token mask = field(input[1], 4, 4);
    if (input_registers_.insert(input[2]).second && (mask & 1U) == 0) {
      input[1] ^= (mask ^ 1U) << 4U;
      declarations_.insert(declarations_.end(), input.begin(), input.end());
    }
  }

  /// Each index has a register of its own, after the compiler's. Those for `apply_signs` follow.
  [[nodiscard]] Token first_spare() const { return temporaries_ + static_cast<Token>(placeholders_->elements.size()); }

  /// The compiler folds the negation or the absolute value of a float into whatever takes its bits, such as a store to
  /// a buffer, where it is that of an integer. In a move it is that of a float.
  void apply_signs(std::vector<Tokens>& operands) {
    Token used = 0;
    for (Tokens& operand : operands) {
      if ((operand[0] & extended) != 0 && (operand[1] & sign_modifiers) != 0) {
        const Token spare = first_spare() + used++;
        const bool scalar = field(operand[0], 0, 2) == one_component || field(operand[0], 0, 4) == only_x_read;
        Instruction{{mov}, {{operand_token(temporary, all_written, 1), spare}, operand}}.append_to(code_);
        operand = {operand_token(temporary, scalar ? only_x_read : all_read, 1), spare};
      }
    }
    spares_ = std::max(spares_, used);
  }

  /// How far past `placeholder_space` an operand was declared, if it was.
  [[nodiscard]] std::optional<Token> placeholder_of(const Tokens& operand) const {
    const std::size_t id = head_length(operand);
    const auto found = id < operand.size() ? stands_for_.find({type_of(operand[0]), operand[id]}) : stands_for_.end();
    return found != stands_for_.end() ? std::optional(found->second) : std::nullopt;
  }

  /// Makes the register of a placeholder for an element the array's first plus its index.
  void index_array(Tokens& operand) const {
    const std::optional<Token> n = placeholder_of(operand);
    if (!n) {
      return;
    }
    const Element& element = placeholders_->elements[*n - 1];
    const std::size_t place = head_length(operand) + 1;
    operand[0] |= second_index_is_relative;
    operand[place] = element.first;
    operand.insert(operand.begin() + static_cast<std::ptrdiff_t>(place) + 1,
                   {operand_token(temporary, only_x_read, 1), temporaries_ + *n - 1});
    if (element.non_uniform && (operand[0] & extended) != 0) {
      operand[1] |= non_uniform_modifier;
    } else if (element.non_uniform) {
      operand[0] |= extended;
      operand.insert(operand.begin() + 1, non_uniform_modifier);
    }
  }

  const Placeholders* placeholders_;
  std::map<std::pair<Token, Token>, Token> stands_for_;
  std::set<Token> input_registers_;
  Token temporaries_ = 0;
  Token spares_ = 0;
  bool reads_coverage_ = false;
  Tokens declarations_;
  Tokens code_;
};

}  // namespace

Tokens fill_placeholders(Span tokens, const Placeholders& placeholders) {
  Filler filler(placeholders);
  for (Span rest = tokens.subspan(2); !rest.empty();) {
    const Token opcode = opcode_of(rest[0]);
    const Span instruction = rest.first(opcode == custom_data ? rest[1] : field(rest[0], 24, 7));
    if (is_declaration(opcode)) {
      filler.declare(instruction);
    } else {
      filler.add(Instruction::parse(instruction));
    }
    rest = rest.subspan(instruction.size());
  }
  return filler.finish(tokens[0]);
}

}  // namespace weft::d3d12::vkd3d
