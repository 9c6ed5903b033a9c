#include "options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>

namespace demo {

namespace {

template <std::size_t N>
CLI::IsMember one_of(const std::array<const char*, N>& names) {
  return CLI::IsMember(std::vector<std::string>(names.begin(), names.end()));
}

template <class Enum, std::size_t N>
Enum named(const std::array<const char*, N>& names, const std::string& name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

weft::Size parse_size(std::string_view text) {
  const auto side = [](std::string_view digits) {
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || end != digits.data() + digits.size() || value == 0 || value > 16384) {
      throw CLI::ValidationError("--size", "give a width and a height from 1 to 16384, as in 1280x720");
    }
    return value;
  };
  const std::size_t cross = text.find_first_of("xX");
  return {side(text.substr(0, cross)), side(cross == std::string_view::npos ? "" : text.substr(cross + 1))};
}

/// An option that takes `N` numbers with commas between them.
template <std::size_t N, class Store>
CLI::Option* add_numbers(CLI::App& app, const char* name, const char* help, Store store) {
  const auto take = [name, store](const std::array<float, N>& numbers) {
    if (!std::ranges::all_of(numbers, [](float number) { return std::abs(number) <= 1e5F; })) {
      throw CLI::ValidationError(name, "give numbers from -100000 to 100000");
    }
    std::apply(store, numbers);
  };
  return app.add_option_function<std::array<float, N>>(name, take, help)->delimiter(',');
}

void add_run_options(CLI::App& app, Options& options) {
  app.add_option("MODEL", options.model, "A .gltf or .glb file. Without one, it draws a landscape");
  app.add_flag("--headless", options.headless, "Open no window, and write a PNG. This is so anyway without a display");
  app.add_option_function<std::string>(
         "--size", [&](const std::string& text) { options.size = parse_size(text); }, "In pixels (1280x720)")
      ->type_name("WxH");
  app.add_option("--frames", options.frames, "Stop after so many frames (8 when headless)")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--out", options.out, "The PNG to write (weft-demo.png). It implies --headless")
      ->type_name("FILE.png")
      ->each([&](const std::string&) { options.headless = true; });
  app.add_flag("--validate", options.gpu.validate, "Turn the API's validation on, and fail on any message of it");
  app.add_option("--backend", options.gpu.backend, "The executor (WEFT_BACKEND, or else vulkan)")->type_name("NAME");
  app.add_option("--device", options.gpu.device, "Part of the device's name (WEFT_DEVICE, or else the best)")
      ->type_name("NAME");
  app.add_flag("--stats", options.stats,
               "Print each pass's GPU time, the CPU time of a frame and the transient memory");
}

void add_inspection_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Inspection");
  app.add_flag("--inspect", options.inspect, "Open the inspector");
  app.add_option("--inspect-image", options.inspect_image, "Open the inspector, and show this image")
      ->type_name("NAME");
  app.add_option("--serve", options.serve, "Serve the live report on 127.0.0.1 until stopped; 0 picks a free port")
      ->type_name("PORT");
  app.add_option("--report", options.report, "Write a report on the last frame")->type_name("FILE.html");
  app.add_option("--trace", options.trace, "Write the last frames' times, for Perfetto")->type_name("FILE.json");
}

void add_picture_options(CLI::App& app, Options& options) {
  renderer::Settings& settings = options.settings;
  app.option_defaults()->group("Picture");
  app.add_option_function<std::string>(
         "--view",
         [&](const std::string& name) { settings.view = named<renderer::ViewMode>(renderer::view_mode_names, name); },
         "What to show (lit)")
      ->check(one_of(renderer::view_mode_names));
  app.add_option_function<std::vector<std::string>>(
         "--hide",
         [&](const std::vector<std::string>& names) {
           for (const std::string& name : names) {
             settings.set_shown(named<renderer::Effect>(renderer::effect_names, name), false);
           }
         },
         "Effects to leave out, with commas between them")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(one_of(renderer::effect_names));
  app.add_option("--msaa", options.samples, "Samples for each pixel, as the device allows (4)")
      ->check(CLI::IsMember(renderer::sample_counts));
  app.add_option("--shadow-size", settings.shadow_size, "The side of each shadow cascade (2048)")
      ->check(CLI::Range(64, 8192));
  app.add_flag("--cascades", options.cascades, "Show the four shadow cascades");
  add_numbers<2>(app, "--sun", "In degrees. An azimuth of 0 is along -z, and 90 along +x",
                 [&](float azimuth, float elevation) { options.sun = {azimuth, elevation}; })
      ->type_name("AZIMUTH,ELEVATION");
  add_numbers<3>(app, "--eye", "Where the camera is", [&](float x, float y, float z) {
    options.eye = {x, y, z};
  })->type_name("X,Y,Z");
  add_numbers<3>(app, "--look-at", "What it looks at", [&](float x, float y, float z) {
    options.target = {x, y, z};
  })->type_name("X,Y,Z");
  app.add_option_function<std::string>(
         "--camera", [&](const std::string& mode) { options.fly = mode == "fly"; },
         "Whether dragging turns it around its target or itself (orbit)")
      ->check(CLI::IsMember({"orbit", "fly"}));
}

}  // namespace

std::variant<Options, int> parse_options(int argc, char** argv) {
  CLI::App app("Draws a landscape or a glTF 2.0 model with Weft's reference renderer.", "weft-demo");
  app.set_version_flag("--version", "weft-demo " WEFT_DEMO_VERSION);
  app.footer(
      "In the window: drag to turn, scroll to zoom, W A S D Q E to move (with Shift, faster), F1 for the panel,\nand "
      "Escape to quit.");
  Options options;
  add_run_options(app, options);
  add_picture_options(app, options);
  add_inspection_options(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return options;
}

}  // namespace demo
