#include "command.hpp"

#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "support/validating.hpp"

namespace renderer::test {

Command::Command(const std::string& line) : pipe_(popen((line + " 2>&1").c_str(), "r")) {}

Command::~Command() { finish(); }

std::string Command::read_line() {
  std::array<char, 1024> text{};
  return pipe_ != nullptr && std::fgets(text.data(), text.size(), pipe_) != nullptr ? text.data() : "";
}

Outcome Command::finish() {
  Outcome outcome;
  for (std::string line = read_line(); !line.empty(); line = read_line()) {
    outcome.output += line;
  }
  if (pipe_ != nullptr) {
    const int status = pclose(std::exchange(pipe_, nullptr));
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
  return outcome;
}

std::string demo_command() { return weft::test::validating() ? "'" WEFT_DEMO "' --validate" : "'" WEFT_DEMO "'"; }

std::string shared_models() { return WEFT_SHARED_MODELS; }

std::string write_red_triangle(const weft::test::TempFolder& scratch) {
  const std::array<float, 9> corners{-1, 0, 0, 1, 0, 0, 0, 2, 0};
  scratch.write("triangle.bin", {reinterpret_cast<const char*>(corners.data()), sizeof(corners)});
  return scratch.write("triangle.gltf", R"({
    "asset": {"version": "2.0"}, "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
    "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1], "metallicFactor": 0}}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "triangle.bin", "byteLength": 36}]})");
}

}  // namespace renderer::test
