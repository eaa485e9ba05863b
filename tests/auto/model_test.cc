// What the kind auto learns, shows and stores.
#include <cmath>
#include <random>

#include "auto/streams.h"
#include "testing/stored_model.h"

namespace efda::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(Auto, IsTheDefault) { EXPECT_EQ(Model(Spec()).spec().kind, "auto"); }

TEST(Auto, LabelsAtRandomLeaveTheLossAtTheirEntropy) {
  Batch batch = Blobs(3, 1).Draw(4000);
  std::ranges::shuffle(batch.labels.codes, std::mt19937_64(1));
  Model model(kAuto);
  EXPECT_NEAR(LogLoss(Stream(model, batch), batch), std::log(3), 0.02);
}

TEST(Auto, ASoftLabelDoesNotLeakIntoItsOwnWeighing) {
  Batch batch = Unlabelled(Population({.spread = 0}).Draw(2000));
  batch.soft_classes = {"a", "b"};
  std::mt19937_64 random(1);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const double share = random() % 2 == 0 ? 0.1 : 0.9;
    batch.soft_labels.insert(batch.soft_labels.end(), {share, 1 - share});
  }
  EXPECT_LT(Confidence(PredictAfter(kAuto, batch, Population().Draw(500))), 0.56);
}

TEST(Auto, ItFindsHowCountsAndCategoriesInteract) {
  std::mt19937_64 random(1);
  std::poisson_distribution<int> count(3);
  std::vector<std::vector<double>> rows;
  std::vector<std::string> labels;
  TextColumn plan{.name = "plan"};
  while (rows.size() < 3000) {
    const bool is_gold = random() % 2 == 0;
    rows.push_back({1.0 * count(random), 1.0 * count(random)});
    plan.Add(is_gold ? "gold" : "basic");
    labels.emplace_back(is_gold == (rows.back()[0] > 2) ? "stays" : "leaves");
  }
  Batch batch = BatchOf(rows, labels);
  batch.categories = {plan};

  Model model(kAuto);
  Model linear(kLda);
  EXPECT_LT(LogLoss(Stream(model, batch), batch), 0.05);
  EXPECT_GT(LogLoss(Stream(linear, batch), batch), 0.6);
}

TEST(Auto, WhereLdaIsRightItIsAsGoodWithoutTheDearExperts) {
  const Batch batch = Population({.classes = 4, .features = 8, .spread = 0.6}).Draw(15'000);
  Model model(kAuto);
  Model linear(kLda);
  EXPECT_LT(LossFrom(5000, Stream(model, batch), batch),
            1.01 * LossFrom(5000, Stream(linear, batch), batch));
  EXPECT_THAT(Shown(model, "expert_weights").rows, testing::Not(Contains("forest")));
}

// What follows the noise raises no alarm.
TEST(Auto, ExpertsThatWereOfNoUseAreTriedAgain) {
  Blobs blobs(3, 1);
  Batch noise = blobs.Draw(2500);
  std::ranges::shuffle(noise.labels.codes, std::mt19937_64(1));
  Model model = Trained(kAuto, noise);
  ASSERT_THAT(Shown(model, "expert_weights").rows, testing::Not(Contains("forest")));

  const Batch batch = blobs.Draw(6000);
  Model fresh(kAuto);
  EXPECT_LT(LossFrom(4000, Stream(model, batch), batch),
            1.1 * LossFrom(4000, Stream(fresh, batch), batch));
}

TEST(Auto, ItShowsExactStatisticsAndWhatItChose) {
  Batch batch = Population().Draw(777);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    NumbersOf(batch)[row][1] = std::exp(NumbersOf(batch)[row][1]);
  }
  const Model model = Trained(kAuto, batch);
  const auto expect_as = [&](const Model& other, const char* name, const char* feature) {
    EXPECT_THAT(
        Shown(model, name, feature).values.values(),
        testing::Pointwise(testing::DoubleNear(1e-6), Shown(other, name, feature).values.values()));
  };

  expect_as(Trained(kLda, batch), "pooled_scatter", "");
  expect_as(Trained({.kind = "efda"}, batch), "sums", "x1");
  EXPECT_EQ(Shown(model, "family", "x1").text, "lognormal");
  EXPECT_THAT(Shown(model, "transform", "x1").text, HasSubstr("asinh"));
  EXPECT_EQ(Shown(model, "transform", "x0").text, "x");
}

TEST(Auto, RestartsLeaveNoTraceWhileExpertsComeAndGo) {
  const Batch batch = Population({.spread = 0.6}).Draw(4500);
  Model unbroken(kAuto);
  Model model(kAuto);
  for (std::size_t first = 0; first < batch.rows; first += 150) {
    const Batch part = batch.Slice(first, 150);
    ASSERT_EQ(LargestDifference(Stream(model, part), Stream(unbroken, part)), 0) << first;
    model = Model(model.Save());
  }
  EXPECT_TRUE(SameState(model, unbroken));
}

// Through a change, so with several ensembles, and with labels that are still awaited.
TEST(Auto, RestartsAndQueriesLeaveNoTrace) {
  Batch batch = Persistent(2600);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    NumbersOf(batch)[row][0] += (batch.labels[row] == "up") == (row < 1300) ? 3 : 0;
  }

  for (const Settings& settings : {Settings(), {{"half_life", "2000"}}}) {
    Model unbroken({.kind = "auto", .settings = settings});
    Model model(unbroken.spec());
    Disk disk;
    const Posteriors posteriors = StreamLate(model, batch, 7, [&](std::size_t row) {
      if (row % 171 == 0) disk.Restart(model);
      if (row % 50 == 0) Predict(model, batch.Slice(row, 1));
    });

    EXPECT_EQ(LargestDifference(posteriors, StreamLate(unbroken, batch, 7)), 0);
    EXPECT_TRUE(SameState(model, unbroken));
    EXPECT_GT(Shown(model, "drift_response").values[0][0], 0);
  }
}

// Corrections are no fair sample of the stream: none of these is of the class that was overused.
TEST(Auto, CorrectionsAreLearnedAndAreNoDrift) {
  Blobs blobs(3, 1);
  const Batch right = WithIds(blobs.Draw(6000));
  Batch wrong = right;
  for (std::size_t row = 0; row < right.rows; row += 2)
    wrong.labels.codes[row] = wrong.labels.codes[1];

  Model model = Trained(kAuto, wrong);
  const Batch fresh = blobs.Draw(2000);
  const double best = Accuracy(PredictAfter(kAuto, right, fresh), fresh);
  EXPECT_LT(Accuracy(Predict(model, fresh), fresh), best - 0.2);

  model.Apply({.rows = right.rows, .labels = right.labels, .ids = right.ids}, {}, nullptr);
  EXPECT_GT(Accuracy(Predict(model, fresh), fresh), best - 0.03);
  EXPECT_EQ(Promotions(model), 0);
}

TEST(Auto, ClassesAreJoinedAndDroppedInEveryExpert) {
  Blobs blobs(4, 1);
  Model model = Trained(kAuto, blobs.Draw(3000));
  model.ChangeClasses({.names = {{"1", "0"}, {"3", ""}}, .joins = true});
  EXPECT_THAT(model.schema().classes().texts(), testing::UnorderedElementsAre("0", "2"));

  const auto changed = [](Batch batch) {
    std::ranges::replace(batch.labels.values, std::string("1"), std::string("0"));
    std::ranges::replace(batch.labels.values, std::string("3"), std::string());
    return batch;
  };
  const Batch fresh = changed(blobs.Draw(2000));
  EXPECT_LT(LogLoss(Predict(model, fresh), fresh),
            LogLoss(PredictAfter(kAuto, changed(blobs.Draw(3000)), fresh), fresh) + 0.03);
  EXPECT_TRUE(SameState(Model(model.Save()), model));
}

// Stream() checks each posterior.
TEST(Auto, ATamperedArrayIsRefusedOrHarmless) {
  for (const Batch& batch : {MixedBatch(60), WithIds(Persistent(420))}) {
    Model original = Trained(kAuto, batch.Slice(0, batch.rows - 20));
    Stream(original, Unlabelled(batch.Slice(batch.rows - 20, 1)));
    const ModelState state = original.Save(Model::Extent::kWithoutLog);
    std::size_t refused = 0;

    for (const auto part : {&ModelState::statistics, &ModelState::monitor}) {
      for (const auto& [name, matrix] : (state.*part).all()) {
        if (!name.starts_with("online/") || matrix.values().empty()) continue;

        for (const double value : {-1e300, 0.0, 3.0, 1e300}) {
          SCOPED_TRACE(fmt::format("{} of {}", name, value));
          ModelState changed = state;
          (changed.*part).Put(name, Matrix(matrix.rows(), matrix.columns(), value));
          try {
            Model model(std::move(changed));
            Stream(model, batch.Slice(batch.rows - 19, 19));
          } catch (const Error&) {
            ++refused;
          }
        }
      }
    }
    EXPECT_GT(refused, 50);
  }
}

}  // namespace
}  // namespace efda::test
