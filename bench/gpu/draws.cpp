// One raster pass of many tiny draws. Each has a constant of its own, and every sixteenth changes the texture.

#include <atomic>
#include <thread>

#include "raw.hpp"

namespace weft::bench {
namespace {

constexpr Extent target_size{64, 64};
constexpr std::uint32_t material_count = 8;
constexpr std::uint32_t draws_per_material = 16;

/// The least that a job system can be: the caller and some threads that sleep between batches.
class Workers final : public Jobs {
 public:
  explicit Workers(std::uint32_t threads) {
    for (std::uint32_t i = 1; i < threads; ++i) {
      threads_.emplace_back([this, i] { serve(i); });
    }
  }
  Workers(const Workers&) = delete;
  Workers(Workers&&) = delete;
  Workers& operator=(const Workers&) = delete;
  Workers& operator=(Workers&&) = delete;
  ~Workers() override {
    job_ = nullptr;
    ++batch_;
    batch_.notify_all();
  }

  [[nodiscard]] std::uint32_t threads() const override { return static_cast<std::uint32_t>(threads_.size()) + 1; }

  void run(std::uint32_t count, void (*job)(void*, std::uint32_t), void* context) override {
    job_ = job;
    context_ = context;
    count_ = count;
    busy_ = threads() - 1;
    ++batch_;
    batch_.notify_all();
    work(0);
    while (busy_ != 0) {
      std::this_thread::yield();
    }
  }

 private:
  void work(std::uint32_t first) const {
    for (std::uint32_t i = first; i < count_; i += threads()) {
      job_(context_, i);
    }
  }

  void serve(std::uint32_t index) {
    for (std::uint32_t seen = 0;; ++seen) {
      batch_.wait(seen);
      if (job_ == nullptr) {
        return;
      }
      work(index);
      --busy_;
    }
  }

  void (*job_)(void*, std::uint32_t) = nullptr;
  void* context_ = nullptr;
  std::uint32_t count_ = 0;
  std::atomic<std::uint32_t> batch_ = 0;
  std::atomic<std::uint32_t> busy_ = 0;
  std::vector<std::jthread> threads_;
};

std::array<float, 2> place_of(std::uint32_t draw) {
  return {static_cast<float>(draw % 128) / 64 - 1, static_cast<float>(draw / 128 % 128) / 64 - 1};
}

/// Calls `material(index)` and `sprite(place)` for one part of the draws.
template <class Material, class Sprite>
void draw_part(std::uint32_t draws, std::uint32_t part, std::uint32_t parts, Material material, Sprite sprite) {
  const std::uint32_t first = draws * part / parts;
  const std::uint32_t end = draws * (part + 1) / parts;
  for (std::uint32_t i = first; i < end; ++i) {
    if (i == first || i % draws_per_material == 0) {
      material(i / draws_per_material % material_count);
    }
    sprite(place_of(i));
  }
}

class WeftSprites {
 public:
  explicit WeftSprites(const Gpu& gpu)
      : pipeline_(gpu.pipeline({.vertex = Shader::spirv(sprite_vert()), .fragment = Shader::spirv(sprite_frag())})),
        target_(gpu.image("target", {Format::rgba16_float, {target_size.width, target_size.height}}, Usage::color)) {
    for (Texture& material : materials_) {
      material = gpu.texture("material", {Format::rgba16_float}, std::array<std::uint16_t, 4>{});
    }
  }

  Times run(Graph& graph, std::uint32_t draws, std::uint16_t parts) const {
    return run_frame(graph, [&](Frame& frame) {
      frame.raster("sprites", {.color = {{frame.import(target_), clear()}}, .parts = parts}, {}, [&](Draw& draw) {
        draw.pipeline(pipeline_);
        draw_part(
            draws, draw.part(), draw.parts(),
            [&](std::uint32_t index) { draw.bind({{"material", materials_[index]}}); },
            [&](std::array<float, 2> place) {
              draw.bind({{"place", place}});
              draw.draw(3);
            });
      });
    });
  }

 private:
  Pipeline pipeline_;
  LastingImage target_;
  std::array<Texture, material_count> materials_;
};

class RawSprites {
 public:
  explicit RawSprites(const Gpu& gpu)
      : raw_(vulkan::handles(gpu)),
        program_(raw_.program({{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1}}, VK_SHADER_STAGE_FRAGMENT_BIT,
                              {VK_SHADER_STAGE_VERTEX_BIT, 0, 8})),
        target_(raw_.images(1, target_size, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)) {
    raw_.build_pipeline(program_, sprite_vert(), sprite_frag(), target_size);
    const std::vector<RawImage> materials =
        raw_.images(material_count, {}, VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    raw_.descriptor_pool(material_count);
    raw_.run([&](VkCommandBuffer commands) {
      const VkClearColorValue black{};
      const VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
      raw_.prepare(commands, materials, VK_IMAGE_LAYOUT_GENERAL);
      for (const RawImage& material : materials) {
        raw_.vk.CmdClearColorImage(commands, material.image, VK_IMAGE_LAYOUT_GENERAL, &black, 1, &all);
        sets_.push_back(raw_.set(program_, {material.view}));
      }
      raw_.barrier(commands, {}, {});
    });
  }

  /// With `jobs`, each of their threads records a command buffer that goes on with the one before.
  Times run(std::uint32_t draws, Jobs* jobs) {
    draws_ = draws;
    lanes_ = jobs != nullptr ? jobs->threads() : 1;
    const auto job = [](void* self, std::uint32_t lane) { static_cast<RawSprites*>(self)->record(lane); };
    return raw_.run_lanes(lanes_, [&] { jobs != nullptr ? jobs->run(lanes_, job, this) : record(0); });
  }

 private:
  void record(std::uint32_t lane) {
    const Functions& vk = raw_.vk;
    const bool is_last = lane + 1 == lanes_;
    VkCommandBuffer commands = raw_.begin(lane);
    if (lane == 0) {
      raw_.prepare(commands, target_, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    }
    raw_.begin_rendering(commands, target_[0], target_size, VK_ATTACHMENT_LOAD_OP_CLEAR,
                         (lane == 0 ? 0 : VK_RENDERING_RESUMING_BIT) | (is_last ? 0 : VK_RENDERING_SUSPENDING_BIT));
    vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, program_.pipeline);
    draw_part(
        draws_, lane, lanes_,
        [&](std::uint32_t index) {
          vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, program_.layout, 0, 1, &sets_[index], 0,
                                   nullptr);
        },
        [&](std::array<float, 2> place) {
          vk.CmdPushConstants(commands, program_.layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(place), place.data());
          vk.CmdDraw(commands, 3, 1, 0, 0);
        });
    vk.CmdEndRendering(commands);
    raw_.end(commands, is_last);
  }

  Raw raw_;
  RawProgram program_;
  std::vector<RawImage> target_;
  std::vector<VkDescriptorSet> sets_;
  std::uint32_t draws_ = 0;
  std::uint32_t lanes_ = 1;
};

}  // namespace

void bench_draws(Bench& bench) {
  heading("Draws, CPU");
  constexpr std::uint32_t few = 100;
  const std::uint32_t many = bench.quick ? 1'000 : 20'000;
  const WeftSprites weft(bench.gpu);
  RawSprites raw(bench.gpu);
  Workers workers(Raw::most_lanes);
  Graph alone = bench.gpu.make_graph();
  Graph together = bench.gpu.make_graph({.jobs = &workers});

  const std::vector<Times> small =
      bench.race({[&] { return weft.run(alone, few, 1); }, [&] { return raw.run(few, nullptr); }});
  bench.row(fmt::format("{} draws", few), small[0].cpu, "by hand", small[1].cpu);
  const std::vector<Times> large =
      bench.race({[&] { return weft.run(alone, many, 1); }, [&] { return raw.run(many, nullptr); },
                  [&] { return weft.run(together, many, Raw::most_lanes); }, [&] { return raw.run(many, &workers); }});
  bench.row(fmt::format("{} draws", many), large[0].cpu, "by hand", large[1].cpu, {1.15});
  bench.row("one more draw", (large[0].cpu - small[0].cpu) / (many - few), "by hand",
            (large[1].cpu - small[1].cpu) / (many - few));
  const std::string threaded = fmt::format("{} draws on {} threads", many, Raw::most_lanes);
  bench.row(threaded, large[2].cpu, "Weft on one thread", large[0].cpu, times_faster(3));
  bench.row(threaded, large[2].cpu, "by hand, the same", large[3].cpu);
  bench.row("by hand, " + threaded, large[3].cpu, "by hand on one thread", large[1].cpu);
}

}  // namespace weft::bench
