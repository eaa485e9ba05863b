#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"
#include "numeric/kernels/products.h"
#include "numeric/kernels/vectors.h"
#include "numeric/parallel.h"

namespace efda::kernels {
namespace {

// Up to here the softmax runs along the rows, with one vector of events for each class.
constexpr std::size_t kFewClasses = 32;

// exp(score), for scores up to 0, down to the lowest ratio.
template <typename T>
void Ratios(std::span<T> scores) {
  InPlace(scores, [](const auto& chunk) {
    return chunk.max(static_cast<T>(kLowestLogRatio)).min(T{0}).exp();
  });
}

// The same, for each score less the highest of its row.
template <typename T>
void RatiosToHighest(View<T> scores) {
  const bool has_no_gaps = scores.stride == scores.columns;
  for (std::size_t row = 0; row < scores.rows; ++row) {
    AsArray(scores[row]) -= AsArray(scores[row]).maxCoeff();
    if (!has_no_gaps) Ratios(scores[row]);
  }
  if (has_no_gaps) Ratios(std::span(scores.data, scores.rows * scores.columns));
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

// target = function(target, source). Eigen would take the ends of such short rows one by one.
template <typename Function>
void Combine(std::span<float> target, std::span<const float> source, Function function) {
  for (std::size_t j = 0; j < target.size(); ++j) target[j] = function(target[j], source[j]);
}

// Both softmaxes leave each row's largest probability in `largest`.
void SoftmaxOfFew(View<const float> standard, const SingleForm& form, View<float> probabilities,
                  std::span<float> largest) {
  thread_local Grid<float> by_row;
  thread_local Grid<float> by_class;
  const std::size_t classes = form.biases.size();
  const std::size_t vectors = (classes + kLanes<float> - 1) / kLanes<float>;
  const View<float> products = by_row.Reuse(standard.rows, vectors * kLanes<float>);
  std::ranges::fill(by_row.values(), 0);
  AddArrangedProduct(standard, form.weights, products);

  const View<float> scores = by_class.Reuse(classes, standard.rows);
  const std::span<float> top = largest;
  std::ranges::fill(top, std::numeric_limits<float>::lowest());
  for (std::size_t k = 0; k < classes; ++k) {
    const float bias = form.biases[k];
    for (std::size_t row = 0; row < standard.rows; ++row) scores[k][row] = products[row][k] + bias;
    Combine(top, scores[k], [](float a, float b) { return a > b ? a : b; });
  }
  for (std::size_t k = 0; k < classes; ++k) Combine(scores[k], top, std::minus());
  Ratios(by_class.values());

  std::ranges::fill(largest, 0);
  for (std::size_t k = 0; k < classes; ++k) Combine(largest, scores[k], std::plus());
  for (float& total : largest) total = 1 / total;

  for (std::size_t k = 0; k < classes; ++k) {
    const std::span<const float> ratios = scores[k];
    for (std::size_t row = 0; row < standard.rows; ++row) {
      probabilities[row][k] = ratios[row] * largest[row];
    }
  }
}

void SoftmaxOfMany(View<const float> standard, const SingleForm& form, View<float> probabilities,
                   std::span<float> largest) {
  AsMatrix(probabilities).setZero();
  AddArrangedProduct(standard, form.weights, probabilities);
  AsMatrix(probabilities).rowwise() += AsArray(form.biases).matrix().transpose();

  RatiosToHighest(probabilities);
  for (std::size_t row = 0; row < standard.rows; ++row) {
    largest[row] = 1 / AsArray(probabilities[row]).abs().sum();
    AsArray(probabilities[row]) *= largest[row];
  }
}

// A score's terms are at most |z| |w| in all, and the roundings within a part, and between the
// parts, add up as random walks. An error e in the scores moves a probability p by at most
// 2 e p (1 - p).
std::size_t FindUnsure(View<const float> standard, const SingleForm& form,
                       std::span<const float> largest, std::span<std::size_t> unsure) {
  constexpr float kRounding = std::numeric_limits<float>::epsilon() / 2;
  constexpr float kTolerance = 8e-5F;
  constexpr float kLargestScoreError = 5e-3F;  // Keeps small probabilities right to 1%.
  const auto terms = static_cast<float>(standard.columns);
  const float walk = std::sqrt(std::min<float>(terms, kTermsAtOnce) + terms / kTermsAtOnce);
  const float per_norm = kRounding * (2 + walk) * form.largest_norm;
  const float of_biases = 2 * kRounding * AsArray(form.biases).abs().maxCoeff();

  const auto are_sure = [&](std::size_t first, std::size_t count, float probability) {
    const std::span values(standard[first].data(), count * standard.columns);
    const float error = per_norm * std::sqrt(AsArray(values).square().sum()) + of_biases;
    const float spread = std::min(0.25F, std::min(probability, 1 - probability));
    return error <= kLargestScoreError && 2 * error * spread <= kTolerance;
  };

  // Short rows usually pass even with the norm of many together, at the worst probability.
  const std::size_t group = std::max<std::size_t>(256 / (standard.columns + 1), 1);
  std::size_t found = 0;
  for (std::size_t first = 0; first < standard.rows; first += group) {
    const std::size_t count = std::min(group, standard.rows - first);
    if (count > 1 && are_sure(first, count, 0.5F)) continue;
    for (std::size_t row = first; row < first + count; ++row) {
      if (!are_sure(row, 1, largest[row])) unsure[found++] = row;
    }
  }
  return found;
}

template <std::size_t... Lanes>
Vector<float> Gather(const std::array<const float*, kLanes<float>>& rows, std::size_t column,
                     std::index_sequence<Lanes...> /*lanes*/) {
  return Vector<float>{rows[Lanes][column]...};
}

// For as many rows as a vector holds, or fewer.
void SummariseFew(View<const float> probabilities, std::int32_t* tops, float* highest,
                  double* squares) {
  std::array<const float*, kLanes<float>> rows{};
  for (std::size_t lane = 0; lane < rows.size(); ++lane) {
    rows[lane] = probabilities[std::min(lane, probabilities.rows - 1)].data();
  }

  Vector<std::int32_t> top{};
  Vector<float> most{};
  Vector<float> sums{};
  for (std::size_t k = 0; k < probabilities.columns; ++k) {
    const Vector<float> column = Gather(rows, k, std::make_index_sequence<kLanes<float>>());
    top = column > most ? Vector<std::int32_t>{} + static_cast<std::int32_t>(k) : top;
    most = column > most ? column : most;
    sums += column * column;
  }

  for (std::size_t row = 0; row < probabilities.rows; ++row) {
    tops[row] = top[row];
    highest[row] = most[row];
    squares[row] = sums[row];
  }
}

}  // namespace

void Softmax(View<double> scores, View<float> probabilities) {
  if (scores.columns == 0) return;

  for (std::size_t row = 0; row < scores.rows; ++row) {
    std::ranges::transform(scores[row], probabilities[row].begin(),
                           [](double score) { return std::isinf(score) ? 0.0F : 1.0F; });
  }
  RatiosToHighest(scores);
  for (std::size_t row = 0; row < scores.rows; ++row) {
    const auto ratios = AsArray(scores[row]);
    AsArray(probabilities[row]) *= (ratios * (1 / ratios.abs().sum())).cast<float>();
  }
}

std::size_t SinglePosteriors(ConstView rows, const SingleForm& form, View<float> probabilities,
                             std::span<std::size_t> unsure) {
  thread_local Grid<float> standard_scratch;
  thread_local Grid<float> largest_scratch;
  const View<float> standard = standard_scratch.Reuse(rows.rows, rows.columns);
  const std::span<float> largest = largest_scratch.Reuse(1, rows.rows)[0];

  const bool are_few = form.biases.size() <= kFewClasses;
  const auto softmax = are_few ? SoftmaxOfFew : SoftmaxOfMany;
  ForEachStretch(rows.rows, are_few ? 128 : kBandRows<float>,
                 ProductNs<float>(rows.rows, form.biases.size(), rows.columns),
                 [&](std::size_t first, std::size_t count) {
                   Standardise(rows.Rows(first, count), form, standard.Rows(first, count));
                   softmax(standard.Rows(first, count), form, probabilities.Rows(first, count),
                           largest.subspan(first, count));
                 });
  return FindUnsure(standard, form, largest, unsure);
}

void Summarise(View<const float> probabilities, std::span<std::int32_t> tops,
               std::span<float> highest, std::span<double> squares) {
  if (probabilities.columns <= kFewClasses) {
    for (std::size_t row = 0; row < probabilities.rows; row += kLanes<float>) {
      SummariseFew(probabilities.Rows(row, std::min(kLanes<float>, probabilities.rows - row)),
                   &tops[row], &highest[row], &squares[row]);
    }
    return;
  }

  for (std::size_t row = 0; row < probabilities.rows; ++row) {
    const std::span<const float> own = probabilities[row];
    highest[row] = AsArray(own).maxCoeff();
    tops[row] = static_cast<std::int32_t>(std::ranges::find(own, highest[row]) - own.begin());
    squares[row] = AsArray(own).square().sum();
  }
}

}  // namespace efda::kernels
