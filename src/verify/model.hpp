#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "verify/rules.hpp"
#include "verify/setting.hpp"

// What the verifier's checks share: the frame with its placeholders resolved, and the list of findings.

namespace weft::verifier {

/// In place of a pass: what happened before the frame, and what happens after it.
inline constexpr std::uint32_t frame_entry = no_index - 1;
inline constexpr std::uint32_t frame_exit = no_index - 2;

/// Collects violations: one for each kind, pass and resource, up to `max_violations`.
class Findings {
 public:
  explicit Findings(const Structure& frame) : frame_(&frame) {}

  template <class... Args>
  [[gnu::cold]] void add(ViolationKind kind, std::uint32_t pass, std::uint32_t resource,
                         fmt::format_string<Args...> format, const Args&... args) {
    record(kind, pass, resource, format, fmt::make_format_args(args...));
  }

  /// Adds a `malformed` finding unless `holds`, which it returns.
  bool expect(bool holds, std::string_view part, std::size_t index, std::string_view complaint);

  /// "pass 'name'", or what stands in its place.
  [[nodiscard]] std::string pass(std::uint32_t index) const;
  /// "'name'".
  [[nodiscard]] std::string resource(std::uint32_t index) const;

  [[nodiscard]] bool full() const { return violations_.size() >= max_violations; }
  [[nodiscard]] std::vector<Violation> take() { return std::move(violations_); }

 private:
  void record(ViolationKind kind, std::uint32_t pass, std::uint32_t resource, fmt::string_view format,
              fmt::format_args args);

  const Structure* frame_;
  std::vector<Violation> violations_;
};

/// A use of an actual resource, with its range and stages spelled out.
struct Use {
  std::uint32_t pass = 0;
  std::uint32_t resource = 0;
  std::uint64_t version = 0;
  Range range{};
  Access access = Access::none;
  Stage stages = Stage::none;
};

/// What the passes of a scope do to one of its attachments.
struct Target {
  bool written = false;
  /// The last pass that asks for the attachment's resolve, and whether a later one draws over what it wanted.
  std::uint32_t resolver = no_index;
  bool drawn_after_resolve = false;
};

/// A scope's colour attachments and its depth attachment.
inline constexpr std::uint32_t max_targets = limits::color_targets + 1;

/// Numbers cells: blocks of subresources that no use, barrier or attachment tells apart.
class Cells {
 public:
  Cells() = default;
  Cells(const Structure& frame, const std::vector<Use>& uses, const Plan& plan, const Setting& setting);

  [[nodiscard]] std::uint32_t count() const { return grids_.back().first_cell; }
  /// All cells of a resource.
  [[nodiscard]] Slice of(std::uint32_t resource) const {
    return {grids_[resource].first_cell, grids_[resource + 1].first_cell - grids_[resource].first_cell};
  }

  /// Calls `visit` with each cell of a range that the constructor saw, or of the whole resource.
  template <class Visit>
  void each(std::uint32_t resource, Range range, const Visit& visit) const {
    const Grid& grid = grids_[resource];
    const std::uint16_t* rows = &ranks_[grid.mips];
    const std::uint16_t* columns = &ranks_[grid.layers];
    for (std::uint32_t row = rows[range.first_mip]; row < rows[range.first_mip + range.mip_count]; ++row) {
      for (std::uint32_t column = columns[range.first_layer]; column < columns[range.first_layer + range.layer_count];
           ++column) {
        visit(grid.first_cell + row * grid.width + column);
      }
    }
  }

 private:
  struct Grid {
    std::uint32_t first_cell = 0;
    std::uint32_t width = 0;
    /// Where the ranks of its mip boundaries and of its layer boundaries start.
    std::uint32_t mips = 0;
    std::uint32_t layers = 0;
  };
  void cut(std::uint32_t resource, Range range);

  std::vector<Grid> grids_;
  std::vector<std::uint16_t> ranks_;
};

/// A frame and its plan. Each check below fills in a part, and relies on those before it.
struct Model {
  const Structure& frame;
  DeviceModel& device;
  const Plan& plan;
  const Setting& setting;
  Findings findings{frame};
  /// For each resource, the one that it stands for, or `no_index`.
  std::vector<std::uint32_t> actual{};
  std::vector<Use> uses{};
  /// For each resource, its entry in `Plan::imports` or `no_index`.
  std::vector<std::uint32_t> import_state{};
  /// For each scope.
  std::vector<std::array<Target, max_targets>> targets{};
  Cells cells{};

  [[nodiscard]] std::span<const Use> uses_of(std::uint32_t pass) const {
    return std::span(uses).subspan(frame.first_use(pass), frame.passes[pass].uses_end - frame.first_use(pass));
  }
  /// A placeholder has no other flag, and the rest count only for an import.
  [[nodiscard]] bool has(std::uint32_t resource, ResourceFlags flags) const {
    const ResourceFlags own = frame.resources[resource].flags;
    return any(own, ResourceFlags::placeholder) ? any(flags, ResourceFlags::placeholder)
                                                : any(own, ResourceFlags::imported) && any(own, flags);
  }
  [[nodiscard]] bool is_image(std::uint32_t resource) const {
    return frame.resources[resource].kind == ResourceKind::image;
  }
  [[nodiscard]] Range whole(std::uint32_t resource) const { return resolve({}, frame.resources[resource].shape); }
  /// What the setting runs ahead of one of the plan's steps, or null.
  [[nodiscard]] const Fill* fill_before(const Step& step) const {
    return setting.fills.empty() ? nullptr : &setting.fills[&step - plan.steps.data()];
  }
  /// The layout in which a use needs its resource.
  [[nodiscard]] Layout layout_for(const Use& use) const;
  /// Whether `range` is spelled out, not empty, and within an actual resource.
  [[nodiscard]] bool holds(std::uint32_t resource, Range range) const;
  /// Whether the barrier throws away what its range held.
  [[nodiscard]] bool discards(const Barrier& barrier) const;
};

/// These three give false if the later checks cannot run.
bool resolve_frame(Model& model);
bool check_shape(Model& model);
bool check_scopes(Model& model);

/// Usage flags, sharing between queues, and places in heaps.
void check_memory(Model& model);
/// On a device without `shared_image_states`: that the queues take turns with each image.
void check_image_turns(Model& model);
/// What each pass and each import's exit sees, if everything runs in submission order.
void check_contents(Model& model);
/// That barriers and semaphores enforce that order wherever it matters, over two frames.
void check_synchronisation(Model& model);

}  // namespace weft::verifier
