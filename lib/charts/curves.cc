// A feature's distribution in each class is the model's own if it fits one, and otherwise that of
// sampled events. The scores are the model's answers to events that have only this feature. An
// online classifier was never taught such events, so its scores follow from the distributions.
#include <cmath>

#include "charts/chart_source.h"
#include "charts/ranges.h"
#include "family/family.h"

namespace efda::charts {
namespace {

constexpr double kMostExtraShare = 0.002;

// Each class's weights in some bins, and in one more for all other values.
class BinCounts {
 public:
  BinCounts(std::size_t classes, std::size_t bins) : weights_(classes, bins + 1) {}

  void Add(std::int32_t place, std::optional<std::size_t> bin, double weight) {
    if (place == kNone) return;
    const auto k = static_cast<std::size_t>(place);
    weights_[k][bin.value_or(weights_.columns() - 1)] += weight;
    ++events_;
  }

  // Every bin gets about half an event more, so that no ratio is infinite. Nothing if there are no
  // events.
  [[nodiscard]] Grid<float> Shares() const {
    if (events_ == 0) return {};
    const double extra =
        std::min(static_cast<double>(weights_.rows()) / events_ / 2, kMostExtraShare);
    const double scale = 1 + extra * static_cast<double>(weights_.columns());

    Grid<float> shares(weights_.rows(), weights_.columns() - 1);
    for (std::size_t k = 0; k < shares.rows(); ++k) {
      const double total = kernels::AbsoluteSum(weights_[k]);
      for (std::size_t bin = 0; total > 0 && bin < shares.columns(); ++bin) {
        shares[k][bin] = static_cast<float>((weights_[k][bin] / total + extra) / scale);
      }
    }
    return shares;
  }

 private:
  Matrix weights_;
  double events_ = 0;
};

void AddFitted(const ChartSource& source, const NumberMarginal& marginal, bool is_whole,
               Curves& curves) {
  const auto [low, high] = RangeOf(marginal, source.shown);
  curves.axis = is_whole ? Axis::OfWholeNumbers(low, high, kCurvePoints)
                         : Axis::Linear(low, high, kCurvePoints);
  if (marginal.pooled) return;

  const std::vector<double> values = curves.axis.Values();
  curves.densities = Grid<float>(source.shown.size(), values.size());
  for (std::size_t place = 0; place < source.shown.size(); ++place) {
    std::ranges::transform(marginal.Densities(source.shown[place], values),
                           curves.densities[place].begin(),
                           [](double density) { return static_cast<float>(density); });
  }
}

void AddHistograms(const ChartSource& source, std::size_t column, Curves& curves) {
  const LabelledNumbers& kept = source.marginals.sample;
  const LabelledNumbers& events = kept.classes.empty() ? source.numbers : kept;
  std::vector<double> sorted;
  for (std::size_t row = 0; row < events.classes.size(); ++row) {
    if (!std::isnan(events.numbers[row][column])) sorted.push_back(events.numbers[row][column]);
  }
  std::ranges::sort(sorted);

  // Among more classes, any two fill only some of the bins.
  curves.axis = Axis::Covering(sorted, source.shown.size() > 2 ? kCurvePoints : kCurvePoints / 2);
  if (curves.axis.size == 0 || source.model.schema().numeric_label) return;

  BinCounts counts(source.shown.size(), curves.axis.size);
  for (std::size_t row = 0; row < events.classes.size(); ++row) {
    const double value = events.numbers[row][column];
    if (std::isnan(value)) continue;
    counts.Add(source.PlaceOf(events.classes[row]), curves.axis.BinOf(value), events.weights[row]);
  }
  curves.densities = counts.Shares();
  curves.is_fitted = false;
}

void AddNumbers(const ChartSource& source, const Feature& feature, Curves& curves) {
  const auto found = source.marginals.numbers.find(feature.column);
  if (found == source.marginals.numbers.end() || found->second.pooled) {
    AddHistograms(source, feature.column, curves);
  }
  if (found == source.marginals.numbers.end() || curves.axis.size > 0) return;

  const NumberMarginal& marginal = found->second;
  if (marginal.family) curves.type = marginal.family_name;
  const Support& support = marginal.family ? marginal.family->traits().support : feature.support;
  AddFitted(source, marginal, support.whole, curves);
}

void AddSampledLevels(const ChartSource& source, const Feature& feature, Curves& curves) {
  const auto index = static_cast<std::size_t>(&feature - source.model.schema().features().data());
  BinCounts counts(source.shown.size(), curves.levels.size());
  for (std::size_t row = 0; row < source.sample.size(); ++row) {
    const std::string_view text = source.sample[row].TextOf(index);
    if (text.empty()) continue;
    const auto bin = std::ranges::find(curves.levels, text) - curves.levels.begin();
    counts.Add(source.PlaceOf(source.numbers.classes[row]), static_cast<std::size_t>(bin), 1);
  }
  curves.densities = counts.Shares();
  curves.is_fitted = false;
}

void AddLevels(const ChartSource& source, const Feature& feature, Curves& curves) {
  const Vocabulary& vocabulary = source.model.schema().levels(feature.column);
  const Indices levels = source.CommonLevels(feature, kDrawnLevels);
  for (const std::size_t level : levels) curves.levels.push_back(vocabulary.texts()[level]);
  curves.all_levels = vocabulary.size();
  if (source.model.schema().numeric_label) return;

  const auto logs = source.marginals.level_logs.find(feature.column);
  if (logs == source.marginals.level_logs.end()) return AddSampledLevels(source, feature, curves);

  curves.densities = Grid<float>(source.shown.size(), levels.size());
  for (std::size_t place = 0; place < source.shown.size(); ++place) {
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const double share = std::exp(logs->second[levels[i]][source.shown[place]]);
      curves.densities[place][i] = static_cast<float>(share);
    }
  }
}

// Bayes' rule. NaN where no class has any density.
Grid<float> ScoresFromDensities(const ChartSource& source, const Grid<float>& densities) {
  const std::vector<double> priors = source.model.Priors();
  Grid<float> scores(densities.rows(), densities.columns());
  for (std::size_t i = 0; i < densities.columns(); ++i) {
    const auto joint = [&](std::size_t place) {
      return priors[source.shown[place]] * densities[place][i];
    };
    double total = 0;
    for (std::size_t place = 0; place < densities.rows(); ++place) total += joint(place);
    for (std::size_t place = 0; place < densities.rows(); ++place) {
      scores[place][i] = static_cast<float>(std::log(joint(place) / total));
    }
  }
  return scores;
}

Batch EventsAlong(const Curves& curves) {
  Batch batch{.rows = curves.axis.size + curves.levels.size()};
  if (curves.levels.empty()) {
    batch.names = {curves.feature};
    batch.numbers.Assign(curves.axis.Values());
  } else {
    batch.categories = {TextColumn::Of(curves.levels, curves.feature)};
  }
  return batch;
}

}  // namespace

Curves CurvesOf(ChartSource& source, const Feature& feature) {
  Curves curves{.feature = feature.name, .type = feature.type};
  feature.categorical() ? AddLevels(source, feature, curves) : AddNumbers(source, feature, curves);

  const bool is_online = FindKind(source.model.spec().kind).make_online != nullptr;
  curves.scores = is_online ? ScoresFromDensities(source, curves.densities)
                            : source.Scores(EventsAlong(curves));
  return curves;
}

}  // namespace efda::charts
