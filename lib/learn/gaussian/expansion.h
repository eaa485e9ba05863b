// A basis for flexible discriminant analysis: the features themselves, then functions of them that
// are placed where a sample of rows lies, then any features that arrived later.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/options.h"
#include "numeric/arrays.h"
#include "stats/moments.h"

namespace efda {

class Expansion {
 public:
  // Takes basis, degree, knots and centres. It has no functions until it is placed.
  explicit Expansion(Options& options);

  // How many functions it has for this many features, at most.
  [[nodiscard]] double CountFor(std::size_t features) const;

  [[nodiscard]] std::size_t features() const { return units_.columns(); }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] bool has_centres() const { return basis_ == Basis::kRadial; }

  // Every row of the sample is labelled, with one of `classes` classes.
  void Place(ConstView sample, Labels labels, std::size_t classes);

  // A function of a missing value is missing. A radial one takes the mean in its place, unless over
  // a quarter of the values are missing.
  [[nodiscard]] Matrix Expand(ConstView rows) const;

  [[nodiscard]] std::vector<std::string> Names(std::vector<std::string> features) const;

  void Save(Arrays& arrays) const;
  void Load(std::size_t most_features, Arrays& arrays);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(units_, places_); }

 private:
  enum class Basis : std::uint8_t { kRadial, kPolynomial, kSpline };

  // A monomial is an earlier column times one feature.
  struct Monomial {
    std::size_t column;
    std::size_t feature;
  };

  void PlaceKnots(const Matrix& standard);
  void PlaceCentres(ConstView sample, const std::vector<ColumnSummary>& columns);
  void Prepare();
  [[nodiscard]] Matrix Standard(ConstView rows) const;
  void ExpandRow(std::span<const double> standard, std::span<double> functions) const;

  Basis basis_;
  std::size_t size_;  // The degree, the knots for each feature, or the most centres.

  Matrix units_{2, 0};  // Each feature's centre, and its scale.
  Matrix places_;       // The knots or the centres, in those units.
  std::vector<Monomial> monomials_;
  std::size_t count_ = 0;
};

}  // namespace efda
