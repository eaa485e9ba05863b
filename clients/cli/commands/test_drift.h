// The drift alarms of test rows against the rows that were learned. A model raises none for rows
// that it only predicts.
#pragma once

#include <vector>

#include "engine/model.h"

namespace efda::cli {

class TestDrift {
 public:
  // Each is for a batch that the model has just been given. The test rows come last.
  void AddLearned(const Model& model, const Batch& batch);
  void AddTested(const Model& model, const Batch& batch);

  // Their events count from the first test row.
  [[nodiscard]] const std::vector<Alarm>& alarms() const { return alarms_; }

 private:
  std::vector<Alarm> Watch(const Model& model, const Batch& batch);

  Schema schema_;  // A copy of the model's, which an encoder needs.
  Drift drift_;
  std::uint64_t learned_ = 0;
  std::vector<Alarm> alarms_;
};

}  // namespace efda::cli
