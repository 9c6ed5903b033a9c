#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "weft/gpu.hpp"

// Runs any frame without its shaders, on any executor. Each pass gets a small real body that mixes its name and what
// it reads into what it writes, so a lost dependency or an unsound alias changes the imports' contents.
// docs/frame-file.md says what the bodies do.

namespace weft {

/// The reference for checksums: the order of declaration, no culling, no aliasing, one queue, and full barriers.
inline constexpr PlanOptions serial_plan{
    .schedule = Schedule::declared, .cull = false, .alias = false, .async = false, .full_barriers = true};

namespace detail {
struct ReplayDevice;
struct ReplayState;
}  // namespace detail

/// One frame with its bodies, and with imports of its own, which start with seeded contents. Those are plain lasting
/// resources: Weft places their barriers, and keeps their contents, whatever the frame's flags say.
class Replay {
 public:
  Replay(const Replay&) = delete;
  Replay(Replay&& other) noexcept;
  Replay& operator=(const Replay&) = delete;
  Replay& operator=(Replay&& other) noexcept;
  ~Replay();

  /// Declares the frame in `frame`, which must be empty. This object must live until that is submitted.
  void declare(Frame& frame);
  /// Declares the frame on `graph` and submits it. It does not wait.
  [[nodiscard]] Status submit(Graph& graph);
  /// Waits for the frames submitted so far, and hashes the contents of every import. It is comparable only between
  /// runs on one device and driver.
  [[nodiscard]] Result<std::uint64_t> checksum();
  /// Gives the imports their first contents again.
  [[nodiscard]] Status reset();

  /// A sentence for each read that no command can bring into its pass's results, so that the checksum is blind to it.
  [[nodiscard]] const std::vector<std::string>& gaps() const;

 private:
  friend class Replayer;
  explicit Replay(std::unique_ptr<detail::ReplayState> state);
  std::unique_ptr<detail::ReplayState> state_;
};

/// What `Replayer::run` found.
struct ReplayResult {
  std::uint64_t checksum = 0;
  /// Medians of the frames: declaring and submitting, and the GPU's time if the graph has a `Profile`.
  double cpu_micros = 0;
  double gpu_micros = 0;
  std::vector<std::string> gaps{};  ///< As `Replay::gaps`.
};

/// Makes replays on one device, and keeps their pipelines for later ones. One thread at a time may use it and them.
/// Seeding and hashing run on a graph of its own, so the caller's graph sees only the replayed frames.
class Replayer {
 public:
  /// `gpu` must stay where it is while this object or any of its replays lives.
  explicit Replayer(const Gpu& gpu);

  /// Makes the bodies and the imports of `frame`, which may hold anything and need not outlive the call. A valid frame
  /// that the bodies or the device cannot serve gives `ErrorCode::unsupported`, here or when it is submitted.
  [[nodiscard]] Result<Replay> prepare(const Structure& frame);
  /// Prepares `frame`, submits it `frames` times to `graph`, and takes the checksum. Afterwards `graph.plan()` is the
  /// plan that ran; its indices are those of `frame`.
  [[nodiscard]] Result<ReplayResult> run(Graph& graph, const Structure& frame, std::uint32_t frames = 1);

 private:
  std::shared_ptr<detail::ReplayDevice> device_;
};

}  // namespace weft
