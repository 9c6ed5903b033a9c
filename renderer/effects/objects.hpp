#pragma once

#include <glm/geometric.hpp>

#include "renderer/effects/culling.hpp"

namespace renderer {

/// Draws a scene's meshes with one fragment shader. The pass declares `Visible::draws` as indirect, and binds
/// `Visible::instances` as "instances" and a view as "view".
class ObjectPainter {
 public:
  ObjectPainter(const weft::Gpu& gpu, const char* fragment, const std::vector<weft::Define>& defines = {}) {
    weft::PipelineDesc desc{.vertex = shader("object.vert"),
                            .fragment = shader(fragment),
                            .defines = defines,
                            .streams = {vertex_stream()},
                            .cull = weft::Cull::back};
    pipelines_[0] = gpu.pipeline(desc);
    desc.cull = weft::Cull::none;
    pipelines_[1] = gpu.pipeline(desc);
    desc.defines.push_back({"DISCARDS"});
    pipelines_[2] = gpu.pipeline(desc);
    desc.defines.push_back({"BLENDS"});
    desc.depth.write = false;
    desc.blend = {weft::blend::premultiplied};
    pipelines_[3] = gpu.pipeline(desc);
  }

  /// Draws all but the blended objects.
  void draw_solid(weft::Draw& draw, const GpuObjects& objects, const Visible& visible,
                  weft::Fill fill = weft::Fill::solid) const {
    const GpuMaterial* bound = nullptr;
    for (std::size_t batch = 0; batch < objects.infos.size(); ++batch) {
      const GpuMaterial& material = objects.materials[objects.infos[batch].material];
      if (material.technique == Technique::blended) {
        break;
      }
      if (bound == nullptr || bound->technique != material.technique) {
        choose(draw, objects, material.technique, fill);
      }
      if (bound != &material) {
        bind_material(draw, material);
      }
      bound = &material;
      draw_batch(draw, objects, visible, batch);
    }
  }

  /// Draws the blended objects, the farthest from `eye` first.
  void draw_blended(weft::Draw& draw, const GpuObjects& objects, const Visible& visible, glm::vec3 eye,
                    weft::Fill fill) const {
    std::vector<std::pair<float, std::size_t>> order;
    for (std::size_t batch = 0; batch < objects.infos.size(); ++batch) {
      if (objects.materials[objects.infos[batch].material].technique == Technique::blended) {
        order.emplace_back(-glm::distance(objects.infos[batch].center, eye), batch);
      }
    }
    std::ranges::sort(order);
    if (!order.empty()) {
      choose(draw, objects, Technique::blended, fill);
    }
    for (const auto& [nearness, batch] : order) {
      bind_material(draw, objects.materials[objects.infos[batch].material]);
      draw_batch(draw, objects, visible, batch);
    }
  }

  void prepare(const weft::Variant& variant) const {
    for (const weft::Pipeline& pipeline : pipelines_) {
      pipeline.prepare(variant);
    }
  }

  static weft::VertexStream vertex_stream() {
    return weft::per_vertex<Vertex>({{"position", &Vertex::position},
                                     {"normal", &Vertex::normal},
                                     {"tangent", &Vertex::tangent},
                                     {"uv", &Vertex::uv},
                                     {"color", &Vertex::color}});
  }

  static void bind_material(weft::Draw& draw, const GpuMaterial& material) {
    draw.bind({{"material", material.block},
               {"base_color_map", material.textures[0]},
               {"base_color_sampler", material.samplers[0]},
               {"emissive_map", material.textures[1]},
               {"emissive_sampler", material.samplers[1]},
               {"metal_rough_map", material.textures[2]},
               {"metal_rough_sampler", material.samplers[2]},
               {"normal_map", material.textures[3]},
               {"normal_sampler", material.samplers[3]},
               {"occlusion_map", material.textures[4]},
               {"occlusion_sampler", material.samplers[4]}});
  }

  static void draw_batch(weft::Draw& draw, const GpuObjects& objects, const Visible& visible, std::size_t batch) {
    draw.bind({{"first_instance", objects.list.batches[batch].first_instance}});
    draw.draw({.vertices = {objects.vertices}, .indices = objects.indices, .indirect = visible.draw(batch)});
  }

 private:
  void choose(weft::Draw& draw, const GpuObjects& objects, Technique technique, weft::Fill fill) const {
    draw.pipeline(pipelines_[static_cast<std::size_t>(technique)], fill);
    draw.bind({{"transforms", objects.transforms}});
  }

  std::array<weft::Pipeline, techniques> pipelines_;
};

}  // namespace renderer
