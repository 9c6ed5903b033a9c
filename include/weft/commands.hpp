#pragma once

#include <cstdint>
#include <optional>
#include <source_location>
#include <string_view>

#include "weft/binding.hpp"
#include "weft/detail/known_slots.hpp"
#include "weft/detail/next_draw.hpp"
#include "weft/draw_call.hpp"
#include "weft/pipeline.hpp"
#include "weft/targets.hpp"

namespace weft {

/// How much work a dispatch does. Give one of these; with none, a pass runs one thread for each texel of the first
/// image that it writes, and for each layer of an array. Of several, the last below counts.
struct Work {
  std::optional<Extent> threads{};  ///< Rounded up to whole groups.
  std::optional<Extent> groups{};   ///< Exactly so many.
  BufferRef indirect{};             ///< Holds an `Extent` of groups.
  /// For `Frame::dispatch`: the pass may run on a second queue.
  bool async = false;
  /// For `Frame::dispatch`: the pass is never culled.
  bool side_effect = false;
};

/// At least this many threads.
inline Work threads(std::uint32_t x, std::uint32_t y = 1, std::uint32_t z = 1) { return {.threads = Extent{x, y, z}}; }

/// Exactly this many work groups.
inline Work groups(std::uint32_t x, std::uint32_t y = 1, std::uint32_t z = 1) { return {.groups = Extent{x, y, z}}; }

/// A place in an image, in texels from the top left.
struct Offset {
  std::uint32_t x = 0;
  std::uint32_t y = 0;
  std::uint32_t z = 0;
};

/// A box in one mip of an image. The default is all of mip 0, in every layer.
struct Region {
  Range range{};  ///< Only its first mip counts.
  Offset offset{};
  Extent size{0, 0, 0};  ///< A zero reaches to the image's edge.
};

/// As a number of bytes: all from the offset on.
inline constexpr std::uint64_t whole_size = ~std::uint64_t{0};

/// Bytes to copy between buffers. All three numbers are multiples of 4.
struct BufferCopy {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  std::uint64_t bytes = whole_size;  ///< By default, the rest of the source.
};

/// A rectangle of a target, in pixels from the top left.
struct Rect {
  std::int32_t x = 0;
  std::int32_t y = 0;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
};

namespace detail {
class Encoder;
}

/// What a pass's callback records with. A command that is wrong fails the frame, and the rest do nothing.
/// The frame's images and buffers must be ones that the pass declared, for that access; their versions do not matter.
/// For the native command buffer and handles, see the executor's header.
class Commands {
 public:
  /// The caller's line, for errors to name. A wrapper can pass on its own caller's.
  using Where = std::source_location;

  /// Chooses the kernel of later dispatches. It takes what it needs from the pass's bindings.
  void pipeline(const Kernel& kernel, Where where = Where::current());
  /// Binds to the current pipeline, until the slot is bound again or another pipeline is chosen.
  WEFT_DETAIL_INLINE void bind(Bindings bindings, Where where = Where::current()) {
    if (bindings.empty() || bindings.size() > 3) {
      return bind_any(bindings, where);
    }
    // Compilers would not unroll a loop, and so could not see what each binding is.
    bind_one(bindings[0], where);
    if (bindings.size() > 1) {
      bind_one(bindings[1], where);
    }
    if (bindings.size() > 2) {
      bind_one(bindings[2], where);
    }
  }
  /// Dispatches the current kernel. Dispatches of one pass may overlap.
  void dispatch(const Work& work, Where where = Where::current());

  /// Copies between buffers.
  void copy(BufferRef source, Buffer target, BufferCopy part = {}, Where where = Where::current());
  /// Copies texels between images of one format. `to.size` is ignored.
  void copy(Image source, Image target, const Region& from = {}, const Region& to = {}, Where where = Where::current());
  /// Copies rows of texels into an image. They start `row_bytes` apart, which must be a multiple of
  /// `Limits::row_alignment`; 0 means the least such number. The buffer's offset is a multiple of
  /// `Limits::copy_alignment`.
  void copy(BufferRef source, Image target, const Region& to = {}, std::uint32_t row_bytes = 0,
            Where where = Where::current());
  /// Copies texels into a buffer from `offset` on, in rows as above.
  void copy(Image source, Buffer target, const Region& from = {}, std::uint64_t offset = 0, std::uint32_t row_bytes = 0,
            Where where = Where::current());
  /// Fills a buffer with a 32-bit value.
  void clear(Buffer target, std::uint32_t value = 0, Where where = Where::current());
  /// Fills an image, by a copy command.
  void clear(Image target, ClearColor color, Range range = {}, Where where = Where::current());
  void clear(Image target, ClearDepth depth, Range range = {}, Where where = Where::current());

  /// Fails the frame with `ErrorCode::callback_failed`, as an exception from the callback does.
  void fail(std::string_view reason, Where where = Where::current());

  /// Which of the pass's `parts()` calls this is. Their commands run in this order.
  [[nodiscard]] std::uint32_t part() const;
  /// How many times the callback is called for this pass.
  [[nodiscard]] std::uint32_t parts() const;

 protected:
  Commands(detail::Encoder& encoder, detail::KnownSlots& known) : encoder_(&encoder), known_(&known) {}
  [[nodiscard]] detail::Encoder& encoder() const { return *encoder_; }

 private:
  friend struct detail::Internals;
  void bind_any(Bindings bindings, Where where);
  WEFT_DETAIL_INLINE void bind_one(const Binding& binding, Where where) {
    const bool done = binding.kind == Binding::Kind::value
                          ? known_->bind_value(binding)
                          : binding.kind == Binding::Kind::texture && known_->has_texture(binding);
    if (!done) {
      // It is a copy, since compilers forget what the caller's bindings hold once their address is passed on.
      bind_any({binding}, where);
    }
  }

  detail::Encoder* encoder_;
  detail::KnownSlots* known_;
};

/// What a raster pass's callback records with. The viewport and the scissor start as the whole target.
class Draw : public Commands {
 public:
  /// Chooses the pipeline of later draws. It takes what it needs from the pass's bindings.
  void pipeline(const Pipeline& pipeline, Fill fill = Fill::solid, Where where = Where::current());
  /// Draws with the current pipeline and bindings.
  WEFT_DETAIL_INLINE void draw(const DrawCall& call, Where where = Where::current()) {
    next_->take(call);
    call.indices ? draw_next_indexed(where) : draw_next(where);
  }
  /// Draws without buffers.
  void draw(std::uint32_t vertices, std::uint32_t instances = 1, Where where = Where::current()) {
    next_->take_bare(vertices, instances);
    draw_next(where);
  }

  /// Sets the buffers of `draw_indexed` for the rest of the callback: one for each of the pipeline's streams, and the
  /// indices. They are checked when they are drawn from.
  void geometry(List<BufferRef> vertices, const BufferRef& indices, IndexType index_type = IndexType::u32,
                Where where = Where::current());
  /// Draws one instance from those buffers. It is the cheapest way to draw many meshes that share them.
  void draw_indexed(std::uint32_t count, std::uint32_t first = 0, std::int32_t vertex_offset = 0,
                    Where where = Where::current());

  /// Maps clip space to `area`, and its depths to the range from `min_depth` to `max_depth`.
  void viewport(Rect area, float min_depth = 0, float max_depth = 1);
  /// Limits drawing to `area`, as far as it lies in the target.
  void scissor(Rect area);
  /// Sets the stencil reference until another pipeline is chosen.
  void stencil_reference(std::uint8_t value);

  /// The size of the targets.
  [[nodiscard]] Extent size() const;

 private:
  friend class detail::Encoder;
  Draw(detail::Encoder& encoder, detail::KnownSlots& known, detail::NextDraw& next)
      : Commands(encoder, known), next_(&next) {}
  void draw_next(Where where);
  void draw_next_indexed(Where where);

  detail::NextDraw* next_;
};

}  // namespace weft
