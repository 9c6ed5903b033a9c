#include "weft/server.hpp"

#include <nlohmann/json.hpp>

#include "base/failure.hpp"
#include "inspect/text.hpp"
#include "live/follower.hpp"
#include "live/transport.hpp"
#include "report/formats.hpp"

namespace weft {
namespace {

using Latest = live::Follower::Latest;

std::string refusal(std::string_view why) {
  return fmt::format(R"({{"ok": false, "error": {}}})", inspect::json_string(why));
}

/// It changes when a report would say something new, other than new times.
std::uint64_t revision_of(const Latest& latest) {
  return 2 * latest.revision + (latest.timing->passes.empty() ? 0 : 1);
}

std::string times_answer(const Latest& latest) {
  std::string passes;
  for (const PassTiming& pass : latest.timing->passes) {
    passes += fmt::format(
        R"({}{{"name": {}, "queue": "{}", "start_micros": {:.3f}, "micros": {:.3f}, "cpu_micros": {:.3f}}})",
        passes.empty() ? "" : ", ", inspect::json_string(pass.name), to_string(pass.queue), pass.start_micros,
        pass.micros, pass.cpu_micros);
  }
  return fmt::format(
      R"({{"ok": true, "frame": {}, "gpu_micros": {:.3f}, "passes": [{}], "transient_bytes": {}, "revision": {}}})",
      latest.timing->frame, latest.timing->gpu_micros, passes, latest.planned->plan.transient_bytes(),
      revision_of(latest));
}

std::string graph_answer(const Latest& latest) {
  const auto& [file, plan] = *latest.planned;
  return fmt::format(R"({{"ok": true, "revision": {}, "frame": {}, "plan": {}}})", revision_of(latest), file.text(),
                     plan_json(file.structure(), plan));
}

std::string report_answer(const Latest& latest) {
  return fmt::format(R"({{"ok": true, "revision": {}, "report": {}}})", revision_of(latest),
                     report::page_data({latest.planned->file, latest.planned->plan, *latest.timing}));
}

std::optional<std::string> answer(const Latest& latest, std::string_view message, bool may_wait) {
  const nlohmann::json request = nlohmann::json::parse(message, nullptr, false);
  const auto found = request.find("cmd");
  if (found == request.end() || !found->is_string()) {
    return refusal(R"(a request is a JSON object with the string "cmd", such as {"cmd": "profile.passes"})");
  }
  const auto& command = found->get_ref<const std::string&>();
  const bool wants_times = command == "profile.passes";
  if (!wants_times && command != "graph" && command != "report") {
    return refusal(
        fmt::format("there is no command {}; there are profile.passes, graph and report", inspect::excerpt(command)));
  }
  if (wants_times && !latest.profiled) {
    return refusal("the passes are not being timed: the device has no timestamps, or the program has turned that off");
  }
  if (!latest.planned || (wants_times && latest.timing->frame == 0)) {
    return may_wait ? std::nullopt : std::optional(refusal("no frame has finished yet"));
  }
  return wants_times ? times_answer(latest) : command == "graph" ? graph_answer(latest) : report_answer(latest);
}

}  // namespace

struct Server::State {
  std::shared_ptr<detail::Observer> observer;
  std::optional<live::Transport> transport;
};

Result<Server> Server::start(Graph& graph, std::uint16_t port) {
  const auto follower = std::make_shared<live::Follower>();
  auto state = std::make_unique<State>();
  try {
    state->transport.emplace(port,
                             live::Site{limits::server_clients, limits::server_message_bytes, report::page("null"),
                                        [follower](std::string_view message, bool may_wait) {
                                          return answer(follower->latest(), message, may_wait);
                                        }});
  } catch (const std::runtime_error& error) {
    return fail(ErrorCode::file_error, "cannot listen on 127.0.0.1:{}: {}", port, error.what());
  }
  state->observer = std::make_shared<detail::Observer>([follower](const auto& seen) { follower->see(seen); });
  detail::GraphState& followed = detail::Internals::graph(graph);
  followed.observers.push_back(state->observer);
  live::time_passes(followed);
  return Server(std::move(state));
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

std::uint16_t Server::port() const { return state_->transport->port(); }

}  // namespace weft
