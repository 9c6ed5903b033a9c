#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <source_location>
#include <string>
#include <vector>

#include "rhi/objects.hpp"
#include "runtime/retirable.hpp"

// What the public owners in weft/lasting.hpp refer to.

namespace weft::detail {

/// An executor's object, or the reason why it cannot be used.
struct ObjectState : Retirable {
  /// Sets the error, once. Other threads may be looking at the state.
  void fail(Error failure) {
    error = std::move(failure);
    failed.store(true, std::memory_order_release);
  }

  std::unique_ptr<rhi::Object> object;
  std::atomic<bool> failed = false;
  Error error;
};

inline bool usable(const ObjectState* state) {
  return state != nullptr && !state->failed.load(std::memory_order_acquire);
}

/// Why `state`, which may be null, is not usable.
[[gnu::cold]] Error why_unusable(const ObjectState* state);

inline Status status_of(const ObjectState* state) {
  return usable(state) ? Status{} : tl::unexpected(why_unusable(state));
}

struct ResourceState : ObjectState {
  [[nodiscard]] rhi::Resource& resource() const { return static_cast<rhi::Resource&>(*object); }

  std::string name;
  /// What importing it declares.
  ResourceDecl decl;
  /// How the last submitted frame left it. `DeviceState::submit_mutex` guards it.
  SyncState tracked;
};

/// The error for using `state` on a device that is not its own.
[[gnu::cold]] Error on_another_device(const ResourceState& state);

struct ImageState : ResourceState {};

struct BufferState : ResourceState {};

struct TableState : ObjectState {
  /// Indices whose frames have finished. It is shared with those that still wait.
  struct Vacancies {
    std::mutex mutex;
    std::vector<std::uint32_t> indices;
  };

  DeviceState* device = nullptr;
  std::mutex mutex;
  std::vector<Texture> textures;
  std::shared_ptr<Vacancies> vacancies = std::make_shared<Vacancies>();
};

struct HistoryState {
  std::array<LastingImage, 2> images;  ///< The previous one, then the current one.
  bool valid = false;
  /// The graph that last used it and that graph's count of frames then, to notice frames that left it out.
  std::uint64_t graph = 0;
  std::uint64_t frame = 0;
};

}  // namespace weft::detail
