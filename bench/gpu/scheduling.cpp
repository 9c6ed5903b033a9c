// What Weft makes of the chains: their order, their recording, a second queue, and changes from frame to frame.

#include <cmath>

#include "chains.hpp"

namespace weft::bench {
namespace {

using Order = RawChains::Order;

std::string size_text(Extent size) { return fmt::format("{}x{}", size.width, size.height); }

void compare_chains(Bench& bench, Extent size, bool has_targets) {
  const WeftChains weft(bench.gpu, size);
  Raw raw(vulkan::handles(bench.gpu));
  RawChains chains(raw, size);
  std::uint32_t number = 0;
  const auto by_hand = [&](Order order) {
    return [&, order] {
      return raw.run([&](VkCommandBuffer commands) {
        chains.set_uniforms(++number);
        chains.record(commands, order);
      });
    };
  };
  const auto by_weft = [&](Graph& graph) {
    return [&] { return run_frame(graph, [&](Frame& frame) { weft.declare(frame, {++number, size}); }); };
  };
  Graph timed = bench.timed_graph();
  Graph reusing = bench.gpu.make_graph();
  Graph recording = bench.gpu.make_graph({.reuse_commands = false});
  // Without barriers the frame is one long race, which validation would report.
  const std::vector<Times> times =
      bench.race({by_weft(timed), by_weft(reusing), by_weft(recording), by_hand(Order::declared), by_hand(Order::level),
                  by_hand(bench.options.validate ? Order::level : Order::no_barriers)});
  const Times& declared = times[3];
  const Times& level = times[4];

  by_hand(Order::level)();
  --number;
  by_weft(reusing)();
  if (weft.result(reusing) != chains.result()) {
    throw std::runtime_error("Weft and the baseline made different pictures of the chains");
  }

  const std::string gpu = fmt::format("{}: GPU", size_text(size));
  bench.row(gpu, times[0].gpu, "by hand, declared order", declared.gpu, has_targets ? times_faster(3) : Goal{1.02});
  bench.row(gpu, times[0].gpu, "by hand, level order", level.gpu, {has_targets ? 1.05 : 0});
  if (!bench.options.validate) {
    bench.row(gpu, times[0].gpu, "by hand, no barriers", times[5].gpu);
  }
  bench.row(size_text(size) + ": CPU, new uniform values, submitted", times[1].cpu, "by hand, recording alone",
            level.cpu - level.submit, times_faster(5));
  bench.row(size_text(size) + ": CPU, every pass recorded, submitted", times[2].cpu, "by hand, the same", level.cpu,
            {1.15});
}

constexpr std::uint32_t shading_passes = 6;

/// Raster passes that have nothing to do with the chains, by Weft and by hand.
class Shading {
 public:
  Shading(const Gpu& gpu, Raw& raw, Extent size)
      : raw_(raw),
        size_(size),
        pipeline_(gpu.pipeline({.vertex = Shader::spirv(cover_vert()), .fragment = Shader::spirv(shade_frag())})),
        program_(raw.program({}, 0, {VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof(rounds)})),
        raw_targets_(raw.images(shading_passes, size, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)) {
    raw.build_pipeline(program_, cover_vert(), shade_frag(), size);
    for (LastingImage& target : targets_) {
      target = gpu.image("shaded", {Format::rgba16_float, {size.width, size.height}}, Usage::color);
    }
  }

  void declare(Frame& frame) const {
    for (const LastingImage& target : targets_) {
      frame.draw("shade", {.color = {{frame.import(target), Start::discard}}}, pipeline_, {{"rounds", rounds}},
                 {.count = 3});
    }
  }

  void record(VkCommandBuffer commands) const {
    raw_.prepare(commands, raw_targets_, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    raw_.vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, program_.pipeline);
    raw_.vk.CmdPushConstants(commands, program_.layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof(rounds), &rounds);
    for (const RawImage& target : raw_targets_) {
      raw_.begin_rendering(commands, target, size_, VK_ATTACHMENT_LOAD_OP_DONT_CARE);
      raw_.vk.CmdDraw(commands, 3, 1, 0, 0);
      raw_.vk.CmdEndRendering(commands);
    }
  }

  /// Sets `rounds` so that the passes take about this long.
  void calibrate(double micros) {
    for (int attempt = 0; attempt < 12; ++attempt) {
      const double now = raw_.run([&](VkCommandBuffer commands) { record(commands); }).gpu;
      rounds = static_cast<std::uint32_t>(std::clamp(std::round(rounds * std::min(micros / now, 4.0)), 1.0, 50'000.0));
    }
  }

  std::uint32_t rounds = 16;

 private:
  Raw& raw_;
  Extent size_;
  Pipeline pipeline_;
  std::array<LastingImage, shading_passes> targets_;
  RawProgram program_;
  std::vector<RawImage> raw_targets_;
};

void compare_changes(Bench& bench, Extent size) {
  const WeftChains weft(bench.gpu, size);
  Raw raw(vulkan::handles(bench.gpu));
  RawChains chains(raw, size);
  chains.set_uniforms(0);
  // A window that is dragged: more sizes than any cache holds, going down and up again.
  const auto dragged = [&](std::uint32_t step) {
    const std::uint32_t span = size.width / 4;
    return Extent{size.width - std::max(step % (2 * span), span) + std::min(step % (2 * span), span), size.height};
  };
  Graph steady = bench.gpu.make_graph();
  Graph resized = bench.gpu.make_graph();
  Graph toggled = bench.gpu.make_graph();
  std::array<std::uint32_t, 3> steps{};
  const auto by_weft = [&](Graph& graph, const WeftChains::Variant& variant) {
    return run_frame(graph, [&](Frame& frame) { weft.declare(frame, variant); });
  };
  const std::vector<Times> times = bench.race(
      {[&] { return by_weft(steady, {.size = size}); }, [&] { return by_weft(resized, {.size = dragged(++steps[0])}); },
       [&] { return by_weft(toggled, {.size = size, .shortened = ++steps[1] % 2 == 0}); },
       [&] {
         return raw.run([&](VkCommandBuffer commands) {
           chains.resize(dragged(++steps[2]));
           chains.record(commands, Order::level);
         });
       }});
  const Times first_toggle = by_weft(steady, {.size = size, .shortened = true});
  bench.row(size_text(size) + ": a new size in each frame", times[1].cpu, "by hand, the same", times[3].cpu);
  bench.row(size_text(size) + ": a pass toggled for the first time", first_toggle.cpu, "an unchanged frame",
            times[0].cpu);
  bench.row(size_text(size) + ": a pass toggled in each frame", times[2].cpu, "an unchanged frame", times[0].cpu);
}

}  // namespace

void bench_chains(Bench& bench) {
  heading("Chains of filters");
  compare_chains(bench, bench.quick ? Extent{16, 16} : Extent{256, 256}, true);
  if (!bench.quick) {
    compare_chains(bench, {960, 540}, false);
    compare_chains(bench, {1920, 1080}, false);
  }
}

void bench_overlap(Bench& bench) {
  heading("Raster passes beside async chains, GPU");
  const vulkan::Handles handles = vulkan::handles(bench.gpu);
  const bool two_queues = handles.compute.queue != VK_NULL_HANDLE;
  const Extent size = bench.quick ? Extent{16, 16} : Extent{960, 540};
  Raw graphics(handles);
  Raw compute(handles, two_queues ? handles.compute : handles.graphics);
  Shading shading(bench.gpu, graphics, bench.quick ? size : Extent{256, 256});
  RawChains chains_after(graphics, size);
  RawChains chains_beside(compute, size);
  chains_after.set_uniforms(0);
  chains_beside.set_uniforms(0);
  const WeftChains chains(bench.gpu, size);

  const auto chains_alone = [&] {
    return graphics.run([&](VkCommandBuffer commands) { chains_after.record(commands, Order::level); });
  };
  shading.calibrate(bench.race({chains_alone})[0].gpu);
  const auto shading_alone = [&] { return graphics.run([&](VkCommandBuffer commands) { shading.record(commands); }); };
  const auto in_sequence = [&] {
    return graphics.run([&](VkCommandBuffer commands) {
      shading.record(commands);
      graphics.barrier(commands, {}, {});
      chains_after.record(commands, Order::level);
    });
  };
  const auto side_by_side = [&] {
    VkCommandBuffer raster = graphics.begin();
    shading.record(raster);
    graphics.end(raster);
    VkCommandBuffer filters = compute.begin();
    chains_beside.record(filters, Order::level);
    compute.end(filters);
    graphics.submit();
    compute.submit();
    const auto first = graphics.wait();
    const auto second = compute.wait();
    return Times{.gpu = std::max(first.second, second.second) - std::min(first.first, second.first)};
  };
  const auto by_weft = [&](Graph& graph) {
    return [&] {
      return run_frame(graph, [&](Frame& frame) {
        shading.declare(frame);
        chains.declare(frame, {.size = size, .async = true});
      });
    };
  };
  Graph usual = bench.timed_graph();
  Graph one_queue = bench.timed_graph({.plan = {.async = false}});
  const std::vector<Times> times =
      bench.race({by_weft(usual), by_weft(one_queue), in_sequence, side_by_side, shading_alone, chains_alone});
  bench.row("by hand, the raster passes alone", times[4].gpu, "by hand, the chains alone", times[5].gpu);
  const std::string what = fmt::format("both (submissions: {}{})", usual.plan()->batches.size(),
                                       two_queues ? "" : "; the device has one queue");
  bench.row(what, times[0].gpu, "by hand, in sequence", times[2].gpu, two_queues ? times_faster(1.4) : Goal{});
  bench.row(what, times[0].gpu, "by hand, side by side", times[3].gpu);
  bench.row(what, times[0].gpu, "Weft on one queue", times[1].gpu);
}

void bench_changes(Bench& bench) {
  heading("Resizing and toggling the chains, CPU");
  compare_changes(bench, bench.quick ? Extent{48, 8} : Extent{256, 256});
  if (!bench.quick) {
    compare_changes(bench, {1920, 1080});
  }
}

}  // namespace weft::bench
