// Declaring passes that run shaders or callbacks.

#include "graph/passes.hpp"

#include "graph/binder.hpp"
#include "graph/targets.hpp"
#include "runtime/graph_state.hpp"

namespace weft {

using detail::Build;
using detail::Command;
using detail::Declaration;
using detail::SlotTable;
using detail::StoredClear;
using detail::UseTail;

namespace {

/// Binds or declares any one thing, or fails the frame. Gives what that adds to the mask.
[[gnu::noinline]] SlotTable::Mask bind_any(Declaration& frame, Command& command, const Binding& binding) {
  if (binding.slot.hash == 0) {
    frame.add_use(binding.use);
    return {};
  }
  const Build& build = *command.build;
  const SlotTable::Target* target = build.slots.find(binding.slot.hash);
  if (target == nullptr) {
    frame.reject(unknown_slot(build, binding), {});
    return {};
  }
  const detail::Bound bound{&build, command.at<detail::Entry>(sizeof(Command)),
                            command.at<std::byte>(command.constants_at),
                            frame.uniforms.items().data() + command.uniforms, frame.stamp()};
  if (binding.kind <= Binding::Kind::use && resource_fits(*target, UseTail(binding.use))) {
    bound.entries[target->entry].kind = detail::Entry::Kind::use;
    bound.entries[target->entry].index = frame.uses.size();
    frame.put_use(frame.uses.append(), binding.use.resource, use_of(*target, UseTail(binding.use)));
  } else if (binding.kind == Binding::Kind::value && value_fits(*target, binding, bound.entries)) {
    bind_value(*target, binding, bound.constants, bound.uniforms);
  } else if (const detail::Misfit misfit = bind_other(bound, *target, binding); misfit != detail::Misfit::none) {
    frame.reject(misfit_error(frame, misfit, build, *target, binding), {});
  }
  return bound_by(*target, binding);
}

/// Binds resources and small push constants, which are nearly all bindings, and gives the first that is anything
/// else. It calls nothing, so its values stay in registers.
[[gnu::noinline]] const Binding* bind_usual(Declaration& frame, Command& command, const Binding* binding,
                                            const Binding* end, SlotTable::Mask& bound) {
  const SlotTable::Finder slots = command.build->slots.finder();
  std::uint32_t next = frame.uses.size();
  for (; binding != end; ++binding) {
    const SlotTable::Target& target = slots.home(binding->slot.hash);
    if (target.hash != binding->slot.hash) [[unlikely]] {
      break;
    }
    if (binding->kind <= Binding::Kind::use) {
      const UseTail said(binding->use);
      if (said.bits == 0 ? target.use_bits == 0 : !resource_fits(target, said)) [[unlikely]] {
        break;
      }
      detail::Entry& entry = command.at<detail::Entry>(sizeof(Command))[target.entry];
      entry.index = next++;
      entry.kind = detail::Entry::Kind::use;
      frame.put_use(*frame.uses.take(1), binding->use.resource,
                    said.bits == 0 ? UseTail(target.use_bits) : use_of(target, said));
    } else if (small_constant_fits(target, *binding)) {
      detail::copy_small(command.at<std::byte>(command.constants_at + target.offset), *binding);
    } else {
      break;
    }
    bound.add(target.binds);
  }
  return binding;
}

/// Declares the uses in `bindings`, and fills in the record.
[[gnu::always_inline]] inline void bind_pass(Declaration& frame, Command& command, const Build& build,
                                             Bindings bindings) {
  if (build.slots.uniform_bytes != 0) {
    command.uniforms = frame.uniforms.size();
    frame.uniforms.append(build.slots.uniform_bytes);
  }
  frame.uses.reserve(bindings.size());
  SlotTable::Mask bound;
  const Binding* next = bindings.data();
  const Binding* end = next + bindings.size();
  while ((next = bind_usual(frame, command, next, end, bound)) != end) {
    bound.add(bind_any(frame, command, *next++));
  }
  if (!complete(build, bound)) [[unlikely]] {
    frame.reject(unbound_slots(build, bound), {});
  }
}

/// Fails and ends a pass whose pipeline has no build.
[[gnu::cold]] void give_up(Declaration& frame, const detail::PipelineState* pipeline, detail::Where where) {
  frame.reject(detail::why_no_build(pipeline), where);
  frame.end_data_pass(PassKind::compute, PassFlags::none, nullptr);
}

/// The pipeline's build; or null, and then the pass that was begun has failed and ended.
[[gnu::always_inline]] inline const Build* build_for(detail::GraphState& graph, const detail::PipelineState* pipeline,
                                                     detail::Where where) {
  const Build* build = detail::build_on(graph.device.rhi(), pipeline);
  if (build == nullptr) [[unlikely]] {
    give_up(graph.declaration, pipeline, where);
  }
  return build;
}

/// The first binding that writes an image, or null.
const Binding* first_written(const Build& build, Bindings bindings) {
  for (const Binding& binding : bindings) {
    const bool named_resource = binding.kind <= Binding::Kind::use && binding.slot.hash != 0;
    const SlotTable::Target* target = named_resource ? build.slots.find(binding.slot.hash) : nullptr;
    if (target != nullptr && writes(target->access) && target->slot->kind == shader::SlotKind::storage_image) {
      return &binding;
    }
  }
  return nullptr;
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

[[gnu::always_inline]] inline detail::StoredRef declare_source(Declaration& frame, const BufferRef& source,
                                                               Access access) {
  if (source.kind != BufferRef::Kind::declared) {
    return detail::store(source, frame.stamp());
  }
  frame.add_use(Buffer{source.bits}, access);
  return {.kind = index_of(source.kind), .bits = source.bits ^ frame.stamp(), .offset = source.offset};
}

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
  Command& command = frame.add_command(Command::Kind::callback, nullptr, sizeof(Kept), detail::clear_count(targets));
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
  Command& command = frame.add_command(Command::Kind::targets, nullptr, 0, detail::clear_count(targets));
  declare_targets(frame, targets, command.at<StoredClear>(command.clears_at), where);
  frame.end_data_pass(PassKind::raster, detail::pass_flags(false, targets.side_effect), &command);
}

void Frame::dispatch(Name name, const Kernel& kernel, Bindings bindings, const Work& work, Where where) {
  Declaration& frame = graph_->declaration;
  frame.begin_pass(name, stamp_, where);
  const Build* build = build_for(*graph_, kernel.state(), where);
  if (build == nullptr) [[unlikely]] {
    return;
  }
  Command& command =
      frame.add_command(work.indirect ? Command::Kind::dispatch_indirect : Command::Kind::dispatch, build,
                        work.indirect ? sizeof(detail::StoredRef) : align_up<std::size_t>(sizeof(Extent), 8), 0);
  bind_pass(frame, command, *build, bindings);
  if (work.indirect) {
    *command.at<detail::StoredRef>(command.arguments_at) = declare_source(frame, work.indirect, Access::indirect);
  } else {
    *command.at<Extent>(command.arguments_at) =
        work.groups
            ? *work.groups
            : detail::groups_for(
                  *build, work.threads ? *work.threads : threads_for(frame, first_written(*build, bindings), where));
  }
  frame.end_data_pass(PassKind::compute, detail::pass_flags(work.async, work.side_effect), &command);
}

void detail::add_fullscreen(const Frame& owner, Name name, const PipelineState* pipeline, const ColorTarget& target,
                            Bindings bindings, Where where) {
  GraphState& graph = Internals::graph(owner);
  Declaration& frame = graph.declaration;
  frame.begin_pass(name, Internals::stamp(owner), where);
  const Build* build = build_for(graph, pipeline, where);
  if (build == nullptr) [[unlikely]] {
    return;
  }
  const Start start = target.start == Start::keep && build->covers_target ? Start::discard : target.start;
  Command& command = frame.add_command(Command::Kind::fullscreen, build, 0, start == Start::clear ? 1 : 0);
  attach(frame, target, start, color_role(0));
  start_color(frame, target, command.at<StoredClear>(command.clears_at), where);
  bind_pass(frame, command, *build, bindings);
  frame.end_data_pass(PassKind::raster, PassFlags::none, &command);
}

void Frame::fullscreen(Name name, const Pipeline& pipeline, const ColorTarget& target, Bindings bindings, Where where) {
  add_fullscreen(*this, name, pipeline.state(), target, bindings, where);
}

void Frame::draw(Name name, const Targets& targets, const Pipeline& pipeline, Bindings bindings, const DrawCall& call,
                 Where where) {
  Declaration& frame = graph_->declaration;
  frame.begin_pass(name, stamp_, where);
  const Build* build = build_for(*graph_, pipeline.state(), where);
  if (build == nullptr) [[unlikely]] {
    return;
  }
  const detail::DrawArguments arguments{
      {call.count, call.instances, call.first, call.vertex_offset, call.first_instance},
      call.groups,
      call.draws,
      call.index_type,
      static_cast<bool>(call.indices),
      static_cast<bool>(call.indirect),
      static_cast<bool>(call.draw_count)};
  const std::size_t buffers = build->streams + static_cast<unsigned>(arguments.indices) +
                              static_cast<unsigned>(arguments.indirect) + static_cast<unsigned>(arguments.draw_count);
  Command& command =
      frame.add_command(Command::Kind::draw, build, sizeof(arguments) + buffers * sizeof(detail::StoredRef),
                        detail::clear_count(targets));
  *command.at<detail::DrawArguments>(command.arguments_at) = arguments;
  declare_targets(frame, targets, command.at<StoredClear>(command.clears_at), where);
  bind_pass(frame, command, *build, bindings);

  auto* stored = command.at<detail::StoredRef>(command.arguments_at + sizeof(arguments));
  if (arguments.indices) {
    *stored++ = declare_source(frame, call.indices, Access::index);
  }
  if (arguments.indirect) {
    *stored++ = declare_source(frame, call.indirect, Access::indirect);
  }
  if (arguments.draw_count) {
    *stored++ = declare_source(frame, call.draw_count, Access::indirect);
  }
  for (std::uint32_t stream = 0; stream < build->streams; ++stream) {
    *stored++ = declare_source(frame, call.vertices[stream], Access::vertex);
  }
  frame.end_data_pass(PassKind::raster, detail::pass_flags(false, targets.side_effect), &command);
}

}  // namespace weft
