#pragma once

#include <cstdint>

namespace weft::cli {

/// How often this thread has called any `operator new`.
[[gnu::noinline]] std::uint64_t allocation_count();

}  // namespace weft::cli
