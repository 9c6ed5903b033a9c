#include "inspect/frame_paths.hpp"

#include <fstream>
#include <sstream>

namespace weft::test {

std::string source_path(std::string_view relative) { return std::string(WEFT_SOURCE_DIR "/").append(relative); }

std::string bench_frame(std::string_view name) { return source_path("bench/frames/").append(name) + ".json"; }

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace weft::test
