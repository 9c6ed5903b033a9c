#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "weft/webgpu.hpp"

// Owning WebGPU's handles, and catching its errors.

namespace weft::webgpu {

struct Release {
  void operator()(WGPUAdapter handle) const { wgpuAdapterRelease(handle); }
  void operator()(WGPUBindGroup handle) const { wgpuBindGroupRelease(handle); }
  void operator()(WGPUBindGroupLayout handle) const { wgpuBindGroupLayoutRelease(handle); }
  void operator()(WGPUBuffer handle) const { wgpuBufferRelease(handle); }
  void operator()(WGPUCommandBuffer handle) const { wgpuCommandBufferRelease(handle); }
  void operator()(WGPUCommandEncoder handle) const { wgpuCommandEncoderRelease(handle); }
  void operator()(WGPUComputePassEncoder handle) const { wgpuComputePassEncoderRelease(handle); }
  void operator()(WGPUComputePipeline handle) const { wgpuComputePipelineRelease(handle); }
  void operator()(WGPUDevice handle) const { wgpuDeviceRelease(handle); }
  void operator()(WGPUInstance handle) const { wgpuInstanceRelease(handle); }
  void operator()(WGPUPipelineLayout handle) const { wgpuPipelineLayoutRelease(handle); }
  void operator()(WGPUQuerySet handle) const { wgpuQuerySetRelease(handle); }
  void operator()(WGPUQueue handle) const { wgpuQueueRelease(handle); }
  void operator()(WGPURenderBundle handle) const { wgpuRenderBundleRelease(handle); }
  void operator()(WGPURenderBundleEncoder handle) const { wgpuRenderBundleEncoderRelease(handle); }
  void operator()(WGPURenderPassEncoder handle) const { wgpuRenderPassEncoderRelease(handle); }
  void operator()(WGPURenderPipeline handle) const { wgpuRenderPipelineRelease(handle); }
  void operator()(WGPUSampler handle) const { wgpuSamplerRelease(handle); }
  void operator()(WGPUShaderModule handle) const { wgpuShaderModuleRelease(handle); }
  void operator()(WGPUSurface handle) const { wgpuSurfaceRelease(handle); }
  void operator()(WGPUTexture handle) const { wgpuTextureRelease(handle); }
  void operator()(WGPUTextureView handle) const { wgpuTextureViewRelease(handle); }
};

/// One reference to a WebGPU object.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Never releases an object, where that would abort.
template <class T, class Deleter>
void abandon(std::unique_ptr<T, Deleter> object) {
  [[maybe_unused]] const T* kept = object.release();
}

inline WGPUStringView to_webgpu(std::string_view text) { return {text.data(), text.size()}; }

inline std::string_view text_of(WGPUStringView text) {
  if (text.data == nullptr) {
    return {};
  }
  return text.length == WGPU_STRLEN ? std::string_view(text.data) : std::string_view(text.data, text.length);
}

/// While it lives, it takes the first error that this thread's calls raise.
///
/// WebGPU's own error scopes cannot serve: wgpu-native keeps one stack of them for all threads, so a frame would have
/// to wait for every pipeline that is being built. It does raise each error within the call that caused it.
class Catcher {
 public:
  /// `invalid` is the code for what WebGPU's validation refuses.
  explicit Catcher(ErrorCode invalid);
  Catcher(const Catcher&) = delete;
  Catcher(Catcher&&) = delete;
  Catcher& operator=(const Catcher&) = delete;
  Catcher& operator=(Catcher&&) = delete;
  ~Catcher();

  [[nodiscard]] std::optional<Error>& error() { return error_; }

  /// Gives an error to this thread's innermost catcher, if there is one. No code means a refusal by validation.
  static bool raise(std::optional<ErrorCode> code, std::string_view message);

 private:
  ErrorCode invalid_;
  Catcher* outer_;
  std::optional<Error> error_;
};

}  // namespace weft::webgpu
