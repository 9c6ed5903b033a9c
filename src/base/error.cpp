#include "weft/error.hpp"

#include <fmt/core.h>

namespace weft {

std::string_view to_string(ErrorCode code) {
  switch (code) {
    case ErrorCode::cycle: return "cycle";
    case ErrorCode::invalid_handle: return "invalid_handle";
    case ErrorCode::read_of_nothing: return "read_of_nothing";
    case ErrorCode::range_out_of_bounds: return "range_out_of_bounds";
    case ErrorCode::attachment_mismatch: return "attachment_mismatch";
    case ErrorCode::written_twice: return "written_twice";
    case ErrorCode::conflicting_uses: return "conflicting_uses";
    case ErrorCode::invalid_access: return "invalid_access";
    case ErrorCode::invalid_resource: return "invalid_resource";
    case ErrorCode::unfulfilled_placeholder: return "unfulfilled_placeholder";
    case ErrorCode::final_version_overwritten: return "final_version_overwritten";
    case ErrorCode::limit_exceeded: return "limit_exceeded";
    case ErrorCode::unknown_slot: return "unknown_slot";
    case ErrorCode::unbound_slot: return "unbound_slot";
    case ErrorCode::slot_mismatch: return "slot_mismatch";
    case ErrorCode::undeclared_resource: return "undeclared_resource";
    case ErrorCode::invalid_command: return "invalid_command";
    case ErrorCode::callback_failed: return "callback_failed";
    case ErrorCode::invalid_call: return "invalid_call";
    case ErrorCode::shader_not_found: return "shader_not_found";
    case ErrorCode::shader_compilation: return "shader_compilation";
    case ErrorCode::invalid_spirv: return "invalid_spirv";
    case ErrorCode::pipeline_mismatch: return "pipeline_mismatch";
    case ErrorCode::no_device: return "no_device";
    case ErrorCode::unsupported: return "unsupported";
    case ErrorCode::out_of_memory: return "out_of_memory";
    case ErrorCode::device_lost: return "device_lost";
    case ErrorCode::surface_lost: return "surface_lost";
    case ErrorCode::driver_error: return "driver_error";
    case ErrorCode::file_error: return "file_error";
    case ErrorCode::invalid_frame_file: return "invalid_frame_file";
    case ErrorCode::unsafe_plan: return "unsafe_plan";
  }
  return "unknown";
}

std::string Error::text() const {
  std::string text = fmt::format("error[{}]: {}", to_string(code), message);
  if (where.line() != 0) {
    text = fmt::format("{}:{}: {}", where.file_name(), where.line(), text);
  }
  const bool repeats = other.line() == where.line() && std::string_view(other.file_name()) == where.file_name();
  if (other.line() != 0 && !repeats) {
    text += fmt::format("\n{}:{}: note: this line is involved", other.file_name(), other.line());
  }
  return text;
}

}  // namespace weft
