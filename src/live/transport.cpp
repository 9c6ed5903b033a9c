#include "live/transport.hpp"

#include <chrono>
#include <thread>
#include <utility>
// Boost 1.74 needs <utility> before it.
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/websocket/stream.hpp>

namespace weft::live {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;
using ErrorCode = boost::system::error_code;
using Request = http::request<http::empty_body>;

/// How long a client may take to send its request or to take an answer, and how long an answer may be put off.
constexpr auto patience = 15s;
constexpr auto retry_delay = 20ms;
/// Beyond the WebSocket clients: room for browsers that fetch the page, and for those who must be told no.
constexpr std::uint32_t spare_connections = 32;

/// It lets a program listen again at once after a restart. On Windows it would also let two share one port unawares.
#ifdef _WIN32
constexpr bool reuse_address = false;
#else
constexpr bool reuse_address = true;
#endif

/// What all connections share. Only the server's thread touches it.
struct Shared {
  Site site;
  std::uint32_t connections = 0;
  std::uint32_t clients = 0;
};

/// A web page can send a request to any port, and can make its own name resolve to loopback. The first shows in
/// Origin and the second in Host. Any port passes, so that a tunnel can forward from another.
bool is_local(const Request& request) {
  const auto host = request[http::field::host];
  const auto name = host.substr(0, host.find(':'));
  const bool port_is_number = host.find_first_not_of("0123456789", name.size() + 1) == host.npos;
  const std::size_t origins = request.count(http::field::origin);
  return request.count(http::field::host) == 1 && port_is_number &&
         (name == "127.0.0.1" || boost::beast::iequals(name, "localhost")) &&
         (origins == 0 || (origins == 1 && request[http::field::origin] == "http://" + std::string(host)));
}

// NOLINTBEGIN(bugprone-unused-return-value): a socket that cannot be tuned or closed leaves nothing to be done.

/// One request for the page, or one WebSocket client. It lives while an operation is pending. It reads the next
/// message only when the last answer has gone out, so a client that does not read holds one answer and no more.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Shared& shared)
      : stream_(std::move(socket)), timer_(stream_.get_executor()), shared_(shared) {
    ++shared_.connections;
  }
  Connection(const Connection&) = delete;
  Connection(Connection&&) = delete;
  Connection& operator=(const Connection&) = delete;
  Connection& operator=(Connection&&) = delete;
  ~Connection() {
    --shared_.connections;
    shared_.clients -= is_client_ ? 1 : 0;
  }

  void start() {
    limit_time();
    http::async_read(stream_.next_layer(), buffer_, parser_, then(&Connection::route));
  }

 private:
  /// A completion handler. All are of one type, which keeps Beast's templates few.
  struct Then {
    std::shared_ptr<Connection> self;
    void (Connection::*next)(ErrorCode);

    void operator()(ErrorCode error, std::size_t /*bytes*/ = 0) const { (*self.*next)(error); }
  };

  Then then(void (Connection::*next)(ErrorCode)) { return {shared_from_this(), next}; }

  void limit_time() {
    timer_.expires_after(patience);
    timer_.async_wait(then(&Connection::drop));
  }

  void drop(ErrorCode error) {
    if (!error) {
      stream_.next_layer().close(error);
    }
  }

  void route(ErrorCode error) {
    const Request& request = parser_.get();
    const auto path = request.target().substr(0, request.target().find('?'));
    if (error) {
      respond(http::status::bad_request, "This is no HTTP request, or it is too large.\n");
    } else if (!is_local(request)) {
      respond(http::status::forbidden, "Only localhost, and the page that this server sent, may ask.\n");
    } else if (request.method() != http::verb::get || path != "/") {
      respond(http::status::not_found, "There is only GET /.\n");
    } else if (!websocket::is_upgrade(request)) {
      respond(http::status::ok, shared_.site.page);
    } else if (shared_.clients >= shared_.site.most_clients) {
      respond(http::status::service_unavailable, "There are too many clients.\n");
    } else {
      is_client_ = true;
      ++shared_.clients;
      stream_.next_layer().set_option(asio::ip::tcp::no_delay(true), error);
      stream_.read_message_max(shared_.site.most_message_bytes);
      stream_.auto_fragment(false);
      stream_.set_option(websocket::stream_base::timeout{patience, 4 * patience, true});
      stream_.async_accept(request, then(&Connection::listen));
    }
  }

  void respond(http::status status, std::string body) {
    response_ = {status, 11, std::move(body)};
    response_.set(http::field::content_type, status == http::status::ok ? "text/html; charset=utf-8" : "text/plain");
    response_.set(http::field::cache_control, "no-store");
    response_.set(http::field::x_frame_options, "DENY");
    response_.keep_alive(false);
    response_.prepare_payload();
    http::async_write(stream_.next_layer(), response_, then(&Connection::finish));
  }

  void finish(ErrorCode error) {
    timer_.cancel();
    stream_.next_layer().shutdown(Socket::shutdown_send, error);
  }

  void listen(ErrorCode error) {
    timer_.cancel();
    buffer_.clear();
    if (!error) {
      stream_.async_read(buffer_, then(&Connection::take_message));
    }
  }

  void take_message(ErrorCode error) {
    asked_ = Clock::now();
    answer(error);
  }

  void answer(ErrorCode error) {
    if (error) {
      return;
    }
    const std::string_view message(static_cast<const char*>(buffer_.data().data()), buffer_.size());
    answer_ = shared_.site.answer(message, Clock::now() - asked_ < patience);
    if (answer_) {
      limit_time();
      stream_.async_write(asio::const_buffer(answer_->data(), answer_->size()), then(&Connection::listen));
    } else {
      timer_.expires_after(retry_delay);
      timer_.async_wait(then(&Connection::answer));
    }
  }

  websocket::stream<Socket, false> stream_;
  Timer timer_;
  Shared& shared_;
  boost::beast::flat_buffer buffer_;
  http::request_parser<http::empty_body> parser_;
  http::response<http::string_body> response_;
  std::optional<std::string> answer_;
  Clock::time_point asked_;
  bool is_client_ = false;
};

// NOLINTEND(bugprone-unused-return-value)

}  // namespace

struct Transport::State {
  State(std::uint16_t wanted_port, Site site)
      : shared{std::move(site)},
        acceptor(context.get_executor(), {asio::ip::address_v4::loopback(), wanted_port}, reuse_address),
        pause(context.get_executor()),
        port(acceptor.local_endpoint().port()) {}

  void accept() {
    acceptor.async_accept([this](ErrorCode error, Socket socket) {
      if (error) {
        // The process may be out of descriptors, and then trying again at once would spin.
        pause.expires_after(retry_delay);
        pause.async_wait([this](ErrorCode) { accept(); });
        return;
      }
      accept();
      if (shared.connections < shared.site.most_clients + spare_connections) {
        std::make_shared<Connection>(std::move(socket), shared)->start();
      }
    });
  }

  void run() {
    while (!context.stopped()) {
      try {
        context.run();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it costs one connection, not the program.
      }
    }
  }

  Shared shared;  // The context owns the connections, which refer to this.
  asio::io_context context{1};
  asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor;
  Timer pause;
  std::uint16_t port;
  std::thread thread;
};

Transport::Transport(std::uint16_t port, Site site) : state_(std::make_unique<State>(port, std::move(site))) {
  state_->accept();
  state_->thread = std::thread([state = state_.get()] { state->run(); });
}

Transport::~Transport() {
  state_->context.stop();
  state_->thread.join();
}

std::uint16_t Transport::port() const { return state_->port; }

}  // namespace weft::live
