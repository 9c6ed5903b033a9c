#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <source_location>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/binding.hpp"
#include "weft/error.hpp"
#include "weft/lasting.hpp"

namespace weft {

/// Where one stage's code comes from.
struct Shader {
  /// What `code` or the file holds.
  enum class Language : std::uint8_t { glsl, hlsl, spirv };

  /// A file, looked for in the working directory and then in `GpuOptions::shader_paths`; or the name of `code`.
  std::string path{};
  /// Source text, or the bytes of SPIR-V. If it is empty, the file is read.
  std::string code{};
  Language language = Language::glsl;
  /// If empty: "main", or the only entry point of that stage in SPIR-V.
  std::string entry{};
  /// The bytes of this stage as DXBC or DXIL, which Direct3D 12 then runs instead of translating the rest. Names and
  /// layouts still come from the rest, whose sets and bindings are its spaces and registers. Others ignore it.
  std::string bytecode{};

  Shader() = default;
  /// A file: SPIR-V if it ends in ".spv", HLSL if in ".hlsl", otherwise GLSL.
  Shader(std::string file, std::string entry_point = {});
  Shader(const char* file) : Shader(std::string(file)) {}

  /// These three copy code that is in memory. Includes are looked for as files are.
  static Shader glsl(std::string text);
  static Shader hlsl(std::string text, std::string entry_point = {});
  static Shader spirv(std::span<const std::uint32_t> words, std::string entry_point = {});

  /// Whether it names any code. An empty one leaves its stage out.
  explicit operator bool() const { return !path.empty() || !code.empty(); }
};

/// A preprocessor definition for shaders that are compiled from source.
struct Define {
  std::string name{};
  std::string value = "1";
};

/// A specialisation constant's value. Its name is the shader's, or its id in decimal.
struct Constant {
  std::string name{};
  std::uint32_t bits = 0;
  Scalar scalar = Scalar::unsigned_integer;

  /// For a `float` constant.
  Constant(std::string id, float value)
      : name(std::move(id)), bits(std::bit_cast<std::uint32_t>(value)), scalar(Scalar::floating) {}
  /// For an `int`, `uint` or `bool` constant. It keeps the low 32 bits.
  template <std::integral T>
  Constant(std::string id, T value) : name(std::move(id)), bits(static_cast<std::uint32_t>(value)) {}
};

/// A member of a vertex struct, fed to the shader input of that name, or of that location in decimal.
template <class Vertex>
struct Attribute {
  std::string name{};
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  Format format = Format::undefined;

  /// Without a format, the member is one to four 32-bit numbers of the kind that the shader reads.
  template <class T>
  Attribute(std::string input, T Vertex::* member, Format as = Format::undefined)
      : name(std::move(input)), bytes(sizeof(T)), format(as) {
    const Vertex vertex{};
    offset = static_cast<std::uint32_t>(bytes_of(vertex.*member).data() - bytes_of(vertex).data());
    using Element = std::remove_all_extents_t<T>;
    if constexpr (requires { typename Element::value_type; }) {
      describe<typename Element::value_type>();
    } else if constexpr (std::is_arithmetic_v<Element>) {
      describe<Element>();
    }
  }

  /// The size of the member's numbers and whether they are floating, where its type tells; otherwise 0.
  std::uint32_t element_bytes = 0;
  bool floating = false;

 private:
  template <class Element>
  void describe() {
    element_bytes = sizeof(Element);
    floating = std::is_floating_point_v<Element>;
  }
};

/// The layout of one vertex buffer. Make it with `per_vertex` or `per_instance`.
struct VertexStream {
  /// An `Attribute` without its struct's type.
  struct Member {
    std::string name{};
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;
    Format format = Format::undefined;
    std::uint32_t element_bytes = 0;
    bool floating = false;
  };

  std::vector<Member> members{};
  std::uint32_t stride = 0;
  bool per_instance = false;
};

/// A buffer with one `Vertex` for each vertex: `per_vertex<Vertex>({{"position", &Vertex::position}})`.
template <class Vertex>
VertexStream per_vertex(std::initializer_list<Attribute<Vertex>> attributes) {
  VertexStream stream{.stride = sizeof(Vertex)};
  for (const Attribute<Vertex>& a : attributes) {
    stream.members.push_back({a.name, a.offset, a.bytes, a.format, a.element_bytes, a.floating});
  }
  return stream;
}

/// A buffer with one `Instance` for each instance.
template <class Instance>
VertexStream per_instance(std::initializer_list<Attribute<Instance>> attributes) {
  VertexStream stream = per_vertex<Instance>(attributes);
  stream.per_instance = true;
  return stream;
}

/// How vertices make primitives.
enum class Topology : std::uint8_t { triangles, triangle_strip, lines, line_strip, points };

/// Which triangles are dropped.
enum class Cull : std::uint8_t { none, back, front };

/// How a front face's corners run on the screen. Clip space has y up and depth from 0 to 1 on every executor.
enum class Winding : std::uint8_t { counter_clockwise, clockwise };

/// How triangles are drawn. `wireframe` needs `Features::wireframe`.
enum class Fill : std::uint8_t { solid, wireframe };

/// The depth test. It applies in passes with a depth target. The default suits reversed depth, cleared to 0.
struct DepthState {
  Compare compare = Compare::greater_equal;  ///< `always` turns the test off.
  bool write = true;                         ///< Never in a pass whose depth target is read-only.
  float bias = 0;        ///< In the smallest steps of depth. With reversed depth, a negative bias moves away.
  float slope_bias = 0;  ///< Times the triangle's change of depth over one pixel.
  bool clamp = false;    ///< Clamps depth instead of clipping. Needs `Features::depth_clamp`.
};

/// What a fragment does to the stencil value.
enum class StencilOp : std::uint8_t {
  keep,
  zero,
  replace,
  increment,
  decrement,
  invert,
  increment_wrap,
  decrement_wrap
};

/// The stencil test for one side of triangles.
struct StencilFace {
  Compare compare = Compare::always;
  StencilOp pass = StencilOp::keep;
  StencilOp fail = StencilOp::keep;
  StencilOp depth_fail = StencilOp::keep;

  friend bool operator==(const StencilFace&, const StencilFace&) = default;
};

/// The stencil test. The default does nothing.
struct StencilState {
  StencilFace front{};
  StencilFace back{};
  std::uint8_t read_mask = 0xFF;
  std::uint8_t write_mask = 0xFF;
  std::uint8_t reference = 0;  ///< Until `Draw::stencil_reference` changes it.

  friend bool operator==(const StencilState&, const StencilState&) = default;
};

/// What a blended value is multiplied by.
enum class Factor : std::uint8_t {
  zero,
  one,
  src_color,
  one_minus_src_color,
  src_alpha,
  one_minus_src_alpha,
  dst_color,
  one_minus_dst_color,
  dst_alpha,
  one_minus_dst_alpha,
};

/// How the two blended values combine.
enum class BlendOp : std::uint8_t { add, subtract, reverse_subtract, min, max };

/// `src * fragment op dst * target`. The default replaces the target.
struct BlendEquation {
  Factor src = Factor::one;
  Factor dst = Factor::zero;
  BlendOp op = BlendOp::add;

  friend bool operator==(const BlendEquation&, const BlendEquation&) = default;
};

/// How fragments reach one colour target.
struct Blend {
  BlendEquation color{};
  BlendEquation alpha{};
  std::uint8_t write_mask = 0xF;  ///< Red is bit 0, alpha is bit 3.

  friend bool operator==(const Blend&, const Blend&) = default;
};

/// The usual ways to blend.
namespace blend {
inline constexpr Blend opaque{};  ///< Replaces the target.
/// Lays the fragment over the target, by its alpha.
inline constexpr Blend alpha{{Factor::src_alpha, Factor::one_minus_src_alpha},
                             {Factor::one, Factor::one_minus_src_alpha}};
/// The same for a colour that has already been multiplied by its alpha.
inline constexpr Blend premultiplied{{Factor::one, Factor::one_minus_src_alpha},
                                     {Factor::one, Factor::one_minus_src_alpha}};
/// Adds all four channels to the target.
inline constexpr Blend additive{{Factor::one, Factor::one}, {Factor::one, Factor::one}};
}  // namespace blend

/// A graphics pipeline, for any pass: formats and the sample count come from the pass, and the viewport is dynamic.
struct PipelineDesc {
  /// With neither `vertex` nor `mesh`, a triangle covers the target and gives `layout(location = 0) in vec2 uv`,
  /// which is (0, 0) at the top left.
  Shader vertex{};
  Shader task{};      ///< Optional, before `mesh`.
  Shader mesh{};      ///< In place of `vertex` and `streams`. Needs `Features::mesh_shaders`.
  Shader fragment{};  ///< May be empty, for depth alone.
  std::vector<Define> defines{};
  std::vector<Constant> constants{};
  std::vector<VertexStream> streams{};  ///< In the order of `DrawCall::vertices`.
  Topology topology = Topology::triangles;
  Cull cull = Cull::none;
  Winding front = Winding::counter_clockwise;
  Fill fill = Fill::solid;
  DepthState depth{};
  StencilState stencil{};
  /// One for each colour target. The last also serves the targets after it; none means opaque.
  std::vector<Blend> blend{};
  bool alpha_to_coverage = false;  ///< The first output's alpha says how many samples it covers.
};

/// A compute pipeline.
struct KernelDesc {
  Shader shader{};
  std::vector<Define> defines{};
  std::vector<Constant> constants{};
};

/// What a pass and a draw add to a `PipelineDesc`.
struct Variant {
  std::array<Format, limits::color_targets> color{};  ///< Up to the first `undefined`.
  Format depth = Format::undefined;
  std::uint8_t samples = 1;
  bool depth_read_only = false;
  bool wireframe = false;  ///< Overrides `PipelineDesc::fill`.

  friend bool operator==(const Variant&, const Variant&) = default;
};

namespace detail {
class PipelineState;
}

/// A graphics pipeline. Its shaders compile on worker threads, and its first use waits for them. Copies share it.
class Pipeline : public detail::Shared<detail::PipelineState> {
 public:
  /// Waits for the shaders, and gives the error that any frame that uses it would fail with.
  [[nodiscard]] Status status() const;
  /// Builds a variant on a worker thread, so that the first frame that needs it does not wait.
  void prepare(const Variant& variant) const;
  /// Whether a draw with this variant would go ahead without waiting.
  [[nodiscard]] bool ready(const Variant& variant) const;
};

/// A compute pipeline. It is built on a worker thread, and its first use waits for that. Copies share it.
class Kernel : public detail::Shared<detail::PipelineState> {
 public:
  /// Waits for the build, and gives the error that any frame that uses it would fail with.
  [[nodiscard]] Status status() const;
  /// Whether a dispatch would go ahead without waiting.
  [[nodiscard]] bool ready() const;
};

}  // namespace weft
