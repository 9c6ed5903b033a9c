#include "inspect/replay_work.hpp"

#include <algorithm>
#include <map>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "inspect/text.hpp"
#include "weft/replay.hpp"

namespace weft::inspect {
namespace {

bool is_attachment(Access access) {
  return access == Access::color_write || access == Access::color_read_write || access == Access::depth_write ||
         access == Access::depth_read_write || access == Access::depth_read || access == Access::resolve_write;
}

/// Appends one subresource of `part` to `parts`, as a longer last part if it can.
void append(std::vector<Part>& parts, Part part, std::uint32_t level, std::uint32_t slice) {
  if (!parts.empty()) {
    Part& last = parts.back();
    if (last.use == part.use && last.reads_old == part.reads_old && last.keeps_some == part.keeps_some &&
        last.range.first_mip == level && last.range.first_layer + last.range.layer_count == slice) {
      ++last.range.layer_count;
      return;
    }
  }
  part.range = mip(level).layers(slice);
  parts.push_back(part);
}

/// Goes through the passes in an order in which they can run, and knows what has been written so far.
class Sorter {
 public:
  Sorter(const Structure& frame, const Plan& plan, std::vector<Head>& heads)
      : frame_(frame), plan_(plan), heads_(heads), overdraws_(frame.resources.size()) {
    for (const ResourceDecl& decl : frame.resources) {
      first_subresource_.push_back(count_of(filled_));
      if (!any(decl.flags, ResourceFlags::placeholder)) {
        filled_.insert(filled_.end(), decl.shape.mips * decl.shape.layers, any(decl.flags, ResourceFlags::imported));
      }
    }
    for (std::uint32_t use = 0; use < frame.uses.size(); ++use) {
      const Access access = frame.uses[use].access;
      overdraws_[actual(use)] += is_attachment(access) && reads(access) && writes(access) ? 1 : 0;
      if (access == Access::index) {
        heads_[actual(use)].first = Head::indices;
      } else if (access == Access::indirect) {
        heads_[actual(use)].end = Head::words.size();
      }
    }
  }

  PassWork sort(std::uint32_t pass) {
    const PassDecl& decl = frame_.passes[pass];
    PassWork work{.kind = decl.kind};
    std::vector<Part> parts;
    for (std::uint32_t use = frame_.first_use(pass); use < decl.uses_end; ++use) {
      parts.push_back(part_of(use));
    }
    written_.clear();
    for (const Part& part : parts) {
      if (is_attachment(part.access)) {
        add_attachment(part, work);
      } else if (writes(part.access)) {
        mark_written(part);
      }
    }
    for (const Part& part : parts) {
      if (!is_attachment(part.access) && !writes(part.access)) {
        add_read(part, work);
      }
    }
    for (const auto& [subresource, part] : written_) {
      append(work.outputs, part, part.range.first_mip, part.range.first_layer);
    }
    for (const Part& part : parts) {
      if (writes(part.access)) {
        each_subresource(part, [&](std::uint32_t index, auto...) { filled_[index] = true; });
      }
    }
    return work;
  }

 private:
  [[nodiscard]] std::uint32_t actual(std::uint32_t use) const {
    return plan_.resources[frame_.uses[use].version.resource()].actual;
  }

  [[nodiscard]] Part part_of(std::uint32_t use) const {
    const UseDecl& decl = frame_.uses[use];
    const ResourceDecl& resource = frame_.resources[actual(use)];
    const Stage stages = by_shaders(decl.access) && decl.detail != 0 ? static_cast<Stage>(decl.detail) : Stage::shaders;
    return {use, decl.access, resolve(decl.range, resource.shape), stages, resource, heads_[actual(use)]};
  }

  template <class F>
  void each_subresource(const Part& part, F visit) const {
    const Range range = part.range;
    for (std::uint32_t level = range.first_mip; level < range.first_mip + range.mip_count; ++level) {
      for (std::uint32_t slice = range.first_layer; slice < range.first_layer + range.layer_count; ++slice) {
        visit(first_subresource_[actual(part.use)] + level * part.resource.shape.layers + slice, level, slice);
      }
    }
  }

  void add_attachment(Part part, PassWork& work) const {
    part.reads_old = reads(part.access);
    if (part.reads_old) {
      work.overdraws = std::max(work.overdraws, overdraws_[actual(part.use)]);
    }
    if (part.access == Access::resolve_write) {
      return;
    }
    if (!part.format().depth) {
      work.colors.push_back(part);
    } else if (!work.depth || part.access > work.depth->access) {
      work.depth = part;
    }
  }

  void mark_written(const Part& part) {
    const bool partial = part.access == Access::storage_write_part || part.access == Access::copy_dst_part;
    each_subresource(part, [&](std::uint32_t index, std::uint32_t level, std::uint32_t slice) {
      Part piece = part;
      piece.range = mip(level).layers(slice);
      piece.reads_old = reads(part.access);
      // The first write covers everything, as later passes may read all of it.
      piece.keeps_some = partial && filled_[index];
      const auto [other, is_new] = written_.emplace(index, piece);
      if (!is_new && (piece.reads_old || (other->second.keeps_some && !piece.keeps_some))) {
        other->second = piece;
      }
    });
  }

  void add_read(const Part& part, PassWork& work) {
    bool defined = true;
    bool overlaps = false;
    std::vector<Part> rest;
    each_subresource(part, [&](std::uint32_t index, std::uint32_t level, std::uint32_t slice) {
      defined = defined && filled_[index];
      if (const auto written = written_.find(index); written != written_.end()) {
        written->second.reads_old = written->second.reads_old || part.access == Access::storage_read;
        overlaps = true;
      } else {
        append(rest, part, level, slice);
      }
    });
    // Only a dead pass may read what nothing wrote, and as arguments that could hang the device.
    if (!defined) {
      return;
    }
    if (overlaps && part.access != Access::storage_read) {
      work.gaps.push_back(part.use);
    }
    std::vector<Part>& list = part.access == Access::vertex     ? work.vertices
                              : part.access == Access::index    ? work.indices
                              : part.access == Access::indirect ? work.indirects
                                                                : work.inputs;
    // A shader sees just one mip of a storage image, and so does a copy.
    if (overlaps || part.access != Access::sampled) {
      list.insert(list.end(), rest.begin(), rest.end());
    } else {
      list.push_back(part);
    }
  }

  const Structure& frame_;
  const Plan& plan_;
  std::vector<Head>& heads_;
  std::vector<std::uint32_t> overdraws_;
  std::vector<std::uint32_t> first_subresource_;
  std::vector<bool> filled_;
  std::map<std::uint32_t, Part> written_;  ///< By the pass at hand, other than as attachments.
};

}  // namespace

Result<FrameWork> sort_work(const Structure& frame, std::vector<Head> heads) {
  DeviceModel no_device;
  Planner planner;
  Plan plan;
  // Only a plan that culls tells a dead pass's read of nothing from a live one's.
  WEFT_TRY(planner.plan(frame, no_device, {.schedule = Schedule::declared, .alias = false}, plan));
  WEFT_TRY(planner.plan(frame, no_device, serial_plan, plan));

  FrameWork work{std::vector<PassWork>(frame.passes.size()), std::move(heads)};
  work.heads.resize(frame.resources.size());
  const std::vector<std::string> names = pass_identities(frame);
  Sorter sorter(frame, plan, work.heads);
  for (const PlannedPass& planned : plan.passes) {
    const std::uint64_t hash = Slot::hash_of(names[planned.pass]);
    work.passes[planned.pass] = sorter.sort(planned.pass);
    work.passes[planned.pass].seed = stir(static_cast<std::uint32_t>(hash ^ (hash >> 32U)));
  }
  return work;
}

}  // namespace weft::inspect
