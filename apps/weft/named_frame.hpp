#pragma once

#include <deque>
#include <string>
#include <vector>

#include "inspect/plain_frame.hpp"
#include "inspect/replay_work.hpp"

namespace weft::cli {

/// A structure, made ready to be declared as most applications would: as dispatches, fullscreen passes, draws, copies
/// and clears, with named bindings and one constant for each pass. The shaders have the right slots, and do nothing.
/// A pass that none of those can express stays in the plain form.
class NamedFrame {
 public:
  /// `plain` is of the same structure, and must outlive the result.
  static Result<NamedFrame> create(const Gpu& gpu, const Structure& frame, inspect::PlainFrame& plain);

  void declare(Frame& frame);

 private:
  enum class Form : std::uint8_t { dispatch, fullscreen, draw, copy_image, copy_buffer, clear_buffer, plain };

  struct Pass {
    Form form = Form::plain;
    const inspect::PlainFrame::Pass* plain = nullptr;
    Name name{};
    std::vector<Binding> bindings{};
    Bindings list{};  ///< Of `bindings`. As in an application, its length needs no working out.
    Kernel kernel{};
    Work work{};
    Pipeline pipeline{};
    Targets targets{};
    DrawCall call{};
    Version source{};
    Version target{};
  };

  class Builder;
  explicit NamedFrame(inspect::PlainFrame& plain) : plain_(&plain) {}

  inspect::PlainFrame* plain_;
  std::vector<Pass> passes_;
  /// Where the passes hold handles, which are new in each frame.
  std::vector<std::pair<std::uint64_t*, Version>> handles_;
  std::deque<std::string> slot_names_;
  std::unique_ptr<Image> variable_ = std::make_unique<Image>();
  bool has_plain_passes_ = false;
};

}  // namespace weft::cli
