#include <cmath>
#include <numeric>

#include "base/limits.h"
#include "charts/study.h"

namespace efda::charts {
namespace {

constexpr double kLargestBytes = 128 * limits::kMebibyte;
constexpr double kLongestFitNs = 3e9;

// A point of a curve may take a step for each class and feature. This is a second or two.
constexpr double kCurveSteps = 5e9;

Indices Heaviest(const Classifier& classifier) {
  Indices classes(classifier.classes());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::stable_sort(classes, {}, [&](std::size_t k) { return -classifier.weight(k); });
  classes.resize(std::min(classes.size(), Portrait::kClasses));
  std::ranges::sort(classes);
  return classes;
}

Model Restored(ModelState state) {
  state.statistics.Trust();
  state.monitor.Trust();
  return Model(std::move(state));
}

}  // namespace

Study::Study(ModelState state, Batch rows)
    : model(Restored(std::move(state))),
      sample(std::move(rows)),
      shown(Heaviest(model.classifier())) {
  for (Table& table : model.Describe()) {
    std::pair key(table.name, table.feature);
    tables_.emplace(std::move(key), std::move(table));
  }
}

const Table* Study::Find(const std::string& name, const std::string& feature) const {
  const auto entry = tables_.find({name, feature});
  return entry == tables_.end() ? nullptr : &entry->second;
}

std::int32_t Study::PlaceOf(std::string_view name) const {
  const auto k = static_cast<std::size_t>(model.schema().classes().Find(name));  // None is huge.
  const auto place = std::ranges::find(shown, k);
  return place == shown.end() ? kNone : static_cast<std::int32_t>(place - shown.begin());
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

Sitting::Sitting(const Model& model, Batch rows) : sample(std::move(rows)) {
  const Cost cost = model.cost();
  const auto copies = static_cast<double>(1 + model.statistics().shards().size());
  if (copies * cost.bytes > kLargestBytes || cost.exact_fit_ns > kLongestFitNs) return;
  state = model.Save(Model::Extent::kWithoutLog);
}

Portrait Paint(Sitting sitting, std::size_t most_features) {
  if (!sitting.state) {
    return {.absence = "This model is too large to draw. efda show has its parameters."};
  }

  Study study(std::move(*sitting.state), std::move(sitting.sample));
  const Schema& schema = study.model.schema();
  const Classifier& classifier = study.model.classifier();
  if (classifier.classes() < (schema.numeric_label ? 1 : 2)) {
    return {.absence = classifier.classes() == 0 ? "Nothing has been learned yet."
                                                 : "Only one class has been seen so far."};
  }

  Portrait portrait{.learned = classifier.learned(),
                    .all_classes = classifier.classes(),
                    .scatter = ScatterOf(study),
                    .all_features = schema.features().size()};
  for (const std::size_t k : study.shown) portrait.classes.push_back(schema.classes().texts()[k]);

  const std::size_t steps = kCurvePoints * portrait.all_classes * (portrait.all_features + 1);
  const auto affordable = static_cast<std::size_t>(kCurveSteps / static_cast<double>(steps));
  const std::size_t count = std::min({portrait.all_features, most_features, affordable});
  for (const Feature& feature : schema.features()) {
    if (portrait.features.size() == count) break;
    if (feature.numeric() || feature.categorical())
      portrait.features.push_back(CurvesOf(study, feature));
  }
  return portrait;
}

}  // namespace efda::charts
