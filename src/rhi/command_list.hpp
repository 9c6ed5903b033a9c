#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "rhi/objects.hpp"

namespace weft::rhi {

/// A clear value in the target's own terms: four floats or integers, or a float depth and an integer stencil.
using ClearValue = std::array<std::uint32_t, 4>;

/// A plan's barriers and rendering scopes in native form, for one set of resources.
class LoweredPlan : public Object {
 public:
  using Object::Object;

  /// Replaces its contents, and reuses their storage. `resources` has one entry for each of the frame's, null where
  /// the plan does not touch it. If it is empty, the lowering has no handles and can only be raised.
  virtual Status lower(const Structure& frame, const Plan& plan, std::span<Resource* const> resources) = 0;

  /// `plan` with its barriers replaced by what the native ones really promise, for the verifier. An executor whose API
  /// places its own barriers gives `plan` itself.
  [[nodiscard]] virtual Result<Plan> raise(const Structure& frame, const Plan& plan) const = 0;
};

/// A rendering scope that is split over consecutive command lists, for recording on several threads.
struct Continuation {
  bool resumes = false;   ///< An earlier list began it.
  bool suspends = false;  ///< A later list ends it.
};

/// A place that has no barriers in a plan, but where an API with explicit states needs some.
enum class Edge : std::uint8_t {
  batch_start,
  batch_end,
  /// Around the clears that poison the transients whose first barriers are a step's, ahead of those barriers.
  poison_start,
  poison_end,
};

struct BufferSpot {
  const Buffer* buffer = nullptr;
  std::uint64_t offset = 0;

  friend bool operator==(const BufferSpot&, const BufferSpot&) = default;
};

enum class DrawKind : std::uint8_t { vertices, indexed, mesh };

/// A `Region` whose range and size are spelled out, and lie within the image.
struct ImageRegion {
  const Image* image = nullptr;
  Region region{};
};

/// Hears of a command that Weft allows and the API does not, while it is known which pass gives it.
class RefusalListener {
 public:
  RefusalListener() = default;
  RefusalListener(const RefusalListener&) = delete;
  RefusalListener(RefusalListener&&) = delete;
  RefusalListener& operator=(const RefusalListener&) = delete;
  RefusalListener& operator=(RefusalListener&&) = delete;
  virtual ~RefusalListener() = default;

  /// The message of an error `about` a resource follows that resource's name.
  virtual void refused(const Error& error, const Resource* about) = 0;
};

/// Commands for one queue, with the memory that holds them: different lists can be recorded on different threads.
/// The runtime has checked every argument, so a command that fails anyway is reported by `end`.
class CommandList : public Object {
 public:
  using Object::Object;

  /// Forgets its commands, also in mid-recording, and starts again. The GPU has finished with it. A `kept` list may
  /// be submitted many times, though never while it is running.
  virtual Status begin(bool kept) = 0;
  virtual Status end() = 0;
  /// It comes before the commands of passes.
  void report_to(RefusalListener& listener) { listener_ = &listener; }

  /// The barriers of one step that has some.
  virtual void barriers(const LoweredPlan& lowered, std::uint32_t step) = 0;
  /// Barriers that are in no plan, in one call. Their indices refer to `frame` and `resources`.
  virtual void barriers(const Structure& frame, std::span<const Barrier> barriers,
                        std::span<Resource* const> resources) = 0;
  /// `index` is a batch's or a step's. A batch has its edges only with `Traits::batch_edges`, and then even if empty.
  virtual void edge(const LoweredPlan& /*lowered*/, Edge /*edge*/, std::uint32_t /*index*/) {}

  /// Also sets the viewport and the scissor to the whole target. `clears` has one value for each attachment, or is
  /// null if none is cleared. What was bound before must be bound again.
  virtual void begin_scope(const LoweredPlan& lowered, std::uint32_t scope, const ClearValue* clears,
                           Continuation continuation) = 0;
  virtual void end_scope() = 0;
  /// With clip space's y up.
  virtual void viewport(Rect area, float min_depth, float max_depth) = 0;
  virtual void scissor(Rect area) = 0;
  virtual void stencil_reference(std::uint32_t value) = 0;

  /// After a change of pipeline, the runtime binds all groups, constants and vertex buffers again.
  virtual void bind_pipeline(const Pipeline& pipeline) = 0;
  /// `offsets` has one entry for each dynamic slot of the group, in the order of their bindings.
  virtual void bind_group(std::uint32_t index, const Group& group, std::span<const std::uint32_t> offsets) = 0;
  /// The current program's whole block of push constants. If they change before a draw or a dispatch, or move, this is
  /// called again.
  virtual void push_constants(const void* bytes) = 0;
  virtual void bind_vertices(std::uint32_t stream, BufferSpot vertices) = 0;
  virtual void bind_indices(BufferSpot indices, IndexType type) = 0;

  virtual void draw(const IndirectDraw& arguments) = 0;
  virtual void draw_indexed(const IndirectIndexedDraw& arguments) = 0;
  virtual void draw_mesh(Extent groups) = 0;
  /// `count.buffer` is null unless the GPU gives the number of draws.
  virtual void draw_indirect(DrawKind kind, BufferSpot records, std::uint32_t draws, BufferSpot count) = 0;
  virtual void dispatch(Extent groups) = 0;
  virtual void dispatch_indirect(BufferSpot groups) = 0;

  /// Says that the next copy reads a buffer that its pass also writes.
  virtual void next_source_is_written() {}
  virtual void copy_buffer(BufferSpot from, BufferSpot to, std::uint64_t bytes) = 0;
  virtual void copy_image(const ImageRegion& from, const ImageRegion& to) = 0;
  /// Rows of blocks start `row_bytes` apart; slices and layers follow without a gap. Of depth and stencil, the depth.
  virtual void copy_to_image(BufferSpot from, std::uint32_t row_bytes, const ImageRegion& to) = 0;
  virtual void copy_to_buffer(const ImageRegion& from, BufferSpot to, std::uint32_t row_bytes) = 0;
  /// Both count as `copy_dst`. Only the graphics queue clears images, and never compressed ones.
  virtual void clear_buffer(const Buffer& buffer, std::uint32_t value) = 0;
  virtual void clear_image(const Image& image, Range range, const ClearValue& value) = 0;

  /// Writes the time at which all earlier commands have finished.
  virtual void timestamp(const Timestamps& timestamps, std::uint32_t index) = 0;
  virtual void begin_label(std::string_view name) = 0;
  virtual void end_label() = 0;

 protected:
  /// Fails the frame in the pass whose command this is. Clears must not call it, since poison is no pass's.
  void refuse(const Error& error, const Resource* about) const {
    if (listener_ != nullptr) {
      listener_->refused(error, about);
    }
  }

 private:
  RefusalListener* listener_ = nullptr;
};

}  // namespace weft::rhi
