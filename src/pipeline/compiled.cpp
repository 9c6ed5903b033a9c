#include "pipeline/compiled.hpp"

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "pipeline/checks.hpp"

namespace weft::detail {
namespace {

using shader::Stages;

/// A counter-clockwise triangle around all of clip space, at depth 0.
constexpr std::string_view fullscreen_source = R"(#version 450
layout(location = 0) out vec2 uv;
void main() {
  uv = vec2(gl_VertexIndex & 2, (gl_VertexIndex & 1) * 2);
  gl_Position = vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0);
}
)";

/// Any of its shaders may be the one that a message is about.
std::string name_of(const Recipe& recipe) {
  if (recipe.kernel) {
    return shader::name_of(*recipe.kernel);
  }
  std::string name;
  std::string last;
  for (const Shader* stage : {&recipe.desc.vertex, &recipe.desc.task, &recipe.desc.mesh, &recipe.desc.fragment}) {
    if (*stage && shader::name_of(*stage) != last) {
      last = shader::name_of(*stage);
      name += (name.empty() ? "" : " + ") + last;
    }
  }
  return name.empty() ? "<no shader>" : name;
}

bool covers(const PipelineDesc& desc, const shader::Program& program) {
  const Cull hiding = desc.front == Winding::counter_clockwise ? Cull::front : Cull::back;
  const bool triangle = desc.topology == Topology::triangles || desc.topology == Topology::triangle_strip;
  return !desc.vertex && !desc.mesh && triangle && desc.cull != hiding && desc.fill == Fill::solid &&
         !desc.alpha_to_coverage && (desc.blend.empty() || desc.blend[0] == Blend{}) && !program.discards &&
         !program.outputs.empty() && program.outputs[0].location == 0;
}

}  // namespace

Compiled::Compiled(Workshop& workshop, std::shared_ptr<const Recipe> recipe)
    : workshop_(workshop), recipe_(std::move(recipe)) {
  id = workshop.device.next_id();
  name = name_of(*recipe_);
  streams = count_of(recipe_->desc.streams);
  for (std::uint32_t i = 0; i < std::min(streams, max_vertex_streams); ++i) {
    stream_layouts[i] = {.stride = recipe_->desc.streams[i].stride,
                         .per_instance = recipe_->desc.streams[i].per_instance};
  }
  stencil_reference = recipe_->desc.stencil.reference;
  mesh = static_cast<bool>(recipe_->desc.mesh);
}

Result<std::shared_ptr<const Compiled>> Compiled::make(Workshop& workshop, std::shared_ptr<const Recipe> recipe,
                                                       shader::Dependencies& seen) {
  auto build = std::make_shared<Compiled>(workshop, std::move(recipe));
  WEFT_TRY(build->compile(seen));
  WEFT_TRY(build->create_native().map_error([&](Error error) { return build->located(std::move(error)); }));
  return build;
}

Error Compiled::located(Error error) const {
  error.message = fmt::format("{}: {}", name, error.message);
  error.where = recipe_->where;
  return error;
}

Status Compiled::compile(shader::Dependencies& seen) {
  const PipelineDesc& desc = recipe_->desc;
  shader::ProgramSource source{.defines = desc.defines,
                               .constants = desc.constants,
                               .points = desc.topology == Topology::points,
                               .folder = recipe_->folder};
  Shader fullscreen = Shader::glsl(std::string(fullscreen_source));
  fullscreen.path = "<fullscreen>";
  if (recipe_->kernel) {
    if (!*recipe_->kernel) {
      return Failure(located(make_error(ErrorCode::pipeline_mismatch, "a kernel needs a shader")));
    }
    source.stages = {{Stages::compute, &*recipe_->kernel}};
  } else {
    WEFT_TRY(check_description(desc, workshop_.device.info()).map_error([&](Error error) {
      return located(std::move(error));
    }));
    source.stages = {{Stages::vertex, desc.vertex || desc.mesh ? &desc.vertex : &fullscreen, !desc.vertex},
                     {Stages::task, &desc.task},
                     {Stages::mesh, &desc.mesh},
                     {Stages::fragment, &desc.fragment}};
    std::erase_if(source.stages, [](const shader::StageSource& stage) { return !*stage.shader; });
  }
  WEFT_TRY_SET(program, workshop_.compiler.compile(source, seen).map_error([&](Error error) {
    error.where = recipe_->where;
    return error;
  }));
  covers_target = !recipe_->kernel && covers(desc, program);
  return {};
}

Status Compiled::create_native() {
  rhi::Device& device = workshop_.device;
  WEFT_TRY(check_program(program, device));
  WEFT_TRY_SET(inputs_, match_streams(program, recipe_->desc.streams));
  for (const rhi::VertexInput& input : inputs_) {
    std::uint16_t& reach = stream_layouts[input.stream].reach;
    reach = std::max(reach, static_cast<std::uint16_t>(input.offset + info(input.format).block_bytes));
  }
  WEFT_TRY_SET(slots, SlotTable::make(program, device.traits().binding_alignment));
  WEFT_TRY_SET(native, device.create_program(program));
  if (recipe_->kernel) {
    WEFT_TRY_SET(kernel, device.create_kernel(*native));
    count(*kernel);
  }
  return {};
}

void Compiled::count(const rhi::Pipeline& pipeline) const {
  ++workshop_.pipelines_built;
  if (workshop_.device.traits().debug_names) {
    workshop_.device.set_name(pipeline, name);
  }
}

Compiled::Node* Compiled::find_node(const Variant& variant) const {
  Node* node = head_.load(std::memory_order_acquire);
  while (node != nullptr && node->variant != variant) {
    node = node->next;
  }
  return node;
}

const rhi::Pipeline* Compiled::find(const Variant& variant) const {
  const Node* node = find_node(variant);
  return node != nullptr ? node->ready.load(std::memory_order_acquire) : nullptr;
}

Result<const rhi::Pipeline*> Compiled::variant(const Variant& variant) const {
  if (const rhi::Pipeline* ready = find(variant)) [[likely]] {
    return ready;
  }
  return build_variant(variant).map_error([this](Error error) { return located(std::move(error)); });
}

Result<const rhi::Pipeline*> Compiled::build_variant(const Variant& variant) const {
  WEFT_TRY(check_variant(program, recipe_->desc, variant, workshop_.device));
  Node* node = nullptr;
  {
    const std::lock_guard lock(mutex_);
    node = find_node(variant);
    if (node == nullptr) {
      node = nodes_.emplace_back(std::make_unique<Node>()).get();
      node->variant = variant;
      node->next = head_.load(std::memory_order_relaxed);
      head_.store(node, std::memory_order_release);
    }
  }
  const std::lock_guard lock(node->building);
  if (!node->pipeline) {
    WEFT_TRY_SET(node->pipeline, workshop_.device.create_pipeline(*native, recipe_->desc, inputs_, variant));
    count(*node->pipeline);
    node->ready.store(node->pipeline.get(), std::memory_order_release);
  }
  return node->pipeline.get();
}

std::vector<Variant> Compiled::built_variants() const {
  std::vector<Variant> variants;
  for (const Node* node = head_.load(std::memory_order_acquire); node != nullptr; node = node->next) {
    if (node->ready.load(std::memory_order_acquire) != nullptr) {
      variants.push_back(node->variant);
    }
  }
  return variants;
}

}  // namespace weft::detail
