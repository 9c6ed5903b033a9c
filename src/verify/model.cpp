#include "verify/model.hpp"

#include <algorithm>
#include <numeric>

namespace weft::verifier {
namespace {

/// Where version 0 of a resource or a placeholder lies.
struct Origin {
  std::uint32_t resource = no_index;
  std::uint64_t version = 0;
};

/// Follows each chain of placeholders once. One that ends nowhere, or in a circle, gets no resource.
std::vector<Origin> find_origins(const Structure& frame) {
  const std::uint32_t count = count_of(frame.resources);
  std::vector<Origin> origins(count);
  std::vector<bool> visited(count);
  std::vector<std::uint32_t> chain;
  for (std::uint32_t start = 0; start < count; ++start) {
    std::uint32_t at = start;
    while (at < count && !visited[at]) {
      visited[at] = true;
      const ResourceDecl& resource = frame.resources[at];
      if (any(resource.flags, ResourceFlags::placeholder)) {
        chain.push_back(at);
        at = resource.target.foreign() ? no_index : resource.target.resource();
      } else {
        origins[at] = {at, 0};
      }
    }
    Origin origin = at < count ? origins[at] : Origin{};
    for (; !chain.empty(); chain.pop_back()) {
      origin.version += frame.resources[chain.back()].target.number();
      origins[chain.back()] = origin;
    }
  }
  return origins;
}

/// A placeholder's shape is not checked, and nothing in a plan names it.
ImageShape tracked_shape(const ResourceDecl& resource) {
  return any(resource.flags, ResourceFlags::placeholder) ? ImageShape{} : resource.shape;
}

bool check_resources(Model& model) {
  constexpr std::uint32_t most_mips = std::bit_width(limits::image_size);
  std::uint64_t subresources = 0;
  for (std::size_t index = 0; index < model.frame.resources.size(); ++index) {
    const ResourceDecl& resource = model.frame.resources[index];
    const ImageShape shape = tracked_shape(resource);
    subresources += std::uint64_t{shape.mips} * shape.layers;
    const bool exit_known = index_of(resource.exit) < access_count ||
                            !model.has(static_cast<std::uint32_t>(index), ResourceFlags::imported);
    if (!model.findings.expect(shape.mips - 1 < most_mips && shape.layers - 1 < limits::layers &&
                                   subresources <= limits::subresources && exit_known,
                               "resource", index, "is beyond what a frame may hold")) {
      return false;
    }
  }
  return true;
}

bool resolve_use(Model& model, const std::vector<Origin>& origins, std::uint32_t pass, const UseDecl& use) {
  if (use.version.foreign() || use.version.resource() >= origins.size() || index_of(use.access) >= access_count) {
    return false;
  }
  const Origin origin = origins[use.version.resource()];
  if (origin.resource == no_index) {
    return false;
  }
  const Stage of_kind =
      model.frame.passes[pass].kind == PassKind::raster ? Stage::vertex | Stage::fragment : Stage::compute;
  const Range range = resolve(use.range, model.frame.resources[origin.resource].shape);
  model.uses.push_back({pass, origin.resource, origin.version + use.version.number(), range, use.access,
                        stages_of(use.access, use.detail != 0 ? static_cast<Stage>(use.detail) & of_kind : of_kind)});
  return model.holds(origin.resource, range);
}

}  // namespace

void Findings::record(ViolationKind kind, std::uint32_t pass, std::uint32_t resource, fmt::string_view format,
                      fmt::format_args args) {
  pass = pass < frame_->passes.size() ? pass : no_index;
  const auto same = [&](const Violation& other) {
    return other.kind == kind && other.pass == pass && other.resource == resource;
  };
  if (!full() && std::ranges::none_of(violations_, same)) {
    violations_.push_back({kind, pass, resource, fmt::vformat(format, args)});
  }
}

bool Findings::expect(bool holds, std::string_view part, std::size_t index, std::string_view complaint) {
  if (!holds) {
    add(ViolationKind::malformed, no_index, no_index, "{} {} {}", part, index, complaint);
  }
  return holds;
}

std::string Findings::pass(std::uint32_t index) const {
  if (index >= frame_->passes.size()) {
    return index == frame_entry ? "the work before the frame" : "the frame's exit";
  }
  return index < frame_->pass_labels.size() ? fmt::format("pass '{}'", frame_->pass_name(index))
                                            : fmt::format("pass {}", index);
}

std::string Findings::resource(std::uint32_t index) const {
  return index < frame_->resource_labels.size() ? fmt::format("'{}'", frame_->resource_name(index))
                                                : fmt::format("resource {}", index);
}

Cells::Cells(const Structure& frame, const std::vector<Use>& uses, const Plan& plan, const Setting& setting) {
  grids_.reserve(frame.resources.size() + 1);
  for (const ResourceDecl& resource : frame.resources) {
    const ImageShape shape = tracked_shape(resource);
    const std::uint32_t start = count_of(ranks_);
    grids_.push_back({.mips = start, .layers = start + shape.mips + 1});
    ranks_.resize(start + shape.mips + shape.layers + 2);
    cut(count_of(grids_) - 1, resolve({}, shape));
  }
  grids_.push_back({.mips = count_of(ranks_)});
  // Attachments have the ranges of uses.
  for (const Use& use : uses) {
    cut(use.resource, use.range);
  }
  std::vector<std::span<const Barrier>> barriers{plan.barriers, setting.prologue};
  for (const Fill& fill : setting.fills) {
    barriers.insert(barriers.end(), {fill.before, fill.after});
  }
  for (const std::span<const Barrier> some : barriers) {
    for (const Barrier& barrier : some) {
      if (barrier.resource != no_index) {
        cut(barrier.resource, barrier.range);
      }
    }
  }
  const auto rank = [this](std::uint32_t first, std::uint32_t end) {
    std::exclusive_scan(ranks_.begin() + first, ranks_.begin() + end, ranks_.begin() + first, std::uint16_t{0});
    return std::uint32_t{ranks_[end - 1]};
  };
  for (std::size_t index = 0; index + 1 < grids_.size(); ++index) {
    Grid& grid = grids_[index];
    grid.width = rank(grid.layers, grids_[index + 1].mips);
    grids_[index + 1].first_cell = grid.first_cell + grid.width * rank(grid.mips, grid.layers);
  }
}

void Cells::cut(std::uint32_t resource, Range range) {
  const Grid& grid = grids_[resource];
  ranks_[grid.mips + range.first_mip] = 1;
  ranks_[grid.mips + range.first_mip + range.mip_count] = 1;
  ranks_[grid.layers + range.first_layer] = 1;
  ranks_[grid.layers + range.first_layer + range.layer_count] = 1;
}

Layout Model::layout_for(const Use& use) const {
  const bool storage_only = !setting.objects.empty() && setting.objects[use.resource].storage_only;
  return storage_only && use.access == Access::sampled ? Layout::storage
                                                       : layout_of(use.access, frame.resources[use.resource]);
}

bool Model::holds(std::uint32_t resource, Range range) const {
  if (resource >= frame.resources.size() || has(resource, ResourceFlags::placeholder)) {
    return false;
  }
  const ImageShape& shape = frame.resources[resource].shape;
  return range.mip_count != 0 && range.layer_count != 0 &&
         std::uint32_t{range.first_mip} + range.mip_count <= shape.mips &&
         std::uint32_t{range.first_layer} + range.layer_count <= shape.layers;
}

bool Model::discards(const Barrier& barrier) const {
  return barrier.first_use || (barrier.before.layout == Layout::undefined && barrier.after.layout != Layout::undefined);
}

bool resolve_frame(Model& model) {
  const Structure& frame = model.frame;
  if (!check_resources(model)) {
    return false;
  }
  const std::vector<Origin> origins = find_origins(frame);
  for (const Origin& origin : origins) {
    model.actual.push_back(origin.resource);
  }
  model.uses.reserve(frame.uses.size());
  for (std::uint32_t pass = 0; pass < frame.passes.size(); ++pass) {
    const std::uint32_t end = frame.passes[pass].uses_end;
    if (!model.findings.expect(frame.first_use(pass) <= end && end <= frame.uses.size(), "pass", pass,
                               "has uses that the frame lacks")) {
      return false;
    }
    for (const UseDecl& use : frame.uses_of(pass)) {
      if (!model.findings.expect(resolve_use(model, origins, pass, use), "pass", pass,
                                 "uses something that is not in the frame")) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace weft::verifier
