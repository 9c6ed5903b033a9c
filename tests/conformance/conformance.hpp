#pragma once

// What the tests of every executor share. Their shaders keep to what WebGPU takes: textures apart from samplers, no
// buffers that are only written, and storage images that are only written.

#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "support/gpu_test.hpp"

/// Skips the test on a device that lacks one of `Features`.
#define SKIP_WITHOUT(feature)           \
  if (!gpu().info().features.feature) { \
    GTEST_SKIP() << "needs " #feature;  \
  }

namespace weft::test {

using Words = std::vector<std::uint32_t>;
using Floats = std::vector<float>;
using Vec2 = std::array<float, 2>;
using Vec4 = std::array<float, 4>;

// Texels of `rgba8_unorm`, and the same colours for shaders.
inline constexpr std::uint32_t blank = 0;
inline constexpr std::uint32_t red = 0xFF0000FF;
inline constexpr std::uint32_t green = 0xFF00FF00;
inline constexpr std::uint32_t blue = 0xFFFF0000;

constexpr Vec4 unpack(std::uint32_t texel) {
  const auto channel = [texel](unsigned index) { return static_cast<float>((texel >> (8 * index)) & 0xFFU) / 255; };
  return {channel(0), channel(1), channel(2), channel(3)};
}

constexpr ImageDesc rgba8(std::uint32_t width, std::uint32_t height) { return {Format::rgba8_unorm, {width, height}}; }

/// `count` numbers that rise from `first`.
template <class T = std::uint32_t>
std::vector<T> counting(std::size_t count, std::type_identity_t<T> first = 0) {
  std::vector<T> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// Whether two lists of numbers differ by no more than `tolerance` in each place.
testing::AssertionResult near(const Floats& actual, const Floats& expected, float tolerance = 1e-3F);

/// GLSL with its first lines added.
Shader glsl(const std::string& text);

/// Submits the frame, and gives what `resource` holds at its end.
template <class T = std::uint32_t, class... Arguments>
std::vector<T> run(Frame& frame, Arguments... resource) {
  const Readback ticket = frame.readback("result", resource...);
  EXPECT_OK(frame.submit());
  return values<T>(ticket);
}

/// A transient that holds `contents`.
Buffer filled(Frame& frame, Name name, Bytes contents);
Image filled(Frame& frame, Name name, const ImageDesc& desc, Bytes texels);

/// The constants of `Conformance::box`: a rectangle in clip space.
struct Box {
  Vec4 color{};
  Vec4 area{-1, -1, 1, 1};  ///< Left, bottom, right and top.
  float depth = 0.5F;
};

/// Draws a box with the current pipeline.
void draw_box(Draw& draw, const Box& box);

class Conformance : public GpuTest {
 protected:
  /// A kernel of one thread in each group, which is told apart by `id`.
  Kernel kernel(const std::string& text);
  /// A pipeline over the whole target, which has `uv`, and writes `color`.
  Pipeline fragment(const std::string& text, PipelineDesc desc = {});

  /// `result[i] = first + i`
  Kernel count();
  /// `result[i] = source[i] + amount`
  Kernel add();
  /// `result[i] = 10 * result[i] + digit`, which shows in which order passes ran.
  Kernel append();
  /// Fills its target with `tint`.
  Pipeline paint(PipelineDesc desc = {});
  /// Shows the image `source`, through the sampler `how`.
  Pipeline show();
  /// Draws the `Box` named `box` with six vertices, counter-clockwise.
  Pipeline box(PipelineDesc desc = {});

  /// What a lasting resource holds now.
  template <class T = std::uint32_t, class Lasting>
  std::vector<T> contents(const Lasting& resource) {
    Frame frame = gpu().frame();
    return run<T>(frame, frame.import(resource));
  }

  /// Changes some options of the first graph.
  template <class Change>
  void configure(Change change) {
    GraphOptions changed = gpu().graph().options();
    change(changed);
    gpu().graph().set_options(changed);
  }

  GraphStats stats() { return gpu().graph().stats(); }
};

}  // namespace weft::test
