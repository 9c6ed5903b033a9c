#include "inspect/replay_programs.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "base/numbers.hpp"

// Two calls of one pass may overlap unless they draw to attachments, so each storage output belongs to just one call.

namespace weft::inspect {
namespace {

/// Inputs of up to this many elements are read whole, whatever the output's size.
constexpr std::uint64_t wholly_read = 65'536;
/// Larger inputs are read whole while they have at most this many elements for each of the output's.
constexpr std::uint64_t usual_taps = 4;
/// A gentle blend takes only one bit of its hash, so it needs more taps to keep a difference alive.
constexpr std::uint32_t blend_taps = 3;
/// Some drivers end a thread's loops after 65,535 rounds in all.
constexpr std::uint64_t loop_budget = 48'000;
constexpr std::uint64_t most_elements = 1U << 30U;

/// `source * (1 - target) + alpha * target`: see `Paint::blend`.
constexpr Blend mixing_blend{{Factor::one_minus_dst_color, Factor::src_alpha},
                             {Factor::one_minus_dst_alpha, Factor::one_minus_src_alpha}};

Status check_shader_use(const Gpu& gpu, const Part& part) {
  if (!part.is_image()) {
    return part.resource.bytes >= 4 ? Status() : fail(ErrorCode::unsupported, "uses a buffer of less than 4 bytes");
  }
  const bool sampled = part.access == Access::sampled;
  const bool glsl_lacks_it = part.format().srgb || part.format().depth || part.format().name.starts_with("bgra");
  if (!any(gpu.support(part.resource.shape.format).usage, sampled ? Usage::sampled : Usage::storage) ||
      (!sampled && (glsl_lacks_it || part.resource.shape.samples > 1))) {
    return fail(ErrorCode::unsupported, "uses a {} image with {} samples as {}, which shaders cannot on this device",
                part.format().name, part.resource.shape.samples, to_string(part.access));
  }
  return {};
}

/// Not every executor has arrays of multisampled images.
std::vector<Part> split_multisampled(const std::vector<Part>& inputs) {
  std::vector<Part> parts;
  for (const Part& part : inputs) {
    const std::uint32_t layers = part.resource.shape.samples > 1 ? 1 : part.range.layer_count;
    for (std::uint32_t done = 0; done < part.range.layer_count; done += layers) {
      parts.emplace_back(part).range = part.range.layers(part.range.first_layer + done, layers);
    }
  }
  return parts;
}

/// Where `count` words of a buffer's head lie, from `Head::words[first]` on.
Result<ShaderCall::Source> in_head(const Part& part, std::uint32_t first, std::uint32_t count) {
  const std::uint64_t offset = std::uint64_t{first - part.head.first} * 4;
  if (offset + count * 4 > part.resource.bytes) {
    return fail(ErrorCode::unsupported, "uses a buffer of {} bytes as {}, and a replay needs {} there",
                part.resource.bytes, to_string(part.access), offset + count * 4);
  }
  return ShaderCall::Source{part.use, offset};
}

/// A call with its slots and its parameters. `numbers` has all but `most_taps`.
Result<ShaderCall> bound_call(const Recipe& recipe, Numbers numbers) {
  ShaderCall call;
  std::uint64_t mips = 0;
  for (const std::vector<Part>* parts : {&recipe.vertex_inputs, &recipe.inputs, &recipe.outputs}) {
    for (const Part& part : *parts) {
      call.bound.push_back({fmt::format("r{}", call.bound.size()), part.use, part.access, part.range});
      mips += writes(part.access) ? 0 : part.range.mip_count;
    }
  }
  const bool paints = recipe.depth || !recipe.colors.empty();
  std::uint64_t fewest = paints ? std::uint64_t{numbers.threads} * numbers.layers : wholly_read;
  std::uint64_t gathers = 1;
  for (const Part& part : recipe.outputs) {
    fewest = std::min(fewest, element_count(part));
    gathers += element_count(part) < most_elements ? divide_up(element_count(part), numbers.threads) : loop_budget;
  }
  // Each mip costs a round of its own, and each gather one more.
  const std::uint64_t rounds = loop_budget / gathers / (mips + 1);
  if (rounds < (mips == 0 ? 1 : numbers.least_taps + 1)) {
    return fail(ErrorCode::unsupported, "writes too much from too few pixels or threads for a replay");
  }
  const std::uint64_t wanted = std::max(divide_up(wholly_read, fewest), usual_taps);
  numbers.most_taps = static_cast<std::uint32_t>(std::min(wanted, rounds - 1));
  call.parameters = shader_parameters(recipe, numbers);
  return call;
}

/// Gives a draw the `group`-th share of its pass's vertex, index and indirect buffers.
Status add_geometry(ShaderCall& call, const PassWork& work, std::size_t group) {
  const std::size_t first = group * max_vertex_streams;
  for (std::size_t stream = 0; first < work.vertices.size() && stream < max_vertex_streams; ++stream) {
    const Part& part = work.vertices[first + stream % (work.vertices.size() - first)];
    const std::uint64_t last_word = part.resource.bytes / 4 - 1;
    call.vertices[stream] = {part.use, (last_word - last_word * stream / max_vertex_streams) * 4};
  }
  const bool indexed = group < work.indices.size();
  if (indexed) {
    WEFT_TRY_SET(call.indices, in_head(work.indices[group], Head::indices, 3));
  }
  if (group < work.indirects.size()) {
    WEFT_TRY_SET(call.indirect,
                 in_head(work.indirects[group], indexed ? Head::indexed_draw : Head::draw, indexed ? 5 : 4));
  }
  return {};
}

/// One draw of a raster pass, for each of its layers.
struct Stroke {
  Recipe recipe;
  DepthState depth;
  std::size_t geometry = 0;
};

/// A first draw covers what the pass must write whole, and blends into the rest. A second one follows if there is a
/// depth test or an attachment that cannot blend, and more if one draw cannot take all the buffers.
std::vector<Stroke> strokes_of(const Gpu& gpu, const PassWork& work, const Recipe& reading) {
  const bool tests = work.depth && work.depth->reads_old;
  const bool writes_depth = work.depth && writes(work.depth->access);
  Stroke cover{reading, {Compare::always, writes_depth && !tests}};
  cover.recipe.outputs = work.outputs;
  cover.recipe.depth = cover.depth.write;
  Stroke touch{{.depth = work.depth.has_value(), .discards = writes_depth}, {Compare::greater, writes_depth}};
  bool covers = cover.recipe.depth || !work.outputs.empty();
  bool touch_reads = tests && writes_depth;
  for (const Part& color : work.colors) {
    const Format format = color.resource.shape.format;
    const bool blends = gpu.support(format).blendable;
    cover.recipe.colors.emplace_back(!color.reads_old ? Paint::replace : blends ? Paint::blend : Paint::none, format);
    touch.recipe.colors.emplace_back(blends ? Paint::blend : Paint::replace, format);
    covers = covers || blends || !color.reads_old;
    touch_reads = touch_reads || (!blends && color.reads_old);
    touch.recipe.discards = touch.recipe.discards || !blends;
  }
  std::vector<Stroke> strokes(covers ? 1 : 0, cover);
  if (tests || touch_reads) {
    Stroke& first = strokes.emplace_back(touch);
    if (touch_reads || !covers) {
      first.recipe.vertex_inputs = reading.vertex_inputs;
      first.recipe.inputs = reading.inputs;
    }
  }
  const std::size_t groups =
      std::max({divide_up(work.vertices.size(), max_vertex_streams), work.indices.size(), work.indirects.size()});
  for (touch.geometry = 1; touch.geometry < groups; ++touch.geometry) {
    strokes.push_back(touch);
  }
  return strokes;
}

}  // namespace

void ShaderCall::record(Draw& commands, const PlainFrame& frame) const {
  const auto reference = [&](Source source) {
    return source.use == no_index ? BufferRef() : BufferRef(frame.handle<Buffer>(source.use), source.offset);
  };
  std::vector<Binding> bindings{{"params", Bytes(parameters)}};
  for (const Bound& item : bound) {
    bindings.emplace_back(item.slot, Use(frame.handle<Image>(item.use), item.access, item.range));
  }
  if (kernel) {
    commands.Commands::pipeline(kernel);
    commands.bind(bindings);
    commands.dispatch(indirect.use == no_index ? weft::groups(groups) : Work{.indirect = reference(indirect)});
    return;
  }
  DrawCall call{.count = 3, .indices = reference(indices), .indirect = reference(indirect)};
  std::ranges::transform(vertices, call.vertices.begin(), reference);
  commands.pipeline(pipeline);
  commands.bind(bindings);
  commands.draw(call);
}

Result<std::vector<ShaderCall>> Programs::calls_for(PassWork& work) {
  work.inputs = split_multisampled(work.inputs);
  for (const std::vector<Part>* parts : {&work.inputs, &work.outputs, &work.vertices}) {
    for (const Part& part : *parts) {
      WEFT_TRY(check_shader_use(*gpu_, part));
    }
  }
  sort_by_declaration(work.inputs);
  sort_by_declaration(work.outputs);
  return work.kind == PassKind::compute ? dispatches(work) : draws(work);
}

Result<std::vector<ShaderCall>> Programs::dispatches(PassWork& work) {
  // A dispatch for each output makes for fewer shaders, but only one for all can mix in the old contents of all.
  std::vector<Recipe> recipes;
  if (std::ranges::any_of(work.outputs, &Part::reads_old) || (work.outputs.empty() && !work.inputs.empty())) {
    recipes.push_back({.inputs = work.inputs, .outputs = work.outputs});
  } else {
    for (const Part& output : work.outputs) {
      recipes.push_back({.inputs = work.inputs, .outputs = {output}});
    }
  }
  for (std::size_t extra = recipes.size(); extra < work.indirects.size(); ++extra) {
    recipes.emplace_back();
    if (!work.outputs.empty()) {
      work.gaps.push_back(work.indirects[extra].use);
    }
  }
  std::vector<ShaderCall> calls;
  for (Recipe& recipe : recipes) {
    std::uint64_t elements = 1;
    for (const Part& output : recipe.outputs) {
      elements = std::max(elements, element_count(output));
    }
    recipe.indirect_dispatch = !work.indirects.empty();
    const auto groups = static_cast<std::uint32_t>(std::min<std::uint64_t>(divide_up(elements, group_threads), 0xFFFF));
    const std::uint32_t threads = (recipe.indirect_dispatch ? Head::least_groups : groups) * group_threads;
    WEFT_TRY_SET(ShaderCall call, bound_call(recipe, {.seed = stir(work.seed + count_of(calls)), .threads = threads}));
    if (recipe.indirect_dispatch) {
      WEFT_TRY_SET(call.indirect, in_head(work.indirects[calls.size() % work.indirects.size()], Head::draw, 3));
    }
    call.groups = groups;
    call.kernel = kernel(recipe);
    calls.push_back(std::move(call));
  }
  return calls;
}

Result<std::vector<ShaderCall>> Programs::draws(PassWork& work) {
  std::vector<ShaderCall> calls;
  if (work.colors.empty() && !work.depth) {
    return work.outputs.empty() ? Result<std::vector<ShaderCall>>(calls)
                                : fail(ErrorCode::unsupported, "has no attachment, so no draw can write for it");
  }
  if (!std::ranges::all_of(work.outputs, [](const Part& part) { return any(part.stages, Stage::fragment); })) {
    return fail(ErrorCode::unsupported, "writes from the vertex stage alone, which may run twice for one vertex");
  }
  const Part& target = work.colors.empty() ? *work.depth : work.colors.front();
  const std::uint32_t layers = target.range.layer_count * target.size().depth;
  if (layers > 1 && !gpu_->info().features.layered_targets) {
    return fail(ErrorCode::unsupported, "draws to {} layers at once, which this device cannot", layers);
  }
  if (work.colors.empty() && !writes(work.depth->access) && !work.outputs.empty()) {
    work.gaps.push_back(work.depth->use);
  }
  Recipe reading;
  for (const Part& input : work.inputs) {
    (any(input.stages, Stage::fragment) ? reading.inputs : reading.vertex_inputs).push_back(input);
  }
  Numbers numbers{.seed = work.seed,
                  .threads = target.size().width * target.size().height,
                  .least_taps = work.overdraws > 0 ? blend_taps : 1,
                  .width = target.size().width,
                  .layers = layers,
                  .share = ~0U / (std::max(work.overdraws, 1U) + 1)};
  for (auto& [recipe, depth, geometry] : strokes_of(*gpu_, work, reading)) {
    recipe.vertex_streams = geometry * max_vertex_streams < work.vertices.size();
    recipe.layered = layers > 1;
    recipe.multisampled = target.resource.shape.samples > 1;
    numbers.seed = stir(numbers.seed + 1);
    for (numbers.layer = 0; numbers.layer < layers; ++numbers.layer) {
      WEFT_TRY_SET(ShaderCall call, bound_call(recipe, numbers));
      WEFT_TRY(add_geometry(call, work, geometry));
      call.pipeline = pipeline(recipe, depth);
      calls.push_back(std::move(call));
      recipe.outputs.clear();
    }
  }
  return calls;
}

const Kernel& Programs::kernel(const Recipe& recipe) {
  const auto [entry, is_new] = kernels_.try_emplace(compute_shader(recipe));
  if (is_new) {
    entry->second = gpu_->kernel({Shader::glsl(entry->first)});
  }
  return entry->second;
}

const Pipeline& Programs::pipeline(const Recipe& recipe, DepthState depth) {
  PipelineDesc desc{
      .vertex = Shader::glsl(vertex_shader(recipe)), .fragment = Shader::glsl(fragment_shader(recipe)), .depth = depth};
  // The shaders' text tells the streams and the blends apart.
  const auto [entry, is_new] = pipelines_.try_emplace(
      fmt::format("{} {} {}{}", index_of(depth.compare), depth.write, desc.vertex.code, desc.fragment.code));
  if (is_new) {
    for (std::uint32_t i = 0; recipe.vertex_streams && i < max_vertex_streams; ++i) {
      desc.streams.push_back({{{fmt::format("word{}", i), 0, 4, Format::r32_uint}}, 4, true});
    }
    for (const auto& color : recipe.colors) {
      desc.blend.push_back(color.first == Paint::blend ? mixing_blend : blend::opaque);
    }
    entry->second = gpu_->pipeline(std::move(desc));
  }
  return entry->second;
}

}  // namespace weft::inspect
