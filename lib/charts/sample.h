// A random sample of a model's labelled events. A model keeps only statistics and hashes, so this
// is where points, histograms and words come from.
#pragma once

#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "engine/model.h"

namespace efda::charts {

struct SampledEvent {
  // Empty if it has none.
  [[nodiscard]] std::string_view TextOf(std::size_t feature) const;
  [[nodiscard]] std::size_t bytes() const;

  std::vector<double> numbers;                             // For the first numeric features.
  std::vector<std::pair<std::size_t, std::string>> texts;  // By their places among all features.
  std::string label;
};

using SampledEvents = std::vector<SampledEvent>;

class Sample {
 public:
  static constexpr std::size_t kMostRows = 1000;
  static constexpr std::size_t kMostBytes = 2 * limits::kMebibyte;

  // For a batch that the model has just been given. It looks only at the rows that it takes.
  void Add(const Model& model, const Batch& batch);

  // Makes the events so far count for less, by a factor up to 1, against those to come.
  void Age(double factor);

  // Drops rows if need be.
  void Limit(std::size_t bytes);

  void ChangeClasses(const ClassChanges& changes);

  [[nodiscard]] const SampledEvents& events() const { return events_; }

 private:
  [[nodiscard]] std::size_t Capacity() const;
  void Offer(const Model& model, const Batch& batch, std::size_t row);
  void DrawGap();

  SampledEvents events_;
  std::size_t bytes_ = kMostBytes;
  std::size_t event_bytes_ = 1;  // Of the largest so far.
  double seen_ = 0;
  std::size_t gap_ = 0;  // The rows to pass over before the next is taken.
  std::minstd_rand random_;
};

// A sample starts empty, and never gets the labels that deadlines give. Where that matters, this
// returns some of the latest events that the model remembers, with the classes in even shares.
// Otherwise it returns `sampled`.
SampledEvents SampledOrRemembered(const Model& model, SampledEvents sampled);

}  // namespace efda::charts
