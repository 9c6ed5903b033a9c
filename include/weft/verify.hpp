#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weft/plan.hpp"

namespace weft {

/// The ways in which a plan can be unsafe.
enum class ViolationKind : std::uint8_t {
  malformed,          ///< The plan's arrays contradict each other or the frame.
  wrong_contents,     ///< A pass, or the frame's exit, sees other contents than in a serial run.
  unordered_access,   ///< No barrier or semaphore stands between two accesses of which one writes.
  missing_stage,      ///< There is a barrier, but it lacks a stage or an access.
  wrong_layout,       ///< An image is used or moved from a layout that it is not in.
  wrong_owner,        ///< A queue uses an exclusive import that it does not own.
  unordered_alias,    ///< Two resources share bytes without an order between them.
  wrong_placement,    ///< A transient lies outside its heap, in the wrong class, or misaligned.
  missing_usage,      ///< A resource is not created for something that it is used for.
  wrong_final_state,  ///< An import leaves the frame in another state than was asked or promised.
};

/// The kind's name as it is spelled above.
std::string_view to_string(ViolationKind kind);

/// The verifier stops looking once it has found this many.
inline constexpr std::size_t max_violations = 64;

/// One way in which one plan is unsafe.
struct Violation {
  ViolationKind kind{};
  std::uint32_t pass = no_index;
  std::uint32_t resource = no_index;
  /// A sentence that names the passes and the resources.
  std::string message{};
};

/// Replays `plan` over two consecutive frames and lists what is unsafe in it. It shares no logic with the planner.
/// Resources that are `manual` are checked for order alone, since Weft does not place their barriers. A barrier without
/// a resource applies to all memory. `plan` may hold anything; after a `malformed` finding nothing more is checked.
std::vector<Violation> verify(const Structure& frame, DeviceModel& device, const Plan& plan);

}  // namespace weft
