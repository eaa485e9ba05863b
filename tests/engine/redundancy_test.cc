// Columns that only repeat others leave a Gaussian model as it is without them.
#include <cmath>
#include <random>

#include "testing/model_checks.h"

namespace efda::test {
namespace {

using Extend = std::function<Batch(Batch)>;

// Appends the sum of the first columns, each times its factor, and normal noise.
Batch WithSum(Batch batch, const std::vector<double>& factors, double noise = 0) {
  std::mt19937_64 random(batch.rows + batch.width());
  std::normal_distribution<double> normal;
  const View<double> numbers = NumbersOf(batch);
  return WithColumn(batch, fmt::format("x{}", batch.width()), [&](std::size_t row) {
    double sum = noise * normal(random);
    for (std::size_t j = 0; j < factors.size(); ++j) sum += factors[j] * numbers[row][j];
    return sum;
  });
}

Extend Copies(int count, double noise = 0) {
  return [=](Batch batch) {
    for (int i = 0; i < count; ++i) batch = WithSum(batch, {i % 2 == 0 ? 1.0 : -2.5}, noise);
    return batch;
  };
}

class Repeats : public KindTest {
 protected:
  static void ExpectSameLoss(const Batch& training, const Batch& fresh, const Extend& extend) {
    const double without = LogLoss(PredictAfter(With(), training, fresh), fresh);
    const double with = LogLoss(PredictAfter(With(), extend(training), extend(fresh)), fresh);
    EXPECT_NEAR(with, without, Is("lda") ? 0.005 : 0.03);
  }

  static void ExpectSameLoss(std::size_t features, const Extend& extend) {
    Population population({.features = features, .spread = 1.2 / std::sqrt(features)});
    const Batch training = population.Draw(500);
    ExpectSameLoss(training, population.Draw(2000), extend);
  }
};

INSTANTIATE_TEST_SUITE_P(, Repeats, testing::Values("lda", "qda", "rda", "pda", "fda", "mda"),
                         KindTest::Name);

TEST_P(Repeats, OneColumnTwice) { ExpectSameLoss(1, Copies(1)); }

TEST_P(Repeats, SeveralCopies) { ExpectSameLoss(4, Copies(6)); }

TEST_P(Repeats, NearCopies) { ExpectSameLoss(2, Copies(3, 0.02)); }

TEST_P(Repeats, LinearCombinations) {
  ExpectSameLoss(3, [](const Batch& batch) {
    return WithSum(WithSum(WithSum(batch, {1, 1}), {1, -1, 1}), {0, 2, -3});
  });
}

TEST_P(Repeats, TheLastOfAOneHotSet) {
  Batch all = Population({.features = 1}).Draw(3000);
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> levels;
  levels.reserve(all.rows);
  for (std::size_t row = 0; row < all.rows; ++row) {
    levels.push_back(all.labels[row] == "c0" && random() % 2 == 0 ? 0 : random() % 3);
  }
  all = WithColumn(all, "x1", [&](std::size_t row) { return levels[row] == 0 ? 1 : 0; });
  all = WithColumn(all, "x2", [&](std::size_t row) { return levels[row] == 1 ? 1 : 0; });

  ExpectSameLoss(all.Slice(0, 1000), all.Slice(1000, 2000),
                 [](const Batch& batch) { return WithSum(batch, {0, -1, -1}); });
}

const Spec kLda{.kind = "lda"};

TEST(RepeatsInLda, CopiesAreFoundAmongMoreFeaturesThanRows) {
  Population population({.features = 100, .spread = 0.25});
  const Batch training = population.Draw(60);
  const Batch fresh = population.Draw(200);
  EXPECT_LT(LargestDifference(PredictAfter(kLda, Copies(20)(training), Copies(20)(fresh)),
                              PredictAfter(kLda, training, fresh)),
            0.03);
}

TEST(RepeatsInLda, CombinationsAreFoundAmongManyFeatures) {
  Population population({.features = 150, .spread = 0.15});
  const Batch training = population.Draw(1000);
  const Batch fresh = population.Draw(200);
  const auto extend = [](Batch batch) {
    for (std::size_t count = 150; count > 110; --count) {
      std::vector<double> factors(count);
      factors[0] = factors[1] = factors.back() = 1;
      batch = WithSum(batch, factors);
    }
    return batch;
  };
  EXPECT_NEAR(LogLoss(PredictAfter(kLda, extend(training), extend(fresh)), fresh),
              LogLoss(PredictAfter(kLda, training, fresh), fresh), 0.02);
}

TEST(RepeatsInLda, ACopyStandsInForItsMissingOriginal) {
  Model model = Trained(kLda, Copies(1)(Population({.features = 1}).Draw(500)));
  const Posteriors both = Predict(model, BatchOf({{1, 1}}));
  EXPECT_LT(LargestDifference(Predict(model, BatchOf({{NAN, 1}})), both), 0.002);
  EXPECT_LT(LargestDifference(Predict(model, BatchOf({{1, NAN}})), both), 0.002);
}

TEST(RepeatsInLda, TheOrderOfTheColumnsDoesNotMatter) {
  Population population;
  const auto extend = [](const Batch& batch) { return WithSum(Copies(2, 0.05)(batch), {0, 1, 2}); };
  const Batch training = extend(population.Draw(100));
  const Batch fresh = extend(population.Draw(100));
  EXPECT_LT(
      LargestDifference(PredictAfter(kLda, WithColumns(training, {6, 5, 4, 3, 2, 1, 0}), fresh),
                        PredictAfter(kLda, training, fresh)),
      1e-4);
}

TEST(RepeatsInLda, ASmallDifferenceFromACopyCanStillTellTheClass) {
  for (const double shift : {0.1, 1.0}) {
    Batch all = Population({.classes = 2, .features = 1, .spread = 0}).Draw(5000);
    all = WithSum(all, {1}, 0.01);
    for (std::size_t row = 0; row < all.rows; ++row) {
      NumbersOf(all)[row][1] += all.labels[row] == "c0" ? shift : 0;
    }

    const Batch fresh = all.Slice(4000, 1000);
    EXPECT_LT(LogLoss(PredictAfter(kLda, all.Slice(0, 4000), fresh), fresh), 0.05) << shift;
  }
}

}  // namespace
}  // namespace efda::test
