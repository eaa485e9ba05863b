#include "daemon/service/accounts.h"

#include <spdlog/spdlog.h>

#include "base/limits.h"
#include "base/text.h"
#include "wire/events.h"

namespace efda::daemon {

v1::Refusal WholeRefusal(const Error& error, std::size_t rows) {
  v1::Refusal refusal;
  refusal.set_cause(wire::Encode(error.cause()));
  refusal.set_message(error.what());
  refusal.set_rows(static_cast<std::uint32_t>(rows));
  return refusal;
}

void Accounts::Applied(const efda::Applied& applied, std::size_t rows) {
  const std::size_t scored = rows - applied.refusals.size() - applied.duplicates - applied.learned -
                             applied.corrected - applied.retracted - applied.waiting.size();
  Duplicates(applied.duplicates);
  Received(rows - applied.refusals.size() - applied.duplicates);
  counters_.set_learned(counters_.learned() + applied.learned);
  counters_.set_scored(counters_.scored() + scored);
  counters_.set_corrected(counters_.corrected() + applied.corrected);
  counters_.set_retracted(counters_.retracted() + applied.retracted);
  counters_.set_waiting(counters_.waiting() + applied.waiting.size());
}

void Accounts::Duplicates(std::size_t rows) {
  Received(rows);
  counters_.set_duplicates(counters_.duplicates() + rows);
}

void Accounts::Shed(std::size_t rows) {
  Received(rows);
  counters_.set_shed(counters_.shed() + rows);
}

void Accounts::Refused(v1::Refusal refusal, bool on_feed) {
  Received(refusal.rows());
  const std::string cause(Name(static_cast<Cause>(refusal.cause())));
  (*counters_.mutable_refused())[cause] += refusal.rows();
  Remember(std::move(refusal), on_feed);
}

void Accounts::Unreadable(const Error& error, bool on_feed) {
  counters_.set_unreadable_messages(counters_.unreadable_messages() + 1);
  Remember(WholeRefusal(error, 0), on_feed);
}

void Accounts::Remember(v1::Refusal refusal, bool on_feed) {
  using std::chrono::milliseconds;
  const auto now = std::chrono::system_clock::now();
  refusal.set_unix_milliseconds(duration_cast<milliseconds>(now.time_since_epoch()).count());

  // A client on the control socket has its own answer.
  if (on_feed && abs(now - last_logged_) >= std::chrono::seconds(10)) {
    last_logged_ = now;
    spdlog::warn("refused on the feed: {}{} (efda refusals lists more)",
                 refusal.column().empty() ? "" : Quoted(refusal.column()) + ": ",
                 refusal.message());
  }

  if (refusals_.size() == limits::kRememberedRefusals) refusals_.pop_front();
  refusals_.push_back({std::move(refusal), on_feed});
}

void Accounts::Latest(std::size_t count, Refusals& refusals) const {
  for (std::size_t i = refusals_.size() - std::min(count, refusals_.size()); i < refusals_.size();
       ++i) {
    *refusals.Add() = refusals_[i].refusal;
  }
}

void Accounts::OfProducer(const v1::Producer& producer, bool on_feed, std::uint64_t first,
                          std::uint64_t end, Refusals& refusals) const {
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
