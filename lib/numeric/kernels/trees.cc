#include <cmath>
#include <cstring>

#include "numeric/kernels/group.h"

namespace efda::kernels {

// The events of a group take each step in turn, so that their waits for memory overlap.
void FindLeaves(std::span<const Node> nodes, std::uint32_t root, ConstBlock columns,
                std::span<std::uint32_t> leaves) {
  for (std::size_t first = 0; first < columns.columns; first += kGroup) {
    std::array<std::uint32_t, kGroup> places{};
    places.fill(root);

    for (std::uint32_t moved = 1; moved != 0;) {
      moved = 0;
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kGroup; ++lane) {
        const Node node = nodes[places[lane]];
        const float value = columns.data[node.column * columns.stride + first + lane];
        const std::uint32_t next = node.next + static_cast<std::uint32_t>(value > node.threshold);
        moved |= next ^ places[lane];
        places[lane] = next;
      }
    }
    for (std::size_t lane = 0; lane < kGroup; ++lane)
      leaves[first + lane] = nodes[places[lane]].leaf();
  }
}

void SumLeaves(View<const float> shares, View<const std::uint32_t> leaves, View<float> sums,
               View<float> roots) {
  for (std::size_t event = 0; event < sums.rows; ++event) {
    for (std::size_t first = 0; first < shares.columns; first += kGroup) {
      Group sum = Group::Zero();
      Group root = Group::Zero();
      for (std::size_t tree = 0; tree < leaves.rows; ++tree) {
        const Group share = GroupAt(shares, leaves[tree][event], first);
        sum += share;
        root += share.sqrt();
      }
      GroupAt(sums, event, first) = sum;
      GroupAt(roots, event, first) = root;
    }
  }
}

std::array<float, kCuts> Purities(View<const float> rows, std::span<const Member> members,
                                  std::size_t step, const Cuts& cuts) {
  // Eigen 3.4 does not compare in vectors, so these are the compiler's own.
  using Lanes [[gnu::vector_size(kGroup * sizeof(float))]] = float;
  constexpr std::size_t kHalves = kCuts / kGroup;
  using Halves = Lanes[kHalves];  // NOLINT(*-avoid-c-arrays): a template drops the attribute.
  Halves thresholds;
  std::memcpy(&thresholds, cuts.thresholds.data(), sizeof thresholds);

  Halves below{};
  Halves below_squares{};
  Halves above_squares{};
  float total = 0;
  for (std::size_t i = 0; i < members.size();) {
    Halves own{};
    float weight = 0;
    for (const std::uint32_t k = members[i].k; i < members.size() && members[i].k == k; i += step) {
      for (std::size_t half = 0; half < kHalves; ++half) {
        Lanes values;
        std::memcpy(&values, &rows[members[i].row][cuts.firsts[half]], sizeof values);
        own[half] += values <= thresholds[half] ? Lanes{} + members[i].weight : Lanes{};
      }
      weight += members[i].weight;
    }
    for (std::size_t half = 0; half < kHalves; ++half) {
      below[half] += own[half];
      below_squares[half] += own[half] * own[half];
      above_squares[half] += (weight - own[half]) * (weight - own[half]);
    }
    total += weight;
  }

  std::array<float, kCuts> purities{};
  for (std::size_t half = 0; half < kHalves; ++half) {
    const Lanes above = total - below[half];
    const Lanes purity =
        below_squares[half] / (below[half] + 1e-20F) + above_squares[half] / (above + 1e-20F);
    const Lanes valid = below[half] * above > 0 ? purity : Lanes{};
    std::memcpy(&purities[half * kGroup], &valid, sizeof valid);
  }
  return purities;
}

}  // namespace efda::kernels
