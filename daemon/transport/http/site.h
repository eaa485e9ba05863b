// All that --http serves. The service's threads answer for events, the page and /healthz. Another
// thread answers for the metrics and the dashboard's documents, which may wait for a model.
#pragma once

#include <atomic>
#include <utility>

#include <boost/asio/thread_pool.hpp>

#include "daemon/transport/http/api_handler.h"
#include "daemon/transport/http/server.h"

namespace efda::daemon::http {

class Site {
 public:
  // Binds, or throws. The service has not started, and has stopped when this is destroyed.
  Site(Http config, Service& service);
  ~Site() { Stop(); }

  void EverySecond();

  // Answers nothing more that would wait for a model.
  void Stop();

  [[nodiscard]] std::string url() const { return server_.url(); }

 private:
  [[nodiscard]] std::optional<Response> Admit(const Request& request) const;
  void Route(const Request& request, Respond respond);
  [[nodiscard]] Response Health() const;

  Http config_;
  Service& service_;
  Response page_;
  Server server_;
  Traffic traffic_;
  ApiHandler api_{service_, traffic_};
  std::atomic<std::size_t> waiting_ = 0;    // Requests for that.
  boost::asio::thread_pool api_thread_{1};  // Last, so that it ends before what it uses.
};

}  // namespace efda::daemon::http
