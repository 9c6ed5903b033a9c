#include "webgpu/api.hpp"

#include <cctype>
#include <sstream>
#include <utility>

namespace weft::webgpu {
namespace {

/// Null whenever no call of Weft's is under way on this thread.
thread_local Catcher* innermost = nullptr;

/// wgpu's messages are lists of causes under a heading, with drawings of source text that SPIR-V does not have.
std::string on_one_line(std::string_view message) {
  std::istringstream lines{std::string(message)};
  std::string result;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    const bool is_cause =
        std::isalpha(static_cast<unsigned char>(line[0])) != 0 && line != "Validation Error" && line != "Caused by:";
    result += is_cause ? (result.empty() ? "" : ": ") + line : "";
  }
  return result;
}

}  // namespace

Catcher::Catcher(ErrorCode invalid) : invalid_(invalid), outer_(std::exchange(innermost, this)) {}

Catcher::~Catcher() { innermost = outer_; }

bool Catcher::raise(std::optional<ErrorCode> code, std::string_view message) {
  if (innermost != nullptr && (!innermost->error_ || code == ErrorCode::device_lost)) {
    innermost->error_ = make_error(code.value_or(innermost->invalid_), "WebGPU: {}", on_one_line(message));
  }
  return innermost != nullptr;
}

bool claim_error(WGPUErrorType type, WGPUStringView message) {
  const std::string_view text = text_of(message);
  // wgpu-native passes most losses and failed allocations off as errors of validation.
  if (text.find("device is lost") != std::string_view::npos) {
    return claim_loss(message);
  }
  if (type == WGPUErrorType_OutOfMemory || text.find("Not enough memory left") != std::string_view::npos) {
    return Catcher::raise(ErrorCode::out_of_memory, text);
  }
  return Catcher::raise(type == WGPUErrorType_Validation ? std::nullopt : std::optional(ErrorCode::driver_error), text);
}

bool claim_loss(WGPUStringView message) { return Catcher::raise(ErrorCode::device_lost, text_of(message)); }

}  // namespace weft::webgpu
