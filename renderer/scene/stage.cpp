#include "renderer/scene/stage.hpp"

#include <algorithm>
#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>

#include "renderer/scene/pictures.hpp"
#include "renderer/scene/shapes.hpp"

namespace renderer {

namespace {

/// Calls `visit` with points whose hull holds the scene: its vertices or, if they are many, its meshes' corners.
template <class Visit>
void for_each_point(const Scene& scene, const Visit& visit) {
  std::vector<std::vector<glm::vec3>> hulls;
  std::vector<std::size_t> uses(scene.meshes.size());
  for (const Object& object : scene.objects) {
    ++uses[object.mesh];
  }
  for (const Mesh& mesh : scene.meshes) {
    std::vector<glm::vec3> points;
    glm::vec3 low(endless);
    glm::vec3 high(-endless);
    for (const std::uint32_t index : mesh.indices) {
      points.push_back(mesh.vertices[index].position);
      low = glm::min(low, points.back());
      high = glm::max(high, points.back());
    }
    if (uses[hulls.size()] > 8 && !points.empty()) {
      points.clear();
      for (unsigned corner = 0; corner < 8; ++corner) {
        points.push_back(glm::mix(low, high, glm::bvec3(corner & 1U, corner & 2U, corner & 4U)));
      }
    }
    hulls.push_back(std::move(points));
  }
  for (const Object& object : scene.objects) {
    for (const glm::vec3& point : hulls[object.mesh]) {
      visit(glm::vec3(object.transform * glm::vec4(point, 1)));
    }
  }
}

/// Makes the scene's diagonal 4 metres long, over the origin. The effects' distances suit that size.
void resize(Scene& scene) {
  glm::vec3 low(endless);
  glm::vec3 high(-endless);
  for_each_point(scene, [&](glm::vec3 point) {
    low = glm::min(low, point);
    high = glm::max(high, point);
  });
  const double diagonal = glm::length(glm::dvec3(high) - glm::dvec3(low));
  const float scale = diagonal > 0 ? static_cast<float>(4 / diagonal) : 1;
  const glm::vec3 foot{(low.x + high.x) / 2, low.y, (low.z + high.z) / 2};
  const glm::mat4 transform = shapes::place(-foot * scale, {0, 0, 0}, glm::vec3(scale));
  for (Object& object : scene.objects) {
    object.transform = transform * object.transform;
  }
  for (Light& light : scene.lights) {
    light.position = transform * glm::vec4(light.position, 1);
    light.range *= scale;
    light.radius *= scale;
    light.color *= scale * scale;
  }
  scene.camera.target = {0, (high.y - low.y) / 2 * scale, 0};
}

/// Backs the camera away until the scene fits in the picture.
void frame_all(Scene& scene, float aspect) {
  Camera& camera = scene.camera;
  // The flatter the model, the more it is seen from above.
  camera.angles = {-24, glm::mix(-35.0F, -11.0F, std::min(camera.target.y, 1.0F))};
  const glm::mat3 axes(camera.right(), camera.up(), camera.forward());
  const glm::vec2 slope = 0.9F * camera.half_extent(aspect);
  camera.distance = 1;
  for_each_point(scene, [&](glm::vec3 point) {
    const glm::vec3 at = (point - camera.target) * axes;
    camera.distance = std::max(camera.distance, std::max(std::abs(at.x) / slope.x, std::abs(at.y) / slope.y) - at.z);
  });
}

}  // namespace

Scene stage(Scene model, float aspect) {
  Scene scene = std::move(model);
  scene.camera = {.field_of_view = 32, .near_plane = 0.02F};
  scene.sun = {-142, 42};
  scene.air = {.fog_density = 0.001F, .fog_height = 6, .fog_radius = 40, .haze_density = 0.006F, .cloud_cover = 0.5F};
  scene.ground_color = {0.24F, 0.235F, 0.2F};
  scene.shadow_distance = 140;  // The first cascade then holds the model.
  scene.occlusion_radius = 0.3F;
  resize(scene);
  frame_all(scene, aspect);

  // It lies a little low, since a model may have a floor of its own. Small quads near the model keep depth exact.
  Mesh ground;
  shapes::add_sheet(ground, {16, 16}, [](glm::vec2 at) {
    const glm::vec2 flat = glm::sinh((at * 2.0F - 1.0F) * 8.0F) * 2.0F;
    return Vertex{.position = {flat.x, -0.004F, -flat.y}, .uv = {flat / 1.5F + 0.5F, 0, 0}};
  });
  Material tiles{.base_color = {scene.ground_color, 1}, .roughness = 0.8F};
  tiles.map(MapKind::base_color) = Map{scene.add(pictures::tile())};
  scene.objects.push_back({scene.add(std::move(ground)), scene.add(tiles)});
  return scene;
}

}  // namespace renderer
