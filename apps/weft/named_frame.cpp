#include "named_frame.hpp"

#include <algorithm>
#include <map>

#include "base/failure.hpp"
#include "inspect/replay_shaders.hpp"

namespace weft::cli {

using inspect::Part;
using inspect::PassWork;

namespace {

/// Declarations, and the start of a `main` that mentions each of them in a branch that is never taken.
std::string idle_shader(const std::vector<Part>& slots, std::string_view stage_declarations) {
  std::string code =
      "#version 450\n#extension GL_EXT_samplerless_texture_functions : require\n"
      "layout(push_constant) uniform Constants { float strength; } constants;\n";
  std::string mentions;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Part& part = slots[i];
    code += inspect::slot_declaration(part, i);
    const bool has_mips = part.resource.shape.samples == 1;
    const char* mention = part.access == Access::uniform   ? "r{}.v == r{}.v;"
                          : part.access == Access::sampled ? (has_mips ? "textureSize(r{}, 0);" : "textureSize(r{});")
                          : part.is_image()                ? "imageSize(r{});"
                          : writes(part.access)            ? "r{}.words[0] += 1u;"
                                                           : "r{}.words.length();";
    mentions += fmt::format(fmt::runtime(mention), i, i);
  }
  return fmt::format("{}{}void main() {{\n  if (constants.strength < 0.0) {{ {} }}\n", code, stage_declarations,
                     mentions);
}

std::string idle_fragment_shader(const std::vector<Part>& slots, const std::vector<Part>& colors) {
  std::string outputs;
  std::string writes;
  for (std::size_t i = 0; i < colors.size(); ++i) {
    const Scalar scalar = colors[i].format().scalar;
    const char* type = scalar == Scalar::floating ? "vec4" : scalar == Scalar::unsigned_integer ? "uvec4" : "ivec4";
    outputs += fmt::format("layout(location = {0}) out {1} color{0};\n", i, type);
    writes += fmt::format("  color{} = {}(0);\n", i, type);
  }
  return idle_shader(slots, outputs) + writes + "}\n";
}

}  // namespace

class NamedFrame::Builder {
 public:
  Builder(const Gpu& gpu, const Structure& frame, NamedFrame& named) : gpu_(gpu), frame_(frame), named_(named) {}

  void build(std::uint32_t index, const PassWork& work, Pass& pass) {
    if (work.kind == PassKind::copy) {
      build_copy(frame_.uses_of(index), work, pass);
    } else if (work.kind == PassKind::compute) {
      pass.form = Form::dispatch;
      pass.work = {
          .groups = Extent{}, .async = pass.plain->options.async, .side_effect = pass.plain->options.side_effect};
      const std::vector<Part> slots = bind(work, work.indirects, pass);
      const auto [entry, is_new] = kernels_.try_emplace(idle_shader(slots, "layout(local_size_x = 1) in;\n") + "}\n");
      pass.kernel = entry->second = is_new ? gpu_.kernel({Shader::glsl(entry->first)}) : entry->second;
    } else if (!work.colors.empty() || work.depth) {
      build_raster(index, work, pass);
    }
  }

 private:
  void track(std::uint64_t& bits, std::uint32_t use) { named_.handles_.emplace_back(&bits, frame_.uses[use].version); }

  void track(Target& target, const Part& part, Start start) {
    target = {*named_.variable_, part.range, start};
    track(target.image.bits, part.use);
  }

  void track(BufferRef& reference, const Part& part) {
    reference = Buffer{};
    track(reference.bits, part.use);
  }

  /// Binds what shaders read and write by name, and declares `others` without one. Gives the slots.
  std::vector<Part> bind(const PassWork& work, const std::vector<Part>& others, Pass& pass) {
    std::vector<Part> slots = work.inputs;
    slots.insert(slots.end(), work.outputs.begin(), work.outputs.end());
    inspect::sort_by_declaration(slots);
    pass.bindings.reserve(slots.size() + others.size() + 1);
    for (const Part& part : slots) {
      if (named_.slot_names_.size() == pass.bindings.size()) {
        named_.slot_names_.push_back(fmt::format("r{}", pass.bindings.size()));
      }
      // A shader tells how it reads, but not that it writes everything.
      const Use use(*named_.variable_, writes(part.access) ? part.access : Access::none,
                    part.range == resolve({}, part.resource.shape) ? Range{} : part.range);
      track(pass.bindings.emplace_back(named_.slot_names_[pass.bindings.size()], use).use.resource.bits, part.use);
    }
    for (const Part& part : others) {
      track(pass.bindings.emplace_back(*named_.variable_, part.access).use.resource.bits, part.use);
    }
    pass.bindings.emplace_back(Slot("strength"), 1.0F);
    return slots;
  }

  void build_copy(std::span<const UseDecl> uses, const PassWork& work, Pass& pass) const {
    const auto is_whole = [](const UseDecl& use) {
      return use.range == Range{} && use.access != Access::copy_dst_part;
    };
    if (work.outputs.empty() || !std::ranges::all_of(uses, is_whole) || pass.plain->options.side_effect) {
      return;
    }
    const Part& target = work.outputs.front();
    pass.target = frame_.uses[target.use].version;
    if (uses.size() == 1 && !target.is_image()) {
      pass.form = Form::clear_buffer;
    } else if (uses.size() == 2 && !work.inputs.empty() &&
               work.inputs.front().resource.shape == target.resource.shape &&
               work.inputs.front().resource.bytes == target.resource.bytes) {
      pass.form = target.is_image() ? Form::copy_image : Form::copy_buffer;
      pass.source = frame_.uses[work.inputs.front().use].version;
    }
  }

  void build_targets(std::uint32_t index, const PassWork& work, Targets& targets) {
    for (const Part& color : work.colors) {
      targets.color.push_back({});
      // The list hands out its items only for reading, since applications never change them.
      track(const_cast<ColorTarget&>(targets.color.items().back()), color,
            color.reads_old ? Start::keep : Start::discard);
    }
    if (const std::optional<Part>& depth = work.depth) {
      track(targets.depth, *depth,
            !writes(depth->access) ? Start::read_only
            : depth->reads_old     ? Start::keep
                                   : Start::clear);
    }
    targets.side_effect = any(frame_.passes[index].flags, PassFlags::side_effect);
  }

  void build_raster(std::uint32_t index, const PassWork& work, Pass& pass) {
    if (std::ranges::count(frame_.uses_of(index), Access::resolve_write, &UseDecl::access) > 0) {
      return;
    }
    build_targets(index, work, pass.targets);
    pass.call.count = 3;
    std::vector<Part> others = work.indices;
    const auto take_first = [&](const std::vector<Part>& parts, BufferRef& reference) {
      track(reference, parts.front());
      others.insert(others.end(), parts.begin() + 1, parts.end());
    };
    if (!work.vertices.empty()) {
      take_first(work.vertices, pass.call.vertices[0]);
    }
    // The shaders write no arguments, so a real device must not run them.
    if (!work.indirects.empty() && gpu_.info().backend == "null") {
      take_first(work.indirects, pass.call.indirect);
    } else {
      others.insert(others.end(), work.indirects.begin(), work.indirects.end());
    }
    const bool fullscreen = work.colors.size() == 1 && work.colors[0].range.layer_count == 1 && !work.depth &&
                            !pass.call.vertices[0] && !pass.call.indirect && !pass.targets.side_effect;
    pass.form = fullscreen ? Form::fullscreen : Form::draw;

    PipelineDesc desc{.fragment = Shader::glsl(idle_fragment_shader(bind(work, others, pass), work.colors))};
    if (pass.call.vertices[0]) {
      desc.vertex =
          Shader::glsl("#version 450\nlayout(location = 0) in float x;\nvoid main() { gl_Position = vec4(x); }\n");
      desc.streams.push_back({{{"x", 0, 4, Format::r32_float}}, 4, true});
    }
    if (fullscreen && work.colors[0].reads_old) {
      // Otherwise the pass would count as covering its target, and its earlier writers would be culled.
      desc.blend = {{.write_mask = 0}};
    }
    const auto [entry, is_new] =
        pipelines_.try_emplace(fmt::format("{}{}{}", desc.blend.size(), desc.vertex.code, desc.fragment.code));
    pass.pipeline = entry->second = is_new ? gpu_.pipeline(std::move(desc)) : entry->second;
  }

  const Gpu& gpu_;
  const Structure& frame_;
  NamedFrame& named_;
  std::map<std::string, Kernel> kernels_;
  std::map<std::string, Pipeline> pipelines_;
};

Result<NamedFrame> NamedFrame::create(const Gpu& gpu, const Structure& frame, inspect::PlainFrame& plain) {
  WEFT_TRY_SET(const inspect::FrameWork work, inspect::sort_work(frame));
  NamedFrame named(plain);
  named.passes_.resize(frame.passes.size());
  Builder builder(gpu, frame, named);
  for (std::uint32_t i = 0; i < frame.passes.size(); ++i) {
    Pass& pass = named.passes_[i];
    pass.plain = &plain.passes()[i];
    pass.name = pass.plain->name;
    builder.build(i, work.passes[i], pass);
    pass.list = pass.bindings;
    named.has_plain_passes_ = named.has_plain_passes_ || pass.form == Form::plain;
  }
  return named;
}

void NamedFrame::declare(Frame& frame) {
  plain_->declare_resources(frame);
  if (has_plain_passes_) {
    plain_->renew_handles(frame);
  }
#pragma GCC unroll 4
  for (const auto& [bits, version] : handles_) {
    *bits = frame.image_at(version).bits;
  }
  for (const Pass& pass : passes_) {
    const Name& name = pass.name;
    if (pass.form == Form::dispatch) {
      frame.dispatch(name, pass.kernel, pass.list, pass.work);
    } else if (pass.form == Form::fullscreen) {
      frame.fullscreen(name, pass.pipeline, pass.targets.color.items()[0], pass.list);
    } else if (pass.form == Form::draw) {
      frame.draw(name, pass.targets, pass.pipeline, pass.list, pass.call);
    } else if (Image image = frame.image_at(pass.target); pass.form == Form::copy_image) {
      frame.copy(name, frame.image_at(pass.source), image);
    } else if (Buffer buffer{image.bits}; pass.form == Form::copy_buffer) {
      frame.copy(name, Buffer{frame.image_at(pass.source).bits}, buffer);
    } else if (pass.form == Form::clear_buffer) {
      frame.clear(name, buffer);
    } else {
      frame.pass(name, pass.plain->options, pass.plain->uses, [](Commands& /*commands*/) {});
    }
  }
}

}  // namespace weft::cli
