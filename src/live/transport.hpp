#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// HTTP and WebSocket on loopback. This is slow to compile, so it includes nothing of Weft that might change.

namespace weft::live {

/// What is served.
struct Site {
  std::uint32_t most_clients = 0;
  std::uint32_t most_message_bytes = 0;
  /// The only page, at "/".
  std::string page;
  /// The answer to a message. While it `may_wait` it can give none, and is then asked again shortly.
  std::function<std::optional<std::string>(std::string_view message, bool may_wait)> answer;
};

/// Serves a site on a thread of its own. Destroying it drops every connection.
class Transport {
 public:
  /// With port 0, the system picks one. Throws if it cannot listen.
  Transport(std::uint16_t port, Site site);
  Transport(const Transport&) = delete;
  Transport(Transport&&) = delete;
  Transport& operator=(const Transport&) = delete;
  Transport& operator=(Transport&&) = delete;
  ~Transport();

  [[nodiscard]] std::uint16_t port() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft::live
