// Sends events over the control socket, many requests at a time. A confirmed row is on disk, and
// was applied exactly once, through lost connections and restarts of the daemon.
#pragma once

#include <deque>
#include <string>

#include "client/control.h"
#include "client/sender.h"

namespace efda::client {

// What became of the confirmed rows that were not refused. One that is in none of these was only
// scored, or was applied when it was first sent, before a connection was lost.
struct Tally {
  std::uint64_t learned = 0;
  std::uint64_t corrected = 0;
  std::uint64_t retracted = 0;
  std::uint64_t duplicates = 0;
  std::uint64_t waiting = 0;  // Labels whose events had not come.
  bool exact = true;          // The corrections and retractions were.
};

class Trainer final : public Sender {
 public:
  struct Options {
    std::string model;

    // To take up an earlier trainer's work: its producer(). Give this one the same rows from the
    // first on, and it skips those that the daemon has.
    std::string producer;

    OnRefusal on_refusal;
    std::function<void(const v1::Posteriors&)> on_posteriors;  // Not for rows that were sent again.

    // Called at least every 100 ms of waiting. It may throw to stop.
    std::function<void()> while_waiting;
  };

  // Rows that were not flushed before its end may or may not be applied.
  Trainer(const Target& target, Options options);

  // Small batches are gathered while the daemon is busy.
  void Send(const Batch& batch) override { Send(batch, 0); }

  // The daemon stores `mark` with the batch, such as a digest of all rows so far, for resumed().
  void Send(const Batch& batch, std::uint64_t mark);
  void Flush() override;

  [[nodiscard]] const std::string& producer() const { return options_.producer; }

  [[nodiscard]] const Tally& tally() const { return tally_; }

  // What the daemon had from this producer at the start.
  [[nodiscard]] const v1::Producer& resumed() const { return resumed_; }

 private:
  void Transmit(const Batch& batch, std::uint64_t sequence);
  void TransmitGathered();
  bool Collect(Duration wait);

  Control control_;
  Options options_;
  v1::Request request_;
  Batch gathered_;
  std::deque<std::uint64_t> ends_;  // For each pending request, the number after its last row.
  v1::Producer resumed_;
  Tally tally_;
  std::size_t credit_bytes_ = 0;
};

}  // namespace efda::client
