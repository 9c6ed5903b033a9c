#include "plan/misuse.hpp"
#include "plan/phases.hpp"

namespace weft::planning {
namespace {

/// What all attachments of a pass agree on.
struct Area {
  Extent size;
  std::uint32_t layers;

  friend bool operator==(const Area&, const Area&) = default;
};

class AttachmentChecker {
 public:
  AttachmentChecker(Workspace& work, std::uint32_t pass)
      : work_(work),
        frame_(work.frame),
        pass_(pass),
        all_(work.targets.data() + work.passes[pass].targets.first, work.passes[pass].targets.count) {}

  [[gnu::noinline]] Status check() {
    for (const Target& target : all_) {
      WEFT_TRY(check_area(target));
    }
    WEFT_TRY(arrange());
    for (const Target& target : all_.first(drawn_).subspan(std::min<std::size_t>(drawn_, 1))) {
      if (shape(target).samples != shape(all_[0]).samples) {
        return mismatch(target, fmt::format("has {} samples, but '{}' has {}", shape(target).samples, name(all_[0]),
                                            shape(all_[0]).samples));
      }
    }
    for (const Target& target : all_.subspan(drawn_)) {
      WEFT_TRY(pair_resolve(target));
    }
    work_.passes[pass_].targets.count = drawn_;
    return {};
  }

 private:
  [[nodiscard]] const ImageShape& shape(const Target& target) const { return frame_.resources[target.resource].shape; }
  [[nodiscard]] std::string name(const Target& target) const { return frame_.resource_name(target.resource); }
  [[nodiscard]] Area area(const Target& target) const {
    return {mip_extent(shape(target).size, target.range.first_mip), target.range.layer_count};
  }
  static bool resolves(const Target& target) { return target.access == Access::resolve_write; }
  [[nodiscard]] bool is_depth(const Target& target) const {
    return work_.resources[target.resource].aspect == Aspect::depth;
  }

  [[gnu::cold]] Failure mismatch(const Target& target, const std::string& problem) const {
    return misuse(frame_, {pass_, target.resource}, ErrorCode::attachment_mismatch, "draws to '{}', which {}",
                  name(target), problem);
  }

  Status check_area(const Target& target) const {
    if (shape(target).kind == ImageKind::volume) {
      return mismatch(target, "is a volume; draw to an array of layers, or write it as a storage image");
    }
    if (target.range.mip_count != 1) {
      return mismatch(target, fmt::format("has {} mips in its range; name one with weft::mip", target.range.mip_count));
    }
    if (const Target& first = all_[0]; &target != &first && area(target) != area(first)) {
      const Area own = area(target);
      const Area wanted = area(first);
      return mismatch(target, fmt::format("is {}x{} with {} layers, but '{}' is {}x{} with {} layers", own.size.width,
                                          own.size.height, own.layers, name(first), wanted.size.width,
                                          wanted.size.height, wanted.layers));
    }
    return {};
  }

  /// Brings the colour attachments to the front, then depth, then the resolves.
  Status arrange() {
    const auto move_up = [this](std::size_t index) {
      if (index != drawn_) {
        std::rotate(&all_[drawn_], &all_[index], &all_[index] + 1);
      }
      ++drawn_;
    };
    for (std::size_t index = 0; index < all_.size(); ++index) {
      if (!is_depth(all_[index]) && !resolves(all_[index])) {
        if (drawn_ == limits::color_targets) {
          return mismatch(all_[index],
                          fmt::format("is one more than the {} colour attachments that a pass can have", drawn_));
        }
        move_up(index);
      }
    }
    colors_ = drawn_;
    for (std::size_t index = colors_; index < all_.size(); ++index) {
      if (!resolves(all_[index])) {
        if (drawn_ > colors_) {
          return mismatch(all_[index], fmt::format("is a second depth attachment, after '{}'", name(all_[colors_])));
        }
        move_up(index);
      }
    }
    return {};
  }

  [[nodiscard]] Target* source_of(const Target& resolve) const {
    if (is_depth(resolve)) {
      return drawn_ > colors_ ? &all_[colors_] : nullptr;
    }
    if (const std::uint32_t number = frame_.uses[resolve.use].detail; number != 0) {
      return number <= colors_ ? &all_[number - 1] : nullptr;
    }
    for (Target& color : all_.first(colors_)) {
      if (color.resolve == no_index) {
        return &color;
      }
    }
    return nullptr;
  }

  Status pair_resolve(const Target& resolve) {
    Target* source = source_of(resolve);
    if (source == nullptr || source->resolve != no_index || shape(*source).samples == 1) {
      return mismatch(resolve, "is a resolve target, but the pass has no multisampled attachment left to resolve");
    }
    if (shape(resolve).samples != 1) {
      return mismatch(resolve, "is a resolve target, so it must have one sample");
    }
    if (shape(resolve).format != shape(*source).format) {
      return mismatch(
          resolve, fmt::format("has the format {}, but resolves '{}', which has {}", info(shape(resolve).format).name,
                               name(*source), info(shape(*source).format).name));
    }
    source->resolve = static_cast<std::uint32_t>(&resolve - work_.targets.data());
    // A resolve reads its source as a colour attachment, even if it holds depth.
    for (Touch& touch : work_.touches_of(pass_)) {
      const std::uint32_t layer = work_.cells[touch.cell].first_layer;
      if (touch.resource == source->resource && layer - source->range.first_layer < source->range.layer_count) {
        widen(touch.state, {bit(Access::color_read_write), Stage::color_output});
      }
    }
    return {};
  }

  Workspace& work_;
  const Structure& frame_;
  std::uint32_t pass_;
  std::span<Target> all_;
  std::uint32_t colors_ = 0;
  std::uint32_t drawn_ = 0;
};

/// Whether the targets are valid as they stand: equal mips of equal images, colour before depth, and no resolve.
bool are_plain(const Workspace& work, std::span<const Target> targets) {
  const Target& first = targets.front();
  const ImageShape& wanted = work.frame.resources[first.resource].shape;
  if (wanted.kind == ImageKind::volume || first.range.mip_count != 1 || first.access == Access::resolve_write) {
    return false;
  }
  for (std::size_t index = 1; index < targets.size(); ++index) {
    const ImageShape& shape = work.frame.resources[targets[index].resource].shape;
    if (index == limits::color_targets || targets[index].range != first.range || shape.size != wanted.size ||
        shape.samples != wanted.samples || shape.kind != wanted.kind ||
        targets[index].access == Access::resolve_write || any(bit(targets[index - 1].access), depth_accesses)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Status check_attachments(Workspace& work, std::uint32_t pass) {
  const std::span<Target> targets(work.targets.data() + work.passes[pass].targets.first,
                                  work.passes[pass].targets.count);
  for (std::size_t at = 1; at < targets.size() && any(bit(targets[at - 1].access), depth_accesses) &&
                           any(bit(targets[at].access), color_accesses);
       ++at) {
    std::swap(targets[at - 1], targets[at]);
  }
  return are_plain(work, targets) ? Status{} : AttachmentChecker(work, pass).check();
}

}  // namespace weft::planning
