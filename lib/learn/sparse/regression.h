// Bayesian regression on tokens, by assumed density filtering. Each coefficient has a normal
// belief, with a mean m and a variance s, and an event moves it by s x residual. So a rare token
// moves far and a common one little, and there is no learning rate.
//
// It works on rows of a table that its owner keeps, and learns several variants at once.
#pragma once

#include <vector>

#include "numeric/heap_bytes.h"
#include "numeric/sparse.h"
#include "stats/algebra.h"

namespace efda {

class SparseRegression {
 public:
  using Rows = std::span<const TokenRow<float>>;

  struct Variant {
    float variance = 0;  // Before any event.
    float keep = 1;  // What each use leaves of a mean. The belief drifts back to where it began.
  };

  SparseRegression() = default;

  // With room for so many classes, or for one number.
  SparseRegression(std::span<const Variant> variants, std::size_t room);

  [[nodiscard]] std::size_t room() const { return room_; }

  // The start of a row that has had no event. Its owner may add to it.
  [[nodiscard]] const std::vector<float>& blank() const { return blank_; }

  // Copies a row of `earlier`'s, whose classes have moved to these places, over a blank one.
  void Convert(const SparseRegression& earlier, const Places& classes,
               std::span<const float> before, std::span<float> after) const;

  // Leaves this share of what a row has learned.
  void Forget(float share, std::span<float> row) const;

  // Multiplies its variances, up to what they began as.
  void Widen(float factor, std::span<float> row) const;

  // Scores one event for so many classes. Uncertain coefficients moderate the scores (MacKay).
  void Score(Rows rows, std::size_t classes);
  [[nodiscard]] std::span<const float> scores(std::size_t variant) const {
    return {&means_[variant * room_], classes_};
  }

  // What a row adds to that score of class k.
  [[nodiscard]] float PartOf(const TokenRow<float>& row, std::size_t variant, std::size_t k) const {
    return moderations_[variant] * row.value * row.row[variant * room_ + k];
  }

  // Each is for the event that was scored last. A negative weight moves the means back.

  // The event is of class k, and its posterior is the softmax of offsets + scores.
  void LearnClass(Rows rows, std::span<const float> offsets, std::size_t k, float weight);

  // After that. `common` are those of its rows that most events have, each with the root of its
  // mean x^2 among all events. Takes what their steps have added to every event's
  // scores out of the row of an intercept.
  void Centre(Rows common, float* intercept);

  // For any likelihood, given its slope and curvature in each score of the one variant.
  void Learn(Rows rows, std::span<const float> slopes, std::span<const float> curvatures,
             float weight);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(blank_, keeps_, noises_, means_, variances_, gains_, curvatures_, spreads_,
                     moderations_);
  }

 private:
  void Aim(std::size_t variant, float weight);

  std::size_t room_ = 0;
  std::vector<float> blank_;
  std::vector<float> keeps_;  // Like the rest, for each lane: by variant, then by class.

  std::vector<float> noises_;

  // Of the event at hand.
  std::size_t classes_ = 0;
  std::vector<float> means_;
  std::vector<float> variances_;
  std::vector<float> gains_;
  std::vector<float> curvatures_;
  std::vector<float> spreads_;  // For each variant: the mean variance of its scores.
  std::vector<float> moderations_;
};

}  // namespace efda
