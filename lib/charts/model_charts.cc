#include "charts/model_charts.h"

#include "base/limits.h"
#include "charts/chart_source.h"

namespace efda::charts {
namespace {

constexpr double kLargestBytes = 128 * limits::kMebibyte;
constexpr double kLongestFitNs = 3e9;

// A point of a curve may take a step for each class and feature. This is a second or two.
constexpr std::size_t kCurveSteps = 5'000'000'000;

constexpr std::size_t kMostTerms = 2000;

}  // namespace

ModelCopy::ModelCopy(const Model& model, SampledEvents events) : sample(std::move(events)) {
  const Cost cost = model.cost();
  const auto copies = static_cast<double>(1 + model.statistics().shards().size());
  if (copies * cost.bytes > kLargestBytes || cost.exact_fit_ns > kLongestFitNs) return;
  state = model.Save(Model::Extent::kWithoutLog);
}

ModelCharts ChartsOf(ModelCopy copy, const ChartLimits& limits) {
  if (!copy.state) {
    return {.absence = "This model is too large to draw. efda show has its parameters."};
  }

  ChartSource source(std::move(*copy.state), std::move(copy.sample));
  const Schema& schema = source.model.schema();
  const Classifier& classifier = source.model.classifier();
  if (classifier.classes() < (schema.numeric_label ? 1 : 2)) {
    return {.absence = classifier.classes() == 0 ? "Nothing has been learned yet."
                                                 : "Only one class has been seen so far."};
  }

  const std::size_t curves_of_class = limits.curves / source.shown.size();
  ModelCharts charts{
      .learned = classifier.learned(),
      .all_classes = classifier.classes(),
      .scatter = ScatterOf(source),
      .all_features = schema.shape().numbers + schema.shape().categoricals,
      .terms = TermsOf(source, std::min(kMostTerms, curves_of_class * kCurvePoints))};
  for (const std::size_t k : source.shown) charts.classes.push_back(schema.classes().texts()[k]);

  const std::size_t steps = kCurvePoints * charts.all_classes * (charts.all_features + 1);
  const std::size_t count = std::min({limits.features, curves_of_class, kCurveSteps / steps});
  for (const Feature& feature : schema.features()) {
    if (charts.features.size() == count) break;
    if (feature.numeric() || feature.categorical()) {
      charts.features.push_back(CurvesOf(source, feature));
    }
  }
  return charts;
}

}  // namespace efda::charts
