#include "random/sketch.hpp"

#include <numeric>
#include <utility>

#include "base/numbers.hpp"

namespace weft::test {
namespace {

Label label_of(const std::string& name) { return {name.c_str(), count_of(name)}; }

/// Each pass's uses, with the versions of a serial run. A pass reads what it began with.
std::vector<std::vector<UseDecl>> number_versions(const Sketch& sketch) {
  std::vector<std::uint32_t> latest(sketch.resources.size());
  std::vector<std::vector<UseDecl>> passes;
  for (const SketchPass& pass : sketch.passes) {
    std::vector<UseDecl>& uses = passes.emplace_back();
    for (const SketchUse& use : pass.uses) {
      uses.push_back({Version::of(use.resource, latest[use.resource]), use.range, use.access, use.detail});
    }
    for (UseDecl& use : uses) {
      if (writes(use.access)) {
        use.version = Version::of(use.version.resource(), latest[use.version.resource()]++);
      }
    }
  }
  return passes;
}

}  // namespace

std::uint32_t Sketch::image(std::string name, const ImageShape& shape, ResourceFlags flags) {
  resources.push_back({std::move(name), {.shape = shape, .flags = flags}});
  return count_of(resources) - 1;
}

std::uint32_t Sketch::buffer(std::string name, ResourceFlags flags, std::uint64_t bytes) {
  resources.push_back({std::move(name), {.bytes = bytes, .kind = ResourceKind::buffer, .flags = flags}});
  return count_of(resources) - 1;
}

std::uint32_t Sketch::pass(std::string name, PassKind kind, std::vector<SketchUse> uses, PassFlags flags) {
  passes.push_back({std::move(name), kind, std::move(uses), flags});
  return count_of(passes) - 1;
}

Declared::Declared(Sketch sketch) : sketch_(std::move(sketch)) {
  for (const SketchResource& resource : sketch_.resources) {
    resources_.push_back(resource.decl);
    resource_labels_.push_back(label_of(resource.name));
  }
  Dice dice(sketch_.shuffle);
  std::vector<std::uint32_t> order(sketch_.passes.size());
  std::iota(order.begin(), order.end(), 0U);
  for (std::size_t at = 1; sketch_.shuffle != 0 && at < order.size(); ++at) {
    std::swap(order[at], order[dice.percent(50) ? at : dice.below(at)]);
  }
  const std::vector<std::vector<UseDecl>> versioned = number_versions(sketch_);
  // The versions up to this one have handles by now.
  std::vector<std::uint32_t> declared(resources_.size());
  for (const std::uint32_t index : order) {
    for (UseDecl use : versioned[index]) {
      std::uint32_t& known = declared[use.version.resource()];
      if (use.version.number() > known) {
        use.version = placeholder_for(use.version, dice);
      } else if (writes(use.access) && use.version.number() == known) {
        ++known;
      }
      uses_.push_back(use);
    }
    const SketchPass& pass = sketch_.passes[index];
    passes_.push_back({count_of(uses_), pass.kind, pass.flags, pass.parts});
    pass_labels_.push_back(label_of(pass.name));
  }
}

Version Declared::placeholder_for(Version version, Dice& dice) {
  do {
    const ResourceDecl actual = resources_[version.resource()];
    resources_.push_back({.shape = actual.shape,
                          .bytes = actual.bytes,
                          .target = version,
                          .kind = actual.kind,
                          .flags = ResourceFlags::placeholder});
    resource_labels_.push_back({"later", 5});
    version = Version::of(count_of(resources_) - 1, 0);
  } while (dice.percent(20));
  return version;
}

}  // namespace weft::test
