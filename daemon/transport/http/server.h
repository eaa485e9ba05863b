// HTTP/1.1, with or without TLS, on the service's threads. Only server.cc includes Beast.
#pragma once

#include <utility>

#include <boost/asio/io_context.hpp>

#include "daemon/transport/http/http_config.h"
#include "daemon/transport/http/message.h"

namespace efda::daemon::http {

class Server {
 public:
  // Binds, or throws. Its limits follow from the daemon's memory. `io` has stopped for good when
  // this is destroyed.
  Server(boost::asio::io_context& io, const Http& config, std::size_t memory_bytes,
         Handlers handlers);
  ~Server();

  // About once a second: closes the connections that have taken too long.
  void Tend();

  // Such as "http://127.0.0.1:8080/".
  [[nodiscard]] std::string url() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace efda::daemon::http
