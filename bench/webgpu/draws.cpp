// Frames whose callbacks draw.

#include <algorithm>

#include "hand.hpp"

namespace weft::bench {
namespace {

constexpr std::uint32_t material_count = 64;

constexpr const char* sprite_vertex = R"(
  layout(push_constant) uniform Sprite { vec2 place; };
  void main() { gl_Position = vec4(place + 0.25 * vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1), 0, 1); })";

constexpr const char* sprite_fragment = R"(#extension GL_EXT_samplerless_texture_functions : require
  uniform texture2D material;
  out vec4 color;
  void main() { color = texelFetch(material, ivec2(0), 0); })";

constexpr std::string_view sprite_wgsl = R"(
  var<push_constant> place: vec2f;
  @group(0) @binding(0) var material: texture_2d<f32>;
  @vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(place + 0.25 * vec2f(vec2u(i & 1, i >> 1)), 0, 1);
  }
  @fragment fn fragment() -> @location(0) vec4f { return textureLoad(material, vec2u(0), 0); })";

std::array<float, 2> place_of(std::uint32_t draw) {
  return {static_cast<float>(draw % 15) / 8 - 1, static_cast<float>(draw / 15 % 15) / 8 - 1};
}

constexpr std::uint32_t object_count = 600;
constexpr std::uint32_t mesh_count = 7;
constexpr std::uint32_t shading_count = 3;

using Matrix = std::array<float, 16>;

struct Vertex {
  std::array<float, 3> position;
  std::array<float, 2> texel;
};

/// Objects are sorted by shading and then by material, and their meshes take turns.
struct Object {
  explicit Object(std::uint32_t index)
      : shading(index * shading_count / object_count),
        material(index * material_count / object_count),
        mesh(index % mesh_count) {}

  std::uint32_t shading;
  std::uint32_t material;
  std::uint32_t mesh;
};

Matrix moved(std::array<float, 2> by, float depth) {
  return {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, by[0], by[1], depth, 1};
}

Matrix camera_of(std::uint32_t frame) { return moved({static_cast<float>(frame % 2) / 8, 0}, 0); }

Matrix model_of(std::uint32_t frame, std::uint32_t object) {
  return moved(place_of(frame + object), static_cast<float>(object % 16) / 16);
}

constexpr const char* mesh_vertex = R"(
  layout(set = 0) uniform Camera { mat4 camera; };
  layout(push_constant) uniform Object { mat4 model; };
  in vec3 position;
  in vec2 texel;
  out vec2 uv;
  void main() { gl_Position = camera * model * vec4(position, 1); uv = texel; })";

constexpr const char* mesh_fragment = R"(
  layout(set = 1) uniform sampler2D material;
  in vec2 uv;
  out vec4 color;
  void main() { color = texture(material, uv).SHADING; })";

constexpr std::string_view mesh_wgsl = R"(
  @group(0) @binding(0) var<uniform> camera: mat4x4f;
  @group(1) @binding(0) var material: texture_2d<f32>;
  @group(1) @binding(1) var linear: sampler;
  var<push_constant> model: mat4x4f;
  struct Corner { @builtin(position) at: vec4f, @location(0) uv: vec2f }
  @vertex fn vertex(@location(0) position: vec3f, @location(1) texel: vec2f) -> Corner {
    return Corner(camera * model * vec4f(position, 1), texel);
  }
  @fragment fn fragment(in: Corner) -> @location(0) vec4f { return textureSample(material, linear, in.uv).)";

constexpr std::array<const char*, shading_count> shadings{"rgba", "gbra", "brga"};

/// What both sides draw.
struct Scene {
  explicit Scene(const Gpu& gpu) : textures(materials(gpu, material_count)) {
    for (std::uint32_t i = 0; i < mesh_count; ++i) {
      const float size = static_cast<float>(i + 2) / 32;
      const std::array<Vertex, 4> corners{
          {{{0, 0, 0}, {0, 0}}, {{size, 0, 0}, {1, 0}}, {{0, size, 0}, {0, 1}}, {{size, size, 0}, {1, 1}}}};
      vertices[i] = gpu.static_buffer("vertices", bytes_of(corners));
      indices[i] = gpu.static_buffer("indices", bytes_of(std::array<std::uint32_t, 6>{0, 1, 2, 2, 1, 3}));
    }
  }

  std::vector<Texture> textures;
  std::array<StaticBuffer, mesh_count> vertices;
  std::array<StaticBuffer, mesh_count> indices;
};

class SceneByHand {
 public:
  SceneByHand(const Gpu& gpu, const Scene& scene, const LastingImage& target)
      : hand_(gpu),
        camera_(gpu.buffer("camera", sizeof(Matrix))),
        camera_handle_(webgpu::buffer(camera_)),
        color_(hand_.view(webgpu::texture(target))),
        depth_(hand_.image(WGPUTextureFormat_Depth32Float, WGPUTextureUsage_RenderAttachment)) {
    const std::vector layouts{
        hand_.layout({{.visibility = WGPUShaderStage_Vertex,
                       .buffer = {.type = WGPUBufferBindingType_Uniform, .minBindingSize = sizeof(Matrix)}}}),
        hand_.layout({texture_entry, sampler_entry})};
    const std::array<WGPUVertexAttribute, 2> attributes{
        {{WGPUVertexFormat_Float32x3, 0, 0}, {WGPUVertexFormat_Float32x2, offsetof(Vertex, texel), 1}}};
    const WGPUVertexBufferLayout stream{WGPUVertexStepMode_Vertex, sizeof(Vertex), 2, attributes.data()};
    const WGPUDepthStencilState depth{.format = WGPUTextureFormat_Depth32Float,
                                      .depthWriteEnabled = WGPUOptionalBool_True,
                                      .depthCompare = WGPUCompareFunction_GreaterEqual};
    std::ranges::transform(shadings, pipelines_.begin(), [&](const char* shading) {
      return hand_.pipeline({fmt::format("{}{}; }}", mesh_wgsl, shading), layouts, sizeof(Matrix), {stream}, &depth});
    });
    camera_group_ = hand_.group(layouts[0], {{.buffer = camera_handle_, .size = sizeof(Matrix)}});
    WGPUSampler linear = hand_.sampler();
    std::ranges::transform(scene.textures, materials_.begin(), [&](const Texture& texture) {
      return hand_.group(layouts[1], {{.textureView = hand_.view(webgpu::texture(texture))}, {.sampler = linear}});
    });
    const auto handle = [](const StaticBuffer& buffer) { return webgpu::buffer(buffer); };
    std::ranges::transform(scene.vertices, vertices_.begin(), handle);
    std::ranges::transform(scene.indices, indices_.begin(), handle);
  }

  Times run() {
    ++frames_;
    return hand_.run([this](WGPUCommandEncoder encoder) {
      const Matrix camera = camera_of(frames_);
      wgpuQueueWriteBuffer(hand_.queue.get(), camera_handle_, 0, &camera, sizeof(camera));
      const Owned<WGPURenderPassEncoder> pass = begin_pass(encoder, color_, depth_);
      wgpuRenderPassEncoderSetBindGroup(pass.get(), 0, camera_group_, 0, nullptr);
      for (std::uint32_t i = 0; i < object_count; ++i) {
        draw(pass.get(), i);
      }
      wgpuRenderPassEncoderEnd(pass.get());
    });
  }

 private:
  void draw(WGPURenderPassEncoder pass, std::uint32_t i) const {
    const Object object(i);
    if (i == 0 || object.shading != Object(i - 1).shading) {
      wgpuRenderPassEncoderSetPipeline(pass, pipelines_[object.shading].get());
    }
    if (i == 0 || object.material != Object(i - 1).material) {
      wgpuRenderPassEncoderSetBindGroup(pass, 1, materials_[object.material], 0, nullptr);
    }
    const Matrix model = model_of(frames_, i);
    wgpuRenderPassEncoderSetPushConstants(pass, WGPUShaderStage_Vertex, 0, sizeof(model), &model);
    wgpuRenderPassEncoderSetVertexBuffer(pass, 0, vertices_[object.mesh], 0, WGPU_WHOLE_SIZE);
    wgpuRenderPassEncoderSetIndexBuffer(pass, indices_[object.mesh], WGPUIndexFormat_Uint32, 0, WGPU_WHOLE_SIZE);
    wgpuRenderPassEncoderDrawIndexed(pass, 6, 1, 0, 0, 0);
  }

  Hand hand_;
  LastingBuffer camera_;
  WGPUBuffer camera_handle_;
  WGPUTextureView color_;
  WGPUTextureView depth_;
  std::array<Owned<WGPURenderPipeline>, shading_count> pipelines_;
  WGPUBindGroup camera_group_ = nullptr;
  std::array<WGPUBindGroup, material_count> materials_{};
  std::array<WGPUBuffer, mesh_count> vertices_{};
  std::array<WGPUBuffer, mesh_count> indices_{};
  std::uint32_t frames_ = 0;
};

}  // namespace

/// Raster passes to targets of their own, in which each draw has its own constants and material.
void bench_sprites(Bench& bench, std::uint32_t passes, std::uint32_t draws) {
  const Gpu& gpu = bench.gpu;
  const std::vector<Texture> textures = materials(gpu, material_count);
  const std::vector<LastingImage> targets = pictures(gpu, 2 * passes);
  const Pipeline pipeline =
      gpu.pipeline({.vertex = Shader::glsl(sprite_vertex), .fragment = Shader::glsl(sprite_fragment)});
  const auto by_weft = [&] {
    return run_weft(bench.gpu.graph(), [&](Frame& frame) {
      for (std::uint32_t pass = 0; pass < passes; ++pass) {
        Image target = frame.import(targets[pass]);
        frame.raster("sprites", {.color = {{target, clear()}}}, {}, [&](Draw& draw) {
          draw.pipeline(pipeline);
          for (std::uint32_t i = 0; i < draws; ++i) {
            draw.bind({{"material", textures[i % material_count]}, {"place", place_of(i)}});
            draw.draw(3);
          }
        });
      }
    });
  };

  Hand hand(gpu);
  WGPUBindGroupLayout layout = hand.layout({texture_entry});
  const Owned<WGPURenderPipeline> native = hand.pipeline({sprite_wgsl, {layout}, sizeof(place_of(0))});
  std::vector<WGPUBindGroup> groups(material_count);
  std::ranges::transform(textures, groups.begin(), [&](const Texture& material) {
    return hand.group(layout, {{.textureView = hand.view(webgpu::texture(material))}});
  });
  std::vector<WGPUTextureView> views(passes);
  std::transform(targets.begin() + passes, targets.end(), views.begin(),
                 [&](const LastingImage& target) { return hand.view(webgpu::texture(target)); });
  const auto by_hand = [&] {
    return hand.run([&](WGPUCommandEncoder encoder) {
      for (WGPUTextureView view : views) {
        const Owned<WGPURenderPassEncoder> pass = begin_pass(encoder, view);
        wgpuRenderPassEncoderSetPipeline(pass.get(), native.get());
        for (std::uint32_t i = 0; i < draws; ++i) {
          const auto place = place_of(i);
          wgpuRenderPassEncoderSetBindGroup(pass.get(), 0, groups[i % material_count], 0, nullptr);
          wgpuRenderPassEncoderSetPushConstants(pass.get(), WGPUShaderStage_Vertex, 0, sizeof(place), &place);
          wgpuRenderPassEncoderDraw(pass.get(), 3, 1, 0, 0);
        }
        wgpuRenderPassEncoderEnd(pass.get());
      }
    });
  };
  compare(bench, fmt::format("{} raster passes of {} draws", passes, draws), {by_weft, by_hand}, targets.front(),
          targets.back());
}

/// One pass of indexed meshes under a moving camera. Each object moves, and Weft is told its material at every draw.
void bench_meshes(Bench& bench) {
  const Gpu& gpu = bench.gpu;
  const Scene scene(gpu);
  const std::vector<LastingImage> targets = pictures(gpu, 2);
  std::array<Pipeline, shading_count> pipelines;
  std::ranges::transform(shadings, pipelines.begin(), [&](const char* shading) {
    return gpu.pipeline(
        {.vertex = Shader::glsl(mesh_vertex),
         .fragment = Shader::glsl(mesh_fragment),
         .defines = {{"SHADING", shading}},
         .streams = {per_vertex<Vertex>({{"position", &Vertex::position}, {"texel", &Vertex::texel}})}});
  });
  std::uint32_t frames = 0;
  const auto draw_all = [&](Draw& draw) {
    for (std::uint32_t i = 0; i < object_count; ++i) {
      const Object object(i);
      if (i == 0 || object.shading != Object(i - 1).shading) {
        draw.pipeline(pipelines[object.shading]);
      }
      draw.bind({{"material", scene.textures[object.material]}, {"model", model_of(frames, i)}});
      draw.draw({.count = 6, .vertices = {scene.vertices[object.mesh]}, .indices = scene.indices[object.mesh]});
    }
  };
  const auto by_weft = [&] {
    ++frames;
    return run_weft(bench.gpu.graph(), [&](Frame& frame) {
      Image target = frame.import(targets[0]);
      frame.raster("meshes", {.color = {{target, clear()}}, .depth = clear_depth(0)}, {{"camera", camera_of(frames)}},
                   draw_all);
    });
  };
  SceneByHand hand(gpu, scene, targets[1]);
  compare(bench, fmt::format("{} indexed meshes in one pass", object_count), {by_weft, [&] { return hand.run(); }},
          targets[0], targets[1]);
}

}  // namespace weft::bench
