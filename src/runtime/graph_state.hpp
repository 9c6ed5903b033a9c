#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "graph/declaration.hpp"
#include "runtime/device_state.hpp"
#include "runtime/encoder.hpp"
#include "runtime/native.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/profiler.hpp"
#include "verify/setting.hpp"

namespace weft::detail {

/// What one frame in flight has to itself.
struct FrameSlot {
  explicit FrameSlot(rhi::Device& device) : data(device) {}

  /// Its last frame is done when the graphics timeline reaches this.
  std::uint64_t done = 0;
  Ring data;
  /// The uniform blocks of passes given as data. They lie at the same offsets each frame, so commands can be kept.
  std::unique_ptr<rhi::Buffer> uniforms;
  std::byte* uniform_memory = nullptr;
  std::array<std::vector<std::unique_ptr<rhi::CommandList>>, queue_count> lists;
  std::array<std::uint32_t, queue_count> lists_used{};
  Profiler profiler;
};

/// What a `Graph` is.
///
/// graph.cpp has the life of a frame; graph_plans.cpp finds its plan and objects; graph_submit.cpp records and
/// submits it; graph_verify.cpp checks what it will run.
class GraphState {
  // It comes first, so that the device outlives every other member.
  std::shared_ptr<DeviceState> owner_;

 public:
  /// `owner` is null for the device's own graph, which the device outlives.
  GraphState(DeviceState& parent, std::shared_ptr<DeviceState> owner, const GraphOptions& options);
  GraphState(const GraphState&) = delete;
  GraphState(GraphState&&) = delete;
  GraphState& operator=(const GraphState&) = delete;
  GraphState& operator=(GraphState&&) = delete;
  ~GraphState();

  Frame begin_frame();
  /// Ends the frame being declared, unsubmitted.
  void drop_frame();
  /// Ends the frame being declared: submits it, or records it to the lists of `source`.
  Status finish_frame(ListSource* source, Where where);
  /// Plans the frame being declared, down to native barriers.
  Result<const Plan*> plan_frame();
  Status rerun();

  Status wait();
  /// Whether the GPU has finished every frame.
  bool idle();

  void set_options(GraphOptions options);
  [[nodiscard]] const GraphOptions& options() const { return next_options_ ? *next_options_ : options_; }
  [[nodiscard]] std::uint64_t id() const { return id_; }
  [[nodiscard]] FrameSlot& slot() { return slots_[recording_.slot]; }
  [[nodiscard]] const Plan* plan() const { return current_ != nullptr ? &current_->plan : nullptr; }
  [[nodiscard]] std::uint64_t heap_bytes() const { return pool_.bytes(); }
  [[nodiscard]] DeviceModel& model() { return model_; }
  [[nodiscard]] const FrameTiming& timing() const { return timing_; }
  [[nodiscard]] std::span<const rhi::Submission> submissions() const { return submissions_; }

  Declaration declaration;
  DeviceState& device;
  GraphStats stats;
  std::vector<std::weak_ptr<Observer>> observers;

 private:
  enum class Phase : std::uint8_t { idle, declaring, recording };

  Status open_frame();
  void close_frame(bool submitted);
  void adopt_options();
  void call_observers();
  /// Logs a pass that was added to the last frame after it had ended, since no call is left to return an error from.
  [[gnu::cold]] void report_late_pass();
  /// Whether anything has been declared, or has gone wrong, since the plan was found.
  [[nodiscard]] bool changed() const {
    return declaration.error || declaration.passes.end() != std::to_address(recording_.frame.passes.end()) ||
           declaration.resources.end() != std::to_address(recording_.frame.resources.end());
  }
  [[gnu::cold, nodiscard]] Failure why_changed() const;
  /// The import that one of the plan's states is for.
  [[nodiscard]] const Import& import_for(const ImportState& state) const {
    return declaration.imports[current_->running->imports[&state - current_->plan.imports.data()]];
  }

  Status find_plan();
  Status build_plan();
  Status lower_without_objects(const Plan& plan);
  Status start_running(Chunking chunking);
  Status realise(Running& running);
  void stop_running(std::unique_ptr<Running>& running);
  void stop_outdated();
  Result<Instance*> find_instance();

  Status verify_plan(const Plan& plan, const verifier::Setting& setting, bool natively);
  [[gnu::cold]] Status verify_prologue();

  Status run(ListSource* source);
  Status begin_recording();
  Status stage_uniforms();
  Result<rhi::CommandList*> next_list(Queue queue);
  Status record_own(Instance& instance);
  void record_share(std::uint32_t job);
  Status record_external(ListSource& source);
  Status flush_uploads();
  Status end_recording();
  /// The state that an import other than a window's image is in before the frame.
  [[nodiscard]] SyncState state_of(const Import& import) const;
  Status find_prologue();
  void record_prologue(rhi::CommandList& list);
  Status record_own_edges();
  Status describe_submissions();
  std::span<const rhi::SwapchainWait> find_acquires(std::uint32_t batch);
  Status submit_all();
  void forget_half_frame();
  Status commit();

  std::uint64_t id_;
  GraphOptions options_;
  std::optional<GraphOptions> next_options_;
  /// `options_.plan`, with what the other options need of it.
  PlanOptions plan_options_;
  bool verifies_ = false;
  Phase phase_ = Phase::idle;
  /// Where the passes ended when the last frame did.
  const PassDecl* last_pass_end_ = nullptr;

  std::array<std::shared_ptr<rhi::Timeline>, queue_count> timelines_;
  std::array<std::uint64_t, queue_count> signalled_{};
  /// The value of the graphics timeline at the end of the last frame that was submitted whole.
  std::uint64_t done_ = 0;
  std::optional<Graveyard::Lane> lane_;
  std::vector<FrameSlot> slots_;
  FrameTiming timing_;

  CachedModel model_;
  Planner planner_;
  std::unique_ptr<rhi::LoweredPlan> scratch_lowering_;
  TransientPool pool_;
  PlanCache cache_;
  CachedPlan* current_ = nullptr;
  /// What the last submitted frame ran. When another runs next, memory changes hands in ways that no plan knows of.
  const Running* last_run_ = nullptr;
  /// Whether the declaration was submitted, and has nothing that lasts for just one submission.
  bool repeatable_ = false;
  /// The device's count of releases when the declaration began.
  std::uint64_t releases_at_begin_ = 0;
  std::uint64_t upload_failures_at_begin_ = 0;

  Recording recording_;
  std::vector<std::unique_ptr<Encoder>> encoders_;
  std::uint32_t jobs_used_ = 0;

  // The storage of one submission, kept between frames.
  struct Pending {
    const Chunk* chunk = nullptr;
    rhi::CommandList* list = nullptr;
    KeptList* kept = nullptr;
  };
  std::vector<std::uint64_t> environment_;
  std::vector<Pending> pending_;
  std::vector<Barrier> prologue_;
  std::vector<SyncState> setting_;
  /// Each batch's lists are `lists_[batch_ends_[b - 1]]` up to `lists_[batch_ends_[b]]`.
  std::vector<rhi::CommandList*> lists_;
  std::vector<std::uint32_t> batch_ends_;
  std::vector<rhi::SwapchainWait> acquires_;
  std::vector<rhi::Swapchain*> presents_;
  std::vector<rhi::Submission> submissions_;
};

}  // namespace weft::detail
