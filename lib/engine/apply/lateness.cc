// What the passing of time does to the events of the log: those without a label get the default
// one, and mature ones are reviewed.
#include "engine/apply/applier.h"

namespace efda {

bool Model::Applier::Follow(Model& model, Time now, std::size_t most, std::vector<Alarm>* alarms) {
  Cohorts& cohorts = model.monitor_.cohorts;
  if (!cohorts.delays_differ() && cohorts.has_started()) {
    cohorts.reviewed = model.log_.state().next_serial;
  }
  if (!cohorts.delays_differ() && model.policy_.default_label.empty()) return false;

  const Sink none;
  Applier applier(model, now, none, {});
  const bool has_labelled = applier.GiveDefaultLabels(most);
  applier.ReviewMature(most);
  const Applied applied = std::move(applier).Finish();
  if (alarms != nullptr)
    alarms->insert(alarms->end(), applied.alarms.begin(), applied.alarms.end());
  return has_labelled;
}

bool Model::Applier::GiveDefaultLabels(std::size_t most) {
  const Policy& policy = model_.policy();
  if (policy.default_label.empty()) return false;

  const Deadlines::Cutoff cutoff{model_.timeline_.latest_own - policy.label_deadline,
                                 now_ - policy.label_deadline};
  std::size_t count = 0;
  for (; count < most; ++count) {
    std::optional<Event> event = model_.deadlines_.NextOverdue(model_.log_, cutoff);
    if (!event) break;

    const Vocabulary& classes = model_.schema_.classes();
    const auto k = static_cast<std::size_t>(classes.FindSpelling(policy.default_label));
    const double weight = event->weight;
    relabellings_.push_back(
        {.row = 0,
         .event = std::move(*event),
         .label = k < classes.size() ? classes.texts()[k] : policy.default_label,
         .weight = weight,
         .is_default = true});
    if (relabellings_.size() == kMostRevisions) Flush();
  }
  Flush();
  model_.is_behind_deadlines_ = count == most;
  return count > 0;
}

// The labels that have come are then no fair sample, neither for recalibration nor for the watch on
// the loss. So those go through the events in order, once they are mature.
void Model::Applier::ReviewMature(std::size_t most) {
  Monitor& monitor = model_.monitor_;
  Cohorts& cohorts = monitor.cohorts;
  if (!cohorts.delays_differ()) return;

  const double frontier = cohorts.Frontier();
  for (std::uint64_t serial = cohorts.reviewed; most-- > 0; cohorts.reviewed = serial) {
    const std::optional<Event> event = model_.log_.FirstEvent(serial);
    if (!event || event->stamp.position > frontier) break;
    if (event->state() != Event::State::kLabelled || event->served.empty()) continue;

    const Label label(model_.schema_, event->label, event->weight);
    const Served served = ServedOf(*event);
    const Verdict verdict = Verdict::Of(served, label.view(), 0);
    if (verdict.is_known) losses_.push_back(verdict.loss);
    if (!served.uncalibrated.empty()) monitor.recalibrator.Learn(served, label.view());
  }
  WatchLosses();
}

}  // namespace efda
