#pragma once

#include <type_traits>

#include "webgpu/extensions.hpp"

// The commands that a render bundle can hold, each of which goes to a pass or to a bundle. A handle may come back after
// its release, so it has its owner's id beside it. Those with `data_bytes` are followed by that much data.

namespace weft::webgpu::command {

template <class To>
constexpr auto pick(auto for_pass, auto for_bundle) {
  if constexpr (std::is_same_v<To, WGPURenderPassEncoder>) {
    return for_pass;
  } else {
    return for_bundle;
  }
}

struct SetPipeline {
  std::uint64_t id;
  WGPURenderPipeline pipeline;

  template <class To>
  void send(To to, const void* /*data*/) const {
    pick<To>(wgpuRenderPassEncoderSetPipeline, wgpuRenderBundleEncoderSetPipeline)(to, pipeline);
  }
};

struct SetGroup {
  std::uint64_t id;
  WGPUBindGroup group;
  std::uint32_t index;
  std::uint32_t data_bytes;

  template <class To>
  void send(To to, const void* offsets) const {
    pick<To>(wgpuRenderPassEncoderSetBindGroup, wgpuRenderBundleEncoderSetBindGroup)(
        to, index, group, data_bytes / sizeof(std::uint32_t), static_cast<const std::uint32_t*>(offsets));
  }
};

struct SetConstants {
  std::uint32_t stages;
  std::uint32_t data_bytes;

  template <class To>
  void send(To to, const void* constants) const {
    extensions::push_constants(to, stages, constants, data_bytes);
  }
};

struct SetVertices {
  std::uint64_t id;
  WGPUBuffer buffer;
  std::uint64_t offset;
  std::uint32_t stream;
  std::uint32_t padding = 0;

  template <class To>
  void send(To to, const void* /*data*/) const {
    pick<To>(wgpuRenderPassEncoderSetVertexBuffer, wgpuRenderBundleEncoderSetVertexBuffer)(to, stream, buffer, offset,
                                                                                           WGPU_WHOLE_SIZE);
  }
};

struct SetIndices {
  std::uint64_t id;
  WGPUBuffer buffer;
  std::uint64_t offset;
  WGPUIndexFormat format;
  std::uint32_t padding = 0;

  template <class To>
  void send(To to, const void* /*data*/) const {
    pick<To>(wgpuRenderPassEncoderSetIndexBuffer, wgpuRenderBundleEncoderSetIndexBuffer)(to, buffer, format, offset,
                                                                                         WGPU_WHOLE_SIZE);
  }
};

struct Draw {
  IndirectDraw numbers;

  template <class To>
  void send(To to, const void* /*data*/) const {
    pick<To>(wgpuRenderPassEncoderDraw, wgpuRenderBundleEncoderDraw)(to, numbers.count, numbers.instances,
                                                                     numbers.first, numbers.first_instance);
  }
};

struct DrawIndexed {
  IndirectIndexedDraw numbers;
  std::uint32_t padding = 0;

  template <class To>
  void send(To to, const void* /*data*/) const {
    pick<To>(wgpuRenderPassEncoderDrawIndexed, wgpuRenderBundleEncoderDrawIndexed)(
        to, numbers.count, numbers.instances, numbers.first, numbers.vertex_offset, numbers.first_instance);
  }
};

std::uint32_t data_bytes(const auto& command) {
  if constexpr (requires { command.data_bytes; }) {
    return command.data_bytes;
  } else {
    return 0;
  }
}

}  // namespace weft::webgpu::command
