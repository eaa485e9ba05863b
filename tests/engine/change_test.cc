// Forgetting, gaps, changes to classes and features, and merging.
#include <cmath>
#include <random>

#include "testing/errors.h"
#include "testing/model_checks.h"
#include "testing/stored_model.h"

namespace efda::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Field;

constexpr double kStart = 1.7e9;
constexpr Time kNow = 1'800'000'000s;

Batch Renamed(Batch batch, const std::string& from, const std::string& to) {
  std::ranges::replace(batch.labels.values, from, to);
  return batch;
}

Batch Timed(Batch batch, double start) {
  for (std::size_t row = 0; row < batch.rows; ++row)
    batch.times.push_back(start + static_cast<double>(row));
  return batch;
}

class Changing : public KindTest {
 protected:
  // Exact kinds to rounding, and the others within a little of the log loss.
  void ExpectLike(Model& model, const Batch& training, const Batch& test) const {
    const Posteriors expected = PredictAfter(With(), training, test);
    const Posteriors posteriors = Predict(model, test);
    if (IsOrderFree()) {
      EXPECT_LT(LargestDifference(posteriors, expected), 1e-6);
    }
    EXPECT_NEAR(LogLoss(posteriors, test), LogLoss(expected, test), 0.05);
  }

  Population population_{{.classes = 4}};
  const Batch events_ = population_.Draw(2000);
  const Batch test_ = population_.Draw(1000);
};
INSTANTIATE_TEST_SUITE_P(, Changing, testing::ValuesIn(kKinds), KindTest::Name);

TEST_P(Changing, AHalfLifeFollowsANewConcept) {
  Population after({.classes = 4, .seed = 2});
  Model model = Trained(With({{"half_life", "300"}}), population_.Draw(6000));
  Stream(model, after.Draw(3000));

  const Batch test = after.Draw(1000);
  EXPECT_LT(LogLoss(Predict(model, test), test),
            LogLoss(PredictAfter(With(), after.Draw(400), test), test) + 0.08);
}

TEST_P(Changing, WhatIsForgottenDoesNotDependOnMessages) {
  const Spec spec = With({{"half_life", "100"}});
  Model piecewise(spec);
  for (std::size_t row = 0; row < 700; row += 7) Stream(piecewise, events_.Slice(row, 7));
  EXPECT_LT(LargestDifference(Predict(piecewise, test_),
                              PredictAfter(spec, events_.Slice(0, 700), test_)),
            1e-4);
}

TEST_P(Changing, AModelOutlivesALongSilence) {
  Model model(With({{"half_life", "10s"}}));
  Stream(model, Timed(events_.Slice(0, 500), kStart), kNow);
  for (int year = 1; year <= 3; ++year) {
    Stream(model, Timed(Renamed(events_.Slice(0, 40), "c1", "c2"), kStart + year * 3e7), kNow);
    Disk().Restart(model);
    Predict(model, test_.Slice(0, 20));
  }
  EXPECT_EQ(model.classifier().classes(), 4);
}

TEST_P(Changing, MergedClassesAreAsOne) {
  Model model = Trained(With(), events_);
  EXPECT_EQ(model.ChangeClasses({{{"c1", "both"}, {"c3", "both"}}, /*joins=*/true}), IsOrderFree());
  Disk().Restart(model);
  const auto joined = [](const Batch& batch) {
    return Renamed(Renamed(batch, "c1", "both"), "c3", "both");
  };
  ExpectLike(model, joined(events_), joined(test_));
}

TEST_P(Changing, ADroppedClassIsGone) {
  for (const bool is_remembered : {true, false}) {
    Model model = Trained(With(), is_remembered ? WithIds(events_) : events_);
    EXPECT_EQ(model.ChangeClasses({{{"c1", ""}}}), is_remembered && IsOrderFree());
    Disk().Restart(model);

    const Batch test = Renamed(test_, "c1", "");
    if (is_remembered) ExpectLike(model, Renamed(events_, "c1", ""), test);
    EXPECT_NEAR(LogLoss(Predict(model, test), test),
                LogLoss(PredictAfter(With(), Renamed(events_, "c1", ""), test), test), 0.05);
  }
}

TEST_P(Changing, ARenamedClassKeepsItsEvents) {
  Model model = Trained(With(), WithIds(events_));
  EXPECT_THAT([&] { model.ChangeClasses({{{"c1", "c2"}}}); }, Fails(Cause::kAlreadyExists));
  EXPECT_THAT([&] { model.ChangeClasses({{{"c9", "x"}}}); }, Fails(Cause::kNotFound, "c9"));
  EXPECT_TRUE(model.ChangeClasses({{{"c1", "x"}}}));
  ExpectLike(model, Renamed(events_, "c1", "x"), Renamed(test_, "c1", "x"));
  EXPECT_EQ(model.Apply(WithIds(Renamed(events_, "c1", "x")), {}, nullptr).duplicates,
            events_.rows);
}

TEST_P(Changing, ADeclaredModelTakesAFeatureThatIsAdded) {
  Model model = Trained(Declaring({{"x0", "normal"}}), WithColumns(events_, {0}));
  EXPECT_EQ(Refusals(model, WithColumns(events_, {0, 1})).size(), events_.rows);

  model.AddFeatures({{"x1", "normal"}, {"colour", "categorical"}});
  Disk().Restart(model);
  const double before = LogLoss(Predict(model, WithColumns(test_, {0, 1})), test_);
  Stream(model, WithColumns(population_.Draw(2000), {0, 1}));
  EXPECT_LT(LogLoss(Predict(model, WithColumns(test_, {0, 1})), test_), before - 0.02);
  EXPECT_THAT([&] { model.AddFeatures({{"x1", "normal"}}); }, Fails(Cause::kAlreadyExists));
}

TEST(Forgetting, PriorsHaveTheirOwnHalfLife) {
  const Batch batch = BatchOf({{0}, {1}, {2}, {3}}, {"a", "a", "a", "b"});
  const Model model = Trained({"lda", {}, {{"estimate", "mle"}, {"prior_half_life", "1"}}}, batch);
  EXPECT_EQ(model.classifier().weight(0), 3);
  EXPECT_DOUBLE_EQ(model.Priors()[1], 1 / (1 + 0.5 + 0.25 + 0.125));
}

// Times are out of order, so the latest event is not the last to have come.
TEST(Forgetting, WeightsRiseAgainWhenTheLatestEventIsRetracted) {
  Batch batch = Timed(Population().Draw(400), kStart);
  std::ranges::reverse(std::span(batch.times).last(60));
  for (std::size_t row = 0; row < batch.rows; ++row) batch.ids.Add(std::to_string(row));

  for (const char* half_life : {"100", "100s"}) {
    const Spec spec{"lda", {}, {{"half_life", half_life}, {"prior_half_life", "50s"}}};
    Model model(spec);
    Stream(model, batch, kNow);
    for (const std::size_t left : {399, 350, 340, 339, 3}) {
      Batch retraction{.retracts = true};
      for (std::size_t row = left; row < model.log().size(); ++row, ++retraction.rows) {
        retraction.ids.Add(batch.ids[row]);
      }
      ASSERT_EQ(model.Apply(retraction, kNow, nullptr).retracted, retraction.rows);

      Model expected(spec);
      Stream(expected, batch.Slice(0, left), kNow);
      EXPECT_NEAR(model.classifier().weight(0), expected.classifier().weight(0), 1e-10);
      EXPECT_LT(LargestDifference(Predict(model, batch), Predict(expected, batch)), 1e-4);
    }
  }
}

TEST(Forgetting, OneTimeInMillisecondsIsRefusedAndAgesNothing) {
  for (const double start : {kStart, 0.0}) {
    const Spec spec{"lda", {}, {{"half_life", "10min"}}};
    Batch batch = Timed(Population().Draw(300), start);
    batch.times[200] *= 1000;

    Model model(spec);
    EXPECT_THAT(model.Apply(batch, kNow, nullptr).refusals, ElementsAre(Field(&Refusal::row, 200)));
    EXPECT_GT(model.classifier().weight(0), 50);
  }
}

TEST(Forgetting, AnEventWithoutATimeHasThatOfItsReceipt) {
  Model model(Spec{"lda", {}, {{"half_life", "1h"}}});
  model.Apply(BatchOf({{0}}, {"a"}), kNow, nullptr);
  model.Apply(BatchOf({{1}}, {"b"}), kNow + 2h, nullptr);
  EXPECT_DOUBLE_EQ(model.classifier().weight(0), 0.25);
}

// The second feature is missing whenever the first is high, so its values alone give too low a
// mean.
TEST(Gaps, ThatDependOnAnotherFeatureDoNotBiasTheScores) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::vector<std::vector<double>> rows;
  std::vector<std::string> labels;
  for (int row = 0; row < 40'000; ++row) {
    const double first = normal(random);
    rows.push_back({first + row % 2, 0.7 * first + 0.7 * normal(random)});
    labels.emplace_back(row % 2 == 0 ? "a" : "b");
  }

  const Batch complete = BatchOf(rows, labels);
  for (std::vector<double>& row : rows) row[1] = row[0] > 1.5 ? NAN : row[1];
  const Batch test = complete.Slice(0, 5000);
  const Spec spec{.kind = "lda"};
  EXPECT_NEAR(LogLoss(PredictAfter(spec, BatchOf(rows, labels), test), test),
              LogLoss(PredictAfter(spec, complete, test), test), 0.005);
}

class Merging : public KindTest {};
INSTANTIATE_TEST_SUITE_P(, Merging, testing::ValuesIn(kOrderFreeKinds), KindTest::Name);

TEST_P(Merging, ShardsWithOtherClassesAndFeaturesAreAsOneModel) {
  Population population;
  const Batch first = WithColumns(Renamed(population.Draw(200), "c0", ""), {0, 1, 2});
  const Batch second = WithColumns(Renamed(population.Draw(200), "c1", ""), {3, 2, 1});
  Model whole = Trained(With(), first);
  Stream(whole, second);

  Model merged = Trained(With(), first);
  const Model other = Trained(With(), second);
  EXPECT_EQ(merged.Merge(Exported(other)).added, 1);
  EXPECT_EQ(merged.Merge(Exported(other)).skipped, 1);
  const Batch test = population.Draw(50);
  EXPECT_LT(LargestDifference(Predict(merged, test), Predict(whole, test)), 1e-6);
}

TEST_P(Merging, CopiesOfOneModelCountWhatTheyShareOnce) {
  Population population;
  const Model seed = Trained(With(), population.Draw(100));
  Model merged(With());
  for (int copy = 0; copy < 2; ++copy) {
    Model fork = Exported(seed);
    fork.Fork();
    Stream(fork, population.Draw(10));
    merged.Merge(Exported(fork));
  }
  EXPECT_EQ(merged.classifier().learned(), 120);
}

TEST_P(Merging, ARestoredBackupGoesOnUnlessItsOriginalHasToo) {
  Population population;
  Model original = Trained(With(), population.Draw(100));
  Model merged(With());
  merged.Merge(Exported(original));

  Model restored(original.Save());
  restored.Branch();
  Stream(restored, population.Draw(10));
  EXPECT_EQ(merged.Merge(Exported(restored)).replaced, 1);
  EXPECT_EQ(merged.Merge(Exported(original)).skipped, 1);

  Stream(original, population.Draw(10));
  EXPECT_THAT([&] { merged.Merge(Exported(original)); }, Fails(Cause::kInvalid, "backup"));
  EXPECT_EQ(merged.classifier().learned(), 110);
}

TEST_P(Merging, AResetShardTakesItsEventsBack) {
  Model shard = Trained(With(), Population().Draw(100));
  Model merged(With());
  merged.Merge(Exported(shard));
  shard.Reset();
  EXPECT_EQ(merged.Merge(Exported(shard)).replaced, 1);
  Disk().Restart(merged);
  EXPECT_EQ(merged.classifier().classes(), 0);
}

TEST(Merge, NamesTheDifferenceAndChangesNothing) {
  const Batch batch = BatchOf({{1}, {2}}, {"a", "b"});
  const auto expect_refused = [&](const Spec& ours, const Spec& theirs, Cause cause,
                                  const char* text) {
    Model model = Trained(ours, batch);
    EXPECT_THAT([&] { model.Merge(Trained(theirs, batch)); }, Fails(cause, text));
    EXPECT_TRUE(SameState(model, Trained(ours, batch)));
  };
  expect_refused({"lda"}, {"qda"}, Cause::kInvalid, "qda");
  expect_refused({"mda"}, {"mda"}, Cause::kInvalid, "order");
  expect_refused({"lda"}, {"lda", {}, {{"half_life", "9"}}}, Cause::kInvalid, "half_life");
  expect_refused({"efda"}, {"efda", {{"x0", "poisson"}}}, Cause::kSchema, "poisson");
  expect_refused({"lda", {{"x0", "normal"}}}, {"lda", {{"x0", "normal"}, {"y", "normal"}}},
                 Cause::kSchema, "\"y\"");
}

}  // namespace
}  // namespace efda::test
