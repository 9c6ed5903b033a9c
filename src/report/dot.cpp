#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/numbers.hpp"
#include "inspect/text.hpp"
#include "report/cards.hpp"
#include "report/formats.hpp"

namespace weft::report {
namespace {

/// By `PassKind`, as on the page.
constexpr std::array<std::string_view, 3> fills{"#dbeafe", "#dcfce7", "#fef3c7"};

/// Text for inside a quoted label. Graphviz reads backslashes and HTML entities there, and refuses long strings.
std::string escaped(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string result;
  for (const char c : inspect::printable(shortened(text, longest))) {
    result += c == '&' ? "&amp;" : c == '"' ? "\\\"" : c == '\\' ? "\\\\" : std::string(1, c);
  }
  return result;
}

std::string node(const Facts& facts, std::uint32_t index) {
  const PassFacts& pass = facts.passes[index];
  const std::string name = escaped(facts.frame.pass_name(index));
  if (pass.culled()) {
    return fmt::format(R"(p{} [label="{}\nculled", style="rounded,dashed", fontcolor=gray40, tooltip="{}"])", index,
                       name, escaped(plain_text(facts, culling_reasons(facts, index)[0])));
  }
  const Queue queue = facts.queue_of(index);
  return fmt::format(R"(p{} [label="{}{}{}", fillcolor="{}"{}])", index, name,
                     queue != Queue::graphics ? fmt::format("\\n{} queue", to_string(queue)) : "",
                     pass.timing ? "\\n" + micros_text(pass.timing->micros) : "",
                     fills[index_of(facts.frame.passes[index].kind)], pass.critical ? ", penwidth=2.5" : "");
}

/// `group` is all that links one pair of passes.
std::string edge(const Facts& facts, std::span<const Dependency> group) {
  constexpr std::size_t most_named = 8;
  const bool order_only = std::ranges::all_of(group, &Dependency::order_only);
  std::string label;
  std::size_t count = 0;
  for (const Dependency& each : group) {
    if (each.order_only == order_only && ++count <= most_named) {
      label.append(count == 1 ? "" : "\\n").append(escaped(facts.frame.resource_name(each.resource)));
    }
  }
  return fmt::format(R"(p{} -> p{} [label="{}{}"{}])", group[0].from, group[0].to, label,
                     count > most_named ? fmt::format("\\nand {} more", count - most_named) : "",
                     order_only ? ", style=dashed" : "");
}

}  // namespace

std::string dot(const Facts& facts) {
  std::string text = fmt::format(
      "digraph frame {{\n  graph [label=\"{}\", labelloc=t, fontname=Helvetica];\n"
      "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n"
      "  edge [color=gray50, fontname=Helvetica, fontsize=10];\n",
      escaped(facts.file.name()));
  for (std::uint32_t pass = 0; pass < facts.passes.size(); ++pass) {
    text += fmt::format("  {};\n", node(facts, pass));
  }
  for (const std::span<const Dependency> group : by_pair(facts.flow.declared)) {
    text += fmt::format("  {};\n", edge(facts, group));
  }
  return text + "}\n";
}

}  // namespace weft::report
