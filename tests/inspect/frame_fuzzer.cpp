// Gives any bytes to the reader, what it accepts to the writer and the planner, and each plan to the verifier.

#include <cstdio>
#include <cstdlib>

#include "weft/frame_file.hpp"
#include "weft/verify.hpp"

namespace {

void require(bool holds, std::string_view claim, std::string_view input) {
  if (!holds) {
    std::fputs((std::string(claim) + ", for:\n" + std::string(input) + '\n').c_str(), stderr);
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weft;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const Result<FrameFile> file = FrameFile::parse(input, "input");
  if (!file) {
    const std::string& message = file.error().message;
    require(message.starts_with("input:") && message.find('\n') == std::string::npos && message.size() < 4096,
            "the message is not one line with a place: " + message, input);
    return 0;
  }
  const std::string text = file->text();
  const Result<FrameFile> again = FrameFile::parse(text);
  require(again && again->text() == text, "the written file reads differently", input);

  // The size chooses the options, so that the input stays a frame file.
  DeviceModel device;
  device.compute_queue = device.transfer_queue = (size & 4U) != 0;
  const PlanOptions options{.schedule = static_cast<Schedule>(size & 3U), .seed = size, .force_async = true};
  Plan plan;
  if (Planner().plan(file->structure(), device, options, plan)) {
    for (const Violation& violation : verify(file->structure(), device, plan)) {
      require(false, violation.message, input);
    }
    require(plan_json(file->structure(), plan).ends_with("}\n"), "the plan is not an object", input);
  }
  return 0;
}
