// Gives a model a file's labels late, as production would: each after so many further events.
#pragma once

#include <deque>
#include <vector>

#include "engine/model.h"
#include "input/event_reader.h"

namespace efda::cli {

class LabelDelay {
 public:
  // The model must outlive this.
  LabelDelay(Model& model, std::size_t events, Time now)
      : model_(model), events_(events), now_(now) {}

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
  std::size_t events_;
  Time now_;
  std::uint64_t seen_ = 0;
  std::deque<Label> held_;
};

}  // namespace efda::cli
