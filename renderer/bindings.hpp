#pragma once

#include <initializer_list>
#include <vector>

#include "weft/binding.hpp"

namespace renderer {

/// Several lists of bindings as one, so that passes can share a list. Like the lists, it refers to what they bind.
inline std::vector<weft::Binding> join(std::initializer_list<weft::Bindings> lists) {
  std::vector<weft::Binding> all;
  for (const weft::Bindings& list : lists) {
    all.insert(all.end(), list.begin(), list.end());
  }
  return all;
}

}  // namespace renderer
