#include "daemon/transport/kafka/record_batcher.h"

#include "base/text.h"
#include "daemon/core/counters.h"
#include "daemon/transport/kafka/status_board.h"

namespace efda::daemon {

void RecordBatcher::Add(const kafka::Record& record, const Schema& schema, SourceHealth& health) {
  if (record.partition != place_.partition) Flush();
  place_.partition = record.partition;

  const EventFormat& format = config_.format;
  Part part{.sequence = static_cast<std::uint64_t>(record.offset)};
  const v1::Events* events = nullptr;
  Chunk chunk;
  try {
    if (const Payload payload = format.Open(record.value.value_or(""));
        payload.form == Payload::Form::kEvents) {
      events = &batcher_.Parse(payload.bytes);
      part.rows = events->rows();
      batcher_.Decode();
    } else {
      reader_.Read(format.JsonOf(payload, json_), format.columns, schema, limits::kMessageBytes,
                   chunk);
      Batcher::CheckReadable(chunk);
    }
  } catch (const Error& error) {
    health.NoteUndecodable(error);
    return RefuseWhole(error, part);
  }
  health.NoteDecoded();

  const auto take = std::bind_front(&RecordBatcher::Take, this);
  if (events == nullptr)
    return batcher_.Add(chunk, part, take, std::bind_front(&RecordBatcher::Refuse, this));
  if (events->model().empty() || events->model() == config_.model) return batcher_.Add(part, take);
  RefuseWhole({Cause::kNotFound, "events for the model {}, on the topic of {}",
               Quoted(events->model()), Quoted(config_.model)},
              part);
}

void RecordBatcher::RefuseWhole(const Error& error, const Part& part) {
  Flush();  // So that refusals are in order.
  Refuse(WholeRefusal(error, part.rows), part);
}

void RecordBatcher::Flush() { batcher_.Flush(std::bind_front(&RecordBatcher::Take, this)); }

void RecordBatcher::Take(const Batch& batch, std::span<const Part> parts) try {
  const Applied applied = apply_(batch);
  Applied& total = report_.applied;
  report_.rows += batch.rows - applied.refusals.size();
  total.learned += applied.learned;
  total.corrected += applied.corrected;
  total.retracted += applied.retracted;
  total.duplicates += applied.duplicates;
  total.waiting.insert(total.waiting.end(), applied.waiting.begin(), applied.waiting.end());
  ForEachRefusal(applied, parts, std::bind_front(&RecordBatcher::Refuse, this));
} catch (const Error& error) {
  if (error.cause() == Cause::kUnavailable) throw;
  for (const Part& part : parts) Refuse(WholeRefusal(error, part.rows), part);
}

void RecordBatcher::Refuse(v1::Refusal refusal, const Part& part) {
  const std::string row =
      refusal.has_row() ? fmt::format(", row {}", refusal.row() + part.skipped) : "";
  refusal.set_message(fmt::format("{} (topic {}, offset {}{})", refusal.message(), Describe(place_),
                                  part.sequence, row));
  refusal.set_model(config_.model);
  report_.refusals.push_back(std::move(refusal));
}

}  // namespace efda::daemon
