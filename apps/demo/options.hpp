#pragma once

#include <optional>
#include <string>
#include <variant>

#include "renderer/settings.hpp"
#include "weft/gpu.hpp"

namespace demo {

/// The command line. What is not given follows from the scene or the device.
struct Options {
  std::string model;
  weft::GpuOptions gpu;
  bool headless = false;
  weft::Size size{1280, 720};
  std::optional<std::uint32_t> frames;
  std::string out = "weft-demo.png";
  bool stats = false;

  bool inspect = false;
  std::string inspect_image;
  std::optional<std::uint16_t> serve;
  std::string report;
  std::string trace;

  renderer::Settings settings;  ///< But for `samples` and `sun`.
  std::optional<std::uint32_t> samples;
  std::optional<renderer::Angles> sun;
  std::optional<glm::vec3> eye;
  std::optional<glm::vec3> target;
  bool fly = false;
  bool cascades = false;
};

/// The options; or the exit status, once the help, the version or an error has been printed.
std::variant<Options, int> parse_options(int argc, char** argv);

}  // namespace demo
