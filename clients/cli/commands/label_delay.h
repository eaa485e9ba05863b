// Gives a model a file's labels late, as production would: each after so many further events, or so
// much later in the events' own time.
#pragma once

#include <map>
#include <vector>

#include "engine/model.h"
#include "input/event_reader.h"

namespace efda::cli {

// The rows that had the id of an earlier event, and changed nothing or its label.
struct Repeats {
  void Add(const Applied& applied) {
    duplicates += applied.duplicates;
    corrections += applied.corrected;
  }

  std::uint64_t duplicates = 0;
  std::uint64_t corrections = 0;
};

// From values such as "1000", "3h" and "fraud=10d".
struct Delays {
  explicit Delays(const std::vector<std::string>& given);

  [[nodiscard]] double Of(std::string_view label) const;
  [[nodiscard]] double longest() const;

  bool in_seconds = false;  // Otherwise in events.
  double usual = 0;
  std::map<std::string, double, std::less<>> by_class;
};

class LabelDelay {
 public:
  // The model and `repeats` must outlive this. It gives an id to every row that needs one.
  LabelDelay(Model& model, Repeats& repeats, Delays delays, Time now)
      : model_(model), repeats_(repeats), delays_(std::move(delays)), now_(now) {}

  // Both add what the model refuses to `refused`.
  void Take(const Chunk& chunk, const Sink& sink, std::vector<LineError>& refused);
  void Finish(std::vector<LineError>& refused);

 private:
  struct Held {
    std::uint64_t line = 0;
    Batch label;
  };

  void Apply(const Batch& batch, std::span<const std::uint64_t> lines, const Sink& sink,
             std::vector<LineError>& refused);
  Batch WithLabelHeld(Batch event, std::uint64_t line, double start);
  void Release(double moment, std::vector<LineError>& refused);

  Model& model_;
  Repeats& repeats_;
  Delays delays_;
  Time now_;
  double seen_ = 0;
  double latest_ = -HUGE_VAL;
  std::multimap<double, Held> held_;  // By the last moment without them.
};

}  // namespace efda::cli
