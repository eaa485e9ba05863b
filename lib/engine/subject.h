// The parts of a model from which its events are scored.
#pragma once

#include "engine/policy.h"
#include "engine/quality/monitor.h"
#include "feature/schema.h"
#include "learn/classifier.h"
#include "learn/online_classifier.h"

namespace efda {

struct Subject {
  const Schema& schema;
  const Policy& policy;
  Monitor& monitor;
  Classifier& classifier;
  OnlineClassifier* online;  // If there is one, it predicts.
};

// Nothing while the labels so far are a fair sample.
inline const std::optional<Outlook>& OutlookOf(const Monitor& monitor,
                                               const Classifier& classifier) {
  return monitor.cohorts.Estimate(classifier.classes(), classifier.forgetting().priors);
}

// Null unless they are to replace the learned ones. Once labels arrive steadily, they do so at the
// true shares, so intercepts need no help.
inline const std::vector<double>* FairPriorsOf(const Monitor& monitor,
                                               const Classifier& classifier) {
  const std::optional<Outlook>& outlook = OutlookOf(monitor, classifier);
  return outlook && !classifier.traits().has_intercepts ? &outlook->priors : nullptr;
}

}  // namespace efda
