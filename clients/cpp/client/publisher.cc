#include "client/publisher.h"

#include <thread>

#include "base/text.h"
#include "wire/events.h"
#include "wire/parse.h"

namespace efda::client {

using namespace std::chrono_literals;

Publisher::Publisher(const Target& target, const std::string& model, OnRefusal on_refusal,
                     const std::string& name)
    : controls_(ControlPool::Of(target)),
      timeout_(target.timeout),
      on_refusal_(std::move(on_refusal)),
      socket_(OpenSocket(zmq::socket_type::xpub)) {
  events_.set_model(model);
  events_.mutable_origin()->set_producer(name + "-" + RandomName());
  credit_bytes_ = AskProgress().credit_bytes();

  socket_.set(zmq::sockopt::sndhwm, 0);  // The credit bounds the queue, so nothing is dropped.
  AwaitSubscription(target);
}

Publisher::~Publisher() {
  if (std::uncaught_exceptions() > 0) return;
  try {
    Flush();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is nobody to tell.
  }
}

// Until the daemon's subscription has arrived, ZeroMQ drops whatever is published.
void Publisher::AwaitSubscription(const Target& target) {
  std::string address;
  controls_->Borrow([&](Control& control) {
    address = control.Locate(control.Status({.limit = 0}).feed()).text();
  });

  const net::Endpoint feed(address);
  net::Monitor monitor(Context(), socket_, ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
  target.Connect(socket_, feed);

  const Clock::time_point deadline = Clock::now() + target.timeout;
  while (net::Receive(socket_).empty()) {
    if (monitor.Next()) throw Error(Cause::kForbidden, "this key may not write");
    if (Clock::now() > deadline) {
      throw Error(Cause::kUnavailable, "cannot reach the feed at {}", Printable(feed.text()));
    }
    WaitForInput({socket_, monitor.socket()}, 100ms);
  }
}

v1::Outcome Publisher::AskProgress() {
  v1::Outcome outcome;
  controls_->Borrow([&](Control& control) {
    outcome = control.Progress(events_.origin().producer(), /*on_feed=*/true, delivery_.confirmed);
  });
  return outcome;
}

void Publisher::Transmit() {
  events_.mutable_origin()->set_sequence(delivery_.sent);
  zmq::message_t frame = net::Serialise(events_);
  wire::CheckSize(frame.size());

  constexpr std::size_t kQueueEntryBytes = 64;
  bytes_since_mark_ += frame.size() + kQueueEntryBytes;
  net::Send(socket_, {&frame, 1});
}

void Publisher::Send(const Batch& batch) {
  wire::Encode(batch, events_);
  Transmit();
  delivery_.sent += batch.rows;

  // One half of the credit keeps the daemon busy while it confirms the other.
  if (bytes_since_mark_ < credit_bytes_ / 2) return;
  bytes_since_mark_ = 0;
  AwaitProgress(std::exchange(mark_, delivery_.sent));
}

void Publisher::Flush() { AwaitProgress(delivery_.sent); }

void Publisher::AwaitProgress(std::uint64_t sequence) {
  Clock::time_point last_progress = Clock::now();
  for (auto pause = 250us; delivery_.confirmed < sequence;) {
    const v1::Outcome outcome = AskProgress();
    for (const v1::Refusal& refusal : outcome.refusals()) {
      if (on_refusal_) on_refusal_(refusal);
    }

    const v1::Producer& producer = outcome.producer();
    if (producer.sequence() != delivery_.confirmed) last_progress = Clock::now();
    delivery_ = {delivery_.sent, producer.sequence(), producer.refused(), producer.missed()};
    if (delivery_.confirmed >= sequence) break;

    const auto stalled = Clock::now() - last_progress;
    if (stalled > timeout_) {
      throw Error(Cause::kUnavailable,
                  "the daemon has taken nothing from the feed for a long time");
    }
    // If the daemon has started again and missed the last rows, this shows it the gap.
    if (stalled > 250ms) {
      wire::Encode(Batch(), events_);
      Transmit();
    }
    std::this_thread::sleep_for(pause);
    pause = std::min<std::chrono::microseconds>(2 * pause, stalled > 250ms ? 100ms : 2ms);
  }
}

}  // namespace efda::client
