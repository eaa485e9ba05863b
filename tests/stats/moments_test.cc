// Every way of gathering moments is compared with two passes in long double.
#include "stats/moments.h"

#include <cmath>
#include <optional>
#include <random>
#include <utility>

#include "testing/errors.h"

namespace efda::test {
namespace {

using Long = long double;

constexpr std::size_t kClasses = 3;
constexpr std::size_t kColumns = 11;

struct Row {
  std::vector<double> values;
  std::int32_t k = 0;
  double weight = 1;
};

struct Sum {
  Long weight = 0;
  Long total = 0;

  [[nodiscard]] Long mean() const { return weight > 0 ? total / weight : 0; }
};

// Of one column, over one class or over all.
Sum SumOf(std::span<const Row> rows, std::optional<std::size_t> k, std::size_t j) {
  Sum sum;
  for (const Row& row : rows) {
    if (row.k < 0 || (k && std::cmp_not_equal(row.k, *k)) || std::isnan(row.values[j])) continue;
    sum.weight += row.weight;
    sum.total += Long{row.weight} * row.values[j];
  }
  return sum;
}

Long ScatterOf(std::span<const Row> rows, std::optional<std::size_t> k, std::size_t i,
               std::size_t j) {
  const Long mean_i = SumOf(rows, k, i).mean();
  const Long mean_j = SumOf(rows, k, j).mean();
  Long scatter = 0;
  for (const Row& row : rows) {
    const Long product = (row.values[i] - mean_i) * (row.values[j] - mean_j);
    if (row.k < 0 || (k && std::cmp_not_equal(row.k, *k)) || std::isnan(product)) continue;
    scatter += row.weight * product;
  }
  return scatter;
}

Long WithinOf(std::span<const Row> rows, std::size_t i, std::size_t j) {
  Long scatter = 0;
  for (std::size_t k = 0; k < kClasses; ++k) scatter += ScatterOf(rows, k, i, j);
  return scatter;
}

// The parameters are the kind of scatter, whether there are gaps, and an offset to all values.
class MomentsTest : public testing::TestWithParam<std::tuple<Scatter, bool, double>> {
 protected:
  MomentsTest() : rows_(301) {
    std::normal_distribution<double> normal;
    for (Row& row : rows_) {
      row.k = static_cast<std::int32_t>(random_() % (kClasses + 1)) - 1;
      row.weight = std::exp(normal(random_));
      const double shared = offset_ + row.k + normal(random_);
      for (std::size_t j = 0; j < kColumns; ++j) {
        const bool missing = gaps_ && (random_() % 5 == 0 || (j == 4 && row.k == 1));
        row.values.push_back(missing ? NAN : shared + normal(random_));
      }
    }
  }

  [[nodiscard]] Moments Of(std::span<const Row> rows, std::size_t block_rows = 1000) const {
    Moments moments(kind_);
    moments.Grow(kClasses, kColumns);
    for (std::size_t first = 0; first < rows.size(); first += block_rows) {
      std::vector<double> values;
      std::vector<std::int32_t> classes;
      std::vector<double> weights;
      for (const Row& row : rows.subspan(first, std::min(block_rows, rows.size() - first))) {
        values.insert(values.end(), row.values.begin(), row.values.end());
        classes.push_back(row.k);
        weights.push_back(row.weight);
      }
      moments.Add({values.data(), classes.size(), kColumns}, {classes, weights}, gaps_);
    }
    return moments;
  }

  void ExpectThoseOfAllRows(const Moments& moments) const {
    // A double near 1e9 is itself only right to 1e-7.
    const double mean_tolerance = 1e-13 + 2e-15 * offset_;
    const double tolerance = 500 * mean_tolerance;
    const std::vector<ColumnSummary> summaries = moments.Summaries();

    for (std::size_t j = 0; j < kColumns; ++j) {
      for (std::size_t k = 0; k < kClasses; ++k) {
        ASSERT_NEAR(moments.observed(k, j), SumOf(rows_, k, j).weight, 1e-11);
        ASSERT_NEAR(moments.means()[k][j], SumOf(rows_, k, j).mean(), mean_tolerance);
        if (kind_ == Scatter::kPooled) continue;
        ASSERT_NEAR(moments.scatter()[k][j], ScatterOf(rows_, k, j, j), tolerance);
      }
      for (std::size_t i = gaps_ ? kColumns : j; kind_ == Scatter::kPooled && i < kColumns; ++i) {
        ASSERT_NEAR(moments.scatter()[i][j], WithinOf(rows_, i, j), tolerance);
      }

      ASSERT_NEAR(summaries[j].mean, SumOf(rows_, {}, j).mean(), mean_tolerance);
      ASSERT_NEAR(summaries[j].within, WithinOf(rows_, j, j), tolerance);
      ASSERT_NEAR(summaries[j].total, ScatterOf(rows_, {}, j, j), tolerance);
    }
  }

  const Scatter kind_ = std::get<0>(GetParam());
  const bool gaps_ = std::get<1>(GetParam());
  const double offset_ = std::get<2>(GetParam());
  std::mt19937_64 random_{1};
  std::vector<Row> rows_;
};
INSTANTIATE_TEST_SUITE_P(, MomentsTest,
                         testing::Combine(testing::Values(Scatter::kPooled, Scatter::kDiagonal),
                                          testing::Bool(), testing::Values(0, 1e9)));

TEST_P(MomentsTest, AnyOrderAndBlockSize) {
  for (const std::size_t block_rows : {1, 7, 1000}) {
    ExpectThoseOfAllRows(Of(rows_, block_rows));
    std::ranges::shuffle(rows_, random_);
  }
}

TEST_P(MomentsTest, MergingIsOnePass) {
  for (const bool by_class : {false, true}) {
    if (by_class) std::ranges::sort(rows_, {}, &Row::k);
    for (const std::size_t cut : {0, 1, 150, 301}) {
      Moments merged = Of(std::span(rows_).first(cut));
      merged.Merge(Of(std::span(rows_).subspan(cut)), SamePlaces(kClasses), SamePlaces(kColumns));
      ExpectThoseOfAllRows(merged);
    }
  }
}

TEST_P(MomentsTest, RemovingRowsLeavesTheOthers) {
  Moments moments = Of(rows_);
  for (; rows_.size() > 200; rows_.pop_back()) {
    const Row& row = rows_.back();
    EXPECT_LT(moments.Remove(RowOf(row.values), {{&row.k, 1}, {&row.weight, 1}}).pooled, 2);
  }
  ExpectThoseOfAllRows(moments);
}

TEST_P(MomentsTest, RemovingAnOutlierIsNoticed) {
  const Row outlier{std::vector<double>(kColumns, offset_ + 1e12)};
  rows_.push_back(outlier);
  EXPECT_GT(Of(rows_).Remove(RowOf(outlier.values), {{&outlier.k, 1}}).pooled, 1e9);
}

TEST_P(MomentsTest, ScalingAndRegroupingAreAsIfTheRowsHadChanged) {
  Moments moments = Of(rows_);
  moments.Scale(0.25);
  moments.Regroup({2, 0, 1});
  for (Row& row : rows_) {
    row.weight /= 4;
    if (row.k >= 0) row.k = (row.k + 2) % 3;
  }
  ExpectThoseOfAllRows(moments);
}

TEST_P(MomentsTest, AWeightOfThreeIsThreeCopies) {
  std::vector<Row> copies;
  for (Row& row : rows_) {
    copies.insert(copies.end(), 3, {row.values, row.k, 1});
    row.weight = 3;
  }
  ExpectThoseOfAllRows(Of(copies));
  ExpectThoseOfAllRows(Of(rows_));
}

TEST_P(MomentsTest, AConstantColumnHasNoScatterAtAll) {
  for (Row& row : rows_) row.values[2] = offset_ + 0.1;
  Moments moments = Of(rows_);
  moments.Merge(Of(rows_), SamePlaces(kClasses), SamePlaces(kColumns));
  EXPECT_EQ(moments.Summaries()[2].mean, offset_ + 0.1);
  EXPECT_EQ(moments.Summaries()[2].total, 0);
}

TEST_P(MomentsTest, GrowingKeepsWhatWasThere) {
  Moments moments = Of(rows_);
  moments.Grow(kClasses + 1, kColumns + 2);
  ExpectThoseOfAllRows(moments);
  EXPECT_EQ(moments.Summaries().back().weight, 0);
}

TEST_P(MomentsTest, LoadsWhatItSavedAndNoOtherShape) {
  Arrays arrays;
  Of(rows_).Save("m/", arrays);

  Moments loaded = Of({});
  Arrays copy = arrays;
  loaded.Load("m/", copy);
  ExpectThoseOfAllRows(loaded);

  loaded.Grow(kClasses, kColumns + 1);
  EXPECT_THAT([&] { loaded.Load("m/", arrays); }, Fails(Cause::kInvalid));
}

// Learning on top of such numbers would overflow, and the result could not be loaded again.
TEST_P(MomentsTest, RefusesToLoadWhatNoRowsCouldGive) {
  for (const auto& [name, value] : {std::pair("means", 1e200),
                                    {"means", NAN},
                                    {"scatter", -1},
                                    {"scatter", 1.7e308},
                                    {"weights", -1},
                                    {"weights", 1e200}}) {
    Arrays arrays;
    Of(rows_).Save("", arrays);
    Matrix changed = arrays.all().at(name);
    changed[0][0] = value;
    arrays.Put(name, changed);
    EXPECT_THAT([&] { Of({}).Load("", arrays); }, Fails(Cause::kInvalid)) << name << " " << value;
  }
}

}  // namespace
}  // namespace efda::test
