#include "renderer/shaders.hpp"

#include <cstdlib>
#include <string>

namespace renderer {

namespace {

struct Embedded {
  std::string_view file;
  std::string_view text;
};

constexpr Embedded embedded[] = {
#include "embedded_shaders.inc"
};

}  // namespace

std::string_view shader_folder() {
  const char* folder = std::getenv("WEFT_RENDERER_SHADERS");
  return folder != nullptr ? folder : "";
}

weft::Shader shader(std::string_view file) {
  if (!shader_folder().empty()) {
    return std::string(shader_folder()).append("/").append(file);
  }
  weft::Shader result{std::string(file)};
  for (const Embedded& candidate : embedded) {
    if (candidate.file == file) {
      result.code = candidate.text;
    }
  }
  return result;
}

}  // namespace renderer
