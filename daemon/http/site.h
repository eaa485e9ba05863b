// All that --http serves. The server's thread answers for the page, the loop for /healthz, and
// the desk's for the rest, so none of the three waits for another's requests.
#pragma once

#include <atomic>
#include <utility>

#include <boost/asio/thread_pool.hpp>

#include "daemon/config.h"
#include "daemon/http/desk.h"

namespace efda::daemon::http {

class Site {
 public:
  // Binds, or throws. What it has posted to the loop must not run once it is destroyed.
  Site(Http config, Host host);
  ~Site();

  [[nodiscard]] std::string url() const { return server_.url(); }
  [[nodiscard]] Observer& observer() { return observer_; }

 private:
  // The requests that one thread has yet to answer.
  struct Queue {
    void Add(std::function<Response()> answer, Respond respond);

    std::function<void(std::function<void()>)> post;
    std::atomic<std::size_t> length = 0;
  };

  void Route(const Request& request, Respond respond);
  [[nodiscard]] Response Health() const;

  Http config_;
  Host host_;
  Response page_;
  Server server_;
  Observer observer_;
  Visits visits_;
  Desk desk_;
  Queue for_loop_;
  Queue for_desk_;
  boost::asio::thread_pool desk_thread_{1};  // Last, so that it ends before what it uses.
};

}  // namespace efda::daemon::http
