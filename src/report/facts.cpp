#include "report/facts.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_map>

#include "base/numbers.hpp"
#include "inspect/text.hpp"

namespace weft::report {
namespace {

void place_passes(Facts& facts) {
  const Plan& plan = facts.plan;
  for (std::uint32_t batch = 0; batch < plan.batches.size(); ++batch) {
    for (std::uint32_t step = plan.batches[batch].steps.first; step < plan.batches[batch].steps.end(); ++step) {
      const auto [barriers, passes] = plan.steps[step];
      facts.batch_of_step[step] = batch;
      std::fill_n(facts.step_of_barrier.begin() + barriers.first, barriers.count, step);
      for (std::uint32_t position = passes.first; position < passes.end(); ++position) {
        facts.passes[plan.passes[position].pass] = {position, step, batch};
      }
    }
  }
}

void add_times(Facts& facts, const FrameTiming& timing) {
  facts.timed_frame = timing.frame;
  facts.gpu_micros = timing.gpu_micros;
  std::unordered_map<std::string, const PassTiming*> by_name;
  for (const PassTiming& pass : timing.passes) {
    by_name.emplace(inspect::valid_utf8(pass.name), &pass);
  }
  for (const PlannedPass& planned : facts.plan.passes) {
    if (const auto found = by_name.find(facts.frame.pass_name(planned.pass)); found != by_name.end()) {
      facts.passes[planned.pass].timing = *found->second;
      facts.timed_passes = true;
    }
  }
}

void assign_barriers(Facts& facts) {
  for (std::uint32_t index = 0; index < facts.plan.barriers.size(); ++index) {
    const Barrier& barrier = facts.plan.barriers[index];
    if (barrier.resource == no_index) {
      for (const PlannedPass& pass : facts.plan.steps[facts.step_of_barrier[index]].passes.of(facts.plan.passes)) {
        facts.passes[pass.pass].barriers.push_back(index);
      }
      continue;
    }
    facts.resources[barrier.resource].barriers.push_back(index);
    if (barrier.after_use != no_index) {
      facts.passes[facts.flow.uses[barrier.after_use].pass].barriers.push_back(index);
    }
  }
}

void find_critical_path(Facts& facts) {
  if (facts.plan.passes.empty()) {
    return;
  }
  // For each pass, the longest chain that starts with it.
  std::vector<double> length(facts.passes.size());
  std::vector<std::uint32_t> next(facts.passes.size(), no_index);
  std::uint32_t first = facts.plan.passes.back().pass;
  for (auto planned = facts.plan.passes.rbegin(); planned != facts.plan.passes.rend(); ++planned) {
    const std::uint32_t pass = planned->pass;
    for (const Dependency& edge : std::ranges::equal_range(facts.flow.live, pass, {}, &Dependency::from)) {
      if (next[pass] == no_index || length[edge.to] > length[pass]) {
        length[pass] = length[edge.to];
        next[pass] = edge.to;
      }
    }
    length[pass] += facts.timed_passes ? facts.micros_of(pass) : 1;
    first = length[pass] >= length[first] ? pass : first;
  }
  for (std::uint32_t pass = first; pass != no_index; pass = next[pass]) {
    facts.passes[pass].critical = true;
    facts.critical_path.push_back(pass);
  }
}

void find_lives(Facts& facts) {
  const Plan& plan = facts.plan;
  const auto step_at = [&](std::uint32_t position) {
    return plan.steps[facts.passes[plan.passes[position].pass].step];
  };
  for (std::uint32_t index = 0; index < plan.resources.size(); ++index) {
    const PlannedResource& planned = plan.resources[index];
    if (planned.actual != index || planned.first_pass == no_index) {
      continue;
    }
    Slice& life = facts.resources[index].life;
    life.first = step_at(planned.first_pass).passes.first;
    life.count = step_at(planned.last_pass).passes.end() - life.first;
    if (planned.heap != no_index) {
      facts.unaliased_bytes += planned.bytes;
    }
  }
}

void find_handovers(Facts& facts) {
  std::vector<std::uint32_t> transients;
  for (std::uint32_t index = 0; index < facts.resources.size(); ++index) {
    if (facts.plan.resources[index].heap != no_index && facts.resources[index].life.count != 0) {
      transients.push_back(index);
    }
  }
  std::ranges::stable_sort(transients, {}, [&](std::uint32_t index) { return facts.resources[index].life.first; });
  // For each heap, who last had the bytes from each offset to the next.
  std::vector<std::map<std::uint64_t, std::uint32_t>> owners(facts.plan.heaps.size(), {{0, no_index}});
  for (const std::uint32_t index : transients) {
    const PlannedResource& planned = facts.plan.resources[index];
    auto& heap = owners[planned.heap];
    const auto cut = [&](std::uint64_t at) { return heap.emplace(at, std::prev(heap.upper_bound(at))->second).first; };
    const auto first = cut(planned.offset);
    const auto end = cut(planned.offset + planned.bytes);
    for (auto part = first; part != end; ++part) {
      if (const std::uint32_t owner = part->second; owner != no_index) {
        if (std::vector<std::uint32_t>& heirs = facts.resources[owner].precedes;
            heirs.empty() || heirs.back() != index) {
          heirs.push_back(index);
          facts.resources[index].follows.push_back(owner);
        }
      }
    }
    heap.emplace_hint(heap.erase(first, end), planned.offset, index);
  }
}

std::uint64_t bytes_of(const Facts& facts, const UseFlow& use) {
  const ResourceDecl& decl = facts.frame.resources[use.resource];
  if (decl.kind == ResourceKind::buffer) {
    return decl.bytes;
  }
  std::uint64_t bytes = 0;
  for (std::uint32_t level = 0; level < use.range.mip_count; ++level) {
    bytes += packed_bytes(decl.shape.format, mip_extent(decl.shape.size, use.range.first_mip + level));
  }
  return bytes * use.range.layer_count * decl.shape.samples;
}

/// The attachment that a use by a live pass is, or null.
const Attachment* attachment_of(const Facts& facts, const UseFlow& use) {
  const std::uint32_t scope = facts.plan.passes[facts.passes[use.pass].position].scope;
  if (scope != no_index) {
    for (const Attachment& attachment : facts.plan.scopes[scope].attachments.of(facts.plan.attachments)) {
      if (attachment.resource == use.resource && attachment.range == use.range) {
        return &attachment;
      }
    }
  }
  return nullptr;
}

/// Whether a write serves its own pass, or code that the frame knows nothing of, although no other pass reads it.
bool serves_anyway(const Facts& facts, const UseFlow& use) {
  const Attachment* attachment = attachment_of(facts, use);
  return use.access == Access::depth_write || use.access == Access::depth_read_write ||
         use.access == Access::storage_read_write || (attachment != nullptr && attachment->resolve != no_index) ||
         any(facts.frame.resources[use.resource].flags, ResourceFlags::manual);
}

/// The write whose scope stored an attachment only for this one to load it; or `no_index`.
std::uint32_t stored_for(const Facts& facts, const Attachment& attachment) {
  const UseFlow& load = facts.flow.uses[attachment.use];
  if (attachment.load != LoadOp::load || !writes(load.access) || load.sources.size() != 1) {
    return no_index;
  }
  const UseFlow& write = facts.flow.uses[load.sources[0]];
  const auto is_other_reader = [&](std::uint32_t taker) {
    return taker != attachment.use && !facts.passes[facts.flow.uses[taker].pass].culled();
  };
  const bool stored = !facts.passes[write.pass].culled() && attachment_of(facts, write) != nullptr;
  return stored && std::ranges::none_of(write.takers, is_other_reader) ? load.sources[0] : no_index;
}

void find_waste(Facts& facts) {
  for (std::uint32_t index = 0; index < facts.flow.uses.size(); ++index) {
    const UseFlow& use = facts.flow.uses[index];
    if (writes(use.access) && use.wanted_by == no_index && !facts.passes[use.pass].culled() &&
        !serves_anyway(facts, use)) {
      const Attachment* attachment = attachment_of(facts, use);
      const bool loads = attachment != nullptr && attachment->use == index && attachment->load == LoadOp::load;
      facts.waste.push_back(
          {loads ? Waste::Kind::unstored : Waste::Kind::unread, index, no_index, bytes_of(facts, use)});
    }
  }
  for (const Attachment& attachment : facts.plan.attachments) {
    if (const std::uint32_t write = stored_for(facts, attachment); write != no_index) {
      facts.waste.push_back(
          {Waste::Kind::reloaded, attachment.use, write, bytes_of(facts, facts.flow.uses[attachment.use])});
    }
  }
  std::ranges::stable_sort(facts.waste, std::greater{}, &Waste::bytes);
  for (std::uint32_t index = 0; index < facts.waste.size(); ++index) {
    facts.passes[facts.flow.uses[facts.waste[index].use].pass].waste.push_back(index);
  }
}

}  // namespace

Facts::Facts(FrameFile frame_file, Plan its_plan, const FrameTiming& timing)
    : file(std::move(frame_file)),
      frame(file.structure()),
      plan(std::move(its_plan)),
      flow(trace_flow(frame, plan)),
      passes(frame.passes.size()),
      resources(frame.resources.size()),
      step_of_barrier(plan.barriers.size()),
      batch_of_step(plan.steps.size()),
      peak(inspect::find_peak(frame, plan)) {
  place_passes(*this);
  add_times(*this, timing);
  assign_barriers(*this);
  find_critical_path(*this);
  find_lives(*this);
  find_handovers(*this);
  find_waste(*this);
}

Slice Facts::passes_of_batch(std::uint32_t batch) const {
  Slice found;
  for (const Step& step : plan.batches[batch].steps.of(plan.steps)) {
    found.first = found.count == 0 ? step.passes.first : found.first;
    found.count += step.passes.count;
  }
  return found;
}

}  // namespace weft::report
