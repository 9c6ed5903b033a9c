#pragma once

#include "raw.hpp"

// Twelve chains of sixteen filters and a pass that gathers their ends, by Weft and by hand. Each filter has a uniform
// value that changes from frame to frame.

namespace weft::bench {

inline constexpr std::uint32_t chain_count = 12;
inline constexpr std::uint32_t chain_length = 16;

class WeftChains {
 public:
  WeftChains(const Gpu& gpu, Extent size);

  /// What a frame may differ in.
  struct Variant {
    std::uint32_t number = 0;  ///< Chooses the uniform values.
    Extent size{};             ///< Of the images in between.
    bool async = false;
    bool shortened = false;  ///< The last chain lacks a filter.
  };

  void declare(Frame& frame, const Variant& variant) const;
  [[nodiscard]] std::vector<std::byte> result(Graph& graph) const;

 private:
  Kernel filter_;
  Kernel gather_;
  LastingImage source_;
  LastingImage result_;
};

/// As an expert would write it: two images for each chain, all in one layout, descriptor sets made once, and one
/// barrier on all memory between two levels.
class RawChains {
 public:
  enum class Order : std::uint8_t { declared, level, no_barriers };

  RawChains(Raw& raw, Extent size);

  /// Makes the images in between anew. Nothing else may have been made through `raw` since the last time.
  void resize(Extent size);
  void set_uniforms(std::uint32_t number) const;
  void record(VkCommandBuffer commands, Order order);
  [[nodiscard]] std::vector<std::byte> result();

 private:
  Raw& raw_;
  Extent size_;
  Extent between_size_;
  RawProgram filter_;
  RawProgram gather_;
  RawBuffer uniforms_;
  RawBuffer staging_;
  std::vector<RawImage> ends_;        ///< The source and the result.
  std::vector<RawImage> unprepared_;  ///< Those that the next frame must give a layout.
  std::vector<VkDescriptorSet> sets_;
  std::size_t lasting_objects_ = 0;
};

/// The layouts of filter.comp.
RawProgram filter_program(Raw& raw);

}  // namespace weft::bench
