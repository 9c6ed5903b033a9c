#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/graph.hpp"

namespace weft {

/// How much a message matters.
enum class Severity : std::uint8_t { info, warning, error };

/// How a device is chosen and set up.
struct GpuOptions {
  /// The executor: "vulkan", "webgpu", "d3d12", or "null", which is Vulkan's on a driver that does nothing.
  /// If empty: the environment variable WEFT_BACKEND, or else "vulkan".
  std::string backend{};
  /// Part of the device's name. If empty: the environment variable WEFT_DEVICE, or else the best device.
  std::string device{};
  /// Turns on the API's validation. It is an error if that is not installed.
  bool validate = false;
  /// Names objects and labels passes for tools. By default: with validation, or under a tool such as RenderDoc.
  std::optional<bool> debug_names{};
  /// Where shader files and includes are looked for.
  std::vector<std::string> shader_paths{};
  /// Where compiled shaders and the driver's pipeline cache are kept. By default it is "weft" in the user's cache
  /// folder; an empty path keeps nothing.
  std::optional<std::string> cache_directory{};
  /// Rebuilds pipelines in the background when their files change.
  bool hot_reload = false;
  /// Takes validation messages, failed reloads and the like, on any thread. By default, warnings and errors go to
  /// standard error.
  std::function<void(Severity, std::string_view)> log{};
  /// For the graph that `Gpu::frame` uses.
  GraphOptions graph{};
};

/// What a device can do. Using what it lacks gives `ErrorCode::unsupported`.
struct Features {
  bool mesh_shaders = false;        ///< `PipelineDesc::task` and `mesh`.
  bool wireframe = false;           ///< `Fill::wireframe`.
  bool depth_clamp = false;         ///< `DepthState::clamp`.
  bool depth_resolve = false;       ///< `DepthTarget::resolve_to`.
  bool indirect_count = false;      ///< `DrawCall::draw_count`.
  bool texture_tables = false;      ///< `Gpu::texture_table`.
  bool layered_targets = false;     ///< A target of several layers.
  bool timestamps = false;          ///< GPU times, for a `Profile`.
  bool compute_queue = false;       ///< Without it, `async` passes run on the graphics queue.
  bool transfer_queue = false;      ///< For `async` passes that only copy.
  bool parallel_recording = false;  ///< Without it, `Jobs` are not used.
  bool command_reuse = false;       ///< Without it, `GraphOptions::reuse_commands` has no effect.
};

/// How much a device can do.
struct Limits {
  std::uint32_t push_constant_bytes = 0;  ///< A larger block goes through a buffer.
  std::uint32_t uniform_bytes = 0;        ///< In one block.
  std::uint64_t storage_bytes = 0;        ///< In one bound buffer.
  std::uint32_t image_size = 0;           ///< The longest side of a flat image, in texels.
  std::uint32_t color_targets = 0;        ///< In one pass.
  std::uint32_t table_textures = 0;       ///< In one `TextureTable`.
  Extent groups{};                        ///< In one dispatch.
  std::uint32_t row_alignment = 1;        ///< Of texel rows in a buffer.
  std::uint32_t copy_alignment = 16;      ///< Of the offset of the first texel in a buffer; at least 16.
};

/// What a device is.
struct DeviceInfo {
  std::string backend;    ///< As `GpuOptions::backend` names it.
  std::string name;       ///< What `GpuOptions::device` is matched against.
  std::string driver;     ///< Its name and version, for people to read.
  bool software = false;  ///< It runs on the CPU.
  Features features{};
  Limits limits{};
};

/// What a device can do with a format.
struct FormatSupport {
  Usage usage = Usage::none;  ///< The ways in which its images can be used.
  bool filterable = false;    ///< With `Filter::linear`.
  bool blendable = false;     ///< As a colour target.
  /// The sum of the sample counts that its targets can have, so `(samples & 4) != 0` asks for 4.
  std::uint32_t samples = 0;
};

/// What a device holds and has done.
struct GpuStats {
  std::uint64_t objects = 0;       ///< The executor's objects that are alive.
  std::uint64_t memory_bytes = 0;  ///< What Weft has allocated on the device.
  std::uint64_t shaders_compiled = 0;
  std::uint64_t pipelines_built = 0;
  std::uint64_t validation_messages = 0;  ///< Errors and warnings.
};

namespace detail {
class DeviceState;
}

/// A device, and a graph to begin with. Everything but that graph is safe to use from any thread. What it makes may
/// outlive it: the device goes with the last of them.
class Gpu {
 public:
  /// The caller's line, for errors to name. A wrapper can pass on its own caller's.
  using Where = std::source_location;

  /// Opens a device. If none serves, the error says why each was skipped.
  static Result<Gpu> create(const GpuOptions& options = {});

  /// Begins a frame of `graph()`.
  [[nodiscard]] Frame frame() { return graph_.frame(); }
  /// The graph that the device was opened with, from `GpuOptions::graph`.
  [[nodiscard]] Graph& graph() { return graph_; }
  /// Another graph on this device.
  [[nodiscard]] Graph make_graph(const GraphOptions& options = {}) const;

  /// Returns at once, while the shaders compile. If they fail, so does each frame that uses the pipeline.
  [[nodiscard]] Pipeline pipeline(PipelineDesc desc, Where where = Where::current()) const;
  /// The same for a compute shader.
  [[nodiscard]] Kernel kernel(KernelDesc desc, Where where = Where::current()) const;
  /// The same from a `Shader` alone, or from the name of its file.
  template <std::convertible_to<Shader> Source>
  [[nodiscard]] Kernel kernel(Source&& shader, Where where = Where::current()) const {
    return kernel(KernelDesc{std::forward<Source>(shader)}, where);
  }
  /// Rebuilds now the pipelines whose files have changed. One that fails keeps its last good build, and the first
  /// such error is returned. Frames take up the new builds as they begin.
  [[nodiscard]] Status reload_shaders() const;

  /// A lasting image, filled with zeros. With `Usage::none` it can be used in every way that its format allows;
  /// naming the ways lets some devices compress it better.
  [[nodiscard]] LastingImage image(Name name, const ImageDesc& desc, Usage usage = Usage::none,
                                   Where where = Where::current()) const;
  /// A lasting buffer, filled with zeros or with `contents`.
  [[nodiscard]] LastingBuffer buffer(Name name, std::uint64_t bytes, Where where = Where::current()) const;
  [[nodiscard]] LastingBuffer buffer(Name name, Bytes contents, Where where = Where::current()) const;
  /// A texture. `texels` are tightly packed, mip after mip, each with all its layers; if they hold only the first
  /// mip, the others are generated.
  [[nodiscard]] Texture texture(Name name, const ImageDesc& desc, Bytes texels, Where where = Where::current()) const;
  /// A buffer that holds a copy of `contents` and never changes.
  [[nodiscard]] StaticBuffer static_buffer(Name name, Bytes contents, Where where = Where::current()) const;
  /// An empty table, with room for `Limits::table_textures`.
  [[nodiscard]] TextureTable texture_table() const;
  /// A swapchain. If it cannot be made, its `status()` says why.
  [[nodiscard]] Window window(const WindowDesc& desc) const;

  /// What the device is and has. It is valid as long as this object.
  [[nodiscard]] const DeviceInfo& info() const;
  /// What the device can do with `format`. Its `usage` is `none` if the device lacks the format.
  [[nodiscard]] FormatSupport support(Format format) const;
  /// The counts now, over all graphs of the device.
  [[nodiscard]] GpuStats stats() const;
  /// Waits for every submitted frame of every graph, and destroys what was waiting for them.
  [[nodiscard]] Status wait_idle() const;

 private:
  friend struct detail::Internals;
  Gpu(std::shared_ptr<detail::DeviceState> device, Graph graph)
      : device_(std::move(device)), graph_(std::move(graph)) {}
  std::shared_ptr<detail::DeviceState> device_;
  Graph graph_;
};

}  // namespace weft
