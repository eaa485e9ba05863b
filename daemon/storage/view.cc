#include "daemon/storage/view.h"

#include <cmath>

#include "wire/models.h"

namespace efda::daemon {
namespace {

v1::ModelView::Scores ScoresOf(const Metrics& metrics, bool is_regression) {
  v1::ModelView::Scores scores;
  scores.set_accuracy(is_regression ? NAN : metrics.Accuracy());
  scores.set_log_loss(is_regression ? NAN : metrics.Loss());
  scores.set_calibration_error(is_regression ? NAN : metrics.CalibrationError());
  scores.set_absolute_error(is_regression ? metrics.Loss() : NAN);
  return scores;
}

}  // namespace

void Recount(const Model& model, v1::ModelView& view) {
  wire::Recount(model, *view.mutable_summary());
  view.mutable_summary()->set_memory_bytes(model.memory_bytes());
  view.set_features(static_cast<std::uint32_t>(model.schema().features().size()));
  view.set_judged(model.monitor().scorecard.judged());

  const std::deque<Alarm>& alarms = model.monitor().drift.latest();
  view.set_last_alarm_unix_seconds(alarms.empty() ? NAN : alarms.back().time);
  view.set_expiry_unix_seconds(model.NextExpiry());
  view.set_has_erasures(model.has_erasures());
}

v1::ModelView ViewOf(const std::string& name, const Model& model) {
  v1::ModelView view;
  *view.mutable_summary() = wire::Summarise(name, model, /*with_features=*/false);
  view.set_shadow_of(model.policy().shadow_of);

  const auto [overall, recent] = model.monitor().scorecard.Assess(model.outlook());
  const bool is_regression = model.schema().numeric_label.has_value();
  *view.mutable_overall() = ScoresOf(overall, is_regression);
  *view.mutable_recent() = ScoresOf(recent, is_regression);
  Recount(model, view);
  return view;
}

}  // namespace efda::daemon
