// Pools opinions by learned weights: the posterior is softmax(sum of weight x opinion). The weights
// are a logistic regression, with a normal posterior that each label updates as a Kalman filter
// would. So they settle within a few hundred labels, however alike the opinions are.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "numeric/arrays.h"

namespace efda {

// All the values of some rows that have no gaps between them.
inline std::span<double> ValuesOf(View<double> rows) {
  return {rows.data, rows.rows * rows.columns};
}

// Turns class scores into log posteriors, none far below -300.
void Normalise(std::span<double> scores);

inline constexpr float kKnee = 3;

// Turns each row of class scores into an opinion: -knee log(1 - log(p) / knee), for the posterior
// p. That leaves mild ones as they are, and keeps one expert that is sure and wrong from outvoting
// the rest.
void Squash(View<double> scores, float knee = kKnee);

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

  // The opinions of one expert.
  struct Group {
    std::size_t first = 0;
    std::size_t count = 1;
  };

  Combiner(std::span<const Prior> priors, Settings settings);

  [[nodiscard]] std::span<const double> weights() const { return weights_[0]; }

  // `opinions` has a row for each weight, and a column for each class.
  void Pool(ConstView opinions, std::span<double> log_posterior) const;

  // From opinions that were given before the label was known. `weight` is about 1.
  void Learn(ConstView opinions, std::size_t k, double weight);

  // In nats, over the labels that it remembers: how much worse they are explained without these
  // opinions, once the others have made up for them as far as they can.
  [[nodiscard]] double Worth(Group group) const;

  // Fixes their weights at 0, and lets the others make up for them.
  void Mute(Group group);

  // Lets them win weight back from the others. No posterior changes until they do.
  void Unmute(Group group);

  void Save(const std::string& prefix, Arrays& arrays) const;
  void Load(const std::string& prefix, Arrays& arrays);

 private:
  // Conditions the weights on this one being 0. Returns the nats that this costs.
  double FixAtZero(std::size_t opinion);

  void Set(std::size_t opinion, Prior belief);
  void Wander();
  void KeepFromNegative();

  std::vector<Prior> priors_;
  Settings settings_;
  Matrix weights_;     // One row.
  Matrix covariance_;  // 0 for an opinion that is muted.
};

}  // namespace efda
