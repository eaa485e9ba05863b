#include "learn/gaussian/expansion.h"

#include <cmath>

#include <fmt/core.h>

#include "base/error.h"

namespace efda {
namespace {

// In standard deviations. It keeps the square of any monomial within a double.
constexpr double kFarthestExpanded = 1e12;

// A radial function falls to exp(-this) at the median distance between rows.
constexpr double kRadialSteepness = 3;

void ZeroGaps(std::span<double> values) {
  std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, 0);
}

std::size_t CountGaps(std::span<const double> values) {
  return static_cast<std::size_t>(
      std::ranges::count_if(values, [](double x) { return std::isnan(x); }));
}

}  // namespace

Expansion::Expansion(Options& options) {
  const std::optional<std::size_t> degree = options.Count("degree", 1, 5);
  const std::optional<std::size_t> knots = options.Count("knots", 1, 32);
  const std::optional<std::size_t> centres = options.Count("centres", 1, 1024);

  // A size alone says which basis is meant.
  const std::string name = degree  ? options.Choice("basis", {"polynomial"})
                           : knots ? options.Choice("basis", {"spline"})
                                   : options.Choice("basis", {"radial", "polynomial", "spline"});
  if ((knots && name != "spline") || (centres && name != "radial")) {
    throw Error(Cause::kInvalid,
                "degree goes with basis=polynomial, knots with spline, and centres with radial");
  }

  basis_ = name == "radial"   ? Basis::kRadial
           : name == "spline" ? Basis::kSpline
                              : Basis::kPolynomial;
  size_ = name == "radial"   ? centres.value_or(128)
          : name == "spline" ? knots.value_or(3)
                             : degree.value_or(2);
}

double Expansion::CountFor(std::size_t features) const {
  const auto d = static_cast<double>(features);
  if (basis_ == Basis::kRadial) return static_cast<double>(size_);
  if (basis_ == Basis::kSpline) return static_cast<double>(size_) * d;

  double monomials = 1;
  for (std::size_t i = 1; i <= size_; ++i) monomials *= 1 + d / static_cast<double>(i);
  return std::round(monomials) - 1 - d;
}

Matrix Expansion::Standard(ConstView rows) const {
  Matrix standard(rows.rows, features());
  for (std::size_t row = 0; row < rows.rows; ++row) {
    for (std::size_t j = 0; j < features(); ++j) {
      const double z = (rows[row][j] - units_[0][j]) * units_[1][j];
      standard[row][j] = std::clamp(z, -kFarthestExpanded, kFarthestExpanded);
    }
  }
  if (has_centres()) ZeroGaps(standard.values());
  return standard;
}

void Expansion::Place(ConstView sample, Labels labels, std::size_t classes) {
  Moments moments(Scatter::kDiagonal);
  moments.Grow(classes, sample.columns);
  moments.Add(sample, labels, /*may_have_gaps=*/true);
  const std::vector<ColumnSummary> columns = moments.Summaries();

  units_ = Matrix(2, sample.columns);
  for (std::size_t j = 0; j < columns.size(); ++j) {
    units_[0][j] = columns[j].mean;
    if (columns[j].total > 1e-280) units_[1][j] = std::sqrt(columns[j].weight / columns[j].total);
  }

  places_ = Matrix(0, sample.columns);
  if (basis_ == Basis::kSpline) PlaceKnots(Standard(sample));
  if (basis_ == Basis::kRadial) PlaceCentres(sample, columns);
  Prepare();
}

// At evenly spaced quantiles.
void Expansion::PlaceKnots(const Matrix& standard) {
  places_ = Matrix(size_, features());
  const Matrix columns = Transposed(standard);
  for (std::size_t j = 0; j < features(); ++j) {
    std::vector<double> values(columns[j].begin(), columns[j].end());
    std::erase_if(values, [](double value) { return std::isnan(value); });
    std::ranges::sort(values);
    for (std::size_t knot = 0; knot < size_ && !values.empty(); ++knot) {
      places_[knot][j] = values[(knot + 1) * values.size() / (size_ + 1)];
    }
  }
}

// On rows spread over the sample: one for every four that the features themselves do not use up. A
// feature counts by the share of its variance that lies between classes.
void Expansion::PlaceCentres(ConstView sample, const std::vector<ColumnSummary>& columns) {
  for (std::size_t j = 0; j < features(); ++j) {
    if (units_[1][j] > 0) units_[1][j] *= std::sqrt(1.1 - columns[j].within / columns[j].total);
  }
  const Matrix standard = Standard(sample);

  const auto varying = static_cast<std::size_t>(features() - std::ranges::count(units_[1], 0.0));
  Indices chosen(std::min(size_, sample.rows / 4 - std::min(sample.rows / 4, varying / 4)));
  if (sample.rows >= 4 * size_) chosen.resize(size_);
  for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = i * sample.rows / chosen.size();
  places_ = PickRows(standard.view(), chosen);

  Matrix distances(chosen.size(), sample.rows);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    kernels::SquaredDistances(standard, places_[i], distances[i]);
  }
  std::vector<double> apart(distances.values().begin(), distances.values().end());
  std::erase_if(apart, [](double distance) { return distance < 1e-24; });
  if (apart.empty()) return;

  const auto median = apart.begin() + std::ssize(apart) / 2;
  std::ranges::nth_element(apart, median);
  const double factor = std::sqrt(kRadialSteepness / *median);
  for (double& scale : units_[1]) scale *= factor;
  for (double& place : places_.values()) place *= factor;
}

void Expansion::Prepare() {
  count_ = has_centres() ? places_.rows() : places_.values().size();
  if (basis_ != Basis::kPolynomial) return;

  // The features come first here, as monomials of degree 1. A later factor is never an earlier
  // feature.
  monomials_.clear();
  for (std::size_t j = 0; j < features(); ++j) monomials_.push_back({0, j});
  for (std::size_t degree = 2, first = 0; degree <= size_; ++degree) {
    for (const std::size_t end = monomials_.size(); first < end; ++first) {
      for (std::size_t j = monomials_[first].feature; j < features(); ++j) {
        monomials_.push_back({first, j});
      }
    }
  }
  count_ = monomials_.size() - features();
}

// For a radial basis, `functions` come with the squared distances from the centres.
void Expansion::ExpandRow(std::span<const double> standard, std::span<double> functions) const {
  if (basis_ == Basis::kRadial) {
    for (double& distance : functions) distance = -std::min(distance, 100.0);
    return kernels::Exp(functions);
  }

  for (std::size_t i = 0; i < count_; ++i) {
    if (basis_ == Basis::kSpline) {
      functions[i] = std::max(standard[i % features()] - places_.values()[i], 0.0);  // Keeps NaN.
    } else {
      const auto [column, feature] = monomials_[features() + i];
      functions[i] = standard[feature] *
                     (column < features() ? standard[column] : functions[column - features()]);
    }
  }
}

Matrix Expansion::Expand(ConstView rows) const {
  const Matrix standard = Standard(rows);
  Matrix expanded(rows.rows, rows.columns + count_);
  if (has_centres()) {
    kernels::AddSquaredDistances(standard, places_, expanded.view().Columns(features(), count_));
  }

  for (std::size_t row = 0; row < rows.rows; ++row) {
    const std::span<double> result = expanded[row];
    std::ranges::copy(rows[row].first(features()), result.begin());
    ExpandRow(standard[row], result.subspan(features(), count_));
    if (has_centres() && 4 * CountGaps(rows[row].first(features())) > features()) {
      std::ranges::fill(result.subspan(features(), count_), NAN);
    }
    std::ranges::copy(rows[row].subspan(features()), result.subspan(features() + count_).begin());
  }
  return expanded;
}

std::vector<std::string> Expansion::Names(std::vector<std::string> features) const {
  std::vector<std::string> names(features.data(), features.data() + this->features());
  for (std::size_t i = 0; i < count_; ++i) {
    if (basis_ == Basis::kRadial) names.push_back(fmt::format("centre {}", i + 1));
    if (basis_ == Basis::kSpline) {
      const std::size_t knot = i / this->features() + 1;
      names.push_back(fmt::format("{} past knot {}", features[i % this->features()], knot));
    }
    if (basis_ == Basis::kPolynomial) {
      const auto [column, feature] = monomials_[names.size()];
      names.push_back(fmt::format("{}*{}", names[column], features[feature]));
    }
  }
  names.insert(names.end(), features.data() + this->features(), features.data() + features.size());
  return names;
}

void Expansion::Save(Arrays& arrays) const {
  arrays.PutCounts("basis/sizes", {features(), places_.rows()});
  arrays.Put("basis/units", units_);
  arrays.Put("basis/places", places_);
}

void Expansion::Load(std::size_t most_features, Arrays& arrays) {
  const Indices sizes = arrays.TakeCounts("basis/sizes", {most_features, size_});
  units_ = arrays.Take("basis/units", 2, sizes[0]);
  places_ = arrays.Take("basis/places", sizes[1], sizes[0]);
  Prepare();
}

}  // namespace efda
