#include "renderer/gltf/gltf.hpp"

#include <algorithm>
#include <glm/gtc/quaternion.hpp>
#include <set>

#include "renderer/gltf/reading.hpp"

namespace renderer {

namespace gltf {

namespace {

glm::mat4 local_transform(const tinygltf::Node& node) {
  glm::mat4 matrix(1);
  if (node.matrix.size() == 16) {
    for (int i = 0; i < 16; ++i) {
      matrix[i / 4][i % 4] = static_cast<float>(node.matrix[i]);
    }
    return matrix;
  }
  const glm::vec4 turn = vector_of(node.rotation, glm::vec4(0, 0, 0, 1));
  return glm::scale(glm::translate(matrix, vector_of(node.translation, glm::vec3(0))) *
                        glm::mat4_cast(glm::normalize(glm::quat(turn.w, turn.x, turn.y, turn.z))),
                    vector_of(node.scale, glm::vec3(1)));
}

/// The default scene's roots or, in a file without scenes, every node without a parent.
std::vector<int> roots(const tinygltf::Model& file) {
  if (!file.scenes.empty()) {
    return checked(file.scenes, std::max(file.defaultScene, 0), "scene").nodes;
  }
  std::set<int> orphans;
  for (std::size_t i = 0; i < file.nodes.size(); ++i) {
    orphans.insert(static_cast<int>(i));
  }
  for (const tinygltf::Node& node : file.nodes) {
    for (const int child : node.children) {
      orphans.erase(child);
    }
  }
  return {orphans.begin(), orphans.end()};
}

/// The place in the world of each node that is shown.
std::map<int, glm::mat4> world_transforms(const tinygltf::Model& file) {
  std::map<int, glm::mat4> placed;
  std::vector<std::pair<int, glm::mat4>> waiting;
  for (const int root : roots(file)) {
    waiting.emplace_back(root, glm::mat4(1));
  }
  while (!waiting.empty()) {
    const auto [index, parent] = waiting.back();
    waiting.pop_back();
    const tinygltf::Node& node = checked(file.nodes, index, "node");
    const glm::mat4 transform = parent * local_transform(node);
    if (!placed.emplace(index, transform).second) {
      throw std::runtime_error(item("node", index) + " has two parents, or is its own ancestor");
    }
    if (!std::isfinite(glm::dot(transform * glm::vec4(1), glm::vec4(1)))) {
      throw std::runtime_error(item("node", index) + " has a transform that is not finite");
    }
    for (const int child : node.children) {
      waiting.emplace_back(child, transform);
    }
  }
  return placed;
}

Light read_light(const tinygltf::Light& source, const glm::mat4& transform) {
  // The renderer's light is in watts, of which the sun gives 10 to a square metre, and a watt is 683 lumens.
  const glm::vec3 color = vector_of(source.color, glm::vec3(1)) * static_cast<float>(source.intensity / 683);
  const float faint_distance = std::sqrt(std::max({color.r, color.g, color.b, 1e-9F}) / 0.005F);
  Light light{transform[3], source.range > 0 ? static_cast<float>(source.range) : faint_distance, color, 0.01F};
  if (source.type == "spot") {
    const auto outer = static_cast<float>(std::cos(source.spot.outerConeAngle));
    const auto inner = static_cast<float>(std::cos(source.spot.innerConeAngle));
    // A node that is scaled to nothing has no direction, and its cone is empty.
    const glm::vec3 back(transform[2]);
    light.cone = glm::vec4(-back / std::max(glm::length(back), 1e-30F), -outer) / std::max(inner - outer, 0.001F);
  }
  return light;
}

class Loader {
 public:
  explicit Loader(const std::string& path) : file_(read_document(path)), transforms_(world_transforms(file_)) {}

  Model load() && {
    for (const auto& [index, transform] : transforms_) {
      add_light(index, transform);
      if (const tinygltf::Node& node = file_.nodes[index]; node.mesh >= 0) {
        for (Object object : objects_of(node)) {
          // A skin's joints place its vertices in the world.
          object.transform = node.skin >= 0 ? glm::mat4(1) : transform;
          model_.scene.objects.push_back(object);
        }
      }
    }
    if (model_.scene.objects.empty()) {
      throw std::runtime_error("its scene has no triangles to draw");
    }
    for (const std::string& extension : file_.extensionsUsed) {
      if (!is_supported(extension)) {
        const bool blended = extension == "KHR_materials_transmission";
        model_.warnings.push_back("the extension " + extension +
                                  (blended ? " is approximated by blending" : " is ignored"));
      }
    }
    return std::move(model_);
  }

 private:
  [[nodiscard]] std::vector<glm::mat4> joints_of(const tinygltf::Skin& skin) const {
    const std::vector<glm::vec4> columns =
        skin.inverseBindMatrices >= 0 ? read_vectors(file_, skin.inverseBindMatrices) : std::vector<glm::vec4>();
    if (skin.inverseBindMatrices >= 0 && columns.size() < 4 * skin.joints.size()) {
      throw std::runtime_error(item("accessor", skin.inverseBindMatrices) +
                               " lacks a matrix for some of its skin's joints");
    }
    std::vector<glm::mat4> joints;
    for (const int node : skin.joints) {
      if (!transforms_.contains(node)) {
        throw std::runtime_error(item("node", node) + " is a joint, but is not in the scene");
      }
      const std::size_t at = 4 * joints.size();
      const glm::mat4 unbind =
          columns.empty() ? glm::mat4(1) : glm::mat4(columns[at], columns[at + 1], columns[at + 2], columns[at + 3]);
      joints.push_back(transforms_.at(node) * unbind);
    }
    return joints;
  }

  /// One for each primitive. Nodes that pose a mesh alike share its vertices.
  const std::vector<Object>& objects_of(const tinygltf::Node& node) {
    const auto [entry, is_new] = meshes_.try_emplace({node.mesh, node.skin, node.weights});
    if (!is_new) {
      return entry->second;
    }
    const tinygltf::Mesh& mesh = checked(file_.meshes, node.mesh, "mesh");
    const std::string name = item("mesh", node.mesh, mesh.name);
    try {
      const Pose pose{node.weights.empty() ? mesh.weights : node.weights,
                      node.skin >= 0 ? joints_of(checked(file_.skins, node.skin, "skin")) : std::vector<glm::mat4>()};
      for (const tinygltf::Primitive& primitive : mesh.primitives) {
        if (Mesh triangles = read_primitive(file_, primitive, pose); !triangles.indices.empty()) {
          entry->second.push_back({model_.scene.add(std::move(triangles)), material(primitive.material)});
        }
      }
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(name + ": " + error.what());
    }
    if (entry->second.size() < mesh.primitives.size()) {
      model_.warnings.push_back(name + " has points, lines or empty parts, which are not drawn");
    }
    return entry->second;
  }

  void add_light(int node, const glm::mat4& transform) {
    const tinygltf::Value& index = member(file_.nodes[node].extensions, "KHR_lights_punctual", "light");
    if (!index.IsNumber()) {
      return;
    }
    const tinygltf::Light& light = checked(file_.lights, index.GetNumberAsInt(), "light");
    if (light.type == "directional") {
      model_.warnings.push_back("the sun replaces the directional light of " + item("node", node));
    } else if (model_.scene.lights.size() < max_lights) {
      model_.scene.lights.push_back(read_light(light, transform));
    } else if (!std::exchange(too_many_lights_, true)) {
      model_.warnings.push_back("only the first " + std::to_string(max_lights) + " lights shine");
    }
  }

  std::uint32_t material(int index) {
    if (!materials_.contains(index)) {
      materials_[index] = model_.scene.add(read_material(file_, index, model_.scene, pictures_));
    }
    return materials_[index];
  }

  tinygltf::Model file_;
  std::map<int, glm::mat4> transforms_;
  Model model_;
  std::map<std::tuple<int, int, std::vector<double>>, std::vector<Object>> meshes_;
  std::map<int, std::uint32_t> materials_;
  std::map<int, std::uint32_t> pictures_;
  bool too_many_lights_ = false;
};

}  // namespace

}  // namespace gltf

weft::Result<Model> load_gltf(const std::string& path) {
  try {
    return gltf::Loader(path).load();
  } catch (const std::exception& error) {
    return tl::unexpected(weft::Error{weft::ErrorCode::file_error, path + ": " + error.what()});
  }
}

}  // namespace renderer
