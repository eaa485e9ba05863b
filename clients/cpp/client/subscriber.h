// Receives one model's posteriors, and says when it has missed some; or its drift alarms. Both
// follow the daemon through restarts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "client/target.h"
#include "efda/v1/posteriors.pb.h"
#include "efda/v1/quality.pb.h"

namespace efda::client {

struct Received {
  // May have no rows, if there is only a gap to report. Valid until the next call.
  const v1::Posteriors& posteriors;

  std::uint64_t missed = 0;  // The posteriors just before these that were never received.

  // The numbers started again, because the daemon did or the model was deleted. Whether the last
  // posteriors before that were received is not known.
  bool restarted = false;
};

class Subscriber {
 public:
  // Returns once the subscription is live: every later posterior is received or reported missed.
  Subscriber(const Target& target, const std::string& model);

  // Nothing if the time runs out, or a signal arrives.
  std::optional<Received> Next(Duration timeout);

 private:
  bool ReadMessage();

  zmq::socket_t socket_;
  v1::Posteriors message_;
  bool message_is_unread_ = false;
  std::uint64_t epoch_ = 0;
  std::uint64_t expected_ = 0;
};

class AlarmSubscriber {
 public:
  // Returns once the subscription is live.
  AlarmSubscriber(const Target& target, const std::string& model);

  // Nothing if the time runs out, or a signal arrives.
  std::optional<v1::Alarm> Next(Duration timeout);

 private:
  zmq::socket_t socket_;
  std::string topic_;
};

}  // namespace efda::client
