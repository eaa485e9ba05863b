// Which of the events learned so far each posterior covers.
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
  Population population_;
};
INSTANTIATE_TEST_SUITE_P(, Freshness, testing::ValuesIn(kKinds), KindTest::Name);

TEST_P(Freshness, AnEventIsScoredBeforeItIsLearned) {
  const Batch batch = population_.Draw(300);
  Model model(With({{"refresh", "always"}}));
  const Posteriors posteriors = Stream(model, batch);

  Model stepped(With());
  for (std::size_t row = 0; row < batch.rows; ++row) {
    EXPECT_EQ(posteriors[row].learned, row);
    if (Is("auto")) {  // It answers a query and the stream differently.
      Model copy(stepped.Save());
      EXPECT_EQ(LargestDifference({posteriors[row]}, Stream(copy, Unlabelled(batch.Slice(row, 1)))),
                0);
    } else {
      EXPECT_LT(LargestDifference({posteriors[row]}, Predict(stepped, batch.Slice(row, 1))), 1e-4);
    }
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
    ASSERT_GE(posterior.learned, std::max(posteriors[row - 1].learned, row - row / 20));
    if (row % 97 != 0 || Is("auto")) continue;  // Its queries lack the live experts.

    const Batch covered = batch.Slice(0, posterior.learned);
    EXPECT_LT(LargestDifference({posterior}, PredictAfter(With(), covered, batch.Slice(row, 1))),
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
  EXPECT_TRUE(SameLearning(asked, left_alone, 1e-11));
}

TEST_P(Freshness, UnlabelledEventsAndQueriesSeeAllThatWasLearned) {
  for (const std::size_t features : {4, 100}) {
    Population population({.features = features, .spread = 0.2});
    const Batch training = population.Draw(5003);
    const Batch fresh = Unlabelled(population.Draw(20));
    const Posteriors expected = PredictAfter(With(), training, fresh);

    for (const bool is_query : {false, true}) {
      Model model(With());
      Stream(model, training);
      if (Is("auto")) Stream(model, fresh.Slice(0, 1));  // Until then, labels seem to keep step.
      const Posteriors posteriors = is_query ? Predict(model, fresh) : Stream(model, fresh);
      EXPECT_EQ(posteriors[0].learned, training.rows);
      EXPECT_LT(LargestDifference(posteriors, expected), 1e-4);
    }
  }
}

TEST_P(Freshness, AnUnlabelledEventSeesTheLabelsBeforeItInItsBatch) {
  Model model = Trained(With(), population_.Draw(20'000));
  Batch batch = population_.Draw(3);
  batch.Append(Unlabelled(population_.Draw(1)));
  EXPECT_EQ(Stream(model, batch)[3].learned, 20'003);
}

TEST_P(Freshness, AfterAFloodOfMixedEventsAQuietMomentRestoresExactness) {
  Population population({.features = 100});
  Batch flood = population.Draw(3000);
  for (std::size_t row = 1; row < flood.rows; row += 2) flood.labels.values[row].clear();

  Model model = Trained(With(), population.Draw(5000));
  Stream(model, flood, 1s);
  EXPECT_EQ(Stream(model, Unlabelled(population.Draw(1)), 2s)[0].learned, 6500);
}

TEST_P(Freshness, TheScheduleCostsUnderOnePercentOfLogLoss) {
  if (Is("auto")) GTEST_SKIP() << "it has no such schedule";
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

}  // namespace
}  // namespace efda::test
