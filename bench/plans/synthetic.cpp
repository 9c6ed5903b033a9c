#include "plans/synthetic.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include "base/numbers.hpp"
#include "views.hpp"

namespace weft::bench {
namespace {

/// How a pass runs.
enum class Role : std::uint8_t { compute, async, raster };

class Author {
 public:
  explicit Author(std::uint64_t seed) : random_(seed) {}

  /// The standard fixes an engine's numbers, but not a distribution's.
  std::uint32_t below(std::size_t count) { return static_cast<std::uint32_t>(random_() % count); }

  Result<FrameFile> tangle(std::uint32_t passes, bool async) {
    const std::uint32_t reach = 16 + below(24);
    Role role = Role::compute;
    for (std::uint32_t pass = 1; pass < passes; ++pass) {
      role = async && below(4) == 0 ? static_cast<Role>(below(3)) : role;
      const std::uint32_t recent = std::min(count_of(resources_), reach);
      for (std::uint32_t left = recent == 0 ? 0 : 1 + below(3); left > 0; --left) {
        read(count_of(resources_) - 1 - below(1 + below(recent)));
      }
      // Every resource gets a reader, so that no pass is culled.
      if (recent == reach && unread_[resources_.size() - reach]) {
        read(count_of(resources_) - reach);
      }
      if (const std::uint32_t old = count_of(resources_) - 1 - below(reach / 2);
          recent == reach && role != Role::raster && below(8) == 0 && !mentions(old)) {
        write(old, Access::storage_read_write, role);
      } else {
        write_new(role != Role::raster && below(5) == 0 ? buffer() : image(128U << below(3)), role);
      }
    }
    return gather("tangle");
  }

  Result<FrameFile> chains(std::uint32_t passes, bool async) {
    const std::uint32_t longest = 8 + below(32);
    while (passes_.size() + 1 < passes) {
      const Role role = async ? static_cast<Role>(below(3)) : Role::compute;
      ResourceDecl link = image(128U << below(3));
      write_new(link, role);
      for (std::uint32_t left = longest / 2 + below(longest / 2); left > 0 && passes_.size() + 1 < passes; --left) {
        link = below(4) == 0 ? image(128U << below(3)) : link;
        read(count_of(resources_) - 1);
        write_new(link, role);
      }
    }
    return gather("chains");
  }

 private:
  ResourceDecl image(std::uint32_t side) {
    constexpr std::array formats{Format::rgba8_unorm, Format::r32_float, Format::rgba16_float, Format::rgba32_float};
    return {.shape = {.size = {side, side}, .format = formats[below(formats.size())]}};
  }
  ResourceDecl buffer() { return {.bytes = std::uint64_t{16'384} << (2 * below(3)), .kind = ResourceKind::buffer}; }

  [[nodiscard]] bool mentions(std::uint32_t resource) const {
    return std::any_of(uses_.begin() + (passes_.empty() ? 0 : passes_.back().uses_end), uses_.end(),
                       [&](const UseDecl& use) { return use.version.resource() == resource; });
  }

  void read(std::uint32_t resource) {
    if (unread_[resource] || !mentions(resource)) {
      const bool is_image = resources_[resource].kind == ResourceKind::image;
      uses_.push_back({latest_[resource], {}, is_image ? Access::sampled : Access::storage_read});
      unread_[resource] = false;
    }
  }

  /// Ends the pass.
  void write(std::uint32_t resource, Access access, Role role) {
    uses_.push_back({latest_[resource], {}, access});
    latest_[resource].bits += Version::step;
    unread_[resource] = true;
    passes_.push_back({count_of(uses_), role == Role::raster ? PassKind::raster : PassKind::compute,
                       role == Role::async ? PassFlags::async : PassFlags::none});
  }

  void write_new(const ResourceDecl& resource, Role role) {
    latest_.push_back(Version::of(count_of(resources_), 0));
    unread_.push_back(true);
    resources_.push_back(resource);
    write(count_of(resources_) - 1, role == Role::raster ? Access::color_write : Access::storage_write, role);
  }

  Result<FrameFile> gather(const char* name) {
    for (std::uint32_t resource = 0; resource < resources_.size(); ++resource) {
      if (unread_[resource]) {
        read(resource);
      }
    }
    ResourceDecl result = image(512);
    result.flags = ResourceFlags::imported;
    write_new(result, Role::compute);
    const std::vector<Label> labels(passes_.size(), {"item", 4});
    return FrameFile::capture({resources_, passes_, uses_, std::span(labels).first(resources_.size()), labels}, name);
  }

  std::mt19937_64 random_;
  std::vector<ResourceDecl> resources_;
  std::vector<Version> latest_;
  std::vector<bool> unread_;
  std::vector<PassDecl> passes_;
  std::vector<UseDecl> uses_;
};

}  // namespace

Result<FrameFile> synthetic_frame(Kind kind, std::uint32_t passes, std::uint64_t seed, bool async,
                                  const FrameFile& view) {
  Author author(seed);
  if (kind == Kind::views) {
    const std::uint32_t count = std::max(passes / count_of(view.structure().passes), 1U);
    return repeat_view(view, {"views", count, 72 + author.below(1009)});
  }
  return kind == Kind::tangle ? author.tangle(passes, async) : author.chains(passes, async);
}

}  // namespace weft::bench
