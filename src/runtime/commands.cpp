// The public faces of the encoder. Those called for each draw stand beside their work, which is inlined into them.

#include "graph/targets.hpp"
#include "runtime/encoder.hpp"
#include "runtime/internals.hpp"
#include "runtime/native.hpp"

namespace weft {

void Commands::pipeline(const Kernel& kernel, Where where) { encoder_->use_kernel(kernel.state(), where); }

void Commands::bind_any(Bindings bindings, Where where) { encoder_->bind(bindings, where); }

void Commands::dispatch(const Work& work, Where where) { encoder_->dispatch(work, where); }

void Commands::copy(BufferRef source, Buffer target, BufferCopy part, Where where) {
  encoder_->copy_buffer(source, target, part, where);
}

void Commands::copy(Image source, Image target, const Region& from, const Region& to, Where where) {
  encoder_->copy_image(source, target, from, to, where);
}

void Commands::copy(BufferRef source, Image target, const Region& to, std::uint32_t row_bytes, Where where) {
  encoder_->copy_to_image(source, target, to, row_bytes, where);
}

void Commands::copy(Image source, Buffer target, const Region& from, std::uint64_t offset, std::uint32_t row_bytes,
                    Where where) {
  encoder_->copy_to_buffer(source, {target, offset}, from, row_bytes, where);
}

void Commands::clear(Buffer target, std::uint32_t value, Where where) { encoder_->clear_buffer(target, value, where); }

void Commands::clear(Image target, ClearColor color, Range range, Where where) {
  encoder_->clear_image(target, detail::store(color), false, range, where);
}

void Commands::clear(Image target, ClearDepth depth, Range range, Where where) {
  encoder_->clear_image(target, detail::store(depth), true, range, where);
}

void Commands::fail(std::string_view reason, Where where) {
  encoder_->fail(ErrorCode::callback_failed, where, "{}", reason);
}

std::uint32_t Commands::part() const { return encoder_->part(); }

std::uint32_t Commands::parts() const { return encoder_->parts(); }

void Draw::pipeline(const Pipeline& pipeline, Fill fill, Where where) {
  encoder().use_pipeline(pipeline.state(), fill, where);
}

void Draw::geometry(List<BufferRef> vertices, const BufferRef& indices, IndexType index_type, Where where) {
  encoder().geometry(vertices, indices, index_type, where);
}

void Draw::viewport(Rect area, float min_depth, float max_depth) { encoder().viewport(area, min_depth, max_depth); }

void Draw::scissor(Rect area) { encoder().scissor(area); }

void Draw::stencil_reference(std::uint8_t value) { encoder().stencil_reference(value); }

Extent Draw::size() const { return encoder().size(); }

namespace detail {

rhi::CommandList& list_of(Commands& commands) { return Internals::encoder(commands).native_list(); }

rhi::Image* image_of(Commands& commands, Image image, Where where) {
  return static_cast<rhi::Image*>(
      Internals::encoder(commands).declared(image.bits, ResourceKind::image, Access::none, {}, where));
}

rhi::Buffer* buffer_of(Commands& commands, Buffer buffer, Where where) {
  return static_cast<rhi::Buffer*>(
      Internals::encoder(commands).declared(buffer.bits, ResourceKind::buffer, Access::none, {}, where));
}

Variant variant_of(Commands& commands) { return Internals::encoder(commands).variant(); }

void fail_frame(Commands& commands, Error error) {
  const Where where = std::exchange(error.where, {});
  Internals::encoder(commands).fail(std::move(error), where);
}

}  // namespace detail
}  // namespace weft
