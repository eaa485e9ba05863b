// Which of the events learned so far each posterior covers.
#include <cmath>

#include "testing/model_checks.h"

namespace efda::test {
namespace {

using namespace std::chrono_literals;

Posteriors StreamInBatches(Model& model, const Batch& batch, std::size_t size) {
  Posteriors all;
  for (std::size_t first = 0; first < batch.rows; first += size) {
    const Posteriors part = Stream(model, batch.Slice(first, std::min(size, batch.rows - first)));
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

class Freshness : public KindTest {
 protected:
  // The most labels that a posterior of the stream may lack, of so many.
  static std::size_t LongestLag(std::size_t labels) {
    const auto root = static_cast<std::size_t>(std::sqrt(labels));
    return IsOnline() ? std::min<std::size_t>(std::max(root, labels / 64), 256) : labels / 20;
  }

  Population population_;
};
INSTANTIATE_TEST_SUITE_P(, Freshness, testing::ValuesIn(kKinds), KindTest::Name);

TEST_P(Freshness, AnEventIsScoredBeforeItIsLearned) {
  const Batch batch = population_.Draw(300);
  Model model(With({{"refresh", "always"}}));
  const Posteriors posteriors = Stream(model, batch);

  Model stepped(With({{"refresh", "always"}}));
  for (std::size_t row = 0; row < batch.rows; ++row) {
    EXPECT_EQ(posteriors[row].learned, row);
    EXPECT_LT(LargestDifference({posteriors[row]}, Predict(stepped, batch.Slice(row, 1))), 1e-4);
    stepped.Apply(batch.Slice(row, 1), {}, nullptr);
  }
}

TEST_P(Freshness, APosteriorSaysHowManyEventsItCovers) {
  const Batch batch = population_.Draw(3000);
  Model model(With());
  const Posteriors posteriors = Stream(model, batch);

  for (std::size_t row = 1; row < batch.rows; ++row) {
    const Posterior& posterior = posteriors[row];
    ASSERT_LE(posterior.learned, row);
    ASSERT_GE(posterior.learned, std::max(posteriors[row - 1].learned, row - LongestLag(row)));
    if (row % 97 != 0) continue;

    Model covering = Trained(With(), batch.Slice(0, posterior.learned));
    EXPECT_LT(LargestDifference({posterior}, Stream(covering, Unlabelled(batch.Slice(row, 1)))),
              Is("fda") ? 0.1 : 1e-4);  // Its covariance is costly, so it is refreshed less often.
  }
}

TEST_P(Freshness, BatchBoundariesDoNotShow) {
  Batch mixed = MixedBatch(1500).Slice(0, 1499);
  mixed.categories[0].values.emplace_back("late");
  mixed.categories[0].codes[900] =
      static_cast<std::uint32_t>(mixed.categories[0].values.size() - 1);
  const Batch wide = Population({.classes = 12, .features = 100, .spread = 0.2}).Draw(800);

  for (const Batch& batch : {population_.Draw(3000), mixed, wide}) {
    Model whole(With());
    const Posteriors expected = Stream(whole, batch);

    for (const std::size_t size : {1, 7, 257}) {
      SCOPED_TRACE(fmt::format("{} features in batches of {}", batch.width(), size));
      Model model(With());
      const Posteriors posteriors = StreamInBatches(model, batch, size);
      EXPECT_TRUE(SameState(model, whole, 1e-10));
      EXPECT_LT(LargestDifference(posteriors, expected), 1e-4);
      EXPECT_TRUE(
          std::ranges::equal(posteriors, expected, {}, &Posterior::learned, &Posterior::learned));
    }
  }
}

TEST_P(Freshness, AQueryDoesNotDependOnTheOthersInItsBatch) {
  const Batch batch = MixedBatch(700);
  Model model = Trained(Declaring({{"x0", "normal"}, {"x1", "normal"}, {"colour", "categorical"}}),
                        batch.Slice(0, 500));

  Posteriors alone;
  for (std::size_t row = 0; row < batch.rows; ++row)
    alone.push_back(Predict(model, batch.Slice(row, 1))[0]);
  EXPECT_LT(LargestDifference(Predict(model, batch), alone), 1e-4);
}

TEST_P(Freshness, ScoringAndQueriesLeaveTheStatisticsAlone) {
  Model asked(With());
  Model left_alone(With());
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Batch batch = MixedBatch(50, seed);
    batch.ids.Clear();
    Predict(asked, batch);
    Stream(asked, batch);
    Stream(asked, Unlabelled(batch));
    left_alone.Apply(batch, {}, nullptr);
  }
  EXPECT_TRUE(SameState(asked, left_alone, 1e-11));
}

TEST_P(Freshness, QueriesSeeAllThatWasLearned) {
  for (const std::size_t features : {4, 100}) {
    Population population({.features = features, .spread = 0.2});
    const Batch training = population.Draw(5003);
    const Batch fresh = population.Draw(20);

    Model model(With());
    Stream(model, training);
    const Posteriors posteriors = Predict(model, fresh);
    EXPECT_EQ(posteriors[0].learned, training.rows);
    EXPECT_LT(LargestDifference(posteriors, PredictAfter(With(), training, fresh)), 1e-4);
  }
}

TEST_P(Freshness, TheScheduleCostsUnderOnePercentOfLogLoss) {
  for (const auto& [features, classes] : {std::pair(4U, 3U), {24, 8}}) {
    double worst = -1;
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
      const Batch batch =
          Population({.classes = classes, .features = features, .spread = 0.5, .seed = seed})
              .Draw(3000);
      Model scheduled(With());
      Model always(With({{"refresh", "always"}}));
      const double ratio =
          LogLoss(Stream(scheduled, batch), batch) / LogLoss(Stream(always, batch), batch);
      worst = std::max(worst, ratio - 1);
    }

    RecordProperty(fmt::format("worst_cost_{}", features), std::to_string(worst));
    EXPECT_LT(worst, 0.01);
  }
}

// A kind that predicts from its statistics refreshes for an unlabelled event.
class Exactness : public Freshness {};
INSTANTIATE_TEST_SUITE_P(, Exactness, testing::ValuesIn(kStatisticsKinds), KindTest::Name);

TEST_P(Exactness, UnlabelledEventsSeeAllThatWasLearned) {
  for (const std::size_t features : {4, 100}) {
    Population population({.features = features, .spread = 0.2});
    const Batch training = population.Draw(5003);
    const Batch fresh = Unlabelled(population.Draw(20));

    Model model(With());
    Stream(model, training);
    const Posteriors posteriors = Stream(model, fresh);
    EXPECT_EQ(posteriors[0].learned, training.rows);
    EXPECT_LT(LargestDifference(posteriors, PredictAfter(With(), training, fresh)), 1e-4);
  }
}

TEST_P(Exactness, AnUnlabelledEventSeesTheLabelsBeforeItInItsBatch) {
  Model model = Trained(With(), population_.Draw(20'000));
  Batch batch = population_.Draw(3);
  batch.Append(Unlabelled(population_.Draw(1)));
  EXPECT_EQ(Stream(model, batch)[3].learned, 20'003);
}

TEST_P(Exactness, AfterAFloodOfMixedEventsAQuietMomentRestoresExactness) {
  Population population({.features = 100});
  Batch flood = population.Draw(3000);
  for (std::size_t row = 1; row < flood.rows; row += 2) flood.labels.values[row].clear();

  Model model = Trained(With(), population.Draw(5000));
  Stream(model, flood, 1s);
  EXPECT_EQ(Stream(model, Unlabelled(population.Draw(1)), 2s)[0].learned, 6500);
}

// An online classifier keeps to its schedule, so that what it serves does not depend on the clock.
TEST(OwnSchedule, AnUnlabelledEventIsScoredAsALabelledOneWouldBe) {
  Population population;
  Model model(Spec{.kind = "auto"});
  for (const std::size_t rows : {3, 50, 5000, 20'000}) {
    Stream(model, population.Draw(rows), 1s);
    const Batch event = population.Draw(1);
    Model copy(model.Save());

    const Posteriors unlabelled = Stream(copy, Unlabelled(event), 1h);
    EXPECT_LT(copy.classifier().learned() - unlabelled[0].learned, 256);

    const Posteriors labelled = Stream(model, event, 1s);
    EXPECT_EQ(unlabelled[0].learned, labelled[0].learned);
    EXPECT_LT(LargestDifference(unlabelled, labelled), 1e-6);
  }
}

}  // namespace
}  // namespace efda::test
