#include "daemon/service/feed.h"

#include "base/limits.h"
#include "wire/events.h"
#include "wire/parse.h"

namespace efda::daemon {
namespace {

constexpr std::size_t kGatheredRows = 256;
constexpr std::size_t kGatheredBytes = limits::kMebibyte;

}  // namespace

// A feed is never sent again, so a number that goes back is a publisher that has started anew, and
// its rows are taken.
Part Feed::Number() {
  Part part{.rows = events_.rows()};
  if (!events_.has_origin()) return part;

  part.sequence = events_.origin().sequence();
  part.producer = &publishers_.Update(events_.origin().producer());
  if (part.sequence > part.producer->sequence()) {
    const std::uint64_t missed = part.sequence - part.producer->sequence();
    part.producer->set_missed(part.producer->missed() + missed);
    accounts_.Missed(missed);
  }
  part.producer->set_sequence(part.sequence + part.rows);
  return part;
}

bool Feed::Add(std::string_view message) {
  std::optional<Part> part;
  std::string_view model;
  try {
    wire::Parse(message, events_);
    if (events_.has_origin()) Ledger::Check(events_.origin());
    if (events_.has_rows()) part = Number();

    model = ModelName(events_.model());
    wire::Decode(events_, decoded_);
    if (decoded_.rows > 0) Gather(model, *part);
  } catch (const Error& error) {
    ApplyGathered();  // So that refusals are remembered in order.
    part && part->rows > 0 ? intake_.Refuse(error, model, *part) : Reject(error);
  }

  rows_ += part ? std::max<std::size_t>(part->rows, 1) : 1;
  bytes_ += message.size();
  return rows_ < kGatheredRows && bytes_ < kGatheredBytes;
}

void Feed::Gather(std::string_view model, const Part& part) {
  if (!parts_.empty() && part.rows < kGatheredRows && model == model_ &&
      gathered_.Matches(decoded_)) {
    gathered_.Append(decoded_);
  } else {
    ApplyGathered();
    model_ = model;
    std::swap(gathered_, decoded_);
  }
  parts_.push_back(part);
}

void Feed::ApplyGathered() {
  if (parts_.empty()) return;
  try {
    intake_.Apply(model_, gathered_, parts_);
  } catch (const Error& error) {
    for (const Part& part : parts_) intake_.Refuse(error, model_, part);
  }
  parts_.clear();
}

void Feed::Flush() {
  ApplyGathered();
  rows_ = 0;
  bytes_ = 0;
  journal_.StoreSoon();
}

}  // namespace efda::daemon
