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
  const Monitor& monitor;
  Classifier& classifier;
  OnlineClassifier* online;  // If there is one, it predicts.
};

}  // namespace efda
