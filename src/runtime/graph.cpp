#include <algorithm>

#include "runtime/graph_state.hpp"
#include "runtime/uploader.hpp"
#include "runtime/window.hpp"

namespace weft {
namespace detail {
namespace {

#ifdef NDEBUG
constexpr bool verify_by_default = false;
#else
constexpr bool verify_by_default = true;
#endif

}  // namespace

GraphState::GraphState(DeviceState& parent, std::shared_ptr<DeviceState> owner, const GraphOptions& options)
    : owner_(std::move(owner)),
      device(parent),
      id_(parent.rhi().next_id()),
      model_(parent.rhi().model()),
      pool_(parent.rhi(), model_, stats) {
  for (std::uint32_t i = 0; i < std::clamp(options.frames_in_flight, 1U, 8U); ++i) {
    slots_.emplace_back(parent.rhi());
  }
  set_options(options);
  if (owner_ && parent.observer) {
    observers.push_back(parent.observer);
  }
  recording_.declaration = &declaration;
  recording_.labels = parent.rhi().traits().debug_names;
}

GraphState::~GraphState() {
  if (phase_ == Phase::idle && declaration.passes.end() != last_pass_end_) {
    report_late_pass();
  }
  if (!lane_) {
    return;
  }
  if (!timelines_[0]->wait(done_)) {
    const std::lock_guard lock(device.submit_mutex());
    static_cast<void>(device.rhi().wait_idle());
  }
  device.graveyard().remove(*lane_);
}

void GraphState::set_options(GraphOptions options) {
  options.frames_in_flight = count_of(slots_);
  if (owner_) {
    device.switches().apply(options);
  }
  next_options_ = std::move(options);
}

void GraphState::adopt_options() {
  options_ = std::move(*next_options_);
  next_options_.reset();
  verifies_ = options_.verify.value_or(verify_by_default);
  plan_options_ = options_.plan;
  if (options_.poison) {
    plan_options_.extra_usage |= Usage::copy_dst;
    plan_options_.async = false;
  }
}

void GraphState::call_observers() {
  std::erase_if(observers, [this](const std::weak_ptr<Observer>& weak) {
    const std::shared_ptr<Observer> observer = weak.lock();
    if (observer) {
      (*observer)(*this);
    }
    return observer == nullptr;
  });
}

void GraphState::report_late_pass() {
  const Error error = make_error(ErrorCode::invalid_call, "it was declared after its frame had ended, and never ran");
  device.rhi().log(Severity::error, in_pass(error, declaration.structure(), declaration.passes.size() - 1, {}).text());
}

Status GraphState::open_frame() {
  phase_ = Phase::declaring;
  upload_failures_at_begin_ = device.uploader().failures();
  if (!lane_) [[unlikely]] {
    WEFT_TRY_SET(timelines_[0], device.rhi().create_timeline());
    device.graveyard().add(lane_.emplace(*timelines_[0]));
  }
  device.graveyard().open(*lane_);
  FrameSlot& current = slot();
  WEFT_TRY(timelines_[0]->wait(current.done));
  current.data.rewind();
  current.lists_used = {};
  current.profiler.collect(timing_);
  device.graveyard().collect();
  return success();
}

void GraphState::close_frame(bool submitted) {
  phase_ = Phase::idle;
  last_pass_end_ = declaration.passes.end();
  repeatable_ = submitted && declaration.repeatable;
  if (lane_) {
    device.graveyard().close(*lane_, done_);
  }
  if (!declaration.repeatable) {
    declaration.readbacks.clear();
    declaration.histories.clear();
    declaration.windows.clear();
  }
}

Frame GraphState::begin_frame() {
  if (phase_ != Phase::idle) [[unlikely]] {
    // Both frames would declare into the same arrays, so both fail.
    declaration.reject(ErrorCode::invalid_call, {},
                       "a frame was begun before the graph's last one was submitted or dropped");
    return Internals::make_frame(*this, declaration, false);
  }
  if (declaration.passes.end() != last_pass_end_) [[unlikely]] {
    report_late_pass();
  }
  if (next_options_) [[unlikely]] {
    adopt_options();
  }
  declaration.begin(device.next_stamp());
  current_ = nullptr;
  if (Status opened = open_frame(); !opened) [[unlikely]] {
    declaration.reject(std::move(opened.error()), {});
  }
  releases_at_begin_ = device.releases();
  return Internals::make_frame(*this, declaration, true);
}

void GraphState::drop_frame() {
  for (const std::shared_ptr<ReadbackState>& ticket : declaration.readbacks) {
    ticket->failed(make_error(ErrorCode::invalid_call, "the readback's frame was dropped without being submitted"));
  }
  close_frame(false);
}

Status GraphState::finish_frame(ListSource* source, Where where) {
  phase_ = Phase::recording;
  Status status = find_plan();
  if (!observers.empty()) [[unlikely]] {
    call_observers();
  }
  if (status) [[likely]] {
    status = run(source);
  }
  if (!status) [[unlikely]] {
    Error& error = status.error();
    error.where = error.where.line() != 0 ? error.where : where;
    for (const std::shared_ptr<ReadbackState>& ticket : declaration.readbacks) {
      ticket->failed(error);
    }
  }
  close_frame(status.has_value());
  return status;
}

Failure GraphState::why_changed() const {
  return declaration.error ? Failure(*declaration.error)
                           : fail(ErrorCode::invalid_call, "more was declared in a frame after its submit began");
}

Status GraphState::rerun() {
  if (phase_ != Phase::idle || !repeatable_) [[unlikely]] {
    return fail(ErrorCode::invalid_call,
                "the last frame cannot run again: it was not submitted, or has a window, history, data or readback");
  }
  if (changed()) [[unlikely]] {
    return why_changed();
  }
  Status status = open_frame();
  phase_ = Phase::recording;
  if (status && device.releases() != releases_at_begin_) [[unlikely]] {
    status = fail(ErrorCode::invalid_call,
                  "the last frame cannot run again, since a resource or a pipeline has been released or reloaded");
  }
  if (status && next_options_) [[unlikely]] {
    adopt_options();
    status = find_plan();
  }
  if (!observers.empty()) [[unlikely]] {
    call_observers();
  }
  if (status) [[likely]] {
    status = run(nullptr);
  }
  close_frame(status.has_value());
  return status;
}

Status GraphState::wait() {
  if (lane_) {
    WEFT_TRY(timelines_[0]->wait(done_));
  }
  for (FrameSlot& each : slots_) {
    each.profiler.collect(timing_);
  }
  device.graveyard().collect();
  return success();
}

bool GraphState::idle() { return !lane_ || timelines_[0]->reached().value_or(done_) >= done_; }

Graph Internals::make_graph(std::unique_ptr<GraphState> state) { return Graph(std::move(state)); }

namespace {

Failure not_open(Where where) {
  return Failure(Error{.code = ErrorCode::invalid_call,
                       .message = "the frame has been submitted already, or was begun while another was open",
                       .where = where});
}

}  // namespace

rhi::Device& device_of(const Frame& frame) { return Internals::graph(frame).device.rhi(); }

Result<std::span<const rhi::Submission>> record_frame(Frame& frame, ListSource& lists, Where where) {
  if (!Internals::close(frame)) {
    return not_open(where);
  }
  WEFT_TRY(Internals::graph(frame).finish_frame(&lists, where));
  return Internals::graph(frame).submissions();
}

}  // namespace detail

Frame::~Frame() {
  if (open_) {
    graph_->drop_frame();
  }
}

Status Frame::submit(Where where) {
  return std::exchange(open_, false) ? graph_->finish_frame(nullptr, where) : detail::not_open(where);
}

Result<const Plan*> Frame::plan() { return open_ ? graph_->plan_frame() : detail::not_open({}); }

Graph::Graph(std::unique_ptr<detail::GraphState> state) : state_(std::move(state)) {}
Graph::Graph(Graph&& other) noexcept = default;
Graph& Graph::operator=(Graph&& other) noexcept = default;
Graph::~Graph() = default;

Frame Graph::frame() { return state_->begin_frame(); }

Status Graph::rerun() { return state_->rerun(); }

Status Graph::wait() { return state_->wait(); }

const GraphOptions& Graph::options() const { return state_->options(); }

void Graph::set_options(GraphOptions options) { state_->set_options(std::move(options)); }

GraphStats Graph::stats() const {
  GraphStats stats = state_->stats;
  stats.heap_bytes = state_->heap_bytes();
  return stats;
}

const FrameTiming& Graph::timing() const { return state_->timing(); }

Structure Graph::structure() const { return state_->declaration.structure(); }

const Plan* Graph::plan() const { return state_->plan(); }

DeviceModel& Graph::device_model() const { return state_->model(); }

}  // namespace weft
