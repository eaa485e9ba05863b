// Format 1 had a panel of experts over all events, perhaps a successor after drift, and perhaps a
// challenger. Each panel's experts were made from a reservoir sample of its events, and so are the
// new ones. A challenger is dropped, and the tests for drift start another if one is needed. A
// model that was too large for experts has only its statistics.
#include "learn/auto/migration.h"

namespace efda {
namespace {

struct Reservoir {
  StratifiedSample sample;
  ClassShares shares;
  double events = 0;
};

// A row is its numbers, each level + 1, its class and its weight. A class is a place among the
// classifier's own. Weights were counted at the latest event, so the rows are put just before it.
Reservoir ReadReservoir(const Schema& schema, const Classifier& statistics, const Stamp& latest,
                        double fade, const Archive& panel) {
  const Shape& shape = schema.shape();
  const std::size_t classes = statistics.classes();
  Reservoir reservoir{StratifiedSample(statistics.forgetting().statistics),
                      ClassShares(statistics.forgetting())};

  Matrix rows;
  std::vector<double> weights;
  double admitted = 0;
  panel.Field("reservoir/rows", rows, /*may_have_gaps=*/true);
  panel.Field("reservoir/classes", weights);
  panel.Scalars("reservoir/counts", reservoir.events, admitted);
  panel.Require(rows.columns() == shape.numbers + shape.categoricals + 2 &&
                weights.size() == classes);

  const auto index_below = [&panel](std::size_t count, double stored) {
    panel.Require(stored >= 0 && stored < static_cast<double>(count));
    return static_cast<std::size_t>(stored);
  };

  Matrix kept(classes, 2);  // The weight and the number of each class's rows.
  Places levels(shape.categoricals);
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    for (std::size_t j = 0; j < levels.size(); ++j) {
      levels[j] = static_cast<std::int32_t>(
                      index_below(schema.levels(j).size() + 1, rows[row][shape.numbers + j])) -
                  1;
    }
    const std::size_t place = index_below(classes, rows[row][rows.columns() - 2]);
    const double weight = fade * rows[row].back();
    panel.Require(weight > 0 && weights[place] >= 0);
    kernels::AddScaled(1, std::array{weight, 1.0}, kept[place]);

    const double age = 1 - static_cast<double>(row + 1) / static_cast<double>(rows.rows() + 1);
    const Stamp stamp{latest.position - age, latest.time};
    const Rows one{rows.view().Rows(row, 1).Left(shape.numbers),
                   {levels.data(), 1, levels.size()},
                   /*may_have_gaps=*/true};
    reservoir.sample.Offer({.rows = one,
                            .labels = {{&statistics.names()[place], 1}, {&weight, 1}},
                            .stamps = {&stamp, 1}},
                           0);
  }

  for (std::size_t place = 0; const std::int32_t k : statistics.names()) {
    const double weight = fade * weights[place];
    const std::span<const double> own = kept[place++];
    if (own[1] == 0) continue;

    const double inclusion = std::min(own[0] / weight, 1.0);
    reservoir.sample.AssumeInclusion(static_cast<std::size_t>(k), inclusion, latest);
    reservoir.shares.Assume(static_cast<std::size_t>(k), weight, own[1] / inclusion, latest);
  }
  return reservoir;
}

ClassShares SharesOf(const Classifier& statistics) {
  ClassShares shares(statistics.forgetting());
  for (std::size_t place = 0; const std::int32_t k : statistics.names()) {
    shares.Assume(static_cast<std::size_t>(k), statistics.prior_weight(place),
                  statistics.recent_events(place), statistics.latest());
    ++place;
  }
  return shares;
}

}  // namespace

Migrated MigrateFormat1(const Schema& schema, const Forgetting& forgetting, Arrays& statistics,
                        const Arrays& monitor) {
  Arrays experts = statistics.TakeAll("auto/");
  statistics.TakeAll("settled/auto/");

  Arrays exact = statistics;
  exact.TakeAll("settled/");
  Classifier classifier = MakeClassifier("auto", {}, forgetting);
  classifier.Load(schema, std::move(exact));

  Arrays timeline = monitor;
  const double position = timeline.Take("timeline", 1, 2)[0][0];
  const Archive old(Archive::Direction::kLoad, experts, "");
  old.Require(position >= 0 && position <= 1e15);
  Migrated migrated{Ensemble(forgetting), std::nullopt, position};
  if (classifier.classes() == 0) return migrated;

  const Scope scope{schema, schema.shape()};
  const Stamp latest = forgetting.any() ? classifier.latest() : Stamp{position};
  StratifiedSample sample(forgetting.statistics);
  double mean_weight = 0;
  double fade = 0;  // What the panels' weights were yet to be multiplied by.
  if (old.Has("scales")) {
    old.Scalars("scales", mean_weight, fade);
    sample = ReadReservoir(schema, classifier, latest, fade, old.Part("whole")).sample;
  }

  if (old.Has("successor/reservoir/rows")) {
    Reservoir reservoir = ReadReservoir(schema, classifier, latest, fade, old.Part("successor"));
    migrated.successor.emplace(forgetting, std::max(latest.position - reservoir.events - 1, 0.0))
        .Adopt(scope, std::move(reservoir.sample), std::nullopt, std::move(reservoir.shares));
  }

  ClassShares shares = SharesOf(classifier);
  migrated.whole.Adopt(scope, std::move(sample), std::move(classifier), std::move(shares));
  return migrated;
}

}  // namespace efda
