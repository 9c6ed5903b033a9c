#pragma once

#include <span>
#include <vector>

#include "weft/verify.hpp"

// Verifying a plan as a graph runs it: on real objects, and after other work.

namespace weft::verifier {

/// The native object of a transient.
struct Object {
  /// Transients with the same one are one object, which keeps its layout while nothing else has had its bytes.
  const void* identity = nullptr;
  /// Shaders sample it in `Layout::storage`.
  bool storage_only = false;
};

/// Work that a graph adds ahead of a step's barriers: a barrier call, clears of whole transients, and another call.
struct Fill {
  std::vector<Barrier> before{};
  std::vector<std::uint32_t> cleared{};
  std::vector<Barrier> after{};
};

/// What a plan's first frame finds. With the defaults, that is what the plan assumes.
struct Setting {
  /// For each resource, or none.
  std::span<const Object> objects{};
  /// For each of `Plan::imports` the state that it is really in, or none.
  std::span<const SyncState> imports{};
  /// Whether any work on the graphics queue may still be using the heaps.
  bool heaps_busy = false;
  /// One barrier call on that queue, ahead of the frame.
  std::span<const Barrier> prologue{};
  /// For each step, or none. These run in every frame.
  std::span<const Fill> fills{};
};

/// Like `weft::verify`, with the first of the two frames in this setting.
std::vector<Violation> verify_in(const Setting& setting, const Structure& frame, DeviceModel& device, const Plan& plan);

}  // namespace weft::verifier
