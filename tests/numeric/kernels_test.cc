// Each kernel against plain loops in long double, at sizes that fill no vector evenly. The kernels
// that update means and squares are tested through Moments.
#include "numeric/kernels.h"

#include <array>
#include <cfloat>
#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "numeric/linear_form.h"
#include "numeric/parallel.h"

namespace efda::test {
namespace {

using Long = long double;

constexpr std::array<std::size_t, 6> kSizes{1, 2, 7, 17, 33, 67};

// These also fill vectors evenly, and pass every block and the work that threads share.
constexpr auto kMoreSizes = std::to_array<std::size_t>({1, 2, 7, 8, 17, 32, 67, 301});

Long PlainDot(std::span<const double> left, std::span<const double> right) {
  Long sum = 0;
  for (std::size_t j = 0; j < left.size(); ++j) sum += Long{left[j]} * right[j];
  return sum;
}

Matrix Product(const Matrix& left, const Matrix& right) {
  const Matrix columns = Transposed(right);
  Matrix product(left.rows(), right.columns());
  for (std::size_t i = 0; i < product.rows(); ++i) {
    for (std::size_t j = 0; j < product.columns(); ++j) {
      product[i][j] = static_cast<double>(PlainDot(left[i], columns[j]));
    }
  }
  return product;
}

// Relative to the largest expected value.
void ExpectClose(const Matrix& actual, const Matrix& expected, double tolerance) {
  double largest = 0;
  for (const double value : expected.values()) largest = std::max(largest, std::abs(value));
  for (std::size_t i = 0; i < expected.values().size(); ++i) {
    ASSERT_NEAR(actual.values()[i], expected.values()[i], tolerance * largest)
        << expected.rows() << " x " << expected.columns();
  }
}

// The largest distance of these probabilities from the softmax of the scores.
double SoftmaxError(std::span<const float> probabilities, std::vector<Long> scores) {
  const Long top = std::ranges::max(scores);
  Long total = 0;
  for (Long& score : scores) total += score = std::exp(score - top);

  Long error = 0;
  for (std::size_t k = 0; k < scores.size(); ++k) {
    if (std::isnan(probabilities[k])) return HUGE_VAL;
    error = std::max(error, std::abs(probabilities[k] - scores[k] / total));
  }
  return static_cast<double>(error);
}

class Kernels : public testing::Test {
 protected:
  Matrix Random(std::size_t rows, std::size_t columns, double deviation = 1, double mean = 0) {
    Matrix matrix(rows, columns);
    for (double& value : matrix.values()) value = mean + deviation * normal_(random_);
    return matrix;
  }

  // Checks the rows for which float32 is sure, and returns their share. `common` is the size of a
  // part of the weights that all classes share: it cancels, but rounding does not.
  double SureShare(std::size_t classes, std::size_t columns, double common, double centre) {
    const Matrix shared = Random(1, columns, common);
    Matrix weights = Random(classes, columns, 2 / std::sqrt(static_cast<double>(columns)));
    for (std::size_t k = 0; k < classes; ++k) kernels::AddScaled(1, shared[0], weights[k]);
    const Matrix biases = Random(1, classes, 1, common);

    const LinearForm form(std::vector(columns, centre), std::vector(columns, 0.125), weights,
                          {biases[0].begin(), biases[0].end()});
    const Matrix rows = Random(203, columns, 8, centre);
    Grid<float> probabilities(rows.rows(), classes);
    const Indices unsure =
        form.SinglePosteriors(rows, std::vector(classes, -1.0), probabilities.view());

    for (std::size_t row = 0; row < rows.rows(); ++row) {
      if (std::ranges::binary_search(unsure, row)) continue;
      std::vector<Long> scores(biases[0].begin(), biases[0].end());
      for (std::size_t k = 0; k < classes; ++k) {
        for (std::size_t j = 0; j < columns; ++j) {
          scores[k] += (Long{rows[row][j]} - centre) / 8 * weights[k][j];
        }
      }
      worst_error_ = std::max(worst_error_, SoftmaxError(probabilities[row], scores));
    }
    return 1 - static_cast<double>(unsure.size()) / static_cast<double>(rows.rows());
  }

  std::mt19937_64 random_{1};
  std::normal_distribution<double> normal_;
  double worst_error_ = 0;
};

TEST_F(Kernels, TheLoaderTakesTheKernelsThatAreAskedFor) {
  const char* variable = std::getenv("GLIBC_TUNABLES");
  const std::string tunables = variable == nullptr ? "" : variable;
  RecordProperty("kernels", kernels::InstructionSet());
  const char* path = std::getenv("LD_LIBRARY_PATH");
  if (path != nullptr && std::string_view(path).ends_with("/wide")) {
    EXPECT_STREQ(kernels::InstructionSet(), "wide");
  } else if (tunables.ends_with("-AVX2")) {
    EXPECT_STREQ(kernels::InstructionSet(), "portable");
  } else if (tunables.ends_with("-AVX512F")) {
    EXPECT_STRNE(kernels::InstructionSet(), "avx512");
  } else {
    EXPECT_STRNE(kernels::InstructionSet(), "wide");
  }
}

TEST_F(Kernels, ElementByElement) {
  for (const std::size_t size : kSizes) {
    const Matrix x = Random(2, size, 30);
    Matrix exponentials = x;
    kernels::Exp(exponentials[1]);
    Matrix logs = exponentials;
    kernels::Log(logs[1]);
    Matrix sums = x;
    kernels::AddScaled(0.3, x[0], sums[1]);
    const std::vector<float> narrow(x[1].begin(), x[1].end());
    std::vector<double> wide(size);
    kernels::Widen(narrow, wide);

    Long absolute = 0;
    for (std::size_t j = 0; j < size; ++j) {
      EXPECT_NEAR(exponentials[1][j] / std::exp(Long{x[1][j]}), 1, 1e-14);
      EXPECT_NEAR(logs[1][j], std::log(Long{exponentials[1][j]}), 1e-13);
      EXPECT_NEAR(sums[1][j], x[1][j] + 0.3L * x[0][j], 1e-13);
      EXPECT_EQ(wide[j], narrow[j]);
      absolute += std::abs(x[1][j]);
    }
    EXPECT_NEAR(kernels::AbsoluteSum(x[1]), absolute, 1e-11);
    EXPECT_NEAR(kernels::Dot(x[0], x[1]), PlainDot(x[0], x[1]), 1e-10);
  }
}

// Otherwise a statistic would depend on where its row lay in a batch. No support whose log is
// taken reaches below DBL_MIN.
TEST_F(Kernels, ExtremeValuesAreTheSameInVectorsAsAlone) {
  for (const double value : {DBL_MIN, 1e-300, 1e130, double{NAN}}) {
    std::vector logs(17, value);
    kernels::Log(logs);
    EXPECT_THAT(logs, testing::Each(testing::NanSensitiveDoubleNear(std::log(value), 1e-12)));
  }
  for (const double value : {-1e5, -700.0, 700.0, double{NAN}}) {
    std::vector powers(17, value);
    kernels::Exp(powers);
    const double tolerance = std::isnan(value) ? 0 : 1e-14 * std::exp(value) + 1e-307;
    EXPECT_THAT(powers, testing::Each(testing::NanSensitiveDoubleNear(std::exp(value), tolerance)));
  }
}

TEST_F(Kernels, OneBadValueIsFoundAnywhere) {
  const std::vector lowest(17, 0.0);
  const std::vector highest(17, 9.0);
  std::vector whole(17, 1.0);
  whole[5] = 0;

  for (std::size_t place = 0; place < std::size_t{3} * 17; ++place) {
    for (const double value : {0.0, 9.0, double{NAN}, -1.0, 10.0, 0.5, HUGE_VAL}) {
      Matrix rows(3, 17, 4);
      rows.values()[place] = value;
      const bool fits = value == 0 || value == 9 || (value == 0.5 && place % 17 == 5);
      EXPECT_EQ(kernels::AllWithin(rows, lowest, highest, whole), fits || std::isnan(value));
      EXPECT_EQ(std::isnan(kernels::AbsoluteSum(rows.values())), std::isnan(value));
    }
  }
}

TEST_F(Kernels, ProductsAddToTheirResultAndRespectStrides) {
  for (const std::size_t rows : kMoreSizes) {
    for (const std::size_t columns : kMoreSizes) {
      const Matrix padded = Random(rows, columns + 3);
      const ConstView view = padded.view().Left(columns);
      const Matrix left = Transposed(Transposed(view));
      const Matrix right = Random(53, columns);

      Matrix product(rows, 53, 1);
      kernels::AddProduct(view, right, product.view());
      for (double& value : product.values()) --value;
      ExpectClose(product, Product(left, Transposed(right)), 1e-13);

      Matrix gram(columns, columns, 1);
      kernels::AddGram(view, gram.view());
      for (std::size_t i = 0; i < columns; ++i) {
        ASSERT_EQ(std::ranges::count(gram[i].subspan(i + 1), 1), columns - i - 1);
        for (std::size_t j = 0; j <= i; ++j) gram[j][i] = --gram[i][j];
      }
      ExpectClose(gram, Product(Transposed(left), left), 1e-13);
    }
  }
}

TEST_F(Kernels, ASharedProductHasTheBitsOfItsSmallParts) {
  const Matrix left = Random(240, 300);
  const Matrix right = Random(200, 300);
  Matrix parts(240, 200);
  for (std::size_t row = 0; row < left.rows(); row += 6) {
    kernels::AddProduct(left.view().Rows(row, 6), right, parts.view().Rows(row, 6));
  }
  EXPECT_TRUE(std::ranges::equal(efda::Product(left, right).values(), parts.values()));
}

TEST_F(Kernels, StretchesCoverEachItemOnce) {
  for (const double nanoseconds : {0.0, 1e9}) {
    for (const std::size_t items : {0, 1, 70, 1001}) {
      Indices firsts(items, 1);
      kernels::ForEachStretch(items, 7, nanoseconds, [&](std::size_t first, std::size_t count) {
        for (std::size_t item = first; item < first + count; ++item) firsts.at(item) += first - 1;
      });
      for (std::size_t item = 0; item < items; ++item) ASSERT_EQ(firsts[item], item - item % 7);
    }
  }
}

TEST_F(Kernels, DistancesSurviveAnOffset) {
  for (const std::size_t rows : kSizes) {
    const Matrix left = Random(rows, 131, 1, 1e9);
    const Matrix right = Random(53, 131, 1, 1e9);
    Matrix expected(rows, 53);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < 53; ++j) {
        Matrix difference = RowOf(left[i]);
        kernels::AddScaled(-1, right[j], difference[0]);
        expected[i][j] = static_cast<double>(PlainDot(difference[0], difference[0]));
      }
    }

    Matrix distances(rows, 53);
    kernels::AddSquaredDistances(left, right, distances.view());
    ExpectClose(distances, expected, 1e-13);
  }
}

TEST_F(Kernels, DeviationsSkipGaps) {
  for (const std::size_t columns : kMoreSizes) {
    Matrix rows = Random(9, columns);
    const Matrix centre = Random(1, columns);
    Matrix expected(3, columns, 1);
    for (std::size_t cell = 0; double& value : rows.values()) {
      const std::size_t j = cell++ % columns;
      if (value > 1) value = NAN;
      for (int power = 0; power < 3 && !std::isnan(value); ++power) {
        expected[static_cast<std::size_t>(power)][j] += std::pow(value - centre[0][j], power);
      }
    }

    Matrix sums(3, columns, 1);
    kernels::AddDeviations(rows, centre[0], sums.view());
    ExpectClose(sums, expected, 1e-13);
  }
}

TEST_F(Kernels, ASummaryNamesTheFirstOfTheHighest) {
  for (const std::size_t classes : kSizes) {
    Grid<float> probabilities(19, classes);
    for (float& probability : probabilities.values()) {
      probability = static_cast<float>(random_() % 8) / 8;
    }

    std::vector<std::int32_t> tops(19);
    std::vector<float> highest(19);
    std::vector<double> squares(19);
    kernels::Summarise(probabilities, tops, highest, squares);
    for (std::size_t row = 0; row < 19; ++row) {
      const std::vector<double> own(probabilities[row].begin(), probabilities[row].end());
      EXPECT_EQ(tops[row], std::ranges::max_element(own) - own.begin());
      EXPECT_EQ(highest[row], std::ranges::max(own));
      EXPECT_EQ(squares[row], PlainDot(own, own));
    }
  }
}

TEST_F(Kernels, AWhitenerIsTheInverseOfACholeskyFactor) {
  for (const std::size_t size : kMoreSizes) {
    Matrix factor = Random(size, size, 0.1);
    Matrix identity(size, size);
    double log_determinant = 0;
    for (std::size_t j = 0; j < size; ++j) {
      std::ranges::fill(factor[j].subspan(j), 0);
      factor[j][j] = 1 + static_cast<double>(j % 3);
      identity[j][j] = 1;
      log_determinant += 2 * std::log(factor[j][j]);
    }

    Matrix whitener = Product(factor, Transposed(factor));
    for (std::size_t j = 0; j < size; ++j) std::ranges::fill(whitener[j].subspan(j + 1), NAN);
    EXPECT_NEAR(kernels::Whiten(whitener.view()), log_determinant, 1e-10);
    ExpectClose(Product(whitener, factor), identity, 1e-12);
  }
}

TEST_F(Kernels, InvertsOnlyWhatIsPositiveDefinite) {
  for (const std::size_t size : kMoreSizes) {
    const Matrix factor = Random(size, 2 * size);
    const Matrix matrix = Product(factor, Transposed(factor));
    Matrix identity(size, size);
    for (std::size_t j = 0; j < size; ++j) identity[j][j] = 1;

    Matrix inverse = matrix;
    ASSERT_TRUE(kernels::Invert(inverse.view()));
    ExpectClose(Product(matrix, inverse), identity, 1e-12);

    for (const double corner : {0.0, -1.0, double{NAN}}) {
      Matrix bad = matrix;
      bad.values().back() = corner;
      EXPECT_FALSE(kernels::Invert(bad.view()));
    }
  }
}

TEST_F(Kernels, ThePseudoInverseMeetsTheMoorePenroseConditions) {
  for (const std::size_t size : kSizes) {
    for (const std::size_t rank : {std::size_t{1}, (size + 1) / 2, size}) {
      Matrix factor = Random(size, rank == size ? 2 * size : rank);
      for (std::size_t i = 0; i < size; i += 3) kernels::AddScaled(9, factor[i], factor[i]);
      const Matrix matrix = Product(factor, Transposed(factor));

      std::vector<double> deviations(size);
      for (std::size_t j = 0; j < size; ++j) deviations[j] = std::sqrt(matrix[j][j]);
      const auto divided = [&](Matrix result) {
        for (std::size_t i = 0; i < size; ++i) {
          for (std::size_t j = 0; j < size; ++j) result[i][j] /= deviations[i] * deviations[j];
        }
        return result;
      };

      Matrix scaled = divided(matrix);
      ASSERT_EQ(kernels::PseudoInvert(scaled.view(), deviations), rank);
      const Matrix inverse = divided(scaled);
      const Matrix left = Product(inverse, matrix);
      const Matrix right = Product(matrix, inverse);
      ExpectClose(Product(matrix, left), matrix, 1e-9);
      ExpectClose(Product(left, inverse), inverse, 1e-9);
      ExpectClose(Transposed(left), left, 1e-9);
      ExpectClose(Transposed(right), right, 1e-9);
    }
  }
}

TEST_F(Kernels, SoftmaxIgnoresACommonOffset) {
  for (const std::size_t classes : kSizes) {
    const Matrix scores = Random(5, classes, 3, -1e6);
    Matrix scratch = scores;
    Grid<float> probabilities(5, classes);
    kernels::Softmax(scratch.view(), probabilities.view());
    for (std::size_t row = 0; row < 5; ++row) {
      EXPECT_LT(SoftmaxError(probabilities[row], {scores[row].begin(), scores[row].end()}), 1e-7);
    }
  }
}

TEST_F(Kernels, SoftmaxOfAnythingIsADistributionWithFiniteOdds) {
  for (const double most : {0.0, 1e308, -1e308, HUGE_VAL, -HUGE_VAL, double{NAN}}) {
    for (const double one : {0.0, 1e308, -1e308, HUGE_VAL, -HUGE_VAL, double{NAN}}) {
      Matrix scores(1, 9, most);
      scores[0][3] = one;
      Grid<float> probabilities(1, 9);
      MakeFinite(scores.view());
      kernels::Softmax(scores.view(), probabilities.view());
      EXPECT_THAT(probabilities.values(), testing::Each(testing::Gt(0)));
      EXPECT_NEAR(8 * probabilities[0][0] + probabilities[0][3], 1, 1e-6) << most << " " << one;
    }
  }
}

TEST_F(Kernels, Float32IsRightWhereItIsSure) {
  for (const std::size_t classes : {2, 7, 32, 33, 100}) {
    for (const std::size_t columns : {1, 17, 131}) {
      EXPECT_GT(SureShare(classes, columns, 0, 0), 0.95);
      EXPECT_GT(SureShare(classes, columns, 0, 1.7e9), 0.95);
      for (const double common : {1, 3, 10, 30, 100, 300, 1000}) {
        SureShare(classes, columns, common, 0);
      }
      EXPECT_EQ(SureShare(classes, columns, 1e6, 0), 0);
    }
  }
  RecordProperty("worst_error", testing::PrintToString(worst_error_));
  EXPECT_LT(worst_error_, 1e-4);
}

TEST_F(Kernels, Float32IsUnsureOfGapsAndHugeValues) {
  const LinearForm form({0, 0}, {1, 1}, Random(3, 2), {0, 0, 0});
  Matrix rows = Random(5, 2);
  rows[1][0] = NAN;
  rows[2][1] = 1e100;
  rows[4][0] = -1e30;

  Grid<float> probabilities(5, 3);
  EXPECT_EQ(form.SinglePosteriors(rows, std::vector(3, 0.0), probabilities.view()),
            (Indices{1, 2, 4}));
}

}  // namespace
}  // namespace efda::test
