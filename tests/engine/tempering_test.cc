// Many classes that lie far apart and vary along directions of their own, as embeddings do.
#include <cmath>
#include <random>

#include "testing/model_checks.h"

namespace efda::test {
namespace {

constexpr std::size_t kFeatures = 200;
constexpr std::size_t kTopics = 20;

// Class means, and noise that is correlated along some directions that all classes share. A row
// strays towards the next class by a share of the way, whose mean is `straying`.
Batch Embeddings(std::size_t classes, std::size_t rows, double straying) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  Matrix means(classes, kFeatures);
  Matrix topics(kTopics, kFeatures);
  for (double& value : means.values()) value = normal(random);
  for (double& value : topics.values()) value = 0.2 * normal(random);

  std::vector<std::vector<double>> numbers(rows, std::vector<double>(kFeatures));
  std::vector<std::string> labels;
  labels.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t k = row % classes;
    const double share = straying * std::exponential_distribution<double>()(random);
    for (std::size_t j = 0; j < kFeatures; ++j) {
      numbers[row][j] = std::lerp(means[k][j], means[(k + 1) % classes][j], share) + normal(random);
    }
    for (std::size_t topic = 0; topic < kTopics; ++topic) {
      kernels::AddScaled(normal(random), topics[topic], numbers[row]);
    }
    labels.push_back(fmt::format("c{}", k));
  }
  return BatchOf(numbers, labels);
}

class Tempering : public KindTest {};
INSTANTIATE_TEST_SUITE_P(, Tempering, testing::Values("lda", "pda"), KindTest::Name);

TEST_P(Tempering, ConfidenceIsCloseToAccuracyWhereTheTextbookIsCertain) {
  const Batch all = Embeddings(60, 3600, 0.2);
  const Batch training = all.Slice(0, 1800);
  const Batch fresh = all.Slice(1800, 1800);
  const Posteriors textbook =
      PredictAfter({.kind = "lda", .settings = {{"estimate", "mle"}}}, training, fresh);
  const Posteriors posteriors = PredictAfter(With(), training, fresh);

  EXPECT_GT(Confidence(textbook), Accuracy(textbook, fresh) + 0.06);
  EXPECT_NEAR(Confidence(posteriors), Accuracy(posteriors, fresh), 0.05);
  EXPECT_LT(LogLoss(posteriors, fresh), LogLoss(textbook, fresh) / 2);
}

TEST_P(Tempering, ItCostsNormalClassesLittleAndLessWithMoreRows) {
  const Batch all = Embeddings(30, 10'000, 0);
  const Batch fresh = all.Slice(9000, 1000);
  EXPECT_LT(LogLoss(PredictAfter(With(), all.Slice(0, 900), fresh), fresh), 0.05);
  EXPECT_LT(LogLoss(PredictAfter(With(), all.Slice(0, 9000), fresh), fresh), 0.005);
}

TEST_P(Tempering, TheOrderOfHundredsOfClassesDoesNotMatter) {
  const Batch all = Embeddings(300, 3100, 0.2);
  const Batch training = all.Slice(0, 3000);
  const Batch fresh = all.Slice(3000, 100);
  Indices backwards = Sequence(training.rows);
  std::ranges::reverse(backwards);

  const Posteriors posteriors = PredictAfter(With(), training, fresh);
  EXPECT_LT(Confidence(posteriors), 0.95);
  EXPECT_LT(
      LargestDifference(PredictAfter(With(), WithRows(training, backwards), fresh), posteriors),
      1e-4);
}

}  // namespace
}  // namespace efda::test
