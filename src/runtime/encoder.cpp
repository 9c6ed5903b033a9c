#include "runtime/encoder.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <utility>

#include "runtime/device_state.hpp"
#include "runtime/profiler.hpp"

namespace weft::detail {
namespace {

bool holds(Range outer, Range inner) {
  return inner.first_mip >= outer.first_mip && inner.first_mip + inner.mip_count <= outer.first_mip + outer.mip_count &&
         inner.first_layer >= outer.first_layer &&
         inner.first_layer + inner.layer_count <= outer.first_layer + outer.layer_count;
}

}  // namespace

Encoder::Encoder(DeviceState& device, const Recording& recording, std::uint32_t slots)
    : device_(&device),
      rhi_(&device.rhi()),
      info_(&device.rhi().info()),
      recording_(&recording),
      writes_buffers_alone_(device.rhi().traits().writes_buffers_alone),
      groups_(device),
      commands_(*this, known_, next_) {
  for (std::uint32_t slot = 0; slot < slots; ++slot) {
    rings_.emplace_back(device.rhi());
  }
}

void Encoder::record(const Chunk& chunk, rhi::CommandList& list) {
  list_ = &list;
  list.report_to(*this);
  sorted_for_ = nullptr;
  state_.pipeline = nullptr;
  part_ = 0;
  const std::span<const Op> ops = chunk.ops.of(recording_->script->ops);
  if (chunk.starts_batch) {
    list.edge(*recording_->instance->lowered, rhi::Edge::batch_start, chunk.batch);
  }
  if (!recording_->labels && recording_->timings == nullptr && !recording_->script->chunking.poison &&
      chunk.parts.count == 0) {
    record_plainly(ops);
  } else {
    for (auto op = ops.begin(); op != ops.end() && !failed(); ++op) {
      record_in_full(*op, chunk.parts.count != 0 ? chunk.parts : Slice{0, op->parts});
    }
  }
  if (chunk.ends_batch && !failed()) {
    list.edge(*recording_->instance->lowered, rhi::Edge::batch_end, chunk.batch);
  }
}

void Encoder::begin_scope(const Op& op, rhi::Continuation continuation) {
  if (op.clears) {
    begin_clearing_scope(op, continuation);
  } else {
    list_->begin_scope(*recording_->instance->lowered, op.scope, nullptr, continuation);
  }
}

void Encoder::begin_clearing_scope(const Op& op, rhi::Continuation continuation) {
  std::array<rhi::ClearValue, limits::color_targets + 1> values{};
  // A plain pass has no record, and clears to zeros.
  if (const std::size_t place = recording_->declaration->bodies[op.pass].command; place != no_command) {
    const Command& command = recording_->declaration->command_at(place);
    const Variant& formats = recording_->script->scopes[op.scope].variant;
    for (std::size_t i = 0; command.clears_at + i * sizeof(StoredClear) < command.bindings_at; ++i) {
      values[i] = clear_value(command.at<StoredClear>(command.clears_at)[i],
                              i < limits::color_targets ? formats.color[i] : Format::undefined);
    }
  }
  list_->begin_scope(*recording_->instance->lowered, op.scope, values.data(), continuation);
}

inline void Encoder::end_scope() {
  list_->end_scope();
  state_.pipeline = nullptr;
}

[[gnu::always_inline]] inline void Encoder::run_body(const Op& op, const PassBody& body) {
  op_ = &op;
  if (body.call == nullptr) {
    run_command(recording_->declaration->command_at(body.command), recording_->instance->ready[op.position]);
    return;
  }
  try {
    body.call(body.callback, commands_);
  } catch (...) {
    fail_with_exception();
  }
}

void Encoder::fail_with_exception() {
  try {
    throw;
  } catch (const std::exception& exception) {
    fail(ErrorCode::callback_failed, {}, "its callback threw: {}", exception.what());
  } catch (...) {
    fail(ErrorCode::callback_failed, {}, "its callback threw");
  }
}

/// Leaves nothing of one callback for the next to find.
void Encoder::tidy_up() {
  const bool more_in_scope = op_->scope != no_index && (!op_->ends_scope || part_ + 1 < op_->parts);
  if (viewport_changed_ && more_in_scope) {
    const Extent whole = size();
    list_->viewport({0, 0, whole.width, whole.height}, 0, 1);
    list_->scissor({0, 0, whole.width, whole.height});
  }
  viewport_changed_ = false;
  geometry_.indices = {};
  forget_pipeline();
  untidy_ = false;
}

void Encoder::record_plainly(std::span<const Op> ops) {
  const PassBody* bodies = recording_->declaration->bodies.items().data();
  const rhi::LoweredPlan& lowered = *recording_->instance->lowered;
  for (const Op& op : ops) {
    if (!op.bare) {
      if (op.unusual) [[unlikely]] {
        record_in_full(op, {0, op.parts});
        if (failed()) {
          return;
        }
        continue;
      }
      if (op.step != no_index) {
        list_->barriers(lowered, op.step);
      }
      if (op.begins_scope) {
        list_->begin_scope(lowered, op.scope, nullptr, {});
      }
    }
    run_body(op, bodies[op.pass]);
    if (untidy_) [[unlikely]] {
      tidy_up();
      if (failed()) {
        return op.scope != no_index ? end_scope() : void();
      }
    }
    if (op.ends_scope) {
      end_scope();
    }
  }
}

void Encoder::record_in_full(const Op& op, Slice parts) {
  const Recording& recording = *recording_;
  const bool first = parts.first == 0;
  const bool last = parts.end() == op.parts;
  if (first && op.poisoned.count != 0) {
    list_->edge(*recording.instance->lowered, rhi::Edge::poison_start, op.step);
    poison(op.poisoned);
    list_->edge(*recording.instance->lowered, rhi::Edge::poison_end, op.step);
  }
  if (first && op.step != no_index) {
    list_->barriers(*recording.instance->lowered, op.step);
  }
  if (op.pass == no_index) {
    return;
  }

  using Clock = std::chrono::steady_clock;
  const bool timed = recording.timings != nullptr;
  const Clock::time_point start = timed ? Clock::now() : Clock::time_point{};
  if (timed && first) {
    list_->timestamp(*recording.timestamps, Profiler::pass_start(op.position));
    state_.pipeline = nullptr;
  }
  // A label holds its pass's whole scope if it can, so that tools show the clears and resolves under it.
  const bool label_outside = op.begins_scope && op.ends_scope && first && last;
  if (recording.labels && label_outside) {
    list_->begin_label(recording.frame.pass_name(op.pass));
  }
  if (op.begins_scope) {
    begin_scope(op, {.resumes = !first, .suspends = !last});
  }
  if (recording.labels && !label_outside) {
    list_->begin_label(recording.frame.pass_name(op.pass));
  }
  for (part_ = parts.first; part_ < parts.end() && !failed(); ++part_) {
    run_body(op, recording.declaration->bodies[op.pass]);
    tidy_up();
  }
  part_ = 0;
  if (recording.labels && !label_outside) {
    list_->end_label();
  }
  if (op.ends_scope || (failed() && op.scope != no_index)) {
    end_scope();
  }
  if (recording.labels && label_outside) {
    list_->end_label();
  }
  if (timed && last) {
    list_->timestamp(*recording.timestamps, Profiler::pass_end(op.position));
  }
  if (timed) {
    std::atomic_ref(recording.timings[op.position].cpu_micros) +=
        std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  }
}

Extent Encoder::size() const {
  return op_->scope != no_index ? recording_->script->scopes[op_->scope].size : Extent{0, 0, 0};
}

Variant Encoder::variant() const {
  return op_->scope != no_index ? variant_for(*recording_->script, recording_->frame, *op_) : Variant{};
}

rhi::CommandList& Encoder::native_list() {
  state_.pipeline = nullptr;
  next_.stale = NextDraw::everything;
  viewport_changed_ = true;
  untidy_ = true;
  return *list_;
}

std::span<const UseDecl> Encoder::uses_to_search(std::uint32_t actual) {
  constexpr std::size_t most_searched = 16;
  const std::span<const UseDecl> uses = recording_->frame.uses_of(op_->pass);
  if (uses.size() <= most_searched) [[likely]] {
    return uses;
  }
  const auto resource_of = [&](const UseDecl& use) {
    return recording_->plan->resources[use.version.resource()].actual;
  };
  if (std::exchange(sorted_for_, op_) != op_) {
    sorted_uses_.assign(uses.begin(), uses.end());
    std::ranges::sort(sorted_uses_, {}, resource_of);
  }
  return std::ranges::equal_range(sorted_uses_, actual, {}, resource_of);
}

bool Encoder::pass_writes(std::uint32_t resource) {
  const std::vector<PlannedResource>& planned = recording_->plan->resources;
  const std::uint32_t actual = planned[resource].actual;
  return std::ranges::any_of(uses_to_search(actual), [&](const UseDecl& use) {
    return writes(use.access) && planned[use.version.resource()].actual == actual;
  });
}

bool Encoder::check_unwritten(Version buffer, Where where) {
  if (pass_writes(buffer.resource())) {
    fail_resource(buffer.bits ^ recording_->declaration->stamp(),
                  make_error(ErrorCode::unsupported,
                             "is bound to a readonly slot by a pass that also writes it, which {} cannot do: "
                             "take readonly off the slot, or read the buffer in a pass of its own",
                             info_->backend),
                  where);
    return false;
  }
  return true;
}

rhi::Resource* Encoder::declared(std::uint64_t handle, ResourceKind kind, Access access, Range range, Where where,
                                 std::uint8_t stages) {
  const Recording& recording = *recording_;
  const Version version{handle ^ recording.declaration->stamp()};
  if (version.foreign() || version.resource() >= recording.frame.resources.size()) [[unlikely]] {
    fail(ErrorCode::invalid_handle, where, "a handle is empty, or belongs to another frame");
    return nullptr;
  }
  const std::vector<PlannedResource>& planned = recording.plan->resources;
  const std::uint32_t actual = planned[version.resource()].actual;
  bool mentioned = false;
  for (const UseDecl& use : uses_to_search(actual)) {
    if (planned[use.version.resource()].actual != actual || recording.frame.resources[actual].kind != kind) {
      continue;
    }
    mentioned = true;
    const ImageShape& shape = recording.frame.resources[actual].shape;
    if (access == Access::none ||
        (allows(use.access, access) && (stages == 0 || use.detail == 0 || (stages & ~use.detail) == 0) &&
         (kind == ResourceKind::buffer || holds(resolve(use.range, shape), resolve(range, shape))))) {
      const bool refused = writes_buffers_alone_ && kind == ResourceKind::buffer && access == Access::storage_read &&
                           !check_unwritten(version, where);
      return refused ? nullptr : recording.instance->resources[actual];
    }
  }
  fail_resource(
      handle,
      mentioned
          ? make_error(ErrorCode::undeclared_resource,
                       "is used as {}, which the pass does not declare for that range and stage", to_string(access))
          : make_error(ErrorCode::undeclared_resource,
                       "is used, but the pass does not declare it; name it among the pass's bindings, or "
                       "add weft::vertices, weft::indices or weft::indirect to them"),
      where);
  return nullptr;
}

void Encoder::refused(const Error& error, const rhi::Resource* about) {
  if (about == nullptr) {
    return fail(error, {});
  }
  for (const UseDecl& use : recording_->frame.uses_of(op_->pass)) {
    if (recording_->instance->resources[use.version.resource()] == about) {
      return fail_resource(use.version.bits ^ recording_->declaration->stamp(), error, {});
    }
  }
  fail(error.code, {}, "a texture, a static buffer or data {}", error.message);
}

void Encoder::fail_frame(Error error) {
  if (!error_) {
    error_ = std::move(error);
  }
}

void Encoder::fail(Error error, Where where) {
  forget_pipeline();
  untidy_ = true;
  fail_frame(in_pass(std::move(error), recording_->frame, op_->pass, where));
}

void Encoder::fail_resource(std::uint64_t handle, Error error, Where where) {
  error.resource = recording_->declaration->name_of(handle);
  error.message = fmt::format("'{}' {}", error.resource, error.message);
  fail(std::move(error), where);
}

}  // namespace weft::detail
