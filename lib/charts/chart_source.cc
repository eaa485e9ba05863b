#include "charts/chart_source.h"

#include <cmath>
#include <numeric>

namespace efda::charts {
namespace {

constexpr std::size_t kDrawnClasses = 1024;

Indices Heaviest(const Classifier& classifier) {
  Indices classes(classifier.classes());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::stable_sort(classes, {}, [&](std::size_t k) { return -classifier.weight(k); });
  classes.resize(std::min(classes.size(), kDrawnClasses));
  std::ranges::sort(classes);
  return classes;
}

Model Restored(ModelState state) {
  state.statistics.Trust();
  state.monitor.Trust();
  return Model(std::move(state));
}

}  // namespace

ChartSource::ChartSource(ModelState state, SampledEvents events)
    : model(Restored(std::move(state))),
      marginals(model.DescribeMarginals()),
      shown(Heaviest(model.classifier())),
      sample(std::move(events)) {
  const Schema& schema = model.schema();
  const auto class_of = [&](const SampledEvent& event) {
    return schema.numeric_label ? 0 : schema.classes().Find(event.label);
  };
  std::erase_if(sample, [&](const SampledEvent& event) {
    return class_of(event) == kNone || event.numbers.size() > schema.shape().numbers;
  });

  numbers.numbers = Matrix(sample.size(), schema.shape().numbers, NAN);
  numbers.weights.assign(sample.size(), 1);
  for (std::size_t row = 0; row < sample.size(); ++row) {
    std::ranges::copy(sample[row].numbers, numbers.numbers[row].begin());
    numbers.classes.push_back(class_of(sample[row]));
  }
}

std::int32_t ChartSource::PlaceOf(std::int32_t k) const {
  const auto place = std::ranges::lower_bound(shown, static_cast<std::size_t>(k));
  const bool is_shown = place != shown.end() && std::cmp_equal(*place, k);
  return is_shown ? static_cast<std::int32_t>(place - shown.begin()) : kNone;
}

Grid<float> ChartSource::Scores(const Batch& batch) {
  const bool is_regression = model.schema().numeric_label.has_value();
  const Matrix all = OutputOf(model, batch, is_regression ? kPredictionExtra : "log_posteriors");

  Grid<float> scores(shown.size(), all.rows());
  for (std::size_t place = 0; place < shown.size(); ++place) {
    for (std::size_t row = 0; row < all.rows(); ++row) {
      scores[place][row] = static_cast<float>(all[row][shown[place]]);
    }
  }
  return scores;
}

Indices ChartSource::CommonLevels(const Feature& feature, std::size_t most) const {
  const std::vector<std::string>& texts = model.schema().levels(feature.column).texts();
  const auto logs = marginals.level_logs.find(feature.column);
  const bool is_counted = logs != marginals.level_logs.end();

  Indices levels;
  std::vector<double> highest(is_counted ? logs->second.rows() : texts.size());
  for (std::size_t level = 0; level < highest.size(); ++level) {
    if (is_counted) highest[level] = std::ranges::max(logs->second[level]);
    if (!texts[level].empty()) levels.push_back(level);  // If not, it was erased.
  }
  std::ranges::stable_sort(levels, {}, [&](std::size_t level) { return -highest[level]; });
  levels.resize(std::min(levels.size(), most));
  return levels;
}

Matrix OutputOf(Model& model, const Batch& batch, std::string_view output) {
  Matrix values;
  const auto gather = [&](const Scored& scored) {
    const auto extra = std::ranges::find(scored.extras, output, &Extra::name);
    if (extra == scored.extras.end()) return;
    if (values.rows() == 0) values = Matrix(batch.rows, extra->values.columns(), NAN);
    for (std::size_t i = 0; i < scored.rows.size(); ++i) {
      std::ranges::copy(extra->values[i], values[scored.rows[i]].begin());
    }
  };

  Query query;
  if (output != kPredictionExtra) query.settings["outputs"] = output;
  if (batch.rows > 0) model.Predict(batch, gather, query);
  return values;
}

}  // namespace efda::charts
