#include <fmt/core.h>
#include <stb_image_write.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "demo.hpp"

namespace demo {

namespace {

weft::Status write_png(const std::string& path, weft::Size size, std::span<const std::byte> texels) {
  std::ofstream file(path, std::ios::binary);
  const auto write = [](void* stream, void* bytes, int count) {
    static_cast<std::ofstream*>(stream)->write(static_cast<const char*>(bytes), count);
  };
  const int encoded = stbi_write_png_to_func(write, &file, static_cast<int>(size.width), static_cast<int>(size.height),
                                             4, texels.data(), 0);
  file.close();
  if (encoded == 0 || !file) {
    return failure(weft::ErrorCode::file_error, fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  }
  fmt::print("Wrote {}\n", std::filesystem::absolute(path).string());
  return {};
}

}  // namespace

weft::Status run_headless(weft::Gpu& gpu, Demo& demo, const Options& options) {
  const weft::LastingImage picture = gpu.image("picture", {.format = weft::Format::rgba8_srgb, .size = options.size});
  // Time goes in fixed steps, so that every run gives the same picture.
  ImGui::GetIO().DeltaTime = 1.0F / 60;
  ImGui::GetIO().DisplaySize = {static_cast<float>(options.size.width), static_cast<float>(options.size.height)};
  weft::Status status;
  const bool endless = options.serve && !options.frames;
  for (std::uint32_t i = 0; status && (endless || i < options.frames.value_or(8)); ++i) {
    status = demo.draw([&](weft::Frame& frame) { return frame.import(picture); });
  }
  if (status = status.and_then([&] { return demo.finish(); }); !status) {
    return status;
  }

  weft::Frame frame = gpu.frame();
  const weft::Readback texels = frame.readback("read picture", frame.import(picture));
  return frame.submit().and_then([&] { return texels.wait(); }).and_then([&](std::span<const std::byte> bytes) {
    return write_png(options.out, options.size, bytes);
  });
}

}  // namespace demo
