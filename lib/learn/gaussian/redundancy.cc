#include "learn/gaussian/redundancy.h"

#include <cmath>
#include <utility>

#include "numeric/kernels.h"

namespace efda {
namespace {

// A feature repeats others if they leave less than this share of its variance.
constexpr double kMostResidual = 0.03;

// How often unrelated features may pass for that.
constexpr double kChance = 1e-3;

// A regression that leaves fewer degrees of freedom shows nothing.
constexpr double kLeastFreedom = 4;

// The Cholesky factor is subtracted so many columns at a time.
constexpr std::size_t kPanel = 64;

// The largest residual variance that shows a feature to repeat so many others. By chance, one below
// r has about the probability r^(left / 2); and new rows have (freedom / left)^2 times as much.
double ResidualLimit(const Metric& sample, std::size_t regressors) {
  const double left = sample.freedom - static_cast<double>(regressors);
  if (left < kLeastFreedom) return -1;

  const double by_chance = std::pow(kChance / (sample.dimension * sample.dimension), 2 / left);
  return std::min(kMostResidual, by_chance) * std::pow(left / sample.freedom, 2);
}

// The live features. The key is rounded, so that exact copies tie whatever the rows' order was.
Indices LeastCorrelatedFirst(const Metric& sample) {
  std::vector<float> squares(sample.scale.size());
  for (const std::size_t j : sample.live) {
    squares[j] = static_cast<float>(kernels::Dot(sample.covariance[j], sample.covariance[j]));
  }

  Indices features = sample.live;
  std::ranges::sort(features, {}, [&](std::size_t j) { return std::pair(squares[j], j); });
  return features;
}

struct Copy {
  std::size_t feature;
  std::size_t original;
};

// Takes the copies out of `features`. Unlike combinations, they show even where rows are few.
std::vector<Copy> TakeCopies(const Metric& sample, Indices& features) {
  const double least_square = 1 - ResidualLimit(sample, 1);
  std::vector<Copy> copies;
  Indices originals;
  for (const std::size_t j : features) {
    const auto original = std::ranges::find_if(originals, [&](std::size_t i) {
      return sample.covariance[j][i] * sample.covariance[j][i] > least_square;
    });
    if (original == originals.end()) {
      originals.push_back(j);
    } else {
      copies.push_back({j, *original});
    }
  }

  features = std::move(originals);
  return copies;
}

// Those of the features that explain all the rest, by Cholesky with diagonal pivots.
Indices Basis(const Metric& sample, const Indices& features) {
  const std::size_t size = features.size();
  if (size < 3 || ResidualLimit(sample, size) < 0) return features;

  Matrix rest = PickSquare(sample.covariance, features);  // Valid on and below the diagonal.
  Matrix panel(std::min(kPanel, size), size);
  std::vector<double> residuals(size, 1);
  Indices basis;
  while (basis.size() < size) {
    const std::size_t pivot = std::ranges::max_element(residuals) - residuals.begin();
    const double residual = residuals[pivot];
    if (residual <= kMostResidual && residual <= ResidualLimit(sample, basis.size())) break;

    const std::size_t place = basis.size() % kPanel;
    const std::span<double> column = panel[place];
    for (std::size_t i = 0; i < size; ++i) column[i] = rest[std::max(i, pivot)][std::min(i, pivot)];
    for (std::size_t i = 0; i < place; ++i) kernels::AddScaled(-panel[i][pivot], panel[i], column);

    const double factor = 1 / std::sqrt(residual);
    for (std::size_t i = 0; i < size; ++i) {
      column[i] *= factor;
      residuals[i] -= column[i] * column[i];
    }
    residuals[pivot] = -HUGE_VAL;
    basis.push_back(features[pivot]);
    if (place + 1 == kPanel) kernels::AddGram(panel, rest.view(), -1);
  }
  return basis;
}

Indices Without(const Indices& features, Indices others) {
  std::ranges::sort(others);
  Indices rest = features;
  std::erase_if(rest, [&](std::size_t j) { return std::ranges::binary_search(others, j); });
  return rest;
}

Redundancy RegressOnOriginals(const Metric& sample, const std::vector<Copy>& copies) {
  Redundancy found{.loadings = Matrix(copies.size(), sample.scale.size())};
  for (const auto& [feature, original] : copies) {
    found.loadings[found.dependents.size()][original] = sample.covariance[feature][original];
    found.dependents.push_back(feature);
  }
  return found;
}

Redundancy RegressOnBasis(const Metric& sample, const Indices& basis) {
  Matrix precision = PickSquare(sample.covariance, basis);
  if (!kernels::Invert(precision.view())) return {};

  Redundancy found{.dependents = Without(sample.live, basis)};
  const Matrix rows = PickRows(sample.covariance.view(), found.dependents);
  found.loadings = Matrix(rows.rows(), rows.columns());
  AddAt(Product(PickColumns(rows, basis), precision), SamePlaces(rows.rows()),
        {basis.begin(), basis.end()}, found.loadings.view());
  return found;
}

// A feature that follows others within each class, but not from class to class, tells the classes
// apart. So it is no dependent.
Redundancy KeepUninformative(const Redundancy& found, const Metric& sample,
                             const Moments& moments) {
  Matrix offsets(moments.classes(), moments.columns());
  for (std::size_t k = 0; k < offsets.rows(); ++k) sample.Offset(moments, k, offsets[k]);
  const Matrix expected = Product(found.loadings, offsets);
  const double total = kernels::AbsoluteSum(moments.weights());

  Redundancy kept;
  Indices rows;
  for (std::size_t row = 0; row < found.dependents.size(); ++row) {
    const std::size_t j = found.dependents[row];
    double between = 0;
    for (std::size_t k = 0; k < offsets.rows(); ++k) {
      between += moments.weights()[k] / total * std::pow(offsets[k][j] - expected[row][k], 2);
    }
    if (between > kMostResidual || std::isnan(between)) continue;

    const double explained = kernels::Dot(found.loadings[row], sample.covariance[j]);
    rows.push_back(row);
    kept.dependents.push_back(j);
    kept.residuals.push_back(std::max(1 - explained, 0.0));
  }
  kept.loadings = PickRows(found.loadings.view(), rows);
  return kept;
}

}  // namespace

Redundancy Redundancy::Of(const Metric& sample, const Moments& moments) {
  Indices originals = LeastCorrelatedFirst(sample);
  const std::vector<Copy> copies = TakeCopies(sample, originals);
  const Indices basis = Basis(sample, originals);

  const Redundancy found = basis.size() < originals.size() ? RegressOnBasis(sample, basis)
                                                           : RegressOnOriginals(sample, copies);
  return found.dependents.empty() ? found : KeepUninformative(found, sample, moments);
}

Indices Redundancy::IndependentAmong(const Indices& features) const {
  return Without(features, dependents);
}

Matrix Redundancy::ShrinkageTarget() const {
  const std::size_t size = loadings.columns();
  Matrix target(size, size);
  for (std::size_t j = 0; j < size; ++j) target[j][j] = 1;

  for (std::size_t row = 0; row < dependents.size(); ++row) {
    for (std::size_t j = 0; j < size; ++j) {
      target[dependents[row]][j] = target[j][dependents[row]] = loadings[row][j];
    }
  }

  Matrix among = Product(loadings, loadings);
  for (std::size_t row = 0; row < dependents.size(); ++row) among[row][row] += residuals[row];
  const Places places(dependents.begin(), dependents.end());
  AddAt(among, places, places, target.view());
  return target;
}

}  // namespace efda
