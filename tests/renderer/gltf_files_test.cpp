// The forms in which a model is saved: containers, URIs and the spelling of JSON.

#include <gmock/gmock.h>

#include "gltf_document.hpp"
#include "renderer/gltf/gltf.hpp"
#include "support/result_matchers.hpp"
#include "support/temp_folder.hpp"

namespace renderer::test {

namespace {

class GltfFile : public testing::Test {
 protected:
  weft::Result<Model> load(const std::string& bytes) { return load_gltf(scratch.write("model.gltf", bytes)); }

  weft::Result<Model> load_with_uri(const std::string& uri) {
    return load(file.json((R"("uri": ")" + uri + "\",").c_str()));
  }

  static void expect_the_square(const weft::Result<Model>& model) {
    ASSERT_OK(model);
    EXPECT_EQ(model->scene.meshes.at(0).vertices.at(3).position, glm::vec3(1, 1, 0));
    EXPECT_THAT(model->scene.meshes[0].indices, testing::ElementsAre(0, 1, 2, 2, 1, 3));
  }

  static testing::AssertionResult is_refused(const weft::Result<Model>& model,
                                             std::initializer_list<std::string_view> words) {
    return weft::test::fails_with(model, weft::ErrorCode::file_error, words);
  }

  weft::test::TempFolder scratch;
  Document file;
};

TEST_F(GltfFile, BinaryFilesAreKnownByTheirContents) { expect_the_square(load(file.glb())); }

TEST_F(GltfFile, UnknownChunksAreIgnored) {
  const std::string unknown = Document::chunk("WHAT", "else");
  expect_the_square(load(
      Document::container(Document::chunk("JSON", file.json("")) + Document::chunk("BIN", file.buffer) + unknown)));
  scratch.write("model.bin", file.buffer);
  expect_the_square(load(Document::container(Document::chunk("JSON", file.json(R"("uri": "model.bin",)")) + unknown)));
}

TEST_F(GltfFile, ABinaryFileThatIsCutAnywhereIsRefused) {
  const std::string chunks = file.glb().substr(12);
  for (std::size_t size = 0; size < chunks.size(); ++size) {
    EXPECT_TRUE(is_refused(load(file.glb().substr(0, 12 + size)), {"not a complete glTF file"})) << size;
    EXPECT_TRUE(is_refused(load(Document::container(chunks.substr(0, size))), {"model.gltf"})) << size;
  }
  EXPECT_TRUE(is_refused(load(Document::container(chunks, 1)), {"binary glTF 1"}));
}

TEST_F(GltfFile, IntegersMayBeWrittenAsDecimals) {
  file.views[1] = R"({"buffer": 0.0, "byteOffset": 4.8e1, "byteLength": 6.0})";
  file.primitive = R"("indices": 1.0, "mode": 4e0)";
  file.nodes = R"({"children": [1.0]}, {"mesh": -0.0})";
  expect_the_square(load(file.glb()));
}

TEST_F(GltfFile, APropertyOfTheWrongFormIsNamed) {
  const auto refuses = [&](std::string Document::* part, const char* text, std::string_view message) {
    Document changed;
    changed.*part = text;
    return is_refused(load(changed.glb()), {message});
  };
  EXPECT_TRUE(refuses(&Document::nodes, R"({"mesh": "0"})", "nodes[0].mesh must be a whole number"));
  EXPECT_TRUE(refuses(&Document::nodes, R"({"mesh": 4294967296})", "nodes[0].mesh must be a whole number"));
  EXPECT_TRUE(refuses(&Document::nodes, R"({"children": [0.5]})", "nodes[0].children[0] must be a whole number"));
  EXPECT_TRUE(refuses(&Document::nodes, R"({"scale": 2})", "nodes[0].scale must be an array of 3 numbers"));
  EXPECT_TRUE(refuses(&Document::nodes, R"({"translation": [null, 1, 2]})", "an array of 3 numbers"));
  EXPECT_TRUE(refuses(&Document::nodes, R"({"rotation": [0, 90, 0]})", "an array of 4 numbers"));
  EXPECT_TRUE(refuses(&Document::attributes, R"("POSITION": -1)", "meshes[0].primitives[0].attributes.POSITION"));
  EXPECT_TRUE(refuses(&Document::material, R"("alphaMode": "blend")", R"(one of ["OPAQUE","MASK","BLEND"])"));
  EXPECT_TRUE(refuses(&Document::material, R"("doubleSided": 1)", "doubleSided must be true or false"));
  EXPECT_TRUE(refuses(&Document::material, R"("normalTexture": 0)", "normalTexture must be an object"));
  EXPECT_TRUE(refuses(&Document::material, R"("normalTexture": {"index": 0, "scale": "2"})", "scale must be a number"));
  EXPECT_TRUE(refuses(&Document::rest, R"("scenes": {})", "scenes must be an array"));
  EXPECT_TRUE(is_refused(load("[]"), {"it must be an object"}));
}

TEST_F(GltfFile, WhatIsNullOrNotUsedMayHoldAnything) {
  file.nodes = R"({"mesh": 0, "skin": null, "extras": {"mesh": "a"}, "extensions": {"X_y": {"light": "b"}}})";
  file.rest += R"(, "images": null, "cameras": [{"type": "fisheye"}], "animations": [7])";
  expect_the_square(load(file.glb()));
}

TEST_F(GltfFile, AByteOrderMarkIsRead) {
  scratch.write("model.bin", file.buffer);
  expect_the_square(load("\xEF\xBB\xBF" + file.json(R"("uri": "model.bin",)")));
}

TEST_F(GltfFile, AUriMayBeSpeltInManyWays) {
  scratch.write("c++/caf\xC3\xA9 100%.bin", file.buffer);
  for (const char* uri : {"c++/caf%C3%a9%20100%25.bin", "c%2B%2B/caf\xC3\xA9 100%.bin", R"(./c++/caf\u00e9 100%.bin)",
                          R"(c++\\caf\u00e9 100%.bin)"}) {
    SCOPED_TRACE(uri);
    expect_the_square(load_with_uri(uri));
  }
}

TEST_F(GltfFile, ADataUriMayHaveAnyTypeAndEitherEncoding) {
  const std::string base64 = "AACAvwAAgL8AAAAAAACAPwAAgL8AAAAAAACAvwAAgD8AAAAAAACAPwAAgD8AAAAAAAECAgEDAAA=";
  for (const std::string type : {"application/gltf-buffer", "application/octet-stream;name=a", ""}) {
    expect_the_square(load_with_uri(fmt::format("data:{};base64,{}", type, base64)));
  }
  std::string escaped = "data:application/octet-stream,";
  for (const char byte : file.buffer) {
    escaped += fmt::format("%{:02x}", static_cast<unsigned char>(byte));
  }
  expect_the_square(load_with_uri(escaped));
  EXPECT_TRUE(is_refused(load_with_uri("data:;base64,*"), {"buffer 0: ", "not base64"}));
}

TEST_F(GltfFile, ABuffersFileMayBeLongerButNotShorter) {
  scratch.write("model.bin", file.buffer + "spare");
  expect_the_square(load_with_uri("model.bin"));
  scratch.write("model.bin", file.buffer.substr(1));
  EXPECT_TRUE(is_refused(load_with_uri("model.bin"), {"buffer 0 (model.bin)", "55 bytes", "56"}));
}

TEST_F(GltfFile, AnotherModelsFileInTheWorkingDirectoryIsNotTaken) {
  const weft::test::TempFolder other;
  other.write("scene.bin", file.buffer);
  const std::filesystem::path home = std::filesystem::current_path();
  std::filesystem::current_path(other.path());
  EXPECT_TRUE(is_refused(load_with_uri("scene.bin"), {"buffer 0 (scene.bin)", "no such file"}));
  other.write("near.gltf", file.json(R"("uri": "scene.bin",)"));
  expect_the_square(load_gltf("near.gltf"));
  std::filesystem::current_path(home);
}

TEST_F(GltfFile, AMissingOrBrokenFileIsNamed) {
  EXPECT_TRUE(is_refused(load_gltf(scratch.path("nowhere.glb")), {"nowhere.glb", "no such file"}));
  EXPECT_TRUE(is_refused(load_gltf(scratch.path()), {"folder"}));
  EXPECT_TRUE(is_refused(load(""), {"model.gltf", "not a complete glTF file"}));
  EXPECT_TRUE(is_refused(load(file.json("").substr(0, 90)), {"line 1"}));
  EXPECT_TRUE(is_refused(load(file.json("")), {"buffer 0", "neither a URI nor a binary chunk"}));
  EXPECT_TRUE(is_refused(load({"\xFF\xFE{\0}\0", 6}), {"UTF-8"}));
  EXPECT_TRUE(is_refused(load(std::string(100'000, '[') + std::string(100'000, ']')), {"256 deep"}));
  EXPECT_LT(load(R"({"buffers": [{"uri": "data:,)" + std::string(9000, 'A')).error().message.size(), 500);
}

}  // namespace

}  // namespace renderer::test
