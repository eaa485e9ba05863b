#include "client/trainer.h"

#include "base/limits.h"
#include "base/text.h"
#include "wire/events.h"

namespace efda::client {
namespace {

constexpr std::size_t kMostPending = 512;

// With this many requests pending, a small batch gains nothing by leaving at once.
constexpr std::size_t kBusyPending = 16;
constexpr std::size_t kGatheredRows = 256;
constexpr std::size_t kGatheredBytes = limits::kMebibyte;

}  // namespace

Trainer::Trainer(const Target& target, Options options)
    : control_(target), options_(std::move(options)) {
  if (options_.producer.empty()) options_.producer = RandomName();

  const v1::Outcome outcome = control_.Progress(options_.producer, /*on_feed=*/false, UINT64_MAX);
  resumed_ = outcome.producer();
  credit_bytes_ = outcome.credit_bytes();

  v1::Request::Learn& learn = *request_.mutable_learn();
  learn.set_with_posteriors(static_cast<bool>(options_.on_posteriors));
  learn.mutable_events()->set_model(options_.model);
  learn.mutable_events()->mutable_origin()->set_producer(options_.producer);

  // What the daemon has applied may not be on disk yet. An empty request is answered once it is.
  if (resumed_.sequence() > 0) {
    Transmit(Batch(), resumed_.sequence());
    Flush();
  }
}

bool Trainer::Collect(Duration wait) {
  if (wait > Duration() && options_.while_waiting) options_.while_waiting();
  const std::optional<Response> response = control_.channel().Receive(wait);
  if (!response) return false;

  const v1::Outcome& outcome = response->reply.outcome();
  for (const v1::Refusal& refusal : outcome.refusals()) {
    if (options_.on_refusal) options_.on_refusal(refusal);
  }
  for (const v1::Posteriors& posteriors : outcome.posteriors()) options_.on_posteriors(posteriors);

  tally_.learned += outcome.learned();
  tally_.corrected += outcome.corrected();
  tally_.retracted += outcome.retracted();
  tally_.duplicates += outcome.repeated_events();
  tally_.waiting += static_cast<std::uint64_t>(outcome.waiting_size());
  tally_.exact &= !outcome.approximate();

  delivery_.confirmed = ends_.front();
  delivery_.refused = outcome.producer().refused();
  credit_bytes_ = outcome.credit_bytes();
  ends_.pop_front();
  return true;
}

void Trainer::Transmit(const Batch& batch, std::uint64_t sequence) {
  Channel& channel = control_.channel();
  while (channel.pending() >= kMostPending || channel.pending_bytes() >= credit_bytes_) {
    Collect(std::chrono::milliseconds(100));
  }

  v1::Events& events = *request_.mutable_learn()->mutable_events();
  wire::Encode(batch, events);
  events.mutable_origin()->set_sequence(sequence);
  channel.Send(request_);
  ends_.push_back(sequence + batch.rows);

  while (!ends_.empty() && Collect({})) {
  }
}

void Trainer::TransmitGathered() {
  if (gathered_.rows == 0) return;
  Transmit(gathered_, delivery_.sent - gathered_.rows);
  gathered_.rows = 0;
}

void Trainer::Send(const Batch& batch, std::uint64_t mark) {
  batch.Check();
  if (delivery_.sent < resumed_.sequence()) {
    const std::size_t skipped =
        std::min<std::uint64_t>(resumed_.sequence() - delivery_.sent, batch.rows);
    delivery_.sent += skipped;
    if (skipped < batch.rows) Send(batch.Slice(skipped, batch.rows - skipped), mark);
    return;
  }
  if (batch.rows == 0) return;

  const bool is_small = batch.rows < kGatheredRows && batch.numbers.bytes.size() < kGatheredBytes;
  if (gathered_.rows > 0 && !(is_small && gathered_.Matches(batch))) TransmitGathered();

  request_.mutable_learn()->set_mark(mark);
  if (gathered_.rows > 0) {
    gathered_.Append(batch);
  } else if (is_small && ends_.size() >= kBusyPending) {
    gathered_ = batch;
  } else {
    Transmit(batch, delivery_.sent);
  }

  delivery_.sent += batch.rows;
  if (gathered_.rows >= kGatheredRows || gathered_.numbers.bytes.size() >= kGatheredBytes) {
    TransmitGathered();
  }
}

void Trainer::Flush() {
  TransmitGathered();
  while (!ends_.empty()) Collect(std::chrono::milliseconds(100));
}

}  // namespace efda::client
