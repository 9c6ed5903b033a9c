#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "weft/frame_file.hpp"

// What the commands of `weft` are made of. A new one is a file with a `Command`, a line below, and one in main.cpp.

namespace CLI {
class App;
}

namespace weft::cli {

/// The program's exit status.
enum class Exit : std::uint8_t {
  success = 0,
  failure = 1,       ///< A bad file or frame, or trouble with the device.
  usage = 2,         ///< A wrong command line.
  check_failed = 3,  ///< An unsafe plan, or a validation message.
};

/// Takes a command's arguments, and fills their variables before it runs. A variable's value is the default.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(&app) {}

  /// A name without dashes is positional, and required unless it is `optional`.
  void text(const std::string& name, std::string& value, const std::string& help, bool optional = false);
  void flag(const std::string& name, bool& value, const std::string& help);
  void number(const std::string& name, std::uint32_t& value, std::uint32_t least, const std::string& help);
  /// One of `words`; `value` is its position.
  void choice(const std::string& name, unsigned& value, const std::vector<std::string>& words, const std::string& help);
  /// A number of MiB, or "none"; `bytes` is as `PlanOptions::budget`.
  void budget(const std::string& name, std::uint64_t& bytes, const std::string& help);

 private:
  CLI::App* app_;
};

class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command(Command&&) = delete;
  Command& operator=(const Command&) = delete;
  Command& operator=(Command&&) = delete;
  virtual ~Command() = default;

  /// Declares all but the first argument, which is always a frame file.
  virtual void declare(Arguments& arguments) = 0;
  /// An error is printed for it, with its place in the file.
  virtual Result<Exit> run(const FrameFile& file) = 0;
};

std::unique_ptr<Command> plan_command();
std::unique_ptr<Command> verify_command();
std::unique_ptr<Command> replay_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> explain_command();

/// The arguments that say how to plan.
class PlanArguments {
 public:
  void declare(Arguments& arguments);
  [[nodiscard]] PlanOptions options() const;

 private:
  unsigned schedule_ = 0;
  std::uint64_t budget_ = PlanOptions::automatic_budget;
  std::uint32_t seed_ = 0;
  bool no_cull_ = false;
  bool no_alias_ = false;
  bool force_async_ = false;
};

/// The same, for a command that plans without a device.
class OfflinePlanner {
 public:
  void declare(Arguments& arguments);
  [[nodiscard]] PlanOptions options() const { return arguments_.options(); }
  [[nodiscard]] DeviceModel device() const;
  [[nodiscard]] Result<Plan> plan(const Structure& frame) const;

 private:
  PlanArguments arguments_;
  bool queues_ = false;
};

/// Writes to standard output. `main` notices if that fails.
void print(std::string_view text);

}  // namespace weft::cli
