#pragma once

#include <cstdint>
#include <source_location>
#include <string>
#include <string_view>
#include <tl/expected.hpp>

namespace weft {

/// What went wrong. Names and numbers never change; docs/errors.md explains each.
enum class ErrorCode : std::uint16_t {
  // A frame's structure.
  cycle = 100,
  invalid_handle = 101,
  read_of_nothing = 102,
  range_out_of_bounds = 103,
  attachment_mismatch = 104,
  written_twice = 105,
  conflicting_uses = 106,
  invalid_access = 107,
  invalid_resource = 108,
  unfulfilled_placeholder = 109,
  final_version_overwritten = 110,
  limit_exceeded = 111,
  // Bindings and commands.
  unknown_slot = 200,
  unbound_slot = 201,
  slot_mismatch = 202,
  undeclared_resource = 203,
  invalid_command = 204,
  callback_failed = 205,
  invalid_call = 206,
  // Shaders and pipelines.
  shader_not_found = 300,
  shader_compilation = 301,
  invalid_spirv = 302,
  pipeline_mismatch = 303,
  // The device.
  no_device = 400,
  unsupported = 401,
  out_of_memory = 402,
  device_lost = 403,
  surface_lost = 404,
  driver_error = 405,
  // Files and checks.
  file_error = 500,
  invalid_frame_file = 501,
  unsafe_plan = 502,
};

/// The code's name as it is spelled above.
std::string_view to_string(ErrorCode code);

/// A failure, with everything needed to find its cause.
struct Error {
  ErrorCode code{};
  /// One sentence that names the pass and the resource, where there are any.
  std::string message{};
  /// The pass and the resource at fault, or empty.
  std::string pass{};
  std::string resource{};
  /// The user's line at fault, and a second line that is involved. Line 0 means none.
  std::source_location where{};
  std::source_location other{};

  /// `file:line: error[code]: message`, then the other line if there is one.
  [[nodiscard]] std::string text() const;
};

/// A value or the reason why there is none.
template <class T>
using Result = tl::expected<T, Error>;

/// Success, or the reason for a failure.
using Status = Result<void>;

}  // namespace weft
