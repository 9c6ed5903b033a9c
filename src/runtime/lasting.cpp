// Resources that outlive a frame: making them, and their public owners.

#include "base/failure.hpp"
#include "graph/declaration.hpp"
#include "graph/regions.hpp"
#include "runtime/graph_state.hpp"
#include "runtime/native.hpp"
#include "runtime/ring.hpp"
#include "runtime/uploader.hpp"

namespace weft {

using detail::buffer_reads;
using detail::BufferState;
using detail::DeviceState;
using detail::ImageState;
using detail::Internals;

namespace {

ResourceFlags import_flags(bool shared) {
  return shared ? ResourceFlags::imported : ResourceFlags::imported | ResourceFlags::exclusive;
}

ResourceDecl import_decl(const rhi::Image& image) {
  return {.shape = image.desc().shape, .allowed = image.desc().usage, .flags = import_flags(image.desc().shared)};
}

ResourceDecl import_decl(const rhi::Buffer& buffer) {
  return {.bytes = buffer.desc().bytes,
          .allowed = buffer.desc().usage,
          .kind = ResourceKind::buffer,
          .flags = import_flags(buffer.desc().shared)};
}

template <class State, class Object>
std::shared_ptr<State> adopt(DeviceState& device, Name name, Result<std::unique_ptr<Object>> made,
                             std::source_location where) {
  auto state = std::make_unique<State>();
  state->name.assign(name.text, name.size);
  if (made) {
    state->decl = import_decl(**made);
    state->object = std::move(*made);
    if (device.rhi().traits().debug_names) {
      device.rhi().set_name(*state->object, state->name);
    }
  } else {
    Error error = std::move(made.error());
    error.resource = state->name;
    error.message = fmt::format("'{}' could not be created: {}", state->name, error.message);
    error.where = where;
    state->fail(std::move(error));
  }
  return device.share(std::move(state));
}

Status check(const ResourceDecl& resource) {
  return check_resource(resource).map_error([](Error error) {
    error.message.insert(0, "it ");
    return error;
  });
}

Result<std::unique_ptr<rhi::Image>> create_image(rhi::Device& device, const rhi::ImageDesc& desc) {
  WEFT_TRY(check({.shape = desc.shape}));
  const FormatSupport support = device.support(desc.shape.format);
  if (!contains(support.usage, desc.usage) || (desc.shape.samples > 1 && (support.samples & desc.shape.samples) == 0) ||
      device.model()->footprint({.shape = desc.shape}, desc.usage, desc.shared).bytes == 0) {
    return fail(ErrorCode::unsupported, "the device has no {} image of {}x{}x{} with {} samples for that use",
                info(desc.shape.format).name, desc.shape.size.width, desc.shape.size.height, desc.shape.size.depth,
                desc.shape.samples);
  }
  return device.create_image(desc, {});
}

std::shared_ptr<BufferState> make_buffer(DeviceState& device, Name name, std::uint64_t bytes, Usage usage,
                                         std::source_location where) {
  const auto create = [&] {
    return device.rhi().create_buffer({align_up<std::uint64_t>(bytes, 4), usage | Usage::copy_dst, true}, {});
  };
  auto state =
      adopt<BufferState>(device, name, check({.bytes = bytes, .kind = ResourceKind::buffer}).and_then(create), where);
  state->decl.bytes = bytes;
  return state;
}

std::uint64_t mips_bytes(const ImageShape& shape, std::uint32_t mips) {
  std::uint64_t bytes = 0;
  for (std::uint32_t level = 0; level < mips; ++level) {
    bytes += detail::mip_rows(shape, level, 1).packed_bytes();
  }
  return bytes;
}

/// How many mips `bytes` of texels are for: all, or just the first.
Result<std::uint32_t> given_mips(const rhi::Device& device, const ImageShape& shape, std::uint64_t bytes) {
  WEFT_TRY(check({.shape = shape}));
  if (shape.samples != 1) {
    return fail(ErrorCode::invalid_resource, "a texture cannot be multisampled");
  }
  const std::uint64_t all = mips_bytes(shape, shape.mips);
  if (bytes == all) {
    return shape.mips;
  }
  if (const std::uint64_t first = mips_bytes(shape, 1); bytes != first) {
    return fail(ErrorCode::invalid_resource, "it takes {} bytes of {}{}, but was given {}", all,
                info(shape.format).name, first != all ? fmt::format(", or {} for its first mip alone", first) : "",
                bytes);
  }
  if (info(shape.format).scalar != Scalar::floating || !any(device.support(shape.format).usage, Usage::color)) {
    return fail(ErrorCode::unsupported, "mips cannot be generated for {}; give them all", info(shape.format).name);
  }
  return 1;
}

Status absolute(const ImageDesc& desc) {
  return desc.size.base ? fail(ErrorCode::invalid_resource, "its size is relative to an image of one frame") : Status{};
}

/// Every usage that an image of this shape can have.
Usage widest_usage(const rhi::Device& device, const ImageShape& shape) {
  const Usage of_images = Usage::sampled | Usage::storage | Usage::color | Usage::depth | Usage::copy_src;
  Usage usage = device.support(shape.format).usage & of_images;
  if (shape.kind == ImageKind::volume) {
    usage = without(usage, Usage::color | Usage::depth);
  }
  return shape.samples > 1 ? without(usage, Usage::storage) : usage;
}

void fill_with_zeros(detail::Uploader& uploader, const std::shared_ptr<ImageState>& state, const ImportOptions& left) {
  const ImageShape& shape = state->decl.shape;
  if (info(shape.format).block_size > 1) {
    // No API clears compressed images.
    uploader.fill(state, std::vector<std::byte>(mips_bytes(shape, shape.mips)));
    return;
  }
  const auto clear = [depth = info(shape.format).depth](Frame& frame, std::uint64_t handle) {
    Image image{handle};
    if (depth) {
      frame.clear("zero", image, ClearDepth{}, {}, {});
    } else {
      frame.clear("zero", image, ClearColor{}, {}, {});
    }
  };
  uploader.fill(state, {}, clear, left);
}

/// Later frames read a static buffer without declaring it, so this has the barrier for every way of reading placed.
void publish(Frame& frame, std::uint64_t handle) {
  const Buffer filled{handle};
  const auto read = [&](PassKind kind, List<Use> uses) {
    frame.pass("publish", {.kind = kind, .side_effect = true}, uses, [](Commands&) {}, {});
  };
  read(
      PassKind::raster,
      {vertices(filled), indices(filled), indirect(filled), {filled, Access::uniform}, {filled, Access::storage_read}});
  read(PassKind::compute, {{filled, Access::uniform}, {filled, Access::storage_read}});
  read(PassKind::copy, {{filled, Access::copy_src}});
}

}  // namespace

Error detail::why_unusable(const ObjectState* state) {
  return state != nullptr ? state->error : make_error(ErrorCode::invalid_handle, "the resource is empty");
}

Error detail::on_another_device(const ResourceState& state) {
  Error error = make_error(ErrorCode::invalid_handle, "'{}' belongs to another device", state.name);
  error.resource = state.name;
  return error;
}

LastingImage DeviceState::make_image(Name name, const ImageShape& shape, Usage usage, std::source_location where,
                                     const ImportOptions& left) {
  usage = (usage == Usage::none ? widest_usage(*rhi_, shape) : usage) | Usage::copy_dst;
  const auto state = adopt<ImageState>(*this, name, create_image(*rhi_, {shape, usage}), where);
  if (usable(state.get())) {
    fill_with_zeros(*uploader_, state, left);
  }
  return Internals::own<LastingImage>(state);
}

LastingImage Gpu::image(Name name, const ImageDesc& desc, Usage usage, Where where) const {
  if (const Status status = absolute(desc); !status) {
    return Internals::own<LastingImage>(adopt<ImageState, rhi::Image>(*device_, name, Failure(status.error()), where));
  }
  return device_->make_image(name, detail::shape_from(desc), usage, where);
}

LastingBuffer Gpu::buffer(Name name, std::uint64_t bytes, Where where) const {
  const auto state = make_buffer(*device_, name, bytes, buffer_reads, where);
  if (usable(state.get())) {
    device_->uploader().fill(state, {}, [](Frame& frame, std::uint64_t handle) {
      Buffer buffer{handle};
      frame.clear("zero", buffer, 0, {});
    });
  }
  return Internals::own<LastingBuffer>(state);
}

LastingBuffer Gpu::buffer(Name name, Bytes contents, Where where) const {
  const auto state = make_buffer(*device_, name, contents.size(), buffer_reads, where);
  if (usable(state.get())) {
    device_->uploader().fill(state, contents);
  }
  return Internals::own<LastingBuffer>(state);
}

StaticBuffer Gpu::static_buffer(Name name, Bytes contents, Where where) const {
  const auto state = make_buffer(*device_, name, contents.size(), buffer_reads, where);
  if (usable(state.get())) {
    device_->uploader().fill(state, contents, publish);
  }
  return Internals::own<StaticBuffer>(state);
}

Texture Gpu::texture(Name name, const ImageDesc& desc, Bytes texels, Where where) const {
  const ImageShape shape = detail::shape_from(desc);
  const Result<std::uint32_t> given =
      absolute(desc).and_then([&] { return given_mips(device_->rhi(), shape, texels.size()); });
  const auto create = [&](std::uint32_t mips) {
    const bool drawn_to = mips < shape.mips && shape.kind != ImageKind::volume;
    const Usage usage = Usage::sampled | Usage::copy_dst | (drawn_to ? Usage::color : Usage::none);
    return create_image(device_->rhi(), {shape, usage, true});
  };
  const auto state = adopt<ImageState>(*device_, name, given.and_then(create), where);
  if (usable(state.get())) {
    const auto finish = [generates = *given < shape.mips](Frame& frame, std::uint64_t handle) {
      Image image{handle};
      if (generates) {
        frame.generate_mips("mips", image, {});
      }
    };
    device_->uploader().fill(state, texels, finish, {.exit = State{Access::sampled}});
  }
  return Internals::own<Texture>(state);
}

LastingImage detail::wrap_image(const Gpu& gpu, Name name, Result<std::unique_ptr<rhi::Image>> image) {
  return Internals::own<LastingImage>(adopt<ImageState>(*Internals::device(gpu), name, std::move(image), {}));
}

LastingBuffer detail::wrap_buffer(const Gpu& gpu, Name name, Result<std::unique_ptr<rhi::Buffer>> buffer) {
  return Internals::own<LastingBuffer>(adopt<BufferState>(*Internals::device(gpu), name, std::move(buffer), {}));
}

rhi::Image* detail::image_of(const ImageState* state) {
  return usable(state) ? static_cast<rhi::Image*>(state->object.get()) : nullptr;
}

rhi::Buffer* detail::buffer_of(const BufferState* state) {
  return usable(state) ? static_cast<rhi::Buffer*>(state->object.get()) : nullptr;
}

Status LastingImage::status() const { return status_of(state()); }
Status LastingBuffer::status() const { return status_of(state()); }
Status Texture::status() const { return status_of(state()); }
Status StaticBuffer::status() const { return status_of(state()); }

ImageShape LastingImage::shape() const { return *this ? state()->decl.shape : ImageShape{}; }
ImageShape Texture::shape() const { return *this ? state()->decl.shape : ImageShape{}; }
std::uint64_t LastingBuffer::bytes() const { return *this ? state()->decl.bytes : 0; }
std::uint64_t StaticBuffer::bytes() const { return *this ? state()->decl.bytes : 0; }

void History::reset() {
  if (*this) {
    state()->valid = false;
    // This tells a frame that is being declared with it not to make it valid again.
    state()->graph = 0;
  }
}

}  // namespace weft
