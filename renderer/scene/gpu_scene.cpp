#include "renderer/scene/gpu_scene.hpp"

#include <algorithm>
#include <glm/geometric.hpp>
#include <glm/matrix.hpp>
#include <map>
#include <tuple>

namespace renderer {

namespace {

template <class T>
std::uint32_t count(const std::vector<T>& items) {
  return static_cast<std::uint32_t>(items.size());
}

/// A buffer cannot be empty, so it then holds one item that nothing reads.
template <class T>
weft::StaticBuffer upload_items(const weft::Gpu& gpu, weft::Name name, const std::vector<T>& items) {
  const T spare{};
  return gpu.static_buffer(name, items.empty() ? weft::bytes_of(spare) : weft::Bytes(items));
}

/// Uploads each picture once for colours and once for numbers, as it is asked for.
class Textures {
 public:
  Textures(const weft::Gpu& gpu, const Scene& scene)
      : gpu_(gpu), scene_(scene), white_(upload(Picture{"white"}, false)) {}

  weft::Texture get(std::uint32_t picture, bool srgb) {
    weft::Texture& texture = uploaded_[{picture, srgb}];
    if (!texture) {
      texture = upload(scene_.pictures[picture], srgb);
    }
    return texture;
  }

  [[nodiscard]] const weft::Texture& white() const { return white_; }

  [[nodiscard]] weft::Status status() const {
    const auto failed = std::ranges::find_if(uploaded_, [](const auto& entry) { return !entry.second.status(); });
    return failed != uploaded_.end() ? failed->second.status() : white_.status();
  }

 private:
  [[nodiscard]] weft::Texture upload(const Picture& picture, bool srgb) const {
    return gpu_.texture(picture.name,
                        {.format = srgb ? weft::Format::rgba8_srgb : weft::Format::rgba8_unorm,
                         .size = {picture.width, picture.height},
                         .mips = weft::all_mips},
                        picture.texels);
  }

  const weft::Gpu& gpu_;
  const Scene& scene_;
  weft::Texture white_;
  std::map<std::pair<std::uint32_t, bool>, weft::Texture> uploaded_;
};

Technique technique_of(const Material& material) {
  if (material.alpha != Alpha::opaque) {
    return material.alpha == Alpha::mask ? Technique::masked : Technique::blended;
  }
  return material.double_sided ? Technique::two_sided : Technique::one_sided;
}

GpuMaterial upload_material(const weft::Gpu& gpu, const Material& material, Textures& textures) {
  GpuMaterial result{.technique = technique_of(material),
                     .block = {.base_color = material.base_color,
                               .emissive = material.emissive,
                               .metallic = material.metallic,
                               .roughness = material.roughness,
                               .normal_scale = material.normal_scale,
                               .occlusion_strength = material.occlusion_strength,
                               .alpha_cutoff = material.alpha == Alpha::mask ? material.alpha_cutoff : 0,
                               .translucency = material.translucency,
                               .double_sided = material.double_sided,
                               .flags = (material.glass ? 1U : 0U) | (material.unlit ? 2U : 0U)}};
  result.textures.fill(textures.white());
  for (std::size_t kind = 0; kind < map_kinds; ++kind) {
    if (const std::optional<Map>& map = material.maps[kind]) {
      result.block.maps |= 1U << kind;
      result.block.uvs[2 * kind] = {map->u, map->second_uv};
      result.block.uvs[2 * kind + 1] = {map->v, 0};
      result.textures[kind] = textures.get(map->picture, static_cast<MapKind>(kind) <= MapKind::emissive);
      result.samplers[kind] = map->sampler;
      // On the CPU, anisotropic filtering costs more than the rest of the frame.
      const bool smooth =
          map->sampler.filter == weft::Filter::linear && map->sampler.mip_filter == weft::Filter::linear;
      result.samplers[kind].anisotropy = smooth && !gpu.info().software ? 8 : 1;
    }
  }
  return result;
}

/// Gathers the meshes that objects use into one vertex and one index buffer.
class Geometry {
 public:
  struct Part {
    Batch batch{};
    glm::vec3 center{0};
    float radius = 0;
  };

  explicit Geometry(const Scene& scene) : scene_(scene) {}

  /// A mirroring transform turns triangles over, so those objects get a copy that is wound the other way.
  const Part& part(std::uint32_t mesh, bool mirrored) {
    const auto [entry, is_new] = parts_.try_emplace({mesh, mirrored});
    if (is_new) {
      entry->second = append(scene_.meshes[mesh], mirrored);
    }
    return entry->second;
  }

  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> indices;

 private:
  Part append(const Mesh& mesh, bool mirrored) {
    Part part{{.count = count(mesh.indices), .first = count(indices), .vertex_offset = std::int32_t(count(vertices))}};
    glm::vec3 low(endless);
    glm::vec3 high(-endless);
    for (const Vertex& vertex : mesh.vertices) {
      low = glm::min(low, vertex.position);
      high = glm::max(high, vertex.position);
    }
    part.center = (low + high) / 2.0F;
    for (const Vertex& vertex : mesh.vertices) {
      part.radius = std::max(part.radius, glm::distance(vertex.position, part.center));
    }
    vertices.insert(vertices.end(), mesh.vertices.begin(), mesh.vertices.end());
    indices.insert(indices.end(), mesh.indices.begin(), mesh.indices.end());
    for (std::size_t i = part.batch.first; mirrored && i + 2 < indices.size(); i += 3) {
      std::swap(indices[i + 1], indices[i + 2]);
    }
    return part;
  }

  const Scene& scene_;
  std::map<std::pair<std::uint32_t, bool>, Part> parts_;
};

bool is_mirrored(const Object& object) { return glm::determinant(glm::mat3(object.transform)) < 0; }

/// No length grows by more than this. Without shear, it is the longest axis.
float greatest_stretch(const glm::mat3& transform) {
  const glm::mat3 products = glm::transpose(transform) * transform;
  const glm::vec3 sums = glm::abs(products[0]) + glm::abs(products[1]) + glm::abs(products[2]);
  return std::sqrt(std::max({sums.x, sums.y, sums.z}));
}

GpuObjects upload_objects(const weft::Gpu& gpu, const Scene& scene, Textures& textures) {
  GpuObjects result;
  for (const Material& material : scene.materials) {
    result.materials.push_back(upload_material(gpu, material, textures));
  }

  const auto key = [&](const Object& object) {
    return std::tuple(result.materials[object.material].technique, object.material, object.mesh, is_mirrored(object));
  };
  std::vector<Object> objects = scene.objects;
  std::ranges::stable_sort(objects, {}, key);

  Geometry geometry(scene);
  std::vector<Batch> batches;
  std::vector<Bounds> bounds;
  std::vector<glm::mat4> transforms;
  for (std::uint32_t i = 0; i < objects.size(); ++i) {
    const Object& object = objects[i];
    const Geometry::Part& part = geometry.part(object.mesh, is_mirrored(object));
    const glm::vec3 center = object.transform * glm::vec4(part.center, 1);
    if (i == 0 || key(objects[i - 1]) != key(object) || scene.materials[object.material].alpha == Alpha::blend) {
      batches.push_back(part.batch);
      batches.back().first_instance = i;
      result.infos.push_back({object.material, center});
    }
    ++batches.back().instances;
    bounds.push_back({.center = center,
                      .radius = part.radius * greatest_stretch(object.transform),
                      .origin = object.transform[3],
                      .distances = object.distances});
    transforms.push_back(object.transform);
  }

  result.vertices = upload_items(gpu, "vertices", geometry.vertices);
  result.indices = upload_items(gpu, "indices", geometry.indices);
  result.transforms = upload_items(gpu, "transforms", transforms);
  result.list = BatchList::upload(gpu, std::move(batches), bounds);
  return result;
}

weft::Status check_limits(const Scene& scene) {
  const auto beyond = [](std::string message) {
    return tl::unexpected(weft::Error{weft::ErrorCode::limit_exceeded, std::move(message)});
  };
  if (scene.lights.size() > max_lights) {
    return beyond("the scene has more than " + std::to_string(max_lights) + " lights");
  }
  float particles = 0;
  for (const Emitter& emitter : scene.emitters) {
    if (const bool sound = emitter.rate > 0 && emitter.life > 0 && emitter.life <= longest_life; !sound) {
      return beyond("an emitter needs a rate above 0, and a life above 0 and up to " +
                    std::to_string(static_cast<int>(longest_life)) + " seconds");
    }
    particles += emitter.rate * emitter.life + 1;
  }
  if (particles > max_particles) {
    return beyond("the scene's emitters can have more than " + std::to_string(max_particles) + " particles");
  }
  return {};
}

}  // namespace

BatchList BatchList::upload(const weft::Gpu& gpu, std::vector<Batch> batches, const std::vector<Bounds>& bounds) {
  weft::StaticBuffer batch_buffer = upload_items(gpu, "batches", batches);
  return {std::move(batches), std::move(batch_buffer), upload_items(gpu, "bounds", bounds)};
}

weft::Result<GpuScene> GpuScene::upload(const weft::Gpu& gpu, const Scene& scene) {
  if (const weft::Status status = check_limits(scene); !status) {
    return tl::unexpected(status.error());
  }
  Textures textures(gpu, scene);
  GpuScene result{.objects = upload_objects(gpu, scene, textures),
                  .grass = GpuGrass::upload(gpu, scene.meadow.value_or(Meadow{})),
                  .lights = upload_items(gpu, "lights", scene.lights),
                  .light_count = count(scene.lights),
                  .emitters = {scene.emitters, upload_items(gpu, "emitters", scene.emitters)},
                  .air = scene.air,
                  .ground_color = scene.ground_color,
                  .shadow_distance = scene.shadow_distance,
                  .occlusion_radius = scene.occlusion_radius};
  for (const Decal& decal : scene.decals) {
    result.decals.push_back({decal, textures.get(decal.picture, true)});
  }
  for (const weft::Status& status :
       {textures.status(), result.objects.vertices.status(), result.objects.indices.status()}) {
    if (!status) {
      return tl::unexpected(status.error());
    }
  }
  return result;
}

}  // namespace renderer
