#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

#include "weft/commands.hpp"
#include "weft/detail/pass_tables.hpp"
#include "weft/window.hpp"

namespace weft {

struct Plan;

/// An access that code outside the frame performs, and for one by shaders, their stages (`none` means all).
struct State {
  Access access = Access::none;
  Stage stages = Stage::none;
};

/// How a lasting resource enters and leaves a frame. By default Weft knows its state, and keeps track of it.
struct ImportOptions {
  /// What other code did to it last, on the graphics queue. `Access::none` means that it holds nothing.
  std::optional<State> entry{};
  /// What other code will do to it next, on the graphics queue.
  std::optional<State> exit{};
  /// Weft orders and culls by it, but places no barrier for it: the user does.
  bool manual = false;
};

/// How a pass with a callback runs.
struct PassOptions {
  PassKind kind = PassKind::compute;  ///< Which commands the callback may record.
  bool async = false;                 ///< It may run on a second queue. Raster passes never do.
  bool side_effect = false;           ///< It is never culled.
  /// Calls the callback this many times, side by side if the graph has `Jobs`: see `Commands::part`.
  std::uint16_t parts = 1;
};

/// The two images of a `History` in one frame.
struct HistoryImages {
  Image previous{};  ///< What the last frame kept. It is read-only.
  Image current{};   ///< Write it, and give it to `Frame::keep`.
  /// False when `previous` holds no picture: on the first frame, after a change of shape, after `History::reset`,
  /// and after a frame that kept nothing.
  bool valid = false;
};

namespace detail {
class GraphState;

}  // namespace detail

/// One frame, while it is declared. Nothing runs until `submit`, and a frame that is dropped before that has no
/// effect. A mistake does not stop the declaring: `submit` reports the first one, and submits nothing.
///
/// Callbacks are kept until the graph's next frame begins. They run during `submit`, in the plan's order, and not at
/// all if their pass is culled.
class Frame {
 public:
  /// The caller's line, for errors to name. A wrapper can pass on its own caller's.
  using Where = std::source_location;

  /// While it lives, the names of new passes and resources begin with its name and a '/'.
  class [[nodiscard]] Group {
   public:
    Group(const Group&) = delete;
    Group(Group&&) = delete;
    Group& operator=(const Group&) = delete;
    Group& operator=(Group&&) = delete;
    ~Group();

   private:
    friend class Frame;
    Group(detail::GraphState& graph, std::uint64_t stamp) : graph_(&graph), stamp_(stamp) {}
    detail::GraphState* graph_;
    std::uint64_t stamp_;
  };

  Frame(const Frame&) = delete;
  /// Takes over the frame. The source can no longer submit it.
  Frame(Frame&& other) noexcept
      : graph_(other.graph_), tables_(other.tables_), stamp_(other.stamp_), open_(std::exchange(other.open_, false)) {}
  Frame& operator=(const Frame&) = delete;
  Frame& operator=(Frame&&) = delete;
  /// Drops the frame, unless it has been submitted.
  ~Frame();

  // Resources.

  /// A transient image. It holds nothing until a pass writes it, and shares memory with others.
  Image image(Name name, const ImageDesc& desc, Where where = Where::current());
  /// A transient buffer.
  Buffer buffer(Name name, std::uint64_t bytes, Where where = Where::current());
  /// Brings a lasting resource into the frame. What the frame writes to it keeps those passes alive. Importing it
  /// again gives its latest version, and the first options stay.
  Image import(const LastingImage& image, const ImportOptions& options = {}, Where where = Where::current());
  Buffer import(const LastingBuffer& buffer, const ImportOptions& options = {}, Where where = Where::current());
  /// The window's next image, which is presented after the frame. It holds nothing until a pass writes it.
  Image acquire(const Window& window, Where where = Where::current());
  /// Says that this version of an acquired image is the one to show; a later write is an error.
  void present(Image screen, Where where = Where::current());
  /// This frame's pair of images of `history`, which are made anew when `desc` changes.
  HistoryImages history(Name name, History& history, const ImageDesc& desc, Where where = Where::current());
  /// Keeps this version of a history's `current` image for the next frame; a later write is an error.
  void keep(Image current, Where where = Where::current());

  /// Stands for an image whose producer is declared later. `desc` is needed only if the size is needed before then.
  Image image_placeholder(Name name, const ImageDesc& desc = {}, Where where = Where::current());
  /// Stands for a buffer whose producer is declared later.
  Buffer buffer_placeholder(Name name, Where where = Where::current());
  /// Says which version of which resource a placeholder stood for when it was made.
  void fulfil(Image placeholder, Image actual, Where where = Where::current());
  void fulfil(Buffer placeholder, Buffer actual, Where where = Where::current());

  /// The description of an image, with an absolute size.
  ImageDesc describe(Image image, Where where = Where::current());
  /// The size of a buffer.
  std::uint64_t bytes(Buffer buffer, Where where = Where::current());

  /// A copy of `bytes` for this frame's shaders and draws.
  Data data(Bytes bytes);
  /// Room for this frame's data, to be filled in place.
  Data allocate(std::uint64_t bytes);

  // Passes given as data. Their commands are recorded again only when they change.

  /// Runs a kernel. Each named resource is read or written as the shader does.
  void dispatch(Name name, const Kernel& kernel, Bindings bindings, const Work& work = {},
                Where where = Where::current());
  /// Runs a fragment shader for each pixel of `target`. Its contents are kept if the pipeline blends or discards.
  void fullscreen(Name name, const Pipeline& pipeline, const ColorTarget& target, Bindings bindings = {},
                  Where where = Where::current());
  /// A raster pass of one draw, whose buffers need no other mention.
  void draw(Name name, const Targets& targets, const Pipeline& pipeline, Bindings bindings, const DrawCall& call,
            Where where = Where::current());

  /// Copies every mip and layer between images of one shape.
  void copy(Name name, Image source, Image& target, Where where = Where::current());
  /// Copies a region between images of one format. `to.size` is ignored.
  void copy(Name name, Image source, Image& target, const Region& from, const Region& to,
            Where where = Where::current());
  /// Copies between buffers.
  void copy(Name name, Buffer source, Buffer& target, BufferCopy part = {}, Where where = Where::current());
  /// Fills a buffer with a 32-bit value, by a copy command.
  void clear(Name name, Buffer& target, std::uint32_t value = 0, Where where = Where::current());
  /// Fills mips and layers of an image, by a copy command.
  void clear(Name name, Image& target, ClearColor color = {}, Range range = {}, Where where = Where::current());
  void clear(Name name, Image& target, ClearDepth depth, Range range = {}, Where where = Where::current());
  /// Stretches one mip of one layer over another, converting the format. Neither may hold integers, be
  /// multisampled or be a volume.
  void blit(Name name, Image source, Image& target, Filter filter = Filter::linear, Range from = {}, Range to = {},
            Where where = Where::current());
  /// Fills every mip below the first, each as the average of what it covers in the one above. The image may be a
  /// volume, but neither multisampled nor of integers, and its format must be one that can be drawn to.
  void generate_mips(Name name, Image& image, Where where = Where::current());
  /// Writes `bytes` from `offset` on, which is a multiple of 4; so is their number, unless they reach the end.
  void upload(Name name, Buffer& target, Bytes bytes, std::uint64_t offset = 0, Where where = Where::current());
  /// Writes tightly packed texels to a region.
  void upload(Name name, Image& target, Bytes texels, const Region& region = {}, Where where = Where::current());
  /// Brings a buffer's contents to the CPU, without stalling the frame.
  [[nodiscard]] Readback readback(Name name, Buffer source, Where where = Where::current());
  /// The same for a region of one of an image's mips.
  [[nodiscard]] Readback readback(Name name, Image source, const Region& region = {}, Where where = Where::current());

  // Passes with callbacks.

  /// A raster pass whose callback takes a `Draw&`. Every pipeline that it chooses gets those of `bindings` that it
  /// has slots for. Named images are sampled and named buffers are read, unless the binding says otherwise.
  template <class F>
  void raster(Name name, const Targets& targets, Bindings bindings, F&& callback, Where where = Where::current()) {
    add_raster(name, targets, bindings, store(std::forward<F>(callback)), where);
  }
  /// A raster pass that only clears or resolves its targets.
  void raster(Name name, const Targets& targets, Where where = Where::current());

  /// The plain form: the pass lists its uses, and its callback takes a `Commands&`, or a `Draw&` in a raster pass.
  /// Uses as attachments make the rendering scope; `color_write` and `depth_write` promise to cover every pixel.
  template <class F>
  void pass(const Name& name, const PassOptions& options, List<Use> uses, F&& callback,
            Where where = Where::current()) {
    const detail::PassBody body = store(std::forward<F>(callback));
    detail::PassTables& tables = *tables_;
    tables.begin_pass(name, stamp_, where);
    UseDecl* first = tables.uses.append(uses.size());
    tables.end_pass(options.kind, detail::pass_flags(options.async, options.side_effect), options.parts, body);
    tables.put_uses(first, uses);
  }

  /// Opens a group, which tells the passes of a module that is used several times apart.
  Group group(Name name, Where where = Where::current());

  // Finishing.

  /// Plans the frame or finds its plan, records it, submits it and presents. It does not wait for the GPU.
  [[nodiscard]] Status submit(Where where = Where::current());
  /// Plans the frame so far, down to native barriers, and creates nothing. The plan is valid until the next one.
  [[nodiscard]] Result<const Plan*> plan();

  /// What has been declared so far. It is valid until the next declaration.
  [[nodiscard]] Structure structure() const;
  /// A handle to any version in `structure()`, for tools that look at what other code has declared.
  [[nodiscard]] Image image_at(Version version) const { return {version.bits ^ stamp_}; }

 private:
  friend struct detail::Internals;
  Frame(detail::GraphState& graph, detail::PassTables& tables, bool open)
      : graph_(&graph), tables_(&tables), stamp_(tables.stamp()), open_(open) {}

  void add_raster(Name name, const Targets& targets, Bindings bindings, detail::PassBody body, Where where);
  void destroy_later(void* callback, void (*destroy)(void*));

  /// Builds a callback in the frame's arena, so that no pass allocates. One without state takes no room at all.
  template <class F>
  detail::PassBody store(F&& callback) {
    using Stored = std::decay_t<F>;
    if constexpr (std::is_empty_v<Stored> && std::is_trivially_default_constructible_v<Stored>) {
      return {[](void*, Draw& commands) { Stored{}(commands); }, nullptr, detail::no_command};
    } else {
      void* room = ::new (tables_->arena.allocate(sizeof(Stored), alignof(Stored))) Stored(std::forward<F>(callback));
      if constexpr (!std::is_trivially_destructible_v<Stored>) {
        destroy_later(room, [](void* stored) { static_cast<Stored*>(stored)->~Stored(); });
      }
      return {[](void* stored, Draw& commands) { (*static_cast<Stored*>(stored))(commands); }, room,
              detail::no_command};
    }
  }

  detail::GraphState* graph_;
  detail::PassTables* tables_;
  std::uint64_t stamp_;
  bool open_;
};

}  // namespace weft
