#pragma once

#include <vector>

#include "inspect/plain_frame.hpp"
#include "inspect/replay_work.hpp"

// The bodies of a replay's copy passes. Copies cannot compute, so each target becomes a patchwork: a piece of each
// source that can be copied to it, and between them pieces of a fixed pattern, from a place that the seed chooses.

namespace weft::inspect {

/// The words of the buffer that holds the pattern.
std::vector<std::uint32_t> pattern_words();

/// One copy or clear. It names resources by their uses.
struct CopyCall {
  enum class Kind : std::uint8_t {
    buffers,
    images,
    buffer_to_image,
    image_to_buffer,
    clear_buffer,
    clear_color,
    clear_depth
  };
  static constexpr std::uint32_t pattern = no_index;

  Kind kind = Kind::buffers;
  std::uint32_t source = pattern;
  std::uint32_t target = 0;
  Region from{};
  Region to{};
  BufferCopy bytes{};
  std::uint32_t value = 0;

  void record(Commands& commands, const PlainFrame& frame, const StaticBuffer& pattern_buffer) const;
};

/// The calls of a copy pass. An error's message follows the name of the pass.
Result<std::vector<CopyCall>> copies_for(PassWork& work, std::uint32_t row_alignment);

}  // namespace weft::inspect
