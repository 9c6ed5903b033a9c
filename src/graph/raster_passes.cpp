// Declaring raster passes that have a callback, or nothing to draw.

#include "graph/targets.hpp"
#include "runtime/graph_state.hpp"

namespace weft {

using detail::Command;
using detail::Declaration;
using detail::StoredClear;

namespace {

/// Declares what a named binding of a pass with a callback does, without knowing the shaders.
void declare_blind(Declaration& frame, const Use& use) {
  const ResourceDecl* resource = frame.find(use.resource.bits);
  if (use.access != Access::none) {
    frame.add_use(use);
  } else if (resource == nullptr || resource->kind == ResourceKind::image) {
    frame.add_use(use.resource, Access::sampled, use.range, use.stages);
  } else {
    const bool uniform = resource->allowed == Usage::none || any(resource->allowed, Usage::uniform);
    if (uniform) {
      frame.add_use(use.resource, Access::uniform, use.range, use.stages);
    }
    if (resource->allowed == Usage::none || any(resource->allowed, Usage::storage) || !uniform) {
      frame.add_use(use.resource, Access::storage_read, use.range, use.stages);
    }
  }
}

/// A copy of `binding` that refers to nothing of the caller's.
Binding keep_binding(detail::Arena& arena, Binding binding) {
  const std::string_view name = binding.slot.name;
  binding.slot.name = {static_cast<const char*>(arena.copy(name.data(), name.size())), name.size()};
  if (binding.kind == Binding::Kind::value && binding.size > Binding::inline_bytes) {
    binding.object = arena.copy(binding.object, binding.size);
  } else if (binding.kind == Binding::Kind::data) {
    binding.data = static_cast<const Data*>(arena.copy(binding.data, sizeof(Data)));
  }
  return binding;
}

}  // namespace

void Frame::add_raster(Name name, const Targets& targets, Bindings bindings, detail::PassBody body, Where where) {
  using Kept = std::span<const Binding>;
  Declaration& frame = graph_->declaration;
  frame.begin_pass(name, stamp_, where);
  Command& command = frame.add_command(Command::Kind::callback, {sizeof(Kept), detail::clear_count(targets)});
  declare_targets(frame, targets, command.at<StoredClear>(command.clears_at), where);

  auto* kept = static_cast<Binding*>(frame.arena.allocate(bindings.size_bytes()));
  std::size_t count = 0;
  for (const Binding& binding : bindings) {
    if (binding.slot.hash == 0) {
      frame.add_use(binding.use);
      continue;
    }
    if (binding.kind <= Binding::Kind::use) {
      declare_blind(frame, binding.use);
    }
    ::new (kept + count++) Binding(keep_binding(frame.arena, binding));
  }
  *command.at<Kept>(command.arguments_at) = {kept, count};
  body.command = frame.place_of(&command);
  frame.end_pass(PassKind::raster, detail::pass_flags(false, targets.side_effect), targets.parts, body);
}

void Frame::destroy_later(void* callback, void (*destroy)(void*)) {
  graph_->declaration.destroy_later(callback, destroy);
}

void Frame::raster(Name name, const Targets& targets, Where where) {
  Declaration& frame = graph_->declaration;
  frame.begin_pass(name, stamp_, where);
  Command& command = frame.add_command(Command::Kind::targets, {0, detail::clear_count(targets)});
  declare_targets(frame, targets, command.at<StoredClear>(command.clears_at), where);
  frame.end_data_pass(PassKind::raster, detail::pass_flags(false, targets.side_effect), &command);
}

}  // namespace weft
