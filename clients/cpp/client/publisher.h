// Sends events to the feed, and loses none while the daemon is up. A confirmed row has been
// applied, and is on disk within 200 ms.
#pragma once

#include <memory>

#include "client/control_pool.h"
#include "client/sender.h"

namespace efda::client {

class Publisher final : public Sender {
 public:
  // Returns once the daemon is listening. Its name in refusals and gaps starts with `name`.
  Publisher(const Target& target, const std::string& model, OnRefusal on_refusal = {},
            const std::string& name = "publisher");

  // Flushes, unless an exception is under way. Call Flush() to hear of failure.
  ~Publisher() override;

  void Send(const Batch& batch) override;
  void Flush() override;

 private:
  void AwaitSubscription(const Target& target);
  v1::Outcome AskProgress();
  void Transmit();
  void AwaitProgress(std::uint64_t sequence);

  std::shared_ptr<ControlPool> controls_;
  Duration timeout_;
  OnRefusal on_refusal_;
  zmq::socket_t socket_;
  v1::Events events_;

  std::size_t credit_bytes_ = 0;
  std::size_t bytes_since_mark_ = 0;
  std::uint64_t mark_ = 0;  // The rows sent when half of the credit was last used up.
};

}  // namespace efda::client
