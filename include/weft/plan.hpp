#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "weft/error.hpp"
#include "weft/structure.hpp"

// The planner: a frame's structure and a description of a device go in, and flat arrays come out.

namespace weft {

/// What the order of passes aims for.
enum class Schedule : std::uint8_t {
  fast,      ///< The fewest barrier calls that fit the budget, then the least memory.
  small,     ///< The least memory.
  declared,  ///< The order of declaration, as far as the data allows.
  random,    ///< A legal order drawn from `PlanOptions::seed`, for finding undeclared dependencies.
};

/// How a frame is planned. The defaults suit a shipping program; the switches are for hunting bugs.
struct PlanOptions {
  /// As `budget`: what `declared` needs, plus 256 MiB.
  static constexpr std::uint64_t automatic_budget = ~std::uint64_t{0} - 1;
  /// As `budget`: no limit.
  static constexpr std::uint64_t no_budget = ~std::uint64_t{0};

  Schedule schedule = Schedule::fast;
  /// The transient bytes that `fast` may spend. If no order fits, it takes the smallest that it finds.
  std::uint64_t budget = automatic_budget;
  std::uint64_t seed = 0;  ///< For `Schedule::random`.
  bool cull = true;        ///< Whether passes whose results nothing needs are left out.
  bool alias = true;       ///< Whether transients share memory.
  /// Whether `async` passes leave the graphics queue. They do where enough other work can run beside them to pay for
  /// the waits, and the budget allows. `small` and `full_barriers` use one queue.
  bool async = true;
  /// With `async`: every such pass that a second queue can run goes there, whatever it costs.
  bool force_async = false;
  /// Gives each pass a step of its own, behind a barrier from everything to everything.
  bool full_barriers = false;
  /// Added to every transient's usage; it also rules out `Usage::memoryless`.
  Usage extra_usage = Usage::none;

  friend bool operator==(const PlanOptions&, const PlanOptions&) = default;
};

/// The memory that a transient needs.
struct Footprint {
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;  ///< A power of two.
  /// Resources share a heap only within one class. The meaning of the number is the device's.
  std::uint32_t heap_class = 0;
};

/// What the planner needs to know of a device. The defaults describe no device: one queue, and packed sizes.
class DeviceModel {
 public:
  DeviceModel() = default;
  DeviceModel(const DeviceModel&) = default;
  DeviceModel(DeviceModel&&) = default;
  DeviceModel& operator=(const DeviceModel&) = default;
  DeviceModel& operator=(DeviceModel&&) = default;
  virtual ~DeviceModel() = default;

  /// What `resource` needs when it is created for `usage`, and `shared` between queue families or not. Zero bytes
  /// mean that the device cannot create it. The default is its packed size, rounded up to 256 bytes.
  virtual Footprint footprint(const ResourceDecl& resource, Usage usage, bool shared);

  /// These two say whether `async` passes have such a queue to go to.
  bool compute_queue = false;
  bool transfer_queue = false;
  /// Whether `exclusive` imports need a release and an acquire to change queues.
  bool ownership_transfers = true;
  /// Whether an image's layout means the same on every queue. If not, only one queue touches an image between a fork
  /// and its join, and a `shared` image has its first barriers on the graphics queue and its bytes until the join.
  bool shared_image_states = true;
  /// Whether resources can be placed in heaps. If not, each heap is one pooled object, shared only by resources
  /// whose kind, shape and size are the same, and who all get the union of their usages.
  bool placed_memory = true;
  /// Whether attachments that never leave their scope should get `Usage::memoryless`.
  bool memoryless_attachments = false;
  /// No heap is larger than this, unless one resource is.
  std::uint64_t max_heap_bytes = std::uint64_t{1} << 62U;
};

/// How an image's texels are arranged. Buffers are always `undefined`.
enum class Layout : std::uint8_t {
  undefined,  ///< As a barrier's old layout: the contents are discarded.
  read_only,  ///< `sampled` and `depth_read`, but `depth_read` is in `depth` within a scope that also writes it.
  storage,
  color,
  depth,
  copy_src,
  copy_dst,
  present,
};

/// A set of accesses: bit `n` stands for the `Access` with value `n`.
enum class Accesses : std::uint32_t { none = 0 };

template <>
inline constexpr bool is_flags<Accesses> = true;

/// The set that holds just `access`, or nothing for `Access::none`.
constexpr Accesses bit(Access access) { return static_cast<Accesses>((1U << static_cast<unsigned>(access)) & ~1U); }

/// The set of all accesses that write.
inline constexpr auto write_accesses =
    static_cast<Accesses>((1U << access_count) - static_cast<std::uint32_t>(bit(Access::color_write)));

/// One side of a barrier: some accesses at some stages, in a layout.
struct SyncState {
  Accesses accesses = Accesses::none;
  Stage stages = Stage::none;
  Layout layout = Layout::undefined;

  friend constexpr bool operator==(const SyncState&, const SyncState&) = default;
};

/// The state that `access` to `resource` needs. `shader_stages` narrows an access by shaders; `none` means all.
SyncState state_for(Access access, Stage shader_stages, const ResourceDecl& resource);

/// An index that refers to nothing.
inline constexpr std::uint32_t no_index = ~0U;

/// Orders all earlier work at `before.stages` on its queue before all later work at `after.stages`, makes the writes
/// in `before.accesses` to its range visible to `after.accesses`, and changes the layout in between. With
/// `Stage::all` on both sides and no resource, it is a full barrier on all memory.
struct Barrier {
  std::uint32_t resource = no_index;
  Range range{};  ///< With its counts spelled out.
  /// When these differ it is half of an ownership transfer: the release on `from`, or the acquire on `to`.
  Queue from = Queue::graphics;
  Queue to = Queue::graphics;
  SyncState before{};
  SyncState after{};
  /// The first use of a transient's range. `before` then holds this queue's last uses of whatever had these bytes, in
  /// this frame or the previous one, and the barrier covers their writes although they were to other resources.
  bool first_use = false;
  /// The uses that caused it, as indices into `Structure::uses`, or `no_index` for the frame's entry or exit.
  std::uint32_t before_use = no_index;
  std::uint32_t after_use = no_index;
};

/// A run of elements of one of the plan's arrays.
struct Slice {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  /// One past the last element.
  [[nodiscard]] constexpr std::uint32_t end() const { return first + count; }
  /// The elements themselves. `array` must be the one that it indexes.
  template <class T>
  [[nodiscard]] std::span<const T> of(const std::vector<T>& array) const {
    return {array.data() + first, count};
  }
};

/// One barrier call, then passes that may run at the same time. Either may be empty.
struct Step {
  Slice barriers{};
  Slice passes{};
};

/// Steps that are submitted together. Batches are submitted in the plan's order; the first and the last are on the
/// graphics queue, every other queue's work is ordered after the first, and the last is ordered after all.
struct Batch {
  Queue queue = Queue::graphics;
  Slice steps{};
  /// For each other queue, an earlier batch to wait for, or `no_index`. The wait orders all work submitted to that
  /// queue up to the batch's end before all work from here on, at all stages, and makes all writes visible.
  std::array<std::uint32_t, queue_count> waits{no_index, no_index, no_index};
};

/// What an attachment holds when its scope begins.
enum class LoadOp : std::uint8_t { load, clear, discard };

/// What becomes of an attachment when its scope ends. `none` does not write, and keeps the contents.
enum class StoreOp : std::uint8_t { store, discard, none };

/// One target of a rendering scope.
struct Attachment {
  std::uint32_t resource = no_index;
  Range range{};  ///< One mip, with its counts spelled out.
  Layout layout = Layout::undefined;
  LoadOp load = LoadOp::load;
  StoreOp store = StoreOp::store;
  /// The use that gave the load operation, as an index into `Structure::uses`.
  std::uint32_t use = no_index;
  /// Where the samples are resolved to when the scope ends, in `Layout::color` or `Layout::depth`.
  std::uint32_t resolve = no_index;
  Range resolve_range{};
};

/// Neighbouring raster passes of one step that draw to the same attachments. Within it, accesses to those
/// attachments keep their order without barriers.
struct RenderScope {
  Slice passes{};
  /// The colour attachments in their order, then the depth attachment if there is one.
  Slice attachments{};
  bool has_depth = false;
  std::uint16_t samples = 1;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t layers = 1;
};

/// A live pass at its place in the order.
struct PlannedPass {
  std::uint32_t pass = 0;  ///< An index into `Structure::passes`.
  /// Its rendering scope. Raster passes without attachments have none, like compute and copy passes.
  std::uint32_t scope = no_index;
};

/// What was decided for a resource.
struct PlannedResource {
  /// The resource itself, or for a placeholder the one that it stands for. Nothing else in a plan names a placeholder.
  std::uint32_t actual = 0;
  /// What its live uses need; `none` if it has none.
  Usage usage = Usage::none;
  /// A transient that several queues use. It is created for all of them and needs no ownership transfer.
  bool shared = false;
  /// Where a live transient lies; `heap` is `no_index` for any other resource.
  std::uint32_t heap = no_index;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  /// Its first and last live use in submission order, as indices into `Plan::passes`.
  std::uint32_t first_pass = no_index;
  std::uint32_t last_pass = no_index;
};

/// What a plan assumes and promises about an import that it touches and that is not `manual`.
///
/// A state holds for the whole resource, on the graphics queue. With a write among its accesses, those accesses may
/// still be running at those stages. With none, all writes are visible to those accesses at those stages, and
/// readers may still be running there. `entry` equals `exit`, so a plan can follow itself; whoever runs it after
/// anything else first brings the import into `entry` with one barrier.
///
/// An `acquired` import is the exception: `entry.layout` is undefined, and batch `first_batch` must wait for the
/// image at `entry.stages`.
struct ImportState {
  std::uint32_t resource = 0;
  SyncState entry{};
  SyncState exit{};
  std::uint32_t first_batch = 0;
};

/// A block of memory that transients lie in.
struct Heap {
  std::uint32_t heap_class = 0;
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
};

/// How to run a frame. It is safe to run again and again on the same memory with no wait in between.
struct Plan {
  std::vector<Batch> batches;
  std::vector<Step> steps;
  std::vector<Barrier> barriers;
  std::vector<PlannedPass> passes;  ///< In submission order.
  std::vector<RenderScope> scopes;
  std::vector<Attachment> attachments;
  std::vector<PlannedResource> resources;  ///< One for each declared resource.
  std::vector<ImportState> imports;
  std::vector<Heap> heaps;
  std::vector<std::uint32_t> culled;  ///< Indices into `Structure::passes`, rising.

  /// The sum of the heaps' sizes.
  [[nodiscard]] std::uint64_t transient_bytes() const;
  /// How many steps have barriers.
  [[nodiscard]] std::uint32_t barrier_calls() const;
};

/// Plans frames. It keeps its working memory between calls, so keep one for each thread that plans.
class Planner {
 public:
  Planner();
  Planner(const Planner&) = delete;
  Planner(Planner&& other) noexcept;
  Planner& operator=(const Planner&) = delete;
  Planner& operator=(Planner&& other) noexcept;
  ~Planner();

  /// Checks `frame`, which may hold anything, and fills `plan`, whose storage is reused.
  Status plan(const Structure& frame, DeviceModel& device, const PlanOptions& options, Plan& plan);

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

/// Why `resource` cannot exist on any device, as the end of a sentence that begins with its name; or success.
Status check_resource(const ResourceDecl& resource);

/// A name for each pass that is unique in its frame and stays the same from frame to frame: its path, with "#2",
/// "#3" and so on after those that repeat an earlier one.
std::vector<std::string> pass_identities(const Structure& frame);

/// The same for each resource.
std::vector<std::string> resource_identities(const Structure& frame);

}  // namespace weft
