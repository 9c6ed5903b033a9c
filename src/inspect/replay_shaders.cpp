#include "inspect/replay_shaders.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/numbers.hpp"

namespace weft::inspect {
namespace {

constexpr std::string_view preamble = R"(#version 450
#extension GL_EXT_samplerless_texture_functions : require
)";

constexpr std::string_view hashing = R"(
uint stir(uint h) {
  h = (h ^ (h >> 16)) * 0x85ebca6bu;
  h = (h ^ (h >> 13)) * 0xc2b2ae35u;
  return h ^ (h >> 16);
}
uint fold(uint h, uvec4 v) {
  return stir(h + v.x * 0x9e3779b1u + v.y * 0x27d4eb2fu + v.z * 0x165667b1u + v.w * 0xc2b2ae3du);
}
uvec4 spread(uint h) { return h * uvec4(1u, 0x9e3779b1u, 0x27d4eb2fu, 0x165667b1u); }
float unit(uint h) { return float(h >> 8) / 16777216.0; }
vec4 units(uint h) { return vec4(spread(h) >> 8) / 16777216.0; }
vec4 blended(uint h, uint share) {
  vec4 keep_or_invert = vec4(vec3(h & 1u), float(~h & 1u));
  return h < share / 8u ? vec4(unit(stir(h))) : abs(keep_or_invert - units(stir(h)) * (0.5 * unit(share)));
}
ivec3 spot(vec3 size, float u) {
  float z = u * size.z;
  float y = fract(z) * size.y;
  return ivec3(min(vec3(fract(y) * size.x, y, z), size - 1.0));
}
ivec3 texel_of(uvec3 size, uint i) {
  uint row = i / size.x;
  uint slice = row / size.y;
  return ivec3(i - row * size.x, row - slice * size.y, slice);
}
)";

// It follows `Numbers`; then each slot has a size and, in `w`, its mips or whether it keeps some elements.
constexpr std::string_view parameter_block = R"(
layout(push_constant) uniform Params {{
  uint seed, threads, least_taps, most_taps, width, layer, layers, share;
  uvec4 slots[{}];
}} params;
)";

// Each tap takes the stratum of another element, so that a difference spreads from pass to pass.
constexpr std::string_view read_function = R"(
uint read{0}(uint h, uint i, uint n) {{
  uvec4 slot = params.slots[{0}];
  for (uint mip = 0u; mip < {1}; ++mip) {{
    vec3 size = {2};
    uint taps = clamp(uint(ceil(size.x * size.y * size.z / float(n))), params.least_taps, params.most_taps);
    float stride = 1.0 / (float(n) * float(taps));
    uint j = i;
    for (uint tap = 0u; tap < taps; ++tap) {{
      ivec3 at = spot(size, (float(j) * float(taps) + float(tap) + 0.5) * stride);
      h = fold(h, {3});
      j += (n >> 2) + (n >> 3) + 1u;
      j -= j >= n ? n : 0u;
    }}
  }}
  return h;
}}
)";

constexpr std::string_view buffer_load = R"(
uvec4 load{0}(uint i) {{
  uvec4 at = min(i * 4u + uvec4(0u, 1u, 2u, 3u), params.slots[{0}].y - 1u);
  return uvec4(r{0}.words[at.x], r{0}.words[at.y], r{0}.words[at.z], r{0}.words[at.w]);
}}
)";

constexpr std::string_view buffer_store = R"(
void store{0}(uint i, uint h) {{
  uvec4 words = spread(h) & {1}u;
  {2}
  uint last = params.slots[{0}].y - 1u;
  r{0}.words[min(i * 4u + 3u, last)] = words.w;
  r{0}.words[min(i * 4u + 2u, last)] = words.z;
  r{0}.words[min(i * 4u + 1u, last)] = words.y;
  r{0}.words[i * 4u] = words.x;
}}
)";

constexpr std::uint32_t most_uniform_vectors = 256;

std::uint32_t word_count(const Part& part) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(part.resource.bytes / 4, ~0U - 3));
}

/// A power of two, which keeps the number of shaders down; 0 for a buffer that is smaller than one vector.
std::uint32_t uniform_vectors(const Part& part) {
  return std::bit_floor(std::min(word_count(part) / 4, most_uniform_vectors));
}

bool is_volume(const Part& part) { return part.resource.shape.kind == ImageKind::volume; }
bool has_samples(const Part& part) { return part.resource.shape.samples > 1; }

std::string_view scalar_prefix(const FormatInfo& format) {
  return format.scalar == Scalar::floating ? "" : format.scalar == Scalar::unsigned_integer ? "u" : "i";
}

/// GLSL's name for a format, such as "rgba16f" for "rgba16_float".
std::string format_qualifier(const FormatInfo& format) {
  const std::string_view channels = format.name.substr(0, format.name.find('_'));
  if (channels == "rgb10a2" || channels == "rg11b10") {
    return channels == "rgb10a2" ? "rgb10_a2" : "r11f_g11f_b10f";
  }
  const std::string_view suffix = format.name.ends_with("float")   ? "f"
                                  : format.name.ends_with("snorm") ? "_snorm"
                                  : format.name.ends_with("uint")  ? "ui"
                                                                   : scalar_prefix(format);
  return fmt::format("{}{}", channels, suffix);
}

/// A slot's declaration, as a format whose argument is the slot's number.
std::string declaration(const Part& part) {
  const std::string_view memory = !writes(part.access)                 ? "readonly "
                                  : part.is_image() && !part.reads_old ? "writeonly "
                                                                       : "";
  if (part.access == Access::uniform) {
    const std::uint32_t vectors = uniform_vectors(part);
    return "layout(binding = {0}) uniform R{0} {{ " + (vectors != 0 ? fmt::format("uvec4 v[{}]", vectors) : "uint v") +
           "; }} r{0};\n";
  }
  if (!part.is_image()) {
    return fmt::format("layout(binding = {{0}}) {}buffer R{{0}} {{{{ uint words[]; }}}} r{{0}};\n", memory);
  }
  const std::string_view shape = is_volume(part) ? "3D" : has_samples(part) ? "2DMS" : "2DArray";
  if (part.access == Access::sampled) {
    return fmt::format("layout(binding = {{0}}) uniform {}texture{} r{{0}};\n", scalar_prefix(part.format()), shape);
  }
  return fmt::format("layout(binding = {{0}}, {}) uniform {}{}image{} r{{0}};\n", format_qualifier(part.format()),
                     memory, scalar_prefix(part.format()), shape);
}

std::string bits_of(const FormatInfo& format, std::string_view texel) {
  return fmt::format("{}({})", format.scalar == Scalar::floating ? "floatBitsToUint" : "uvec4", texel);
}

/// A texel that `format` can hold, from the hash `h`.
std::string texel_from(const FormatInfo& format, std::string_view h) {
  if (format.scalar == Scalar::floating) {
    return fmt::format("units({})", h);
  }
  const int dropped = 32 - 8 * format.block_bytes / format.channels + (format.scalar == Scalar::signed_integer ? 1 : 0);
  return fmt::format("{}vec4(spread({}) >> {})", scalar_prefix(format), h, dropped);
}

std::string input_code(const Part& part, std::size_t slot) {
  std::string code = slot_declaration(part, slot);
  std::string size = part.is_image() ? "vec3(slot.xyz)" : "vec3(slot.x, 1.0, 1.0)";
  std::string_view mips = "1u";
  std::string fetch;
  if (part.access == Access::uniform) {
    fetch = fmt::format(fmt::runtime(uniform_vectors(part) != 0 ? "r{}.v[at.x]" : "uvec4(r{}.v)"), slot);
  } else if (!part.is_image()) {
    code += fmt::format(buffer_load, slot);
    fetch = fmt::format("load{}(uint(at.x))", slot);
  } else if (part.access != Access::sampled) {
    fetch = bits_of(part.format(), fmt::format("imageLoad(r{}, at)", slot));
  } else if (has_samples(part)) {
    fetch = bits_of(part.format(), fmt::format("texelFetch(r{}, at.xy, at.z)", slot));
  } else {
    mips = "slot.w";
    size = fmt::format("vec3(max(slot.xyz >> uvec3(mip, mip, {}), 1u))", is_volume(part) ? "mip" : "0u");
    fetch = bits_of(part.format(), fmt::format("texelFetch(r{}, at, int(mip))", slot));
  }
  return code + fmt::format(read_function, slot, mips, size, fetch);
}

/// Defines `gather`, which hashes the taps of element `i` of `n`.
std::string gather_code(const std::vector<Part>& inputs, std::size_t first_slot) {
  std::string code;
  std::string calls;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    code += input_code(inputs[i], first_slot + i);
    calls += fmt::format("  h = read{}(h, i, n);\n", first_slot + i);
  }
  return code + "uint gather(uint h, uint i, uint n) {\n  h = stir(h + i);\n" + calls + "  return h;\n}\n";
}

std::string head_code(Head head) {
  std::string code;
  for (std::uint32_t word = 0; word < head.count(); ++word) {
    const HeadWord form = Head::words[head.first + word];
    code += fmt::format("if (i == {}u) words[{}] = {}u + {}u * (h & {}u);\n", word / 4, word % 4, form.base, form.scale,
                        form.mask);
  }
  return code;
}

std::string output_code(const Part& part, std::size_t slot) {
  std::string code = slot_declaration(part, slot);
  if (!part.is_image()) {
    return code + fmt::format(buffer_load, slot) + fmt::format(buffer_store, slot, finite_bits, head_code(part.head));
  }
  const std::string at = fmt::format("r{0}, texel_of(params.slots[{0}].xyz, i)", slot);
  if (part.reads_old) {
    code +=
        fmt::format("uvec4 load{}(uint i) {{ return {}; }}\n", slot, bits_of(part.format(), "imageLoad(" + at + ")"));
  }
  return code + fmt::format("void store{}(uint i, uint h) {{ imageStore({}, {}); }}\n", slot, at,
                            texel_from(part.format(), "h"));
}

/// Defines `write_outputs`. Element `i` of every output belongs to one thread, so it can read the old ones of all.
std::string outputs_code(const Recipe& recipe) {
  std::string code;
  std::string counts;
  std::string loads;
  std::string stores;
  std::size_t slot = recipe.vertex_inputs.size() + recipe.inputs.size();
  for (const Part& part : recipe.outputs) {
    code += output_code(part, slot);
    counts += fmt::format("  uint n{0} = params.slots[{0}].x", slot);
    counts += part.is_image() ? fmt::format(" * params.slots[{0}].y * params.slots[{0}].z", slot) : "";
    counts += fmt::format(";\n  end = max(end, n{});\n", slot);
    loads += part.reads_old ? fmt::format("    if (i < n{0}) h = fold(h, load{0}(i));\n", slot) : "";
    stores += fmt::format(
        "    if (i < n{0} && (i & params.slots[{0}].w) == 0u) store{0}(i, gather(stir(h + {0}u), i, n{0}));\n", slot);
    ++slot;
  }
  return code + "void write_outputs(uint seed, uint first, uint threads) {\n  uint end = 0u;\n" + counts +
         "  for (uint i = first; i < end; i += threads) {\n    uint h = seed;\n" + loads + stores + "  }\n}\n";
}

std::string block_code(const Recipe& recipe) {
  return fmt::format(
      parameter_block,
      std::max<std::size_t>(recipe.vertex_inputs.size() + recipe.inputs.size() + recipe.outputs.size(), 1));
}

std::string common_code(const Recipe& recipe) {
  return fmt::format("{}{}{}{}{}", preamble, hashing, block_code(recipe),
                     gather_code(recipe.inputs, recipe.vertex_inputs.size()), outputs_code(recipe));
}

std::array<std::uint32_t, 4> slot_parameters(const Part& part) {
  const std::uint32_t last = writes(part.access) ? (part.keeps_some ? 1 : 0) : part.range.mip_count;
  if (!part.is_image()) {
    return {static_cast<std::uint32_t>(element_count(part)), word_count(part), 1, last};
  }
  const Extent size = part.size();
  return {size.width, size.height, size.depth * part.range.layer_count * part.resource.shape.samples, last};
}

}  // namespace

std::string slot_declaration(const Part& part, std::size_t slot) {
  return fmt::format(fmt::runtime(declaration(part)), slot);
}

std::uint64_t element_count(const Part& part) {
  if (!part.is_image()) {
    return part.access == Access::uniform ? std::max(uniform_vectors(part), 1U) : divide_up(word_count(part), 4);
  }
  const Extent size = part.size();
  return std::uint64_t{size.width} * size.height * size.depth * part.range.layer_count * part.resource.shape.samples;
}

void sort_by_declaration(std::vector<Part>& parts) { std::ranges::stable_sort(parts, {}, declaration); }

std::vector<std::uint32_t> shader_parameters(const Recipe& recipe, const Numbers& numbers) {
  const auto first = std::bit_cast<std::array<std::uint32_t, 8>>(numbers);
  std::vector<std::uint32_t> words(first.begin(), first.end());
  for (const std::vector<Part>* parts : {&recipe.vertex_inputs, &recipe.inputs, &recipe.outputs}) {
    for (const Part& part : *parts) {
      std::ranges::copy(slot_parameters(part), std::back_inserter(words));
    }
  }
  words.resize(std::max(words.size(), first.size() + 4));
  return words;
}

std::string compute_shader(const Recipe& recipe) {
  std::string code =
      common_code(recipe) + fmt::format("layout(local_size_x = {}) in;\nvoid main() {{\n", group_threads);
  if (recipe.outputs.empty()) {
    code += "  gather(params.seed, 0u, 1u);\n";
  } else if (recipe.indirect_dispatch) {
    code +=
        "  uint row = gl_NumWorkGroups.x * gl_WorkGroupSize.x;\n"
        "  write_outputs(stir(params.seed + gl_NumWorkGroups.z), gl_GlobalInvocationID.z * row + "
        "gl_GlobalInvocationID.x,\n"
        "                row * gl_NumWorkGroups.z);\n";
  } else {
    code += "  write_outputs(params.seed, gl_GlobalInvocationID.x, params.threads);\n";
  }
  return code + "}\n";
}

std::string vertex_shader(const Recipe& recipe) {
  std::string code(preamble);
  std::string body =
      "  uint corner = uint(gl_VertexIndex) % 3u;\n"
      "  gl_Position = vec4(corner == 1u ? 3.0 : -1.0, corner == 2u ? 3.0 : -1.0, 0.5, 1.0);\n"
      "  geometry = stir(uint(gl_VertexIndex));\n";
  if (recipe.layered) {
    code += "#extension GL_ARB_shader_viewport_layer_array : require\n";
    body += "  gl_Layer = int(params.layer);\n";
  }
  code += hashing;
  if (recipe.layered || !recipe.vertex_inputs.empty()) {
    code += block_code(recipe) + gather_code(recipe.vertex_inputs, 0);
    body += "  geometry = gather(geometry, 0u, 1u);\n";
  }
  if (recipe.vertex_streams) {
    for (int location = 0; location < 4; ++location) {
      code += fmt::format("layout(location = {0}) in uint word{0};\n", location);
    }
    body += "  geometry = fold(geometry, uvec4(word0, word1, word2, word3));\n";
  }
  return code + "layout(location = 0) flat out uint geometry;\nvoid main() {\n" + body + "}\n";
}

std::string fragment_shader(const Recipe& recipe) {
  std::string code = common_code(recipe) + "layout(location = 0) flat in uint geometry;\n";
  std::string body =
      "  uint seed = stir(params.seed + geometry);\n"
      "  uint pixel = uint(gl_FragCoord.y) * params.width + uint(gl_FragCoord.x);\n"
      "  uint h = gather(seed, params.layer * params.threads + pixel, params.layers * params.threads);\n";
  if (!recipe.outputs.empty()) {
    // Clipping may split the triangle, and then a pixel with several samples is shaded once for each piece.
    body += fmt::format("  {}write_outputs(seed, pixel, params.threads);\n",
                        recipe.multisampled ? "if ((gl_SampleMaskIn[0] & 1) != 0) " : "");
  }
  body += recipe.discards ? "  if (h >= params.share) discard;\n" : "";
  body += recipe.depth ? "  gl_FragDepth = unit(stir(~h));\n" : "";
  for (std::size_t i = 0; i < recipe.colors.size(); ++i) {
    const auto [paint, format] = recipe.colors[i];
    if (paint != Paint::none) {
      code += fmt::format("layout(location = {0}) out {1}vec4 color{0};\n", i, scalar_prefix(info(format)));
      body += fmt::format("  h = stir(h + 1u);\n  color{} = {};\n", i,
                          paint == Paint::replace ? texel_from(info(format), "h") : "blended(h, params.share)");
    }
  }
  return code + "void main() {\n" + body + "}\n";
}

}  // namespace weft::inspect
