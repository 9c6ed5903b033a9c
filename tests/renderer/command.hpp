#pragma once

#include <string>

#include "support/temp_folder.hpp"

namespace renderer::test {

/// How a command ended, and what it wrote to both its outputs.
struct Outcome {
  int status = -1;
  std::string output{};
};

/// A shell command that runs beside the test.
class Command {
 public:
  explicit Command(const std::string& line);
  Command(const Command&) = delete;
  Command(Command&&) = delete;
  Command& operator=(const Command&) = delete;
  Command& operator=(Command&&) = delete;
  ~Command();

  /// Waits for its next line.
  std::string read_line();
  /// Waits for its end.
  Outcome finish();

 private:
  std::FILE* pipe_;
};

inline Outcome run(const std::string& line) { return Command(line).finish(); }

/// bin/weft-demo, with validation where there is any.
std::string demo_command();

std::string shared_models();

/// Writes a glTF file, and gives its path.
std::string write_red_triangle(const weft::test::TempFolder& scratch);

}  // namespace renderer::test
