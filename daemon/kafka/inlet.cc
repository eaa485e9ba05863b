#include "daemon/kafka/inlet.h"

#include "base/limits.h"
#include "base/text.h"
#include "daemon/kafka/board.h"
#include "daemon/service/accounts.h"
#include "wire/events.h"
#include "wire/parse.h"

namespace efda::daemon {
namespace {

constexpr std::size_t kGatheredRows = 256;
constexpr std::size_t kGatheredBytes = limits::kMebibyte;

}  // namespace

void Inlet::Decode(const kafka::Record& record, Source& source) {
  wire::Parse(record.value.value_or(""), events_);
  source.rows = events_.rows();
  if (!events_.model().empty() && events_.model() != model_) {
    throw Error(Cause::kNotFound, "events for the model {}, on the topic of {}",
                Quoted(events_.model()), Quoted(model_));
  }
  wire::Decode(events_, decoded_);
}

void Inlet::Add(const kafka::Record& record) {
  Source source{record.offset};
  try {
    Decode(record, source);
  } catch (const Error& error) {
    Flush();  // So that refusals are in order.
    return Refuse(WholeRefusal(error, source.rows), source);
  }
  if (source.rows == 0) return;

  if (!is_empty() && source.rows < kGatheredRows && gathered_.Matches(decoded_)) {
    gathered_.Append(decoded_);
  } else {
    Flush();
    std::swap(gathered_, decoded_);
  }
  sources_.push_back(source);
  gathered_bytes_ += record.value->size();
  if (gathered_.rows >= kGatheredRows || gathered_bytes_ >= kGatheredBytes) Flush();
}

void Inlet::Flush() {
  if (is_empty()) return;
  try {
    Count(apply_(gathered_));
  } catch (const Error& error) {
    if (error.cause() == Cause::kUnavailable) throw;
    for (const Source& source : sources_) Refuse(WholeRefusal(error, source.rows), source);
  }
  sources_.clear();
  gathered_bytes_ = 0;
}

void Inlet::Count(Applied applied) {
  Applied& total = report_.applied;
  report_.rows += gathered_.rows - applied.refusals.size();
  total.learned += applied.learned;
  total.corrected += applied.corrected;
  total.retracted += applied.retracted;
  total.duplicates += applied.duplicates;
  total.waiting.insert(total.waiting.end(), applied.waiting.begin(), applied.waiting.end());

  auto source = sources_.begin();
  std::size_t first_row = 0;
  for (Refusal& refusal : applied.refusals) {
    while (refusal.row >= first_row + source->rows) first_row += source++->rows;
    refusal.row -= first_row;
    Refuse(wire::Encode(refusal), *source);
  }
}

void Inlet::Refuse(v1::Refusal refusal, const Source& source) {
  const std::string row = refusal.has_row() ? fmt::format(", row {}", refusal.row()) : "";
  refusal.set_message(fmt::format("{} (topic {}, offset {}{})", refusal.message(), Describe(place_),
                                  source.offset, row));
  refusal.set_model(model_);
  report_.refusals.push_back(std::move(refusal));
}

}  // namespace efda::daemon
