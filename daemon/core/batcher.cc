#include "daemon/core/batcher.h"

#include <utility>

#include "base/text.h"
#include "wire/events.h"
#include "wire/parse.h"

namespace efda::daemon {

void Part::Attribute(v1::Refusal& refusal, std::string_view model) const {
  refusal.mutable_model()->assign(model);
  if (refused != nullptr) *refused += refusal.rows();
  if (!producer.empty()) {
    refusal.mutable_origin()->mutable_producer()->assign(producer);
    refusal.mutable_origin()->set_sequence(sequence + refusal.row());
  }
  if (refusal.has_row()) refusal.set_row(refusal.row() + static_cast<std::uint32_t>(skipped));
}

const v1::Events& Batcher::Parse(std::string_view message) {
  message_bytes_ = message.size();
  largest_bytes_ = std::max(largest_bytes_, message_bytes_);
  wire::Parse(message, events_);
  return events_;
}

void Batcher::Decode() { wire::Decode(events_, decoded_); }

void Batcher::Add(const Part& part, Apply apply) {
  if (decoded_.rows == 0) return;

  if (!empty() && decoded_.rows < kRows && gathered_.Matches(decoded_)) {
    gathered_.Append(decoded_);
  } else {
    Flush(apply);
    std::swap(gathered_, decoded_);
  }
  parts_.push_back(part);
  gathered_bytes_ += message_bytes_;
  if (gathered_.rows >= kRows || gathered_bytes_ >= kBytes) Flush(apply);
}

void Batcher::CheckReadable(const Chunk& chunk) {
  if (chunk.batch.rows > 0 || chunk.errors.empty()) return;
  const auto& [row, column, message] = chunk.errors.front();
  throw Error(Cause::kMalformed, "{}{}", column.empty() ? "" : Quoted(column) + ": ", message);
}

// The rows between two faulty ones are a part, so that all keep their places in the message.
void Batcher::Add(Chunk& chunk, Part part, Apply apply, OnRefusal on_refusal) {
  const std::size_t rows = chunk.batch.rows;
  std::size_t first = 0;
  const auto add_until = [&](std::size_t end) {
    part.rows = end - first;
    if (part.rows == 0) return;
    part.skipped = chunk.lines[first];
    decoded_ = part.rows == rows ? std::move(chunk.batch) : chunk.batch.Slice(first, part.rows);
    message_bytes_ = decoded_.bytes();
    largest_bytes_ = std::max(largest_bytes_, message_bytes_);
    Add(part, apply);
    first = end;
  };

  for (std::size_t faulty = 0; const LineError& error : chunk.errors) {
    add_until(error.line - faulty++);
    Flush(apply);
    on_refusal(RefusalOf(error), {.sequence = part.sequence});
  }
  add_until(rows);
}

v1::Refusal RefusalOf(const LineError& error) {
  const Cause cause = error.column.empty() ? Cause::kMalformed : Cause::kBadValue;
  return wire::Encode(Refusal{error.line, cause, error.column, error.message});
}

void Batcher::Flush(Apply apply) {
  if (!empty()) apply(gathered_, parts_);
  parts_.clear();
  gathered_bytes_ = 0;
}

// The last posterior need not wait until its row is learned.
Applied WritePosteriors(std::string_view model, const Batch& batch, wire::PosteriorWriter& writer,
                        absl::FunctionRef<Applied(const Sink&)> score) {
  const auto write = [&](const Scored& scored) {
    writer.Add(model, batch.ids, scored);
    if (scored.rows.back() + 1 == batch.rows) writer.Flush();
  };
  Applied applied = score(std::cref(write));
  writer.Flush();
  return applied;
}

void ForEachRefusal(const Applied& applied, std::span<const Part> parts, Batcher::OnRefusal visit) {
  std::size_t first_row = 0;
  for (Refusal refusal : applied.refusals) {
    for (; refusal.row >= first_row + parts[0].rows; parts = parts.subspan(1)) {
      first_row += parts[0].rows;
    }
    refusal.row -= first_row;
    visit(wire::Encode(refusal), parts[0]);
  }
}

}  // namespace efda::daemon
