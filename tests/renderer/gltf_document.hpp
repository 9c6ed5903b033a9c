#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <vector>

namespace renderer::test {

/// The text of a glTF file with one square, from -1 to 1 and facing +z. Tests change its parts.
struct Document {
  std::string attributes = R"("POSITION": 0)";
  std::string primitive = R"("indices": 1, "material": 0)";
  std::string mesh;
  std::string material;
  std::string nodes = R"({"mesh": 0})";
  std::string rest = R"("scenes": [{"nodes": [0]}])";
  std::string version = "2.0";
  std::vector<std::string> accessors;
  std::vector<std::string> views;
  std::string buffer;

  Document() {
    add<float>({-1, -1, 0, 1, -1, 0, -1, 1, 0, 1, 1, 0}, "VEC3", 4);
    add<std::uint8_t>({0, 1, 2, 2, 1, 3}, "SCALAR", 6);
  }

  /// Adds a view and an accessor, and gives their number.
  template <class T>
  std::size_t add(const std::vector<T>& numbers, const char* type, int count, const std::string& more = "",
                  const std::string& more_of_view = "") {
    const int component = std::is_floating_point_v<T> ? 5126 : 5118 + 2 * int(sizeof(T)) + int(std::is_unsigned_v<T>);
    views.push_back(fmt::format(R"({{"buffer": 0, "byteOffset": {}, "byteLength": {} {}}})", buffer.size(),
                                numbers.size() * sizeof(T), more_of_view));
    accessors.push_back(fmt::format(R"({{"bufferView": {}, "componentType": {}, "type": "{}", "count": {} {}}})",
                                    views.size() - 1, component, type, count, more));
    buffer.append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T));
    buffer.resize((buffer.size() + 3) / 4 * 4);
    return accessors.size() - 1;
  }

  void attribute(const char* name, std::size_t accessor) { attributes += fmt::format(R"(, "{}": {})", name, accessor); }

  /// The picture's top left is at the square's.
  void add_uv(const char* name = "TEXCOORD_0") { attribute(name, add<float>({0, 1, 1, 1, 0, 0, 1, 0}, "VEC2", 4)); }

  void add_texture(const std::string& sampler = R"("magFilter": 9728)") {
    rest += R"(, "images": [{"uri": "my%20picture.png"}], "textures": [{"source": 0, "sampler": 0}], "samplers": [{)" +
            sampler + "}]";
  }

  [[nodiscard]] std::string json(const char* uri) const {
    return fmt::format(
        R"({{"asset": {{"version": "{}"}}, "buffers": [{{{} "byteLength": {}}}], "bufferViews": [{}], "accessors": [{}],
        "meshes": [{{"name": "square", "primitives": [{{"attributes": {{{}}}, {}}}] {}}}], "materials": [{{{}}}], "nodes": [{}], {}}})",
        version, uri, buffer.size(), fmt::join(views, ","), fmt::join(accessors, ","), attributes, primitive, mesh,
        material, nodes, rest);
  }

  static std::string word(std::size_t value) { return {reinterpret_cast<const char*>(&value), 4}; }

  static std::string chunk(const char* type, std::string bytes) {
    bytes.resize((bytes.size() + 3) / 4 * 4, ' ');
    return word(bytes.size()) + std::string(type, 4) + bytes;
  }

  static std::string container(const std::string& chunks, std::size_t container_version = 2) {
    return "glTF" + word(container_version) + word(12 + chunks.size()) + chunks;
  }

  [[nodiscard]] std::string glb() const { return container(chunk("JSON", json("")) + chunk("BIN", buffer)); }
};

}  // namespace renderer::test
