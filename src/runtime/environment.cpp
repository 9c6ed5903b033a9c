#include "runtime/environment.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "base/failure.hpp"

namespace weft::detail {
namespace {

struct Switch {
  std::string_view word;
  void (*apply)(GraphOptions&);
};

constexpr std::array<Switch, 10> switches{{
    {"no-reorder", [](GraphOptions& options) { options.plan.schedule = Schedule::declared; }},
    {"no-alias", [](GraphOptions& options) { options.plan.alias = false; }},
    {"no-cull", [](GraphOptions& options) { options.plan.cull = false; }},
    {"no-async", [](GraphOptions& options) { options.plan.async = false; }},
    {"force-async", [](GraphOptions& options) { options.plan.force_async = true; }},
    {"no-reuse", [](GraphOptions& options) { options.reuse_commands = false; }},
    {"full-barriers", [](GraphOptions& options) { options.plan.full_barriers = true; }},
    {"random", [](GraphOptions& options) { options.plan.schedule = Schedule::random; }},
    {"poison", [](GraphOptions& options) { options.poison = true; }},
    {"verify", [](GraphOptions& options) { options.verify = true; }},
}};

constexpr std::string_view seeded = "random=";

}  // namespace

Result<DebugSwitches> DebugSwitches::parse(std::string_view text) {
  DebugSwitches result;
  while (!text.empty()) {
    std::string_view word = text.substr(0, text.find_first_of(", "));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (word.starts_with(seeded)) {
      const char* end = word.data() + word.size();
      const std::from_chars_result read = std::from_chars(word.data() + seeded.size(), end, result.seed_.emplace());
      if (read.ec != std::errc{} || read.ptr != end) {
        return fail(ErrorCode::invalid_call, "WEFT_DEBUG: the seed in '{}' is not a whole number", word);
      }
      word = "random";
    }
    const auto* found = std::ranges::find(switches, word, &Switch::word);
    if (found != switches.end()) {
      result.chosen_ |= 1U << static_cast<unsigned>(found - switches.begin());
    } else if (!word.empty()) {
      std::string known;
      for (const Switch& each : switches) {
        known += fmt::format("{}, ", each.word);
      }
      return fail(ErrorCode::invalid_call, "WEFT_DEBUG has no switch '{}'; it has {}random=SEED", word, known);
    }
  }
  return result;
}

void DebugSwitches::apply(GraphOptions& options) const {
  for (unsigned i = 0; i < switches.size(); ++i) {
    if ((chosen_ >> i & 1U) != 0) {
      switches[i].apply(options);
    }
  }
  options.plan.seed = seed_.value_or(options.plan.seed);
}

}  // namespace weft::detail
