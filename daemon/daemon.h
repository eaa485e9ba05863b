// The whole daemon: the service, and the transports around it.
#pragma once

#include <utility>

#include <boost/asio/signal_set.hpp>

#include <list>
#include <optional>

#include "daemon/config.h"
#include "daemon/transport/http/site.h"
#include "daemon/transport/kafka/link.h"
#include "daemon/transport/zmq/control_socket.h"
#include "daemon/transport/zmq/feed_socket.h"
#include "daemon/transport/zmq/posterior_socket.h"

namespace efda::daemon {

class Daemon {
 public:
  // Loads the state and binds the sockets. Throws if it cannot. The memory and the threads are set.
  explicit Daemon(const Config& config);
  ~Daemon();

  // Until SIGTERM or SIGINT. Throws if it then cannot store the state.
  void Run();

 private:
  void CreateConfiguredModels(const Config& config);
  void EverySecond();
  void AddToStatus(v1::Status& status);
  void DrainFeeds();

  File lock_;
  boost::asio::io_context main_;  // For the signals, and for what is done every second.
  boost::asio::signal_set signals_;
  zmq::context_t context_;

  Service service_;
  Feed feed_{service_};
  Commands commands_{service_};

  Authenticator authenticator_;
  PosteriorSocket posteriors_;
  FeedSocket feed_socket_;
  std::list<FeedSocket> upstreams_;
  ControlSocket control_;
  std::optional<http::Site> site_;
  std::optional<KafkaLink> kafka_;
};

}  // namespace efda::daemon
