// Declaring dispatches and draws that are given as data.
//
// Most of a frame's cost in the library is here. So whatever seldom happens is left by a tail call, and the usual way
// through a function has no call to save registers for.

#include "graph/passes.hpp"

#include "graph/binder.hpp"
#include "graph/targets.hpp"
#include "runtime/graph_state.hpp"

namespace weft {

using detail::Build;
using detail::Command;
using detail::Declaration;
using detail::Entry;
using detail::GraphState;
using detail::SlotTable;
using detail::StoredClear;
using detail::StoredRef;
using detail::Tag;
using detail::UseTail;

namespace {

constexpr std::size_t most_draw_buffers = max_vertex_streams + 3;
/// As many uses as a pass can have beside its bindings: targets, their resolves, and a draw's buffers.
constexpr std::size_t most_other_uses = 2 * (limits::color_targets + 1) + most_draw_buffers;

std::size_t most_record_bytes(const Build& build, Bindings bindings) {
  constexpr Declaration::Contents most{sizeof(detail::DrawArguments) + most_draw_buffers * sizeof(StoredRef),
                                       limits::color_targets + 1, 1};
  return most.bytes() + build.slots.constant_bytes + bindings.size();
}

/// Begins a pass and gives its build, if nothing has to be waited for, copied or grown. Otherwise it does nothing.
[[gnu::always_inline]] inline const Build* begin_at_once(GraphState& graph, std::uint64_t stamp, Name name,
                                                         const detail::PipelineState* pipeline, Bindings bindings,
                                                         detail::Where where) {
  Declaration& frame = graph.declaration;
  const Build* build = detail::finished_build_on(graph.device.rhi(), pipeline);
  if (build == nullptr || name.needs_copy || stamp != frame.stamp() || frame.pass_labels.full() ||
      !frame.uses.has_room(bindings.size() + most_other_uses) ||
      !frame.commands.has_room(most_record_bytes(*build, bindings)) ||
      (build->slots.uniform_bytes != 0 && !frame.uniforms.has_room(build->slots.uniform_bytes))) [[unlikely]] {
    return nullptr;
  }
  *frame.pass_labels.take(1) = frame.label(name, where);
  return build;
}

/// Sees to what stopped `begin_at_once`, and calls `declare` with a name that lasts; or fails the frame.
template <class Declare>
void make_ready(GraphState& graph, std::uint64_t stamp, Name name, const detail::PipelineState* pipeline,
                Bindings bindings, detail::Where where, Declare declare) {
  Declaration& frame = graph.declaration;
  const Build* build = detail::build_on(graph.device.rhi(), pipeline);
  if (build == nullptr || stamp != frame.stamp()) {
    frame.begin_pass(name, stamp, where);
    if (build == nullptr) {
      frame.reject(detail::why_no_build(pipeline), where);
    }
    return frame.end_data_pass(PassKind::compute, PassFlags::none, nullptr);
  }
  frame.passes.reserve(1);
  frame.bodies.reserve(1);
  frame.pass_labels.reserve(1);
  frame.uses.reserve(bindings.size() + most_other_uses);
  frame.commands.reserve(most_record_bytes(*build, bindings));
  frame.uniforms.reserve(build->slots.uniform_bytes);
  declare(frame.keep(name));
}

std::byte* room_for(const SlotTable::Target& target, const Declaration& frame, Command& command) {
  return target.entry == SlotTable::no_entry ? command.constants() : frame.uniforms.items().data() + command.uniforms;
}

/// Declares the use of a binding that is a resource of the frame, if it fits `target`.
[[gnu::always_inline]] inline bool put_bound_use(Declaration& frame, UseDecl& use, const SlotTable::Target& target,
                                                 const Binding& binding) {
  if (UseTail(binding.use).bits == 0 && target.read_bits != 0) {
    frame.put_read(use, binding.use.resource, UseTail(target.read_bits));
  } else if (resource_fits(target, binding)) {
    const Access said = binding.use.access;
    frame.put_use(use, binding.use, said != Access::none ? said : target.access, target.stages);
  } else {
    return false;
  }
  return true;
}

/// Goes on from `next` with bindings of any kind, for which the record, the frame's last, gets entries. The frame
/// fails unless all ends up bound.
[[gnu::noinline]] void bind_rest(Declaration& frame, Command& tagged, const Binding* next, const Binding* end,
                                 SlotTable::Mask bound) {
  const Build& build = *tagged.build;
  const std::size_t place = frame.place_of(&tagged);
  auto* entries = reinterpret_cast<Entry*>(frame.commands.append(tagged.entry_bytes()));
  auto& command = reinterpret_cast<Command&>(frame.commands[place]);
  command.apply_tags(frame.uses.size(), entries);
  command.bytes += static_cast<std::uint32_t>(command.entry_bytes());
  command.has_entries = true;

  const detail::Bound room{&build, entries, nullptr, frame.uniforms.items().data() + command.uniforms, frame.stamp()};
  for (const Binding& binding : std::span(next, end)) {
    const SlotTable::Target& target = build.slots.finder().find(binding.slot.hash);
    if (binding.slot.hash == 0) {
      frame.add_use(binding.use);
    } else if (target.hash == 0) {
      return frame.reject(unknown_slot(build, binding), {});
    } else if (binding.kind <= Binding::Kind::use && put_bound_use(frame, *frame.uses.end(), target, binding)) {
      entries[target.entry].kind = Entry::Kind::use;
      entries[target.entry].index = frame.uses.size();
      frame.uses.take(1);
    } else if (value_fits(target, binding) && !has_buffer(target, entries)) {
      bind_value(target, binding, room_for(target, frame, command));
    } else if (rhi::Object* fixed = detail::fixed_that_fits(target, binding, build.native->owner())) {
      bind_fixed(entries[target.entry], *fixed);
    } else if (const detail::Misfit misfit = bind_other(room, target, binding); misfit != detail::Misfit::none) {
      return frame.reject(misfit_error(frame, misfit, build, target, binding), {});
    }
    bound.add(bound_by(target, binding));
  }
  if (!complete(build, bound)) {
    frame.reject(unbound_slots(build, bound), {});
  }
}

[[gnu::noinline]] void bind_rest_and_close(Declaration& frame, Command& command, const Binding* next,
                                           const Binding* end, SlotTable::Mask bound) {
  bind_rest(frame, command, next, end, bound);
  frame.close_pass();
}

/// Declares the uses in `bindings`, fills in the record, and ends the pass, which has been described. Resources and
/// values that fit are nearly all bindings, and need only tags.
[[gnu::always_inline]] inline void bind_and_close(Declaration& frame, Command& command, const Build& build,
                                                  Bindings bindings) {
  const SlotTable::Finder slots = build.slots.finder();
  SlotTable::Mask bound;
  UseDecl* use = frame.uses.end();
  Tag* tag = command.at<Tag>(command.bindings_at);
  const Binding* binding = bindings.data();
  const Binding* const end = binding + bindings.size();
  for (; binding != end; ++binding) {
    const SlotTable::Target& target = slots.home(binding->slot.hash);
    if (target.hash != binding->slot.hash) [[unlikely]] {
      break;
    }
    if (binding->kind <= Binding::Kind::use) {
      if (!put_bound_use(frame, *use, target, *binding)) [[unlikely]] {
        break;
      }
      ++use;
      *tag++ = target.tag;
    } else if (value_fits(target, *binding) && (target.entry == SlotTable::no_entry || !bound.meets(target.binds)))
        [[likely]] {
      bind_value(target, *binding, room_for(target, frame, command));
    } else {
      break;
    }
    bound.add(target.binds);
  }
  frame.uses.end_at(use);
  if (binding != end || !complete(*command.build, bound)) [[unlikely]] {
    return bind_rest_and_close(frame, command, binding, end, bound);
  }
  frame.close_pass();
}

/// The first binding that writes an image, or null.
const Binding* first_written(const Build& build, Bindings bindings) {
  for (const Binding& binding : bindings) {
    const SlotTable::Target& target = build.slots.finder().find(binding.slot.hash);
    if (writes(target.access) && target.slot->kind == shader::SlotKind::storage_image &&
        binding.kind <= Binding::Kind::use) {
      return &binding;
    }
  }
  return nullptr;
}

/// One thread for each texel of what `written` binds.
Extent threads_for(Declaration& frame, const Binding& written) {
  const ResourceDecl* image = frame.sized(written.use.resource.bits, {});
  if (image == nullptr) [[unlikely]] {
    return {};
  }
  const Range range = written.use.range;
  Extent size = range.first_mip == 0 ? image->shape.size : mip_extent(image->shape.size, range.first_mip);
  if (image->shape.layers > 1) {
    size.depth = resolve(range, image->shape).layer_count;
  }
  return size;
}

[[gnu::always_inline]] inline StoredRef declare_source(Declaration& frame, const BufferRef& source, Access access) {
  if (source.kind != BufferRef::Kind::declared) {
    return detail::store(source, frame.stamp());
  }
  frame.add_use(Buffer{source.bits}, access);
  return {.kind = index_of(source.kind), .bits = source.bits ^ frame.stamp(), .offset = source.offset};
}

[[gnu::noinline]] void dispatch_over_image(Declaration& frame, Command& command, Bindings bindings) {
  if (const Binding* written = first_written(*command.build, bindings)) [[likely]] {
    *command.at<Extent>(command.arguments_at) = groups_for(*command.build, threads_for(frame, *written));
    return bind_and_close(frame, command, *command.build, bindings);
  }
  // A binding that is wrong is the likelier cause.
  bind_rest(frame, command, bindings.data(), bindings.data() + bindings.size(), {});
  frame.reject(ErrorCode::invalid_command, {},
               "it writes no image that could give its size: add weft::threads(...) or weft::groups(...)");
  frame.close_pass();
}

[[gnu::noinline]] void dispatch_indirect(Declaration& frame, const Build& build, Bindings bindings, const Work& work) {
  Command& command =
      frame.put_command(Command::Kind::dispatch_indirect, &build, {sizeof(StoredRef), 0, bindings.size()});
  frame.describe_data_pass(PassKind::compute, detail::pass_flags(work.async, work.side_effect), &command);
  *command.at<StoredRef>(command.arguments_at) = declare_source(frame, work.indirect, Access::indirect);
  bind_and_close(frame, command, build, bindings);
}

[[gnu::noinline]] void dispatch_when_ready(Frame& owner, Name name, const Kernel& kernel, Bindings bindings,
                                           const Work& work, detail::Where where) {
  make_ready(detail::Internals::graph(owner), detail::Internals::stamp(owner), name, kernel.state(), bindings, where,
             [&](Name kept) { owner.dispatch(kept, kernel, bindings, work, where); });
}

[[gnu::noinline]] void fullscreen_when_ready(const Frame& owner, Name name, const detail::PipelineState* pipeline,
                                             const ColorTarget& target, Bindings bindings, detail::Where where) {
  make_ready(detail::Internals::graph(owner), detail::Internals::stamp(owner), name, pipeline, bindings, where,
             [&](Name kept) { add_fullscreen(owner, kept, pipeline, target, bindings, where); });
}

[[gnu::noinline]] void draw_when_ready(Frame& owner, Name name, const Targets& targets, const Pipeline& pipeline,
                                       Bindings bindings, const DrawCall& call, detail::Where where) {
  make_ready(detail::Internals::graph(owner), detail::Internals::stamp(owner), name, pipeline.state(), bindings, where,
             [&](Name kept) { owner.draw(kept, targets, pipeline, bindings, call, where); });
}

}  // namespace

void Frame::dispatch(Name name, const Kernel& kernel, Bindings bindings, const Work& work, Where where) {
  Declaration& frame = graph_->declaration;
  const Build* build = begin_at_once(*graph_, stamp_, name, kernel.state(), bindings, where);
  if (build == nullptr) [[unlikely]] {
    return dispatch_when_ready(*this, name, kernel, bindings, work, where);
  }
  if (work.indirect) {
    return dispatch_indirect(frame, *build, bindings, work);
  }
  Command& command =
      frame.put_command(Command::Kind::dispatch, build, {align_up<std::size_t>(sizeof(Extent), 8), 0, bindings.size()});
  frame.describe_data_pass(PassKind::compute, detail::pass_flags(work.async, work.side_effect), &command);
  if (!work.groups && !work.threads) {
    return dispatch_over_image(frame, command, bindings);
  }
  *command.at<Extent>(command.arguments_at) = work.groups ? *work.groups : groups_for(*build, *work.threads);
  bind_and_close(frame, command, *build, bindings);
}

void detail::add_fullscreen(const Frame& owner, Name name, const PipelineState* pipeline, const ColorTarget& target,
                            Bindings bindings, Where where) {
  GraphState& graph = Internals::graph(owner);
  Declaration& frame = graph.declaration;
  const Build* build = begin_at_once(graph, Internals::stamp(owner), name, pipeline, bindings, where);
  if (build == nullptr) [[unlikely]] {
    return fullscreen_when_ready(owner, name, pipeline, target, bindings, where);
  }
  const Start start = target.start == Start::keep && build->covers_target ? Start::discard : target.start;
  Command& command =
      frame.put_command(Command::Kind::fullscreen, build, {0, start == Start::clear ? 1U : 0U, bindings.size()});
  frame.describe_data_pass(PassKind::raster, PassFlags::none, &command);
  attach(frame, target, start, color_role(0));
  start_color(frame, target, command.at<StoredClear>(command.clears_at), where);
  bind_and_close(frame, command, *build, bindings);
}

void Frame::fullscreen(Name name, const Pipeline& pipeline, const ColorTarget& target, Bindings bindings, Where where) {
  add_fullscreen(*this, name, pipeline.state(), target, bindings, where);
}

void Frame::draw(Name name, const Targets& targets, const Pipeline& pipeline, Bindings bindings, const DrawCall& call,
                 Where where) {
  Declaration& frame = graph_->declaration;
  const Build* build = begin_at_once(*graph_, stamp_, name, pipeline.state(), bindings, where);
  if (build == nullptr) [[unlikely]] {
    return draw_when_ready(*this, name, targets, pipeline, bindings, call, where);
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
  Command& command = frame.put_command(
      Command::Kind::draw, build,
      {sizeof(arguments) + buffers * sizeof(StoredRef), detail::clear_count(targets), bindings.size()});
  *command.at<detail::DrawArguments>(command.arguments_at) = arguments;
  frame.describe_data_pass(PassKind::raster, detail::pass_flags(false, targets.side_effect), &command);
  declare_targets(frame, targets, command.at<StoredClear>(command.clears_at), where);

  auto* stored = command.at<StoredRef>(command.arguments_at + sizeof(arguments));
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
  bind_and_close(frame, command, *build, bindings);
}

}  // namespace weft
