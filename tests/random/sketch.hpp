#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/structure.hpp"

// Frames for tests, written as a serial program: each pass sees what the passes before it left.

namespace weft::test {

/// SplitMix64. The standard's distributions differ between libraries, and a seed must mean one frame everywhere.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }
  std::uint32_t below(std::size_t count) { return static_cast<std::uint32_t>(next() % count); }
  bool percent(std::uint32_t chance) { return below(100) < chance; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::uint64_t state_;
};

struct SketchUse {
  std::uint32_t resource = 0;
  Access access = Access::none;
  Range range{};
  std::uint8_t detail = 0;
};

struct SketchPass {
  std::string name;
  PassKind kind = PassKind::compute;
  std::vector<SketchUse> uses{};
  PassFlags flags = PassFlags::none;
  std::uint16_t parts = 1;
};

struct SketchResource {
  std::string name;
  ResourceDecl decl{};
};

/// Resources and passes without versions, so that any of them can be taken out.
struct Sketch {
  std::vector<SketchResource> resources;
  std::vector<SketchPass> passes;
  /// If not 0, the passes are declared in an order drawn from it, with placeholders for what comes later.
  std::uint64_t shuffle = 0;

  /// Each of these gives the index of what it adds.
  std::uint32_t image(std::string name, const ImageShape& shape, ResourceFlags flags = ResourceFlags::none);
  std::uint32_t buffer(std::string name, ResourceFlags flags = ResourceFlags::none, std::uint64_t bytes = 256);
  std::uint32_t pass(std::string name, PassKind kind, std::vector<SketchUse> uses, PassFlags flags = PassFlags::none);
};

/// The arrays of a `Structure` for a sketch. Its resources keep their indices, and so do its passes unless shuffled.
class Declared {
 public:
  explicit Declared(Sketch sketch);
  Declared(const Declared&) = delete;
  Declared(Declared&&) = default;
  Declared& operator=(const Declared&) = delete;
  Declared& operator=(Declared&&) = default;
  ~Declared() = default;

  [[nodiscard]] Structure structure() const { return {resources_, passes_, uses_, resource_labels_, pass_labels_, {}}; }

 private:
  Version placeholder_for(Version version, Dice& dice);

  Sketch sketch_;  ///< It holds the labels' text.
  std::vector<ResourceDecl> resources_;
  std::vector<PassDecl> passes_;
  std::vector<UseDecl> uses_;
  std::vector<Label> resource_labels_;
  std::vector<Label> pass_labels_;
};

/// Whether two ranges with their counts spelled out share a subresource.
constexpr bool overlap(Range a, Range b) {
  return a.first_mip < b.first_mip + b.mip_count && b.first_mip < a.first_mip + a.mip_count &&
         a.first_layer < b.first_layer + b.layer_count && b.first_layer < a.first_layer + a.layer_count;
}

/// Calls `visit` with each subresource of a range whose counts are spelled out, as a range of its own.
template <class Visit>
void each_subresource(Range range, const Visit& visit) {
  for (std::uint32_t level = 0; level < range.mip_count; ++level) {
    for (std::uint32_t index = 0; index < range.layer_count; ++index) {
      visit(mip(range.first_mip + level).layers(range.first_layer + index));
    }
  }
}

}  // namespace weft::test
