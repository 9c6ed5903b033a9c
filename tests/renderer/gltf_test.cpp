#include "renderer/gltf/gltf.hpp"

#include <fmt/format.h>

#include "gltf_document.hpp"
#include "renderer/scene/stage.hpp"
#include "studio.hpp"
#include "support/temp_folder.hpp"

namespace renderer::test {

namespace {

class Gltf : public PictureTest {
 protected:
  Gltf() { inputs.settings.view = ViewMode::unlit; }

  weft::Result<Model> load() {
    scratch.write("model.bin", file.buffer);
    return load_gltf(scratch.write("model.gltf", file.json(R"("uri": "model.bin",)")));
  }

  /// The colour at a point of the loaded model, which stands between two black walls.
  glm::ivec3 seen(glm::vec3 point = {0.5F, 0.5F, 0}) {
    weft::Result<Model> model = load();
    EXPECT_OK(model);
    scene = model ? std::move(model->scene) : Scene{};
    add_box({0, 0, -9}, {30, 30, 1}, {.base_color = {0, 0, 0, 1}});
    add_box({0, 0, 9}, {30, 30, 1}, {.base_color = {0, 0, 0, 1}});
    return shoot().at(pixel(point));
  }

  void save_picture(const Shot& picture) { ASSERT_TRUE(picture.save(scratch.path("my picture.png"))); }

  testing::AssertionResult is_refused(std::initializer_list<std::string_view> words) {
    testing::AssertionResult result = weft::test::fails_with(load(), weft::ErrorCode::file_error, words);
    file = {};
    return result;
  }

  weft::test::TempFolder scratch;
  Document file;
};

MATCHER_P3(IsColor, red, green, blue, "") { return largest_difference(arg, {red, green, blue}) <= 2; }

const Shot quarters{2, 2, {200, 0, 0, 255, 0, 100, 0, 255, 0, 0, 50, 255, 255, 255, 255, 0}};
const std::string textured = R"("pbrMetallicRoughness": {"baseColorTexture": {"index": 0}})";

TEST_F(Gltf, NodesTransformTheirChildrenAndShareMeshes) {
  file.nodes = R"({"matrix": [2,0,0,0, 0,2,0,0, 0,0,2,0, 10,0,0,1], "children": [1], "mesh": 0},
                  {"translation": [0, 1, 0], "rotation": [0, 0, 0.70710678, 0.70710678], "scale": [3, 1, 1], "mesh": 0},
                  {"name": "in no scene", "mesh": 0})";
  const weft::Result<Model> model = load();
  ASSERT_OK(model);
  ASSERT_EQ(model->scene.objects.size(), 2);
  EXPECT_EQ(model->scene.meshes.size(), 1);
  EXPECT_LT(glm::distance(model->scene.objects[1].transform * glm::vec4(1, 0, 0, 1), glm::vec4(10, 8, 0, 1)), 1e-4);
}

TEST_F(Gltf, StripsAndFansNeedNoIndices) {
  file.primitive = R"("mode": 5)";
  EXPECT_THAT(seen({0.5F, 0.5F, 0}), IsColor(255, 255, 255));
  EXPECT_THAT(seen({-0.5F, -0.5F, 0}), IsColor(255, 255, 255));
  file.primitive = R"("mode": 6)";
  EXPECT_THAT(load().value().scene.meshes.at(0).indices, testing::ElementsAre(0, 1, 2, 0, 2, 3));
}

TEST_F(Gltf, InterleavedQuantisedAndSparseAccessorsAreRead) {
  file.add<std::uint16_t>({2}, "SCALAR", 1);
  file.add<std::int8_t>({0, 0, 127, 0}, "VEC3", 1);
  const std::size_t positions = file.add<std::int8_t>(
      {-128, 0, 0, 9, 9, 9, 9, 9, 127, 0, 0, 9, 9, 9, 9, 9, 1, 1, 1, 9, 9, 9, 9, 9, 0, 127, 0}, "VEC3", 4,
      R"(, "normalized": true, "sparse": {"count": 1, "indices": {"bufferView": 2, "componentType": 5123}, "values": {"bufferView": 3}})",
      R"(, "byteStride": 8)");
  file.attributes = fmt::format(R"("POSITION": {})", positions);
  const weft::Result<Model> model = load();
  ASSERT_OK(model);
  const auto at = [](float x, float y, float z) { return testing::Field(&Vertex::position, glm::vec3(x, y, z)); };
  EXPECT_THAT(model->scene.meshes.at(0).vertices,
              testing::ElementsAre(at(-1, 0, 0), at(1, 0, 0), at(0, 0, 1), at(0, 1, 0)));
}

TEST_F(Gltf, MorphsAndSkinsAreAtRest) {
  file.primitive +=
      fmt::format(R"(, "targets": [{{"POSITION": {}}}])", file.add<float>(std::vector(12, 1.0F), "VEC3", 4));
  file.mesh = R"(, "weights": [0.5])";
  file.attribute("JOINTS_0", file.add<std::uint8_t>(std::vector<std::uint8_t>(16), "VEC4", 4));
  file.attribute("WEIGHTS_0", file.add<float>(std::vector(16, 0.25F), "VEC4", 4));
  file.nodes = R"({"mesh": 0, "skin": 0, "translation": [0, 7, 0]}, {"translation": [10, 0, 0]})";
  file.rest = fmt::format(R"("skins": [{{"joints": [1], "inverseBindMatrices": {}}}])",
                          file.add<float>({2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1}, "MAT4", 1));
  const weft::Result<Model> model = load();
  ASSERT_OK(model);
  EXPECT_EQ(model->scene.meshes.at(0).vertices.at(3).position, glm::vec3(13, 3, 1));
  EXPECT_EQ(model->scene.objects.at(0).transform, glm::mat4(1));
}

TEST_F(Gltf, MorphsMoveEveryAttributeButLeaveFlatNormalsFlat) {
  const std::size_t ones = file.add<float>(std::vector(12, 1.0F), "VEC3", 4);
  file.primitive += fmt::format(R"(, "targets": [{{"NORMAL": {0}, "TANGENT": {0}, "COLOR_0": {0}}}])", ones);
  file.mesh = R"(, "weights": [-0.5])";
  file.attribute("COLOR_0", ones);
  file.attribute("TANGENT", file.add<float>(std::vector(16, 1.0F), "VEC4", 4));
  const Vertex flat = load().value().scene.meshes.at(0).vertices.at(0);
  EXPECT_EQ(flat.normal, glm::vec3(0));
  EXPECT_EQ(flat.tangent, glm::vec4(0));
  file.attribute("NORMAL", ones);
  const Vertex smooth = load().value().scene.meshes.at(0).vertices.at(0);
  EXPECT_EQ(smooth.normal, glm::vec3(0.5F));
  EXPECT_EQ(smooth.tangent, glm::vec4(0.5F, 0.5F, 0.5F, 1));
  EXPECT_EQ(smooth.color, glm::vec4(0.5F, 0.5F, 0.5F, 1));
}

TEST_F(Gltf, AStretchedJointKeepsNormalsUprightOnTheSurface) {
  file.attribute("NORMAL", file.add<float>(std::vector(12, 1.0F), "VEC3", 4));
  file.attribute("JOINTS_0", file.add<std::uint8_t>(std::vector<std::uint8_t>(16), "VEC4", 4));
  file.attribute("WEIGHTS_0", file.add<float>(std::vector(16, 0.25F), "VEC4", 4));
  file.nodes = R"({"mesh": 0, "skin": 0}, {"scale": [2, 1, 1]})";
  file.rest = R"("skins": [{"joints": [1]}])";
  EXPECT_EQ(load().value().scene.meshes.at(0).vertices.at(0).normal, glm::vec3(0.5F, 1, 1));
  file.rest = fmt::format(R"("skins": [{{"joints": [1, 0], "inverseBindMatrices": {}}}])",
                          file.add<float>(std::vector(16, 1.0F), "MAT4", 1));
  EXPECT_TRUE(is_refused({"accessor 5", "lacks a matrix"}));
}

TEST_F(Gltf, MorphedColoursAreClamped) {
  file.attribute("COLOR_0", file.add<float>(std::vector(12, 0.5F), "VEC3", 4));
  file.primitive += fmt::format(R"(, "targets": [{{"COLOR_0": {}}}])",
                                file.add<float>({1, -1, 0.25F, 0, 0, 0, 0, 0, 0, 0, 0, 0}, "VEC3", 4));
  file.mesh = R"(, "weights": [1])";
  EXPECT_EQ(load().value().scene.meshes.at(0).vertices.at(0).color, glm::vec4(1, 0, 0.75F, 1));
}

TEST_F(Gltf, AMirroredSkinKeepsItsFront) {
  file.attribute("NORMAL", file.add<float>({0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1}, "VEC3", 4));
  file.attribute("TANGENT", file.add<float>({1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1}, "VEC4", 4));
  file.attribute("JOINTS_0", file.add<std::uint8_t>(std::vector<std::uint8_t>(16), "VEC4", 4));
  file.attribute("WEIGHTS_0", file.add<float>(std::vector(16, 0.25F), "VEC4", 4));
  file.nodes = R"({"scale": [-1, 1, 1], "children": [1, 2]}, {"mesh": 0, "skin": 0}, {})";
  file.rest += R"(, "skins": [{"joints": [2]}])";
  EXPECT_THAT(seen(), IsColor(255, 255, 255));
  EXPECT_EQ(scene.meshes.at(0).vertices.at(0).tangent, glm::vec4(-1, 0, 0, -1));
}

TEST_F(Gltf, ASamplerWithoutMipsKeepsAPalettesColours) {
  save_picture({2, 1, {255, 0, 0, 255, 0, 0, 255, 255}});
  // Every point is in the red half, but v changes so fast that the coarsest mip would be used.
  file.attribute("TEXCOORD_0", file.add<float>({0.25F, 900, 0.25F, 900, 0.25F, 0, 0.25F, 0}, "VEC2", 4));
  file.material = textured;
  const std::string without_texture = file.rest;
  file.add_texture(R"("minFilter": 9729)");
  EXPECT_THAT(seen(), IsColor(255, 0, 0));
  file.rest = without_texture;
  file.add_texture(R"("minFilter": 9987)");
  EXPECT_THAT(seen(), IsColor(188, 0, 188));
}

TEST_F(Gltf, FactorsAndVertexColoursAreLinear) {
  file.material = R"("pbrMetallicRoughness": {"baseColorFactor": [0.5, 1, 1, 1]})";
  file.attribute("COLOR_0", file.add<float>({1, 0.25F, 0, 1, 0.25F, 0, 1, 0.25F, 0, 1, 0.25F, 0}, "VEC3", 4));
  EXPECT_THAT(seen(), IsColor(188, 137, 0));
}

TEST_F(Gltf, ColourTexturesAreSrgbAndUpright) {
  save_picture(quarters);
  file.add_uv();
  file.add_texture();
  file.material = textured;
  EXPECT_THAT(seen({-0.5F, 0.5F, 0}), IsColor(200, 0, 0));
  EXPECT_THAT(seen({0.5F, 0.5F, 0}), IsColor(0, 100, 0));
  EXPECT_THAT(seen({0.5F, -0.5F, 0}), IsColor(255, 255, 255)) << "an opaque material ignores alpha";
}

TEST_F(Gltf, TheSamePictureIsLinearAsRoughness) {
  save_picture(quarters);
  file.add_uv();
  file.add_texture();
  file.material =
      R"("pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 0}})";
  inputs.settings.view = ViewMode::roughness;
  EXPECT_THAT(seen(), IsColor(100, 100, 100));
}

TEST_F(Gltf, ATextureTakesItsOwnCoordinatesAndTransform) {
  save_picture(quarters);
  file.add_uv("TEXCOORD_1");
  file.add_texture();
  // A quarter turn takes (0.25, 0.25) to (0.25, -0.25), and the offset that to (0.75, -0.75), which repeats.
  file.material = R"("pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "texCoord": 1,
      "extensions": {"KHR_texture_transform": {"rotation": 1.5707963, "offset": [0.5, -0.5]}}}})";
  EXPECT_THAT(seen({-0.5F, 0.5F, 0}), IsColor(0, 100, 0));
}

TEST_F(Gltf, AFineTextureIsAveragedInLinearLight) {
  Shot stripes{512, 512};
  for (int i = 0; i < 512 * 512 * 4; ++i) {
    stripes.bytes.push_back(i % 8 < 4 ? 255 : 0);
  }
  save_picture(stripes);
  file.add_uv();
  file.add_texture("");
  file.material = textured;
  EXPECT_THAT(seen({0.5F, 0.5F, 0}), IsColor(188, 188, 188));
  EXPECT_THAT(seen({0.3F, 0.5F, 0}), IsColor(188, 188, 188));
}

TEST_F(Gltf, AlphaIsMaskedOrBlended) {
  const std::string faint = R"("pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.25]}, )";
  file.material = faint + R"("alphaMode": "MASK")";
  EXPECT_THAT(seen(), IsColor(0, 0, 0));
  file.material = faint + R"("alphaMode": "MASK", "alphaCutoff": 0.2)";
  EXPECT_THAT(seen(), IsColor(255, 255, 255));
  file.material = faint + R"("alphaMode": "BLEND")";
  EXPECT_THAT(seen(), IsColor(137, 137, 137));
}

TEST_F(Gltf, OnlyDoubleSidedMaterialsHaveBacks) {
  inputs.camera.orbit({180, 0});
  for (const std::string mode : {"OPAQUE", "MASK", "BLEND"}) {
    file.material = R"("alphaMode": ")" + mode + '"';
    EXPECT_THAT(seen(), IsColor(0, 0, 0)) << mode;
    file.material += R"(, "doubleSided": true)";
    EXPECT_THAT(seen(), IsColor(255, 255, 255)) << mode;
  }
}

TEST_F(Gltf, AMirroredNodeKeepsItsFront) {
  file.nodes = R"({"mesh": 0, "scale": [-1, 1, 1]})";
  EXPECT_THAT(seen(), IsColor(255, 255, 255));
}

TEST_F(Gltf, NormalsAreFlatIfMissingAndFollowTheTransform) {
  inputs.settings.view = ViewMode::normals;
  file.nodes = R"({"mesh": 0, "rotation": [0, 0.38268343, 0, 0.92387953]})";
  EXPECT_THAT(seen({0, 0, 0}), IsColor(218, 128, 218));
  // Stretching x by 2 and mirroring it turns (0.6, 0, 0.8) to the direction of (-0.3, 0, 0.8).
  file.attribute("NORMAL", file.add<float>({0.6F, 0, 0.8F, 0.6F, 0, 0.8F, 0.6F, 0, 0.8F, 0.6F, 0, 0.8F}, "VEC3", 4));
  file.nodes = R"({"mesh": 0, "scale": [-2, 1, 1]})";
  EXPECT_THAT(seen(), IsColor(83, 128, 247));
}

TEST_F(Gltf, ANormalMapMeansTheSameWithAndWithoutTangents) {
  save_picture({1, 1, {170, 213, 213, 255}});
  file.add_uv();
  file.add_texture();
  file.attribute("NORMAL", file.add<float>({0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1}, "VEC3", 4));
  file.material = R"("normalTexture": {"index": 0}, "doubleSided": true)";
  inputs.settings.view = ViewMode::normals;
  for (const bool tangents : {false, true}) {
    SCOPED_TRACE(tangents);
    if (tangents) {
      file.attribute("TANGENT", file.add<float>({1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1}, "VEC4", 4));
    }
    file.nodes = R"({"mesh": 0})";
    EXPECT_THAT(seen(), IsColor(170, 213, 213));
    file.nodes = R"({"mesh": 0, "scale": [-1, 1, 1]})";
    EXPECT_THAT(seen(), IsColor(85, 213, 213)) << "mirrored";
    file.nodes = R"({"mesh": 0, "rotation": [0, 1, 0, 0]})";
    EXPECT_THAT(seen(), IsColor(170, 42, 213)) << "from behind";
  }
}

TEST_F(Gltf, ASpotLightShinesInItsConeAlone) {
  file.material = R"("pbrMetallicRoughness": {"metallicFactor": 0})";
  file.nodes =
      R"({"mesh": 0, "children": [1]}, {"translation": [0.5, 0, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}})";
  file.rest += R"(, "extensionsRequired": ["KHR_lights_punctual"], "extensions": {"KHR_lights_punctual": {"lights": [
      {"type": "spot", "color": [0, 1, 0], "intensity": 2000, "spot": {"innerConeAngle": 0.2, "outerConeAngle": 0.3}}]}})";
  inputs.settings = {.shadow_size = 64, .sun = {0, -10}};
  inputs.settings.set_shown(Effect::bloom, false);
  EXPECT_GT(seen({0.5F, 0, 0}).g, 200);
  EXPECT_LT(seen({0, 0, 0}).g, 100);
  file.nodes =
      R"({"mesh": 0, "children": [1]}, {"scale": [0, 0, 0], "extensions": {"KHR_lights_punctual": {"light": 0}}})";
  const glm::vec4 cone = load().value().scene.lights.at(0).cone;
  EXPECT_EQ(glm::vec3(cone), glm::vec3(0));
  EXPECT_LT(cone.w, 0);
}

TEST_F(Gltf, WhatIsLeftOutIsNamed) {
  file.rest += R"(, "extensionsUsed": ["KHR_materials_sheen", "KHR_texture_transform"])";
  file.primitive += R"(}, {"attributes": {"POSITION": 0}, "mode": 1)";
  EXPECT_THAT(load().value().warnings,
              testing::UnorderedElementsAre(testing::HasSubstr("KHR_materials_sheen"),
                                            testing::HasSubstr("mesh 0 (square) has points, lines")));
}

TEST_F(Gltf, AMissingOrBrokenTextureIsNamed) {
  for (const char* why : {"missing", "cannot be read"}) {
    file.add_texture();
    file.material = textured;
    EXPECT_TRUE(is_refused({"model.gltf", "my%20picture.png", why}));
    scratch.write("my picture.png", "not a picture");
  }
}

TEST_F(Gltf, WhatIsNotSupportedIsNamed) {
  file.rest += R"(, "extensionsRequired": ["KHR_texture_transform", "KHR_draco_mesh_compression"])";
  file.accessors[1] = R"({"componentType": 5121, "type": "SCALAR", "count": 6})";
  EXPECT_TRUE(is_refused({"requires the extension KHR_draco_mesh_compression"}));
  file.version = "1.0";
  EXPECT_TRUE(is_refused({"glTF 1.0"}));
  file.version = R"(2.1", "minVersion": "2.1)";
  EXPECT_TRUE(is_refused({"needs glTF 2.1"}));
  file.primitive = R"("mode": 0)";
  EXPECT_TRUE(is_refused({"no triangles"}));
}

TEST_F(Gltf, WrongIndicesAndRangesAreNamed) {
  file.primitive = R"("material": 3)";
  EXPECT_TRUE(is_refused({"mesh 0 (square)", "material 3"}));
  file.nodes = R"({"mesh": 0, "children": [0]})";
  EXPECT_TRUE(is_refused({"node 0", "its own ancestor"}));
  file.primitive = fmt::format(R"("indices": {})", file.add<std::uint16_t>({0, 1, 4}, "SCALAR", 3));
  EXPECT_TRUE(is_refused({"accessor 2", "beyond the last vertex"}));
  file.attribute("NORMAL", file.add<float>({0, 0, 1}, "VEC3", 4));
  EXPECT_TRUE(is_refused({"accessor 2", "beyond the end of buffer view 2"}));
  file.attribute("NORMAL", file.add<float>({0, 0, 1}, "VEC3", 1));
  EXPECT_TRUE(is_refused({"NORMAL has 1 elements"}));
  file.attribute("COLOR_0", file.add<float>(std::vector(12, NAN), "VEC3", 4));
  EXPECT_TRUE(is_refused({"accessor 2", "not finite"}));
  file.views[0] = R"({"buffer": 0, "byteOffset": 40, "byteLength": 48})";
  EXPECT_TRUE(is_refused({"buffer view 0", "beyond the end of buffer 0"}));
}

TEST_F(Gltf, TheCameraFramesAModelOfAnySizeAndPlace) {
  file.material = R"("pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]})";
  size = {64, 64};
  for (const double scale : {1e-4, 1.0, 1e5}) {
    file.nodes =
        fmt::format(R"({{"mesh": 0, "scale": [{0}, {0}, {0}], "translation": [{1}, {1}, 0]}})", scale, -30 * scale);
    use(stage(load().value().scene, 1));
    const Shot shot = shoot();
    const auto is_red = [&](glm::ivec2 at) { return shot.at(at) == glm::ivec3(255, 0, 0); };
    EXPECT_GT(shot.count(is_red), 64 * 64 / 2) << scale;
    EXPECT_EQ(shot.count([&](glm::ivec2 at) { return (at.x % 63 == 0 || at.y % 63 == 0) && is_red(at); }), 0) << scale;
  }
}

}  // namespace

}  // namespace renderer::test
