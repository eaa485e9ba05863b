// A sample of labelled events, stratified by class: a rare class keeps all of its rows, and the
// others share the rest of the room equally. Whether a row is in it follows from its event's
// position and its class's threshold, so the same events give the same sample in any order. Under a
// half-life, an event's chance falls with its age.
//
// The settled rows come first, in the order of their events. Later ones are appended, and one that
// takes an earlier row back has a negative weight.
#pragma once

#include <set>
#include <vector>

#include "learn/auto/examples.h"
#include "learn/forgetting.h"

namespace efda {

// The most rows that a class may keep, so that all fit.
std::size_t QuotaFor(Indices counts, std::size_t capacity);

class StratifiedSample {
 public:
  explicit StratifiedSample(HalfLife half_life = {}) : half_life_(half_life) {}

  // `sign` is 1, or -1 to take the row back. True if it is one for the sample.
  bool Offer(const Tile& tile, std::size_t row, double sign = 1);

  // Removes the rows that were taken back, and those that did that; or those at some positions.
  // True if there were any.
  bool Cancel();
  bool Remove(const std::set<double>& positions);

  // Does that too, thins the classes to fit the capacity, and makes every row settled.
  void Settle();

  // For a class whose rows so far were drawn elsewhere, as this share of its events.
  void AssumeInclusion(std::size_t k, double share, const Stamp& stamp);

  void Widen(const Shape& shape) { examples_.Widen(shape); }

  // Then it needs to be settled.
  void Regroup(const Places& classes);

  [[nodiscard]] const Examples& examples() const { return examples_; }
  [[nodiscard]] std::size_t size() const { return examples_.size(); }
  [[nodiscard]] std::size_t settled() const { return settled_; }

  // What these rows count for in a fit, less what has been forgotten of them: about 1 each.
  [[nodiscard]] std::vector<double> Weights(std::size_t first, std::size_t count) const;

  // How much the appended rows would change a fit, as a share of the settled ones.
  [[nodiscard]] double Turnover() const;

  // The rows with the weights at which they stand for all the events.
  [[nodiscard]] Examples Inflated() const;

  void Store(const Archive& archive, const Schema& schema);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(examples_, thresholds_, settled_weights_, appended_weights_);
  }

 private:
  // In half-lives since some moment.
  [[nodiscard]] double Recency(const Stamp& stamp) const;

  // The chance of a row of class k to be in the sample.
  [[nodiscard]] double Inclusion(std::size_t k, double recency) const;
  [[nodiscard]] double Weight(std::size_t row) const;

  void Grow(std::size_t classes);
  [[nodiscard]] Indices Thin();
  void Keep(const Indices& rows);
  void Recount();
  void CountAppended(std::size_t row);

  HalfLife half_life_;
  Examples examples_;
  std::size_t settled_ = 0;
  std::vector<double> thresholds_;  // log2 of each class's inclusion at a recency of 0.

  // These follow from the above.
  double newest_ = 0;  // The settled rows' highest recency.
  double unit_ = 1;    // What their weights are divided by.
  std::vector<double> settled_weights_;
  std::vector<double> appended_weights_;
  double revoked_weight_ = 0;
};

}  // namespace efda
