#include "command.hpp"

#include <cstdio>

#include "base/failure.hpp"

namespace weft::cli {

void PlanArguments::declare(Arguments& arguments) {
  arguments.choice("--schedule", schedule_, {"fast", "small", "declared", "random"},
                   "What the order of passes aims for");
  arguments.budget("--budget", budget_,
                   "The transient memory that fast may spend; by default 256 MiB more than declared");
  arguments.number("--seed", seed_, 0, "Chooses the random schedule's order");
  arguments.flag("--no-cull", no_cull_, "Keep passes whose results nothing needs");
  arguments.flag("--no-alias", no_alias_, "Give each transient memory of its own");
  arguments.flag("--force-async", force_async_, "Send async passes to a second queue even where it does not pay");
}

PlanOptions PlanArguments::options() const {
  return {.schedule = static_cast<Schedule>(schedule_),
          .budget = budget_,
          .seed = seed_,
          .cull = !no_cull_,
          .alias = !no_alias_,
          .force_async = force_async_};
}

void OfflinePlanner::declare(Arguments& arguments) {
  arguments_.declare(arguments);
  arguments.flag("--queues", queues_, "Plan for a device that has a compute queue and a transfer queue");
}

DeviceModel OfflinePlanner::device() const {
  DeviceModel device;
  device.compute_queue = device.transfer_queue = queues_;
  return device;
}

Result<Plan> OfflinePlanner::plan(const Structure& frame) const {
  DeviceModel model = device();
  Plan plan;
  WEFT_TRY(Planner().plan(frame, model, arguments_.options(), plan));
  return plan;
}

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

}  // namespace weft::cli
