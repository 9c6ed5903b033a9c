#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "weft/frame_file.hpp"

namespace weft::detail {

/// The names of a file's passes or of its resources, and where they come from.
class Names {
 public:
  struct Origin {
    std::string_view source{};  ///< In the captured program.
    std::uint32_t line = 0;     ///< In the file, or 0.
  };

  void add(std::string_view name, std::string_view source, std::uint32_t line) {
    labels_.push_back({.text = text_.emplace_back(name).c_str(), .size = count_of(name)});
    origins_.push_back({keep(source), line});
  }
  [[nodiscard]] std::span<const Label> labels() const { return labels_; }
  [[nodiscard]] std::string_view name(std::uint32_t i) const { return labels_[i].name(); }
  [[nodiscard]] const Origin& origin(std::uint32_t i) const { return origins_[i]; }

 private:
  std::string_view keep(std::string_view text) {
    return text.empty() ? std::string_view("") : text_.emplace_back(text);
  }

  std::vector<Label> labels_;
  std::vector<Origin> origins_;
  std::deque<std::string> text_;
};

struct FrameFileData {
  std::string origin;
  std::string name;
  std::vector<ResourceDecl> resources;
  std::vector<PassDecl> passes;
  std::vector<UseDecl> uses;
  Names resource_names;
  Names pass_names;
};

/// Refuses a file of more than `limits::file_bytes`.
Status check_file_size(std::uint64_t bytes, std::string_view origin);

/// The versions that file order implies: each use takes the version that its pass began with.
class ImpliedVersions {
 public:
  explicit ImpliedVersions(std::size_t resources) : states_(resources) {}

  [[nodiscard]] std::uint32_t of(std::uint32_t pass, std::uint32_t resource) const {
    const State& state = states_[resource];
    return state.writer == pass ? state.before_writer : state.latest;
  }

  /// Call it for each use in file order, with the version that it really has.
  void note(std::uint32_t pass, const UseDecl& use) {
    if (writes(use.access)) {
      State& state = states_[use.version.resource()];
      state = {std::max(state.latest, use.version.number() + 1), pass, of(pass, use.version.resource())};
    }
  }

 private:
  struct State {
    std::uint32_t latest = 0;
    std::uint32_t writer = no_index;
    std::uint32_t before_writer = 0;
  };
  std::vector<State> states_;
};

}  // namespace weft::detail
