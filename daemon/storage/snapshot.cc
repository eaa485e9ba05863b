#include "daemon/storage/snapshot.h"

#include <cmath>

#include "wire/models.h"

namespace efda::daemon {
namespace {

v1::ModelSnapshot::Scores ScoresOf(const Metrics& metrics, bool is_regression) {
  v1::ModelSnapshot::Scores scores;
  scores.set_accuracy(is_regression ? NAN : metrics.Accuracy());
  scores.set_log_loss(is_regression ? NAN : metrics.Loss());
  scores.set_calibration_error(is_regression ? NAN : metrics.CalibrationError());
  scores.set_absolute_error(is_regression ? metrics.Loss() : NAN);
  return scores;
}

}  // namespace

void Recount(const Model& model, v1::ModelSnapshot& snapshot) {
  wire::Recount(model, *snapshot.mutable_summary());
  snapshot.mutable_summary()->set_memory_bytes(model.memory_bytes());
  snapshot.set_features(static_cast<std::uint32_t>(model.schema().features().size()));
  snapshot.set_judged(model.monitor().scorecard.judged());

  const std::deque<Alarm>& alarms = model.monitor().drift.latest();
  snapshot.set_last_alarm_unix_seconds(alarms.empty() ? NAN : alarms.back().time);
  const double expiry = model.log().earliest_received() + model.policy().retention.seconds;
  snapshot.set_expiry_unix_seconds(model.log().size() > 0 ? expiry : HUGE_VAL);
}

v1::ModelSnapshot SnapshotOf(const std::string& name, const Model& model) {
  v1::ModelSnapshot snapshot;
  *snapshot.mutable_summary() = wire::Summarise(name, model, /*with_features=*/false);
  snapshot.set_shadow_of(model.policy().shadow_of);

  const Scorecard& scorecard = model.monitor().scorecard;
  const bool is_regression = model.schema().numeric_label.has_value();
  *snapshot.mutable_overall() = ScoresOf(scorecard.overall(), is_regression);
  *snapshot.mutable_recent() = ScoresOf(scorecard.Recent(), is_regression);
  Recount(model, snapshot);
  return snapshot;
}

}  // namespace efda::daemon
