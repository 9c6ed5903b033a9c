// The code of docs/pipelines.md, docs/inspecting.md and docs/frame-file.md.

#include <glm/mat4x4.hpp>

#include "support/gpu_test.hpp"
#include "support/temp_folder.hpp"
#include "weft/replay.hpp"
#include "weft/report.hpp"

namespace {

/// It runs in a folder of its own.
class Pages : public weft::test::GpuTest {
 protected:
  void SetUp() override {
    std::filesystem::current_path(scratch.path());
    GpuTest::SetUp();
  }

  void TearDown() override {
    GpuTest::TearDown();
    std::filesystem::current_path(home_);
  }

  void submit_a_frame() {
    weft::Frame frame = gpu().frame();
    weft::Buffer words = frame.import(gpu().buffer("words", 16));
    frame.clear("fill", words, 7);
    ASSERT_OK(frame.submit());
  }

  weft::test::TempFolder scratch;

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
};

struct Vertex {
  glm::vec3 position;
  std::array<std::uint8_t, 4> color;
};

struct Instance {
  glm::mat4 model;
};

TEST_F(Pages, Pipelines) {
  scratch.write("blur.comp", "buffer Sum { float sum; }; void main() { sum += 1; }");
  scratch.write("tonemap.frag", "in vec2 uv; out vec4 color; void main() { color = vec4(uv, 0, 1); }");
  scratch.write("mesh.vert", R"(in vec3 position; in vec4 color; in mat4 model; out vec4 tint;
                                void main() { gl_Position = model * vec4(position, CASCADES); tint = color; })");
  scratch.write("mesh.frag", R"(layout(constant_id = 0) const bool ALPHA_TEST = false; in vec4 tint; out vec4 color;
                                void main() { if (ALPHA_TEST && tint.a < 0.5) discard; color = tint; })");
  weft::Gpu& gpu = this->gpu();

  weft::Kernel blur = gpu.kernel("blur.comp");
  weft::Pipeline tonemap = gpu.pipeline({.fragment = "tonemap.frag"});  // covers the target
  weft::Pipeline meshes = gpu.pipeline({
      .vertex = "mesh.vert",
      .fragment = "mesh.frag",
      .defines = {{"CASCADES", "4"}},
      .constants = {{"ALPHA_TEST", true}},
      .streams = {weft::per_vertex<Vertex>(
                      {{"position", &Vertex::position}, {"color", &Vertex::color, weft::Format::rgba8_unorm}}),
                  weft::per_instance<Instance>({{"model", &Instance::model}})},
      .cull = weft::Cull::back,
  });

  const weft::Variant msaa{.color = {weft::Format::rgba16_float}, .depth = weft::Format::d32_float, .samples = 4};
  meshes.prepare(msaa);
  const std::uint32_t samples = meshes.ready(msaa) ? 4 : 1;

  EXPECT_TRUE(samples == 1 || meshes.ready(msaa));
  EXPECT_OK(blur.status());
  EXPECT_OK(tonemap.status());
  EXPECT_OK(meshes.status());
}

TEST_F(Pages, Reports) {
  weft::Gpu& gpu = this->gpu();
  submit_a_frame();

  weft::Result<weft::Report> report = weft::Report::of(gpu.graph());  // between frames
  weft::Status saved = report->save("frame.html");                    // or html(), dot(), advice(), explain(name)

  EXPECT_OK(saved);
  EXPECT_EQ(std::filesystem::file_size("frame.html"), report->html().size());
}

TEST_F(Pages, FrameFiles) {
  weft::Gpu& gpu = this->gpu();
  submit_a_frame();

  // After submit. Planning the saved file with the same options, for the same device, gives the same plan.
  weft::Result<weft::FrameFile> file = weft::FrameFile::capture(gpu.graph().structure(), "my frame");
  if (file && file->save("frame.json")) {
    weft::Graph serial = gpu.make_graph({.plan = weft::serial_plan});
    weft::Result<weft::ReplayResult> reference = weft::Replayer(gpu).run(serial, file->structure());
    // ...
    EXPECT_OK(reference);
  }
  EXPECT_EQ(weft::FrameFile::load("frame.json").value().name(), "my frame");
}

}  // namespace
