#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "pipeline/library.hpp"

namespace weft::detail {

/// The pipelines behind blits and mip generation, made when they are first needed. Drawing them gives the same
/// texels on every executor, and needs no command that only some APIs have.
class Builtins {
 public:
  explicit Builtins(PipelineLibrary& library) : library_(&library) {}

  /// Samples `source` through `filtering`.
  const PipelineState* blit();
  /// Averages the texels of `source` that each texel of the next mip covers.
  const PipelineState* halve();
  /// The same for a volume. The target holds slices of the next mip one below the other, from `first` on.
  const PipelineState* halve_volume();

 private:
  struct Lazy {
    std::atomic<const PipelineState*> built = nullptr;
    std::unique_ptr<PipelineState> failed;  ///< The first attempt that failed, which frames take their error from.
    std::unique_ptr<PipelineState> state;
  };

  const PipelineState* get(Lazy& lazy, const char* name, const char* head, const char* body = "");

  PipelineLibrary* library_;
  std::mutex mutex_;
  Lazy blit_;
  Lazy halve_;
  Lazy halve_volume_;
};

}  // namespace weft::detail
