// The parts of the kind auto, against their formulas and laws.
#include <cmath>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "learn/auto/experts/forest.h"
#include "learn/auto/kernel_density.h"
#include "learn/auto/sample.h"

namespace efda::test {
namespace {

Grid<float> Normals(std::size_t rows, std::size_t events, float deviation, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<float> normal(0, deviation);
  Grid<float> values(rows, events);
  for (float& value : values.values()) value = normal(random);
  return values;
}

std::vector<double> PosteriorOf(ConstBlock scores, std::size_t event) {
  std::vector<double> posterior(scores.rows);
  for (std::size_t k = 0; k < scores.rows; ++k) posterior[k] = std::exp(1.0 * scores[k][event]);
  const double total = std::reduce(posterior.begin(), posterior.end());
  for (double& p : posterior) p /= total;
  return posterior;
}

TEST(Blocks, ElementaryFunctionsAgreeWithTheStandardLibrary) {
  const Grid<float> given = Normals(3, 40, 10, 1);
  Grid<float> exps = given;
  Grid<float> bent = given;
  kernels::Exp(exps.view());
  kernels::Asinh(bent.view());
  Grid<float> logs = exps;
  kernels::Log(logs.view());

  for (std::size_t i = 0; const double x : given.values()) {
    EXPECT_NEAR(exps.values()[i] / std::exp(x), 1, 1e-5);
    EXPECT_NEAR(logs.values()[i], x, 2e-5);
    EXPECT_NEAR(bent.values()[i++], std::asinh(x), 1e-5);
  }
}

TEST(Blocks, ProductsAgreeWithTheirSums) {
  for (const std::size_t width : {1, 5, 23}) {
    const Grid<float> columns = Normals(width, 56, 1, 1);
    const Grid<float> weights = Normals(7, width, 1, 2);
    const Grid<float> factors = Normals(1, 56, 1, 3);
    Grid<float> affine(7, 56);
    Matrix gram(width, width);
    kernels::Affine(weights, factors[0].first(7), columns, affine.view());
    kernels::AddGram(columns, factors[0], gram.view());

    for (std::size_t event = 0; event < 56; ++event) {
      for (std::size_t i = 0; i < width; ++i) {
        for (std::size_t k = 0; k < 7; ++k) affine[k][event] -= weights[k][i] * columns[i][event];
        for (std::size_t j = 0; j <= i; ++j) {
          gram[i][j] -= factors[0][event] * columns[i][event] * columns[j][event];
        }
      }
      for (std::size_t k = 0; k < 7; ++k) EXPECT_NEAR(affine[k][event], factors[0][k], 1e-4);
    }
    for (std::size_t i = 0; i < width; ++i) {
      EXPECT_THAT(gram[i].first(i + 1), testing::Each(testing::DoubleNear(0, 1e-4)));
    }
  }
}

TEST(Stacker, LogitsFollowTheirFormula) {
  const Grid<float> scores = Normals(3, 16, 8, 1);
  const std::array log_priors{std::log(0.2F), std::log(0.3F), std::log(0.5F)};
  Grid<float> logits = scores;
  ToLogits(log_priors, kKnee, logits.view());

  const auto squash = [](double log) { return -kKnee * std::log(1 - log / kKnee); };
  for (std::size_t event = 0; event < 16; ++event) {
    for (std::size_t k = 0; const double p : PosteriorOf(scores, event)) {
      EXPECT_NEAR(logits[k][event], squash(std::log(p)) - squash(log_priors.at(k)), 1e-4);
      ++k;
    }
  }
}

TEST(Stacker, ItFindsTheWeightsThatLabelsWereDrawnWith) {
  constexpr std::size_t kEvents = 20'000;
  const std::array logits{Normals(4, kEvents, 1, 1), Normals(4, kEvents, 1, 2),
                          Normals(4, kEvents, 1, 3)};
  const std::vector<ConstBlock> blocks(logits.begin(), logits.end());
  Grid<float> pooled(4, kEvents);
  Pool(blocks, std::array{1.5, 0.4, -0.7}, pooled.view());

  std::mt19937_64 random(4);
  Outcomes outcomes;
  for (std::size_t event = 0; event < kEvents; ++event) {
    const std::vector<double> p = PosteriorOf(pooled, event);
    outcomes.Add(std::discrete_distribution<std::int32_t>(p.begin(), p.end())(random), 1);
  }

  Stacker free(std::vector<Stacker::Prior>(3, {.deviation = 1, .may_be_negative = true}));
  free.Learn(blocks, outcomes);
  EXPECT_THAT(free.weights(), testing::Pointwise(testing::DoubleNear(0.04), {1.5, 0.4, -0.7}));

  Stacker bounded(std::vector<Stacker::Prior>(3, {.deviation = 1}));
  bounded.Learn(blocks, outcomes);
  EXPECT_EQ(bounded.weights()[2], 0);
}

TEST(KernelDensity, DistancesAreMahalanobis) {
  Matrix covariance(2, 2, 1);
  covariance[0][0] = covariance[1][1] = 2;  // Its inverse is (2, -1; -1, 2) / 3.
  const Grid<float> events = Normals(2, 8, 1, 1);
  const Grid<float> whitened = Whitener(covariance).Apply(events);
  KernelDensity points(2);
  points.Append(whitened, 3, 0);

  const Grid<float> distances = points.Distances(0, 1, whitened);
  for (std::size_t event = 0; event < 8; ++event) {
    const double x = events[0][event] - events[0][3];
    const double y = events[1][event] - events[1][3];
    EXPECT_NEAR(distances[0][event], 2 * (x * x - x * y + y * y) / 3, 1e-4);
  }
}

TEST(Forest, ItLearnsAnExclusiveOrAmongNoise) {
  const Grid<float> columns = Normals(10, 4000, 1, 1);
  Places labels;
  for (std::size_t i = 0; i < 4000; ++i)
    labels.push_back(columns[2][i] * columns[7][i] > 0 ? 1 : 0);
  const Forest forest(columns.view().Left(3000), std::span(labels).first(3000),
                      std::vector<float>(3000, 1), 24);

  Grid<float> scores(2 * Forest::kOutputs, 1000);
  forest.Score({.columns = columns.view().Columns(3000, 1000)}, {}, scores.view());
  std::size_t right = 0;
  for (std::size_t i = 0; i < 1000; ++i) {
    EXPECT_NEAR(std::exp(scores[0][i]) + std::exp(scores[1][i]), 1, 1e-3);
    right += (scores[1][i] > scores[0][i]) == (labels[3000 + i] == 1) ? 1 : 0;
  }
  EXPECT_GT(right, 900);
}

// One event in a hundred is of class 1.
StratifiedSample SampleOf(std::span<const double> positions) {
  StratifiedSample sample;
  for (std::size_t offered = 0; const double& position : positions) {
    const std::int32_t k = std::fmod(position, 100) == 0 ? 1 : 0;
    const Stamp stamp{position};
    sample.Offer(
        {.rows = {{&position, 1, 1}, {nullptr, 1, 0}}, .labels = {{&k, 1}}, .stamps = {&stamp, 1}},
        0);
    if (++offered % 7000 == 0) sample.Settle();
  }
  sample.Settle();
  return sample;
}

TEST(StratifiedSample, ItKeepsARareClassWholeAndStandsForAllEventsInAnyOrder) {
  std::vector<double> positions(100'000);
  std::iota(positions.begin(), positions.end(), 1);
  const StratifiedSample sample = SampleOf(positions);
  ASSERT_LT(sample.size(), positions.size() / 4);
  EXPECT_EQ(std::ranges::count(sample.examples().labels().classes, 1), 1000);
  EXPECT_NEAR(kernels::AbsoluteSum(sample.Inflated().labels().weights), 100'000, 2000);

  std::ranges::shuffle(positions, std::mt19937_64(1));
  EXPECT_TRUE(std::ranges::equal(SampleOf(positions).examples().stamps(),
                                 sample.examples().stamps(), {}, &Stamp::position,
                                 &Stamp::position));
}

}  // namespace
}  // namespace efda::test
