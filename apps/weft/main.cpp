#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cstdio>
#include <iostream>

#include "command.hpp"
#include "table.hpp"

namespace weft::cli {

void Arguments::text(const std::string& name, std::string& value, const std::string& help, bool optional) {
  app_->add_option(name, value, help)->required(!optional && !name.starts_with('-'));
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help);
}

void Arguments::number(const std::string& name, std::uint32_t& value, std::uint32_t least, const std::string& help) {
  const auto take = [&value, name, least](const std::string& word) {
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size() || value < least) {
      throw CLI::ValidationError(name,
                                 word + " is not a whole number from " + std::to_string(least) + " to 4294967295");
    }
  };
  app_->add_option_function<std::string>(name, take, help)->type_name("N")->default_str(std::to_string(value));
}

void Arguments::choice(const std::string& name, unsigned& value, const std::vector<std::string>& words,
                       const std::string& help) {
  const auto take = [&value, words](const std::string& word) {
    value = static_cast<unsigned>(std::ranges::find(words, word) - words.begin());
  };
  app_->add_option_function<std::string>(name, take, help)->check(CLI::IsMember(words))->default_str(words[value]);
}

void Arguments::budget(const std::string& name, std::uint64_t& bytes, const std::string& help) {
  const auto take = [&bytes, name](const std::string& word) {
    double mib = -1;
    const char* end = std::from_chars(word.data(), word.data() + word.size(), mib).ptr;
    if (word == "none") {
      bytes = PlanOptions::no_budget;
    } else if (end == word.data() + word.size() && mib >= 0 && mib <= 0x1p40) {
      bytes = static_cast<std::uint64_t>(mib * 0x1p20);
    } else {
      throw CLI::ValidationError(name, word + " is neither a number of MiB nor none");
    }
  };
  app_->add_option_function<std::string>(name, take, help)->type_name("MIB|none");
}

namespace {

Exit report(const Error& error) {
  std::cerr << "weft: " << printable(error.text(), true) << '\n';
  return error.code == ErrorCode::unsafe_plan ? Exit::check_failed : Exit::failure;
}

Exit run(Command& command, const std::string& path) {
  const Result<FrameFile> file = FrameFile::load(path);
  if (!file) {
    return report(file.error());
  }
  const Result<Exit> outcome = command.run(*file);
  if (!outcome) {
    const Error& error = outcome.error();
    const bool about_frame = !error.pass.empty() || !error.resource.empty() ||
                             error.code <= ErrorCode::limit_exceeded || error.where.line() != 0;
    return report(about_frame ? file->locate(error) : error);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    return report({ErrorCode::file_error, "cannot write to standard output"});
  }
  return *outcome;
}

Exit run(int argc, char** argv) {
  CLI::App app("Plans, explains, verifies, replays and benchmarks frame files.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.footer(
      "Exit status: 0 success, 1 a bad file or a failure, 2 a wrong command line,\n3 an unsafe plan or a validation "
      "message.");
  std::string path;
  std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> commands;
  const auto add = [&](const char* name, std::unique_ptr<Command> command, const char* help) {
    Arguments arguments(*commands.emplace_back(app.add_subcommand(name, help), std::move(command)).first);
    arguments.text("frame", path, "A frame file");
    commands.back().second->declare(arguments);
  };
  add("plan", plan_command(), "Plan a frame without a GPU");
  add("report", report_command(), "Write a web page about a frame, or a drawing for Graphviz");
  add("explain", explain_command(), "Say why a pass, a resource or a barrier is as it is, or give advice");
  add("verify", verify_command(), "Plan a frame without a GPU, and check that the plan is safe");
  add("replay", replay_command(), "Run a frame on a device, with bodies that make a checksum");
  add("bench", bench_command(), "Measure what a frame with empty passes costs the CPU");
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::success : Exit::usage;
  }
  for (const auto& [parsed, command] : commands) {
    if (parsed->parsed()) {
      return run(*command, path);
    }
  }
  std::cerr << app.help();
  return Exit::usage;
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  try {
    return static_cast<int>(weft::cli::run(argc, argv));
  } catch (const std::bad_alloc&) {
    return static_cast<int>(weft::cli::report({weft::ErrorCode::out_of_memory, "there is not enough memory"}));
  }
}
