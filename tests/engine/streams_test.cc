// Streams whose classes, columns and order change, and rows that are refused.
#include <cmath>

#include "base/limits.h"
#include "testing/errors.h"
#include "testing/model_checks.h"
#include "testing/stored_model.h"

namespace efda::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::SizeIs;

Batch WithExtra(const Batch& batch) {
  return WithColumn(batch, "extra",
                    [&batch](std::size_t row) { return batch.labels[row] == "c0" ? 50.0 : 0.0; });
}

TextColumn Distinct(std::size_t count, std::string name = {}) {
  TextColumn column{.name = std::move(name)};
  for (std::size_t row = 0; row < count; ++row) column.Add(std::to_string(row));
  return column;
}

class Streams : public KindTest {
 protected:
  Population population_;
  const Batch training_ = population_.Draw(300);
  const Batch fresh_ = population_.Draw(100);
  Model model_ = Trained(With(), training_);
  const Posteriors expected_ = Predict(model_, fresh_);
};
INSTANTIATE_TEST_SUITE_P(, Streams, testing::ValuesIn(kKinds), KindTest::Name);

TEST_P(Streams, ALateClassIsLearnedAtOnce) {
  Batch batch = population_.Draw(8000);
  batch.Append(BatchOf({{9, 9, 9, 9}, {9, 8.5, 9.5, 9}}, {"late", "late"}));

  const Posteriors posteriors = Stream(model_, batch);
  EXPECT_FALSE(posteriors[8000].of.contains("late"));
  EXPECT_EQ(posteriors[8001].Top(), "late");
}

TEST_P(Streams, ColumnsAreMatchedByName) {
  Model model = Trained(With(), training_.Slice(0, 100));
  Stream(model, WithColumns(training_.Slice(100, 200), {2, 0, 3, 1}));
  EXPECT_TRUE(SameState(model, model_, 1e-11));
  EXPECT_LT(LargestDifference(Predict(model, WithColumns(fresh_, {3, 2, 1, 0})), expected_), 1e-4);
}

TEST_P(Streams, ColumnsWithoutNamesAreTakenInOrder) {
  Batch batch = fresh_;
  batch.names.clear();
  EXPECT_EQ(LargestDifference(Predict(model_, batch), expected_), 0);
}

TEST_P(Streams, Float32IsTheSameAsItsValuesInFloat64) {
  Batch wide = training_;
  const std::vector<float> values(wide.numbers.As<double>().begin(),
                                  wide.numbers.As<double>().end());
  std::ranges::copy(values, NumbersOf(wide).data);

  Batch narrow = training_;
  narrow.numbers.Assign(values);
  EXPECT_TRUE(SameState(Trained(With(), narrow), Trained(With(), wide)));
}

TEST_P(Streams, AnUnknownColumnIsAdded) {
  Stream(model_, WithExtra(population_.Draw(300)));
  EXPECT_THAT(model_.Save().later_features, SizeIs(5));

  for (const Posterior& posterior : Predict(model_, WithExtra(fresh_))) {
    EXPECT_EQ(posterior.Top() == "c0", fresh_.labels[posterior.row] == "c0");
  }
}

TEST_P(Streams, AnUnknownColumnIsReportedIfTheFeaturesWereDeclared) {
  const Spec spec =
      Declaring({{"x0", "normal"}, {"x1", "normal"}, {"x2", "normal"}, {"x3", "normal"}});
  Model model = Trained(spec, training_);

  EXPECT_THAT(Refusals(model, WithExtra(fresh_)),
              AllOf(SizeIs(fresh_.rows), Each(Field(&Refusal::cause, Cause::kSchema)),
                    Each(Field(&Refusal::column, "extra"))));
  EXPECT_TRUE(SameState(model, Trained(spec, training_)));
}

TEST_P(Streams, ZeroIsALabelAndAValue) {
  Model model = Trained(With(), BatchOf({{0}, {0}, {0}, {4}, {5}, {3}},  //
                                        {"0", "0", "0", "1", "1", ""}));
  EXPECT_THAT(model.Save().classes, ElementsAre("0", "1"));

  const Posteriors posteriors = Predict(model, BatchOf({{0}, {NAN}}));
  EXPECT_EQ(posteriors[0].learned, 5);
  EXPECT_GT(posteriors[0].of.at("0"), posteriors[1].of.at("0") + 0.2);
}

TEST_P(Streams, UnlabelledOutliersAndQueriesChangeNothing) {
  Batch outliers = WithExtra(Population({.spread = 1e12}).Draw(1000));
  outliers.categories = {Distinct(outliers.rows, "colour")};
  NumbersOf(outliers)[0][0] = NAN;

  Predict(model_, outliers);
  Stream(model_, Unlabelled(outliers));
  EXPECT_TRUE(SameState(model_, Trained(With(), training_)));
}

TEST_P(Streams, OneBadRowCostsItsNeighboursNothing) {
  for (const std::size_t bad : {0, 255, 256, 700, 1023}) {
    Batch batch = population_.Draw(1024);
    NumbersOf(batch)[bad][3] = HUGE_VAL;
    Indices good = Sequence(batch.rows);
    std::erase(good, bad);

    Model model(With());
    Posteriors posteriors;
    const Applied applied = model.Apply(batch, {}, Collect(posteriors));
    EXPECT_EQ(applied.learned, 1023);
    EXPECT_THAT(applied.refusals, ElementsAre(Field(&Refusal::row, bad)));
    EXPECT_TRUE(std::ranges::equal(posteriors, good, {}, &Posterior::row));
    EXPECT_TRUE(SameState(model, Trained(With(), WithRows(batch, good)), 1e-11));
  }
}

TEST_P(Streams, ASortedFileCostsAFewPointsAtMost) {
  const Batch training = population_.Draw(3000);
  const Batch fresh = population_.Draw(2000);
  const double shuffled = Accuracy(PredictAfter(With(), training, fresh), fresh);
  Indices rows = Sequence(training.rows);
  const auto accuracy = [&] {
    return Accuracy(PredictAfter(With(), WithRows(training, rows), fresh), fresh);
  };

  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return training.labels[row]; });
  EXPECT_GT(accuracy(), shuffled - 0.05) << "sorted by class";
  std::ranges::sort(rows, {},
                    [&](std::size_t row) { return training.numbers.As<double>()[4 * row]; });
  EXPECT_GT(accuracy(), shuffled - 0.05) << "sorted by a feature";
}

TEST_P(Streams, ALateFeatureIsUsedSoon) {
  const auto telling = [](const Batch& batch) {
    return WithColumn(batch, "late", [&batch](std::size_t row) {
      return 5.0 * (batch.labels[row].back() - '0') + std::sin(static_cast<double>(row));
    });
  };
  Model model = Trained(With(), population_.Draw(8200));
  Stream(model, telling(population_.Draw(500)));

  const Batch fresh = telling(population_.Draw(300));
  EXPECT_GT(Accuracy(Predict(model, fresh), fresh), Is("pda") ? 0.9 : 0.97);
}

TEST(Regression, ASortedFileGivesTheLineThatItLiesOn) {
  std::vector<std::vector<double>> rows;
  std::vector<std::string> labels;
  for (int i = 0; i < 3000; ++i) {
    rows.push_back({i / 1000.0});
    labels.push_back(std::to_string(3 * rows.back()[0] + 5 + 0.1 * std::sin(i)));
  }

  Model model(Spec{.kind = "glm", .settings = {{"response", "gaussian"}}});
  model.Apply(BatchOf(rows, labels), {}, nullptr);
  std::vector<double> means;
  model.Predict(BatchOf({{0}, {3}}), [&](const Scored& scored) {
    means = {scored.extras[0].values[0][0], scored.extras[0].values[1][0]};
  });
  EXPECT_THAT(means, ElementsAre(testing::DoubleNear(5, 0.1), testing::DoubleNear(14, 0.1)));
}

class OrderFree : public Streams {};
INSTANTIATE_TEST_SUITE_P(, OrderFree, testing::ValuesIn(kOrderFreeKinds), KindTest::Name);

TEST_P(OrderFree, AMissingColumnIsLeftOut) {
  if (Is("pda")) GTEST_SKIP() << "its penalty ties a feature to its neighbours";
  const Spec spec = With({{"estimate", "mle"}});
  for (const Indices& columns : {Indices{0, 1, 3}, Indices{2}}) {
    const Batch fresh = WithColumns(fresh_, columns);
    EXPECT_LT(LargestDifference(PredictAfter(spec, training_, fresh),
                                PredictAfter(spec, WithColumns(training_, columns), fresh)),
              1e-4);
  }
}

TEST_P(OrderFree, TheOrderOfRowsDoesNotMatter) {
  Indices rows = Sequence(training_.rows);
  const auto gap = [&] {
    return LargestDifference(PredictAfter(With(), WithRows(training_, rows), fresh_), expected_);
  };

  std::ranges::sort(rows, {}, [&](std::size_t row) { return training_.labels[row]; });
  EXPECT_LT(gap(), 1e-4) << "sorted by class";
  std::ranges::sort(rows, {},
                    [&](std::size_t row) { return training_.numbers.As<double>()[4 * row]; });
  EXPECT_LT(gap(), 1e-4) << "sorted by a feature";
  std::ranges::shuffle(rows, std::mt19937_64(1));
  EXPECT_LT(gap(), 1e-4) << "shuffled";
}

TEST(Limits, AClassPastTheLimitIsRefused) {
  Batch batch{.rows = limits::kClasses + 1, .labels = Distinct(limits::kClasses + 1)};
  batch.Append({.rows = 1, .labels = Distinct(1)});

  Model model{Spec()};
  const Applied applied = model.Apply(batch, {}, nullptr);
  EXPECT_EQ(applied.learned, limits::kClasses + 1);
  EXPECT_THAT(applied.refusals, ElementsAre(AllOf(Field(&Refusal::row, limits::kClasses),
                                                  Field(&Refusal::cause, Cause::kLimit))));
}

TEST_P(Streams, FeaturesPastTheLimitAreRefused) {
  Batch batch = BatchOf({std::vector<double>(limits::kFeatures)}, {"new"});
  batch.names[0] = "one too many";
  EXPECT_THAT(Refusals(model_, batch), ElementsAre(Field(&Refusal::cause, Cause::kLimit)));
  EXPECT_TRUE(SameState(model_, Trained(With(), training_)));
}

TEST_P(Streams, ARefusedRowAddsNoClassFeatureOrCategory) {
  const std::string too_long(limits::kTextBytes + 1, 'x');
  Batch batch = BatchOf({5, {1, 2, 3, 4, 5}}, {"\xff", too_long, "new", "new", "new"});
  batch.ids = TextColumn::Of({"", "", too_long, "", ""});
  batch.categories = {TextColumn::Of({"red", "red", "red", "\xc3", "red"}, "colour")};
  NumbersOf(batch)[4][4] = 1e200;

  EXPECT_THAT(Refusals(model_, batch),
              AllOf(SizeIs(5), Each(Field(&Refusal::cause, Cause::kBadValue))));
  EXPECT_TRUE(SameState(model_, Trained(With(), training_)));
}

TEST_P(Streams, TextInANumericFeatureIsRefused) {
  Batch batch = WithColumns(fresh_.Slice(0, 2), {0, 1, 2});
  batch.categories = {TextColumn::Of({"", "seven"}, "x3")};
  EXPECT_THAT(Refusals(model_, batch),
              ElementsAre(AllOf(Field(&Refusal::row, 1), Field(&Refusal::column, "x3"))));
}

TEST_P(Streams, ColumnsThatCannotBeMatchedAreRefusedWhole) {
  Batch batch = WithExtra(fresh_);
  const auto apply = [&] { model_.Apply(batch, {}, nullptr); };

  batch.names.back() = "x0";
  EXPECT_THAT(apply, Fails(Cause::kSchema, "x0"));
  batch.names.back() = "";
  EXPECT_THAT(apply, Fails(Cause::kInvalid, "no name"));
  batch.names.clear();
  EXPECT_THAT(apply, Fails(Cause::kSchema, "5 columns"));
  EXPECT_TRUE(SameState(model_, Trained(With(), training_)));
}

TEST_P(Streams, ASavedModelGoesOnAsIfNothingHappened) {
  for (const char* estimate : {"shrunk", "mle"}) {
    Model model(With({{"estimate", estimate}}));
    Disk disk;
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      disk.Store(model);
      Model loaded = disk.Load();
      EXPECT_TRUE(SameState(loaded, model));

      const Batch batch = seed < 3 ? MixedBatch(200, seed) : WithExtra(MixedBatch(200, seed));
      EXPECT_EQ(LargestDifference(Predict(loaded, batch), Predict(model, batch)), 0);
      Stream(model, batch);
      Stream(loaded, batch);
      EXPECT_TRUE(SameState(loaded, model, 1e-11));
    }
  }
}

TEST_P(Streams, AStateWhosePartsDisagreeIsRefused) {
  const std::vector<void (*)(ModelState&)> changes{
      [](ModelState& state) { state.classes.pop_back(); },
      [](ModelState& state) { state.classes[1] = state.classes[0]; },
      [](ModelState& state) { state.levels.clear(); },
      [](ModelState& state) { state.levels[0].emplace_back("mauve"); },
      [](ModelState& state) { state.later_features.push_back({"more", "normal"}); },
      [](ModelState& state) { state.statistics = {}; },
      [](ModelState& state) { state.statistics.Put("stray", Matrix(1, 1)); }};

  const Model model = Trained(With(), MixedBatch(50));
  for (const auto change : changes) {
    ModelState state = model.Save(Model::Extent::kWithoutLog);
    change(state);
    EXPECT_THAT([&] { const Model loaded(state); }, Fails(Cause::kInvalid));
  }
}

}  // namespace
}  // namespace efda::test
