#include "learn/auto/reservoir.h"

#include "learn/auto/dice.h"
#include "learn/auto/stored.h"
#include "learn/milestones.h"

namespace efda {

void Reservoir::Add(const Example& example) {
  class_weights_[example.k] += example.weight;
  kept_counts_.resize(class_weights_.size());
  ++remembered_;
  Dice dice(++offered_);

  std::size_t place = kept_.size();
  if (place == kCapacity) {
    // The rare classes together have at most an eighth of the places.
    const std::size_t few = std::clamp<std::size_t>(kCapacity / 8 / kept_counts_.size(), 1, 8);
    if (kept_counts_[example.k] >= few && dice.Share() * remembered_ >= kCapacity) return;
    do {
      place = dice.Below(kCapacity);
    } while (kept_counts_[kept_[place].k] <= few);
    --kept_counts_[kept_[place].k];
  }

  kept_.Put(place, example);
  ++kept_counts_[example.k];
  ++admitted_;
}

void Reservoir::Remove(const Example& example) {
  class_weights_[example.k] = std::max(class_weights_[example.k] - example.weight, 0.0);
  remembered_ = std::max(remembered_ - 1, 0.0);
  if (kept_.Remove(example)) --kept_counts_[example.k];
}

void Reservoir::Scale(double factor) {
  kept_.Scale(factor);
  ScaleWeights(factor, class_weights_);
  remembered_ *= factor;
}

void Reservoir::Regroup(const Places& classes) {
  const Matrix weights = RegroupColumns(RowOf(class_weights_), classes);
  class_weights_.assign(weights[0].begin(), weights[0].end());
  kept_.Regroup(classes);
  CountKept();
}

void Reservoir::CountKept() {
  kept_counts_.assign(class_weights_.size(), 0);
  for (std::size_t row = 0; row < kept_.size(); ++row) ++kept_counts_[kept_[row].k];
}

std::vector<double> Reservoir::Factors() const {
  std::vector<double> factors(class_weights_.size());
  const Labels labels = kept_.labels();
  for (std::size_t row = 0; row < kept_.size(); ++row) {
    factors[static_cast<std::size_t>(labels.classes[row])] += labels.weights[row];
  }
  for (std::size_t k = 0; k < factors.size(); ++k) {
    factors[k] = factors[k] > 0 ? class_weights_[k] / factors[k] : 1;
  }
  return factors;
}

KeptRows Reservoir::Weighted() const {
  KeptRows sample = kept_;
  sample.ScaleClasses(Factors());
  return sample;
}

void Reservoir::Save(const Shape& shape, Arrays& arrays) const {
  kept_.Save("reservoir/", shape, arrays);
  arrays.Put("reservoir/classes", RowOf(class_weights_));
  arrays.Put("reservoir/remembered", Matrix(1, 1, remembered_));
  arrays.PutCounts("reservoir/counts", {offered_, admitted_});
}

void Reservoir::Load(const Shape& shape, Arrays& arrays) {
  kept_.Load("reservoir/", shape, kCapacity, arrays);
  class_weights_ = TakeWeights("reservoir/classes", shape.classes, arrays);
  remembered_ = TakeWeights("reservoir/remembered", 1, arrays)[0];
  const Indices counts = arrays.TakeCounts("reservoir/counts", {kMostRows, kMostRows});
  offered_ = counts[0];
  admitted_ = counts[1];
  CountKept();
}

}  // namespace efda
