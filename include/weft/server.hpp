#pragma once

#include <cstdint>
#include <memory>

#include "weft/graph.hpp"

// A running graph's frame, plan and times over a WebSocket, and its report as a live page. Link weft::server.
// docs/inspecting.md gives the requests.

namespace weft {

/// What a `Server` takes. A further client is refused, and one that sends a longer message is dropped.
namespace limits {
/// Connected at once.
inline constexpr std::uint32_t server_clients = 8;
/// In one request.
inline constexpr std::uint32_t server_message_bytes = 4096;
}  // namespace limits

/// Serves one graph on 127.0.0.1 while it lives. Clients are answered on a thread of its own, from copies, so they
/// never delay a frame. They can only read. It may outlive the graph, and then serves the last frame.
class Server {
 public:
  /// Starts to listen, and turns on `Profile::passes` if the device has timestamps. With port 0, the system picks one.
  static Result<Server> start(Graph& graph, std::uint16_t port);

  Server(const Server&) = delete;
  Server(Server&& other) noexcept;
  Server& operator=(const Server&) = delete;
  Server& operator=(Server&& other) noexcept;
  /// Stops listening, and drops its clients.
  ~Server();

  /// The port that it listens on.
  [[nodiscard]] std::uint16_t port() const;

 private:
  struct State;
  explicit Server(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace weft
