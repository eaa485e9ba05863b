// The one way in for events, whatever brought them. Small messages with the same columns are
// applied as one batch, which changes nothing but the speed.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "efda/v1/control.pb.h"
#include "engine/applied.h"
#include "input/event_reader.h"
#include "wire/posteriors.h"

namespace efda::daemon {

// The rows of a batch that came in one message.
struct Part {
  // Says whose rows they are. `refusal` has its row within the part, if it has one.
  void Attribute(v1::Refusal& refusal, std::string_view model) const;

  std::size_t rows = 0;
  std::string_view producer;   // Empty if the message was not numbered.
  std::uint64_t sequence = 0;  // Of the first of these rows; or the message's offset in a topic.
  std::size_t skipped = 0;     // The message's rows before them.
  std::size_t* refused = nullptr;  // Where Attribute() counts them, if anywhere.
};

class Batcher {
 public:
  // A batch gains little from more.
  static constexpr std::size_t kRows = 256;
  static constexpr std::size_t kBytes = limits::kMebibyte;

  // The parts cover the batch.
  using Apply = absl::FunctionRef<void(const Batch&, std::span<const Part>)>;

  // A message takes these three steps. The first two throw if it is not valid.
  const v1::Events& Parse(std::string_view message);
  void Decode();
  void Add(const Part& part, Apply apply);

  // The same, for a message of JSON that has been read. The first throws if it has no readable row.
  using OnRefusal = absl::FunctionRef<void(v1::Refusal, const Part&)>;
  static void CheckReadable(const Chunk& chunk);
  void Add(Chunk& chunk, Part part, Apply apply, OnRefusal on_refusal);

  void Flush(Apply apply);
  [[nodiscard]] bool empty() const { return parts_.empty(); }

  // Of any message so far. Its buffers stay that large.
  [[nodiscard]] std::size_t largest_bytes() const { return largest_bytes_; }

 private:
  v1::Events events_;
  std::size_t message_bytes_ = 0;
  std::size_t largest_bytes_ = 0;
  Batch decoded_;
  Batch gathered_;
  std::vector<Part> parts_;
  std::size_t gathered_bytes_ = 0;
};

// Of a row that is in no batch. Its line is its place in its message.
v1::Refusal RefusalOf(const LineError& error);

// Gives `score` a sink that writes the batch's posteriors.
Applied WritePosteriors(std::string_view model, const Batch& batch, wire::PosteriorWriter& writer,
                        absl::FunctionRef<Applied(const Sink&)> score);

// Shows each refusal with the part that it is of.
void ForEachRefusal(const Applied& applied, std::span<const Part> parts, Batcher::OnRefusal visit);

}  // namespace efda::daemon
