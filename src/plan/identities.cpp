#include <fmt/core.h>

#include <unordered_map>

#include "weft/plan.hpp"

namespace weft {
namespace {

std::vector<std::string> identities(const Structure& frame, std::span<const Label> labels) {
  std::vector<std::string> names;
  names.reserve(labels.size());
  // How often each name has been given out. A made-up name avoids those that the user chose, wherever they stand.
  std::unordered_map<std::string, std::uint32_t> counts;
  for (const Label& label : labels) {
    counts.try_emplace(names.emplace_back(frame.path(label)), 0);
  }
  for (std::string& name : names) {
    if (std::uint32_t& count = counts[name]; ++count > 1) {
      while (counts.contains(fmt::format("{}#{}", name, count))) {
        ++count;
      }
      name = fmt::format("{}#{}", name, count);
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> pass_identities(const Structure& frame) { return identities(frame, frame.pass_labels); }

std::vector<std::string> resource_identities(const Structure& frame) {
  return identities(frame, frame.resource_labels);
}

}  // namespace weft
