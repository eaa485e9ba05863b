#include "daemon/transport/http/server.h"

#include <deque>
#include <thread>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/write.hpp>

#include "base/error.h"
#include "base/text.h"

namespace efda::daemon::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t kConnections = 64;
constexpr std::uint32_t kHeaderBytes = 16384;
constexpr std::chrono::seconds kReadTime(5);
constexpr std::chrono::seconds kAnswerTime(30);
constexpr std::chrono::seconds kCloseTime(1);

std::string HostOf(const asio::ip::address& address) {
  if (address.is_v4()) return address.to_string();
  if (!address.to_v6().is_v4_mapped()) return '[' + address.to_string() + ']';
  return make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
}

// It lives until it is closed, which its deadline does at the latest.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(asio::io_context& io, tcp::socket socket, const Server::Handler& handler)
      : io_(io), socket_(std::move(socket)), deadline_(io), handler_(handler) {
    parser_.header_limit(kHeaderBytes);
  }

  // Any body is left unread.
  void Start() {
    CloseAfter(kReadTime);
    beast::http::async_read_header(
        socket_, buffer_, parser_,
        [self = shared_from_this()](error_code error, std::size_t) { self->Handle(error); });
  }

  void Close() {
    error_code ignored;
    ignored = socket_.close(ignored);
    deadline_.cancel();
  }

  [[nodiscard]] bool is_open() const { return socket_.is_open(); }
  [[nodiscard]] bool awaits_answer() const { return awaits_answer_; }

 private:
  void CloseAfter(std::chrono::seconds time) {
    if (!is_open()) return;
    deadline_.expires_after(time);
    deadline_.async_wait([self = shared_from_this()](error_code error) {
      if (!error) self->Close();
    });
  }

  void Handle(error_code error) {
    CloseAfter(kAnswerTime);
    if (error == beast::http::error::header_limit || error == beast::http::error::buffer_overflow) {
      return Write(TextResponse(431, "the request is too large"));
    }
    if (error) return Write(TextResponse(400, "the request is not valid HTTP"));

    const auto& header = parser_.get();
    const auto host = beast::http::field::host;
    const Request request{.method = std::string(header.method_string()),
                          .target = std::string(header.target()),
                          .host = header.count(host) == 1 ? std::string(header[host]) : "",
                          .authorization = std::string(header[beast::http::field::authorization]),
                          .local_address = HostOf(socket_.local_endpoint(error).address())};

    awaits_answer_ = true;
    handler_(request, [&io = io_, weak = weak_from_this()](Response response) {
      asio::post(io, [weak, response = std::move(response)] {
        if (const auto self = weak.lock()) self->Write(response);
      });
    });
  }

  void Write(const Response& response) {
    awaits_answer_ = false;
    body_ = response.body;
    message_.result(response.status);
    message_.keep_alive(false);
    message_.set("Content-Type", response.content_type);
    message_.set("Cache-Control", "no-store");
    message_.set("X-Content-Type-Options", "nosniff");
    message_.set("Referrer-Policy", "no-referrer");
    message_.set("Cross-Origin-Resource-Policy", "same-origin");
    message_.set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'");
    for (const auto& [name, value] : response.headers) message_.set(name, value);
    message_.body() = {body_->data(), body_->size()};
    message_.content_length(body_->size());

    beast::http::async_write(socket_, message_,
                             [self = shared_from_this()](error_code error, std::size_t) {
                               error = self->socket_.shutdown(tcp::socket::shutdown_send, error);
                               self->CloseAfter(kCloseTime);
                               self->Drain();
                             });
  }

  // To close with unread bytes would reset the connection, and the client might lose its answer.
  void Drain() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(kHeaderBytes),
                            [self = shared_from_this()](error_code error, std::size_t) {
                              error ? self->Close() : self->Drain();
                            });
  }

  asio::io_context& io_;
  tcp::socket socket_;
  asio::steady_timer deadline_;
  const Server::Handler& handler_;
  bool awaits_answer_ = false;

  beast::flat_buffer buffer_{kHeaderBytes};
  beast::http::request_parser<beast::http::empty_body> parser_;
  std::shared_ptr<const std::string> body_;
  beast::http::response<beast::http::span_body<const char>> message_;
};

tcp::endpoint EndpointOf(const net::Endpoint& address) {
  std::string host = address.host();
  if (address.is_ipv6()) host = host.substr(1, host.size() - 2);

  error_code error;
  const asio::ip::address ip = asio::ip::make_address(host, error);
  if (error) {
    throw Error(Cause::kInvalid, "HTTP needs localhost or an IP address, got {}", Quoted(host));
  }
  return {ip, static_cast<std::uint16_t>(ParseNumber(address.port()).value_or(0))};
}

}  // namespace

class Server::Listener {
 public:
  explicit Listener(const tcp::endpoint& endpoint) : acceptor(io, endpoint), retry(io) {}

  void Accept() {
    acceptor.async_accept([this](error_code error, tcp::socket socket) {
      if (error) {  // As when there is no descriptor left.
        retry.expires_after(std::chrono::milliseconds(100));
        return retry.async_wait([this](error_code) { Accept(); });
      }

      MakeRoom();
      connections.push_back(std::make_shared<Connection>(io, std::move(socket), handler));
      connections.back()->Start();
      Accept();
    });
  }

  // The oldest that waits for its client gives way, so stalled clients cannot keep others out.
  void MakeRoom() {
    std::erase_if(connections, [](const auto& connection) { return !connection->is_open(); });
    if (connections.size() < kConnections) return;

    const auto stalled = std::ranges::find(connections, false, &Connection::awaits_answer);
    (stalled != connections.end() ? *stalled : connections.front())->Close();
  }

  Handler handler;
  asio::io_context io;
  tcp::acceptor acceptor;
  asio::steady_timer retry;
  std::deque<std::shared_ptr<Connection>> connections;  // Oldest first.
  std::thread thread;
};

Server::Server(const net::Endpoint& address) {
  const tcp::endpoint endpoint = EndpointOf(address);
  try {
    listener_ = std::make_unique<Listener>(endpoint);
  } catch (const boost::system::system_error& error) {
    throw Error(Cause::kInvalid, "cannot serve HTTP at {}:{}: {}", HostOf(endpoint.address()),
                endpoint.port(), error.code().message());
  }
}

Server::~Server() { Stop(); }

void Server::Start(Handler handler) {
  listener_->handler = std::move(handler);
  listener_->Accept();
  listener_->thread = std::thread([this] { listener_->io.run(); });
}

void Server::Stop() {
  listener_->io.stop();
  if (listener_->thread.joinable()) listener_->thread.join();
}

std::string Server::url() const {
  const tcp::endpoint endpoint = listener_->acceptor.local_endpoint();
  return fmt::format("http://{}:{}/", HostOf(endpoint.address()), endpoint.port());
}

}  // namespace efda::daemon::http
