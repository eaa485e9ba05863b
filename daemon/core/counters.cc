#include "daemon/core/counters.h"

#include <spdlog/spdlog.h>

#include "base/limits.h"
#include "base/text.h"
#include "wire/events.h"

namespace efda::daemon {
namespace {

bool IsTimeToLog(std::chrono::steady_clock::time_point& next) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next) return false;
  next = now + std::chrono::seconds(10);
  return true;
}

}  // namespace

v1::Refusal WholeRefusal(const Error& error, std::size_t rows) {
  v1::Refusal refusal;
  refusal.set_cause(wire::Encode(error.cause()));
  refusal.set_message(error.what());
  refusal.set_rows(static_cast<std::uint32_t>(rows));
  return refusal;
}

void Counters::Applied(const efda::Applied& applied, std::size_t rows) {
  const std::scoped_lock lock(mutex_);
  const std::size_t scored = rows - applied.refusals.size() - applied.duplicates - applied.learned -
                             applied.corrected - applied.retracted - applied.waiting.size();
  Received(rows - applied.refusals.size());
  counters_.set_duplicates(counters_.duplicates() + applied.duplicates);
  counters_.set_learned(counters_.learned() + applied.learned);
  counters_.set_scored(counters_.scored() + scored);
  counters_.set_corrected(counters_.corrected() + applied.corrected);
  counters_.set_retracted(counters_.retracted() + applied.retracted);
  counters_.set_waiting(counters_.waiting() + applied.waiting.size());
}

void Counters::Duplicates(std::size_t rows) {
  const std::scoped_lock lock(mutex_);
  Received(rows);
  counters_.set_duplicates(counters_.duplicates() + rows);
}

void Counters::Shed(std::size_t rows) {
  const std::scoped_lock lock(mutex_);
  Received(rows);
  counters_.set_shed(counters_.shed() + rows);
}

void Counters::Refused(v1::Refusal refusal, bool on_feed) {
  const std::scoped_lock lock(mutex_);
  Received(refusal.rows());
  const std::string cause(Name(static_cast<Cause>(refusal.cause())));
  (*counters_.mutable_refused())[cause] += refusal.rows();
  Remember(std::move(refusal), on_feed);
}

void Counters::Unreadable(const Error& error, bool on_feed) {
  const std::scoped_lock lock(mutex_);
  counters_.set_unreadable_messages(counters_.unreadable_messages() + 1);
  Remember(WholeRefusal(error, 0), on_feed);
}

void Counters::RefusedByShadow(v1::Refusal refusal) {
  const std::scoped_lock lock(mutex_);
  Remember(std::move(refusal), /*on_feed=*/false);
}

void Counters::Missed(std::uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  counters_.set_missed(counters_.missed() + rows);
}

void Counters::Evicted(const std::string& model, std::uint64_t pending_events) {
  const std::scoped_lock lock(mutex_);
  evictions_[model] = pending_events;
}

void Counters::LogEvictions(bool is_last) {
  constexpr int kMostLines = 20;
  const std::scoped_lock lock(mutex_);
  if (evictions_.empty() || !(is_last || IsTimeToLog(next_eviction_log_))) return;

  for (int line = 0; line < kMostLines && !evictions_.empty(); ++line) {
    const auto entry = evictions_.extract(evictions_.begin());
    spdlog::warn(
        "the model {} has evicted {} events that had no label yet, for their age or for room "
        "(efda status counts them)",
        entry.key(), entry.mapped());
  }
  if (!evictions_.empty()) spdlog::warn("so have {} more models", evictions_.size());
  evictions_.clear();
}

v1::Counters Counters::counters() const {
  const std::scoped_lock lock(mutex_);
  return counters_;
}

void Counters::Remember(v1::Refusal refusal, bool on_feed) {
  using std::chrono::milliseconds;
  const auto now = std::chrono::system_clock::now();
  refusal.set_unix_milliseconds(duration_cast<milliseconds>(now.time_since_epoch()).count());

  // A client on the control socket has its own answer.
  if (on_feed && IsTimeToLog(next_refusal_log_)) {
    spdlog::warn("refused on the feed: {}{} (efda refusals lists more)",
                 refusal.column().empty() ? "" : Quoted(refusal.column()) + ": ",
                 refusal.message());
  }

  if (refusals_.size() == limits::kRememberedRefusals) refusals_.pop_front();
  refusals_.push_back({std::move(refusal), on_feed});
}

void Counters::Latest(std::size_t count, Refusals& refusals) const {
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = refusals_.size() - std::min(count, refusals_.size()); i < refusals_.size();
       ++i) {
    *refusals.Add() = refusals_[i].refusal;
  }
}

void Counters::OfProducer(const v1::Producer& producer, bool on_feed, std::uint64_t first,
                          std::uint64_t end, Refusals& refusals) const {
  const std::scoped_lock lock(mutex_);
  if (producer.refused() == 0) return;
  for (const Entry& entry : refusals_) {
    const v1::Origin& origin = entry.refusal.origin();
    if (entry.on_feed == on_feed && origin.sequence() >= first && origin.sequence() < end &&
        origin.producer() == producer.name()) {
      *refusals.Add() = entry.refusal;
    }
  }
}

}  // namespace efda::daemon
