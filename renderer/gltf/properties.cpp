#include "renderer/gltf/properties.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace renderer::gltf {

namespace {

using Json = nlohmann::json;

/// An object gives the forms of members, with "*" for all of them. A list of one form is an array of such, and a longer
/// one is a choice of values. A number is an array of so many numbers. A name is a simple type, or a form in here.
constexpr const char* forms_text = R"({
  "document": {
    "asset": {"version": "text", "minVersion": "text"},
    "extensionsRequired": ["text"],
    "scene": "index",
    "scenes": [{"nodes": ["index"]}],
    "nodes": [{"children": ["index"], "mesh": "index", "skin": "index", "matrix": 16, "translation": 3, "rotation": 4,
               "scale": 3, "weights": ["number"], "extensions": {"KHR_lights_punctual": {"light": "index"}}}],
    "skins": [{"joints": ["index"], "inverseBindMatrices": "index"}],
    "meshes": [{"weights": ["number"], "primitives": [{"attributes": {"*": "index"}, "targets": [{"*": "index"}],
                "indices": "index", "material": "index", "mode": [0, 1, 2, 3, 4, 5, 6]}]}],
    "accessors": [{"bufferView": "index", "byteOffset": "size", "componentType": "index", "normalized": "flag",
                   "count": "size", "sparse": {"count": "index", "indices": "sparse part", "values": "sparse part"}}],
    "bufferViews": [{"buffer": "index", "byteOffset": "size", "byteLength": "size", "byteStride": "size"}],
    "buffers": [{"uri": "text", "byteLength": "size"}],
    "images": [{"uri": "text", "name": "text", "bufferView": "index"}],
    "textures": [{"source": "index", "sampler": "index"}],
    "samplers": [{"magFilter": "index", "minFilter": "index", "wrapS": "wrap", "wrapT": "wrap"}],
    "materials": [{
      "pbrMetallicRoughness": {"baseColorFactor": 4, "metallicFactor": "number", "roughnessFactor": "number",
                               "baseColorTexture": "map", "metallicRoughnessTexture": "map"},
      "normalTexture": "map", "occlusionTexture": "map", "emissiveTexture": "map", "emissiveFactor": 3,
      "alphaMode": ["OPAQUE", "MASK", "BLEND"], "alphaCutoff": "number", "doubleSided": "flag",
      "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": "number"},
                     "KHR_materials_transmission": {"transmissionFactor": "number"}}}],
    "extensions": {"KHR_lights_punctual": {"lights": [{
      "type": ["directional", "point", "spot"], "color": 3, "intensity": "number", "range": "number",
      "spot": {"innerConeAngle": "number", "outerConeAngle": "number"}}]}}},
  "sparse part": {"bufferView": "index", "byteOffset": "index", "componentType": "index"},
  "wrap": [10497, 33071, 33648],
  "map": {"index": "index", "texCoord": "index", "scale": "number", "strength": "number", "extensions": {
    "KHR_texture_transform": {"offset": 2, "rotation": "number", "scale": 2, "texCoord": "index"}}}
})";

void require(bool holds, const std::string& path, const std::string& what) {
  if (!holds) {
    throw std::runtime_error((path.empty() ? "it" : path.substr(1)) + " must be " + what);
  }
}

void check_simple(Json& value, const std::string& type, const std::string& path) {
  if (type == "text") {
    require(value.is_string(), path, "text");
  } else if (type == "flag") {
    require(value.is_boolean(), path, "true or false");
  } else if (type == "number") {
    require(value.is_number(), path, "a number");
  } else {
    const double number = value.is_number() ? value.get<double>() : -1;
    const int bits = type == "index" ? 31 : 53;
    require(number >= 0 && number < std::ldexp(1, bits) && number == std::floor(number), path,
            "a whole number, at least 0 and below 2^" + std::to_string(bits));
    value = static_cast<std::uint64_t>(number);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than the forms.
void check(Json& value, const Json& form, const Json& forms, const std::string& path) {
  if (form.is_string()) {
    const auto named = forms.find(form.get<std::string>());
    named != forms.end() ? check(value, *named, forms, path) : check_simple(value, form, path);
  } else if (form.is_number()) {
    require(value.is_array() && value.size() == form && std::ranges::all_of(value, &Json::is_number), path,
            "an array of " + form.dump() + " numbers");
  } else if (form.is_object()) {
    require(value.is_object(), path, "an object");
    for (auto member = value.begin(); member != value.end();) {
      const auto known = form.find(form.contains("*") ? "*" : member.key());
      if (known != form.end() && !member->is_null()) {
        check(*member, *known, forms, path + '.' + member.key());
      }
      // Some exporters write null for what they leave out.
      member = member->is_null() ? value.erase(member) : std::next(member);
    }
  } else if (form.size() == 1) {
    require(value.is_array(), path, "an array");
    for (std::size_t i = 0; i < value.size(); ++i) {
      check(value[i], form[0], forms, path + '[' + std::to_string(i) + ']');
    }
  } else {
    const auto chosen = std::find(form.begin(), form.end(), value);
    require(chosen != form.end(), path, "one of " + form.dump());
    value = *chosen;
  }
}

}  // namespace

void check_properties(Json& document) {
  const Json forms = Json::parse(forms_text);
  check(document, forms["document"], forms, "");
}

}  // namespace renderer::gltf
