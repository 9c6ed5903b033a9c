#include "weft/verify.hpp"

#include "base/failure.hpp"
#include "command.hpp"
#include "inspect/text.hpp"
#include "table.hpp"

namespace weft::cli {
namespace {

class VerifyCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    planner_.declare(arguments);
    arguments.flag("--json", json_, "Print one JSON object");
  }

  Result<Exit> run(const FrameFile& file) override {
    WEFT_TRY_SET(const Plan plan, planner_.plan(file.structure()));
    DeviceModel device = planner_.device();
    std::vector<std::string> messages;
    for (Violation& violation : verify(file.structure(), device, plan)) {
      messages.push_back(std::move(violation.message));
    }
    if (json_) {
      print(fmt::format("{{\"safe\": {}, \"violations\": {}}}\n", messages.empty(), inspect::json_list(messages)));
    } else {
      for (const std::string& message : messages) {
        print(printable(message) + '\n');
      }
      print(fmt::format("{}: {} violations in {} passes, {} barriers and {} MiB of transients\n",
                        messages.empty() ? "safe" : "unsafe", messages.size(), plan.passes.size(), plan.barriers.size(),
                        mib(plan.transient_bytes())));
    }
    return messages.empty() ? Exit::success : Exit::check_failed;
  }

 private:
  OfflinePlanner planner_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> verify_command() { return std::make_unique<VerifyCommand>(); }

}  // namespace weft::cli
