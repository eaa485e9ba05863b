#include "daemon/transport/http/server.h"

#include <boost/asio/dispatch.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/text.h"
#include "daemon/transport/http/connection_table.h"

namespace efda::daemon::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using beast::http::field;
using boost::system::error_code;
using Socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

constexpr std::uint32_t kHeaderBytes = 16384;
constexpr std::chrono::seconds kHeaderTime(5);
constexpr std::chrono::seconds kBodyTime(10);
constexpr std::chrono::seconds kAnswerTime(30);
constexpr std::chrono::seconds kIdleTime(75);  // Longer than that of most proxies and clients.
constexpr std::chrono::seconds kCloseTime(1);

std::string HostOf(const asio::ip::address& address) {
  if (address.is_v4()) return address.to_string();
  if (!address.to_v6().is_v4_mapped()) return '[' + address.to_string() + ']';
  return make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
}

std::string HeaderOf(const Response& response, bool keeps_alive) {
  const auto reason = obsolete_reason(beast::http::int_to_status(response.status));
  std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n"
      "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
      "Referrer-Policy: no-referrer\r\nCross-Origin-Resource-Policy: same-origin\r\n",
      response.status, std::string_view(reason.data(), reason.size()), response.content_type,
      response.body->size(), keeps_alive ? "keep-alive" : "close");
  if (!response.headers.contains("Content-Security-Policy")) {
    text += "Content-Security-Policy: default-src 'none'; frame-ancestors 'none'\r\n";
  }
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  return text += "\r\n";
}

// A connection may outlive its server, in a response that waits for the disk.
struct Shared {
  Shared(std::size_t memory_bytes, Handlers given, std::optional<asio::ssl::context> context)
      : table(memory_bytes), handlers(std::move(given)), tls(std::move(context)) {}

  ConnectionTable table;
  Handlers handlers;
  std::optional<asio::ssl::context> tls;
};

// It does one thing at a time, and lives until it has nothing more to wait for.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, std::shared_ptr<Shared> shared)
      : socket_(std::move(socket)),
        shared_(std::move(shared)),
        place_(shared_->table.Add(socket_.native_handle(), kHeaderTime)) {
    error_code ignored;
    ignored = socket_.set_option(tcp::no_delay(true), ignored);
    request_.local_address = HostOf(socket_.local_endpoint(ignored).address());
  }
  ~Connection() { shared_->table.Remove(place_); }

  void Start() {
    if (!shared_->tls) return Begin();
    tls_.emplace(socket_, *shared_->tls)
        .async_handshake(asio::ssl::stream_base::server,
                         [self = shared_from_this()](error_code error) {
                           if (!error) self->Begin();
                         });
  }

 private:
  using Step = void (Connection::*)();
  using Buffers = std::array<asio::const_buffer, 2>;

  void Read() {
    const auto then = [self = shared_from_this()](error_code error, std::size_t size) {
      self->OnRead(error, size);
    };
    const asio::mutable_buffer room = buffer_.prepare(kHeaderBytes / 2);
    tls_ ? tls_->async_read_some(room, then) : socket_.async_read_some(room, then);
  }

  void Write(const Buffers& buffers, Step next) {
    const auto then = [self = shared_from_this(), next](error_code error, std::size_t) {
      if (!error) std::invoke(next, *self);
    };
    tls_ ? async_write(*tls_, buffers, then) : async_write(socket_, buffers, then);
  }

  void Begin() {
    parser_.emplace().header_limit(kHeaderBytes);
    parser_->body_limit(UINT64_MAX);  // Admit() says more than Beast would.
    request_ = {.local_address = std::move(request_.local_address)};
    is_admitted_ = false;
    Parse();
  }

  void OnRead(error_code error, std::size_t size) {
    const bool has_begun = parser_->got_some();
    if (error && has_begun && place_->is_late) {
      return Refuse(408, {Cause::kInvalid, "the request took too long to come"});
    }
    if (error) return;

    if (!has_begun) place_->Allow(kHeaderTime);
    buffer_.commit(size);
    Parse();
  }

  // Takes what has come, and then reads on, or answers.
  void Parse() {
    error_code error;
    while (buffer_.size() > 0 && !parser_->is_done() && !error) {
      buffer_.consume(parser_->put(buffer_.data(), error));
      if (!error && !is_admitted_ && parser_->is_header_done() && !Admit()) return;
    }

    const std::size_t bytes = parser_->get().body().size();
    if (error == beast::http::error::header_limit ||
        (!parser_->is_done() && buffer_.size() > kHeaderBytes)) {
      return Refuse(431, {Cause::kLimit, "the request's header is over {} bytes", kHeaderBytes});
    }
    if (error && error != beast::http::error::need_more) {
      return Refuse(400, {Cause::kMalformed, "the request is not valid HTTP: {}", error.message()});
    }
    if (!CheckSize(bytes)) return;
    if (!shared_->table.Hold(*place_, bytes)) {
      return Refuse(503, {Cause::kUnavailable, "too many large requests are under way"});
    }
    parser_->is_done() ? Answer() : Read();
  }

  bool CheckSize(std::uint64_t body_bytes) {
    const std::size_t most = shared_->table.most_body_bytes();
    if (body_bytes <= most) return true;
    Refuse(413,
           {Cause::kLimit, "a request's body can have {} bytes; send fewer rows at once", most});
    return false;
  }

  // False if it has written something, and goes on from there.
  bool Admit() {
    is_admitted_ = true;
    const auto& header = parser_->get();
    request_.method =
        header.method() == beast::http::verb::head ? "GET" : std::string(header.method_string());
    request_.target = std::string(header.target());
    request_.authorization = std::string(header[field::authorization]);
    if (const std::size_t hosts = header.count(field::host); hosts > 0 || header.version() > 10) {
      request_.host = hosts == 1 ? std::string(header[field::host]) : "";
    }
    if (header.count(field::origin) > 0) request_.origin = std::string(header[field::origin]);

    if (std::optional<Response> refusal = shared_->handlers.screen(request_)) {
      Send(*std::move(refusal));
      return false;
    }
    if (!CheckSize(parser_->content_length().value_or(0))) return false;

    place_->Allow(kBodyTime);
    if (parser_->is_done() || !beast::iequals(header[field::expect], "100-continue")) return true;
    Write({asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n"))}, &Connection::Parse);
    return false;
  }

  void Answer() {
    request_.body = std::move(parser_->get().body());
    place_->Allow(kAnswerTime, /*is_for_answer=*/true);
    shared_->handlers.answer(request_, [self = shared_from_this()](Response response) {
      asio::dispatch(
          self->socket_.get_executor(),
          [self, response = std::move(response)]() mutable { self->Send(std::move(response)); });
    });
  }

  void Refuse(unsigned status, const Error& error) {
    is_refused_ = true;
    Send(ErrorResponse(request_, status, error));
  }

  // A request that was not read to its end leaves no place to go on from.
  void Send(Response response) {
    const bool keeps_alive = parser_->is_done() && parser_->keep_alive() && !is_refused_;
    const bool has_body = parser_->get().method() != beast::http::verb::head;
    std::string().swap(request_.body);
    std::string().swap(parser_->get().body());
    header_ = HeaderOf(response, keeps_alive);
    body_ = std::move(response.body);

    shared_->table.Hold(*place_, body_->size());
    place_->Allow(kAnswerTime);
    Write({asio::buffer(header_), asio::buffer(*body_, has_body ? body_->size() : 0)},
          keeps_alive ? &Connection::KeepAlive : &Connection::Close);
  }

  void KeepAlive() {
    body_.reset();
    shared_->table.Hold(*place_, 0);
    place_->Allow(buffer_.size() > 0 ? kHeaderTime : kIdleTime);
    Begin();
  }

  void Close() {
    place_->Allow(kCloseTime);
    if (tls_)
      return tls_->async_shutdown([self = shared_from_this()](error_code) { self->Drain(); });

    error_code ignored;
    ignored = socket_.shutdown(tcp::socket::shutdown_send, ignored);
    Drain();
  }

  // To close with unread bytes would reset the connection, and the client might lose its answer.
  void Drain() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(kHeaderBytes),
                            [self = shared_from_this()](error_code error, std::size_t) {
                              if (!error) self->Drain();
                            });
  }

  Socket socket_;
  std::shared_ptr<Shared> shared_;
  ConnectionTable::Place place_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  beast::flat_buffer buffer_;

  // Of the current request.
  std::optional<beast::http::request_parser<beast::http::string_body>> parser_;
  Request request_;
  bool is_admitted_ = false;
  bool is_refused_ = false;
  std::string header_;
  std::shared_ptr<const std::string> body_;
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

std::optional<asio::ssl::context> TlsOf(const Http& config) try {
  if (config.certificate.empty()) return std::nullopt;

  asio::ssl::context context(asio::ssl::context::tls_server);
  context.set_options(asio::ssl::context::no_tlsv1 | asio::ssl::context::no_tlsv1_1);
  context.set_password_callback([](auto, auto) { return std::string(); });  // Or OpenSSL would ask.
  context.use_certificate_chain(asio::buffer(ReadFile(config.certificate)));
  context.use_private_key(asio::buffer(ReadFile(config.key)), asio::ssl::context::pem);
  if (SSL_CTX_check_private_key(context.native_handle()) == 1) return context;
  throw Error(Cause::kInvalid, "{} is not the key of that certificate",
              Printable(config.key.string()));
} catch (const boost::system::system_error& error) {
  throw Error(Cause::kInvalid,
              "{} and {} must be a certificate and its key, as PEM without a password: {}",
              Printable(config.certificate.string()), Printable(config.key.string()), error.what());
}

}  // namespace

class Server::Listener {
 public:
  Listener(asio::io_context& context, const tcp::endpoint& endpoint)
      : io(context), acceptor(io, endpoint), retry(io) {}

  asio::io_context& io;
  tcp::acceptor acceptor;
  asio::steady_timer retry;
  std::shared_ptr<Shared> shared;

  void Accept() {
    acceptor.async_accept(io, [this](error_code error, Socket socket) {
      if (error) {  // As when there is no descriptor left.
        retry.expires_after(std::chrono::milliseconds(100));
        return retry.async_wait([this](error_code) { Accept(); });
      }
      const auto connection = std::make_shared<Connection>(std::move(socket), shared);
      Accept();
      connection->Start();
    });
  }
};

Server::Server(asio::io_context& io, const Http& config, std::size_t memory_bytes,
               Handlers handlers) {
  const tcp::endpoint endpoint = EndpointOf(config.address.value());
  const auto shared = std::make_shared<Shared>(memory_bytes, std::move(handlers), TlsOf(config));
  try {
    listener_ = std::make_unique<Listener>(io, endpoint);
  } catch (const boost::system::system_error& error) {
    throw Error(Cause::kInvalid, "cannot serve HTTP at {}:{}: {}", HostOf(endpoint.address()),
                endpoint.port(), error.code().message());
  }
  listener_->shared = shared;
  listener_->Accept();
}

Server::~Server() = default;

void Server::Tend() { listener_->shared->table.EndLate(); }

std::string Server::url() const {
  const tcp::endpoint endpoint = listener_->acceptor.local_endpoint();
  return fmt::format("{}://{}:{}/", listener_->shared->tls ? "https" : "http",
                     HostOf(endpoint.address()), endpoint.port());
}

}  // namespace efda::daemon::http
