// From a file to a `tinygltf::Model`. tinygltf parses the description. The container and the files that it names are
// read here, since tinygltf departs from the specification in those: it takes '+' for a space, looks in the working
// directory too, and refuses a buffer with bytes to spare and a chunk that it does not know.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "renderer/gltf/properties.hpp"
#include "renderer/gltf/reading.hpp"

namespace renderer::gltf {

namespace {

using Json = nlohmann::json;
using Bytes = std::vector<unsigned char>;
using View = std::span<const unsigned char>;

constexpr int deepest_nesting = 256;

Bytes read_file(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) {
    throw std::runtime_error(std::filesystem::is_directory(path) ? "it is a folder, not a file"
                                                                 : "there is no such file");
  }
  Bytes bytes(std::filesystem::file_size(path));
  if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    throw std::runtime_error("it cannot be read");
  }
  return bytes;
}

struct Chunks {
  View json{};
  View binary{};
};

/// A binary file's chunks. A text file is all JSON.
Chunks split(View file) {
  const auto is_at = [&](std::size_t at, const char* tag) { return std::memcmp(&file[at], tag, 4) == 0; };
  if (file.size() < 4 || !is_at(0, "glTF")) {
    return {file};
  }
  const auto part = [&](std::size_t at, std::size_t size) {
    if (at + size > file.size()) {
      throw std::runtime_error("it is not a complete glTF file: it ends after " + std::to_string(file.size()) +
                               " bytes, and needs " + std::to_string(at + size));
    }
    return file.subspan(at, size);
  };
  const auto word = [&](std::size_t at) {
    std::uint32_t value = 0;
    std::memcpy(&value, part(at, 4).data(), 4);
    return value;
  };
  if (word(4) != 2) {
    throw std::runtime_error("it is binary glTF " + std::to_string(word(4)) + ", and only 2 is supported");
  }
  file = part(0, word(8));
  Chunks chunks{part(20, word(12))};
  if (const std::size_t next = 20 + chunks.json.size(); next + 8 <= file.size() && is_at(next + 4, "BIN")) {
    chunks.binary = part(next + 8, word(next));
  }
  return chunks;
}

/// tinygltf and the JSON writer recurse.
void check_nesting(const Json& value, int depth) {  // NOLINT(misc-no-recursion): this is the limit
  if (depth > deepest_nesting) {
    throw std::runtime_error("it is nested more than " + std::to_string(deepest_nesting) + " deep");
  }
  if (value.is_structured()) {
    for (const Json& child : value) {
      check_nesting(child, depth + 1);
    }
  }
}

Json parse_json(View text) {
  try {
    Json json = Json::parse(text.begin(), text.end());
    check_nesting(json, 0);
    return json;
  } catch (const Json::exception& error) {
    // The parser quotes the string in which it stopped, and that can be a whole buffer.
    const std::string_view what = error.what();
    throw std::runtime_error("it is not a complete glTF file, as JSON in UTF-8: " +
                             std::string(what.substr(0, what.find("; last read")).substr(what.find(' ') + 1)));
  }
}

/// Removes an array of the top object, and gives it.
Json take(Json& json, const char* name) {
  return json.contains(name) ? std::exchange(json[name], Json::array()) : Json::array();
}

std::string without_escapes(std::string_view uri) {
  std::string text;
  for (std::size_t i = 0; i < uri.size(); ++i) {
    unsigned char byte = 0;
    const bool escaped = uri[i] == '%' && i + 2 < uri.size() &&
                         std::from_chars(&uri[i + 1], &uri[i + 2] + 1, byte, 16).ptr == &uri[i + 2] + 1;
    text += escaped ? static_cast<char>(byte) : uri[i];
    i += escaped ? 2 : 0;
  }
  return text;
}

bool is_data(const std::string& uri) { return uri.starts_with("data:"); }

Bytes read_uri(std::string uri, const std::filesystem::path& folder) {
  if (!is_data(uri)) {
    std::ranges::replace(uri, '\\', '/');  // As some exporters on Windows write it.
    const std::string name = without_escapes(uri);
    return read_file(folder / std::u8string(name.begin(), name.end()));
  }
  const std::size_t comma = std::min(uri.find(','), uri.size() - 1);
  const std::string data = without_escapes(std::string_view(uri).substr(comma + 1));
  if (!std::string_view(uri).substr(0, comma).ends_with(";base64")) {
    return {data.begin(), data.end()};
  }
  Bytes bytes;
  std::string type;
  if (!tinygltf::DecodeDataURI(&bytes, type, "data:application/octet-stream;base64," + data, 0, false)) {
    throw std::runtime_error("its data is not base64");
  }
  return bytes;
}

tinygltf::Buffer read_buffer(const Json& source, int index, View binary, const std::filesystem::path& folder) {
  const std::string uri = source.value("uri", "");
  tinygltf::Buffer buffer;
  try {
    if (uri.empty() && (index > 0 || binary.empty())) {
      throw std::runtime_error("it has neither a URI nor a binary chunk");
    }
    buffer.data = uri.empty() ? Bytes(binary.begin(), binary.end()) : read_uri(uri, folder);
    const std::size_t length = source.at("byteLength");
    if (buffer.data.size() < length) {
      throw std::runtime_error("it has " + std::to_string(buffer.data.size()) + " bytes, but its byteLength is " +
                               std::to_string(length));
    }
    buffer.data.resize(length);
  } catch (const std::exception& error) {
    throw std::runtime_error(item("buffer", index, is_data(uri) ? "" : uri) + ": " + error.what());
  }
  return buffer;
}

/// The image stays encoded. One that cannot be read is left empty, which is an error only if it is used.
tinygltf::Image read_image(const Json& source, const std::filesystem::path& folder) {
  const std::string uri = source.value("uri", "");
  tinygltf::Image image;
  image.name = uri.empty() || is_data(uri) ? source.value("name", "") : uri;
  image.bufferView = source.value("bufferView", -1);
  try {
    image.image = read_uri(uri, folder);
  } catch (const std::runtime_error&) {
    image.image.clear();
  }
  return image;
}

/// A file that is not for this loader may break any other rule, so this comes first.
void check_support(const Json& json) {
  const auto text_at = [&](const char* path) {
    const Json::json_pointer pointer(path);
    return json.contains(pointer) && json[pointer].is_string() ? json[pointer].get<std::string>() : "2.0";
  };
  if (const std::string version = text_at("/asset/version"); !version.starts_with("2.")) {
    throw std::runtime_error("it is glTF " + version + ", and only 2.0 is supported");
  }
  if (const std::string least = text_at("/asset/minVersion"); least != "2.0") {
    throw std::runtime_error("it needs glTF " + least + ", and only 2.0 is supported");
  }
  for (const Json& extension : json.contains("extensionsRequired") ? json["extensionsRequired"] : Json()) {
    if (extension.is_string() && !is_supported(extension)) {
      throw std::runtime_error("it requires the extension " + extension.get<std::string>() +
                               ", which is not supported");
    }
  }
}

}  // namespace

bool is_supported(const std::string& extension) {
  constexpr std::array supported{"KHR_lights_punctual", "KHR_materials_emissive_strength", "KHR_materials_unlit",
                                 "KHR_mesh_quantization", "KHR_texture_transform"};
  return std::ranges::find(supported, extension) != supported.end();
}

tinygltf::Model read_document(const std::string& path) {
  const Bytes bytes = read_file(path);
  const Chunks chunks = split(bytes);
  Json json = parse_json(chunks.json);
  check_support(json);
  check_properties(json);
  take(json, "animations");  // These are not used, so nothing in them can be wrong.
  take(json, "cameras");
  const Json buffers = take(json, "buffers");
  const Json images = take(json, "images");
  const std::string description = json.dump();

  tinygltf::Model file;
  std::string error;
  std::string warning;
  if (!tinygltf::TinyGLTF().LoadASCIIFromString(&file, &error, &warning, description.data(),
                                                static_cast<unsigned>(description.size()), "")) {
    std::ranges::replace(error, '\n', ' ');
    throw std::runtime_error("it is not a complete glTF file: " + error.substr(0, error.find_last_not_of(' ') + 1));
  }

  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  for (const Json& buffer : buffers) {
    file.buffers.push_back(read_buffer(buffer, static_cast<int>(file.buffers.size()), chunks.binary, folder));
  }
  for (const Json& image : images) {
    file.images.push_back(read_image(image, folder));
  }
  return file;
}

}  // namespace renderer::gltf
