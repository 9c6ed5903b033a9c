#include <algorithm>
#include <cmath>
#include <cstring>

#include "renderer/gltf/reading.hpp"

namespace renderer::gltf {

namespace {

constexpr std::size_t most_elements = 50'000'000;

template <class T>
double read_as(const unsigned char* bytes, bool normalized) {
  T value{};
  std::memcpy(&value, bytes, sizeof(T));
  const bool scaled = normalized && std::is_integral_v<T>;
  return scaled ? std::max(static_cast<double>(value) / std::numeric_limits<T>::max(), -1.0) : value;
}

/// Where numbers of one type lie in a buffer view.
struct Layout {
  int view;
  std::size_t offset;
  std::size_t count;
  std::size_t components;
  int component_type;
  bool normalized;
};

/// Calls `store(element, component, value)` for each number.
template <class Store>
void read_numbers(const tinygltf::Model& file, int accessor, const Layout& layout, const Store& store) {
  double (*read)(const unsigned char*, bool) = nullptr;
  switch (layout.component_type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE: read = read_as<std::int8_t>; break;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE: read = read_as<std::uint8_t>; break;
    case TINYGLTF_COMPONENT_TYPE_SHORT: read = read_as<std::int16_t>; break;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT: read = read_as<std::uint16_t>; break;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT: read = read_as<std::uint32_t>; break;
    case TINYGLTF_COMPONENT_TYPE_FLOAT: read = read_as<float>; break;
    default: throw std::runtime_error(item("accessor", accessor) + " has a component type that glTF does not have");
  }
  const std::span<const unsigned char> bytes = read_view(file, layout.view);
  const auto size = static_cast<std::size_t>(tinygltf::GetComponentSizeInBytes(layout.component_type));
  const std::size_t element = size * layout.components;
  const std::size_t stride =
      file.bufferViews[layout.view].byteStride != 0 ? file.bufferViews[layout.view].byteStride : element;
  if (layout.count > most_elements || layout.offset > bytes.size() ||
      (layout.count > 0 && (layout.count - 1) * stride + element > bytes.size() - layout.offset)) {
    throw std::runtime_error(item("accessor", accessor) + " reaches beyond the end of " +
                             item("buffer view", layout.view));
  }
  for (std::size_t i = 0; i < layout.count; ++i) {
    for (std::size_t component = 0; component < layout.components; ++component) {
      const double value = read(&bytes[layout.offset + i * stride + component * size], layout.normalized);
      store(i, component, value);
    }
  }
}

/// Calls `store` with an accessor's numbers, and then with those that its sparse part replaces.
template <class Store>
void read_accessor(const tinygltf::Model& file, int index, const Store& store) {
  const tinygltf::Accessor& accessor = file.accessors[index];
  const auto components = static_cast<std::size_t>(tinygltf::GetNumComponentsInType(accessor.type));
  Layout layout{accessor.bufferView, accessor.byteOffset,    accessor.count,
                components,          accessor.componentType, accessor.normalized};
  if (accessor.bufferView >= 0) {
    read_numbers(file, index, layout, store);
  }
  if (!accessor.sparse.isSparse) {
    return;
  }
  const auto& [count, is_sparse, indices, values] = accessor.sparse;
  std::vector<std::size_t> places;
  read_numbers(
      file, index,
      {indices.bufferView, std::size_t(indices.byteOffset), std::size_t(count), 1, indices.componentType, false},
      [&](std::size_t, std::size_t, double place) {
        if (std::isnan(place) || place < 0 || place >= static_cast<double>(accessor.count)) {
          throw std::runtime_error(item("accessor", index) + " has a sparse index beyond its end");
        }
        places.push_back(static_cast<std::size_t>(place));
      });
  layout.view = values.bufferView;
  layout.offset = values.byteOffset;
  layout.count = places.size();
  read_numbers(file, index, layout,
               [&](std::size_t i, std::size_t component, double value) { store(places[i], component, value); });
}

const tinygltf::Accessor& checked_accessor(const tinygltf::Model& file, int index) {
  const tinygltf::Accessor& accessor = checked(file.accessors, index, "accessor");
  if (accessor.count > most_elements) {
    throw std::runtime_error(item("accessor", index) + " has more than " + std::to_string(most_elements) + " elements");
  }
  return accessor;
}

}  // namespace

std::span<const unsigned char> read_view(const tinygltf::Model& file, int view) {
  const tinygltf::BufferView& part = checked(file.bufferViews, view, "buffer view");
  const std::span bytes(checked(file.buffers, part.buffer, "buffer").data);
  if (part.byteOffset > bytes.size() || part.byteLength > bytes.size() - part.byteOffset) {
    throw std::runtime_error(item("buffer view", view) + " reaches beyond the end of " + item("buffer", part.buffer));
  }
  return bytes.subspan(part.byteOffset, part.byteLength);
}

std::vector<glm::vec4> read_vectors(const tinygltf::Model& file, int accessor, glm::vec4 rest) {
  const tinygltf::Accessor& source = checked_accessor(file, accessor);
  const int components = tinygltf::GetNumComponentsInType(source.type);
  const auto columns = static_cast<std::size_t>((components + 3) / 4);
  for (int i = 0; i < std::min(components, 4); ++i) {
    rest[i] = 0;
  }
  std::vector<glm::vec4> vectors(source.count * columns, rest);
  read_accessor(file, accessor, [&](std::size_t i, std::size_t component, double value) {
    if (!std::isfinite(value)) {
      throw std::runtime_error(item("accessor", accessor) + " holds a number that is not finite");
    }
    vectors[i * columns + component / 4][static_cast<int>(component % 4)] = static_cast<float>(value);
  });
  return vectors;
}

std::vector<std::uint32_t> read_indices(const tinygltf::Model& file, int accessor) {
  std::vector<std::uint32_t> indices(checked_accessor(file, accessor).count);
  read_accessor(file, accessor, [&](std::size_t i, std::size_t component, double value) {
    if (component > 0 || value < 0 || value > ~0U || value != std::floor(value)) {
      throw std::runtime_error(item("accessor", accessor) + " is used for indices, but holds something else");
    }
    indices[i] = static_cast<std::uint32_t>(value);
  });
  return indices;
}

}  // namespace renderer::gltf
