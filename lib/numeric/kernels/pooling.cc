#include <array>
#include <numeric>
#include <vector>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"

namespace efda::kernels {
namespace {

constexpr double kLowestLog = -300;

// Scratch space is padded to whole chunks of this size, which spares InPlace() its slow last step.
constexpr std::size_t kChunk = 16;

std::span<float> Padded(std::size_t size, std::vector<float>& storage) {
  const std::size_t padded = (size + kChunk - 1) / kChunk * kChunk;
  if (storage.size() < padded) storage.resize(padded);
  if (padded > 0) std::fill_n(&storage[padded - kChunk], kChunk, 1.0F);
  return {storage.data(), padded};
}

void SingleLog(std::span<float> values) {
  InPlace(values, [](const auto& chunk) { return chunk.log(); });
}

void SingleExp(std::span<float> values) {
  InPlace(values,
          [](const auto& chunk) { return chunk.max(static_cast<float>(kLowestLogRatio)).exp(); });
}

}  // namespace

void RoughLog(std::span<double> values) {
  thread_local std::vector<float> storage;
  const std::span<float> logs = Padded(values.size(), storage);
  for (std::size_t i = 0; i < values.size(); ++i) {
    logs[i] = static_cast<float>(std::min(std::max(values[i], 1e-37), 1e37));
  }
  SingleLog(logs);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = logs[i];
}

void SquashedLogSoftmax(View<double> scores, float knee) {
  thread_local std::array<std::vector<float>, 3> storage;
  const std::size_t classes = scores.columns;
  const std::span<float> logs = Padded(scores.rows * classes, storage[0]);
  const std::span<float> ratios = Padded(scores.rows * classes, storage[1]);
  const std::span<float> totals = Padded(scores.rows, storage[2]);

  for (std::size_t row = 0, i = 0; row < scores.rows; ++row) {
    const double top = std::ranges::max(scores[row]);
    for (const double score : scores[row]) {
      logs[i] = ratios[i] = static_cast<float>(std::max(score - top, kLowestLog));
      ++i;
    }
  }
  SingleExp(ratios);

  for (std::size_t row = 0; row < scores.rows; ++row) {
    totals[row] = std::accumulate(&ratios[row * classes], &ratios[row * classes] + classes, 0.0F);
  }
  SingleLog(totals);

  for (std::size_t row = 0; row < scores.rows; ++row) {
    for (float& log : logs.subspan(row * classes, classes))
      log = 1 + (totals[row] - log) * (1 / knee);
  }
  SingleLog(logs);

  for (std::size_t row = 0, i = 0; row < scores.rows; ++row) {
    for (double& score : scores[row]) score = -knee * logs[i++];
  }
}

}  // namespace efda::kernels
