// Publishes posteriors, numbered for each model. A slow subscriber misses messages, sees that from
// the numbers, and holds nobody up.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>

#include <boost/asio/steady_timer.hpp>

#include <boost/asio/steady_timer.hpp>

#include "daemon/transport/zmq/authenticator.h"
#include "efda/v1/posteriors.pb.h"
#include "efda/v1/quality.pb.h"

namespace efda::daemon {

class PosteriorSocket {
 public:
  PosteriorSocket(boost::asio::io_context& io, zmq::context_t& context,
                  Authenticator& authenticator, const net::Endpoint& endpoint);

  [[nodiscard]] const net::Endpoint& endpoint() const { return listener_.endpoint; }

  // Gives the message its number.
  void Publish(v1::Posteriors& posteriors);

  // Alarms are not numbered: a quality request lists the latest.
  void Publish(const v1::Alarm& alarm);

  // Says how far each model's numbers have come, so that a missed last message shows too. The
  // second does it a few models at a time, so as to fill no subscriber's queue.
  void SendHeartbeats();
  void SpreadHeartbeats();

  // For a model that was deleted.
  void Forget(const std::string& model);

 private:
  struct Stream {
    std::uint64_t epoch = 0;
    std::uint64_t sequence = 0;
  };

  void SendSomeHeartbeats(const std::string& after);
  void SendHeartbeat(const std::string& model);
  void GreetSubscriber();

  boost::asio::steady_timer timer_;
  zmq::socket_t socket_;
  Listener listener_;
  Watcher watcher_;
  std::map<std::string, Stream> streams_;
  bool is_spreading_ = false;
  std::mt19937_64 epochs_{std::random_device()()};
};

}  // namespace efda::daemon
