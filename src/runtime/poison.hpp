#pragma once

#include <vector>

#include "runtime/script.hpp"
#include "verify/setting.hpp"

// What the `poison` switch adds to a plan. The encoder records it, and the verifier checks it.

namespace weft::detail {

/// How to fill `transients`, a slice of `Script::poisoned`.
verifier::Fill poison_fill(const Structure& frame, const Script& script, Slice transients);

/// One for each of the plan's steps, or none if the script poisons nothing.
std::vector<verifier::Fill> poison_fills(const Structure& frame, const Plan& plan, const Script& script);

}  // namespace weft::detail
