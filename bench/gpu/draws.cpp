// One raster pass of many tiny draws. Each has a constant of its own, and every sixteenth changes the texture.

#include <cstring>

#include "raw.hpp"
#include "workers.hpp"

namespace weft::bench {
namespace {

constexpr Extent target_size{64, 64};
constexpr std::uint32_t material_count = 8;
constexpr std::uint32_t draws_per_material = 16;
constexpr std::uint32_t model_count = 64;

std::array<float, 2> place_of(std::uint32_t draw) {
  return {static_cast<float>(draw % 128) / 64 - 1, static_cast<float>(draw / 128 % 128) / 64 - 1};
}

/// All but sprites are indexed, and have a matrix each.
enum class Kind : std::uint8_t {
  sprites,   ///< Without buffers.
  meshes,    ///< In one pair of buffers, which is given once.
  restated,  ///< The same, but Weft is given the pair in each draw. The baseline still binds it once.
  models,    ///< Each has other buffers than the last.
};

struct Vertex {
  std::array<float, 2> position;
};

constexpr std::array<Vertex, 4> vertices{{{0, 0}, {0.02F, 0}, {0, 0.02F}, {0.02F, 0.02F}}};
constexpr std::array<std::uint32_t, 6> indices{0, 1, 2, 2, 1, 3};

using Matrix = std::array<float, 16>;

std::vector<Matrix> matrices(std::uint32_t count) {
  std::vector<Matrix> all;
  all.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    all.push_back({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, place_of(i)[0], place_of(i)[1], 0, 1});
  }
  return all;
}

/// What one frame draws.
struct Scene {
  Scene(Kind of, std::uint32_t count) : kind(of), draws(count), transforms(matrices(count)) {}

  Kind kind;
  std::uint32_t draws;
  std::vector<Matrix> transforms;
};

/// Calls `material(index)` and `object(draw)` for one part of the draws.
template <class Material, class Object>
void draw_part(std::uint32_t draws, std::uint32_t part, std::uint32_t parts, Material material, Object object) {
  const std::uint32_t first = draws * part / parts;
  const std::uint32_t end = draws * (part + 1) / parts;
  for (std::uint32_t i = first; i < end; ++i) {
    if (i == first || i % draws_per_material == 0) {
      material(i / draws_per_material % material_count);
    }
    object(i);
  }
}

class WeftDraws {
 public:
  explicit WeftDraws(const Gpu& gpu)
      : sprite_(gpu.pipeline({.vertex = Shader::spirv(sprite_vert()), .fragment = Shader::spirv(sprite_frag())})),
        mesh_(gpu.pipeline({.vertex = Shader::spirv(mesh_vert()),
                            .fragment = Shader::spirv(sprite_frag()),
                            .streams = {per_vertex<Vertex>({{"position", &Vertex::position}})}})),

        target_(gpu.image("target", {Format::rgba16_float, {target_size.width, target_size.height}}, Usage::color)) {
    for (std::uint32_t i = 0; i < model_count; ++i) {
      vertices_[i] = gpu.static_buffer("vertices", vertices);
      indices_[i] = gpu.static_buffer("indices", indices);
    }
    for (Texture& material : materials_) {
      material = gpu.texture("material", {Format::rgba16_float}, std::array<std::uint16_t, 4>{});
    }
  }

  Times run(Graph& graph, const Scene& scene, std::uint16_t parts) const {
    return run_frame(graph, [&](Frame& frame) {
      frame.raster("objects", {.color = {{frame.import(target_), clear()}}, .parts = parts}, {},
                   [&](Draw& draw) { record(draw, scene); });
    });
  }

 private:
  void record(Draw& draw, const Scene& scene) const {
    const auto material = [&](std::uint32_t index) { draw.bind({{"material", materials_[index]}}); };
    if (scene.kind == Kind::sprites) {
      draw.pipeline(sprite_);
      draw_part(scene.draws, draw.part(), draw.parts(), material, [&](std::uint32_t i) {
        draw.bind({{"place", place_of(i)}});
        draw.draw(3);
      });
    } else if (scene.kind == Kind::meshes) {
      draw.pipeline(mesh_);
      draw.geometry({vertices_[0]}, indices_[0]);
      draw_part(scene.draws, draw.part(), draw.parts(), material, [&](std::uint32_t i) {
        draw.bind({{"transform", scene.transforms[i]}});
        draw.draw_indexed(3, i % 2 * 3);
      });
    } else {
      draw.pipeline(mesh_);
      draw_part(scene.draws, draw.part(), draw.parts(), material, [&](std::uint32_t i) {
        draw.bind({{"transform", scene.transforms[i]}});
        const std::uint32_t model = scene.kind == Kind::models ? i % model_count : 0;
        draw.draw({.count = 3, .first = i % 2 * 3, .vertices = {vertices_[model]}, .indices = indices_[model]});
      });
    }
  }

  Pipeline sprite_;
  Pipeline mesh_;
  std::array<StaticBuffer, model_count> vertices_;
  std::array<StaticBuffer, model_count> indices_;
  LastingImage target_;
  std::array<Texture, material_count> materials_;
};

class RawDraws {
 public:
  explicit RawDraws(const Gpu& gpu)
      : raw_(vulkan::handles(gpu)),
        sprite_(program(8)),
        mesh_(program(sizeof(Matrix))),

        target_(raw_.images(1, target_size, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)) {
    raw_.build_pipeline(sprite_, sprite_vert(), sprite_frag(), target_size);
    raw_.build_pipeline(mesh_, mesh_vert(), sprite_frag(), target_size, true);
    for (std::uint32_t i = 0; i < model_count; ++i) {
      vertices_[i] = filled(vertices, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
      indices_[i] = filled(indices, VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
    }
    const std::vector<RawImage> materials =
        raw_.images(material_count, {}, VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    raw_.descriptor_pool(material_count);
    raw_.run([&](VkCommandBuffer commands) {
      const VkClearColorValue black{};
      const VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
      raw_.prepare(commands, materials, VK_IMAGE_LAYOUT_GENERAL);
      for (const RawImage& material : materials) {
        raw_.vk.CmdClearColorImage(commands, material.image, VK_IMAGE_LAYOUT_GENERAL, &black, 1, &all);
        sets_.push_back(raw_.set(sprite_, {material.view}));
      }
      raw_.barrier(commands, {}, {});
    });
  }

  /// With `jobs`, each of their threads records a command buffer that goes on with the one before.
  Times run(const Scene& scene, Jobs* jobs) {
    scene_ = &scene;
    lanes_ = jobs != nullptr ? jobs->threads() : 1;
    const auto job = [](void* self, std::uint32_t lane) { static_cast<RawDraws*>(self)->record(lane); };
    return raw_.run_lanes(lanes_, [&] { jobs != nullptr ? jobs->run(lanes_, job, this) : record(0); });
  }

 private:
  VkBuffer filled(Bytes contents, VkBufferUsageFlags usage) {
    const RawBuffer made = raw_.buffer(contents.size(), usage, Memory::uniforms);
    std::memcpy(made.mapped, contents.data(), contents.size());
    return made.buffer;
  }

  RawProgram program(std::uint32_t constant_bytes) {
    return raw_.program({{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1}}, VK_SHADER_STAGE_FRAGMENT_BIT,
                        {VK_SHADER_STAGE_VERTEX_BIT, 0, constant_bytes});
  }

  void record(std::uint32_t lane) {
    const bool is_last = lane + 1 == lanes_;
    VkCommandBuffer commands = raw_.begin(lane);
    if (lane == 0) {
      raw_.prepare(commands, target_, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    }
    raw_.begin_rendering(commands, target_[0], target_size, VK_ATTACHMENT_LOAD_OP_CLEAR,
                         (lane == 0 ? 0 : VK_RENDERING_RESUMING_BIT) | (is_last ? 0 : VK_RENDERING_SUSPENDING_BIT));
    record_draws(commands, lane);
    raw_.vk.CmdEndRendering(commands);
    raw_.end(commands, is_last);
  }

  void record_draws(VkCommandBuffer commands, std::uint32_t lane) const {
    const Functions& vk = raw_.vk;
    const Scene& scene = *scene_;
    const RawProgram& chosen = scene.kind == Kind::sprites ? sprite_ : mesh_;
    const auto material = [&](std::uint32_t index) {
      vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, chosen.layout, 0, 1, &sets_[index], 0,
                               nullptr);
    };
    const auto push = [&](const auto& value) {
      vk.CmdPushConstants(commands, chosen.layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(value), &value);
    };
    vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, chosen.pipeline);
    if (scene.kind == Kind::sprites) {
      draw_part(scene.draws, lane, lanes_, material, [&](std::uint32_t i) {
        push(place_of(i));
        vk.CmdDraw(commands, 3, 1, 0, 0);
      });
    } else {
      const auto choose = [&](std::uint32_t model) {
        const VkDeviceSize start = 0;
        vk.CmdBindVertexBuffers(commands, 0, 1, &vertices_[model], &start);
        vk.CmdBindIndexBuffer(commands, indices_[model], 0, VK_INDEX_TYPE_UINT32);
      };
      choose(0);
      draw_part(scene.draws, lane, lanes_, material, [&](std::uint32_t i) {
        if (scene.kind == Kind::models) {
          choose(i % model_count);
        }
        push(scene.transforms[i]);
        vk.CmdDrawIndexed(commands, 3, 1, i % 2 * 3, 0, 0);
      });
    }
  }

  Raw raw_;
  RawProgram sprite_;
  RawProgram mesh_;
  std::array<VkBuffer, model_count> vertices_{};
  std::array<VkBuffer, model_count> indices_{};
  std::vector<RawImage> target_;
  std::vector<VkDescriptorSet> sets_;
  const Scene* scene_ = nullptr;
  std::uint32_t lanes_ = 1;
};

void compare_draws(Bench& bench, Kind kind, std::string_view name) {
  const Scene few(kind, 100);
  const Scene many(kind, bench.quick ? 1'000 : 20'000);
  const WeftDraws weft(bench.gpu);
  RawDraws raw(bench.gpu);
  RawDraws raw_together(bench.gpu);
  Workers workers(Raw::most_lanes);
  Graph alone = bench.gpu.make_graph();
  Graph together = bench.gpu.make_graph({.jobs = &workers});

  const std::vector<Times> small =
      bench.race({[&] { return weft.run(alone, few, 1); }, [&] { return raw.run(few, nullptr); }});
  bench.row(fmt::format("{} {}", few.draws, name), small[0].cpu, "by hand", small[1].cpu);
  const std::vector<Times> large =
      bench.race({[&] { return weft.run(alone, many, 1); }, [&] { return raw.run(many, nullptr); },
                  [&] {
                    workers.wake();
                    return weft.run(together, many, Raw::most_lanes);
                  },
                  [&] {
                    workers.wake();
                    return raw_together.run(many, &workers);
                  }});
  bench.row(fmt::format("{} {}", many.draws, name), large[0].cpu, "by hand", large[1].cpu, {1.15});
  const std::string threaded = fmt::format("{} {} on {} threads", many.draws, name, Raw::most_lanes);
  bench.row(threaded, large[2].cpu, "Weft on one thread", large[0].cpu, times_faster(3));
  bench.row(threaded, large[2].cpu, "by hand, the same", large[3].cpu);
  bench.row("by hand, " + threaded, large[3].cpu, "by hand on one thread", large[1].cpu);
}

}  // namespace

void bench_draws(Bench& bench) {
  heading("Draws, CPU");
  compare_draws(bench, Kind::sprites, "sprites");
  compare_draws(bench, Kind::meshes, "meshes");
  compare_draws(bench, Kind::restated, "restated meshes");
  compare_draws(bench, Kind::models, "models");
}

}  // namespace weft::bench
