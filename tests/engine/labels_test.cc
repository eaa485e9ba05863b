// Events by id: late labels, corrections, retractions, and the bounds on what is remembered.
#include <cmath>

#include <fmt/core.h>

#include "testing/errors.h"
#include "testing/model_checks.h"
#include "testing/stored_model.h"

namespace efda::test {
namespace {

using namespace std::chrono_literals;
using State = Event::State;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

Applied Apply(Model& model, const Batch& batch, Time now = {}) {
  return model.Apply(batch, now, [](const Scored&) {});
}

Batch LabelsIn(const Batch& batch) {
  return {.rows = batch.rows, .labels = batch.labels, .ids = batch.ids};
}

// Those of its statistics and, if it keeps a sample, those of the sample.
std::vector<double> SumsOf(const Model& model) {
  std::vector<double> sums;
  for (const Table& table : model.Describe()) {
    if (table.name == "sums") std::ranges::copy(table.values.values(), std::back_inserter(sums));
  }
  std::ranges::sort(sums);  // Classes may have moved.
  return sums;
}

class Revising : public KindTest {
 protected:
  // A revision makes an online classifier refresh, so it must not lag before one either.
  static Spec Fresh(Settings settings = {}) {
    settings["refresh"] = "always";
    return With(std::move(settings));
  }

  // An online classifier holds the same events, but has fitted them at other moments.
  static void ExpectSameEventsAndFit(Model& model, Model reference, const Batch& test) {
    EXPECT_THAT(SumsOf(model), testing::Pointwise(testing::DoubleNear(1e-6), SumsOf(reference)));
    EXPECT_NEAR(LogLoss(Predict(model, test), test) / LogLoss(Predict(reference, test), test), 1,
                0.005);
  }

  Population population_;
  const Batch events_ = WithIds(population_.Draw(1000));
  const Batch queries_ = population_.Draw(50);
};
INSTANTIATE_TEST_SUITE_P(, Revising, testing::ValuesIn(kKinds), KindTest::Name);

TEST_P(Revising, LateLabelsTeachAsMuchAsPromptOnes) {
  const Batch mixed = MixedBatch(300);
  Model late(With());
  Stream(late, Unlabelled(mixed));
  EXPECT_EQ(late.classifier().learned(), 0);
  EXPECT_THAT(late.schema().features(), IsEmpty());

  EXPECT_EQ(Apply(late, LabelsIn(mixed.Slice(0, 299))).learned, 299);
  EXPECT_LT(LargestDifference(Predict(late, mixed), PredictAfter(With(), mixed, mixed)), 1e-6);
}

TEST_P(Revising, RetractingAWildOutlierGivesTheEarlierModel) {
  Model model = Trained(Fresh(), events_);
  const Model earlier = Exported(model);
  const Posteriors before = Predict(model, queries_);
  Apply(model, WithIds(BatchOf({{1e12, 0, 0, 0}}, {"c0"}), "outlier"));

  const Applied applied = Apply(model, RetractionOf({"outlier0"}));
  EXPECT_EQ(applied.retracted, 1);
  EXPECT_EQ(applied.exact, IsOrderFree());
  EXPECT_LT(LargestDifference(Predict(model, queries_), before), 1e-6);
  if (IsOnline()) {  // Its place in the stream has moved on.
    EXPECT_THAT(SumsOf(model), testing::Pointwise(testing::DoubleNear(1e-9), SumsOf(earlier)));
    for (const ModelState state = model.Save(); const auto& [name, array] : state.statistics.all())
      EXPECT_THAT(
          array.values(),
          testing::Not(testing::Contains(testing::AllOf(testing::Gt(1e6), testing::Lt(1e29)))))
          << name;
  } else {
    EXPECT_TRUE(SameState(Exported(model), earlier, 1e-9));
  }
}

TEST_P(Revising, CorrectionsUndoWrongLabels) {
  const Batch right = WithIds(population_.Draw(6000));
  Batch wrong = right;
  for (std::size_t row = 4000; row < right.rows; ++row)
    wrong.labels.codes[row] = wrong.labels.codes[0];

  Model model = Trained(With(), wrong);
  const Batch test = population_.Draw(2000);
  const double best = LogLoss(PredictAfter(With(), right, test), test);
  EXPECT_GT(LogLoss(Predict(model, test), test), best + 0.03);

  const Applied applied = Apply(model, LabelsIn(right));
  EXPECT_EQ(applied.corrected + applied.duplicates, right.rows);
  EXPECT_EQ(model.classifier().learned(), right.rows);
  if (IsOnline()) return ExpectSameEventsAndFit(model, Trained(With(), right), test);
  EXPECT_NEAR(LogLoss(Predict(model, test), test), best, 1e-6);
}

// Too few to have them all learned again, which no kind then finds cheap.
TEST_P(Revising, AFewRetractionsAmongManyEventsAreSubtracted) {
  const Batch events = WithIds(population_.Draw(80'000));
  Model model = Trained(With(), events);
  const double before = LogLoss(Predict(model, events_), events_);

  EXPECT_EQ(Apply(model, RetractionOf(events.Slice(0, 2000).ids.values)).exact, IsOrderFree());
  EXPECT_EQ(model.classifier().learned(), 78'000);
  EXPECT_NEAR(LogLoss(Predict(model, events_), events_), before, 0.01);
  Disk().Restart(model);
}

TEST_P(Revising, ACorrectedTypoLeavesNoClass) {
  Model model(With());
  Batch typo = events_;
  typo.labels.values.emplace_back("typo");
  typo.labels.codes[0] = static_cast<std::uint32_t>(typo.labels.values.size() - 1);
  Stream(model, typo);
  Stream(model, Unlabelled(WithIds(queries_, "q")));

  EXPECT_EQ(Apply(model, LabelsIn(events_.Slice(0, 1))).corrected, 1);
  EXPECT_THAT(model.schema().classes().texts(), testing::UnorderedElementsAre("c0", "c1", "c2"));
  if (IsOnline()) {
    ExpectSameEventsAndFit(model, Trained(With(), events_), population_.Draw(2000));
  } else {
    EXPECT_LT(LargestDifference(Predict(model, queries_), PredictAfter(With(), events_, queries_)),
              Is("glm") ? 0.05 : 1e-5);  // It refits parts when the classes move.
  }

  // These were served while there were four classes.
  const std::uint64_t judged = model.monitor().scorecard.overall().events();
  Disk().Restart(model);
  Apply(model, LabelsIn(WithIds(queries_, "q")));
  EXPECT_EQ(model.monitor().scorecard.overall().events(), judged + queries_.rows);
}

TEST_P(Revising, RetractingEverythingLeavesAnEmptyModelThatLearnsAgain) {
  Model model = Trained(With(), events_.Slice(0, 40));
  Apply(model, RetractionOf(events_.Slice(0, 40).ids.values));
  Disk().Restart(model);
  EXPECT_EQ(model.classifier().classes(), 0);

  Stream(model, events_);
  EXPECT_LT(LargestDifference(Predict(model, queries_), PredictAfter(With(), events_, queries_)),
            1e-5);
}

TEST_P(Revising, EvictedEventsStayLearned) {
  Model model = Trained(Fresh({{"memory_events", "10"}}), events_);
  EXPECT_EQ(model.log().size(), 10);
  EXPECT_THAT(Apply(model, RetractionOf({"e0"})).refusals,
              ElementsAre(Field(&Refusal::cause, Cause::kNotFound)));

  Apply(model, WithIds(BatchOf({{1e12, 0, 0, 0}}, {"c0"}), "outlier"));
  Apply(model, RetractionOf({"outlier0"}));
  EXPECT_LT(LargestDifference(Predict(model, queries_), PredictAfter(Fresh(), events_, queries_)),
            1e-6);
}

class Ids : public testing::Test {
 protected:
  static Batch One(const char* id, double value, const char* label = "") {
    Batch batch = BatchOf({{value, 1}}, {label});
    batch.ids.Add(id);
    return batch;
  }

  Model model_{Spec{.kind = "lda"}};
};

TEST_F(Ids, TheSameContentIsADuplicateAndOtherFeaturesAreRefused) {
  Apply(model_, One("a", 1, "x"));
  Batch swapped = WithColumns(One("a", 1, "x"), {1, 0});
  swapped.numbers.Assign(std::array{1.0F, 1.0F});
  EXPECT_EQ(Apply(model_, swapped).duplicates, 1);
  EXPECT_EQ(Apply(model_, One("a", 1)).duplicates, 1);
  EXPECT_THAT(Apply(model_, One("a", 2, "x")).refusals,
              ElementsAre(Field(&Refusal::cause, Cause::kAlreadyExists)));
  EXPECT_EQ(Apply(model_, One("a", 1, "y")).corrected, 1);
  EXPECT_THAT(model_.schema().classes().texts(), ElementsAre("y"));
}

TEST_F(Ids, RowsOfOneBatchTakeEffectInOrder) {
  Batch batch = One("a", 1);
  for (const Batch& next :
       {One("a", 1, "x"), One("b", 2, "x"), One("a", 1, "y"), One("a", 3), One("", 4)}) {
    batch.Append(next);
  }

  Posteriors posteriors;
  const Applied applied = model_.Apply(batch, {}, Collect(posteriors));
  EXPECT_THAT(posteriors, ElementsAre(Field(&Posterior::row, 0), Field(&Posterior::row, 2),
                                      Field(&Posterior::row, 5)));
  EXPECT_EQ(applied.learned, 2);
  EXPECT_EQ(applied.corrected, 1);
  EXPECT_THAT(applied.refusals, ElementsAre(Field(&Refusal::row, 4)));
}

TEST_F(Ids, ALabelWaitsForItsEvent) {
  EXPECT_THAT(Apply(model_, LabelsOf({"a", "b", "a"}, {"x", "x", "y"})).waiting,
              ElementsAre(0, 1, 2));
  EXPECT_EQ(Apply(model_, One("a", 1e200)).refusals.size(), 1);
  EXPECT_EQ(Apply(model_, One("a", 1)).learned, 1);
  EXPECT_THAT(model_.schema().classes().texts(), ElementsAre("y"));
  EXPECT_EQ(model_.log().count(State::kWaiting), 1);
}

TEST_F(Ids, ARowWithoutValuesIsALabel) {
  Batch blank = One("a", NAN, "x");
  NumbersOf(blank)[0][1] = NAN;
  EXPECT_THAT(Apply(model_, blank).waiting, ElementsAre(0));
  EXPECT_EQ(Apply(model_, One("a", 5)).learned, 1);
  EXPECT_EQ(Apply(model_, blank).duplicates, 1);
}

TEST_F(Ids, ALabelThatTheModelRefusesLeavesTheEventPending) {
  Model regression(Spec{.kind = "glm", .settings = {{"response", "gaussian"}}});
  Apply(regression, One("a", 1));
  EXPECT_EQ(Apply(regression, LabelsOf({"a"}, {"many"})).refusals.size(), 1);
  EXPECT_EQ(Apply(regression, LabelsOf({"a"}, {"2.5"})).learned, 1);
}

TEST_F(Ids, ASoftLabelCanBeCorrectedAndRetracted) {
  const Batch others = Population({.features = 2}).Draw(50);
  Apply(model_, others);
  Batch soft = One("a", 1);
  soft.soft_classes = {"c0", "c1"};
  soft.soft_labels = {0.25, 0.75};
  EXPECT_EQ(Apply(model_, soft).learned, 1);
  EXPECT_EQ(Apply(model_, soft).duplicates, 1);

  soft.soft_labels = {0.9, 0.1};
  EXPECT_EQ(Apply(model_, soft).corrected, 1);
  Apply(model_, RetractionOf({"a"}));
  EXPECT_TRUE(SameState(Exported(model_), Trained({.kind = "lda"}, others), 1e-12));
}

TEST_F(Ids, LabelledEventsAreEvictedBeforePendingOnes) {
  model_.Set({{"memory_events", "3"}});
  for (const Batch& event :
       {One("a", 1), One("b", 2, "x"), One("c", 3, "x"), One("d", 4), One("e", 5)}) {
    Apply(model_, event);
  }
  EXPECT_EQ(model_.log().count(State::kPending), 3);

  Apply(model_, One("f", 6));
  EXPECT_FALSE(model_.log().Has("a"));
  EXPECT_THAT(model_.log().state().evicted, ElementsAre(1, 2, 0));
}

TEST_F(Ids, OldEventsAndLabelsExpire) {
  model_.Set({{"memory_age", "1h"}});
  Apply(model_, One("a", 1), 0h);
  Apply(model_, LabelsOf({"b"}, {"x"}), 30min);
  EXPECT_FALSE(model_.Expire(59min));
  EXPECT_THAT(Apply(model_, LabelsOf({"a"}, {"x"}), 61min).waiting, ElementsAre(0));
  EXPECT_TRUE(model_.Expire(91min));
  EXPECT_THAT(model_.log().state().evicted, ElementsAre(1, 0, 1));
}

TEST_F(Ids, MemoryAndStorageStayBoundedUnderIdsThatAreNeverLabelled) {
  model_.Set({{"memory_mb", "1"}});
  Disk disk;
  Population population;
  for (int round = 0; round < 100; ++round) {
    Apply(model_, WithIds(Unlabelled(population.Draw(700)), fmt::format("{}/", round)));
    disk.Store(model_);
    ASSERT_LE(model_.log().bytes(), 1 << 20);
    ASSERT_LE(disk.log_bytes(), 1 << 20);
  }
  EXPECT_EQ(model_.log().size() + model_.log().state().evicted[0], 70'000);
  EXPECT_EQ(disk.Load().log().size(), model_.log().size());
}

}  // namespace
}  // namespace efda::test
