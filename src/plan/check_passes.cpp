#include "plan/misuse.hpp"
#include "plan/phases.hpp"

namespace weft::planning {
namespace {

struct KindRule {
  Accesses legal;
  Stage shaders;
};

constexpr Accesses program_accesses = storage_accesses | bits(Access::sampled, Access::uniform, Access::indirect);

/// In the order of `PassKind`.
constexpr std::array<KindRule, 3> kind_rules{{
    {program_accesses | attachment_accesses | bits(Access::vertex, Access::index), Stage::vertex | Stage::fragment},
    {program_accesses, Stage::compute},
    {copy_accesses, Stage::none},
}};

[[gnu::cold]] Failure bad_access(const Workspace& work, std::uint32_t pass, const UseDecl& use) {
  const Structure& frame = work.frame;
  const std::uint32_t index = work.resources[use.version.resource()].actual;
  const ResourceDecl& declared = frame.resources[index];
  const PassKind kind = frame.passes[pass].kind;
  std::string reason;
  if (index_of(use.access) >= access_count || !any(kind_rules[index_of(kind)].legal, bit(use.access))) {
    reason = fmt::format("a {} pass has no such access", to_string(kind));
  } else if (any(work.resources[index].legal, bit(use.access))) {
    reason = fmt::format("a {} pass does not have the shader stages that it names", to_string(kind));
  } else if (any(declared.flags, ResourceFlags::imported) && declared.allowed != Usage::none &&
             (declared.kind == ResourceKind::image || any(buffer_accesses, bit(use.access)))) {
    reason = "it was not created for that; add the usage where it is made, if its kind and format allow it";
  } else if (declared.kind == ResourceKind::buffer) {
    reason = "it is a buffer";
  } else {
    reason = fmt::format("it is an image of the format {}", info(declared.shape.format).name);
  }
  return misuse(frame, {pass, index}, ErrorCode::invalid_access, "cannot use '{}' as {}: {}",
                frame.resource_name(index), to_string(use.access), reason);
}

[[gnu::cold]] Failure bad_handle(const Workspace& work, std::uint32_t pass, std::uint32_t use) {
  const Structure& frame = work.frame;
  const Version version = frame.uses[use].version;
  if (version.foreign() || version.resource() >= frame.resources.size()) {
    return misuse(frame, {pass}, ErrorCode::invalid_handle,
                  "has a handle that is empty or belongs to another frame, in its use {} ({}); handles last for one "
                  "frame, so import or declare the resource again",
                  use - frame.first_use(pass) + 1, to_string(frame.uses[use].access));
  }
  const std::uint32_t index = version.resource();
  if (work.resources[index].actual == no_index) {
    return misuse(frame, {pass, index}, ErrorCode::unfulfilled_placeholder,
                  "uses the placeholder '{}', which is never fulfilled, or only by placeholders that lead to no "
                  "resource; fulfil it before the frame is submitted",
                  frame.resource_name(index));
  }
  return misuse(frame, {pass, index}, ErrorCode::invalid_handle, "uses a version of '{}' that no pass makes",
                frame.resource_name(index));
}

/// Whether one pass can make all these accesses to one cell, in one layout.
bool compatible(Accesses accesses) {
  return !any(accesses, write_accesses) || contains(storage_accesses, accesses) || contains(copy_accesses, accesses);
}

/// Turns one pass after another into touches.
class PassChecker {
 public:
  PassChecker(Workspace& work, std::vector<std::uint32_t>& touch_at)
      : work_(work), frame_(work.frame), touch_at_(room(touch_at, work.cells.size())) {}

  Status check(std::uint32_t pass, std::uint32_t first_use) {
    const PassDecl declared = frame_.passes[pass];
    if (declared.uses_end < first_use || declared.uses_end > frame_.uses.size() ||
        index_of(declared.kind) >= kind_rules.size()) {
      return misuse(frame_, {pass}, ErrorCode::invalid_call, "has no known kind, or uses that the frame does not hold");
    }
    pass_ = pass;
    kind_ = kind_rules[index_of(declared.kind)];
    first_touch_ = touch_count_;
    const std::uint32_t first_target = count_of(work_.targets);
    for (std::uint32_t use = first_use; use < declared.uses_end; ++use) {
      if (!add_use(use)) [[unlikely]] {
        return Failure(std::move(error_));
      }
    }
    work_.passes[pass] = {.touches = {first_touch_, touch_count_ - first_touch_},
                          .targets = {first_target, count_of(work_.targets) - first_target}};
    work_.touch_count = touch_count_;
    return work_.targets.size() > first_target ? check_attachments(work_, pass) : Status{};
  }

 private:
  [[gnu::cold]] bool refuse(Failure failure) {
    error_ = std::move(failure.value());
    return false;
  }

  bool add_use(std::uint32_t index) {
    const UseDecl& use = frame_.uses[index];
    std::uint32_t actual = use.version.resource();
    std::uint32_t version = use.version.number();
    if (use.version.foreign() || actual >= frame_.resources.size()) [[unlikely]] {
      return refuse(bad_handle(work_, pass_, index));
    }
    if (const Resource& named = work_.resources[actual]; named.actual != actual) [[unlikely]] {
      actual = named.actual;
      version += named.version_offset;
      if (actual == no_index || version > Version::field_mask) {
        return refuse(bad_handle(work_, pass_, index));
      }
    }
    Resource& resource = work_.resources[actual];
    if (index_of(use.access) >= access_count) [[unlikely]] {
      return refuse(bad_access(work_, pass_, use));
    }
    const AccessRule& rule = rule_for(use.access, resource.aspect);
    Touch touch{rule.state, resource.cells.first, actual, index, rule.effect | resource.effect};
    if (touch.state.stages == Stage::none) {
      touch.state.stages = use.detail == 0 ? kind_.shaders : static_cast<Stage>(use.detail) & kind_.shaders;
    }
    if (!any(resource.legal & kind_.legal, touch.state.accesses) || touch.state.stages == Stage::none) [[unlikely]] {
      return refuse(bad_access(work_, pass_, use));
    }
    const bool repeated = resource.last_pass == pass_;
    if (!follow_version(resource, version, touch)) [[unlikely]] {
      return false;
    }
    if (resource.subresources > 1 || repeated || use.range != Range{}) {
      return add_cells(touch, use.range);
    }
    if (any(touch.state.accesses, attachment_accesses)) {
      add_target(touch, work_.cells[actual], {touch_count_, 1});
    }
    append(touch);
    return true;
  }

  /// Notes whether the versions still appear in order.
  bool follow_version(Resource& resource, std::uint32_t version, const Touch& touch) {
    if (resource.last_pass != pass_) {
      resource.last_pass = pass_;
      resource.version_before = resource.version;
    }
    if (version != resource.version && (version > resource.version || version < resource.version_before)) {
      work_.versions_in_order = false;
    }
    if (any(touch.effect, Effect::writes)) {
      if (version >= resource.final_version) [[unlikely]] {
        return refuse(misuse(frame_, {pass_, touch.resource}, ErrorCode::final_version_overwritten,
                             "writes '{}' after it was presented or kept as history; write to a copy, or do so first",
                             frame_.resource_name(touch.resource)));
      }
      resource.version = std::max(resource.version, version + 1);
    }
    return true;
  }

  /// The general case: the use may take a part of the resource, several cells, or cells that the pass has touched.
  [[gnu::noinline]] bool add_cells(Touch touch, Range given) {
    const ImageShape& shape = frame_.resources[touch.resource].shape;
    const Range range = given == Range{} ? work_.cells[touch.resource] : resolve(given, shape);
    if (!within(range, shape)) {
      return refuse(misuse(frame_, {pass_, touch.resource}, ErrorCode::range_out_of_bounds,
                           "uses {}, which has {} mips and {} layers", describe(frame_, touch.resource, range),
                           shape.mips, shape.layers));
    }
    const std::uint32_t subresources = std::uint32_t{range.mip_count} * range.layer_count;
    extra_subresources_ += subresources - 1;
    if (frame_.uses.size() + extra_subresources_ > limits::subresources) {
      return refuse(misuse(frame_, {pass_, touch.resource}, ErrorCode::limit_exceeded,
                           "uses '{}', which takes the sum of subresources over all uses past the limit of {}",
                           frame_.resource_name(touch.resource), limits::subresources));
    }
    const std::uint32_t most_cells = std::min(subresources, work_.resources[touch.resource].cells.count);
    room(work_.touches, std::size_t{touch_count_} + most_cells + frame_.uses.size() - touch.use);
    const std::uint32_t first_touch = touch_count_;
    std::uint32_t first_cell = no_index;
    std::uint32_t clash = no_index;
    work_.for_each_cell(touch.resource, range, [&](std::uint32_t cell) {
      touch.cell = cell;
      first_cell = std::min(first_cell, cell);
      // Stale entries of `touch_at_` fail this test, so it is never cleared.
      const std::uint32_t earlier = touch_at_[cell];
      if (earlier < first_touch_ || earlier >= first_touch || work_.touches[earlier].cell != cell) {
        append(touch);
      } else if (!merge(work_.touches[earlier], touch)) {
        clash = earlier;
      }
    });
    if (clash != no_index) {
      return refuse(conflict(work_.touches[clash], touch));
    }
    if (any(touch.state.accesses, attachment_accesses)) {
      touch.cell = first_cell;
      add_target(touch, range, {first_touch, touch_count_ - first_touch});
    }
    return true;
  }

  void append(const Touch& touch) {
    touch_at_[touch.cell] = touch_count_;
    work_.touches[touch_count_++] = touch;
  }

  static bool merge(Touch& earlier, const Touch& touch) {
    if (earlier.state.layout != touch.state.layout || !compatible(earlier.state.accesses | touch.state.accesses)) {
      return false;
    }
    widen(earlier.state, touch.state);
    earlier.effect = without(earlier.effect | touch.effect, Effect::attached);
    return true;
  }

  [[gnu::cold]] Failure conflict(const Touch& earlier, const Touch& touch) const {
    return misuse(frame_, {pass_, touch.resource}, ErrorCode::conflicting_uses,
                  "uses {} as both {} and {}; use different mips or layers, a second resource, or two passes",
                  describe(frame_, touch.resource, work_.cells[earlier.cell]),
                  to_string(frame_.uses[earlier.use].access), to_string(frame_.uses[touch.use].access));
  }

  void add_target(const Touch& touch, Range range, Slice touches) {
    work_.targets.push_back(
        {{.resource = touch.resource, .range = range, .layout = touch.state.layout, .use = touch.use},
         touches,
         touch.cell});
  }

  Workspace& work_;
  const Structure& frame_;
  std::span<std::uint32_t> touch_at_;
  std::uint32_t pass_ = 0;
  KindRule kind_{};
  std::uint32_t first_touch_ = 0;
  std::uint32_t touch_count_ = 0;
  /// How many more than one the uses so far have.
  std::uint64_t extra_subresources_ = 0;
  Error error_{};
};

}  // namespace

Status check_passes(Workspace& work, std::vector<std::uint32_t>& touch_at) {
  const Structure& frame = work.frame;
  work.passes.resize(frame.passes.size());
  work.targets.clear();
  work.touch_count = 0;
  work.versions_in_order = true;
  // There is always room for one touch for each use that is still to come.
  room(work.touches, frame.uses.size());
  PassChecker checker(work, touch_at);
  std::uint32_t first_use = 0;
  for (std::uint32_t pass = 0; pass < frame.passes.size(); ++pass) {
    WEFT_TRY(checker.check(pass, first_use));
    first_use = frame.passes[pass].uses_end;
  }
  return {};
}

}  // namespace weft::planning
