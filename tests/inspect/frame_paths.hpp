#pragma once

#include <string>
#include <string_view>

namespace weft::test {

/// The path of a file or a folder of the project.
std::string source_path(std::string_view relative);

/// The path of one of the benchmarks' frame files.
std::string bench_frame(std::string_view name);

/// A file's bytes; none if it cannot be read.
std::string contents_of(const std::string& path);

}  // namespace weft::test
