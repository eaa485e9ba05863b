// Gives a model a file's labels late, as production would: each after so many further events.
#pragma once

#include <deque>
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

class LabelDelay {
 public:
  // The model and `repeats` must outlive this.
  LabelDelay(Model& model, Repeats& repeats, std::size_t events, Time now)
      : model_(model), repeats_(repeats), events_(events), now_(now) {}

  // Both add what the model refuses to `refused`.
  void Take(const Chunk& chunk, const Sink& sink, std::vector<LineError>& refused);
  void Finish(std::vector<LineError>& refused) { Release(UINT64_MAX, refused); }

 private:
  struct Label {
    std::uint64_t due = 0;  // After this many events.
    std::uint64_t line = 0;
    Batch batch;
  };

  bool Apply(const Batch& batch, std::uint64_t line, const Sink& sink,
             std::vector<LineError>& refused);
  void Release(std::uint64_t events, std::vector<LineError>& refused);

  Model& model_;
  Repeats& repeats_;
  std::size_t events_;
  Time now_;
  std::uint64_t seen_ = 0;
  std::deque<Label> held_;
};

}  // namespace efda::cli
