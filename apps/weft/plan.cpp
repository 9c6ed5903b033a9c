#include "base/failure.hpp"
#include "command.hpp"
#include "table.hpp"

namespace weft::cli {
namespace {

class PlanCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    planner_.declare(arguments);
    arguments.flag("--json", json_, "Print one JSON object");
  }

  Result<Exit> run(const FrameFile& file) override {
    WEFT_TRY_SET(const Plan plan, planner_.plan(file.structure()));
    print(json_ ? plan_json(file.structure(), plan) : plan_tables(file.structure(), plan));
    return Exit::success;
  }

 private:
  OfflinePlanner planner_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> plan_command() { return std::make_unique<PlanCommand>(); }

}  // namespace weft::cli
