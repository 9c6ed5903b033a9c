#include "verify/brute_force.hpp"

#include <bitset>
#include <map>
#include <tuple>

#include "random/sketch.hpp"
#include "verify/rules.hpp"

namespace weft::test {
namespace {

using verifier::Slots;

/// `set` throws beyond this size.
using Links = std::bitset<512>;

/// A barrier or a semaphore.
struct Link {
  Queue from{};
  Queue to{};
  std::uint32_t from_time = 0;
  std::uint32_t to_time = 0;
  Stage first = Stage::none;
  Stage second = Stage::none;
  Slots flushes = 0;
  Slots shows = 0;
  const Barrier* barrier = nullptr;
  [[nodiscard]] bool is_semaphore() const { return from != to; }
};

/// One access in one slot, or one layout transition, of one subresource.
struct Operation {
  std::uint32_t resource = 0;
  Range where{};
  Slots slot = 0;
  std::uint32_t link = no_index;  ///< The barrier that a transition is part of.
  Queue queue{};
  std::uint32_t time = 0;
  std::uint32_t actor = 0;  ///< One actor's operations do not conflict.
  std::uint32_t frame = 0;
  [[nodiscard]] bool writes() const { return link != no_index || verifier::writing(slot) != 0; }
};

class BruteForce {
 public:
  BruteForce(const Structure& frame, const DeviceModel& device, const Plan& plan)
      : frame_(frame), device_(device), plan_(plan) {
    for (const ImportState& state : plan.imports) {
      each_subresource(whole(state.resource), [&](Range one) { layout(state.resource, one) = state.entry.layout; });
      ++actor_;
      if (!has(state.resource, ResourceFlags::acquired)) {
        access(state.resource, whole(state.resource), verifier::slots_of(state.entry), state.entry.layout);
      }
    }
    for (; frame_number_ < 2; ++frame_number_) {
      unroll_frame();
    }
    --frame_number_;
    ++time_;
    for (const ImportState& state : plan.imports) {
      const ResourceDecl& resource = frame.resources[state.resource];
      if (resource.exit != Access::none) {
        ++actor_;
        const Stage shaders = resource.exit_stages != Stage::none ? resource.exit_stages : Stage::shaders;
        access(state.resource, whole(state.resource), slots_for(resource.exit, shaders),
               verifier::layout_of(resource.exit, resource));
      }
    }
  }

  bool safe() {
    find_chains();
    std::vector<Links> follow;
    follow.reserve(operations_.size());

    for (const Operation& operation : operations_) {
      follow.push_back(links_after(operation));
    }
    for (std::size_t later = 0; later < operations_.size(); ++later) {
      const Operation& b = operations_[later];
      const Links precede = links_before(b, false);
      bool found_last_write = b.writes();
      for (std::size_t earlier = later; earlier-- > 0;) {
        const Operation& a = operations_[earlier];
        if (a.actor == b.actor || (!a.writes() && !b.writes()) || !share_memory(a, b)) {
          continue;
        }
        const bool is_read = !found_last_write && a.resource == b.resource;
        found_last_write = true;
        if ((follow[earlier] & (is_read ? links_before(b, true) : precede)).none()) {
          return false;
        }
      }
    }
    return layouts_agree_;
  }

 private:
  static Slots slots_for(Access access, Stage shaders) {
    return verifier::slots_of(bit(access), verifier::stages_of(access, shaders));
  }
  [[nodiscard]] Range whole(std::uint32_t resource) const { return resolve({}, frame_.resources[resource].shape); }
  [[nodiscard]] bool has(std::uint32_t resource, ResourceFlags flag) const {
    return any(frame_.resources[resource].flags, flag);
  }
  Layout& layout(std::uint32_t resource, Range one) { return layouts_[{resource, one.first_mip, one.first_layer}]; }

  void unroll_frame() {
    std::vector<std::uint32_t> ends;
    for (const Batch& batch : plan_.batches) {
      queue_ = batch.queue;
      ++time_;
      for (const std::uint32_t wait : batch.waits) {
        if (wait != no_index) {
          const Slots device_slots = verifier::all_slots & ~slots_for(Access::host_read, Stage::none);
          links_.push_back({plan_.batches[wait].queue, queue_, ends[wait], time_, Stage::all, Stage::all,
                            verifier::all_slots, device_slots});
        }
      }
      for (const ImportState& state : plan_.imports) {
        if (has(state.resource, ResourceFlags::acquired) && state.first_batch == ends.size()) {
          links_.push_back(
              {queue_, queue_, time_, time_, Stage::none, verifier::second_scope(queue_, state.entry.stages)});
          transition(state.resource, whole(state.resource), Layout::undefined);
        }
      }
      for (const Step& step : batch.steps.of(plan_.steps)) {
        ++time_;
        for (const Barrier& barrier : step.barriers.of(plan_.barriers)) {
          unroll_barrier(barrier);
        }
        ++time_;
        for (std::uint32_t at = step.passes.first; at < step.passes.end(); ++at) {
          unroll_pass(at);
        }
      }
      ends.push_back(++time_);
    }
  }

  void unroll_barrier(const Barrier& barrier) {
    const bool transfers = barrier.from != barrier.to;
    const SyncState before = transfers && queue_ == barrier.to ? SyncState{} : barrier.before;
    const SyncState after = transfers && queue_ == barrier.from ? SyncState{} : barrier.after;
    const bool full = barrier.resource == no_index && contains(before.stages & after.stages, Stage::all);
    const Accesses every = full ? static_cast<Accesses>(~0U) : Accesses::none;
    links_.push_back({queue_, queue_, time_, time_, verifier::first_scope(queue_, before.stages),
                      verifier::second_scope(queue_, after.stages),
                      verifier::slots_of(before.accesses | every, before.stages),
                      verifier::slots_of(after.accesses | every, after.stages), &barrier});
    if (barrier.resource != no_index && barrier.before.layout != barrier.after.layout) {
      each_subresource(barrier.range, [&](Range one) {
        layouts_agree_ &=
            barrier.before.layout == Layout::undefined || barrier.before.layout == layout(barrier.resource, one);
      });
      transition(barrier.resource, barrier.range, barrier.after.layout);
    }
  }

  void unroll_pass(std::uint32_t at) {
    const PlannedPass& planned = plan_.passes[at];
    if (planned.scope != no_index && plan_.scopes[planned.scope].passes.first == at) {
      unroll_scope(plan_.scopes[planned.scope]);
    }
    ++actor_;
    const bool raster = frame_.passes[planned.pass].kind == PassKind::raster;
    for (const UseDecl& use : frame_.uses_of(planned.pass)) {
      const ResourceDecl& resource = frame_.resources[use.version.resource()];
      const Stage of_kind = raster ? Stage::vertex | Stage::fragment : Stage::compute;
      if (!verifier::is_attachment(use.access)) {
        access(use.version.resource(), resolve(use.range, resource.shape),
               slots_for(use.access, use.detail != 0 ? static_cast<Stage>(use.detail) : of_kind),
               verifier::layout_of(use.access, resource));
      }
    }
  }

  void unroll_scope(const RenderScope& scope) {
    ++actor_;
    for (const Attachment& attachment : scope.attachments.of(plan_.attachments)) {
      const bool depth = attachment.layout != Layout::color;
      const Slots slots = slots_for(depth ? Access::depth_read_write : Access::color_read_write, Stage::none);
      const bool only_reads = attachment.layout == Layout::read_only && attachment.store == StoreOp::none;
      access(attachment.resource, attachment.range,
             (attachment.load == LoadOp::load ? verifier::reading(slots) : 0) |
                 (only_reads ? 0 : verifier::writing(slots)),
             attachment.layout);
      if (attachment.resolve != no_index) {
        access(attachment.resolve, attachment.resolve_range, slots_for(Access::resolve_write, Stage::none),
               depth ? Layout::depth : Layout::color);
      }
    }
  }

  void access(std::uint32_t resource, Range range, Slots slots, Layout needed) {
    if (has(resource, ResourceFlags::manual)) {
      return;
    }
    each_subresource(range, [&](Range one) {
      layouts_agree_ &= layout(resource, one) == needed;
      verifier::for_bits(slots, [&](unsigned slot) {
        operations_.push_back({resource, one, 1U << slot, no_index, queue_, time_, actor_, frame_number_});
      });
    });
  }

  /// A transition by the latest link.
  void transition(std::uint32_t resource, Range range, Layout to) {
    ++actor_;
    each_subresource(range, [&](Range one) {
      layout(resource, one) = to;
      operations_.push_back({resource, one, 0, count_of(links_) - 1, queue_, time_, actor_, frame_number_});
    });
  }

  [[nodiscard]] bool share_bytes(std::uint32_t one, std::uint32_t other) const {
    const PlannedResource& a = plan_.resources[one];
    const PlannedResource& b = plan_.resources[other];
    return a.heap != no_index && a.heap == b.heap &&
           (!device_.placed_memory || (a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes));
  }

  [[nodiscard]] bool share_memory(const Operation& a, const Operation& b) const {
    if (a.resource != b.resource) {
      return share_bytes(a.resource, b.resource);
    }
    // Each frame has a swapchain image of its own, and the host reads only once it has waited.
    return a.where == b.where && (a.frame == b.frame || !has(a.resource, ResourceFlags::acquired)) &&
           verifier::stages_of(a.slot) != Stage::host;
  }

  /// For each link, itself and all that a dependency chain leads to.
  void find_chains() {
    chains_.resize(links_.size());
    for (std::size_t a = links_.size(); a-- > 0;) {
      chains_[a].set(a);
      for (std::size_t b = a + 1; b < links_.size(); ++b) {
        const Link& one = links_[a];
        const Link& two = links_[b];
        if (one.to == two.from && one.to_time < two.from_time &&
            (one.is_semaphore() || two.is_semaphore() || any(one.second, two.first))) {
          chains_[a] |= chains_[b];
        }
      }
    }
  }

  static bool applies(const Link& link, const Operation& operation) {
    return link.barrier == nullptr || link.barrier->resource == no_index ||
           (link.barrier->resource == operation.resource && overlap(link.barrier->range, operation.where));
  }

  /// The links that happen after `operation` has finished and, if it writes, has been made available.
  [[nodiscard]] Links links_after(const Operation& operation) const {
    if (operation.link != no_index) {
      return chains_[operation.link];
    }
    Links after;
    for (std::size_t index = 0; index < links_.size(); ++index) {
      const Link& link = links_[index];
      const bool takes_bytes = link.barrier != nullptr && link.barrier->first_use;
      const bool flushes = (link.flushes & operation.slot) != 0 && (applies(link, operation) || takes_bytes);
      if (link.from == operation.queue && link.from_time > operation.time &&
          any(link.first, verifier::stages_of(operation.slot)) && (flushes || !operation.writes())) {
        after |= chains_[index];
      }
    }
    return after;
  }

  /// The links that happen before `operation`, and if asked, make its memory visible to it.
  [[nodiscard]] Links links_before(const Operation& operation, bool showing) const {
    Links before;
    if (operation.link != no_index) {
      return before.set(operation.link);
    }
    for (std::size_t index = 0; index < links_.size(); ++index) {
      const Link& link = links_[index];
      const bool shows = (link.shows & operation.slot) != 0 && applies(link, operation);
      before.set(index, link.to == operation.queue && link.to_time < operation.time &&
                            any(link.second, verifier::stages_of(operation.slot)) && (shows || !showing));
    }
    return before;
  }

  const Structure& frame_;
  const DeviceModel& device_;
  const Plan& plan_;
  std::vector<Link> links_;
  std::vector<Links> chains_;
  std::vector<Operation> operations_;
  std::map<std::tuple<std::uint32_t, std::uint8_t, std::uint16_t>, Layout> layouts_;
  bool layouts_agree_ = true;
  Queue queue_ = Queue::graphics;
  std::uint32_t time_ = 0;
  std::uint32_t actor_ = 0;
  std::uint32_t frame_number_ = 0;
};

}  // namespace

bool brute_force_finds_safe(const Structure& frame, const DeviceModel& device, const Plan& plan) {
  return BruteForce(frame, device, plan).safe();
}

}  // namespace weft::test
