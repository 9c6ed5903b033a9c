#pragma once

#include "weft/plan.hpp"

namespace weft::test {

/// Whether two frames of a small plan have every layout right, and an explicit dependency chain between every two
/// accesses to the same memory of which one writes. It follows the specification's definitions pair by pair, and
/// shares only the tables of stages and accesses with the verifier. The frame has no placeholders.
bool brute_force_finds_safe(const Structure& frame, const DeviceModel& device, const Plan& plan);

}  // namespace weft::test
