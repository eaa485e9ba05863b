// A model's marginals, against its own answers and against the events.
#include "learn/marginals.h"

#include <cmath>

#include "testing/model_checks.h"

namespace efda::test {
namespace {

// Classes of equal weight, with one feature.
Batch OneFeature() { return Population({.features = 1, .spread = 1.5}).DrawBalanced(900); }

class FittedMarginals : public KindTest {};

TEST_P(FittedMarginals, GiveTheModelsPosteriors) {
  Model model = Trained(With({{"estimate", "mle"}}), OneFeature());
  const NumberMarginal marginal = model.DescribeMarginals().numbers.at(0);
  const std::vector<std::string>& classes = model.schema().classes().texts();

  for (const double x : {-2.0, -0.3, 0.0, 1.0, 2.5}) {
    const auto density = [&](std::size_t k) { return marginal.Densities(k, std::array{x})[0]; };
    const Posterior posterior = Predict(model, BatchOf({{x}})).at(0);
    for (std::size_t k = 0; k < classes.size(); ++k) {
      EXPECT_NEAR(posterior.of.at(classes[k]), density(k) / (density(0) + density(1) + density(2)),
                  1e-4);
    }
  }
}

TEST_P(FittedMarginals, IntegrateToOne) {
  const Marginals marginals = Trained(With(), Population().Draw(900)).DescribeMarginals();
  std::vector<double> values;
  for (int step = -1000; step <= 1000; ++step) values.push_back(step / 100.0);

  ASSERT_EQ(marginals.numbers.size(), 4);
  for (const auto& [column, marginal] : marginals.numbers) {
    EXPECT_NEAR(kernels::AbsoluteSum(marginal.Densities(2, values)) / 100, 1, 1e-6);
  }
}

INSTANTIATE_TEST_SUITE_P(, FittedMarginals,
                         testing::Values("lda", "qda", "rda", "pda", "mda", "efda"),
                         KindTest::Name);

TEST(Marginals, OfAKindWithoutDensitiesSayWhereTheValuesLie) {
  Batch batch = Population({.spread = 0}).Draw(2000);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    NumbersOf(batch)[row][3] = 100 + 5 * NumbersOf(batch)[row][3];
  }
  for (const char* kind : {"fda", "glm"}) {
    const Marginals marginals = Trained({.kind = kind}, batch).DescribeMarginals();
    const NormalComponent pooled = marginals.numbers.at(3).pooled.value();
    EXPECT_NEAR(pooled.mean, 100, 0.5) << kind;
    EXPECT_NEAR(std::sqrt(pooled.variance), 5, 0.5) << kind;
  }
}

TEST(Marginals, OfAutoAreItsEvents) {
  Batch batch = OneFeature();
  const Marginals marginals = Trained({.kind = "auto"}, batch).DescribeMarginals();
  EXPECT_TRUE(marginals.numbers.empty());
  EXPECT_THAT(marginals.sample.numbers.values(),
              testing::UnorderedElementsAreArray(batch.numbers.As<double>()));
  EXPECT_EQ(std::ranges::count(marginals.sample.classes, 1), 300);
  EXPECT_EQ(marginals.sample.weights.size(), 900);
}

TEST(Marginals, OfACategoryAreItsSharesInEachClass) {
  Batch batch = BatchOf({{1}, {2}, {3}, {4}, {5}, {6}}, {"a", "a", "a", "a", "b", "b"});
  batch.categories = {TextColumn::Of({"red", "red", "red", "blue", "red", "blue"}, "colour")};
  const Model model = Trained({.kind = "lda", .settings = {{"estimate", "mle"}}}, batch);

  const Matrix logs = model.DescribeMarginals().level_logs.at(0);
  EXPECT_NEAR(std::exp(logs[0][0]), 0.75, 1e-6);
  EXPECT_NEAR(std::exp(logs[1][1]), 0.5, 1e-6);
}

}  // namespace
}  // namespace efda::test
