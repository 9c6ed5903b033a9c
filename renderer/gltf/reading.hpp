#pragma once

#include <tiny_gltf.h>

#include <span>
#include <stdexcept>

#include "renderer/scene/scene.hpp"

// The parts of the glTF loader. tinygltf checks few indices and ranges, so these check all that they use, and throw
// `std::runtime_error` with a message for the user.

namespace renderer::gltf {

/// How a message names an item: "mesh 3", or "mesh 3 (wheel)".
inline std::string item(const char* kind, int index, const std::string& name = "") {
  return std::string(kind) + " " + std::to_string(index) + (name.empty() ? "" : " (" + name + ")");
}

template <class T>
const T& checked(const std::vector<T>& items, int index, const char* kind) {
  if (index < 0 || static_cast<std::size_t>(index) >= items.size()) {
    throw std::runtime_error(item(kind, index) + " is used, but does not exist");
  }
  return items[index];
}

/// `fallback`, with as many of its components replaced as there are `numbers`.
template <class Vector>
Vector vector_of(const std::vector<double>& numbers, Vector fallback) {
  for (int i = 0; i < Vector::length() && static_cast<std::size_t>(i) < numbers.size(); ++i) {
    fallback[i] = static_cast<float>(numbers[i]);
  }
  return fallback;
}

/// A member of an extension's object. It is null if either is missing.
inline const tinygltf::Value& member(const tinygltf::ExtensionMap& extensions, const char* extension,
                                     const char* name) {
  static const tinygltf::Value null;
  const auto found = extensions.find(extension);
  return found != extensions.end() && found->second.Has(name) ? found->second.Get(name) : null;
}

bool is_supported(const std::string& extension);

/// A text or binary file, with its buffers and its encoded images. Its version and required extensions are supported.
tinygltf::Model read_document(const std::string& path);

std::span<const unsigned char> read_view(const tinygltf::Model& file, int view);

/// An accessor's elements, of any component type. Components that it lacks come from `rest`, and a matrix gives
/// its four columns.
std::vector<glm::vec4> read_vectors(const tinygltf::Model& file, int accessor, glm::vec4 rest = glm::vec4(0));
std::vector<std::uint32_t> read_indices(const tinygltf::Model& file, int accessor);

/// A material, whose images are added to `scene` unless `pictures` already knows their place there.
Material read_material(const tinygltf::Model& file, int material, Scene& scene, std::map<int, std::uint32_t>& pictures);

/// How a primitive's vertices are moved before its node's transform applies.
struct Pose {
  std::vector<double> weights{};  ///< Of its morph targets.
  std::vector<glm::mat4> joints{};
};

/// A primitive's triangles; none if it holds points or lines.
Mesh read_primitive(const tinygltf::Model& file, const tinygltf::Primitive& primitive, const Pose& pose);

}  // namespace renderer::gltf
