#pragma once

#include <memory>
#include <string>
#include <vector>

#include "weft/gpu.hpp"

namespace weft::inspect {

/// The lasting resource behind an import.
struct Imported {
  LastingImage image{};
  LastingBuffer buffer{};
};

/// A lasting resource for each import of `frame`, by resource.
Result<std::vector<Imported>> create_imports(const Gpu& gpu, const Structure& frame);

/// The description that makes an image of this shape.
constexpr ImageDesc desc_of(const ImageShape& shape) {
  return {shape.format,  {shape.size.width, shape.size.height, shape.size.depth},
          shape.mips,    shape.layers,
          shape.samples, shape.kind};
}

/// A structure, made ready to be declared again and again through the public API in the plain form. Benchmarks count
/// its instructions with the library's, so it does no more than an application would.
class PlainFrame {
 public:
  /// `frame` has no foreign handles. `imports` has an entry for each of its resources.
  PlainFrame(const Structure& frame, std::vector<Imported> imports);

  /// Declares the resources, which get the indices that they have in the structure.
  void declare_resources(Frame& frame);
  /// Makes the passes' uses name this frame's resources.
  void renew_handles(const Frame& frame);

  /// Declares everything. `callback_for(pass)` gives each pass's callback.
  template <class F>
  void declare(Frame& frame, F callback_for) {
    declare_resources(frame);
    renew_handles(frame);
    std::uint32_t index = 0;
    for (const Pass& pass : passes_) {
      frame.pass(pass.name, pass.options, pass.uses, callback_for(index++));
    }
  }

  /// A pass's arguments.
  struct Pass {
    Name name;
    PassOptions options;
    List<Use> uses;
  };
  [[nodiscard]] std::span<const Pass> passes() const { return passes_; }

  /// The `Image` or `Buffer` that a use names in the frame last declared.
  template <Handle H>
  [[nodiscard]] H handle(std::uint32_t use) const {
    return {uses_[use].resource.bits};
  }

 private:
  struct Resource {
    enum class Kind : std::uint8_t {
      image,
      buffer,
      imported_image,
      imported_buffer,
      image_placeholder,
      buffer_placeholder
    };

    Kind kind;
    Name name;
    ImageDesc desc;
    std::uint64_t bytes;
    Imported imported;
    ImportOptions options;
  };

  void declare_other(Frame& frame, const Resource& resource);

  std::vector<std::string> resource_names_;
  std::vector<std::string> pass_names_;
  std::vector<Resource> resources_;
  std::vector<Pass> passes_;
  std::vector<Use> uses_;
  std::vector<Version> versions_;                           ///< Of each use.
  std::vector<std::pair<std::uint32_t, Version>> targets_;  ///< Of placeholders.
  /// What writes advance. Nothing reads it, but an application's frame has that cost too.
  std::unique_ptr<Image> variable_ = std::make_unique<Image>();
};

}  // namespace weft::inspect
