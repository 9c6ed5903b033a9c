#pragma once

#include <memory>
#include <source_location>
#include <span>

#include "rhi/device.hpp"

// What an executor's public header is built from: the ways between the public objects and the executor's own.

namespace weft::detail {

/// Puts the runtime on top of an executor's device.
Result<Gpu> make_gpu(std::unique_ptr<rhi::Device> device, const GpuOptions& options);

rhi::Device& device_of(const Gpu& gpu);
rhi::Device& device_of(const Frame& frame);

/// Lasting resources from the executor's own, or from the reason why there is none. They start out holding nothing.
LastingImage wrap_image(const Gpu& gpu, Name name, Result<std::unique_ptr<rhi::Image>> image);
LastingBuffer wrap_buffer(const Gpu& gpu, Name name, Result<std::unique_ptr<rhi::Buffer>> buffer);

/// Null if the resource could not be created.
rhi::Image* image_of(const ImageState* state);
rhi::Buffer* buffer_of(const BufferState* state);

/// The list that a callback records to. Weft then assumes nothing about what is bound in it.
rhi::CommandList& list_of(Commands& commands);

/// The resource behind a handle. If the pass did not declare it, the frame fails and the result is null.
rhi::Image* image_of(Commands& commands, Image image, std::source_location where);
rhi::Buffer* buffer_of(Commands& commands, Buffer buffer, std::source_location where);

/// The formats and the sample count of the callback's rendering scope.
Variant variant_of(Commands& commands);

/// Fails the callback's frame.
void fail_frame(Commands& commands, Error error);

/// Gives `record_frame` the user's command buffers.
class ListSource {
 public:
  ListSource() = default;
  ListSource(const ListSource&) = delete;
  ListSource(ListSource&&) = delete;
  ListSource& operator=(const ListSource&) = delete;
  ListSource& operator=(ListSource&&) = delete;
  virtual ~ListSource() = default;

  /// The list for one submission. It is recording already: the runtime calls neither `begin` nor `end`.
  virtual Result<rhi::CommandList*> next(Queue queue) = 0;
  /// Called when that list has all its commands. An error fails the frame.
  virtual Status finish(rhi::CommandList& /*list*/) { return {}; }
};

/// Finishes `frame` like `Frame::submit`, but leaves the submitting to the caller, who must do it in order and before
/// anything else is submitted through Weft. The result is valid until the graph's next frame.
Result<std::span<const rhi::Submission>> record_frame(Frame& frame, ListSource& lists, std::source_location where);

}  // namespace weft::detail
