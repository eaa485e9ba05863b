// Kernels on blocks of events, in float32. A block has a row for each value and a column for each
// event, so that one vector holds several events however few the classes are. Its columns come in
// whole groups, whose spare lanes hold finite values. No event's result depends on the others.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "numeric/matrix.h"

namespace efda {

using Block = View<float>;
using ConstBlock = View<const float>;

inline constexpr std::size_t kGroup = 8;

constexpr std::size_t InWholeGroups(std::size_t count) {
  return (count + kGroup - 1) / kGroup * kGroup;
}

}  // namespace efda

#pragma GCC visibility push(default)

namespace efda::kernels {

// Element by element, on whole groups. Log() takes anything below 1e-37 as that.
void Exp(Block values);
void Log(Block values);
void Asinh(Block values);

// Turns each event's scores into log posteriors, none far below -300. NaN counts as the lowest.
void LogSoftmax(Block scores);

// Replaces each log posterior x by -knee log(1 - x / knee), less its row's entry of `origins`.
void Squash(float knee, std::span<const float> origins, Block logs);

// target += factor * source.
void AddScaled(float factor, ConstBlock source, Block target);

// result = weights * columns + biases, for weights with a row for each row of the result.
void Affine(View<const float> weights, std::span<const float> biases, ConstBlock columns,
            Block result);

// The same, for square weights that are 0 above the diagonal.
void LowerAffine(View<const float> weights, std::span<const float> biases, ConstBlock columns,
                 Block result);

// Over the events: each row's weighted sum, and that of its squares.
void WeightedSums(ConstBlock columns, std::span<const float> weights, std::span<double> sums,
                  std::span<double> squares);

// Adds each pair of rows' weighted sum of products to the lower triangle of `gram`.
void AddGram(ConstBlock columns, std::span<const float> weights, View<double> gram);

// Each event's sum of squares.
void SumSquares(ConstBlock columns, std::span<float> sums);

// Weighted points, each of one class.
struct Points {
  std::span<const std::int32_t> classes;
  std::span<const float> weights;
};

// For each point's squared distance from each event, takes (least + softness) / (distance +
// softness) and squares it `squarings` times. Adds that, its square and its fourth power, times the
// point's weight, to its class's row in the first, second and last third of `sums`.
void AddKernels(ConstBlock distances, Points points, float softness, std::size_t squarings,
                Block sums);

// The log loss of softmax(sum of weight x logits), and its derivatives in the weights.
struct Pooling {
  std::span<const ConstBlock> logits;  // One block for each weight, with a row for each class.
  std::span<const std::int32_t> classes;
  std::span<const float> event_weights;  // 0 in the spare lanes.
};
double PoolingLoss(const Pooling& pooling, std::span<const double> weights,
                   std::span<double> gradient, View<double> hessian);

// Trees.

// An event goes on to the node `next` if its value is at most the threshold, and if not, to the
// one after. A leaf leads to itself: its threshold is a NaN, which holds its number.
struct Node {
  static constexpr std::uint32_t kNan = 0x7fc00000;

  static Node Leaf(std::uint32_t place, std::size_t number) {
    return {std::bit_cast<float>(kNan | static_cast<std::uint32_t>(number)), 0, place};
  }
  [[nodiscard]] std::uint32_t leaf() const {
    return std::bit_cast<std::uint32_t>(threshold) ^ kNan;
  }

  float threshold = 0;
  std::uint32_t column : 10 = 0;
  std::uint32_t next : 22 = 0;
};

// Writes each event's leaf, in the tree that starts at `root`.
void FindLeaves(std::span<const Node> nodes, std::uint32_t root, ConstBlock columns,
                std::span<std::uint32_t> leaves);

// `shares` has a row for each leaf, which is read on to the end of its last group, and `leaves` a
// row for each tree. Writes for each event, in its row of `sums` and of `roots`, the sum of its
// leaves' shares and of their roots.
void SumLeaves(View<const float> shares, View<const std::uint32_t> leaves, View<float> sums,
               View<float> roots);

// So many cuts are judged at once.
inline constexpr std::size_t kCuts = 2 * kGroup;

struct Member {
  std::uint32_t row = 0;
  std::uint32_t k = 0;
  float weight = 0;
};

// Cut i is whether a row's value is at most thresholds[i], in the group of columns that starts at
// firsts[i / kGroup]. For every `step`-th of the members, which are in the order of their classes,
// writes each cut's sum over both sides of weight x (1 - Gini impurity); 0 if one side is empty.
struct Cuts {
  std::array<std::size_t, 2> firsts{};
  std::array<float, kCuts> thresholds{};
};
std::array<float, kCuts> Purities(View<const float> rows, std::span<const Member> members,
                                  std::size_t step, const Cuts& cuts);

}  // namespace efda::kernels

#pragma GCC visibility pop
