#include "shader/hlsl_guard.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <span>
#include <vector>

#include "base/failure.hpp"
#include "shader/lines.hpp"

namespace weft::shader {
namespace {

/// A word, a string or any other character.
struct Token {
  std::string_view text;
  std::string_view file;
  std::size_t line = 0;
  std::size_t opening = 0;  ///< Of a closing bracket: the place of the token that it closes.
};

bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

void add_tokens(std::string_view line, Token place, std::vector<Token>& tokens) {
  for (std::size_t at = line.find_first_not_of(" \t\r"); at < line.size(); at = line.find_first_not_of(" \t\r", at)) {
    std::size_t end = at + 1;
    if (line[at] == '"') {
      end = std::min(line.find('"', end), line.size() - 1) + 1;
    } else if (is_word(line[at])) {
      end = std::find_if_not(line.begin() + end, line.end(), is_word) - line.begin();
    }
    place.text = line.substr(at, end - at);
    tokens.push_back(place);
    at = end;
  }
}

std::vector<Token> tokens_of(std::string_view text, std::string_view file) {
  constexpr std::string_view renumbers = "#line ";
  std::vector<Token> tokens{Token{}};
  Token place{.file = file, .line = 1};
  for_each_line(text, [&](std::string_view line) {
    if (line.starts_with(renumbers)) {
      std::from_chars(line.data() + renumbers.size(), line.data() + line.size(), place.line);
      if (const std::size_t name = line.find('"') + 1; name != 0) {
        place.file = line.substr(name, line.rfind('"') - name);
      }
    } else {
      add_tokens(line, place, tokens);
      ++place.line;
    }
  });
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].text == "(" || tokens[i].text == "[") {
      open.push_back(i);
    } else if ((tokens[i].text == ")" || tokens[i].text == "]") && !open.empty()) {
      tokens[i].opening = open.back();
      open.pop_back();
    }
  }
  return tokens;
}

/// Whether the token can end the name of a function or a type.
bool is_name(std::string_view token) {
  return !token.empty() && is_word(token[0]) && token != "return" && token != "else" && token != "do";
}

/// Whether the expression that ends with this token is a call or a choice, in any number of parentheses.
bool is_nameless(std::span<const Token> tokens, std::size_t last) {
  for (; tokens[last].text == ")" && tokens[last].opening != 0; --last) {
    const std::size_t first = tokens[last].opening;
    if (is_name(tokens[first - 1].text)) {
      return true;
    }
    for (std::size_t i = last - 1; i > first; i = (tokens[i].opening != 0 ? tokens[i].opening : i) - 1) {
      if (tokens[i].text == "?" || tokens[i].text == ",") {
        return true;
      }
    }
  }
  return false;
}

bool takes_sampler(std::string_view method) {
  return method.starts_with("Sample") || method.starts_with("Gather") || method.starts_with("CalculateLevelOfDetail");
}

}  // namespace

std::optional<std::string> find_nameless_sampling(std::string_view preprocessed, std::string_view file) {
  const std::vector<Token> tokens = tokens_of(preprocessed, file);
  for (std::size_t i = 2; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (takes_sampler(token.text) && tokens[i - 1].text == "." && tokens[i + 1].text == "(" &&
        is_nameless(tokens, i - 2)) {
      return fmt::format("{}:{}", token.file, token.line);
    }
  }
  return std::nullopt;
}

}  // namespace weft::shader
