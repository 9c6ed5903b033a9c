#pragma once

#include <memory>
#include <utility>

#include "weft/gpu.hpp"

namespace weft::detail {

/// The library's way into the private parts of the public classes.
struct Internals {
  template <class Owner, class State>
  static Owner own(std::shared_ptr<State> state) {
    Owner owner;
    shared(owner) = std::move(state);
    return owner;
  }
  template <class State>
  static std::shared_ptr<State>& shared(Shared<State>& owner) {
    return owner.state_;
  }
  template <class State>
  static const std::shared_ptr<State>& shared(const Shared<State>& owner) {
    return owner.state_;
  }

  static Frame make_frame(GraphState& graph, PassTables& tables, bool open) { return {graph, tables, open}; }
  /// Whether the frame was still open.
  static bool close(Frame& frame) { return std::exchange(frame.open_, false); }
  static Graph make_graph(std::unique_ptr<GraphState> state);
  static Gpu make_gpu(std::shared_ptr<DeviceState> device, Graph graph) {
    return {std::move(device), std::move(graph)};
  }

  static GraphState& graph(const Frame& frame) { return *frame.graph_; }
  static GraphState& graph(const Graph& graph) { return *graph.state_; }
  static std::uint64_t stamp(const Frame& frame) { return frame.stamp_; }
  static Encoder& encoder(const Commands& commands) { return *commands.encoder_; }
  static const std::shared_ptr<DeviceState>& device(const Gpu& gpu) { return gpu.device_; }
};

}  // namespace weft::detail
