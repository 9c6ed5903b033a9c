#include <algorithm>
#include <glm/common.hpp>
#include <glm/matrix.hpp>
#include <numeric>

#include "renderer/gltf/reading.hpp"

namespace renderer::gltf {

namespace {

/// Reads attributes that must all have one element for each vertex.
struct Attributes {
  const tinygltf::Model& file;
  const std::map<std::string, int>& accessors;
  std::size_t count;

  /// If the attribute is missing, every element is `rest`.
  [[nodiscard]] std::vector<glm::vec4> read(const std::string& name, glm::vec4 rest = glm::vec4(0)) const {
    const auto found = accessors.find(name);
    std::vector<glm::vec4> values =
        found != accessors.end() ? read_vectors(file, found->second, rest) : std::vector(count, rest);
    if (values.size() != count) {
      throw std::runtime_error(name + " has " + std::to_string(values.size()) + " elements, but POSITION has " +
                               std::to_string(count));
    }
    return values;
  }
};

std::vector<Vertex> read_vertices(const Attributes& attributes, glm::vec4 no_color) {
  const std::vector<glm::vec4> positions = attributes.read("POSITION");
  const std::vector<glm::vec4> normals = attributes.read("NORMAL");
  const std::vector<glm::vec4> tangents = attributes.read("TANGENT");
  const std::vector<glm::vec4> first_uv = attributes.read("TEXCOORD_0");
  const std::vector<glm::vec4> second_uv = attributes.read("TEXCOORD_1");
  const std::vector<glm::vec4> colors = attributes.read("COLOR_0", no_color);
  std::vector<Vertex> vertices(attributes.count);
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    vertices[i] = {positions[i], normals[i], tangents[i], {glm::vec2(first_uv[i]), glm::vec2(second_uv[i])}, colors[i]};
  }
  return vertices;
}

void morph(std::vector<Vertex>& vertices, const Attributes& target, float weight) {
  const std::vector<Vertex> changes = read_vertices(target, glm::vec4(0));
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    Vertex& vertex = vertices[i];
    vertex.position += weight * changes[i].position;
    vertex.normal += weight * changes[i].normal;
    vertex.tangent += weight * changes[i].tangent;
    vertex.uv += weight * changes[i].uv;
    vertex.color += weight * changes[i].color;
  }
}

/// Moves the vertices, and says of each whether its joints mirror it.
std::vector<bool> skin(std::vector<Vertex>& vertices, const Attributes& attributes,
                       const std::vector<glm::mat4>& joints) {
  std::vector<glm::mat4> blends(vertices.size(), glm::mat4(0));
  for (int set = 0; attributes.accessors.contains("JOINTS_" + std::to_string(set)); ++set) {
    const std::vector<glm::vec4> numbers = attributes.read("JOINTS_" + std::to_string(set));
    const std::vector<glm::vec4> weights = attributes.read("WEIGHTS_" + std::to_string(set));
    for (std::size_t i = 0; i < vertices.size(); ++i) {
      for (int k = 0; k < 4; ++k) {
        if (weights[i][k] > 0) {
          blends[i] +=
              checked(joints, static_cast<int>(std::clamp(numbers[i][k], -1.0F, 1e9F)), "joint") * weights[i][k];
        }
      }
    }
  }
  std::vector<bool> mirrored(vertices.size());
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    if (const float total = blends[i][3][3]; total > 0) {
      const glm::mat3 axes(blends[i] / total);
      Vertex& vertex = vertices[i];
      vertex.position = blends[i] / total * glm::vec4(vertex.position, 1);
      vertex.normal = glm::determinant(axes) != 0 ? vertex.normal * glm::inverse(axes) : glm::vec3(0);
      mirrored[i] = glm::determinant(axes) < 0;
      vertex.tangent = {axes * glm::vec3(vertex.tangent), mirrored[i] ? -vertex.tangent.w : vertex.tangent.w};
    }
  }
  return mirrored;
}

/// A list of triangles, from a list, a strip or a fan.
std::vector<std::uint32_t> triangles(std::vector<std::uint32_t> indices, int mode) {
  if (mode == TINYGLTF_MODE_TRIANGLES) {
    indices.resize(indices.size() / 3 * 3);
    return indices;
  }
  std::vector<std::uint32_t> list;
  for (std::size_t i = 0; i + 2 < indices.size(); ++i) {
    if (mode == TINYGLTF_MODE_TRIANGLE_FAN) {
      list.insert(list.end(), {indices[0], indices[i + 1], indices[i + 2]});
    } else {
      list.insert(list.end(), {indices[i], indices[i + 1 + i % 2], indices[i + 2 - i % 2]});
    }
  }
  return list;
}

}  // namespace

Mesh read_primitive(const tinygltf::Model& file, const tinygltf::Primitive& primitive, const Pose& pose) {
  const auto position = primitive.attributes.find("POSITION");
  if (position == primitive.attributes.end() || primitive.mode < TINYGLTF_MODE_TRIANGLES) {
    return {};
  }
  const Attributes attributes{file, primitive.attributes, checked(file.accessors, position->second, "accessor").count};
  std::vector<Vertex> vertices = read_vertices(attributes, glm::vec4(1));
  for (std::size_t i = 0; i < std::min(primitive.targets.size(), pose.weights.size()); ++i) {
    if (pose.weights[i] != 0) {
      morph(vertices, {file, primitive.targets[i], attributes.count}, static_cast<float>(pose.weights[i]));
    }
  }
  // Without normals, glTF asks for flat ones, whatever the tangents and the morph targets say.
  const bool flat = !primitive.attributes.contains("NORMAL");
  for (Vertex& vertex : vertices) {
    vertex.color = glm::clamp(vertex.color, 0.0F, 1.0F);
    if (flat) {
      vertex.normal = vertex.tangent = glm::vec4(0);
    }
  }

  std::vector<std::uint32_t> indices;
  if (primitive.indices >= 0) {
    indices = read_indices(file, primitive.indices);
  } else {
    indices.resize(vertices.size());
    std::iota(indices.begin(), indices.end(), 0U);
  }
  if (std::ranges::any_of(indices, [&](std::uint32_t index) { return index >= vertices.size(); })) {
    throw std::runtime_error(item("accessor", primitive.indices) + " holds an index beyond the last vertex");
  }
  indices = triangles(std::move(indices), primitive.mode);
  if (!pose.joints.empty()) {
    // Mirroring turns a triangle over, by joints as by a node.
    const std::vector<bool> mirrored = skin(vertices, attributes, pose.joints);
    for (std::size_t i = 0; i < indices.size(); i += 3) {
      if (mirrored[indices[i]]) {
        std::swap(indices[i + 1], indices[i + 2]);
      }
    }
  }
  return {std::move(vertices), std::move(indices)};
}

}  // namespace renderer::gltf
