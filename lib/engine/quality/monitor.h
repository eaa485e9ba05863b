// All that a model learns about its own posteriors. None of it touches the statistics.
#pragma once

#include "engine/quality/drift.h"
#include "engine/quality/flagger.h"
#include "engine/quality/novelty.h"
#include "engine/quality/recalibrator.h"
#include "engine/quality/scorecard.h"

namespace efda {

struct Monitor {
  void Save(Arrays& arrays) const {
    scorecard.Save(arrays);
    drift.Save(arrays);
    novelty.Save(arrays);
    recalibrator.Save(arrays);
    cohorts.Save(arrays);
    flagger.Save(arrays);
  }

  void Load(const Shape& shape, Arrays& arrays) {
    scorecard.Load(shape.classes, arrays);
    drift.Load(shape, arrays);
    novelty.Load(arrays);
    recalibrator.Load(shape.classes, arrays);
    cohorts.Load(shape.classes, arrays);
    flagger.Load(arrays);
  }

  Scorecard scorecard;
  Drift drift;
  NoveltyScale novelty;
  Recalibrator recalibrator;
  Cohorts cohorts;
  Flagger flagger;
};

}  // namespace efda
