// What became of every event received, and the latest refusals in full.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "base/error.h"
#include "efda/v1/control.pb.h"
#include "engine/applied.h"

namespace efda::daemon {

// Safe for any threads.
class Counters {
 public:
  // Each of these also counts the rows as received.
  // The first takes a batch of so many rows, but for those that it refused.
  void Applied(const efda::Applied& applied, std::size_t rows);
  void Duplicates(std::size_t rows);
  void Shed(std::size_t rows);
  void Refused(v1::Refusal refusal, bool on_feed);

  void Unreadable(const Error& error, bool on_feed);
  // A shadow's rows are counted for the model that it follows, so its refusal is only listed.
  void RefusedByShadow(v1::Refusal refusal);

  void Missed(std::uint64_t rows);

  // The second logs the totals that have risen: every ten seconds at most, unless it is the last.
  void Evicted(const std::string& model, std::uint64_t pending_events);
  void LogEvictions(bool is_last);

  [[nodiscard]] v1::Counters counters() const;

  using Refusals = google::protobuf::RepeatedPtrField<v1::Refusal>;

  // Both add refusals oldest first. The second takes a producer's sequence numbers in [first, end).
  void Latest(std::size_t count, Refusals& refusals) const;
  void OfProducer(const v1::Producer& producer, bool on_feed, std::uint64_t first,
                  std::uint64_t end, Refusals& refusals) const;

 private:
  struct Entry {
    v1::Refusal refusal;
    bool on_feed = false;
  };

  void Received(std::size_t rows) { counters_.set_received(counters_.received() + rows); }
  void Remember(v1::Refusal refusal, bool on_feed);

  mutable std::mutex mutex_;
  v1::Counters counters_;
  std::deque<Entry> refusals_;
  std::map<std::string, std::uint64_t> evictions_;
  std::chrono::steady_clock::time_point next_refusal_log_;
  std::chrono::steady_clock::time_point next_eviction_log_;
};

// For `rows` rows that share one fault.
v1::Refusal WholeRefusal(const Error& error, std::size_t rows);

}  // namespace efda::daemon
