// The user's own WebGPU code beside Weft's, and errors that would abort wgpu-native if they got that far.

#include "pipeline/drawing.hpp"
#include "webgpu/api.hpp"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using webgpu::Owned;

const Shader doubling = Shader::glsl(
    "layout(push_constant) uniform In { uint given; }; buffer Out { uint result; }; void main() { result = given * 2; "
    "}");

class Interop : public DrawingTest {
 protected:
  [[nodiscard]] GpuOptions options() const override { return {.backend = "webgpu"}; }

  WGPUDevice device() { return webgpu::handles(gpu()).device; }

  Owned<WGPUBuffer> native_buffer(WGPUBufferUsage usage, std::uint64_t size = 8) {
    const WGPUBufferDescriptor descriptor{.usage = usage, .size = size};
    return Owned<WGPUBuffer>(wgpuDeviceCreateBuffer(device(), &descriptor));
  }

  /// Another device of the same adapter, with no feature and the least limits. It counts the errors left to it.
  Owned<WGPUDevice> plain_device(bool claims) {
    const auto on_error = [](const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void* count, void* claim) {
      *static_cast<int*>(count) += claim != nullptr && webgpu::claim_error(type, message) ? 0 : 1;
    };
    const auto on_loss = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView message, void*, void*) {
      webgpu::claim_loss(message);
    };
    const WGPUDeviceDescriptor descriptor{
        .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_loss},
        .uncapturedErrorCallbackInfo = {
            .callback = on_error, .userdata1 = &own_errors_, .userdata2 = claims ? this : nullptr}};
    const auto on_device = [](WGPURequestDeviceStatus, WGPUDevice made, WGPUStringView, void* result, void*) {
      static_cast<Owned<WGPUDevice>*>(result)->reset(made);
    };
    Owned<WGPUDevice> made;
    wgpuAdapterRequestDevice(webgpu::handles(gpu()).adapter, &descriptor,
                             {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_device, .userdata1 = &made});
    return made;
  }

  Result<Gpu> adopt(WGPUDevice device) {
    webgpu::Handles handles = webgpu::handles(gpu());
    handles.device = device;
    return webgpu::adopt(handles);
  }

  int own_errors_ = 0;
};

TEST_F(Interop, AnAdoptedDeviceWithoutExtensionsRunsFramesAndStaysTheUsers) {
  const Owned<WGPUDevice> own = plain_device(true);
  for (int round = 0; round < 2; ++round) {
    Result<Gpu> adopted = adopt(own.get());
    ASSERT_OK(adopted);
    EXPECT_EQ(webgpu::handles(*adopted).device, own.get());
    EXPECT_EQ(adopted->info().limits.push_constant_bytes, 0);
    EXPECT_FALSE(adopted->info().features.wireframe);
    Frame frame = adopted->frame();
    Buffer result = frame.buffer("result", 4);
    frame.dispatch("double", adopted->kernel({doubling}), {{"given", 21U}, {"result", overwrite(result)}}, groups(1));
    // Without extensions this format is no target, so it is cleared by a copy.
    Image image = frame.image("signed", {Format::rg8_snorm, {3, 2}});
    frame.clear("clear", image, clear(-1, 1));
    const Readback texels = frame.readback("texels", image);
    EXPECT_THAT(finish<std::uint32_t>(frame, result), ElementsAre(42));
    EXPECT_THAT(values<std::uint16_t>(texels), Each(0x7F81));
  }
  EXPECT_EQ(own_errors_, 0);
  const WGPUBufferDescriptor invalid{};
  wgpuBufferRelease(wgpuDeviceCreateBuffer(own.get(), &invalid));
  EXPECT_EQ(own_errors_, 1);
}

TEST_F(Interop, ADeviceThatKeepsItsErrorsIsRefused) {
  EXPECT_TRUE(fails_with(adopt(plain_device(false).get()), ErrorCode::invalid_call, {"claim_error"}));
  EXPECT_TRUE(fails_with(adopt(nullptr), ErrorCode::invalid_call));
}

TEST_F(Interop, AnOpenErrorScopeIsNamed) {
  const Owned<WGPUDevice> own = plain_device(true);
  wgpuDevicePushErrorScope(own.get(), WGPUErrorFilter_Validation);
  EXPECT_TRUE(fails_with(adopt(own.get()), ErrorCode::invalid_call, {"error scope"}));
}

TEST_F(Interop, TheUsersResourcesAndCommandsJoinAFrame) {
  const WGPUTextureDescriptor descriptor{.usage = WGPUTextureUsage_RenderAttachment | WGPUTextureUsage_CopySrc,
                                         .dimension = WGPUTextureDimension_2D,
                                         .size = {2, 1, 1},
                                         .format = webgpu::to_webgpu(Format::rgba8_unorm),
                                         .mipLevelCount = 1,
                                         .sampleCount = 1};
  const LastingImage image =
      webgpu::wrap(gpu(), "image", Owned<WGPUTexture>(wgpuDeviceCreateTexture(device(), &descriptor)).get());
  const Owned<WGPUBuffer> own = native_buffer(WGPUBufferUsage_CopyDst | WGPUBufferUsage_CopySrc);
  const LastingBuffer wrapped = webgpu::wrap(gpu(), "buffer", own.get());
  EXPECT_EQ(webgpu::buffer(wrapped), own.get());

  const Pipeline fill = gpu().pipeline({.fragment = Shader::glsl("out vec4 o; void main() { o = vec4(0, 1, 0, 1); }")});
  Frame frame = gpu().frame();
  Image target = frame.import(image);
  Buffer copy = frame.import(wrapped);
  frame.raster("draw", {.color = {{target, clear(1, 0, 0, 1)}}}, {}, [&](Draw& draw) {
    EXPECT_EQ(webgpu::variant(draw).color[0], Format::rgba8_unorm);
    wgpuRenderPassEncoderSetScissorRect(webgpu::render_pass(draw), 1, 0, 1, 1);
    draw.pipeline(fill);
    draw.draw(3);
  });
  frame.pass("copy", {PassKind::copy}, {{target, Access::copy_src}, {copy, Access::copy_dst}}, [&](Commands& commands) {
    const WGPUTexelCopyTextureInfo from{.texture = webgpu::texture(commands, target), .aspect = WGPUTextureAspect_All};
    const WGPUTexelCopyBufferInfo to{{0, 256, 1}, webgpu::buffer(commands, copy)};
    wgpuCommandEncoderCopyTextureToBuffer(webgpu::command_encoder(commands), &from, &to, &descriptor.size);
  });
  EXPECT_THAT(finish(frame, copy), ElementsAre(red, green));
}

TEST_F(Interop, WhatCannotBeWrappedSaysWhy) {
  EXPECT_TRUE(fails_with(webgpu::wrap(gpu(), "mappable", native_buffer(WGPUBufferUsage_MapRead).get()).status(),
                         ErrorCode::invalid_resource, {"mappable", "mapped"}));
  for (const std::uint64_t size : {0U, 6U}) {
    EXPECT_TRUE(fails_with(webgpu::wrap(gpu(), "odd", native_buffer(WGPUBufferUsage_CopyDst, size).get()).status(),
                           ErrorCode::invalid_resource, {"odd", "multiples of 4"}));
  }
  EXPECT_TRUE(fails_with(webgpu::wrap(gpu(), "null", WGPUTexture{}).status(), ErrorCode::invalid_resource));
  Result<Gpu> other = Gpu::create({.backend = "null"});
  ASSERT_OK(other);
  EXPECT_EQ(webgpu::handles(*other).device, nullptr);
  Frame frame = other->frame();
  frame.pass("native", {.side_effect = true}, {},
             [](Commands& commands) { EXPECT_EQ(webgpu::command_encoder(commands), nullptr); });
  EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::unsupported, {"executor"}));
}

TEST_F(Interop, AnInvalidCommandFailsItsFrameAndNoOther) {
  const Owned<WGPUBuffer> own = native_buffer(WGPUBufferUsage_Uniform);
  Frame frame = gpu().frame();
  frame.pass("wrong", {.kind = PassKind::copy, .side_effect = true}, {}, [&](Commands& commands) {
    wgpuCommandEncoderClearBuffer(webgpu::command_encoder(commands), own.get(), 0, 8);
  });
  EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::invalid_command, {"WebGPU", "COPY_DST"}));
  EXPECT_EQ(result_of(gpu().kernel({doubling}), {{"given", 2U}}), 4);
}

TEST_F(Interop, ADestroyedResourceFailsOnlyTheFramesThatUseIt) {
  const Owned<WGPUBuffer> own = native_buffer(WGPUBufferUsage_Storage);
  const LastingBuffer wrapped = webgpu::wrap(gpu(), "buffer", own.get());
  const Kernel kernel = gpu().kernel({doubling});
  const auto use = [&] {
    Frame frame = gpu().frame();
    Buffer target = frame.import(wrapped);
    frame.dispatch("double", kernel, {{"given", 1U}, {"result", target}}, groups(1));
    return frame.submit();
  };
  EXPECT_OK(use());
  wgpuBufferDestroy(own.get());
  EXPECT_TRUE(fails_with(use(), ErrorCode::invalid_handle, {"destroyed"}));
  EXPECT_EQ(result_of(kernel, {{"given", 2U}}), 4);
}

TEST_F(Interop, AnotherGraphsFrameDoesNotHideADestroyedResource) {
  const Owned<WGPUBuffer> own = native_buffer(WGPUBufferUsage_CopyDst);
  const LastingBuffer wrapped = webgpu::wrap(gpu(), "buffer", own.get());
  Graph other = gpu().make_graph();
  Frame frame = gpu().frame();
  Buffer target = frame.import(wrapped);
  frame.pass("clear", {PassKind::copy}, {{target, Access::copy_dst}}, [&](Commands& commands) {
    commands.clear(target);
    wgpuBufferDestroy(own.get());
    Frame between = other.frame();
    Buffer unrelated = between.buffer("unrelated", 4);
    between.clear("clear", unrelated, 7);
    EXPECT_THAT(finish<std::uint32_t>(between, unrelated), ElementsAre(7));
  });
  EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::invalid_handle, {"destroyed"}));
}

TEST_F(Interop, AnUnsizedArrayMayBeShorterThanWebGpuBinds) {
  const Kernel bare = gpu().kernel({Shader::glsl(R"(readonly buffer In { mat4 items[]; };
    buffer Out { uint result; }; void main() { result = 10 + items.length(); })")});
  const Kernel headed = gpu().kernel({Shader::glsl(R"(readonly buffer In { uvec4 head; uint items[]; };
    buffer Out { uint result; }; void main() { result = head.x + items.length(); })")});
  const std::vector<std::uint32_t> tens(40, 10);
  const auto run = [&](const Kernel& kernel, std::size_t words, bool as_data) {
    const Bytes bytes = std::as_bytes(std::span(tens).first(words));
    const StaticBuffer fixed = as_data ? StaticBuffer() : gpu().static_buffer("in", bytes);
    Frame frame = gpu().frame();
    const Data data = frame.data(bytes);
    Buffer result = frame.buffer("result", 4);
    frame.dispatch("count", kernel,
                   {as_data ? Binding("In", data) : Binding("In", fixed), {"result", overwrite(result)}}, groups(1));
    return finish<std::uint32_t>(frame, result)[0];
  };
  EXPECT_EQ(run(bare, 0, true), 10);
  for (const bool as_data : {true, false}) {
    EXPECT_EQ(run(bare, 1, as_data), 10);
    EXPECT_EQ(run(bare, 32, as_data), 12);
    for (std::uint32_t length = 0; length < 6; ++length) {
      EXPECT_EQ(run(headed, 4 + length, as_data), 10 + length);
    }
  }
}

TEST_F(Interop, TheUsersBufferHoldsItsBlockAsWebGpuRoundsIt) {
  const Kernel kernel =
      gpu().kernel({Shader::glsl("buffer Out { uvec2 pair; uint last; }; void main() { pair = uvec2(last); }")});
  for (const std::uint64_t size : {12U, 16U}) {
    Frame frame = gpu().frame();
    Buffer own = frame.import(webgpu::wrap(gpu(), "own", native_buffer(WGPUBufferUsage_Storage, size).get()));
    frame.dispatch("fill", kernel, {{"Out", own}}, groups(1));
    const Status status = frame.submit();
    EXPECT_TRUE(size == 16 ? is_ok(status) : fails_with(status, ErrorCode::unsupported, {"12 bytes", "wants 16"}));
  }
}

TEST_F(Interop, TargetsBeyondTheLeastDeviceAreNamed) {
  const Owned<WGPUDevice> own = plain_device(true);
  Gpu least = adopt(own.get()).value();
  const auto clear_all = [&](std::initializer_list<Format> formats, std::uint32_t samples = 1) {
    Frame frame = least.frame();
    std::vector<Image> images(formats.size());
    Targets targets{.samples = samples, .side_effect = true};
    for (std::size_t i = 0; i < images.size(); ++i) {
      images[i] = frame.image("target" + std::to_string(i), {formats.begin()[i]});
      targets.color.push_back({images[i], clear()});
    }
    frame.raster("wide", targets);
    return frame.submit();
  };
  using enum Format;
  // A sample has 32 bytes, of which four normalised bytes take eight, and each target starts at its alignment.
  EXPECT_OK(clear_all({rgba8_unorm, rgb10a2_unorm, rgba8_uint, rg16_float, rgba16_float}));
  EXPECT_OK(clear_all({rgba32_float, rg32_float, r32_float, r8_unorm, r8_unorm}));
  EXPECT_TRUE(fails_with(clear_all({rgba8_unorm, rgba8_unorm, rgba8_unorm, rgba8_unorm, r8_unorm}),
                         ErrorCode::unsupported, {"target4", "33 bytes"}));
  const Status aligned = clear_all({r8_unorm, rgba32_float, rg32_float, r32_float, r8_unorm});
  ASSERT_TRUE(fails_with(aligned, ErrorCode::unsupported, {"target4", "33 bytes"}));
  EXPECT_EQ(aligned.error().pass, "wide");
  EXPECT_OK(clear_all({r16_float}, 4));
  EXPECT_TRUE(fails_with(clear_all({r32_float}, 4), ErrorCode::unsupported, {"resolve", "r32_float"}));
}

TEST_F(Interop, ABufferIsCopiedWithinItself) {
  const LastingBuffer lasting = gpu().buffer("words", bytes_of(std::array{1U, 2U, 3U, 4U}));
  Frame frame = gpu().frame();
  Buffer words = frame.import(lasting);
  const Buffer before = words;
  frame.pass("copy", {PassKind::copy}, {{before, Access::copy_src}, {words, Access::copy_dst}},
             [&](Commands& commands) { commands.copy(words, words, {0, 8, 8}); });
  EXPECT_THAT(finish<std::uint32_t>(frame, words), ElementsAre(1, 2, 1, 2));
}

TEST_F(Interop, PassesAreTimedBeyondOneSetOfQueries) {
  constexpr std::size_t passes = 2100;
  Graph graph = gpu().make_graph({.profile = Profile::passes});
  Frame frame = graph.frame();
  for (std::size_t i = 0; i < passes; ++i) {
    frame.pass("empty", {.side_effect = true}, {}, [](Commands&) {});
  }
  ASSERT_OK(frame.submit());
  ASSERT_OK(graph.wait());
  const auto& times = graph.timing().passes;
  ASSERT_EQ(times.size(), passes);
  EXPECT_TRUE(std::ranges::is_sorted(times, {}, &PassTiming::start_micros));
  EXPECT_GT(times.back().start_micros, times.front().start_micros);
}

// wgpu translates shaders again, and its reader of SPIR-V aborts on some. Each of these must be built, or refused.
TEST_F(Interop, ShadersAreBuiltOrRefused) {
  const std::string head = R"(#extension GL_EXT_samplerless_texture_functions : require
    uniform sampler2D flat_map; uniform sampler2DArray layers; uniform samplerCubeArray cubes; uniform sampler3D volume;
    uniform sampler2DShadow shadow; uniform sampler2DArrayShadow cascades; uniform samplerCubeShadow cube_shadow;
    uniform sampler2D several[2];
    uniform usampler2DArray ids; uniform texture2DMS samples; layout(r32f) uniform image2DArray both;
    layout(rgba8) uniform readonly image3D voxels; layout(rgba8) uniform writeonly imageCube faces;
    struct Item { mat3 m; uint a[2]; uvec2 pair; }; uniform Small { mat2 two; }; uniform Rows { layout(row_major) mat4x3 rows; };
    buffer Data { uint n; int i; Item items[]; };
    in vec2 uv; out vec4 o;
    uint find(uint k) { for (uint j = 0; j < 4; ++j) { switch (k) { case 0: case 1: continue; case 2: ++k; default: return j; } } return 9; }
    void main() { vec4 v = uv.xyxy; ivec3 at = ivec3(v); uint u = n, c; float f; int e; )";
  const std::pair<const char*, bool> bodies[] = {
      {"o = texture(layers, v.xyz) + textureLod(cubes, v, 1) + textureGrad(volume, v.xyz, v.xyz, v.xyz);", true},
      {"o = textureOffset(flat_map, uv, ivec2(1)) + textureProj(flat_map, v) + texture(flat_map, uv, 1);", true},
      {"o = textureGather(layers, v.xyz, 1) + textureGather(shadow, uv, 1);", true},
      {"o = vec4(texture(shadow, v.xyz), texture(cascades, v), texture(cube_shadow, v), textureProj(shadow, v));",
       true},
      {"o = texelFetch(ids, at, 0) + texelFetch(samples, at.xy, 1) + textureSize(cubes, 0).xyzz + "
       "textureSamples(samples);",
       true},
      {"o = vec4(textureQueryLevels(volume), textureSize(cascades, 1));", true},
      {"imageStore(both, at, imageLoad(both, at) + imageLoad(voxels, imageSize(voxels)));", true},
      {"o.x = atomicAdd(n, 1) + atomicMin(i, 2) + atomicExchange(n, 3); atomicCompSwap(items[0].a[1], 1, 2);", true},
      {"Item item = items[u]; item.m = inverse(transpose(item.m)); items[items.length() - 1] = item;", true},
      {"o = vec4(bitCount(u), findMSB(u), bitfieldExtract(u, 1, 2), bitfieldReverse(u)) + find(u);", true},
      {"o = unpackUnorm4x8(packHalf2x16(uv)) + fwidth(v) + dFdxFine(v) + mod(v, 2) + ldexp(v, at.xyzz);", true},
      {"o = mix(v, -v, isnan(v)) + refract(v, v, 1) + determinant(outerProduct(v, v)) + float(gl_FrontFacing);", true},
      {"o.x = atomicAdd(items[u].pair.y, 1);", false},
      {"o.x = atomicMax(items[0].pair[u], 1);", false},
      {"o.x = 1 + atomicCompSwap(items[0].a[1], 1, 2);", false},
      {"o.xyz = rows * v;", true},
      {"o = texture(several[u], uv);", false},
      {"o.x = modf(v.x, f) + frexp(v.y, e) + f + e;", false},
      {"o.xy = two * uv;", true},
      {"o.x = uaddCarry(u, u, c); umulExtended(u, u, u, c); o.y = u + c;", false},
      {"o.xy = textureQueryLod(flat_map, uv) + interpolateAtCentroid(uv);", false},
      {"o = textureGatherOffset(flat_map, uv, at.xy);", false},
      {"imageStore(faces, at, v);", false},
      {"o = vec4(gl_HelperInvocation, gl_PointCoord, gl_SamplePosition.x);", false},
      {"o.x = gl_SampleID + gl_PrimitiveID; gl_SampleMask[0] = 1;", false},
  };
  for (const auto& [body, needed] : bodies) {
    // wgpu writes the driver's shader only as it makes a pipeline.
    const Pipeline pipeline = gpu().pipeline({.fragment = Shader::glsl(head + body + "}")});
    Frame frame = gpu().frame();
    Image target = canvas(frame);
    frame.raster("choose", {.color = {{target, clear()}}, .side_effect = true}, {},
                 [&](Draw& draw) { draw.pipeline(pipeline); });
    const Status status = frame.submit();
    EXPECT_TRUE(needed || status ? is_ok(status) : fails_with(status, ErrorCode::unsupported, {"WebGPU"})) << body;
  }
}

TEST_F(Interop, WhatWebGpuLacksIsAnError) {
  const Features features = gpu().info().features;
  EXPECT_FALSE(features.mesh_shaders || features.compute_queue || features.texture_tables);
  const Kernel atomic =
      gpu().kernel({Shader::glsl("layout(r32ui) uniform uimage2D i; void main() { imageAtomicAdd(i, ivec2(0), 1); }")});
  EXPECT_TRUE(fails_with(atomic.status(), ErrorCode::unsupported, {"WebGPU"}));
  EXPECT_TRUE(fails_with(
      gpu().kernel({Shader::glsl("layout(local_size_x = 1024, local_size_y = 1024) in; void main() {}")}).status(),
      ErrorCode::unsupported));
  Frame frame = gpu().frame();
  Image target = canvas(frame);
  frame.raster("flip", {.color = {{target, clear()}}, .side_effect = true}, {},
               [](Draw& draw) { draw.viewport({0, 0, 1, 1}, 1, 0); });
  EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::unsupported, {"backwards"}));
  for (const ImageDesc& desc : {ImageDesc{Format::bc1_unorm, {6, 6}}, ImageDesc{Format::bc1_unorm, {4, 4, 4}},
                                ImageDesc{.format = Format::r8_unorm, .layers = 2, .samples = 4}}) {
    EXPECT_TRUE(fails_with(gpu().image("odd", desc).status(), ErrorCode::unsupported, {"odd", "the device has no"}));
  }
  // One device has no buffers of this size, and another has no memory for it.
  const Status huge = gpu().buffer("huge", std::uint64_t{1} << 39U).status();
  EXPECT_TRUE(fails_with(huge, ErrorCode::unsupported, {"huge", "maximum"}) ||
              fails_with(huge, ErrorCode::out_of_memory, {"huge"}));
  EXPECT_TRUE(fails_with(gpu().window({{Surface::Kind::xlib}, 8, 8}).status(), ErrorCode::invalid_call));
  EXPECT_TRUE(fails_with(gpu().window({{Surface::Kind::win32, this, 1}, 8, 8}).status(), ErrorCode::unsupported));
}

TEST_F(Interop, ALostDeviceFailsEverythingAndStillCloses) {
  const Kernel kernel = gpu().kernel({doubling});
  const auto run = [&](bool loses, Readback& ticket) {
    Frame frame = gpu().frame();
    Buffer result = frame.buffer("result", 4);
    frame.dispatch("double", kernel, {{"given", 1U}, {"result", overwrite(result)}}, groups(1));
    frame.pass("lose", {.side_effect = true}, {{result, Access::storage_read}}, [&](Commands&) {
      if (loses) {
        wgpuDeviceDestroy(device());
      }
    });
    ticket = frame.readback("result", result);
    return frame.submit();
  };
  Readback before;
  Readback after;
  EXPECT_OK(run(false, before));
  EXPECT_TRUE(fails_with(run(true, after), ErrorCode::device_lost));
  EXPECT_TRUE(fails_with(before.wait(), ErrorCode::device_lost));
  EXPECT_TRUE(fails_with(run(false, after), ErrorCode::device_lost));
  EXPECT_TRUE(fails_with(after.wait(), ErrorCode::device_lost));
  EXPECT_TRUE(fails_with(gpu().buffer("late", 4).status(), ErrorCode::device_lost));
  EXPECT_TRUE(fails_with(gpu().kernel({doubling}).status(), ErrorCode::device_lost));
  EXPECT_TRUE(fails_with(gpu().wait_idle(), ErrorCode::device_lost));
}

}  // namespace
}  // namespace weft::test
