// What a model holds of each feature on its own, class by class.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "numeric/matrix.h"
#include "stats/algebra.h"

namespace efda {

class Family;

struct NormalComponent {
  double weight = 1;  // Relative to the others of its mixture.
  double mean = 0;    // NaN if its class never had a value.
  double variance = 0;
};

using NormalMixture = std::vector<NormalComponent>;

// The mean and variance of a whole mixture. NaN if no component has a mean.
NormalComponent Collapsed(const NormalMixture& mixture);

// It has a family, or mixtures, or only `pooled`.
struct NumberMarginal {
  // Of class k, unless it has only `pooled`. For a discrete family, probabilities.
  [[nodiscard]] std::vector<double> Densities(std::size_t k, std::span<const double> values) const;

  std::shared_ptr<const Family> family;
  std::string family_name;  // With its options.
  Matrix links;             // Classes x links.

  std::vector<NormalMixture> mixtures;  // For each class.

  std::optional<NormalComponent> pooled;  // Of all classes together.
};

// The numeric features of some labelled events.
struct LabelledNumbers {
  Matrix numbers;
  Places classes;
  std::vector<double> weights;
};

struct Marginals {
  // Adds a normal distribution to the mixture of class k.
  void Add(std::size_t column, std::size_t k, const NormalComponent& component);

  // Both go by a feature's column, and lack those that the kind does not model.
  std::map<std::size_t, NumberMarginal> numbers;
  std::map<std::size_t, Matrix> level_logs;  // Levels x classes: log P(level | class).

  // In place of `numbers`, for a kind that assumes no shape and keeps events.
  LabelledNumbers sample;

  // For a kind that projects: how much of the classes' separation lies along each direction.
  std::vector<double> direction_shares;
};

}  // namespace efda
