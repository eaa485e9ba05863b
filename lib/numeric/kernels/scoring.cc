#include <cmath>
#include <limits>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"

namespace efda::kernels {
namespace {

// Up to here the softmax runs along the rows, with one vector of events for each class.
constexpr std::size_t kFewClasses = 32;

// A long sum is made in parts of this many terms, so that its roundings stay small.
constexpr std::size_t kTermsAtOnce = 128;

// exp(score - top), down to the lowest ratio.
template <typename T>
void Ratios(std::span<T> scores, T top) {
  InPlace(scores, [top](const auto& chunk) {
    return (chunk - top).max(static_cast<T>(kLowestLogRatio)).min(T{0}).exp();
  });
}

// Beyond float32's range a value becomes infinite, and its row unsure.
void Standardise(ConstView rows, const SingleForm& form, View<float> standard) {
  const double* __restrict centre = form.centre.data();
  const double* __restrict scale = form.scale.data();
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const double* __restrict values = rows[row].data();
    float* __restrict result = standard[row].data();
    for (std::size_t j = 0; j < rows.columns; ++j) {
      result[j] = static_cast<float>((values[j] - centre[j]) * scale[j]);
    }
  }
}

// result = left * right'.
void Multiply(View<const float> left, View<const float> right, View<float> result) {
  AsMatrix(result).setZero();
  for (std::size_t first = 0; first < left.columns; first += kTermsAtOnce) {
    const std::size_t count = std::min(kTermsAtOnce, left.columns - first);
    AsMatrix(result).noalias() +=
        AsMatrix(left.Columns(first, count)) * AsMatrix(right.Columns(first, count)).transpose();
  }
}

// Both softmaxes leave each row's largest probability in `largest`.
void SoftmaxOfFew(View<const float> standard, const SingleForm& form, View<float> probabilities,
                  std::span<float> largest) {
  thread_local Grid<float> scratch;
  const std::size_t classes = form.biases.size();
  const View<float> scores = scratch.Reuse(classes + 1, standard.rows);
  Multiply(form.weights, standard, scores.Rows(0, classes));

  auto top = AsArray(scores[classes]);
  top = std::numeric_limits<float>::lowest();
  for (std::size_t k = 0; k < classes; ++k) top = top.max(AsArray(scores[k]) + form.biases[k]);

  auto total = AsArray(largest);
  total = 0;
  for (std::size_t k = 0; k < classes; ++k) {
    AsArray(scores[k]) = (AsArray(scores[k]) + form.biases[k]) - top;
    Ratios(scores[k], 0.0F);
    total += AsArray(scores[k]);
  }
  total = 1 / total;

  for (std::size_t k = 0; k < classes; ++k) {
    const std::span<const float> ratios = scores[k];
    for (std::size_t row = 0; row < standard.rows; ++row) {
      probabilities[row][k] = ratios[row] * largest[row];
    }
  }
}

void SoftmaxOfMany(View<const float> standard, const SingleForm& form, View<float> probabilities,
                   std::span<float> largest) {
  Multiply(standard, form.weights, probabilities);

  for (std::size_t row = 0; row < standard.rows; ++row) {
    auto score = AsArray(probabilities[row]);
    score += AsArray(form.biases);
    Ratios(probabilities[row], score.maxCoeff());
    largest[row] = 1 / score.abs().sum();
    score *= largest[row];
  }
}

}  // namespace

void Softmax(View<double> scores, View<float> probabilities) {
  if (scores.columns == 0) return;

  for (std::size_t row = 0; row < scores.rows; ++row) {
    auto score = AsArray(scores[row]);
    auto probability = AsArray(probabilities[row]);
    probability = score.isInf().select(0, Eigen::ArrayXf::Ones(score.size()));

    Ratios(scores[row], score.maxCoeff());
    probability *= (score * (1 / score.abs().sum())).cast<float>();
  }
}

std::size_t SinglePosteriors(ConstView rows, const SingleForm& form, View<float> probabilities,
                             std::span<std::size_t> unsure) {
  thread_local Grid<float> standard_scratch;
  thread_local Grid<float> largest_scratch;
  const View<float> standard = standard_scratch.Reuse(rows.rows, rows.columns);
  const std::span<float> largest = largest_scratch.Reuse(1, rows.rows)[0];

  Standardise(rows, form, standard);
  const auto softmax = form.biases.size() <= kFewClasses ? SoftmaxOfFew : SoftmaxOfMany;
  softmax(standard, form, probabilities, largest);

  // A score's terms are at most |z| |w| in all, and the roundings within a part, and between
  // the parts, add up as random walks. An error e in the scores moves a probability p by at most 2
  // e p (1 - p).
  constexpr float kRounding = std::numeric_limits<float>::epsilon() / 2;
  constexpr float kTolerance = 8e-5F;
  constexpr float kLargestScoreError = 5e-3F;  // Keeps small probabilities right to 1%.
  const auto terms = static_cast<float>(rows.columns);
  const float walk = std::sqrt(std::min<float>(terms, kTermsAtOnce) + terms / kTermsAtOnce);
  const float per_norm = kRounding * (2 + walk) * form.largest_norm;
  const float of_biases = 2 * kRounding * AsArray(form.biases).abs().maxCoeff();

  std::size_t count = 0;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const float error = per_norm * std::sqrt(AsArray(standard[row]).square().sum()) + of_biases;
    const float spread = std::min(0.25F, std::min(largest[row], 1 - largest[row]));
    const bool sure = error <= kLargestScoreError && 2 * error * spread <= kTolerance;
    if (!sure) unsure[count++] = row;
  }
  return count;
}

}  // namespace efda::kernels
