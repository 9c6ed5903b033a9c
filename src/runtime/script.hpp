#pragma once

#include <cstdint>
#include <vector>

#include "weft/gpu.hpp"

// A plan, flattened for recording and cut into command lists.

namespace weft::detail {

/// How a frame is cut into command lists.
struct Chunking {
  bool reuse = false;
  std::uint32_t threads = 1;
  bool poison = false;
  bool batch_edges = false;

  friend bool operator==(const Chunking&, const Chunking&) = default;
};

/// A barrier call, or a pass, or the one and then the other.
struct Op {
  std::uint32_t step = no_index;      ///< The step whose barriers come first.
  std::uint32_t pass = no_index;      ///< An index into `Structure::passes`.
  std::uint32_t position = no_index;  ///< The same pass in `Plan::passes`.
  std::uint32_t scope = no_index;
  std::uint16_t parts = 1;  ///< 0 without a pass.
  /// It is just one call of a pass: no barrier, and no scope begins.
  bool bare = false;
  /// It clears, or is not exactly one call of a pass.
  bool unusual = true;
  bool begins_scope = false;
  bool clears = false;  ///< Its scope begins with a clear.
  bool ends_scope = false;
  Slice poisoned{};  ///< Of `Script::poisoned`: transients to fill before all that.
};

/// The ops of one command list.
struct Chunk {
  Slice ops{};
  std::uint32_t batch = 0;
  std::uint32_t passes = 0;
  /// For a chunk that is some of the calls of one pass's callback, which; otherwise none.
  Slice parts{};
  /// All its passes are given as data, so its commands are kept until they change.
  bool kept = false;
  /// With `Chunking::batch_edges`, it is its batch's first, or last.
  bool starts_batch = false;
  bool ends_batch = false;
};

struct ScopeFacts {
  Variant variant{};
  Extent size{};
};

struct Script {
  Chunking chunking{};
  std::vector<Op> ops;
  std::vector<Chunk> chunks;
  std::vector<ScopeFacts> scopes;
  std::vector<std::uint32_t> poisoned;
  bool has_data_passes = false;
};

/// It is an error if the plan needs what the device lacks.
Result<Script> write_script(const Structure& frame, const Plan& plan, const DeviceInfo& device, Chunking chunking);

/// What pipelines are built for in the pass of `op`, which has a scope.
Variant variant_for(const Script& script, const Structure& frame, const Op& op);

}  // namespace weft::detail
