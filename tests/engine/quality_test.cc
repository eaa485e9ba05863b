// Metrics, drift alarms, recalibration, explanations and novelty.
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "testing/model_checks.h"
#include "testing/stored_model.h"

namespace efda::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::IsEmpty;

void Add(Metrics& metrics, const std::vector<float>& probabilities, std::int32_t truth,
         double weight) {
  metrics.Add(Verdict::Of({.probabilities = probabilities}, {{&truth, 1}, {&weight, 1}}, 0));
}

TEST(Metrics, MatchAWorkedExample) {
  Metrics metrics;
  EXPECT_TRUE(std::isnan(metrics.Accuracy()));

  Add(metrics, {0.75, 0.25}, 0, 2);
  Add(metrics, {0.25, 0.75}, 0, 1);
  Add(metrics, {0.25, 0.5, 0.25}, 1, 1);
  Add(metrics, {0.5, 0.5}, 2, 1);

  EXPECT_EQ(metrics.events(), 4);
  EXPECT_DOUBLE_EQ(metrics.Accuracy(), 3.0 / 5);
  EXPECT_FLOAT_EQ(metrics.Loss(), -std::log(0.75 * 0.75 * 0.25 * 0.5) / 4);
  EXPECT_DOUBLE_EQ(metrics.SquaredError(), (2 * 0.125 + 1.125 + 0.375) / 4);
  EXPECT_DOUBLE_EQ(metrics.CalibrationError(), (3 * (0.75 - 2.0 / 3) + 1 * (1 - 0.5)) / 4);
  EXPECT_DOUBLE_EQ(metrics.Class(1).precision, 0.5);
  EXPECT_DOUBLE_EQ(metrics.Class(0).recall, 2.0 / 3);
}

TEST(Metrics, ACertainMistakeHasAFiniteLoss) {
  Metrics metrics;
  Add(metrics, {1, 0}, 1, 1);
  EXPECT_FLOAT_EQ(metrics.Loss(), -std::log(1e-15));
  EXPECT_DOUBLE_EQ(metrics.CalibrationError(), 1);
}

TEST(Metrics, ACrashDoesNotChangeWhatWasServed) {
  Population population;
  Model model = Trained({.kind = "lda"}, population.Draw(5000));
  Stream(model, population.Draw(30));
  Disk disk;
  disk.Store(model);

  const Batch batch = population.Draw(100);
  model.Apply(batch, {}, [](const Scored&) {}, {.logs_all = true});
  ASSERT_TRUE(disk.StoreLog(model));
  const Model recovered = disk.Load();
  EXPECT_EQ(recovered.monitor().scorecard.overall().Loss(),
            model.monitor().scorecard.overall().Loss());
  EXPECT_EQ(recovered.monitor().scorecard.Recent().Loss(),
            model.monitor().scorecard.Recent().Loss());
}

// When it is logged, each event is judged by itself.
TEST(Metrics, ARunIsJudgedAsItsEventsAre) {
  for (const std::size_t classes : {2, 5, 40}) {
    for (const Settings& settings : {Settings(), Settings{{"abstain_below", "0.6"}}}) {
      Batch batch = Population({.classes = classes, .spread = 0.5}).Draw(2500);
      for (std::size_t row = 0; row < batch.rows; ++row)
        batch.weights.push_back(static_cast<double>(row % 4) / 2);

      Model by_run(Spec{"lda", {}, settings});
      Model by_event(Spec{"lda", {}, settings});
      by_run.Apply(batch, {}, [](const Scored&) {});
      by_event.Apply(batch, {}, [](const Scored&) {}, {.logs_all = true});

      Arrays arrays;
      Arrays expected;
      by_run.monitor().scorecard.Save(arrays);
      by_event.monitor().scorecard.Save(expected);
      for (const auto& [name, matrix] : expected.all()) {
        EXPECT_TRUE(std::ranges::equal(arrays.all().at(name).values(), matrix.values())) << name;
      }
    }
  }
}

// With features that trouble drift tests: heavy tails, a rare flag, an offset, gaps and a constant.
class Drifting : public testing::Test {
 protected:
  Batch Draw(std::size_t rows) {
    Batch batch = population_.Draw(rows);
    batch =
        WithColumn(batch, "cauchy", [this](auto) { return std::cauchy_distribution()(random_); });
    batch = WithColumn(batch, "skewed",
                       [this](auto) { return std::lognormal_distribution(0.0, 2.0)(random_); });
    batch = WithColumn(batch, "rare", [this](auto) { return random_() % 700 == 0 ? 1 : 0; });
    batch = WithColumn(batch, "offset",
                       [this](auto) { return 1.7e9 + static_cast<double>(random_() % 5); });
    batch = WithColumn(batch, "constant", [](auto) { return 0.1; });
    batch.categories.push_back({"site", {"a", "b", "c", "d", "e"}});
    for (std::size_t row = 0; row < rows; ++row) {
      batch.categories[0].codes.push_back(
          static_cast<std::uint32_t>(random_() % 4 * (random_() % 2)));
    }
    return batch;
  }

  std::vector<Alarm> Alarms(const Batch& batch) {
    return model_.Apply(batch, {}, [](const Scored&) {}).alarms;
  }

  std::vector<Alarm> AlarmsAfter(const std::function<void(Batch&)>& change) {
    EXPECT_THAT(Alarms(Draw(10'000)), IsEmpty());
    Batch batch = Draw(1000);
    change(batch);
    return Alarms(batch);
  }

  static auto IsAlarm(Alarm::Of what, std::size_t column = 0) {
    return AllOf(Field(&Alarm::what, what), Field(&Alarm::column, column));
  }

  Population population_{{.features = 3, .spread = 1}};
  std::mt19937_64 random_{1};
  Model model_{Spec{.kind = "lda"}};
};

TEST_F(Drifting, AMillionStationaryEventsRaiseNoAlarm) {
  for (int round = 0; round < 50; ++round) ASSERT_THAT(Alarms(Draw(20'000)), IsEmpty());
}

// That is one standard deviation within a class, and less than one over all.
TEST_F(Drifting, AShiftOfOneDeviationIsFoundWithinAThousandEventsWithoutLabels) {
  const auto shift = [](Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row) --NumbersOf(batch)[row][1];
    batch.labels.Clear();
  };
  EXPECT_THAT(AlarmsAfter(shift), testing::ElementsAre(IsAlarm(Alarm::Of::kMean, 1)));
}

TEST_F(Drifting, AWiderSpreadIsFound) {
  const auto widen = [](Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row)
      NumbersOf(batch)[row][2] += row % 2 == 0 ? 9 : -9;
  };
  EXPECT_THAT(AlarmsAfter(widen), Contains(IsAlarm(Alarm::Of::kSpread, 2)));
}

TEST_F(Drifting, OtherCategoriesAreFound) {
  const auto replace = [](Batch& batch) { batch.categories[0].values[0] = "new"; };
  EXPECT_THAT(AlarmsAfter(replace), Contains(IsAlarm(Alarm::Of::kCategories)));
}

TEST_F(Drifting, SwappedLabelsRaiseTheLossAlone) {
  const auto swap = [](Batch& batch) {
    for (std::string& label : batch.labels.values)
      label = label == "c0" ? "c1" : label == "c1" ? "c0" : label;
  };
  EXPECT_THAT(AlarmsAfter(swap), testing::ElementsAre(IsAlarm(Alarm::Of::kLoss)));
}

TEST_F(Drifting, AnAlarmSaysAboutWhenTheChangeBeganAlsoAfterARestart) {
  ASSERT_THAT(Alarms(Draw(5000)), IsEmpty());
  Batch batch = Unlabelled(Draw(1500));
  for (std::size_t row = 0; row < batch.rows; ++row) NumbersOf(batch)[row][1] += 2;
  ASSERT_THAT(Alarms(batch.Slice(0, 300)), IsEmpty());
  model_ = Model(model_.Save(Model::Extent::kWithoutLog));

  const std::vector<Alarm> alarms = Alarms(batch.Slice(300, 1200));
  ASSERT_THAT(alarms, testing::ElementsAre(IsAlarm(Alarm::Of::kMean, 1)));
  EXPECT_GT(alarms[0].event, 5500);
  EXPECT_NEAR(static_cast<double>(alarms[0].began), 5001, 128);

  const Model restored(model_.Save(Model::Extent::kWithoutLog));
  EXPECT_EQ(restored.monitor().drift.latest().back().began, alarms[0].began);
}

// Each value lasts for 2,000 events.
TEST(Calendar, RaisesNoAlarmThoughOtherFeaturesThatChangeAlikeDo) {
  const auto count_alarms = [](const std::string& name, const std::vector<std::string>& levels) {
    Batch batch = Population().Draw(6000);
    const auto turn = [](std::size_t row) { return row / 2000; };
    if (levels.empty()) {
      batch = WithColumn(batch, name, [&](auto row) { return static_cast<double>(turn(row)); });
    } else {
      TextColumn& column = batch.categories.emplace_back(
          TextColumn{.name = name, .type = TextColumn::Type::kCategory});
      for (std::size_t row = 0; row < batch.rows; ++row) column.Add(levels[turn(row)]);
    }
    return Model(Spec{.kind = "lda"}).Apply(batch, {}, [](const Scored&) {}).alarms.size();
  };

  EXPECT_EQ(count_alarms("when", {"Mon", "Tue", "Wed"}), 0);
  EXPECT_EQ(count_alarms("when", {"2026-01-01", "2026-01-02", "2026-01-03"}), 0);
  EXPECT_EQ(count_alarms("order.day_of_week", {"lun", "mar", "mer"}), 0);
  EXPECT_EQ(count_alarms("Hour", {}), 0);
  EXPECT_GT(count_alarms("city", {"Mon", "Paris", "Rome"}), 0);
  EXPECT_GT(count_alarms("logins_per_day", {}), 0);
}

// Ten copies of each feature make naive Bayes ten times too sure.
TEST(Recalibration, MendsOverconfidenceAndCostsASoundModelLittle) {
  const auto loss = [](std::size_t copies, const char* recalibrate) {
    Indices columns;
    for (std::size_t j = 0; j < 4 * copies; ++j) columns.push_back(j % 4);
    Batch batch = WithColumns(Population().Draw(6000), columns);
    batch.names.clear();

    Model model(Spec{"efda", {}, {{"recalibrate", recalibrate}}});
    const Posteriors posteriors = Stream(model, batch);
    return LogLoss({posteriors.begin() + 2000, posteriors.end()}, batch);
  };
  const double sound = loss(1, "off");
  EXPECT_GT(loss(10, "off"), 2 * sound);
  EXPECT_LT(loss(10, "on"), 1.04 * sound);
  EXPECT_LT(loss(1, "on"), 1.01 * sound);
}

// Each extra's rows, by name.
std::map<std::string_view, std::vector<std::vector<double>>> Extras(Model& model,
                                                                    const Batch& batch,
                                                                    const char* outputs) {
  std::map<std::string_view, std::vector<std::vector<double>>> extras;
  const auto collect = [&extras](const Scored& scored) {
    for (const Extra& extra : scored.extras) {
      for (std::size_t row = 0; row < scored.rows.size(); ++row) {
        extras[extra.name].emplace_back(extra.values[row].begin(), extra.values[row].end());
      }
    }
  };
  model.Predict(batch, collect, {.settings = {{"outputs", outputs}}});
  return extras;
}

class Explaining : public KindTest {};
INSTANTIATE_TEST_SUITE_P(, Explaining, testing::ValuesIn(kKinds), KindTest::Name);

TEST_P(Explaining, ContributionsAndThePriorAddUpToTheLogOdds) {
  Model model = Trained(With(), MixedBatch(400));
  const Batch batch = MixedBatch(30, 2);
  auto extras = Extras(model, batch, "explanation,log_posteriors");
  const std::vector<double> priors = model.Priors();

  for (std::size_t row = 0; row < batch.rows; ++row) {
    const std::vector<double>& summary = extras["explanation"][row];
    const std::vector<double>& logs = extras["log_posteriors"][row];
    const std::vector<double>& parts = extras["contributions"][row];
    const auto winner = static_cast<std::size_t>(summary[0]);
    const auto rival = static_cast<std::size_t>(summary[1]);

    EXPECT_EQ(logs[winner], std::ranges::max(logs));
    EXPECT_NEAR(summary[3], std::log(priors[winner] / priors[rival]), 1e-12);
    EXPECT_NEAR(std::reduce(parts.begin(), parts.end(), summary[3]), logs[winner] - logs[rival],
                1e-9);
    EXPECT_EQ(parts[1] == 0, std::isnan(batch.numbers.As<double>()[2 * row + 1]));
  }
}

TEST_P(Explaining, NoiseContributesLittle) {
  std::mt19937_64 random(1);
  const auto noise = [&random](auto) { return std::normal_distribution()(random); };
  const Batch batch = WithColumn(Population({.spread = 1.5}).Draw(3000), "noise", noise);
  Model model = Trained(With(), batch);

  double of_noise = 0;
  double of_all = 0;
  auto extras = Extras(model, batch.Slice(0, 100), "explanation");
  for (const std::vector<double>& parts : extras["contributions"]) {
    of_noise += std::abs(parts.back());
    of_all += kernels::AbsoluteSum(parts);
  }
  EXPECT_LT(of_noise, 0.06 * of_all);
}

TEST_P(Explaining, OneInAHundredNoveltyScoresIsBelowOneHundredth) {
  for (const bool has_heavy_tails : {false, true}) {
    Population population;
    const auto draw = [&](std::size_t rows) {
      Batch batch = population.Draw(rows);
      for (double& value : batch.numbers.Resize(batch.numbers.size()))
        value = has_heavy_tails ? std::sinh(value) : value;
      return batch;
    };
    Model model(With());
    Stream(model, draw(8000));

    auto extras = Extras(model, draw(10'000), "novelty");
    const auto share_below = [&extras](double level) {
      return static_cast<double>(std::ranges::count_if(
                 extras["novelty"], [level](const auto& row) { return row[0] < level; })) /
             10'000;
    };
    EXPECT_NEAR(share_below(0.01), 0.01, 0.005);
    EXPECT_NEAR(share_below(0.3), 0.3, 0.03);
    EXPECT_LT(Extras(model, BatchOf({{0, 1e4, 0, 0}}), "novelty")["novelty"][0][0], 1e-3);
  }
}

}  // namespace
}  // namespace efda::test
