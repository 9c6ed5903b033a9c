// Choosing a device, and what it says about itself.

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

using Device = Conformance;

TEST_F(Device, HasWhatEveryExecutorPromises) {
  const DeviceInfo& device = gpu().info();
  EXPECT_FALSE(device.backend.empty() || device.name.empty() || device.driver.empty());
  EXPECT_GE(device.limits.uniform_bytes, 16384U);
  EXPECT_GE(device.limits.image_size, 4096U);
  EXPECT_GE(device.limits.color_targets, 4U);
  EXPECT_EQ(device.limits.table_textures > 0, device.features.texture_tables);
  const FormatSupport color = gpu().support(Format::rgba8_unorm);
  EXPECT_TRUE(
      contains(color.usage, Usage::sampled | Usage::storage | Usage::color | Usage::copy_src | Usage::copy_dst));
  EXPECT_TRUE(color.filterable && color.blendable);
  EXPECT_EQ(color.samples & 5U, 5U);
  EXPECT_TRUE(contains(gpu().support(Format::d32_float).usage, Usage::depth | Usage::sampled));
  EXPECT_FALSE(gpu().support(Format::r32_uint).blendable);
  EXPECT_EQ(gpu().support(Format::undefined).usage, Usage::none);
  EXPECT_EQ(gpu().support(static_cast<Format>(200)).usage, Usage::none);
  EXPECT_FALSE(any(gpu().support(Format::d32_float).usage, Usage::storage)) << "no pass may store to depth";
}

// The other tests accept `unsupported` for a feature that is missing, so this one sees to it that they run in full.
TEST_F(Device, HasTheFeaturesThatItsExecutorPromises) {
  const DeviceInfo& device = gpu().info();
  const Features& has = device.features;
  const bool new_lavapipe = device.name.starts_with("llvmpipe") && device.driver.find("Mesa 26.") != std::string::npos;
  if (device.backend != "webgpu") {
    EXPECT_TRUE(has.parallel_recording && has.command_reuse);
    EXPECT_EQ(has.depth_resolve, device.backend == "vulkan");
  }
  if (device.backend == "d3d12") {
    EXPECT_TRUE(has.compute_queue && has.transfer_queue && has.layered_targets);
  }
  if (device.backend == "d3d12" || new_lavapipe) {
    EXPECT_TRUE(has.wireframe && has.depth_clamp && has.indirect_count && has.timestamps);
  }
  if (device.backend == "vulkan" && new_lavapipe) {
    EXPECT_TRUE(device.software && has.mesh_shaders && has.texture_tables && has.layered_targets);
  }
}

TEST_F(Device, OneThatIsNotThereIsAClearError) {
  EXPECT_TRUE(fails_with(Gpu::create({.backend = "glide"}), ErrorCode::unsupported, {"glide"}));
  EXPECT_TRUE(fails_with(Gpu::create({.device = "Voodoo"}), ErrorCode::no_device, {"Voodoo", gpu().info().name}));
}

TEST_F(Device, AnyNumberOfFramesInFlightKeepsEachFramesData) {
  const Kernel adder = add();
  for (const std::uint32_t in_flight : {0U, 1U, 3U, 8U, 1000U}) {
    Graph graph = gpu().make_graph({.frames_in_flight = in_flight});
    EXPECT_EQ(graph.options().frames_in_flight, std::clamp(in_flight, 1U, 8U));
    std::vector<Readback> tickets;
    for (std::uint32_t i = 0; i < 20; ++i) {
      Frame frame = graph.frame();
      Buffer sum = frame.buffer("sum", 4);
      frame.dispatch("add", adder, {{"source", frame.data(bytes_of(i))}, {"result", sum}, {"amount", 7U}}, threads(1));
      tickets.push_back(frame.readback("back", sum));
      ASSERT_OK(frame.submit());
    }
    for (std::uint32_t i = 0; i < tickets.size(); ++i) {
      EXPECT_EQ(values<std::uint32_t>(tickets[i]), Words{i + 7});
    }
  }
}

}  // namespace
}  // namespace weft::test
