#include "weft/replay.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "inspect/replay_copies.hpp"
#include "inspect/replay_programs.hpp"
#include "inspect/timing.hpp"

namespace weft {

using namespace inspect;

/// What the replays of one `Replayer` share.
struct detail::ReplayDevice {
  const Gpu& gpu;
  Graph graph;
  Programs programs;
  StaticBuffer pattern;
};

namespace {

/// A frame with its bodies.
struct Script {
  struct Body {
    std::vector<ShaderCall> shaders;
    std::vector<CopyCall> copies;
  };

  PlainFrame plain;
  std::vector<Body> bodies;
  StaticBuffer pattern;

  void declare(Frame& frame) {
    plain.declare(
        frame, [this](std::uint32_t pass) { return [this, pass](Draw& commands) { record(bodies[pass], commands); }; });
  }

  /// Each part of a pass records its share of the calls.
  void record(const Body& body, Draw& commands) const {
    const auto share = [&](const auto& calls) {
      const std::size_t first = calls.size() * commands.part() / commands.parts();
      return std::span(calls).subspan(first, calls.size() * (commands.part() + 1) / commands.parts() - first);
    };
    for (const ShaderCall& call : share(body.shaders)) {
      call.record(commands, plain);
    }
    for (const CopyCall& call : share(body.copies)) {
      call.record(commands, plain, pattern);
    }
  }
};

Result<Script::Body> body_for(detail::ReplayDevice& device, PassWork& work) {
  Script::Body body;
  if (work.kind == PassKind::copy) {
    WEFT_TRY_SET(body.copies, copies_for(work, device.gpu.info().limits.row_alignment));
  } else {
    WEFT_TRY_SET(body.shaders, device.programs.calls_for(work));
  }
  return body;
}

Result<Script> script_for(detail::ReplayDevice& device, const Structure& frame, FrameWork& work,
                          std::vector<Imported> imports) {
  Script script{{frame, std::move(imports)}, {}, device.pattern};
  for (PassWork& pass : work.passes) {
    Result<Script::Body> body = body_for(device, pass);
    if (!body) {
      Error& error = body.error();
      const std::uint32_t index = count_of(script.bodies);
      error.pass = frame.pass_name(index);
      error.message = fmt::format("pass '{}' cannot be replayed: it {}", error.pass, error.message);
      error.where = frame.pass_labels[index].where;
      return Failure(std::move(error));
    }
    script.bodies.push_back(std::move(*body));
  }
  return script;
}

/// A frame that a replay makes up, to seed or to hash its imports. Those are its first resources.
class Errand {
 public:
  Errand(const Structure& frame, const std::vector<Imported>& imports, const std::vector<Head>& heads) {
    for (std::size_t i = 0; i < imports.size(); ++i) {
      if (const ResourceDecl& decl = frame.resources[i]; any(decl.flags, ResourceFlags::imported)) {
        add_resource({.shape = decl.shape, .bytes = decl.bytes, .kind = decl.kind, .flags = ResourceFlags::imported},
                     frame.resource_labels[i]);
        imports_.back() = imports[i];
        heads_.push_back(heads[i]);
      }
    }
  }

  [[nodiscard]] const std::vector<ResourceDecl>& resources() const { return resources_; }

  std::uint32_t add_resource(const ResourceDecl& decl, Label label) {
    resources_.push_back(decl);
    labels_.push_back({label.text, label.size});
    imports_.emplace_back();
    return count_of(resources_) - 1;
  }

  /// The pass is named after the resource of its first use.
  void add_pass(PassKind kind, std::initializer_list<UseDecl> uses) {
    uses_.insert(uses_.end(), uses);
    passes_.push_back({count_of(uses_), kind});
    pass_labels_.push_back(labels_[uses.begin()->version.resource()]);
  }

  [[nodiscard]] Result<Script> script(detail::ReplayDevice& device) const {
    const Structure frame{resources_, passes_, uses_, labels_, pass_labels_};
    WEFT_TRY_SET(FrameWork work, sort_work(frame, heads_));
    return script_for(device, frame, work, imports_);
  }

 private:
  std::vector<ResourceDecl> resources_;
  std::vector<PassDecl> passes_;
  std::vector<UseDecl> uses_;
  std::vector<Label> labels_;
  std::vector<Label> pass_labels_;
  std::vector<Imported> imports_;
  std::vector<Head> heads_;
};

Result<Script> seeding_script(detail::ReplayDevice& device, Errand errand) {
  for (std::uint32_t i = 0; i < errand.resources().size(); ++i) {
    errand.add_pass(PassKind::copy, {{Version::of(i, 0), {}, Access::copy_dst}});
  }
  return errand.script(device);
}

/// Something to read back for the checksum.
struct Hashed {
  Version version{};
  ResourceKind kind = ResourceKind::buffer;
  Range range{};
};

/// Images with samples or stencil cannot be copied out as they are, so a shader hashes them into buffers first.
Result<Script> hashing_script(detail::ReplayDevice& device, Errand errand, std::vector<Hashed>& hashed) {
  const std::vector<ResourceDecl> imports = errand.resources();
  for (std::uint32_t i = 0; i < imports.size(); ++i) {
    const ImageShape& shape = imports[i].shape;
    for (std::uint32_t level = 0; level < shape.mips; ++level) {
      if (shape.samples == 1 && !info(shape.format).stencil) {
        hashed.push_back({Version::of(i, 0), imports[i].kind, mip(level)});
        continue;
      }
      const Extent size = mip_extent(shape.size, level);
      const std::uint64_t bytes =
          align_up<std::uint64_t>(std::uint64_t{4} * size.width * size.height * shape.samples, 16);
      for (std::uint32_t slice = 0; slice < shape.layers; ++slice) {
        const std::uint32_t digest = errand.add_resource({.bytes = bytes, .kind = ResourceKind::buffer}, {"digest", 6});
        errand.add_pass(PassKind::compute, {{Version::of(i, 0), mip(level).layers(slice), Access::sampled},
                                            {Version::of(digest, 0), {}, Access::storage_write}});
        hashed.push_back({Version::of(digest, 1)});
      }
    }
  }
  return errand.script(device);
}

std::vector<std::string> gaps_in(const Structure& frame, const FrameWork& work) {
  std::vector<std::string> gaps;
  for (std::uint32_t pass = 0; pass < work.passes.size(); ++pass) {
    for (const std::uint32_t use : work.passes[pass].gaps) {
      gaps.push_back(fmt::format("what pass '{}' writes does not depend on its {} use of '{}'", frame.pass_name(pass),
                                 to_string(frame.uses[use].access),
                                 frame.resource_name(frame.uses[use].version.resource())));
    }
  }
  return gaps;
}

}  // namespace

struct detail::ReplayState {
  std::shared_ptr<ReplayDevice> device;
  Script frame;
  Script seeding;
  Script hashing;
  std::vector<Hashed> hashed;
  std::vector<std::string> gaps;
};

Replay::Replay(std::unique_ptr<detail::ReplayState> state) : state_(std::move(state)) {}
Replay::Replay(Replay&& other) noexcept = default;
Replay& Replay::operator=(Replay&& other) noexcept = default;
Replay::~Replay() = default;

void Replay::declare(Frame& frame) { state_->frame.declare(frame); }

Status Replay::submit(Graph& graph) {
  Frame frame = graph.frame();
  declare(frame);
  return frame.submit();
}

Status Replay::reset() {
  Frame frame = state_->device->graph.frame();
  state_->seeding.declare(frame);
  return frame.submit();
}

Result<std::uint64_t> Replay::checksum() {
  Frame frame = state_->device->graph.frame();
  state_->hashing.declare(frame);
  std::vector<Readback> tickets;
  for (const auto& [version, kind, range] : state_->hashed) {
    const Image handle = frame.image_at(version);
    tickets.push_back(kind == ResourceKind::image ? frame.readback("checksum", handle, {range})
                                                  : frame.readback("checksum", Buffer{handle.bits}));
  }
  WEFT_TRY(frame.submit());
  std::uint64_t hash = 0;
  for (const Readback& ticket : tickets) {
    WEFT_TRY_SET(const auto bytes, ticket.wait());
    hash = XXH64(bytes.data(), bytes.size(), hash);
  }
  return hash;
}

const std::vector<std::string>& Replay::gaps() const { return state_->gaps; }

Replayer::Replayer(const Gpu& gpu)
    : device_(std::make_shared<detail::ReplayDevice>(detail::ReplayDevice{
          gpu, gpu.make_graph({.cached_plans = 2}), Programs(gpu), gpu.static_buffer("pattern", pattern_words())})) {}

Result<Replay> Replayer::prepare(const Structure& frame) {
  WEFT_TRY(device_->pattern.status());
  WEFT_TRY_SET(FrameWork work, sort_work(frame));
  WEFT_TRY_SET(const std::vector<Imported> imports, create_imports(device_->gpu, frame));
  WEFT_TRY_SET(Script script, script_for(*device_, frame, work, imports));
  const Errand errand(frame, imports, work.heads);
  std::vector<Hashed> hashed;
  WEFT_TRY_SET(Script seeding, seeding_script(*device_, errand));
  WEFT_TRY_SET(Script hashing, hashing_script(*device_, errand, hashed));
  Replay replay(std::make_unique<detail::ReplayState>(detail::ReplayState{
      device_, std::move(script), std::move(seeding), std::move(hashing), std::move(hashed), gaps_in(frame, work)}));
  WEFT_TRY(replay.reset());
  return replay;
}

Result<ReplayResult> Replayer::run(Graph& graph, const Structure& frame, std::uint32_t frames) {
  WEFT_TRY_SET(Replay replay, prepare(frame));
  std::vector<double> cpu;
  std::vector<double> gpu;
  auto note_timing = [&, seen = graph.stats().frames]() mutable {
    if (const FrameTiming& timing = graph.timing(); timing.frame > seen) {
      seen = timing.frame;
      gpu.push_back(timing.gpu_micros);
    }
  };
  for (std::uint32_t i = 0; i < frames; ++i) {
    Frame declared = graph.frame();
    note_timing();
    const Stopwatch watch;
    replay.declare(declared);
    WEFT_TRY(declared.submit());
    cpu.push_back(watch.micros());
  }
  WEFT_TRY(graph.wait());
  note_timing();
  WEFT_TRY_SET(const std::uint64_t checksum, replay.checksum());
  return ReplayResult{checksum, median(cpu), median(gpu), replay.gaps()};
}

}  // namespace weft
