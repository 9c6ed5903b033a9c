#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace renderer::test {

/// A folder for a test's files, which goes when the test ends.
class Scratch {
 public:
  Scratch() { std::filesystem::create_directories(folder_); }
  Scratch(const Scratch&) = delete;
  Scratch(Scratch&&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch() { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(const std::string& name = "") const { return folder_ / name; }

  /// Gives the file's path.
  std::string write(const std::string& name, const std::string& bytes) {
    std::ofstream(folder_ / name, std::ios::binary) << bytes;
    return path(name);
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("weft-renderer-" + std::to_string(getpid()));
};

}  // namespace renderer::test
