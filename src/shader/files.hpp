#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::shader {

/// A 64-bit hash that is never 0.
std::uint64_t hash_bytes(std::string_view bytes);

/// A path that a compilation looked at, and what it found there.
struct Dependency {
  std::string path;
  std::uint64_t hash = 0;  ///< 0 if there was no file: one that appears would hide those later in the search.

  friend bool operator==(const Dependency&, const Dependency&) = default;
};

using Dependencies = std::vector<Dependency>;

/// What `Dependency::hash` would be now.
std::uint64_t hash_file(const std::string& path);

/// A value that changes when the file is written, replaced or removed, without reading it.
std::uint64_t stamp_file(const std::string& path);

/// `path` from the root, without "." and "..". An empty path gives the working directory.
std::string absolute_path(const std::string& path);

/// The folder that holds a file.
std::string folder_of(const std::string& path);

struct SourceFile {
  std::string path;
  std::string bytes;
};

/// Reads `name` from the first of `folders` that has it, and adds each path that was tried to `seen`.
std::optional<SourceFile> find_file(const std::string& name, std::span<const std::string> folders, Dependencies& seen);

/// "weft" in the user's cache folder, or empty if the user has none.
std::string default_cache_directory();

/// A folder of cache entries, which several threads and processes may share. A failure only loses an entry.
class DiskCache {
 public:
  /// With an empty path it keeps nothing.
  explicit DiskCache(const std::string& folder) : folder_(folder.empty() ? folder : absolute_path(folder)) {}

  /// What was saved for this key, unless it is damaged.
  [[nodiscard]] std::optional<std::string> load(std::string_view kind, std::string_view key) const;
  /// Replaces the entry in one step, so that no reader sees half of it.
  void save(std::string_view kind, std::string_view key, std::string_view bytes) const;
  /// If the entries of a kind take more than `most_bytes`, removes the oldest until they take half of that.
  void trim(std::string_view kind, std::uint64_t most_bytes) const;

 private:
  [[nodiscard]] std::string path_of(std::string_view kind, std::string_view key) const;

  std::string folder_;
};

}  // namespace weft::shader
