#include "d3d12/hlsl_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace weft::d3d12 {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view register_mark = " : register(";

bool is_in_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// The number that `text` starts with, or 0.
std::uint32_t number_in(std::string_view text) {
  std::uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// Calls `edit` with where each use of a resource begins and ends, an array's with its subscript. It goes from the last
/// to the first, so that uses inside a subscript have been edited already.
template <class Edit>
void for_each_use(const std::string& hlsl, const Declaration& resource, const Edit& edit) {
  const std::size_t declared = hlsl.find(resource.line) + resource.line.size();
  for (std::size_t at = hlsl.rfind(resource.name); at != none && at > declared;
       at = hlsl.rfind(resource.name, at - 1)) {
    const std::size_t end = at + resource.name.size();
    if (!is_in_name(hlsl[at - 1]) && !is_in_name(hlsl[end])) {
      edit(at, resource.array ? after_brackets(hlsl, end) : end);
    }
  }
}

}  // namespace

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != none; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

std::size_t after_brackets(std::string_view text, std::size_t at) {
  for (int depth = 0; at < text.size(); ++at) {
    depth += text[at] == '[' || text[at] == '(' ? 1 : text[at] == ']' || text[at] == ')' ? -1 : 0;
    if (depth == 0) {
      return at + 1;
    }
  }
  return at;
}

std::vector<Declaration> declarations_in(std::string_view hlsl) {
  std::vector<Declaration> found;
  for (const std::string_view line : lines_of(hlsl)) {
    const std::size_t mark = line.find(register_mark);
    if (mark == none || !line.ends_with(';')) {
      continue;
    }
    const std::size_t name = line.rfind(' ', mark - 1) + 1;
    const std::size_t bracket = line.find('[', name);
    const std::string_view place = line.substr(mark + register_mark.size());
    found.push_back({.line = std::string(line),
                     .type = std::string(line.substr(0, name - 1)),
                     .name = std::string(line.substr(name, std::min(bracket, mark) - name)),
                     .array = bracket != none,
                     .count = bracket != none ? number_in(line.substr(bracket + 1)) : 1,
                     .kind = place[0],
                     .number = number_in(place.substr(1)),
                     .space = number_in(place.substr(place.find("space") + 5))});
  }
  return found;
}

void replace_elements(std::string& hlsl, const Declaration& array,
                      const std::function<std::string(std::string_view)>& element) {
  for_each_use(hlsl, array, [&](std::size_t begin, std::size_t end) {
    if (const std::size_t open = begin + array.name.size(); hlsl[open] == '[') {
      hlsl.replace(begin, end - begin, element(std::string_view(hlsl).substr(open + 1, end - open - 2)));
    }
  });
}

void replace_calls(std::string& hlsl, const Declaration& resource,
                   const std::function<std::string(std::string_view, std::string_view)>& call) {
  for_each_use(hlsl, resource, [&](std::size_t begin, std::size_t end) {
    if (hlsl[end] == '.') {
      const std::size_t open = hlsl.find('(', end);
      const std::string_view text = hlsl;
      hlsl.replace(begin, open + 1 - begin,
                   call(text.substr(begin, end - begin), text.substr(end + 1, open - end - 1)));
    }
  });
}

std::string first_error(std::string_view messages, std::string_view hlsl) {
  // vkd3d writes "hlsl:LINE:COLUMN: TEXT", and Microsoft's "FOLDER\hlsl(LINE,COLUMN): TEXT".
  for (const std::string_view message : lines_of(messages)) {
    const std::size_t text = message.find(": ");
    const std::size_t name = message.rfind(source_name, text);
    if (text == none || name == none || message.substr(text).starts_with(": warning")) {
      continue;
    }
    const std::vector<std::string_view> lines = lines_of(hlsl);
    const std::uint32_t number = number_in(message.substr(name + std::string_view(source_name).size() + 1));
    if (number >= 1 && number <= lines.size()) {
      const std::string_view line = lines[number - 1];
      return fmt::format("{}\n    {}", message.substr(text + 2),
                         line.substr(std::min(line.find_first_not_of(' '), line.size())));
    }
    return std::string(message.substr(text + 2));
  }
  return std::string(messages.substr(0, messages.find_last_not_of('\n') + 1));
}

}  // namespace weft::d3d12
