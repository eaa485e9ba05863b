// The whole daemon: its state, and the sockets around it, on one loop.
#pragma once

#include <list>
#include <utility>

#include <boost/asio/signal_set.hpp>

#include "daemon/http/site.h"
#include "daemon/kafka/link.h"
#include "daemon/sockets/control_socket.h"
#include "daemon/sockets/feed_socket.h"
#include "daemon/sockets/posterior_socket.h"

namespace efda::daemon {

class Daemon {
 public:
  // Loads the state and binds the sockets. Throws if it cannot.
  explicit Daemon(const Config& config);

  // Until SIGTERM or SIGINT. Throws if it then cannot store the state.
  void Run();

 private:
  void CreateConfiguredModels(const Config& config);
  void ServeHttp(const Http& config);
  void EverySecond();
  void Expire(const std::string& model);
  void AddToStatus(v1::Status& status) const;
  [[nodiscard]] v1::Status StatusWithoutModels() const;
  void DrainFeeds();

  const Clock::time_point started_ = Clock::now();
  File lock_;
  zmq::context_t context_;  // Before `loop_`, whose unrun handlers may hold messages.
  Loop loop_;
  Lanes lanes_{loop_};
  boost::asio::signal_set signals_;
  boost::asio::steady_timer timer_;

  State state_{loop_};
  Journal journal_;
  Accounts accounts_;

  Gate gate_;
  PosteriorSocket posteriors_;
  Intake intake_;
  Feed feed_;
  Commands commands_;
  FeedSocket feed_socket_;
  std::list<FeedSocket> upstreams_;
  ControlSocket control_;
  KafkaLink kafka_;
  std::optional<http::Site> site_;
};

}  // namespace efda::daemon
