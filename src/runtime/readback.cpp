#include "runtime/readback.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "runtime/device_state.hpp"

namespace weft {
namespace detail {
namespace {

constexpr std::size_t most_spare_buffers = 32;
constexpr std::uint64_t most_spare_bytes = std::uint64_t{512} << 20U;

/// Sizes are rounded up by at most an eighth, so that similar readbacks share buffers and plans.
std::uint64_t size_class(std::uint64_t bytes) {
  return align_up(std::max<std::uint64_t>(bytes, 1), std::max<std::uint64_t>(std::bit_floor(bytes) / 8, 256));
}

rhi::Buffer& native(const BufferState& state) { return static_cast<rhi::Buffer&>(*state.object); }

}  // namespace

std::unique_ptr<BufferState> ReadbackPool::take(std::uint64_t bytes) {
  bytes = size_class(std::min(bytes, limits::resource_bytes));
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(spare_, bytes, [](const auto& spare) { return spare->decl.bytes; });
    if (found != spare_.end()) {
      std::unique_ptr<BufferState> state = std::move(*found);
      spare_.erase(found);
      return state;
    }
  }
  auto state = std::make_unique<BufferState>();
  state->name = "readback";
  state->decl = {
      .bytes = bytes, .kind = ResourceKind::buffer, .flags = ResourceFlags::imported | ResourceFlags::starts_empty};
  if (auto buffer = device_->create_buffer({bytes, Usage::copy_dst, true, rhi::Host::readback}, {})) {
    state->object = std::move(*buffer);
  } else {
    state->fail(std::move(buffer.error()));
  }
  return state;
}

void ReadbackPool::give_back(std::unique_ptr<BufferState> buffer) {
  const std::lock_guard lock(mutex_);
  spare_.push_back(std::move(buffer));
  std::uint64_t bytes = 0;
  for (const auto& spare : spare_) {
    bytes += spare->decl.bytes;
  }
  while (spare_.size() > most_spare_buffers || bytes > most_spare_bytes) {
    bytes -= spare_.front()->decl.bytes;
    spare_.erase(spare_.begin());
  }
}

ReadbackState::ReadbackState(DeviceState& device, const Rows& rows, std::uint64_t bytes)
    : device_(device.shared_from_this()), buffer_(device.readbacks().take(bytes)), rows_(rows), bytes_(bytes) {}

ReadbackState::~ReadbackState() {
  if (!usable(buffer_.get())) {
    return;
  }
  if (contents_) {
    native(*buffer_).unmap();
  }
  const auto give_back = [pool = &device_->readbacks()](BufferState* buffer) {
    pool->give_back(std::unique_ptr<BufferState>(buffer));
  };
  std::unique_ptr<BufferState, decltype(give_back)> returning(buffer_.release(), give_back);
  if (!contents_) {
    device_->graveyard().bury(as_retirable(std::move(returning)));
  }
}

void ReadbackState::submitted(std::shared_ptr<rhi::Timeline> timeline, std::uint64_t value) {
  const std::lock_guard lock(mutex_);
  timeline_ = std::move(timeline);
  value_ = value;
}

void ReadbackState::failed(const Error& error) {
  const std::lock_guard lock(mutex_);
  if (!timeline_) {
    error_ = error;
  }
}

bool ReadbackState::ready() {
  std::unique_lock lock(mutex_);
  if (!timeline_) {
    return error_.has_value();
  }
  lock.unlock();
  const Result<std::uint64_t> reached = timeline_->reached();
  return !reached || *reached >= value_;
}

Result<std::span<const std::byte>> ReadbackState::wait() {
  std::unique_lock lock(mutex_);
  if (error_) {
    return Failure(*error_);
  }
  if (!timeline_) {
    return fail(ErrorCode::invalid_call, "the readback's frame has not been submitted");
  }
  lock.unlock();
  WEFT_TRY(timeline_->wait(value_));
  lock.lock();
  if (!contents_) {
    WEFT_TRY_SET(const std::byte* memory, native(*buffer_).map());
    contents_.emplace(memory, bytes_);
    if (rows_.stride != rows_.bytes) {
      packed_.resize(rows_.packed_bytes());
      for (std::uint64_t row = 0; row < rows_.count; ++row) {
        std::memcpy(&packed_[row * rows_.bytes], memory + row * rows_.stride, rows_.bytes);
      }
      contents_ = packed_;
    }
  }
  return *contents_;
}

}  // namespace detail

bool Readback::ready() const { return !*this || state()->ready(); }

Result<std::span<const std::byte>> Readback::wait() const {
  return *this ? state()->wait() : fail(ErrorCode::invalid_handle, "the readback ticket is empty");
}

}  // namespace weft
