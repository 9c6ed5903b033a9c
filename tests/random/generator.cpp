#include <algorithm>
#include <bit>

#include "base/numbers.hpp"
#include "random/trial.hpp"

namespace weft::test {
namespace {

/// Which subresources hold something, at some point of a serial run.
class Written {
 public:
  explicit Written(const Sketch& sketch) : sketch_(sketch) {}

  [[nodiscard]] bool holds(const SketchUse& use) {
    const ResourceFlags flags = sketch_.resources[use.resource].decl.flags;
    const bool valid_on_entry =
        any(flags, ResourceFlags::imported) && !any(flags, ResourceFlags::starts_empty | ResourceFlags::acquired);
    return valid_on_entry || (mask(use) & ~written(use.resource)) == 0;
  }

  void run(const SketchPass& pass) {
    for (const SketchUse& use : pass.uses) {
      written(use.resource) |= writes(use.access) ? mask(use) : 0;
    }
  }

 private:
  std::uint64_t& written(std::uint32_t resource) {
    masks_.resize(sketch_.resources.size());
    return masks_[resource];
  }

  /// Random images have at most eight mips of eight layers.
  [[nodiscard]] std::uint64_t mask(const SketchUse& use) const {
    std::uint64_t bits = 0;
    each_subresource(resolve(use.range, sketch_.resources[use.resource].decl.shape),
                     [&](Range one) { bits |= std::uint64_t{1} << (one.first_mip * 8U + one.first_layer); });
    return bits;
  }

  const Sketch& sketch_;
  std::vector<std::uint64_t> masks_;
};

bool is_storage(Access access) {
  return access == Access::storage_read || access == Access::storage_write || access == Access::storage_write_part ||
         access == Access::storage_read_write;
}

class Generator {
 public:
  Generator(Dice& dice, const Repertoire& repertoire)
      : dice_(dice),
        replayable_(repertoire.replayable),
        scale_(replayable_ ? 1 : dice.pick({1U, 1U, 8U, 128U})),
        import_chance_(dice.pick({10U, 30U, 60U})),
        fresh_chance_(dice.pick({5U, 25U, 60U})),
        async_chance_(dice.pick({0U, 20U, 60U})),
        raster_chance_(dice.pick({10U, 40U, 80U})) {
    const std::uint32_t passes = dice_.percent(2) ? 0 : 1 + dice_.below(repertoire.most_passes);
    while (sketch_.passes.size() < passes) {
      add_pass();
    }
    if (replayable_) {
      add_gathering_pass();
    }
    while (dice_.percent(15)) {
      dice_.percent(50) ? make_buffer() : make_image(any_shape());
    }
    sketch_.shuffle = dice_.percent(35) ? dice_.next() : 0;
  }

  Sketch take() { return std::move(sketch_); }

 private:
  // Resources.

  [[nodiscard]] const ResourceDecl& decl(std::uint32_t resource) const { return sketch_.resources[resource].decl; }
  [[nodiscard]] std::string next_name() const { return "r" + std::to_string(sketch_.resources.size()); }

  Format any_format(bool depth) {
    if (depth) {
      return dice_.pick({Format::d32_float, Format::d32_float, Format::d32_float_s8_uint});
    }
    return dice_.pick({Format::rgba8_unorm, Format::rgba8_unorm, Format::r32_float, Format::rgba16_float});
  }

  /// A shape of this size, perhaps with more mips and layers than asked for.
  ImageShape shape_like(Format format, std::uint32_t width, std::uint32_t layers, std::uint16_t samples) {
    ImageShape shape{.size = {width, width}, .layers = layers, .samples = samples, .format = format};
    if (samples == 1 && dice_.percent(30)) {
      shape.mips = 1 + dice_.below(std::min<std::uint32_t>(4, std::bit_width(width)));
    }
    shape.layers = std::min(shape.layers + (dice_.percent(20) ? 1 + dice_.below(3) : 0), 8U);
    return shape;
  }

  std::uint32_t any_width() { return scale_ * dice_.pick({4U, 8U, 8U, 16U}); }

  ImageShape any_shape() {
    ImageShape shape = shape_like(any_format(false), any_width(), 1, 1);
    if (dice_.percent(8)) {
      shape.kind = ImageKind::cube;
      shape.layers = 6;
    } else if (dice_.percent(8)) {
      shape.kind = ImageKind::volume;
      shape.size.depth = 4;
      shape.layers = 1;
    }
    return shape;
  }

  std::uint32_t make_buffer() {
    const std::uint64_t bytes = std::uint64_t{dice_.pick({64U, 256U, 256U, 1000U, 4096U})} * scale_ * scale_;
    return maybe_import(sketch_.buffer(next_name(), ResourceFlags::none, bytes));
  }

  std::uint32_t make_image(const ImageShape& shape) { return maybe_import(sketch_.image(next_name(), shape)); }

  std::uint32_t maybe_import(std::uint32_t resource) {
    ResourceDecl& made = sketch_.resources[resource].decl;
    if (!dice_.percent(import_chance_)) {
      return resource;
    }
    const auto sometimes = [&](std::uint32_t chance, ResourceFlags flag) {
      made.flags |= dice_.percent(chance) ? flag : ResourceFlags::none;
    };
    made.flags = ResourceFlags::imported;
    const ImageShape plain{.size = made.shape.size, .format = Format::rgba8_unorm};
    if (!replayable_ && made.shape == plain && dice_.percent(40)) {
      made.flags |= ResourceFlags::acquired | ResourceFlags::starts_empty;
      made.exit = Access::present;
      return resource;
    }
    if (!replayable_) {
      sometimes(15, ResourceFlags::starts_empty);
      sometimes(10, ResourceFlags::discarded);
      sometimes(35, ResourceFlags::exclusive);
      sometimes(8, ResourceFlags::manual);
    }
    if (!any(made.flags, ResourceFlags::manual) && dice_.percent(30)) {
      choose_exit(made);
    }
    return resource;
  }

  void choose_exit(ResourceDecl& made) {
    if (made.kind == ResourceKind::buffer) {
      made.exit = dice_.pick({Access::host_read, Access::uniform, Access::vertex, Access::indirect, Access::copy_src,
                              Access::copy_dst, Access::storage_read_write});
    } else if (info(made.shape.format).depth) {
      made.exit = dice_.pick({Access::sampled, Access::depth_read, Access::depth_read_write});
    } else if (made.shape.samples > 1 || made.shape.kind == ImageKind::volume) {
      made.exit = Access::sampled;
    } else {
      made.exit = dice_.pick({Access::sampled, Access::storage_read, Access::color_read_write, Access::copy_src,
                              Access::copy_dst, Access::storage_write});
    }
    if (made.exit == Access::sampled || made.exit == Access::uniform || is_storage(made.exit)) {
      made.exit_stages = dice_.pick({Stage::none, Stage::fragment, Stage::compute, Stage::vertex | Stage::compute});
    }
  }

  /// Recent resources are likelier, which gives short lifetimes that can share memory.
  std::uint32_t any_resource() {
    const std::uint32_t count = count_of(sketch_.resources);
    return count - 1 - dice_.below(dice_.percent(65) ? std::min(count, 4U) : count);
  }

  Range any_range(const ImageShape& shape) {
    Range range;
    if (dice_.percent(50)) {
      const std::uint32_t first = dice_.below(shape.mips);
      range = range.mips(first, dice_.below(shape.mips - first + 1));
    }
    if (dice_.percent(50)) {
      const std::uint32_t first = dice_.below(shape.layers);
      range = range.layers(first, dice_.below(shape.layers - first + 1));
    }
    return range;
  }

  // Uses.

  /// Whether one pass may have both uses of the same subresource.
  [[nodiscard]] bool compatible(const SketchUse& a, const SketchUse& b) const {
    if (decl(a.resource).kind == ResourceKind::buffer && !writes(a.access) && !writes(b.access)) {
      return true;
    }
    const auto read_only = [](Access access) { return access == Access::sampled || access == Access::depth_read; };
    if (is_storage(a.access) && is_storage(b.access)) {
      return !replayable_ || (!writes(a.access) && !writes(b.access));
    }
    return (read_only(a.access) && read_only(b.access)) || (a.access == b.access && a.access == Access::copy_src);
  }

  bool add(const SketchUse& use) {
    const ImageShape& shape = decl(use.resource).shape;
    const auto clashes = [&](const SketchUse& other) {
      return other.resource == use.resource && overlap(resolve(use.range, shape), resolve(other.range, shape)) &&
             !compatible(use, other);
    };
    if ((reads(use.access) && !written_.holds(use)) || std::ranges::any_of(pass_.uses, clashes)) {
      return false;
    }
    pass_.uses.push_back(use);
    return true;
  }

  Access access_for(const ResourceDecl& resource, bool write) {
    const bool image = resource.kind == ResourceKind::image;
    const bool only_sampled = image && (resource.shape.samples > 1 || info(resource.shape.format).depth);
    if (pass_.kind == PassKind::copy) {
      if (only_sampled && (replayable_ || resource.shape.samples > 1)) {
        return Access::none;
      }
      return write ? dice_.pick({Access::copy_dst, Access::copy_dst, Access::copy_dst_part}) : Access::copy_src;
    }
    if (write) {
      return only_sampled ? Access::none
                          : dice_.pick({Access::storage_write, Access::storage_write, Access::storage_write_part,
                                        Access::storage_read_write, Access::storage_read_write});
    }
    if (image) {
      return only_sampled || dice_.percent(70) ? Access::sampled : Access::storage_read;
    }
    if (pass_.kind == PassKind::raster && dice_.percent(35)) {
      return dice_.pick({Access::vertex, Access::index});
    }
    return dice_.pick({Access::storage_read, Access::storage_read, Access::uniform, Access::indirect});
  }

  void add_plain_use(bool write) {
    for (int attempt = 0; attempt < 4; ++attempt) {
      const bool fresh = sketch_.resources.empty() || dice_.percent(write ? fresh_chance_ : 3);
      const std::uint32_t resource =
          fresh ? (dice_.percent(40) ? make_buffer() : make_image(any_shape())) : any_resource();
      SketchUse use{resource, access_for(decl(resource), write), any_range(decl(resource).shape)};
      const bool by_shaders = use.access == Access::sampled || use.access == Access::uniform || is_storage(use.access);
      if (by_shaders && pass_.kind == PassKind::raster) {
        use.detail = static_cast<std::uint8_t>(dice_.pick({Stage::none, Stage::fragment, Stage::vertex}));
      }
      if (replayable_ && write && use.detail == static_cast<std::uint8_t>(Stage::vertex)) {
        use.detail = 0;
      }
      if (use.access != Access::none && add(use)) {
        return;
      }
    }
  }

  // Attachments.

  /// What the attachments of one pass have in common.
  struct Area {
    std::uint32_t width;
    std::uint32_t layers;
    std::uint16_t samples;
  };

  /// A part of an image that fits `area`, and has `format` or, unless `exact`, one like it.
  SketchUse find_target(Area area, Format format, bool exact) {
    for (int attempt = 0; attempt < 8 && !sketch_.resources.empty() && !dice_.percent(fresh_chance_ / 2); ++attempt) {
      const std::uint32_t resource = any_resource();
      const ImageShape& shape = decl(resource).shape;
      const std::uint32_t level = std::bit_width(shape.size.width) - std::bit_width(area.width);
      const bool like = exact ? shape.format == format : info(shape.format).depth == info(format).depth;
      if (decl(resource).kind == ResourceKind::image && like && shape.kind != ImageKind::volume && level < shape.mips &&
          shape.samples == area.samples && shape.layers >= area.layers) {
        return {resource, Access::none, mip(level).layers(dice_.below(shape.layers - area.layers + 1), area.layers)};
      }
    }
    const std::uint32_t resource = make_image(shape_like(format, area.width, area.layers, area.samples));
    return {resource, Access::none, mip(0).layers(0, area.layers)};
  }

  void choose_targets() {
    area_ = {any_width(), dice_.percent(10) ? 2U : 1U, static_cast<std::uint16_t>(dice_.percent(25) ? 4 : 1)};
    targets_.clear();
    for (std::uint32_t colors = dice_.pick({0U, 1U, 1U, 1U, 2U, 3U}); colors > 0; --colors) {
      targets_.push_back(find_target(area_, any_format(false), false));
    }
    if (dice_.percent(targets_.empty() ? 85 : 45)) {
      const SketchUse depth = find_target(area_, any_format(true), false);
      targets_.insert(targets_.begin() + dice_.below(targets_.size() + 1), depth);
    }
  }

  bool add_attachment(SketchUse use, bool depth) {
    if (dice_.percent(60)) {
      use.access = depth ? dice_.pick({Access::depth_read, Access::depth_read_write}) : Access::color_read_write;
      if (add(use)) {
        return true;
      }
    }
    use.access = depth ? Access::depth_write : Access::color_write;
    use.detail = dice_.percent(50) ? UseDecl::cleared : 0;
    return add(use);
  }

  /// Passes often draw to the attachments of the one before, so that they can share a scope.
  void add_attachments() {
    if (targets_.empty() || dice_.percent(55)) {
      choose_targets();
    }
    std::uint32_t colors = 0;
    std::uint32_t resolved = 0;
    for (const SketchUse& target : targets_) {
      const Format format = decl(target.resource).shape.format;
      const bool depth = info(format).depth;
      if (!add_attachment(target, depth)) {
        continue;
      }
      colors += depth ? 0 : 1;
      if (area_.samples > 1 && dice_.percent(45)) {
        SketchUse single = find_target({area_.width, area_.layers, 1}, format, true);
        single.access = Access::resolve_write;
        single.detail = depth || (resolved + 1 == colors && dice_.percent(50)) ? 0 : static_cast<std::uint8_t>(colors);
        resolved += add(single) && !depth ? 1 : 0;
      }
    }
  }

  void add_pass() {
    pass_ = {.name = "p" + std::to_string(sketch_.passes.size())};
    pass_.kind =
        dice_.percent(raster_chance_) ? PassKind::raster : (dice_.percent(75) ? PassKind::compute : PassKind::copy);
    pass_.flags |= dice_.percent(async_chance_) ? PassFlags::async : PassFlags::none;
    pass_.flags |= dice_.percent(20) ? PassFlags::side_effect : PassFlags::none;
    pass_.parts = dice_.percent(5) ? 3 : 1;
    if (pass_.kind == PassKind::raster) {
      add_attachments();
      pass_.kind = replayable_ && pass_.uses.empty() ? PassKind::compute : pass_.kind;
    }
    for (std::uint32_t count = dice_.below(4); count > 0; --count) {
      add_plain_use(false);
    }
    for (std::uint32_t count = pass_.uses.empty() || pass_.kind != PassKind::raster ? dice_.pick({1U, 1U, 1U, 2U, 3U})
                                                                                    : dice_.percent(15);
         count > 0; --count) {
      add_plain_use(true);
    }
    written_.run(pass_);
    sketch_.passes.push_back(std::move(pass_));
  }

  /// A checksum sees only what reaches an import.
  void add_gathering_pass() {
    pass_ = {.name = "gather"};
    for (int count = 0; count < 4; ++count) {
      add_plain_use(false);
    }
    add({sketch_.buffer("gathered", ResourceFlags::imported), Access::storage_read_write});
    sketch_.passes.push_back(std::move(pass_));
  }

  Dice& dice_;
  bool replayable_;
  // Each frame has a character of its own.
  std::uint32_t scale_;
  std::uint32_t import_chance_;
  std::uint32_t fresh_chance_;
  std::uint32_t async_chance_;
  std::uint32_t raster_chance_;
  Sketch sketch_;
  Written written_{sketch_};
  SketchPass pass_;
  Area area_{};
  std::vector<SketchUse> targets_;
};

FussyDevice random_device(Dice& dice) {
  FussyDevice device;
  device.compute_queue = dice.percent(65);
  device.transfer_queue = dice.percent(55);
  device.ownership_transfers = dice.percent(80);
  device.placed_memory = dice.percent(80);
  device.memoryless_attachments = dice.percent(30);
  if (dice.percent(20)) {
    device.max_heap_bytes = std::uint64_t{1} << (10 + dice.below(16));
  }
  device.image_alignment = dice.pick({256U, 1024U, 65536U});
  device.heap_classes = 1 + dice.below(3);
  device.shared_image_states = dice.percent(70);
  return device;
}

}  // namespace

Footprint FussyDevice::footprint(const ResourceDecl& resource, Usage usage, bool shared) {
  if (resource.kind == ResourceKind::buffer) {
    return {align_up<std::uint64_t>(resource.bytes, 16), any(usage, Usage::uniform) ? 256U : 16U, 0};
  }
  const bool attachment = any(usage, Usage::color | Usage::depth);
  const std::uint64_t metadata = attachment && !shared ? 512 : 0;
  const std::uint32_t heap_class = any(usage, Usage::memoryless) ? 7 : std::min(attachment ? 2U : 1U, heap_classes - 1);
  return {packed_bytes(resource.shape) + metadata, image_alignment * (resource.shape.samples > 1 ? 4 : 1), heap_class};
}

Sketch random_sketch(Dice& dice, const Repertoire& repertoire) { return Generator(dice, repertoire).take(); }

PlanOptions random_options(Dice& dice) {
  PlanOptions options;
  options.schedule = dice.pick({Schedule::fast, Schedule::fast, Schedule::small, Schedule::declared, Schedule::random});
  options.budget = dice.pick({PlanOptions::automatic_budget, PlanOptions::no_budget, std::uint64_t{0},
                              std::uint64_t{1} << (10 + dice.below(18))});
  options.seed = dice.below(1000);
  options.cull = dice.percent(75);
  options.alias = dice.percent(90);
  options.async = dice.percent(90);
  options.force_async = dice.percent(75);
  options.full_barriers = dice.percent(6);
  options.extra_usage = dice.percent(8) ? Usage::copy_dst : Usage::none;
  return options;
}

Trial random_trial(std::uint64_t seed, const Repertoire& repertoire) {
  Dice dice(Dice(seed).next());
  return {random_sketch(dice, repertoire), random_options(dice), random_device(dice)};
}

void drop_reads_of_nothing(Sketch& sketch) {
  Written written(sketch);
  for (SketchPass& pass : sketch.passes) {
    if (std::ranges::any_of(pass.uses,
                            [&](const SketchUse& use) { return reads(use.access) && !written.holds(use); })) {
      pass.uses.clear();
    }
    written.run(pass);
  }
}

}  // namespace weft::test
