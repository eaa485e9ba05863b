// Changes what a model has learned of events that it remembers: it gives them labels, corrects
// those, and takes them back.
#pragma once

#include <string>
#include <vector>

#include "engine/arrivals.h"

namespace efda {

class Revisions {
 public:
  // All must outlive this.
  Revisions(Parts& model, Arrivals& arrivals, Applied& applied)
      : model_(model), arrivals_(arrivals), applied_(applied) {}

  // Both wait until Flush(), and until then the memory must stay as it is. No event may be given
  // twice. `row` is where a refusal is to point.
  void Relabel(std::size_t row, const Event& event, std::string_view label, double weight);
  void Retract(const Event& event) { retracted_.push_back(event); }

  void Flush();

  // Must follow before the model scores or ends its batch: makes good what unlearning has cost.
  void Mend();

 private:
  struct Relabelling {
    std::size_t row;
    Event event;
    std::string label;
    double weight;
    std::uint64_t verdict = 0;
    bool is_accepted = false;

    [[nodiscard]] Event Changed() const;
  };

  void LearnLabels();
  void Accept(Relabelling& relabelling, const Labels& label);
  void Unlearn(const std::vector<Event>& events, bool corrects);
  [[nodiscard]] Served ServedOf(const Event& event);

  Parts& model_;
  Arrivals& arrivals_;
  Applied& applied_;

  std::vector<Relabelling> relabellings_;
  std::vector<Event> retracted_;
  bool has_unlearned_ = false;
  std::vector<float> storage_;
};

}  // namespace efda
