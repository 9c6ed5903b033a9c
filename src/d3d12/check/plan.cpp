#include "d3d12/check/plan.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/failure.hpp"
#include "base/numbers.hpp"

// What each declared access needs, by the documentation of `D3D12_RESOURCE_STATES`. This table is not the lowering's,
// so that a slip in either shows.

namespace weft::d3d12::check {
namespace {

States shader_resource(Stage stages) {
  return (any(stages, Stage::fragment) ? States::pixel_shader_resource : States::common) |
         (any(stages, Stage::vertex | Stage::compute) ? States::non_pixel_shader_resource : States::common);
}

States needed_state(Access access, Stage stages, const ResourceDecl& resource) {
  switch (access) {
    case Access::storage_read:
      // The shaders read a buffer through a shader resource view, unless they may write it.
      return resource.kind == ResourceKind::buffer ? shader_resource(stages) : States::unordered_access;
    case Access::sampled: return shader_resource(stages);
    case Access::uniform:
    case Access::vertex: return States::vertex_and_constant_buffer;
    case Access::index: return States::index_buffer;
    case Access::indirect: return States::indirect_argument;
    case Access::depth_read: return States::depth_read;
    case Access::copy_src: return States::copy_source;
    case Access::color_write:
    case Access::color_read_write: return States::render_target;
    case Access::depth_write:
    case Access::depth_read_write: return States::depth_write;
    case Access::resolve_write: return info(resource.shape.format).depth ? States::depth_write : States::render_target;
    case Access::storage_write:
    case Access::storage_write_part:
    case Access::storage_read_write: return States::unordered_access;
    case Access::copy_dst:
    case Access::copy_dst_part: return States::copy_dest;
    default: return States::common;
  }
}

Op op_of(Access access) {
  if (access == Access::copy_dst) {
    return Op::fill;
  }
  if (!writes(access)) {
    return Op::read;
  }
  return reads(access) ? Op::update : Op::write;
}

constexpr Accesses by_scopes = bit(Access::color_write) | bit(Access::color_read_write) | bit(Access::depth_read) |
                               bit(Access::depth_write) | bit(Access::depth_read_write) | bit(Access::resolve_write);

class Frames {
 public:
  Frames(const Structure& frame, const Plan& plan, const PlanTrace& trace)
      : frame_(frame),
        plan_(plan),
        checker_({.heap_tier = trace.heap_tier, .sees_all_writes = true}),
        batches_(trace.batches) {
    for (const Heap& heap : trace.heaps) {
      checker_.add(heap);
    }
    for (const Resource& resource : trace.resources) {
      checker_.add(resource);
    }
  }

  void run_frame() {
    // One fence for each batch, whose value is the frame's number.
    ++frames_;
    for (std::uint32_t index = 0; index < plan_.batches.size(); ++index) {
      const Batch& batch = plan_.batches[index];
      for (const std::uint32_t wait : batch.waits) {
        if (wait != no_index) {
          checker_.wait(batch.queue, wait, frames_);
        }
      }
      checker_.execute(batch.queue, std::array{&batches_[index]});
      checker_.signal(batch.queue, index, frames_);
    }
    for (const ImportState& state : plan_.imports) {
      if (frame_.resources[state.resource].exit == Access::present) {
        checker_.present(resource_id(state.resource));
      }
    }
  }

  /// Uses each import as whatever follows the frame may.
  void use_exits() {
    Commands commands{{.op = Op::pass, .pass = no_index}};
    for (const ImportState& state : plan_.imports) {
      const ResourceDecl& resource = frame_.resources[state.resource];
      const Stage stages = resource.exit_stages != Stage::none ? resource.exit_stages : Stage::shaders;
      // Its contents are a result only if it has some.
      const bool whole = !any(resource.flags, ResourceFlags::starts_empty | ResourceFlags::acquired);
      commands.push_back(
          {whole ? Op::read : Op::write, resource_id(state.resource), needed_state(resource.exit, stages, resource)});
    }
    checker_.execute(Queue::graphics, std::array<const Commands*, 1>{&commands});
  }

  std::vector<Finding> take() {
    std::vector<Finding> findings = checker_.take();
    // Whoever lets a frame discard an import fills it again before the next.
    std::erase_if(findings, [this](const Finding& finding) {
      return finding.rule == Rule::lost_contents &&
             any(frame_.resources[finding.resource - resource_id(0)].flags, ResourceFlags::discarded);
    });
    return findings;
  }

 private:
  const Structure& frame_;
  const Plan& plan_;
  Checker checker_;
  const std::vector<Commands>& batches_;
  std::uint64_t frames_ = 0;
};

}  // namespace

void add_accesses(const Structure& frame, const Plan& plan, std::uint32_t position, Commands& commands) {
  const PlannedPass& planned = plan.passes[position];
  const bool raster = frame.passes[planned.pass].kind == PassKind::raster;
  const Stage all_stages = raster ? Stage::vertex | Stage::fragment : Stage::compute;
  const auto actual = [&](const UseDecl& use) { return plan.resources[use.version.resource()].actual; };
  std::map<std::uint32_t, Access> written;
  for (const UseDecl& use : frame.uses_of(planned.pass)) {
    if (writes(use.access)) {
      written.emplace(actual(use), use.access);
    }
  }
  for (const UseDecl& use : frame.uses_of(planned.pass)) {
    if (!any(by_scopes, bit(use.access))) {
      const std::uint32_t resource = actual(use);
      const ResourceDecl& decl = frame.resources[resource];
      const Stage stages = use.detail != 0 ? static_cast<Stage>(use.detail) : all_stages;
      // A buffer has one state. Where a pass also writes it, its commands start from the state for that.
      const auto write = decl.kind == ResourceKind::buffer ? written.find(resource) : written.end();
      commands.push_back({.op = op_of(use.access),
                          .resource = resource_id(resource),
                          .state = needed_state(write != written.end() ? write->second : use.access, stages, decl),
                          .range = use.range});
    }
  }
  if (planned.scope == no_index) {
    return;
  }
  for (const Attachment& target : plan.scopes[planned.scope].attachments.of(plan.attachments)) {
    const States drawn = target.layout == Layout::color ? States::render_target : States::depth_write;
    const bool only_read = target.layout == Layout::read_only;
    const Op drawing = target.load == LoadOp::discard ? Op::write : Op::update;
    commands.push_back({.op = only_read ? Op::read : drawing,
                        .resource = resource_id(target.resource),
                        .state = only_read ? States::depth_read : drawn,
                        .range = target.range});
  }
}

std::vector<Finding> check_plan(const Structure& frame, const Plan& plan, const PlanTrace& trace) {
  Frames frames(frame, plan, trace);
  frames.run_frame();
  frames.run_frame();
  frames.use_exits();
  return frames.take();
}

Status check_safety(const Structure& frame, const Plan& plan, const PlanTrace& trace) {
  const std::vector<Finding> findings = check_plan(frame, plan, trace);
  if (findings.empty()) {
    return {};
  }
  Error error = make_error(ErrorCode::unsafe_plan, "the plan's native form breaks the rules of Direct3D 12:");
  for (const Finding& finding : findings) {
    const std::string place =
        finding.pass < plan.passes.size()
            ? fmt::format("at or after pass '{}'", frame.pass_name(plan.passes[finding.pass].pass))
            : "between frames";
    error.message += fmt::format("\n{}, {}: {}", to_string(finding.rule), place, finding.message);
  }
  return Failure(std::move(error));
}

}  // namespace weft::d3d12::check
