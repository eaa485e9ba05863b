// Pools opinions by learned weights: the posterior is softmax(sum of weight x opinion). The weights
// are a logistic regression, with a normal posterior that each label updates as a Kalman filter
// would. So they settle within a few hundred labels, however alike the opinions are.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "numeric/arrays.h"

namespace efda {

// Turns each row of class scores into log posteriors, none far below -300.
void Normalise(View<double> scores);

// Turns log posteriors into opinions, -3 log(1 - log(p) / 3). That leaves mild ones as they are,
// and keeps one expert that is sure and wrong from outvoting the rest.
void Squash(std::span<double> log_posteriors);
double Unsquashed(double opinion);

class Combiner {
 public:
  // What is believed of one opinion's weight before any label.
  struct Prior {
    double mean = 0;
    double deviation = 0;
  };

  struct Settings {
    double wander = 0;  // The share of its prior variance that a weight gains with each label.
    bool allows_negative = true;
  };

  Combiner(std::span<const Prior> priors, Settings settings);

  [[nodiscard]] std::span<const double> weights() const { return weights_[0]; }

  // `opinions` has a row for each weight, and a column for each class.
  void Pool(ConstView opinions, std::span<double> log_posterior) const;

  // From opinions that were given before the label was known. `weight` is about 1.
  void Learn(ConstView opinions, std::size_t k, double weight);

  void Save(const std::string& prefix, Arrays& arrays) const;
  void Load(const std::string& prefix, Arrays& arrays);

 private:
  void Reset(std::size_t opinion);
  void Wander();
  void KeepFromNegative();

  std::vector<Prior> priors_;
  Settings settings_;
  Matrix weights_;  // One row.
  Matrix covariance_;
};

}  // namespace efda
