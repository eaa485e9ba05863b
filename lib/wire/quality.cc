#include "wire/quality.h"

#include <array>
#include <cmath>

#include "base/text.h"
#include "engine/inspection.h"
#include "wire/models.h"

namespace efda::wire {
namespace {

template <typename Message>
void SetIfKnown(Message& message, void (Message::*set)(double), double value) {
  if (std::isfinite(value)) (message.*set)(value);
}

void AddTables(const Metrics& metrics, const std::vector<std::string>& classes,
               v1::Metrics& target) {
  for (std::size_t bin = 0; bin < Metrics::kBins; ++bin) {
    const auto [weight, confidence, accuracy] = metrics.Reliability(bin);
    v1::Metrics::Bin& entry = *target.add_reliability();
    entry.set_weight(weight);
    SetIfKnown(entry, &v1::Metrics::Bin::set_confidence, confidence);
    SetIfKnown(entry, &v1::Metrics::Bin::set_accuracy, accuracy);
  }

  for (std::size_t k = 0; k < classes.size(); ++k) {
    const auto [weight, precision, recall] = metrics.Class(k);
    v1::Metrics::Class& entry = *target.add_classes();
    entry.set_name(classes[k]);
    entry.set_weight(weight);
    SetIfKnown(entry, &v1::Metrics::Class::set_precision, precision);
    SetIfKnown(entry, &v1::Metrics::Class::set_recall, recall);
  }

  const std::vector<std::string> first(
      classes.data(), classes.data() + std::min(classes.size(), Metrics::kConfusedClasses));
  const std::size_t known = std::min(first.size(), metrics.confusion().rows());
  Table confusion{"confusion", {}, first, first, Matrix(first.size(), first.size())};
  AddAt(metrics.confusion().view().Rows(0, known).Left(known), SamePlaces(known), SamePlaces(known),
        confusion.values.view());
  *target.mutable_confusion() = Encode(confusion);
}

void AddCurve(const Metrics::Curve& curve, const std::vector<std::string>& classes,
              v1::Metrics& target) {
  if (curve.points.empty()) return;

  target.set_rare_class(classes[curve.positive]);
  target.set_rare_share(curve.share);
  target.set_rare_probability(curve.mean_probability);
  SetIfKnown(target, &v1::Metrics::set_average_precision, curve.average_precision);
  for (const Metrics::Curve::Point& point : curve.points) {
    v1::Metrics::Threshold& entry = *target.add_thresholds();
    entry.set_threshold(point.threshold);
    entry.set_flagged(point.flagged);
    entry.set_precision(point.precision);
    SetIfKnown(entry, &v1::Metrics::Threshold::set_recall, point.recall);
  }
}

}  // namespace

v1::Alarm Encode(const Alarm& alarm, std::string_view model, const Schema& schema) {
  constexpr auto kChanges = std::to_array({"loss", "mean", "spread", "categories"});
  const bool of_categories = alarm.what == Alarm::Of::kCategories;

  v1::Alarm encoded;
  encoded.mutable_model()->assign(model);
  encoded.set_change(kChanges.at(static_cast<std::size_t>(alarm.what)));
  for (const Feature& feature : schema.features()) {
    const bool is_meant = (of_categories ? feature.categorical() : feature.numeric()) &&
                          feature.column == alarm.column;
    if (is_meant && alarm.what != Alarm::Of::kLoss) encoded.set_feature(feature.name);
  }
  encoded.set_event(alarm.event);
  encoded.set_unix_seconds(alarm.time);
  if (alarm.began > 0) encoded.set_began(alarm.began);
  if (of_categories) return encoded;

  encoded.set_before(alarm.before);
  encoded.set_after(alarm.after);
  return encoded;
}

v1::Metrics Encode(const Metrics& metrics, const Schema& schema, std::optional<std::size_t> rare) {
  v1::Metrics encoded;
  encoded.set_events(metrics.events());
  if (schema.numeric_label) {
    SetIfKnown(encoded, &v1::Metrics::set_rmse, std::sqrt(metrics.SquaredError()));
    SetIfKnown(encoded, &v1::Metrics::set_mae, metrics.Loss());
    return encoded;
  }

  // For two classes, the Brier score is by custom that of one of them.
  const bool is_binary = schema.classes().size() == 2;
  SetIfKnown(encoded, &v1::Metrics::set_accuracy, metrics.Accuracy());
  SetIfKnown(encoded, &v1::Metrics::set_log_loss, metrics.Loss());
  SetIfKnown(encoded, &v1::Metrics::set_brier, metrics.SquaredError() / (is_binary ? 2 : 1));
  SetIfKnown(encoded, &v1::Metrics::set_ece, metrics.CalibrationError());
  SetIfKnown(encoded, &v1::Metrics::set_auc, is_binary ? metrics.AreaUnderCurve() : NAN);
  SetIfKnown(encoded, &v1::Metrics::set_majority_accuracy, metrics.MajorityAccuracy());
  SetIfKnown(encoded, &v1::Metrics::set_last_label_accuracy, metrics.LastLabelAccuracy());
  SetIfKnown(encoded, &v1::Metrics::set_abstained, metrics.AbstainedShare());
  if (is_binary) AddCurve(metrics.PrecisionRecall(rare), schema.classes().texts(), encoded);
  AddTables(metrics, schema.classes().texts(), encoded);
  return encoded;
}

v1::Quality QualityOf(std::string_view name, const Model& model) {
  return QualityOf(name, model, model.monitor().scorecard);
}

v1::Quality QualityOf(std::string_view name, const Model& model, const Scorecard& scorecard) {
  const Monitor& monitor = model.monitor();
  v1::Quality quality;
  quality.mutable_model()->assign(name);

  // Any other scorecard is of test rows, which have all their labels.
  const std::optional<Outlook> outlook =
      &scorecard == &monitor.scorecard ? model.outlook() : std::nullopt;
  const auto [overall, recent] = scorecard.Assess(outlook);
  *quality.mutable_overall() = Encode(overall, model.schema());
  *quality.mutable_recent() = Encode(recent, model.schema(), overall.PrecisionRecall().positive);
  for (std::size_t k = 0; outlook && k < outlook->awaited.size(); ++k) {
    (*quality.mutable_awaited())[model.schema().classes().texts()[k]] = outlook->awaited[k];
  }

  for (const Scorecard::Point& point : scorecard.History()) {
    v1::Quality::Point& entry = *quality.add_history();
    entry.set_events(point.events);
    entry.set_unix_seconds(point.time);
    SetIfKnown(entry, &v1::Quality::Point::set_loss, point.loss);
    SetIfKnown(entry, &v1::Quality::Point::set_accuracy,
               model.schema().numeric_label ? NAN : point.accuracy);
  }

  quality.set_alarm_count(monitor.drift.alarms());
  for (const Alarm& alarm : monitor.drift.latest()) {
    *quality.add_alarms() = Encode(alarm, name, model.schema());
  }
  return quality;
}

void AddLevels(const Model& model, const std::string& column, v1::Quality& quality) {
  const std::size_t rare = model.monitor().scorecard.overall().PrecisionRecall().positive;
  for (const auto& [value, metrics] : MetricsBy(model, column)) {
    v1::Quality::Level& level = *quality.add_levels();
    level.set_value(Printable(value));
    v1::Metrics& own = *level.mutable_metrics() = Encode(metrics, model.schema(), rare);
    own.clear_thresholds();
    own.clear_reliability();
    own.clear_confusion();
  }
}

}  // namespace efda::wire
