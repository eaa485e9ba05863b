// Takes new events into a model: each is scored, remembered if it has an id, and learned if it has
// a label. It also learns the labels of earlier events, which go the same way but are not scored.
#pragma once

#include <string>
#include <vector>

#include "engine/applied.h"
#include "engine/parts.h"

namespace efda {

class Arrivals {
 public:
  // All must outlive this. Without a sink, events are neither scored nor judged.
  Arrivals(Parts& model, Time now, const Sink& sink, Tape* tape, Applied& applied);

  // For rows that are to be remembered under new and distinct ids, or not at all. They are from row
  // `offset` on in the batch that the sink and the refusals refer to. Throws, having changed
  // nothing, if their columns do not fit the model.
  void Take(const Batch& batch, std::size_t offset, bool remembers);

  // Learns remembered events, and calls `accept(row, label)` beforehand for each that the model can
  // take. That says whether the label replaces another. Returns the refusals of the others.
  using Accept = std::function<bool(std::size_t row, const Labels& label)>;
  std::vector<Refusal> Learn(const Recollection& events, const Accept& accept);

  // Counts the label of a posterior, and returns its number on the scorecard. Only a first label
  // counts towards drift and recalibration.
  std::uint64_t Judge(const Served& served, const Labels& label, bool is_first);

 private:
  [[nodiscard]] Encoder::Fits Fits() const;
  [[nodiscard]] Encoder::Screen ScreenTimes(const Batch& batch);
  [[nodiscard]] double TimeOf(const Batch& batch, std::size_t row) const;

  std::optional<Tile> NextTile(Encoder& encoder, std::vector<Refusal>& refusals);
  void StampNew(const Batch& batch, Tile& tile, bool remembers);
  void LearnInRuns(const Tile& tile, bool remembered,
                   const std::function<void(const Tile&)>& serve);
  void MeasureNovelty(const Tile& run);

  void Serve(const Tile& run, std::size_t offset, const Sink& note);
  void Note(const Batch& batch, const Tile& run, const Scored* scored, const Columns* columns);
  void Remember(const Batch& batch, const Tile& event, const Columns& columns, const Served* served,
                std::uint64_t verdict);

  Parts& model_;
  Subject subject_;
  double now_;
  const Sink& sink_;
  Tape* tape_;
  std::string_view unplayed_;
  Applied& applied_;
  std::vector<double> losses_;  // Those judged since the drift watch last saw any.
  std::uint64_t layout_ = 0;    // Of the rows being taken, once one is remembered.
};

// The names of a batch's columns, as the model has or would have them.
Columns ColumnsOf(const Batch& batch, const Binding& binding);

}  // namespace efda
