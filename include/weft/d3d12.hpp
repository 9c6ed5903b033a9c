#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <source_location>
#include <vector>

#include "weft/gpu.hpp"

// Weft on Direct3D 12, for programs that have Direct3D code of their own. It includes no header of Windows', so
// `DXGI_FORMAT` and `D3D12_RESOURCE_STATES` appear as their numbers.

struct ID3D12CommandQueue;
struct ID3D12Device;
struct ID3D12Fence;
struct ID3D12GraphicsCommandList;
struct ID3D12Resource;

namespace weft::d3d12 {

// Devices.

/// The Direct3D objects beneath a `Gpu`.
struct Handles {
  ID3D12Device* device = nullptr;
  ID3D12CommandQueue* graphics = nullptr;  ///< A direct queue. It presents to any windows.
  ID3D12CommandQueue* compute = nullptr;   ///< A compute queue for `async` passes, if there is one.
  ID3D12CommandQueue* transfer = nullptr;  ///< A copy queue for `async` passes, if there is one.
};

/// The objects beneath `gpu`; all null if it runs on another executor. They are borrowed.
Handles handles(const Gpu& gpu);

/// Like `Gpu::create`, always on Direct3D 12.
Result<Gpu> create(const GpuOptions& options = {});

/// Runs Weft on the user's device and queues, and takes references of its own. `GpuOptions::validate` needs a device
/// that was made with the debug layer on.
Result<Gpu> adopt(const Handles& device, const GpuOptions& options = {});

// Resources.

/// The format's `DXGI_FORMAT`; for depth, that of its target view.
std::uint32_t to_dxgi(Format format);
/// A `DXGI_FORMAT`'s name in Weft, or `Format::undefined` if it has none. The typeless forms of depth count as depth.
Format from_dxgi(std::uint32_t format);
/// The `D3D12_RESOURCE_STATES` of an image for this access on the graphics queue: during a pass that declares it, and
/// as an entry or exit state. All states of reading in shaders and depth tests are combined. A buffer enters each frame
/// in the common state, to which it decays by itself, and is brought back to it if its import names an exit.
std::uint32_t state_for(Access access, Format format);

/// What a resource does not tell about itself.
struct WrapOptions {
  /// The `D3D12_RESOURCE_STATES` of all of it whenever it holds nothing: now, and at an entry of `Access::none`.
  std::uint32_t state = 0;
  /// How it is viewed, if not as it was made: for a typeless one, or for a back buffer that takes sRGB.
  /// Shaders can read such a back buffer only as it was made, and depth only if it is typeless.
  Format format = Format::undefined;
  bool cube = false;
};

/// The user's texture as a lasting image. Weft holds a reference until the last copy is gone and the GPU has finished
/// with it. It starts out holding nothing, unless its first import gives an entry state. A placed target must have
/// been cleared or discarded once.
LastingImage wrap_image(const Gpu& gpu, Name name, ID3D12Resource* texture, const WrapOptions& options = {});
/// The same for a buffer. Passes can only read one in an upload heap, and only copy to one in a readback heap.
LastingBuffer wrap_buffer(const Gpu& gpu, Name name, ID3D12Resource* buffer);

/// The borrowed handle of a resource; null if it could not be created, or belongs to another executor. A `Texture` and
/// a `StaticBuffer` rest in the common state, from which reads promote them.
ID3D12Resource* resource(const LastingImage& image);
ID3D12Resource* resource(const Texture& texture);
ID3D12Resource* resource(const LastingBuffer& buffer);
ID3D12Resource* resource(const StaticBuffer& buffer);

// In a pass's callback. On another executor, or for a resource that the pass did not declare, the frame fails and the
// result is null. A transient's handle may differ from frame to frame.

/// The command list, with the pass's targets, viewport and scissor set; leave the targets set. Native commands may bind
/// anything else, descriptor heaps too. After them, call this again or choose the pipeline again before Weft's own.
ID3D12GraphicsCommandList* command_list(Commands& commands);
/// The resource, in a state that allows its declared access. Leave it in that state.
ID3D12Resource* resource(Commands& commands, Image image, std::source_location where = std::source_location::current());
ID3D12Resource* resource(Commands& commands, Buffer buffer,
                         std::source_location where = std::source_location::current());
/// The formats and the sample count that a native pipeline state must be built for, to draw in the callback's pass.
Variant variant(Commands& commands);

// Recording into the user's command lists.

/// A fence and a value of it. The default is none.
struct FenceValue {
  ID3D12Fence* fence = nullptr;
  std::uint64_t value = 0;
};

/// One of a recorded frame's submissions: `Wait` for each of `waits` that has a fence, give `list` to one call of
/// `ExecuteCommandLists`, and `Signal`.
struct Submission {
  Queue queue = Queue::graphics;
  std::array<FenceValue, queue_count> waits{};
  ID3D12GraphicsCommandList* list = nullptr;
  FenceValue signal{};
};

/// Finishes `frame` like `Frame::submit`, but into the user's command lists. `next` gives one for each submission:
/// open, and of its queue's type. A frame without `async` passes has one submission. Whatever the same
/// `ExecuteCommandLists` does ahead of the frame must leave the frame's buffers in the common state.
///
/// The user closes them and submits all of `submissions`, whose storage is reused, in order and before anything else is
/// submitted through Weft: their signals tell Weft when the frame has run. After an error, the lists must be reset
/// instead.
Status record(Frame& frame, const std::function<ID3D12GraphicsCommandList*(Queue)>& next,
              std::vector<Submission>& submissions, std::source_location where = std::source_location::current());

}  // namespace weft::d3d12
