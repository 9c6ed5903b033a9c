// Declaring passes that run shaders or callbacks.

#include "graph/passes.hpp"

#include "graph/binder.hpp"
#include "graph/targets.hpp"
#include "runtime/graph_state.hpp"

namespace weft {

using detail::Build;
using detail::Command;
using detail::Declaration;
using detail::StoredClear;

namespace {

constexpr PassFlags flags_of(bool async, bool side_effect) {
  static_assert(index_of(PassFlags::async) == 1 && index_of(PassFlags::side_effect) == 2);
  return static_cast<PassFlags>(static_cast<unsigned>(async) + 2 * static_cast<unsigned>(side_effect));
}

/// Declares the uses in `bindings` and fills in the record. Gives the first binding that writes an image, if any.
const Binding* bind_pass(Declaration& frame, Command& command, Bindings bindings, detail::Where where) {
  const Build& build = *command.build;
  detail::Bound bound{&build, command.at<detail::Entry>(sizeof(Command)), command.at<std::byte>(command.constants_at),
                      nullptr, frame.stamp};
  if (build.slots.uniform_bytes != 0) {
    command.uniforms = frame.uniforms.size();
    bound.uniforms = frame.uniforms.append(build.slots.uniform_bytes);
  }
  const Binding* first_written = nullptr;
  for (const Binding& binding : bindings) {
    if (binding.slot.hash == 0) {
      frame.set_use(frame.uses.append(), binding.use);
      continue;
    }
    const detail::SlotTable::Target* target = build.slots.find(binding.slot.hash);
    if (target == nullptr) [[unlikely]] {
      frame.reject(unknown_slot(build, binding), where);
      continue;
    }
    const detail::Misfit misfit = bind(bound, *target, binding, [&](Access access) {
      frame.add_use(binding.use.resource, access, binding.use.range, target->stages);
      if (writes(access) && first_written == nullptr && target->slot->kind == shader::SlotKind::storage_image) {
        first_written = &binding;
      }
      return true;
    });
    if (misfit != detail::Misfit::none) [[unlikely]] {
      frame.reject(misfit_error(frame, misfit, build, *target, binding), where);
    }
  }
  if (!complete(bound)) [[unlikely]] {
    frame.reject(unbound_slots(bound), where);
  }
  return first_written;
}

/// The pipeline's build; or null, and then the pass that was begun has failed and ended.
const Build* build_for(detail::GraphState& graph, const detail::PipelineState* pipeline, detail::Where where) {
  const Build* build = detail::build_on(graph.device.rhi(), pipeline);
  if (build == nullptr) [[unlikely]] {
    graph.declaration.reject(detail::why_no_build(pipeline), where);
    graph.declaration.end_data_pass(PassKind::compute, PassFlags::none, no_index);
  }
  return build;
}

/// One thread for each texel of what `written` binds.
Extent threads_for(Declaration& frame, const Binding* written, detail::Where where) {
  if (written == nullptr) [[unlikely]] {
    frame.reject(ErrorCode::invalid_command, where,
                 "it writes no image that could give its size: add weft::threads(...) or weft::groups(...)");
    return {};
  }
  const ResourceDecl* image = frame.sized(written->use.resource.bits, where);
  if (image == nullptr) [[unlikely]] {
    return {};
  }
  const Range range = written->use.range;
  Extent size = range.first_mip == 0 ? image->shape.size : mip_extent(image->shape.size, range.first_mip);
  if (image->shape.layers > 1) {
    size.depth = resolve(range, image->shape).layer_count;
  }
  return size;
}

detail::StoredRef declare_source(Declaration& frame, const BufferRef& source, Access access) {
  if (source.kind == BufferRef::Kind::declared) {
    frame.add_use(Buffer{source.bits}, access);
  }
  return detail::store(source, frame.stamp);
}

/// Declares what a named binding of a pass with a callback does, without knowing the shaders.
void declare_blind(Declaration& frame, const Use& use) {
  const ResourceDecl* resource = frame.find(use.resource.bits);
  if (use.access != Access::none) {
    frame.set_use(frame.uses.append(), use);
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
  binding.slot.name = {static_cast<const char*>(arena.copy(name.data(), name.size(), 1)), name.size()};
  if (binding.kind == Binding::Kind::value && binding.size > Binding::inline_bytes) {
    binding.object = arena.copy(binding.object, binding.size, 16);
  } else if (binding.kind == Binding::Kind::data) {
    binding.data = static_cast<const Data*>(arena.copy(binding.data, sizeof(Data), alignof(Data)));
  }
  return binding;
}

}  // namespace

void* Frame::add_pass(Name name, PassOptions options, List<Use> uses, const detail::CallbackType& type, Where where) {
  Declaration& frame = graph_->declaration;
  frame.begin_pass(name, where);
  UseDecl* decl = frame.uses.append(uses.size());
  for (const Use& use : uses) {
    frame.set_use(*decl++, use);
  }
  void* room = frame.arena.allocate(type.size, type.alignment);
  frame.end_pass(options.kind, flags_of(options.async, options.side_effect), options.parts) = {type.call, room, nullptr,
                                                                                               0, no_index};
  return room;
}

void* Frame::add_raster(Name name, const Targets& targets, Bindings bindings, const detail::CallbackType& type,
                        Where where) {
  Declaration& frame = graph_->declaration;
  frame.begin_pass(name, where);
  const std::uint32_t index = frame.commands.size();
  Command& command = frame.add_command(Command::Kind::targets, nullptr, 0, detail::clear_count(targets));
  declare_targets(frame, targets, command.at<StoredClear>(command.clears_at), where);

  auto* kept = static_cast<Binding*>(frame.arena.allocate(bindings.size_bytes(), alignof(Binding)));
  std::uint32_t count = 0;
  for (const Binding& binding : bindings) {
    if (binding.slot.hash == 0) {
      frame.set_use(frame.uses.append(), binding.use);
      continue;
    }
    if (binding.kind <= Binding::Kind::use) {
      declare_blind(frame, binding.use);
    }
    ::new (kept + count++) Binding(keep_binding(frame.arena, binding));
  }
  void* room = frame.arena.allocate(type.size, type.alignment);
  frame.end_pass(PassKind::raster, flags_of(false, targets.side_effect), targets.parts) = {type.call, room, kept, count,
                                                                                           index};
  return room;
}

void Frame::destroy_later(void* callback, void (*destroy)(void*)) {
  graph_->declaration.destroy_later(callback, destroy);
}

void Frame::raster(Name name, const Targets& targets, Where where) {
  Declaration& frame = graph_->declaration;
  frame.begin_pass(name, where);
  const std::uint32_t index = frame.commands.size();
  Command& command = frame.add_command(Command::Kind::targets, nullptr, 0, detail::clear_count(targets));
  declare_targets(frame, targets, command.at<StoredClear>(command.clears_at), where);
  frame.end_data_pass(PassKind::raster, flags_of(false, targets.side_effect), index);
}

void Frame::dispatch(Name name, const Kernel& kernel, Bindings bindings, const Work& work, Where where) {
  Declaration& frame = graph_->declaration;
  frame.begin_pass(name, where);
  const Build* build = build_for(*graph_, kernel.state(), where);
  if (build == nullptr) [[unlikely]] {
    return;
  }
  const std::uint32_t index = frame.commands.size();
  Command& command = frame.add_command(work.indirect ? Command::Kind::dispatch_indirect : Command::Kind::dispatch,
                                       build, work.indirect ? sizeof(detail::StoredRef) : sizeof(Extent), 0);
  const Binding* written = bind_pass(frame, command, bindings, where);
  if (work.indirect) {
    *command.at<detail::StoredRef>(command.arguments_at) = declare_source(frame, work.indirect, Access::indirect);
  } else {
    *command.at<Extent>(command.arguments_at) =
        work.groups ? *work.groups
                    : detail::groups_for(*build, work.threads ? *work.threads : threads_for(frame, written, where));
  }
  frame.end_data_pass(PassKind::compute, flags_of(work.async, work.side_effect), index);
}

void detail::add_fullscreen(GraphState& graph, Name name, const PipelineState* pipeline, const ColorTarget& target,
                            Bindings bindings, Where where) {
  Declaration& frame = graph.declaration;
  frame.begin_pass(name, where);
  const Build* build = build_for(graph, pipeline, where);
  if (build == nullptr) [[unlikely]] {
    return;
  }
  const Start start = target.start == Start::keep && build->covers_target ? Start::discard : target.start;
  const std::uint32_t index = frame.commands.size();
  Command& command = frame.add_command(Command::Kind::fullscreen, build, 0, start == Start::clear ? 1 : 0);
  declare_target(frame, target, start, command.at<StoredClear>(command.clears_at), where);
  bind_pass(frame, command, bindings, where);
  frame.end_data_pass(PassKind::raster, PassFlags::none, index);
}

void Frame::fullscreen(Name name, const Pipeline& pipeline, const ColorTarget& target, Bindings bindings, Where where) {
  add_fullscreen(*graph_, name, pipeline.state(), target, bindings, where);
}

void Frame::draw(Name name, const Targets& targets, const Pipeline& pipeline, Bindings bindings, const DrawCall& call,
                 Where where) {
  Declaration& frame = graph_->declaration;
  frame.begin_pass(name, where);
  const Build* build = build_for(*graph_, pipeline.state(), where);
  if (build == nullptr) [[unlikely]] {
    return;
  }
  const std::uint32_t index = frame.commands.size();
  Command& command =
      frame.add_command(Command::Kind::draw, build, sizeof(detail::DrawArguments), detail::clear_count(targets));
  declare_targets(frame, targets, command.at<StoredClear>(command.clears_at), where);
  bind_pass(frame, command, bindings, where);

  auto& arguments = *command.at<detail::DrawArguments>(command.arguments_at);
  arguments.numbers = {call.count, call.instances, call.first, call.vertex_offset, call.first_instance};
  arguments.groups = call.groups;
  arguments.draws = call.draws;
  arguments.index_type = index_of(call.index_type);
  const auto declare = [&](detail::StoredRef& stored, const BufferRef& source, Access access) {
    if (source) {
      stored = declare_source(frame, source, access);
    }
  };
  for (std::uint32_t stream = 0; stream < build->streams; ++stream) {
    declare(arguments.vertices[stream], call.vertices[stream], Access::vertex);
  }
  declare(arguments.indices, call.indices, Access::index);
  declare(arguments.indirect, call.indirect, Access::indirect);
  declare(arguments.draw_count, call.draw_count, Access::indirect);
  frame.end_data_pass(PassKind::raster, flags_of(false, targets.side_effect), index);
}

}  // namespace weft
