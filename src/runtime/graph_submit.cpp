// Recording a planned frame, and submitting it.

#include <algorithm>
#include <bit>

#include "runtime/graph_state.hpp"
#include "runtime/uploader.hpp"
#include "runtime/window.hpp"

namespace weft::detail {
namespace {

/// The state of an import that other code has last used as `given` says.
SyncState state_after(State given, const ResourceDecl& decl) {
  // Nothing is known of what came before an empty resource, or of the stage at which the user waits for an image
  // that was presented.
  SyncState state = full_barrier.before;
  if (given.access != Access::none) {
    state = state_for(given.access, given.stages, decl);
    state.stages |= given.access == Access::present ? Stage::all : Stage::none;
  }
  return state;
}

/// Keeps what the user has said of imports that the plan may have no state for: untouched ones, and manual ones.
void track_stated(const Declaration& frame) {
  for (const Import& import : frame.imports.items()) {
    const ResourceDecl& decl = frame.resources[import.resource];
    if (any(decl.flags, ResourceFlags::manual) && decl.exit != Access::none) [[unlikely]] {
      import.state->tracked = state_after({decl.exit, decl.exit_stages}, decl);
    } else if (import.entry) [[unlikely]] {
      import.state->tracked = state_after(*import.entry, decl);
    }
  }
}

}  // namespace

Status GraphState::run(ListSource* source) {
  const Features& features = device.rhi().info().features;
  const bool parallel = options_.jobs != nullptr && features.parallel_recording && source == nullptr;
  WEFT_TRY(start_running({.reuse = options_.reuse_commands && features.command_reuse && source == nullptr,
                          .threads = parallel ? std::clamp(options_.jobs->threads(), 1U, 64U) : 1,
                          .poison = options_.poison,
                          .batch_edges = device.rhi().traits().batch_edges}));
  WEFT_TRY(begin_recording());
  WEFT_TRY_SET(Instance* const instance, find_instance());
  recording_.instance = instance;
  if (recording_.script->has_data_passes) {
    WEFT_TRY(instance->refresh(declaration, *recording_.script, recording_.objects(), slot().uniforms.get(),
                               encoders_[0]->groups()));
  }
  WEFT_TRY(source != nullptr ? record_external(*source) : record_own(*instance));
  WEFT_TRY(end_recording());

  const std::lock_guard lock(device.submit_mutex());
  if (source == nullptr) {
    WEFT_TRY(record_own_edges());
  }
  WEFT_TRY(describe_submissions());
  if (source == nullptr) {
    WEFT_TRY(submit_all());
  }
  return commit();
}

Status GraphState::begin_recording() {
  recording_.plan = &current_->plan;
  recording_.script = &current_->running->script;
  recording_.timestamps = nullptr;
  recording_.timings = nullptr;
  if (options_.profile != Profile::off) [[unlikely]] {
    Profiler& profiler = slot().profiler;
    WEFT_TRY(profiler.begin(device.rhi(), options_.profile, recording_.frame, current_->plan, stats.frames + 1));
    recording_.timestamps = profiler.timestamps();
    recording_.timings = profiler.passes().empty() ? nullptr : profiler.passes().data();
  }
  while (encoders_.size() < recording_.script->chunking.threads) [[unlikely]] {
    encoders_.push_back(std::make_unique<Encoder>(device, recording_, count_of(slots_)));
  }
  for (const std::unique_ptr<Encoder>& encoder : encoders_) {
    encoder->begin_frame(stats.frames);
  }
  lists_.clear();
  batch_ends_.clear();
  return declaration.uniforms.empty() ? success() : stage_uniforms();
}

Status GraphState::stage_uniforms() {
  FrameSlot& current = slot();
  const std::span<const std::byte> bytes = declaration.uniforms.items();
  if (!current.uniforms || current.uniforms->desc().bytes < bytes.size()) [[unlikely]] {
    const rhi::BufferDesc desc{std::bit_ceil(std::max<std::uint64_t>(bytes.size(), 16'384)), Usage::uniform, true,
                               rhi::Host::upload};
    WEFT_TRY_SET(std::unique_ptr<rhi::Buffer> buffer, device.rhi().create_buffer(desc, {}));
    WEFT_TRY_SET(current.uniform_memory, buffer->map());
    current.uniforms = std::move(buffer);
  }
  std::memcpy(current.uniform_memory, bytes.data(), bytes.size());
  return current.uniforms->flush(bytes.size());
}

Result<rhi::CommandList*> GraphState::next_list(Queue queue) {
  std::vector<std::unique_ptr<rhi::CommandList>>& lists = slot().lists[index_of(queue)];
  std::uint32_t& used = slot().lists_used[index_of(queue)];
  if (used == lists.size()) [[unlikely]] {
    WEFT_TRY_SET(std::unique_ptr<rhi::CommandList> list, device.rhi().create_list(queue));
    lists.push_back(std::move(list));
  }
  return lists[used++].get();
}

Status GraphState::record_own(Instance& instance) {
  const std::vector<Chunk>& chunks = recording_.script->chunks;
  pending_.clear();
  stats.passes_recorded = 0;
  batch_ends_.resize(current_->plan.batches.size());
  for (std::uint32_t c = 0; c < chunks.size(); ++c) {
    const Chunk& chunk = chunks[c];
    const Queue queue = current_->plan.batches[chunk.batch].queue;
    KeptList& kept = instance.kept[c];
    if (chunk.kept && !kept.list) [[unlikely]] {
      WEFT_TRY_SET(kept.list, device.rhi().create_list(queue));
    }
    WEFT_TRY_SET(rhi::CommandList* const list, chunk.kept ? kept.list.get() : next_list(queue));
    if (!kept.valid) {
      pending_.push_back({&chunk, list, &kept});
      stats.passes_recorded += chunk.passes;
    }
    lists_.push_back(list);
    batch_ends_[chunk.batch] = count_of(lists_);
  }
  jobs_used_ = std::min(recording_.script->chunking.threads, count_of(pending_));
  if (jobs_used_ > 1) {
    try {
      options_.jobs->run(
          jobs_used_, [](void* graph, std::uint32_t job) { static_cast<GraphState*>(graph)->record_share(job); }, this);
    } catch (...) {
      return fail(ErrorCode::callback_failed, "the job system threw");
    }
  } else if (jobs_used_ == 1) {
    record_share(0);
  }
  return success();
}

void GraphState::record_share(std::uint32_t job) {
  // While the same chunks are recorded, each job takes the same ones, so its cache of groups stays warm.
  Encoder& encoder = *encoders_[job];
  for (std::size_t i = job; i < pending_.size() && !encoder.failed(); i += jobs_used_) {
    const Pending& work = pending_[i];
    if (Status begun = work.list->begin(work.chunk->kept); !begun) [[unlikely]] {
      encoder.fail_frame(std::move(begun.error()));
      return;
    }
    encoder.record(*work.chunk, *work.list);
    if (Status ended = work.list->end(); !ended) [[unlikely]] {
      encoder.fail_frame(std::move(ended.error()));
    }
    work.kept->valid = work.chunk->kept && !encoder.failed();
  }
}

Status GraphState::record_external(ListSource& source) {
  if (std::ranges::any_of(declaration.imports.items(), [](const Import& import) { return import.window != nullptr; })) {
    return fail(ErrorCode::invalid_call, "a frame that acquires from a Window must be submitted by Weft");
  }
  WEFT_TRY(flush_uploads());
  {
    const std::lock_guard lock(device.submit_mutex());
    WEFT_TRY(find_prologue());
  }
  stats.passes_recorded = count_of(current_->plan.passes);
  auto chunk = recording_.script->chunks.begin();
  for (std::uint32_t batch = 0; batch < current_->plan.batches.size() && !encoders_[0]->failed(); ++batch) {
    WEFT_TRY_SET(rhi::CommandList* const list, source.next(current_->plan.batches[batch].queue));
    if (batch == 0) {
      record_prologue(*list);
    }
    for (; chunk != recording_.script->chunks.end() && chunk->batch == batch; ++chunk) {
      encoders_[0]->record(*chunk, *list);
    }
    if (batch + 1 == current_->plan.batches.size() && recording_.timestamps != nullptr) {
      list->timestamp(*recording_.timestamps, Profiler::frame_end);
    }
    WEFT_TRY(source.finish(*list));
    lists_.push_back(list);
    batch_ends_.push_back(count_of(lists_));
  }
  return success();
}

Status GraphState::flush_uploads() {
  if (!owner_) {
    return success();
  }
  Uploader& uploader = device.uploader();
  WEFT_TRY(uploader.flush());
  return uploader.failures() == upload_failures_at_begin_ ? success() : uploader.last_failure();
}

Status GraphState::end_recording() {
  for (const std::unique_ptr<Encoder>& encoder : encoders_) {
    WEFT_TRY(encoder->end_frame());
  }
  if (changed()) [[unlikely]] {
    return why_changed();
  }
  WEFT_TRY(slot().data.flush());
  return flush_uploads();
}

SyncState GraphState::state_of(const Import& import) const {
  return import.entry ? state_after(*import.entry, recording_.frame.resources[import.resource]) : import.state->tracked;
}

Status GraphState::find_prologue() {
  prologue_.clear();
  if (last_run_ != current_->running.get() && !current_->plan.heaps.empty()) {
    if (const std::optional<SettledPlan>& settled = current_->running->settled) {
      prologue_ = settled->preparation;
    }
    prologue_.push_back(full_barrier);
  }
  for (const ImportState& assumed : current_->plan.imports) {
    const Import& import = import_for(assumed);
    if (import.state == nullptr) {
      continue;
    }
    const ResourceDecl& decl = recording_.frame.resources[assumed.resource];
    const SyncState actual = state_of(import);
    const bool untouched = actual.stages == Stage::none && actual.layout == assumed.entry.layout;
    if (actual != assumed.entry && !untouched) {
      // Every stage waits, so that whatever barrier of the plan's comes next is chained to this one.
      prologue_.push_back({.resource = assumed.resource,
                           .range = resolve(Range{}, decl.shape),
                           .before = actual,
                           .after = {assumed.entry.accesses, assumed.entry.stages | Stage::all, assumed.entry.layout}});
    }
  }
  return verifies_ ? verify_prologue() : Status{};
}

void GraphState::record_prologue(rhi::CommandList& list) {
  if (!prologue_.empty()) {
    list.barriers(recording_.frame, prologue_, recording_.instance->resources);
  }
  if (recording_.timestamps != nullptr) {
    list.timestamp(*recording_.timestamps, Profiler::frame_start);
  }
}

Status GraphState::record_own_edges() {
  WEFT_TRY(find_prologue());
  if (!prologue_.empty() || recording_.timestamps != nullptr) {
    WEFT_TRY_SET(rhi::CommandList* const list, next_list(Queue::graphics));
    WEFT_TRY(list->begin(false));
    record_prologue(*list);
    WEFT_TRY(list->end());
    lists_.insert(lists_.begin(), list);
    for (std::uint32_t& end : batch_ends_) {
      ++end;
    }
  }
  if (recording_.timestamps != nullptr) [[unlikely]] {
    WEFT_TRY_SET(rhi::CommandList* const list, next_list(Queue::graphics));
    WEFT_TRY(list->begin(false));
    list->timestamp(*recording_.timestamps, Profiler::frame_end);
    WEFT_TRY(list->end());
    lists_.push_back(list);
    batch_ends_.back() = count_of(lists_);
  }
  return success();
}

Status GraphState::describe_submissions() {
  const Plan& plan = current_->plan;
  submissions_.resize(plan.batches.size());
  acquires_.clear();
  presents_.clear();
  if (!declaration.windows.empty()) {
    // Submissions point into these.
    acquires_.reserve(declaration.windows.size());
    presents_.reserve(declaration.windows.size());
  }
  std::uint32_t first_list = 0;
  for (std::uint32_t b = 0; b < plan.batches.size(); ++b) {
    const Batch& batch = plan.batches[b];
    const unsigned queue = index_of(batch.queue);
    if (!timelines_[queue]) [[unlikely]] {
      WEFT_TRY_SET(timelines_[queue], device.rhi().create_timeline());
    }
    const std::uint32_t end_list = std::max(batch_ends_[b], first_list);
    rhi::Submission& submission = submissions_[b];
    submission = {.queue = batch.queue,
                  .lists = {lists_.data() + first_list, end_list - first_list},
                  .signal = {timelines_[queue].get(), ++signalled_[queue]}};
    first_list = end_list;
    for (unsigned other = 0; other < queue_count; ++other) {
      if (batch.waits[other] != no_index) {
        submission.waits[other] = submissions_[batch.waits[other]].signal;
      }
    }
    if (!declaration.windows.empty()) {
      submission.acquires = find_acquires(b);
    }
  }
  submissions_.back().presents = presents_;
  return success();
}

std::span<const rhi::SwapchainWait> GraphState::find_acquires(std::uint32_t batch) {
  const std::size_t first = acquires_.size();
  for (const ImportState& state : current_->plan.imports) {
    const WindowState* window = import_for(state).window;
    if (window != nullptr && state.first_batch == batch) {
      acquires_.push_back({window->swapchain(), state.entry.stages});
      presents_.push_back(window->swapchain());
    }
  }
  return std::span(acquires_).subspan(first);
}

Status GraphState::submit_all() {
  for (const rhi::Submission& submission : submissions_) {
    Status submitted = device.rhi().submit(submission);
    if (submitted) [[likely]] {
      continue;
    }
    if (&submission != submissions_.data()) {
      forget_half_frame();
      submitted.error().message +=
          "; part of the frame ran, so the lasting images that it uses have lost their contents";
    }
    return submitted;
  }
  return success();
}

void GraphState::forget_half_frame() {
  static_cast<void>(device.rhi().wait_idle());
  for (const ImportState& state : current_->plan.imports) {
    const Import& import = import_for(state);
    if (import.window != nullptr) {
      import.window->abandon();
    } else {
      import.state->tracked = full_barrier.before;
    }
  }
  for (const HistoryUse& use : declaration.histories) {
    use.state->valid = false;
  }
  slot().profiler.abandon();
  last_run_ = nullptr;
}

Status GraphState::commit() {
  done_ = signalled_[0];
  slot().done = done_;
  if (recording_.timestamps != nullptr) {
    slot().profiler.submitted();
  }
  recording_.slot = recording_.slot + 1 == slots_.size() ? 0 : recording_.slot + 1;
  last_run_ = current_->running.get();
  ++stats.frames;
  stats.passes_reused = count_of(current_->plan.passes) - stats.passes_recorded;

  track_stated(declaration);
  Status presented;
  for (const ImportState& state : current_->plan.imports) {
    const Import& import = import_for(state);
    if (import.window == nullptr) {
      import.state->tracked = state.exit;
    } else if (Status shown = import.window->present(); presented) {
      presented = std::move(shown);
    }
  }
  for (const HistoryUse& use : declaration.histories) {
    HistoryState& history = *use.state;
    history.valid = use.kept && history.graph != 0;  // It has none if it was reset during the frame.
    history.graph = id_;
    history.frame = stats.frames;
    history.images = {use.images[use.kept ? 1 : 0], use.images[use.kept ? 0 : 1]};
  }
  for (const std::shared_ptr<ReadbackState>& ticket : declaration.readbacks) {
    ticket->submitted(timelines_[0], done_);
  }
  return presented;
}

}  // namespace weft::detail
