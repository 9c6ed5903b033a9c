#pragma once

#include <webgpu/webgpu.h>

#include <source_location>

#include "weft/gpu.hpp"

// Weft on WebGPU, for programs that have WebGPU code of their own.

namespace weft::webgpu {

// Devices.

/// The WebGPU objects beneath a `Gpu`.
struct Handles {
  WGPUInstance instance = nullptr;
  WGPUAdapter adapter = nullptr;
  WGPUDevice device = nullptr;
};

/// The objects beneath `gpu`; all null if it runs on another executor. They are borrowed.
Handles handles(const Gpu& gpu);

/// Like `Gpu::create`, always on WebGPU.
Result<Gpu> create(const GpuOptions& options = {});

/// Runs Weft on the user's device, with the features and limits that it was made with. Weft takes references of its
/// own. The device's callbacks must pass everything to `claim_error` and `claim_loss` first, since WebGPU has no other
/// way to tell one thread's errors from another's; without callbacks, wgpu-native aborts.
Result<Gpu> adopt(const Handles& device, const GpuOptions& options = {});

/// For a device's uncaptured-error callback. True if a call of Weft's caused the error, and will return it.
bool claim_error(WGPUErrorType type, WGPUStringView message);
/// For a device's device-lost callback. True if a call of Weft's met the loss, and will return it.
bool claim_loss(WGPUStringView message);

// Resources.

/// The format's WebGPU name; undefined for one that is only for vertices.
WGPUTextureFormat to_webgpu(Format format);
/// The WebGPU format's name in Weft, or `Format::undefined` if it has none.
Format from_webgpu(WGPUTextureFormat format);

/// The user's texture as a lasting image, a cube if `cube` says so. Weft holds a reference until the last copy is gone
/// and the GPU has finished with it; it must not be destroyed before. It starts out holding nothing, unless its first
/// import gives an entry state.
LastingImage wrap(const Gpu& gpu, Name name, WGPUTexture texture, bool cube = false);
/// The same for a buffer. One that can be mapped, or is not of whole 32-bit words, is refused.
LastingBuffer wrap(const Gpu& gpu, Name name, WGPUBuffer buffer);

/// These give the borrowed handle of a resource, which only Weft may destroy if it made it; null if it could not be
/// created, or belongs to another executor.
WGPUTexture texture(const LastingImage& image);
WGPUTexture texture(const Texture& image);
WGPUBuffer buffer(const LastingBuffer& resource);
WGPUBuffer buffer(const StaticBuffer& resource);

// In a pass's callback. On another executor, or for a resource that the pass did not declare, the frame fails and the
// result is null. Handles are borrowed until the callback returns.

/// The encoder, in a pass without targets. End any pass that is begun on it before returning.
WGPUCommandEncoder command_encoder(Commands& commands);
/// The render pass, in a pass with targets. After native commands that bind anything, call this again or choose the
/// pipeline again before Weft's own commands.
WGPURenderPassEncoder render_pass(Commands& commands);
/// The texture behind a handle of the frame.
WGPUTexture texture(Commands& commands, weft::Image image,
                    std::source_location where = std::source_location::current());
/// The same for a buffer, which may be larger than was declared.
WGPUBuffer buffer(Commands& commands, weft::Buffer resource,
                  std::source_location where = std::source_location::current());
/// The formats and the sample count that a native pipeline must be built for, to draw in the callback's pass.
Variant variant(Commands& commands);

}  // namespace weft::webgpu
