#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "base/failure.hpp"
#include "inspect/frame_data.hpp"
#include "inspect/text.hpp"

namespace weft {
namespace {

const detail::Names::Origin* origin_of(const detail::Names& names, std::string_view name) {
  const auto found = std::ranges::find(names.labels(), name, &Label::name);
  if (name.empty() || found == names.labels().end()) {
    return nullptr;
  }
  return &names.origin(static_cast<std::uint32_t>(found - names.labels().begin()));
}

}  // namespace

Status detail::check_file_size(std::uint64_t bytes, std::string_view origin) {
  if (bytes > limits::file_bytes) {
    return fail(ErrorCode::limit_exceeded, "{}: the file is larger than the limit of {} MiB", origin,
                limits::file_bytes >> 20U);
  }
  return {};
}

Result<FrameFile> FrameFile::load(const std::string& path) {
  std::string text;
  // A pipe has no size, so the limit is checked while reading too.
  std::error_code no_size;
  if (const std::uintmax_t size = std::filesystem::file_size(path, no_size); !no_size) {
    WEFT_TRY(detail::check_file_size(size, path));
    text.reserve(size);
  }
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(std::size_t{1} << 16U);
  while (file) {
    file.read(block.data(), std::ssize(block));
    WEFT_TRY(detail::check_file_size(text.size() + file.gcount(), path));
    text.append(block.data(), file.gcount());
  }
  if (!file.eof()) {
    return fail(ErrorCode::file_error, "cannot read {}: {}", path, std::generic_category().message(errno));
  }
  return parse(text, path);
}

Status FrameFile::save(const std::string& path) const { return inspect::write_file(path, text()); }

Structure FrameFile::structure() const {
  return {.resources = data_->resources,
          .passes = data_->passes,
          .uses = data_->uses,
          .resource_labels = data_->resource_names.labels(),
          .pass_labels = data_->pass_names.labels()};
}

std::string_view FrameFile::name() const { return data_->name; }

std::string_view FrameFile::origin() const { return data_->origin; }

std::string_view FrameFile::pass_source(std::uint32_t pass) const { return data_->pass_names.origin(pass).source; }

std::string_view FrameFile::resource_source(std::uint32_t resource) const {
  return data_->resource_names.origin(resource).source;
}

Error FrameFile::locate(Error error) const {
  error.where = error.other = {};
  const detail::Names::Origin* origin = origin_of(data_->pass_names, error.pass);
  origin = origin != nullptr ? origin : origin_of(data_->resource_names, error.resource);
  const bool has_line = origin != nullptr && origin->line != 0;
  error.message =
      fmt::format("{}{}: {}", data_->origin, has_line ? fmt::format(":{}", origin->line) : "", error.message);
  if (origin != nullptr && !origin->source.empty()) {
    error.message += fmt::format(" (declared at {})", origin->source);
  }
  return error;
}

}  // namespace weft
