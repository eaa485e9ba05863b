// HTTP on a thread of its own, one request to a connection. Only server.cc includes Beast.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "net/endpoint.h"

namespace efda::daemon::http {

struct Request {
  std::string method;
  std::string target;
  std::string host;  // Empty unless there is exactly one such header.
  std::string authorization;
  std::string local_address;  // That the client connected to, as a Host header would have it.
};

struct Response {
  unsigned status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::shared_ptr<const std::string> body;
  std::map<std::string, std::string> headers;
};

inline Response TextResponse(unsigned status, const std::string& line) {
  return {.status = status, .body = std::make_shared<const std::string>(line + '\n')};
}

// To be called once, from any thread, while the server exists. The client may have gone.
using Respond = std::function<void(Response)>;

class Server {
 public:
  // It runs on the server's thread, and must not block.
  using Handler = std::function<void(const Request&, Respond)>;

  // Binds, or throws.
  explicit Server(const net::Endpoint& address);
  ~Server();

  void Start(Handler handler);

  // Once it has returned, the handler is not called again.
  void Stop();

  // Such as "http://127.0.0.1:8080/".
  [[nodiscard]] std::string url() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace efda::daemon::http
