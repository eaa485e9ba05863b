// The parts of the kind auto, against their formulas and laws.
#include <array>
#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "learn/auto/neighbours.h"
#include "learn/auto/rota.h"
#include "learn/auto/tree.h"

namespace efda::test {
namespace {

Matrix Normals(std::size_t rows, std::size_t columns, double deviation, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal(0, deviation);
  Matrix values(rows, columns);
  for (double& value : values.values()) value = normal(random);
  return values;
}

TEST(Squash, FollowsItsFormula) {
  for (const std::size_t classes : {1, 2, 5, 16, 37}) {
    const Matrix scores = Normals(7, classes, 20, classes);
    Matrix opinions = scores;
    Squash(opinions.view());

    for (std::size_t row = 0; row < scores.rows(); ++row) {
      double total = 0;
      for (const double score : scores[row]) total += std::exp(score);
      for (std::size_t k = 0; k < classes; ++k) {
        const double log_posterior = scores[row][k] - std::log(total);
        EXPECT_NEAR(opinions[row][k], -3 * std::log(1 - log_posterior / 3), 1e-5);
      }
    }
  }
}

// Columns and places both pass one group, and the middle group has no point.
TEST(Neighbours, ClosenessFollowsMahalanobisDistances) {
  constexpr std::size_t kColumns = 40;
  const Matrix factor = Normals(kColumns, 200, 0.1, 1);
  Matrix precision = Product(factor, factor);
  Neighbours neighbours(WhitenerOf(precision), 70);
  ASSERT_TRUE(kernels::Invert(precision.view()));

  const Matrix query = Normals(1, kColumns, 1, 2);
  const Indices places{0, 31, 69};
  std::vector<double> softened;
  for (const std::size_t place : places) {
    Matrix point = Normals(1, kColumns, 1, 3 + place);
    neighbours.Put(place, point[0]);
    kernels::AddScaled(-1, query[0], point[0]);
    softened.push_back(kernels::Dot(Product(point, precision)[0], point[0]) + 0.5 * kColumns);
  }
  neighbours.Put(40, query[0]);
  neighbours.Remove(40);

  std::vector<double> expected(70);
  for (std::size_t i = 0; i < places.size(); ++i) {
    expected[places[i]] = std::ranges::min(softened) / softened[i];
  }
  const std::span<const float> closeness = neighbours.Closeness(query[0], 0.5);
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_NEAR(closeness[i], expected[i], 1e-5);
}

// The class depends on a number, on whether another is missing, and on a level.
KeptRows MixedSample(std::size_t size) {
  Matrix numbers = Normals(size, 2, 1, 1);
  KeptRows sample;
  for (std::size_t row = 0; row < size; ++row) {
    if (row % 5 == 0) numbers[row][1] = NAN;
    const auto level = static_cast<std::int32_t>(row % 4) - 1;
    const std::size_t k = (numbers[row][0] > 0 ? 1 : 0) + (row % 5 == 0 || level == 1 ? 2 : 0);
    sample.Append({{numbers.view().Rows(row, 1), {&level, 1, 1}, /*may_have_gaps=*/true}, k});
  }
  return sample;
}

// A cell has inherited less than one row beside its own.
TEST(Tree, EachRowIsFoundInTheCellThatCountedIt) {
  const KeptRows sample = MixedSample(1000);
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const std::array trees{GrowTree(sample, std::vector(4, 1.0), Dice(seed))};
    Matrix inherited = trees[0].cells();
    for (std::size_t row = 0; row < sample.size(); ++row) {
      std::uint32_t cell = 0;
      Tree::FindCells(trees, sample[row].row, {&cell, 1});
      --inherited[cell][sample[row].k];
    }

    EXPECT_GT(inherited.rows(), 4);
    EXPECT_GT(std::ranges::min(inherited.values()), -1e-9);
    for (std::size_t cell = 0; cell < inherited.rows(); ++cell) {
      EXPECT_LT(kernels::AbsoluteSum(inherited[cell]), 1);
    }
  }
}

// Three opinions of two classes: the true log-odds twice, and noise.
class Twins : public testing::Test {
 protected:
  static constexpr std::array<Combiner::Group, 3> kPosts{{{0}, {1}, {2}}};

  void Teach(std::size_t labels) {
    for (std::size_t i = 0; i < labels; ++i) {
      const Matrix opinions = Draw();
      const double odds = std::exp(opinions[0][1]);
      combiner_.Learn(opinions, std::bernoulli_distribution(odds / (1 + odds))(random_) ? 1 : 0, 1);
    }
  }

  // Updates the rota after each label.
  void Serve(std::size_t labels, bool needs_noise = false) {
    for (std::size_t i = 0; i < labels; ++i) {
      Teach(1);
      rota_.CountLabel();
      rota_.Update(Rota::Posts().set(2, needs_noise), combiner_);
    }
  }

  Matrix Draw() {
    Matrix opinions(3, 2);
    opinions[0][1] = opinions[1][1] = normal_(random_);
    opinions[2][1] = normal_(random_);
    return opinions;
  }

  [[nodiscard]] double LogPosterior(const Matrix& opinions) const {
    std::array<double, 2> logs{};
    combiner_.Pool(opinions, logs);
    return logs[0];
  }

  std::mt19937_64 random_{1};
  std::normal_distribution<double> normal_{0, 2};
  Combiner combiner_{std::vector(3, Combiner::Prior{.deviation = 1}), {}};
  Rota rota_{kPosts};
};

TEST_F(Twins, AnOpinionIsWorthOnlyWhatNoOtherSays) {
  Teach(2000);
  EXPECT_LT(combiner_.Worth({0}), 1);
  EXPECT_LT(combiner_.Worth({2}), 3);
  EXPECT_GT(combiner_.Worth({0, 2}), 100);

  const double both = combiner_.Worth({0, 2});
  const double first = combiner_.Worth({0});
  combiner_.Mute({0});
  EXPECT_NEAR(first + combiner_.Worth({1}), both, 1e-6);
}

TEST_F(Twins, ATwinMakesUpForAMutedOpinion) {
  Teach(2000);
  const Matrix opinions = Draw();
  const double before = LogPosterior(opinions);
  combiner_.Mute({0});
  EXPECT_NEAR(LogPosterior(opinions), before, 0.02);

  Teach(100);
  EXPECT_EQ(combiner_.weights()[0], 0);
}

TEST_F(Twins, AnUnmutedOpinionChangesNothingUntilItHasWonWeight) {
  combiner_.Mute({0, 2});
  Teach(500);
  const Matrix opinions = Draw();
  const double before = LogPosterior(opinions);
  combiner_.Unmute({0});
  EXPECT_EQ(LogPosterior(opinions), before);

  Teach(3000);
  EXPECT_NEAR(combiner_.weights()[0], 1, 0.1);
}

TEST_F(Twins, OneTwinStaysAwakeUntilAllAreCalled) {
  Serve(255);
  EXPECT_EQ(rota_.awake(), 3);

  Serve(4095 - 255);
  EXPECT_EQ(rota_.awake(), 1);
  EXPECT_FALSE(rota_.IsAwake(2));

  Serve(1);
  EXPECT_EQ(rota_.awake(), 3);
}

TEST_F(Twins, ANeededExpertIsAwakeWhateverItIsWorth) {
  Serve(3000);
  ASSERT_FALSE(rota_.IsAwake(2));
  Serve(1000, /*needs_noise=*/true);
  EXPECT_TRUE(rota_.IsAwake(2));
}

}  // namespace
}  // namespace efda::test
