#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "graph/regions.hpp"
#include "rhi/device.hpp"
#include "runtime/resource_state.hpp"

namespace weft::detail {

/// Buffers that readbacks have finished with. Taking the same few again keeps a frame's recorded commands valid.
class ReadbackPool {
 public:
  explicit ReadbackPool(rhi::Device& device) : device_(&device) {}

  /// A buffer of at least this size, which has failed if there is none.
  std::unique_ptr<BufferState> take(std::uint64_t bytes);
  /// The GPU has finished with `buffer`.
  void give_back(std::unique_ptr<BufferState> buffer);

 private:
  rhi::Device* device_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<BufferState>> spare_;
};

/// What a `Readback` refers to. Any thread may use it.
struct ReadbackState {
 public:
  /// `rows` says how an image's texels arrive; it is empty for a buffer's bytes.
  ReadbackState(DeviceState& device, const Rows& rows, std::uint64_t bytes);
  ReadbackState(const ReadbackState&) = delete;
  ReadbackState(ReadbackState&&) = delete;
  ReadbackState& operator=(const ReadbackState&) = delete;
  ReadbackState& operator=(ReadbackState&&) = delete;
  ~ReadbackState();

  [[nodiscard]] BufferState* buffer() const { return buffer_.get(); }

  /// Its frame is done when `timeline` reaches `value`.
  void submitted(std::shared_ptr<rhi::Timeline> timeline, std::uint64_t value);
  /// Its frame failed. That changes nothing once it has been submitted.
  void failed(const Error& error);

  bool ready();
  Result<std::span<const std::byte>> wait();

 private:
  std::shared_ptr<DeviceState> device_;
  std::unique_ptr<BufferState> buffer_;
  Rows rows_;
  std::uint64_t bytes_;

  std::mutex mutex_;
  std::shared_ptr<rhi::Timeline> timeline_;
  std::uint64_t value_ = 0;
  std::optional<Error> error_;
  std::optional<std::span<const std::byte>> contents_;
  std::vector<std::byte> packed_;
};

}  // namespace weft::detail
