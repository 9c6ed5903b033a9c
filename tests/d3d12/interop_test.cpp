// weft/d3d12.hpp: an engine's own device, resources and command lists.

#include "d3d12/api.hpp"
#include "d3d12/fixture.hpp"
#include "rhi/drivers.hpp"
#include "weft/d3d12.hpp"

namespace weft::test {
namespace {

using d3d12::Com;

/// The fixture's device stands for the engine's.
class D3d12Interop : public OnD3d12 {
 protected:
  ID3D12Device& device() { return *d3d12::handles(gpu()).device; }

  Com<ID3D12Resource> make_resource(const D3D12_RESOURCE_DESC& desc, D3D12_HEAP_TYPE type,
                                    D3D12_RESOURCE_STATES state) {
    const D3D12_HEAP_PROPERTIES heap{type};
    return d3d12::make<ID3D12Resource>("CreateCommittedResource",
                                       [&](auto&&... made) {
                                         return device().CreateCommittedResource(&heap, D3D12_HEAP_FLAG_NONE, &desc,
                                                                                 state, nullptr, made...);
                                       })
        .value();
  }

  Com<ID3D12Resource> make_buffer(D3D12_HEAP_TYPE type, D3D12_RESOURCE_STATES state) {
    return make_resource(
        {D3D12_RESOURCE_DIMENSION_BUFFER, 0, 8, 1, 1, 1, DXGI_FORMAT_UNKNOWN, {1, 0}, D3D12_TEXTURE_LAYOUT_ROW_MAJOR},
        type, state);
  }

  Com<ID3D12Resource> make_target(DXGI_FORMAT format) {
    return make_resource({D3D12_RESOURCE_DIMENSION_TEXTURE2D,
                          0,
                          2,
                          1,
                          1,
                          1,
                          format,
                          {1, 0},
                          D3D12_TEXTURE_LAYOUT_UNKNOWN,
                          D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET},
                         D3D12_HEAP_TYPE_DEFAULT, D3D12_RESOURCE_STATE_COPY_SOURCE);
  }

  static std::uint32_t* mapped(ID3D12Resource& buffer) {
    void* memory = nullptr;
    EXPECT_EQ(buffer.Map(0, nullptr, &memory), S_OK);
    return static_cast<std::uint32_t*>(memory);
  }

  static ULONG references(IUnknown& object) {
    object.AddRef();
    return object.Release();
  }
};

TEST_F(D3d12Interop, ItsOwnCreateOpensNoOtherExecutor) {
  const Result<Gpu> created = d3d12::create({.backend = "vulkan"});
  ASSERT_OK(created);
  EXPECT_EQ(created->info().backend, "d3d12");
  EXPECT_NE(d3d12::handles(*created).device, nullptr);
}

TEST_F(D3d12Interop, AnAdoptedDeviceRunsOnTheQueuesThatItIsGiven) {
  d3d12::Handles given = d3d12::handles(gpu());
  given.transfer = nullptr;
  const ULONG before = references(*given.graphics);
  {
    Result<Gpu> adopted = d3d12::adopt(given);
    ASSERT_OK(adopted);
    EXPECT_EQ(d3d12::handles(*adopted).graphics, given.graphics);
    EXPECT_TRUE(adopted->info().features.compute_queue);
    EXPECT_FALSE(adopted->info().features.transfer_queue);
    Frame frame = adopted->frame();
    EXPECT_EQ(run(frame, filled(frame, "buffer", Words{4, 5})), (Words{4, 5}));
  }
  EXPECT_EQ(references(*given.graphics), before);
  EXPECT_TRUE(fails_with(d3d12::adopt({}), ErrorCode::invalid_call, {"device"}));
  EXPECT_TRUE(fails_with(d3d12::adopt({given.device}), ErrorCode::invalid_call, {"graphics"}));
  EXPECT_TRUE(
      fails_with(d3d12::adopt({given.device, given.graphics, given.graphics}), ErrorCode::invalid_call, {"compute"}));
}

TEST_F(D3d12Interop, AWrappedTextureIsDrawnToAndHeldUntilItsFramesHaveRun) {
  const Com<ID3D12Resource> texture = make_target(DXGI_FORMAT_R8G8B8A8_UNORM);
  {
    const LastingImage image =
        d3d12::wrap_image(gpu(), "theirs", texture.get(), {.state = D3D12_RESOURCE_STATE_COPY_SOURCE});
    ASSERT_OK(image.status());
    EXPECT_EQ(d3d12::resource(image), texture.get());
    EXPECT_EQ(image.shape(), (ImageShape{.size = {2, 1}, .format = Format::rgba8_unorm}));
    for (const std::uint32_t texel : {green, blue}) {
      Frame frame = gpu().frame();
      Image target = frame.import(image, {.entry = State{}, .exit = State{Access::copy_src}});
      frame.fullscreen("paint", paint(), target, {{"tint", unpack(texel)}});
      EXPECT_EQ(run(frame, target), Words(2, texel));
    }
  }
  ASSERT_OK(gpu().wait_idle());
  EXPECT_EQ(references(*texture), 1U);
}

TEST_F(D3d12Interop, WrappedBuffersMayLieInUploadAndReadbackHeaps) {
  const Com<ID3D12Resource> upload = make_buffer(D3D12_HEAP_TYPE_UPLOAD, D3D12_RESOURCE_STATE_GENERIC_READ);
  const Com<ID3D12Resource> readback = make_buffer(D3D12_HEAP_TYPE_READBACK, D3D12_RESOURCE_STATE_COPY_DEST);
  std::ranges::copy(Words{1, 2}, mapped(*upload));
  const LastingBuffer source = d3d12::wrap_buffer(gpu(), "source", upload.get());
  const LastingBuffer result = d3d12::wrap_buffer(gpu(), "result", readback.get());
  Frame frame = gpu().frame();
  Buffer sum = frame.buffer("sum", 8);
  frame.dispatch("add", add(),
                 {{"source", frame.import(source, {.entry = State{Access::storage_read}})},
                  {"result", overwrite(sum)},
                  {"amount", 10U}},
                 threads(2));
  Buffer out = frame.import(result, {.exit = State{Access::host_read}});
  frame.copy("out", sum, out);
  ASSERT_OK(frame.submit());
  ASSERT_OK(gpu().wait_idle());
  const std::uint32_t* words = mapped(*readback);
  EXPECT_EQ(Words(words, words + 2), (Words{11, 12}));

  Frame writing = gpu().frame();
  Buffer fixed = writing.import(source);
  writing.dispatch("count", count(), {{"result", fixed}, {"first", 0U}}, threads(1));
  EXPECT_TRUE(fails_with(writing.submit(), ErrorCode::invalid_access, {"unordered access"}));
}

TEST_F(D3d12Interop, WhatCannotBeWrappedSaysWhy) {
  const Com<ID3D12Resource> typeless = make_target(DXGI_FORMAT_R8G8B8A8_TYPELESS);
  const Com<ID3D12Resource> buffer = make_buffer(D3D12_HEAP_TYPE_DEFAULT, D3D12_RESOURCE_STATE_COMMON);
  EXPECT_TRUE(
      fails_with(d3d12::wrap_image(gpu(), "a", typeless.get()).status(), ErrorCode::unsupported, {"WrapOptions"}));
  EXPECT_OK(d3d12::wrap_image(gpu(), "b", typeless.get(), {.format = Format::rgba8_srgb}).status());
  EXPECT_TRUE(fails_with(d3d12::wrap_image(gpu(), "c", buffer.get()).status(), ErrorCode::invalid_resource));
  EXPECT_TRUE(fails_with(d3d12::wrap_image(gpu(), "d", nullptr).status(), ErrorCode::invalid_resource));
  EXPECT_TRUE(fails_with(d3d12::wrap_buffer(gpu(), "e", typeless.get()).status(), ErrorCode::invalid_resource));
}

// Windows removes the device for a view that the texture's format does not allow, although vkd3d makes it.
TEST_F(D3d12Interop, ShadersSeeOnlyATypelessTextureInAnotherFormat) {
  const auto sampled = [&](DXGI_FORMAT made, Format viewed) {
    const LastingImage image = d3d12::wrap_image(gpu(), "theirs", make_target(made).get(), {.format = viewed});
    Frame frame = gpu().frame();
    frame.pass("read", {.side_effect = true},
               {{frame.import(image, {.entry = State{Access::copy_src}}), Access::sampled}}, [](Commands&) {});
    return frame.submit();
  };
  EXPECT_OK(sampled(DXGI_FORMAT_R8G8B8A8_TYPELESS, Format::rgba8_srgb));
  EXPECT_OK(sampled(DXGI_FORMAT_R32_TYPELESS, Format::r32_uint));
  EXPECT_OK(sampled(DXGI_FORMAT_R8G8B8A8_UNORM, Format::rgba8_unorm));
  EXPECT_TRUE(fails_with(sampled(DXGI_FORMAT_B8G8R8A8_UNORM, Format::bgra8_srgb), ErrorCode::invalid_access));
  EXPECT_TRUE(fails_with(sampled(DXGI_FORMAT_R8G8B8A8_UNORM, Format::r32_float), ErrorCode::invalid_resource,
                         {"theirs", "rgba8_unorm", "r32_float"}));
}

TEST_F(D3d12Interop, ACallbackMixesNativeCommandsWithWefts) {
  Frame frame = gpu().frame();
  const Buffer source = filled(frame, "source", Words{1, 2});
  Buffer copied = frame.buffer("copied", 8);
  frame.pass("native", {.kind = PassKind::copy}, {{source, Access::copy_src}, {copied, Access::copy_dst}},
             [=](Commands& commands) {
               d3d12::command_list(commands)->CopyBufferRegion(d3d12::resource(commands, copied), 0,
                                                               d3d12::resource(commands, source), 0, 8);
             });
  Image color = frame.image("color", rgba8(2, 1));
  frame.raster("mixed", {.color = {{color, clear()}}}, {}, [pipeline = box()](Draw& draw) {
    EXPECT_EQ(d3d12::variant(draw).color[0], Format::rgba8_unorm);
    draw.pipeline(pipeline);
    draw_box(draw, {unpack(red)});
    const D3D12_RECT right{1, 0, 2, 1};
    d3d12::command_list(draw)->RSSetScissorRects(1, &right);
    d3d12::command_list(draw)->IASetPrimitiveTopology(D3D_PRIMITIVE_TOPOLOGY_POINTLIST);
    draw_box(draw, {unpack(green)});
  });
  const Readback ticket = frame.readback("copied", copied);
  EXPECT_EQ(run(frame, color), (Words{red, green}));
  EXPECT_EQ(values<std::uint32_t>(ticket), (Words{1, 2}));
}

TEST_F(D3d12Interop, AFrameIsRecordedIntoTheEnginesLists) {
  configure([](GraphOptions& options) { options.plan.force_async = true; });
  const d3d12::Handles handles = d3d12::handles(gpu());
  const std::array queues{handles.graphics, handles.compute, handles.transfer};
  const Kernel adder = add();
  std::vector<d3d12::OwnList> lists;
  std::vector<d3d12::Submission> submissions;
  const auto next = [&](Queue queue) {
    const D3D12_COMMAND_LIST_TYPE type = queues[static_cast<unsigned>(queue)]->GetDesc().Type;
    return lists.emplace_back(d3d12::create_list(device(), type).value()).list.get();
  };
  for (std::uint32_t number = 0; number < 4; ++number) {
    Frame frame = gpu().frame();
    Buffer start = frame.buffer("start", 4);
    Buffer sum = frame.buffer("sum", 4);
    frame.clear("clear", start, number);
    frame.dispatch("add", adder, {{"source", start}, {"result", overwrite(sum)}, {"amount", 5U}},
                   {.threads = Extent{}, .async = true});
    const Readback ticket = frame.readback("back", sum);
    ASSERT_OK(d3d12::record(frame, next, submissions));
    EXPECT_EQ(std::ranges::count(submissions, Queue::compute, &d3d12::Submission::queue), 1);
    for (const d3d12::Submission& submission : submissions) {
      ID3D12CommandQueue& queue = *queues[static_cast<unsigned>(submission.queue)];
      for (const d3d12::FenceValue& wait : submission.waits) {
        EXPECT_TRUE(wait.fence == nullptr || queue.Wait(wait.fence, wait.value) == S_OK);
      }
      ID3D12CommandList* list = submission.list;
      EXPECT_EQ(submission.list->Close(), S_OK);
      queue.ExecuteCommandLists(1, &list);
      EXPECT_EQ(queue.Signal(submission.signal.fence, submission.signal.value), S_OK);
    }
    EXPECT_EQ(values<std::uint32_t>(ticket), Words{number + 5});
  }
  Frame frame = gpu().frame();
  EXPECT_TRUE(fails_with(d3d12::record(frame, [](Queue) { return nullptr; }, submissions), ErrorCode::invalid_call));
  EXPECT_TRUE(submissions.empty());
}

TEST_F(D3d12Interop, FormatsAndStatesHaveTheirNativeNames) {
  for (unsigned i = 1; i < format_count; ++i) {
    EXPECT_EQ(d3d12::from_dxgi(d3d12::to_dxgi(static_cast<Format>(i))), static_cast<Format>(i));
  }
  EXPECT_EQ(d3d12::from_dxgi(DXGI_FORMAT_R32_TYPELESS), Format::d32_float);
  EXPECT_EQ(d3d12::from_dxgi(DXGI_FORMAT_B5G6R5_UNORM), Format::undefined);
  EXPECT_EQ(d3d12::state_for(Access::present, Format::bgra8_srgb), 0U);
  EXPECT_EQ(d3d12::state_for(Access::color_write, Format::bgra8_srgb), 0x4U);
  EXPECT_EQ(d3d12::state_for(Access::sampled, Format::bgra8_srgb), 0xC0U);
  EXPECT_EQ(d3d12::state_for(Access::sampled, Format::d32_float), 0xE0U);
}

TEST_F(D3d12Interop, AnotherExecutorIsRefused) {
  Gpu other = Gpu::create({.backend = "null"}).value();
  EXPECT_EQ(d3d12::handles(other).device, nullptr);
  EXPECT_EQ(d3d12::resource(other.buffer("buffer", 4)), nullptr);
  EXPECT_TRUE(fails_with(d3d12::wrap_buffer(other, "buffer", nullptr).status(), ErrorCode::unsupported, {"null"}));
  Frame frame = other.frame();
  frame.pass("native", {.side_effect = true}, {},
             [](Commands& commands) { EXPECT_EQ(d3d12::command_list(commands), nullptr); });
  EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::unsupported, {"native"}));
}

TEST(D3d12Drivers, OnlyTheLavapipeThatVkd3dCrashesIsRefused) {
  const Result<Gpu> beneath = Gpu::create({.backend = "vulkan"});
  const Result<Gpu> gpu = d3d12::create({});
  if (beneath && rhi::is_lavapipe_22(beneath->info())) {
    EXPECT_TRUE(fails_with(gpu, ErrorCode::no_device, {"Mesa 22", "lavapipe 26"}));
  } else {
    EXPECT_OK(gpu);
  }
}

}  // namespace
}  // namespace weft::test
