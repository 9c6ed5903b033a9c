#pragma once

#include <cstdlib>

namespace weft::test {

/// Tests run under the API's validation, unless WEFT_TEST_NO_VALIDATION is set for a machine that lacks it.
inline bool validating() { return std::getenv("WEFT_TEST_NO_VALIDATION") == nullptr; }

}  // namespace weft::test
