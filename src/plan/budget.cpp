#include "plan/phases.hpp"

// Passes take their turn in `order`, and each takes the earliest step from which its new resources fit for good: a
// resource counts as live to the end of time until its last user has a step. So no choice can block a later pass,
// which at worst opens a new step and finds there exactly what a serial run would.

namespace weft::planning {
namespace {

/// How many steps each pass pays for looking at. It keeps the whole schedule linear.
constexpr std::int64_t looks_per_pass = 32;

/// The live bytes at each step.
class Load {
 public:
  Load(std::span<std::uint64_t> changes, std::uint64_t limit) : changes_(changes), limit_(limit) {}

  /// Makes `bytes` live from the earliest step where they fit, at or after `step`, and gives that step.
  std::uint32_t open(std::uint64_t bytes, std::uint32_t step) {
    if (highest_ + bytes > limit_) {
      raise_floor(bytes);
    }
    step = std::max(step, floor_);
    changes_[step] += bytes;
    open_ += bytes;
    highest_ += bytes;
    return step;
  }

  void close(std::uint64_t bytes, std::uint32_t last_step) {
    changes_[last_step + 1] -= bytes;
    open_ -= bytes;
  }

  void note_pass(std::uint32_t step) {
    end_ = std::max(end_, step + 1);
    looks_ += looks_per_pass;
  }

  [[nodiscard]] std::uint32_t end() const { return end_; }

 private:
  /// Moves the floor past every step that has no room for `bytes`, and makes `highest_` exact.
  void raise_floor(std::uint64_t bytes) {
    const auto affordable = static_cast<std::uint32_t>(std::min<std::int64_t>(looks_, end_ - floor_));
    std::uint64_t live = highest_ = open_;
    std::uint32_t step = end_;
    for (; step > end_ - affordable; --step) {
      live -= changes_[step];
      if (live + bytes > limit_) {
        break;
      }
      highest_ = std::max(highest_, live);
    }
    looks_ -= end_ - step;
    floor_ = step;
  }

  /// At each step, the difference from the one before, modulo 2^64.
  std::span<std::uint64_t> changes_;
  std::uint64_t limit_;
  /// The bytes that are live after the last step.
  std::uint64_t open_ = 0;
  /// No resource begins before `floor_`, and no step from there on has more than `highest_`.
  std::uint32_t floor_ = 0;
  std::uint64_t highest_ = 0;
  std::uint32_t end_ = 0;
  std::int64_t looks_ = 0;
};

}  // namespace

void step_within(Workspace& work, ScheduleScratch& scratch, std::uint64_t bytes) {
  using Account = ScheduleScratch::Account;
  Load load(filled(scratch.live, work.order.size() + 1, 0), bytes);
  const std::span<Account> accounts = room(scratch.accounts, work.resources.size());
  for (std::size_t index = 0; index < accounts.size(); ++index) {
    accounts[index] = {.touches_left = work.resources[index].touches};
  }
  const std::span<std::uint32_t> step_of = work.step_of;
  for (const std::uint32_t pass : work.order) {
    std::uint32_t step = 0;
    for (const PassGraph::Edge& edge : work.graph.into(pass)) {
      step = std::max(step, step_of[edge.from] + edge.gap);
    }
    const Touches touches = work.touches_of(pass);
    std::uint64_t opened = 0;
    for (const Touch& touch : touches) {
      if (any(touch.effect, Effect::opens)) {
        Account& account = accounts[touch.resource];
        if (account.opener == no_index) {
          account.opener = pass;
          opened += work.bytes[touch.resource];
        } else if (account.opener != pass) {
          step = std::max(step, step_of[account.opener]);
        }
      }
    }
    if (opened != 0) {
      step = load.open(opened, step);
    }
    step_of[pass] = step;
    load.note_pass(step);
    for (const Touch& touch : touches) {
      Account& account = accounts[touch.resource];
      account.last_step = std::max(account.last_step, step);
      if (--account.touches_left == 0) {
        load.close(work.bytes[touch.resource], account.last_step);
      }
    }
  }
  use_one_queue(work, load.end());
}

}  // namespace weft::planning
