// Kernels on the rows of a table that one event's tokens pick out, in float32.
#pragma once

#include <cstddef>
#include <span>

namespace efda {

// A token's row, and its value in the event.
template <typename T>
struct TokenRow {
  T* row = nullptr;
  float value = 1;
  float uses = 0;  // If they were asked for.
};

// Lanes come in whole groups of 4, or of 8 if there are more.
constexpr std::size_t InWholeLanes(std::size_t count) {
  return count <= 4 ? 4 : (count + 7) / 8 * 8;
}

}  // namespace efda

#pragma GCC visibility push(default)

namespace efda::kernels {

// Here a row starts with a mean m for each lane, and then a variance s for each. x is its value.

// Writes each lane's sum of x m, and its sum of x^2 s.
void SumBeliefs(std::span<const TokenRow<float>> rows, std::span<float> means,
                std::span<float> variances);

// For each lane.
struct Step {
  std::span<const float> gains;
  std::span<const float> curvatures;
  std::span<const float> keeps;

  std::span<const float> noises;
};

// m = (m + x s gain) keep;  s = s max(0.2, 1 - x^2 s curvature) keep^2 + noise.
void UpdateBeliefs(std::span<const TokenRow<float>> rows, const Step& step);

// For scores of any number, in place.
void SoftmaxOfOne(std::span<float> scores);

// Adds x log(count * factor + 1) to each class's score, for counts from `offset` on in each row.
void AddLogCounts(std::span<const TokenRow<float>> rows, std::size_t offset,
                  std::span<const float> factors, std::span<float> scores);

}  // namespace efda::kernels

#pragma GCC visibility pop
