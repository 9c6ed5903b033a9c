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

/// The access rules within one kind of pass, by aspect and access. What that kind cannot do has no accesses, and an
/// access by shaders has all the kind's stages.
using PassRules = std::array<std::array<AccessRule, 32>, 3>;

constexpr std::array<PassRules, kind_rules.size()> pass_rules = [] {
  std::array<PassRules, kind_rules.size()> table{};
  for (std::size_t kind = 0; kind < table.size(); ++kind) {
    table[kind] = rules_by_aspect;
    for (auto& rules : table[kind]) {
      for (AccessRule& rule : rules) {
        rule.state.accesses = rule.state.accesses & kind_rules[kind].legal;
        rule.state.stages = rule.state.stages == Stage::none ? kind_rules[kind].shaders : rule.state.stages;
      }
    }
  }
  return table;
}();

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
    reason = "it was not created for that; add the usage where it is made";
    if (declared.kind == ResourceKind::image) {
      reason += fmt::format(" or, if a window or the format {} rules that out, use another image and blit",
                            info(declared.shape.format).name);
    }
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

bool merge(Touch& earlier, const Touch& touch) {
  if (earlier.state.layout != touch.state.layout || !compatible(earlier.state.accesses | touch.state.accesses)) {
    return false;
  }
  widen(earlier.state, touch.state);
  earlier.effect = without(earlier.effect | touch.effect, Effect::attached);
  return true;
}

/// Turns one pass after another into touches and targets. A member that fails leaves its reason in `error_`.
class PassChecker {
 public:
  PassChecker(Workspace& work, std::vector<std::uint32_t>& touch_at)
      : work_(work),
        frame_(work.frame),
        resources_(work.resources),
        touches_(room(work.touches, frame_.uses.size()).data()),
        touch_at_(filled(touch_at, work.cells.size(), 0)) {}

  Status check() {
    std::uint32_t use = 0;
    Pass* pass = work_.passes.data();
    for (const PassDecl& declared : frame_.passes) {
      if (declared.uses_end < use || declared.uses_end > frame_.uses.size() ||
          index_of(declared.kind) >= kind_rules.size()) [[unlikely]] {
        return misuse(frame_, {pass_}, ErrorCode::invalid_call,
                      "has no known kind, or uses that the frame does not hold");
      }
      const PassRules& rules = pass_rules[index_of(declared.kind)];
      first_touch_ = touch_count_;
      pass->touches.first = touches_ + touch_count_;
      pass->targets.first = target_count_;
      pass->second_queue = Queue::graphics;
      pass->live = true;
      pass->effects = Effect::none;
      for (const std::uint32_t end = declared.uses_end; use != end; ++use) {
        if (!add_use(use, rules, *pass)) [[unlikely]] {
          return Failure(std::move(error_));
        }
      }
      pass->touches.last = touches_ + touch_count_;
      pass->targets.count = target_count_ - pass->targets.first;
      if (pass->targets.count != 0) {
        WEFT_TRY(check_attachments(work_, pass_));
      }
      ++pass;
      ++pass_;
    }
    work_.touch_count = touch_count_;
    return subresources_ > limits::subresources ? too_many_subresources() : Status{};
  }

 private:
  [[gnu::cold]] bool refuse(Failure failure) {
    error_ = std::move(failure.value());
    return false;
  }
  [[gnu::cold]] bool refuse_access(const UseDecl& use) { return refuse(bad_access(work_, pass_, use)); }

  [[gnu::always_inline]] bool add_use(std::uint32_t index, const PassRules& rules, Pass& pass) {
    const UseDecl& use = frame_.uses[index];
    Resource* resource = use.version.resource() < resources_.size() ? &resources_[use.version.resource()] : nullptr;
    std::uint32_t number = use.version.number();
    if (resource == nullptr || use.version.bits != resource->version.bits) [[unlikely]] {
      if (!follow_handle(index)) {
        return false;
      }
      resource = &resources_[work_.actual(use.version).resource()];
      number = work_.actual(use.version).number();
    }
    if (index_of(use.access) >= access_count) [[unlikely]] {
      return refuse_access(use);
    }
    const AccessRule& rule = rules[index_of(resource->aspect)][index_of(use.access)];
    if (!any(resource->legal, rule.state.accesses)) [[unlikely]] {
      return refuse_access(use);
    }
    if (writes(use.access) && !advance(*resource, number)) [[unlikely]] {
      return false;
    }
    // It is built where it will most likely stay.
    Touch& touch = touches_[touch_count_];
    copy_whole(touch.state, rule.state);
    touch.resource = resource->actual;
    touch.use = index;
    touch.effect = rule.effect | resource->effect;
    pass.effects |= resource->effect;
    if (use.detail != 0 && any(rule.state.stages, Stage::shaders)) {
      touch.state.stages = rule.state.stages & static_cast<Stage>(use.detail);
      if (touch.state.stages == Stage::none) [[unlikely]] {
        return refuse_access(use);
      }
    }
    return add_touch(use, *resource, touch);
  }

  [[gnu::always_inline]] bool add_touch(const UseDecl& use, const Resource& resource, Touch& touch) {
    std::uint32_t subresources = resource.subresources;
    std::uint32_t cell = resource.actual;
    if (resource.cuts != 0) {
      cell = work_.only_cell(cell, use.range);
      if (cell == no_index) {
        return add_cells(use);
      }
      subresources = std::uint32_t{work_.cells[cell].mip_count} * work_.cells[cell].layer_count;
    } else if (!is_default(use.range)) {
      return add_cells(use);
    }
    if (touch_at_[cell] > first_touch_) {
      return add_cells(use);
    }
    subresources_ += subresources;
    touch.cell = cell;
    touch_at_[cell] = ++touch_count_;
    if (any(touch.state.accesses, attachment_accesses)) {
      add_target(use, touch, work_.cells[cell], {touch_count_ - 1, 1});
    }
    return true;
  }

  /// For a handle that does not name a resource's latest version: notes whether versions still appear in order.
  [[gnu::noinline]] bool follow_handle(std::uint32_t use) {
    const Version named = frame_.uses[use].version;
    if (named.foreign() || named.resource() >= resources_.size() || resources_[named.resource()].actual == no_index ||
        work_.actual(named).foreign()) {
      return refuse(bad_handle(work_, pass_, use));
    }
    const Version version = work_.actual(named);
    const Resource& resource = resources_[version.resource()];
    const std::uint32_t oldest = resource.writer == pass_ + 1 ? resource.version_before : resource.version.number();
    if (version.bits > resource.version.bits || version.number() < oldest) {
      work_.versions_in_order = false;
    }
    return true;
  }

  bool advance(Resource& resource, std::uint32_t number) {
    if (number >= resource.final_version) [[unlikely]] {
      return refuse(overwritten(resource.actual));
    }
    if (resource.writer != pass_ + 1) {
      resource.writer = pass_ + 1;
      resource.version_before = number;
    }
    if (number == resource.version.number()) {
      resource.version.bits += Version::step;
    }
    return true;
  }

  /// The general case: the use may take a part of the resource, several cells, or cells that the pass has touched.
  [[gnu::noinline]] bool add_cells(const UseDecl& use) {
    Touch touch = touches_[touch_count_];
    Range range = use.range;
    if (!spell_out(range, work_.cells[touch.resource])) {
      return refuse(out_of_bounds(touch.resource, range));
    }
    subresources_ += std::uint32_t{range.mip_count} * range.layer_count;
    if (subresources_ > limits::subresources) {
      return refuse(too_many_subresources());
    }
    // There is always room for one touch for each use that is still to come.
    make_room(touch_count_ + resources_[touch.resource].cells.count + frame_.uses.size() - touch.use);
    Slice added{touch_count_, 0};
    std::uint32_t first_cell = no_index;
    const Touch* clash = nullptr;
    work_.for_each_cell(touch.resource, range, [&](std::uint32_t cell) {
      first_cell = std::min(first_cell, cell);
      if (touch_at_[cell] <= first_touch_) {
        copy_whole(touches_[added.end()], touch);
        touches_[added.end()].cell = cell;
        ++added.count;
        touch_at_[cell] = added.end();
      } else if (Touch& earlier = touches_[touch_at_[cell] - 1]; !merge(earlier, touch)) {
        clash = &earlier;
      }
    });
    if (clash != nullptr) {
      return refuse(conflict(*clash, use.access));
    }
    touch_count_ = added.end();
    if (any(touch.state.accesses, attachment_accesses)) {
      touch.cell = first_cell;
      add_target(use, touch, range, added);
    }
    return true;
  }

  void make_room(std::size_t touches) {
    if (touches <= work_.touches.size()) {
      return;
    }
    std::vector<Touch> larger(std::max(touches, work_.touches.size() * 3 / 2));
    std::copy_n(touches_, touch_count_, larger.data());
    for (Pass& pass : std::span(work_.passes).first(pass_)) {
      pass.touches = {larger.data() + (pass.touches.first - touches_), larger.data() + (pass.touches.last - touches_)};
    }
    work_.passes[pass_].touches.first = larger.data() + first_touch_;
    work_.touches = std::move(larger);
    touches_ = work_.touches.data();
  }

  [[gnu::always_inline]] void add_target(const UseDecl& use, const Touch& touch, Range range, Slice touches) {
    room(work_.targets, target_count_ + 1).back() = {
        touch.resource, range,   use.access, overwrites(use.access) && use.detail == UseDecl::cleared,
        touch.use,      touches, touch.cell};
    ++target_count_;
  }

  [[gnu::cold]] [[nodiscard]] Failure overwritten(std::uint32_t resource) const {
    return misuse(frame_, {pass_, resource}, ErrorCode::final_version_overwritten,
                  "writes '{}' after it was presented or kept as history; write first, and then present or keep the "
                  "handle that the write advanced: a function that writes its caller's image takes an Image&",
                  frame_.resource_name(resource));
  }

  [[gnu::cold]] [[nodiscard]] Failure out_of_bounds(std::uint32_t resource, Range range) const {
    const ImageShape& shape = frame_.resources[resource].shape;
    return misuse(frame_, {pass_, resource}, ErrorCode::range_out_of_bounds, "uses {}, which has {} mips and {} layers",
                  describe(frame_, resource, resolve(range, shape)), shape.mips, shape.layers);
  }

  [[gnu::cold]] static Failure too_many_subresources() {
    return fail(ErrorCode::limit_exceeded, "the frame's uses take more than {} subresources in all, which is the limit",
                limits::subresources);
  }

  [[gnu::cold]] [[nodiscard]] Failure conflict(const Touch& earlier, Access access) const {
    const Access first = frame_.uses[earlier.use].access;
    const bool samples_depth = (bit(first) | bit(access)) == (bit(Access::depth_read_write) | bit(Access::sampled));
    return misuse(frame_, {pass_, earlier.resource}, ErrorCode::conflicting_uses, "uses {} as both {} and {}; {}",
                  describe(frame_, earlier.resource, work_.cells[earlier.cell]), to_string(first), to_string(access),
                  samples_depth ? "to test against depth and sample it too, attach it with weft::read_only"
                                : "use different mips or layers, a second resource, or two passes");
  }

  Workspace& work_;
  const Structure frame_;
  std::span<Resource> resources_;
  Touch* touches_;
  /// For each cell, one more than its latest touch.
  std::span<std::uint32_t> touch_at_;
  std::uint32_t touch_count_ = 0;
  std::uint32_t target_count_ = 0;
  std::uint64_t subresources_ = 0;
  // Of the current pass.
  std::uint32_t pass_ = 0;
  std::uint32_t first_touch_ = 0;
  Error error_{};
};

}  // namespace

Status check_passes(Workspace& work, std::vector<std::uint32_t>& touch_at) {
  work.passes.resize(work.frame.passes.size());
  work.versions_in_order = true;
  return PassChecker(work, touch_at).check();
}

}  // namespace weft::planning
