#include "daemon/transport/kafka/inlet.h"

#include "base/text.h"
#include "daemon/core/counters.h"
#include "daemon/transport/kafka/board.h"

namespace efda::daemon {

void Inlet::Add(const kafka::Record& record) {
  Part part{.sequence = static_cast<std::uint64_t>(record.offset)};
  try {
    const v1::Events& events = batcher_.Parse(record.value.value_or(""));
    part.rows = events.rows();
    if (!events.model().empty() && events.model() != model_) {
      throw Error(Cause::kNotFound, "events for the model {}, on the topic of {}",
                  Quoted(events.model()), Quoted(model_));
    }
    batcher_.Decode();
  } catch (const Error& error) {
    Flush();  // So that refusals are in order.
    return Refuse(WholeRefusal(error, part.rows), part);
  }
  batcher_.Add(part, std::bind_front(&Inlet::Take, this));
}

void Inlet::Flush() { batcher_.Flush(std::bind_front(&Inlet::Take, this)); }

void Inlet::Take(const Batch& batch, std::span<const Part> parts) try {
  const Applied applied = apply_(batch);
  Applied& total = report_.applied;
  report_.rows += batch.rows - applied.refusals.size();
  total.learned += applied.learned;
  total.corrected += applied.corrected;
  total.retracted += applied.retracted;
  total.duplicates += applied.duplicates;
  total.waiting.insert(total.waiting.end(), applied.waiting.begin(), applied.waiting.end());
  ForEachRefusal(applied, parts, std::bind_front(&Inlet::Refuse, this));
} catch (const Error& error) {
  if (error.cause() == Cause::kUnavailable) throw;
  for (const Part& part : parts) Refuse(WholeRefusal(error, part.rows), part);
}

void Inlet::Refuse(v1::Refusal refusal, const Part& part) {
  const std::string row = refusal.has_row() ? fmt::format(", row {}", refusal.row()) : "";
  refusal.set_message(fmt::format("{} (topic {}, offset {}{})", refusal.message(), Describe(place_),
                                  part.sequence, row));
  refusal.set_model(model_);
  report_.refusals.push_back(std::move(refusal));
}

}  // namespace efda::daemon
