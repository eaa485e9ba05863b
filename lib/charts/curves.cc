// The log-odds are the model's own answers to events that have one feature, so they hold for any
// kind.
#include <cmath>
#include <numeric>

#include "charts/densities.h"

namespace efda::charts {
namespace {

constexpr std::size_t kLevels = 12;
constexpr std::size_t kBins = 24;

// From low to high. None if these are not apart.
std::vector<double> Spaced(double low, double high, std::size_t count, bool is_whole) {
  std::vector<double> values;
  if (is_whole && low <= high) {
    const double first = std::round(low);
    const double span = std::max(std::round(high) - first, 1.0);
    const double step = std::ceil((span + 1) / static_cast<double>(count));
    for (int i = 0; i * step <= span; ++i) values.push_back(first + i * step);
  } else if (high - low > std::max(1e-13 * std::abs(high), 1e-25)) {
    for (std::size_t i = 0; i < count; ++i) {
      values.push_back(
          std::lerp(low, high, (static_cast<double>(i) + 0.5) / static_cast<double>(count)));
    }
  }
  return values;
}

void AddFitted(const std::vector<Density>& densities, Curves& curves) {
  double low = NAN;
  double high = NAN;
  for (const Density& density : densities) {
    low = std::fmin(low, density.low);
    high = std::fmax(high, density.high);
  }

  curves.values = Spaced(low, high, kCurvePoints, curves.is_whole);
  curves.densities = Matrix(densities.size(), curves.values.size());
  for (std::size_t place = 0; place < densities.size(); ++place) {
    std::ranges::copy(densities[place].at(curves.values), curves.densities[place].begin());
  }
}

void AddHistograms(const Study& study, Curves& curves) {
  const Batch& sample = study.sample;
  const auto name = std::ranges::find(sample.names, curves.feature);
  if (name == sample.names.end()) return;

  const auto column = static_cast<std::size_t>(name - sample.names.begin());
  const ConstView rows{sample.numbers.As<double>().data(), sample.rows, sample.width()};
  std::vector<double> sorted;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    if (!std::isnan(rows[row][column])) sorted.push_back(rows[row][column]);
  }
  if (sorted.empty()) return;

  std::ranges::sort(sorted);
  const std::size_t outliers = sorted.size() / 200;
  curves.is_whole = std::ranges::all_of(sorted, [](double x) { return x == std::floor(x); });
  curves.values =
      Spaced(sorted[outliers], sorted[sorted.size() - 1 - outliers], kBins, curves.is_whole);
  curves.is_fitted = false;
  if (curves.values.size() < 2 || study.model.schema().numeric_label) return;

  const double width = curves.values[1] - curves.values[0];
  curves.densities = Matrix(study.shown.size(), curves.values.size());
  std::vector<double> totals(study.shown.size());
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const auto place =
        static_cast<std::size_t>(study.PlaceOf(sample.labels[row]));  // None is huge.
    const double bin = std::floor((rows[row][column] - curves.values[0]) / width + 0.5);
    if (place >= totals.size() || std::isnan(bin)) continue;
    ++totals[place];
    if (bin < 0 || bin >= static_cast<double>(curves.values.size())) continue;
    ++curves.densities[place][static_cast<std::size_t>(bin)];
  }
  for (std::size_t place = 0; place < totals.size(); ++place) {
    for (double& count : curves.densities[place]) count /= totals[place] * width;
  }
}

// The most frequent levels, where the kind counts them; else the first.
void AddLevels(const Study& study, const Feature& feature, Curves& curves) {
  const Vocabulary& levels = study.model.schema().levels(feature.column);
  Indices chosen(levels.size());
  std::iota(chosen.begin(), chosen.end(), 0);

  if (const Table* sums = study.Find("sums", feature.name)) {
    std::vector<double> totals(levels.size());
    for (std::size_t k = 0; k < sums->values.rows(); ++k) {
      kernels::AddScaled(1, sums->values[k], totals);
    }
    std::ranges::stable_sort(chosen, {}, [&](std::size_t level) { return -totals[level]; });
  }
  chosen.resize(std::min(chosen.size(), kLevels));

  for (const std::size_t level : chosen) curves.levels.push_back(levels.texts()[level]);
  if (const Table* shares = study.Find("parameters", feature.name)) {
    curves.densities = PickColumns(PickRows(shares->values.view(), study.shown), chosen);
  }
}

double LogOdds(std::span<const double> scores, std::size_t k) {
  double top = -HUGE_VAL;
  for (std::size_t other = 0; other < scores.size(); ++other) {
    if (other != k) top = std::max(top, scores[other]);
  }
  double rest = 0;
  for (std::size_t other = 0; other < scores.size(); ++other) {
    if (other != k) rest += std::exp(scores[other] - top);
  }
  return scores[k] - top - std::log(rest);
}

void AddLogOdds(Study& study, Curves& curves) {
  Batch batch{.rows = curves.values.size() + curves.levels.size()};
  if (curves.levels.empty()) {
    batch.names = {curves.feature};
    batch.numbers.Assign(curves.values);
  } else {
    batch.categories = {TextColumn::Of(curves.levels, curves.feature)};
  }

  const bool is_regression = study.model.schema().numeric_label.has_value();
  const Matrix scores = OutputOf(study.model, batch, is_regression ? kPredictionExtra : "scores");
  curves.log_odds = Matrix(study.shown.size(), scores.rows());
  for (std::size_t place = 0; place < study.shown.size(); ++place) {
    for (std::size_t row = 0; row < scores.rows(); ++row) {
      curves.log_odds[place][row] =
          is_regression ? scores[row][0] : LogOdds(scores[row], study.shown[place]);
    }
  }
}

}  // namespace

Curves CurvesOf(Study& study, const Feature& feature) {
  Curves curves{.feature = feature.name, .type = feature.type};
  if (feature.categorical()) {
    AddLevels(study, feature, curves);
  } else {
    const Densities densities = DensitiesOf(study, feature);
    curves.type = densities.type;
    curves.is_whole = densities.is_whole;
    densities.of_classes.empty() ? AddHistograms(study, curves)
                                 : AddFitted(densities.of_classes, curves);
  }
  AddLogOdds(study, curves);
  return curves;
}

}  // namespace efda::charts
