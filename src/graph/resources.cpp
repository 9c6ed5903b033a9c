// Declaring a frame's resources.

#include <algorithm>
#include <cmath>

#include "graph/imports.hpp"
#include "runtime/graph_state.hpp"
#include "runtime/window.hpp"

namespace weft {

using detail::Declaration;
using detail::Internals;

namespace {

[[gnu::noinline]] ImageShape relative_shape(Declaration& frame, ImageDesc desc, detail::Where where) {
  const Extent base = frame.shape_of(desc.size.base.bits, where).size;
  // A scale such as 0.1f lies a little above its decimal, which must not add a texel. One that is not positive gives
  // 0, which the planner refuses.
  const auto scaled = [scale = double{desc.size.scale}](std::uint32_t texels) {
    const double exact = std::min(texels * scale * (1 - 2e-7), 4e9);
    return scale > 0 ? static_cast<std::uint32_t>(std::ceil(exact)) : 0;
  };
  desc.size.width = scaled(base.width);
  desc.size.height = scaled(base.height);
  return detail::shape_from(desc);
}

inline ImageShape shape_in(Declaration& frame, const ImageDesc& desc, detail::Where where) {
  return desc.size.base ? relative_shape(frame, desc, where) : detail::shape_from(desc);
}

/// Whether `desc` is its own shape, with nothing to work out.
bool is_plain(const ImageDesc& desc) {
  return !desc.size.base && desc.size.depth == 1 && (desc.mips | desc.samples) <= 0xFFFF;
}

[[gnu::noinline]] Image add_any_image(Declaration& frame, Name name, const ImageDesc& desc, detail::Where where) {
  return {frame.add_resource(name, where, {.shape = shape_in(frame, desc, where)})};
}

void fulfil_placeholder(Declaration& frame, std::uint64_t placeholder, std::uint64_t actual, detail::Where where) {
  ResourceDecl* resource = frame.find(placeholder);
  if (resource == nullptr || frame.find(actual) == nullptr) {
    frame.reject(ErrorCode::invalid_handle, where, "a handle given to fulfil is empty, or belongs to another frame");
  } else if (!any(resource->flags, ResourceFlags::placeholder)) {
    frame.reject_resource(placeholder, make_error(ErrorCode::invalid_call, "is not a placeholder"), where);
  } else if (resource->target.bits != ResourceDecl::unfulfilled.bits) {
    frame.reject_resource(placeholder, make_error(ErrorCode::invalid_call, "is fulfilled twice"), where);
  } else {
    frame.fulfil(Version{placeholder}.resource(), {actual ^ frame.stamp()});
  }
}

/// Rules out writes beyond the handle's version. Gives the resource, behind any placeholders, or `no_index`.
std::uint32_t finalise(Declaration& frame, std::uint64_t handle, detail::Where where) {
  const ResourceDecl* named = frame.sized(handle, where);
  if (named == nullptr) {
    return no_index;
  }
  Version version{handle ^ frame.stamp()};
  for (std::uint32_t hops = 0; hops < frame.resources.size(); ++hops) {
    const Version target = frame.resources[version.resource()].target;
    if (target.foreign()) {
      break;
    }
    version = Version::of(target.resource(), target.number() + version.number());
  }
  frame.resources[version.resource()].final_version = version.number();
  return version.resource();
}

}  // namespace

Image Frame::image(Name name, const ImageDesc& desc, Where where) {
  Declaration& frame = graph_->declaration;
  if (name.needs_copy || !frame.has_room_for_resource() || !is_plain(desc)) [[unlikely]] {
    return add_any_image(frame, name, desc, where);
  }
  const ImageShape shape{{desc.size.width, desc.size.height, 1},   desc.mips,   desc.layers,
                         static_cast<std::uint16_t>(desc.samples), desc.format, desc.kind};
  return {frame.put_resource(name, where, {.shape = shape})};
}

Buffer Frame::buffer(Name name, std::uint64_t bytes, Where where) {
  Declaration& frame = graph_->declaration;
  if (name.needs_copy || !frame.has_room_for_resource()) [[unlikely]] {
    return {frame.add_resource(name, where, {.bytes = bytes, .kind = ResourceKind::buffer})};
  }
  return {frame.put_resource(name, where, {.bytes = bytes, .kind = ResourceKind::buffer})};
}

Image Frame::import(const LastingImage& image, const ImportOptions& options, Where where) {
  return {detail::import(*graph_, image.state(), options, where)};
}

Buffer Frame::import(const LastingBuffer& buffer, const ImportOptions& options, Where where) {
  return {detail::import(*graph_, buffer.state(), options, where)};
}

Image Frame::acquire(const Window& window, Where where) {
  Declaration& frame = graph_->declaration;
  if (!open_) [[unlikely]] {
    detail::reject_late(frame, where);
    return {};
  }
  frame.repeatable = false;
  detail::WindowState* state = window.state();
  const Result<rhi::Image*> acquired =
      state != nullptr ? state->acquire(graph_->device) : fail(ErrorCode::invalid_handle, "the window is empty");
  if (!acquired) {
    frame.reject(acquired.error(), where);
    return image("screen", {.format = Format::rgba8_srgb}, where);
  }
  frame.windows.push_back(Internals::shared(window));
  if (*acquired == nullptr) {
    // Nothing reads this stand-in, so whatever draws to it is culled.
    return {frame.add_resource("screen", where, {.shape = state->last_shape()})};
  }
  if (const std::uint32_t known = frame.find_import(**acquired); known != no_index) {
    return {frame.latest(known)};
  }
  if (state->offscreen()) {
    const Image screen = import(state->offscreen(), {}, where);
    frame.find(screen.bits)->flags |= ResourceFlags::starts_empty;
    return screen;
  }
  frame.add_import({.resource = frame.resources.size(), .object = *acquired, .window = state});
  return {
      frame.add_resource("screen", where,
                         {.shape = (*acquired)->desc().shape,
                          .allowed = (*acquired)->desc().usage,
                          .exit = Access::present,
                          .flags = ResourceFlags::imported | ResourceFlags::starts_empty | ResourceFlags::acquired})};
}

void Frame::present(Image screen, Where where) {
  Declaration& frame = graph_->declaration;
  const std::uint32_t resource = finalise(frame, screen.bits, where);
  if (resource == no_index) {
    return;
  }
  const bool shown = std::ranges::any_of(frame.windows, [&](const auto& window) {
    return window->minimised() || frame.find_import(*window->current()) == resource;
  });
  if (!shown) {
    frame.reject_resource(screen.bits, make_error(ErrorCode::invalid_call, "is presented, but no window gave it"),
                          where);
  }
}

HistoryImages Frame::history(Name name, History& history, const ImageDesc& desc, Where where) {
  Declaration& frame = graph_->declaration;
  if (!open_) [[unlikely]] {
    detail::reject_late(frame, where);
    return {};
  }
  frame.repeatable = false;
  std::shared_ptr<detail::HistoryState>& state = Internals::shared(history);
  if (!state) {
    state = std::make_shared<detail::HistoryState>();
  }
  if (std::ranges::find(frame.histories, state, &detail::HistoryUse::state) != frame.histories.end()) {
    frame.reject(ErrorCode::invalid_call, where, "history '{}' is used twice in one frame; give each use its own",
                 std::string_view(name.text, name.size));
  }
  const ImageShape shape = shape_in(frame, desc, where);
  const bool left_out = state->graph == graph_->id() && state->frame != graph_->stats.frames;
  bool valid = state->valid && !left_out;
  // A history that is new or was reset has no graph. It gets one here, so that submitting can tell a later reset.
  state->graph = state->graph != 0 ? state->graph : graph_->id();
  detail::HistoryUse& use = frame.histories.emplace_back(detail::HistoryUse{state, state->images});
  for (LastingImage& image : use.images) {
    if (!usable(image.state()) || image.shape() != shape || &image.state()->object->owner() != &graph_->device.rhi()) {
      image = graph_->device.make_image(name, shape, Usage::none, where);
      valid = false;
    }
  }

  const HistoryImages images{import(use.images[0], {}, where), import(use.images[1], {}, where), valid};
  frame.find(images.previous.bits)->final_version = 0;
  frame.find(images.current.bits)->flags |= ResourceFlags::starts_empty | ResourceFlags::discarded;
  use.current = Version{images.current.bits}.resource();
  return images;
}

void Frame::keep(Image current, Where where) {
  Declaration& frame = graph_->declaration;
  const std::uint32_t resource = finalise(frame, current.bits, where);
  const auto use = std::ranges::find(frame.histories, resource, &detail::HistoryUse::current);
  if (use == frame.histories.end()) {
    frame.reject_resource(
        current.bits, make_error(ErrorCode::invalid_call, "is kept, but is not the current image of a history"), where);
    return;
  }
  ResourceDecl& decl = frame.resources[resource];
  if (decl.final_version == 0) {
    frame.reject_resource(current.bits, make_error(ErrorCode::read_of_nothing, "is kept before any pass wrote it"),
                          where);
  }
  decl.flags = without(decl.flags, ResourceFlags::discarded);
  use->kept = true;
}

Image Frame::image_placeholder(Name name, const ImageDesc& desc, Where where) {
  const Image placeholder = image(name, desc, where);
  graph_->declaration.resources.items().back().flags = ResourceFlags::placeholder;
  return placeholder;
}

Buffer Frame::buffer_placeholder(Name name, Where where) {
  const Buffer placeholder = buffer(name, 0, where);
  graph_->declaration.resources.items().back().flags = ResourceFlags::placeholder;
  return placeholder;
}

void Frame::fulfil(Image placeholder, Image actual, Where where) {
  fulfil_placeholder(graph_->declaration, placeholder.bits, actual.bits, where);
}

void Frame::fulfil(Buffer placeholder, Buffer actual, Where where) {
  fulfil_placeholder(graph_->declaration, placeholder.bits, actual.bits, where);
}

ImageDesc Frame::describe(Image image, Where where) {
  const ImageShape shape = graph_->declaration.shape_of(image.bits, where);
  return {shape.format,  {shape.size.width, shape.size.height, shape.size.depth},
          shape.mips,    shape.layers,
          shape.samples, shape.kind};
}

std::uint64_t Frame::bytes(Buffer buffer, Where where) {
  const ResourceDecl* resource = graph_->declaration.sized(buffer.bits, where);
  return resource != nullptr ? resource->bytes : 0;
}

Data Frame::allocate(std::uint64_t bytes) {
  Declaration& frame = graph_->declaration;
  frame.repeatable = false;
  if (frame.error || !open_) {
    return {};
  }
  const Result<detail::Ring::Piece> piece = graph_->slot().data.allocate(bytes);
  if (!piece) {
    frame.reject(piece.error(), {});
    return {};
  }
  return {{piece->memory, bytes}, piece->buffer, piece->offset, frame.stamp()};
}

Data Frame::data(Bytes bytes) {
  const Data room = allocate(bytes.size());
  if (!room.bytes.empty()) {
    std::memcpy(room.bytes.data(), bytes.data(), bytes.size());
  }
  return room;
}

Frame::Group Frame::group(Name name, Where where) {
  Declaration& frame = graph_->declaration;
  frame.group_labels.append() = frame.label(frame.keep(name), where);
  frame.group = frame.group_labels.size() - 1;
  return {*graph_, frame.stamp()};
}

Frame::Group::~Group() {
  Declaration& frame = graph_->declaration;
  if (frame.stamp() == stamp_ && frame.group != Label::no_group) {
    frame.group = frame.group_labels[frame.group].group;
  }
}

Structure Frame::structure() const { return graph_->declaration.structure(); }

Error detail::reject_late(Declaration& frame, Where where) {
  Error error = make_error(ErrorCode::invalid_call,
                           "something is declared in a frame that has ended, or was begun while another was open");
  frame.reject(error, where);
  error.where = where;
  return error;
}

std::uint64_t detail::import(GraphState& graph, ResourceState* state, const ImportOptions& options, Where where) {
  Declaration& frame = graph.declaration;
  if (!usable(state) || &state->object->owner() != &graph.device.rhi()) [[unlikely]] {
    frame.reject(usable(state) ? on_another_device(*state) : why_unusable(state), where);
    return frame.add_resource("(failed)", where, {.shape = {.format = Format::rgba8_unorm}});
  }
  if (const std::uint32_t known = frame.find_import(state->resource()); known != no_index) {
    return frame.latest(known);
  }
  frame.add_import({frame.resources.size(), &state->resource(), state, nullptr, options.entry});
  // The name is copied, since the resource may be gone while tools still look at the frame.
  const std::uint64_t handle = frame.add_resource(state->name, where, state->decl);
  ResourceDecl& decl = frame.resources.items().back();
  if (options.entry && options.entry->access == Access::none) {
    decl.flags |= ResourceFlags::starts_empty;
  }
  if (options.exit) {
    decl.exit = options.exit->access;
    decl.exit_stages = options.exit->stages;
  }
  if (options.manual) {
    decl.flags |= ResourceFlags::manual;
  }
  return handle;
}

}  // namespace weft
