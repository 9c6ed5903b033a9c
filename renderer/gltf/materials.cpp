#include <stb_image.h>

#include <cmath>
#include <memory>

#include "renderer/gltf/reading.hpp"

namespace renderer::gltf {

namespace {

float number(const tinygltf::Value& value, float fallback) {
  return value.IsNumber() ? static_cast<float>(value.GetNumberAsDouble()) : fallback;
}

glm::vec2 pair(const tinygltf::Value& value, float fallback) {
  return value.ArrayLen() == 2 ? glm::vec2(number(value.Get(0), fallback), number(value.Get(1), fallback))
                               : glm::vec2(fallback);
}

Picture read_picture(const tinygltf::Model& file, int index) {
  const tinygltf::Image& image = checked(file.images, index, "image");
  const std::string name = item("image", index, image.name);
  const std::span<const unsigned char> bytes = image.bufferView >= 0 ? read_view(file, image.bufferView) : image.image;
  if (bytes.empty()) {
    throw std::runtime_error(name + " is missing or empty");
  }
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> texels(
      stbi_load_from_memory(bytes.data(), static_cast<int>(bytes.size()), &width, &height, nullptr, 4),
      stbi_image_free);
  if (!texels) {
    throw std::runtime_error(name + " cannot be read as PNG or JPEG: " + stbi_failure_reason());
  }
  return {name,
          static_cast<std::uint32_t>(width),
          static_cast<std::uint32_t>(height),
          {texels.get(), texels.get() + std::size_t{4} * width * height}};
}

weft::Sampler read_sampler(const tinygltf::Sampler& sampler) {
  const auto wrap = [](int mode) {
    if (mode == TINYGLTF_TEXTURE_WRAP_CLAMP_TO_EDGE) {
      return weft::Wrap::clamp;
    }
    return mode == TINYGLTF_TEXTURE_WRAP_MIRRORED_REPEAT ? weft::Wrap::mirror : weft::Wrap::repeat;
  };
  const auto nearest_if = [](bool nearest) { return nearest ? weft::Filter::nearest : weft::Filter::linear; };
  const int shrinking = sampler.minFilter;
  const bool no_mips = shrinking == TINYGLTF_TEXTURE_FILTER_NEAREST || shrinking == TINYGLTF_TEXTURE_FILTER_LINEAR;
  // One filter serves within a mip, and that for enlarging shows more.
  return {.filter = nearest_if(sampler.magFilter == TINYGLTF_TEXTURE_FILTER_NEAREST),
          .mip_filter = nearest_if(shrinking == TINYGLTF_TEXTURE_FILTER_NEAREST_MIPMAP_NEAREST ||
                                   shrinking == TINYGLTF_TEXTURE_FILTER_LINEAR_MIPMAP_NEAREST),
          .wrap_u = wrap(sampler.wrapS),
          .wrap_v = wrap(sampler.wrapT),
          .max_mip = no_mips ? std::uint8_t{0} : weft::Sampler().max_mip};
}

struct MapReader {
  const tinygltf::Model& file;
  Scene& scene;
  std::map<int, std::uint32_t>& pictures;

  template <class TextureInfo>
  std::optional<Map> operator()(const TextureInfo& info) const {
    if (info.index < 0) {
      return std::nullopt;
    }
    const tinygltf::Texture& texture = checked(file.textures, info.index, "texture");
    if (texture.source < 0) {
      throw std::runtime_error(item("texture", info.index) + " has no PNG or JPEG image");
    }
    if (!pictures.contains(texture.source)) {
      pictures[texture.source] = scene.add(read_picture(file, texture.source));
    }
    const auto transform = [&](const char* name) -> auto& {
      return member(info.extensions, "KHR_texture_transform", name);
    };
    const glm::vec2 offset = pair(transform("offset"), 0);
    const glm::vec2 scale = pair(transform("scale"), 1);
    const float angle = number(transform("rotation"), 0);
    const float set = number(transform("texCoord"), static_cast<float>(info.texCoord));
    if (set > 1) {
      throw std::runtime_error(item("texture", info.index) +
                               " is used with a third set of texture coordinates, and only two are supported");
    }
    // The rotation is counter-clockwise with v down, as in the extension's words and example; its GLSL has the reverse.
    return Map{.picture = pictures[texture.source],
               .sampler = texture.sampler >= 0 ? read_sampler(checked(file.samplers, texture.sampler, "sampler"))
                                               : weft::sampler::repeat,
               .second_uv = set == 1,
               .u = {scale.x * std::cos(angle), scale.y * std::sin(angle), offset.x},
               .v = {-scale.x * std::sin(angle), scale.y * std::cos(angle), offset.y}};
  }
};

void apply_extensions(Material& material, const tinygltf::ExtensionMap& extensions) {
  material.emissive *= number(member(extensions, "KHR_materials_emissive_strength", "emissiveStrength"), 1);
  // Without refraction, what lets light through is blended.
  if (const float through = number(member(extensions, "KHR_materials_transmission", "transmissionFactor"), 0);
      through > 0) {
    material.glass = material.alpha == Alpha::opaque;
    material.alpha = Alpha::blend;
    material.base_color.a *= 1 - 0.8F * through;
  }
  material.unlit = extensions.contains("KHR_materials_unlit");
}

}  // namespace

Material read_material(const tinygltf::Model& file, int material, Scene& scene,
                       std::map<int, std::uint32_t>& pictures) {
  if (material < 0) {
    return {.metallic = 1};
  }
  const tinygltf::Material& source = checked(file.materials, material, "material");
  const tinygltf::PbrMetallicRoughness& pbr = source.pbrMetallicRoughness;
  const MapReader map{file, scene, pictures};
  const Alpha unless_masked = source.alphaMode == "BLEND" ? Alpha::blend : Alpha::opaque;
  Material result{.base_color = vector_of(pbr.baseColorFactor, glm::vec4(1)),
                  .emissive = vector_of(source.emissiveFactor, glm::vec3(0)),
                  .metallic = static_cast<float>(pbr.metallicFactor),
                  .roughness = static_cast<float>(pbr.roughnessFactor),
                  .normal_scale = static_cast<float>(source.normalTexture.scale),
                  .occlusion_strength = static_cast<float>(source.occlusionTexture.strength),
                  .alpha = source.alphaMode == "MASK" ? Alpha::mask : unless_masked,
                  .alpha_cutoff = static_cast<float>(source.alphaCutoff),
                  .double_sided = source.doubleSided,
                  .maps = {map(pbr.baseColorTexture), map(source.emissiveTexture), map(pbr.metallicRoughnessTexture),
                           map(source.normalTexture), map(source.occlusionTexture)}};
  apply_extensions(result, source.extensions);
  return result;
}

}  // namespace renderer::gltf
