#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "weft/plan.hpp"

// Frames and plans as JSON. docs/frame-file.md gives the format.

namespace weft {

/// What a frame file may hold, beside the limits of any frame. More gets `ErrorCode::limit_exceeded`.
namespace limits {
inline constexpr std::uint32_t file_bytes = 128U << 20U;
/// Of objects and arrays.
inline constexpr std::uint32_t file_nesting = 32;
/// The bytes from the end of one string or number to the end of the next.
inline constexpr std::uint32_t file_token_bytes = 1U << 20U;
}  // namespace limits

namespace detail {
struct FrameFileData;
}

/// A frame's passes and resources, without shaders, each under a name of its own. It never changes; copies share it.
///
/// Reading checks the file's form. Whether the frame makes sense is for the planner to say, and `locate` gives its
/// errors their place in the file.
class FrameFile {
 public:
  /// The newest version of the format that can be read, and the one that is written.
  static constexpr std::uint32_t format_version = 1;

  /// Reads a file, which may hold anything.
  static Result<FrameFile> load(const std::string& path);
  /// Reads a file's text. Messages call it `origin`.
  static Result<FrameFile> parse(std::string_view text, std::string_view origin = "<text>");
  /// Copies a declared frame, so that it plans the same. Names become those of `pass_identities` and
  /// `resource_identities`, with U+FFFD for bytes that are not UTF-8. A foreign handle in it is an error.
  static Result<FrameFile> capture(const Structure& frame, std::string_view name = "capture");

  /// The frame, valid while any copy of this object lives. Its labels have no groups and no source locations.
  [[nodiscard]] Structure structure() const;
  /// The name that the file gives its frame.
  [[nodiscard]] std::string_view name() const;
  /// The path that it was loaded from, or what messages call it instead.
  [[nodiscard]] std::string_view origin() const;
  /// These two give where a captured program declared a pass or a resource, as "file:line"; or empty.
  [[nodiscard]] std::string_view pass_source(std::uint32_t pass) const;
  [[nodiscard]] std::string_view resource_source(std::uint32_t resource) const;

  /// An error about this frame, with the file's line and the source line of its pass, or else of its resource, in
  /// place of its source locations.
  [[nodiscard]] Error locate(Error error) const;

  /// The file's text, with one pass or resource on each line.
  [[nodiscard]] std::string text() const;
  /// Writes `text()` to a file. If that fails, a file that was there is left as it was.
  [[nodiscard]] Status save(const std::string& path) const;

 private:
  explicit FrameFile(std::shared_ptr<const detail::FrameFileData> data) : data_(std::move(data)) {}
  std::shared_ptr<const detail::FrameFileData> data_;
};

/// A plan of `frame` as one JSON object. `more` is added to its members as it is, such as `"cpu_us": 12`.
std::string plan_json(const Structure& frame, const Plan& plan, std::string_view more = {});

}  // namespace weft
