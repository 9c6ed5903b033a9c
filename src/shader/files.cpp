#include "shader/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <tuple>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace weft::shader {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t hash_digits = 16;

std::optional<std::string> read_file(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  std::ifstream file;
  if (!error) {
    file.open(path, std::ios::binary);
  }
  if (!file.is_open()) {
    return std::nullopt;
  }
  std::string bytes(size, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(size));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

/// A checksum that also tells whose entry this is.
std::string seal(std::string_view key, std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash_bytes(key)));
}

}  // namespace

std::uint64_t hash_bytes(std::string_view bytes) {
  return std::max<std::uint64_t>(XXH3_64bits(bytes.data(), bytes.size()), 1);
}

std::uint64_t hash_file(const std::string& path) {
  const std::optional<std::string> bytes = read_file(path);
  return bytes ? hash_bytes(*bytes) : 0;
}

std::uint64_t stamp_file(const std::string& path) {
  std::error_code error;
  const auto time = static_cast<std::int64_t>(fs::last_write_time(path, error).time_since_epoch().count());
  return hash_bytes(fmt::format("{} {}", time, fs::file_size(path, error)));
}

std::string absolute_path(const std::string& path) {
  std::error_code error;
  return (fs::current_path(error) / path).lexically_normal().generic_string();
}

std::string folder_of(const std::string& path) { return fs::path(path).parent_path().generic_string(); }

std::optional<SourceFile> find_file(const std::string& name, std::span<const std::string> folders, Dependencies& seen) {
  for (const std::string& folder : folders) {
    fs::path place = fs::path(folder) / name;
    if (name.find("..") != std::string::npos) {
      // Only the file system knows where ".." leads from a linked folder.
      std::error_code error;
      place = fs::weakly_canonical(place.parent_path(), error) / place.filename();
    }
    std::string path = place.lexically_normal().generic_string();
    std::optional<std::string> bytes = read_file(path);
    Dependency found{path, bytes ? hash_bytes(*bytes) : 0};
    if (std::ranges::find(seen, found) == seen.end()) {
      seen.push_back(std::move(found));
    }
    if (bytes) {
      return SourceFile{std::move(path), std::move(*bytes)};
    }
  }
  return std::nullopt;
}

std::string default_cache_directory() {
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", "weft"), std::pair("LOCALAPPDATA", "weft"), std::pair("HOME", ".cache/weft")}) {
    if (const char* root = std::getenv(variable); root != nullptr && *root != 0) {
      return (fs::path(root) / below).generic_string();
    }
  }
  return {};
}

std::string DiskCache::path_of(std::string_view kind, std::string_view key) const {
  return fmt::format("{}/{}/{:016x}", folder_, kind, hash_bytes(key));
}

std::optional<std::string> DiskCache::load(std::string_view kind, std::string_view key) const {
  std::optional<std::string> bytes = folder_.empty() ? std::nullopt : read_file(path_of(kind, key));
  if (!bytes || bytes->size() < hash_digits ||
      !bytes->starts_with(seal(key, std::string_view(*bytes).substr(hash_digits)))) {
    return std::nullopt;
  }
  bytes->erase(0, hash_digits);
  return bytes;
}

void DiskCache::save(std::string_view kind, std::string_view key, std::string_view bytes) const {
  if (folder_.empty()) {
    return;
  }
  const std::string path = path_of(kind, key);
  const std::string temporary = fmt::format("{}.{:08x}.tmp", path, std::random_device()());
  std::error_code error;
  fs::create_directories(folder_of(path), error);
  std::ofstream file(temporary, std::ios::binary);
  file << seal(key, bytes) << bytes;
  file.close();
  if (file) {
    fs::rename(temporary, path, error);
  }
  if (!file || error) {
    fs::remove(temporary, error);
  }
}

void DiskCache::trim(std::string_view kind, std::uint64_t most_bytes) const {
  if (folder_.empty()) {
    return;
  }
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::uintmax_t total = 0;
  std::error_code error;
  for (fs::directory_iterator entry(fs::path(folder_) / kind, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    // The folder is the user's choice, and may hold other things.
    const std::string stem = entry->path().filename().string().substr(0, hash_digits);
    std::error_code gone;
    const std::uintmax_t bytes = entry->file_size(gone);
    if (!gone && stem.size() == hash_digits && stem.find_first_not_of("0123456789abcdef") == std::string::npos) {
      entries.emplace_back(entry->last_write_time(gone), bytes, entry->path());
      total += bytes;
    }
  }
  if (total <= most_bytes) {
    return;
  }
  std::ranges::sort(entries);
  for (auto oldest = entries.begin(); total > most_bytes / 2; ++oldest) {
    fs::remove(std::get<2>(*oldest), error);
    total -= std::get<1>(*oldest);
  }
}

}  // namespace weft::shader
