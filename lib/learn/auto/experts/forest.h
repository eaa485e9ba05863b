// Extremely randomised trees (Geurts, Ernst and Wehenkel): each cut is the best of a few random
// ones, for features that interact. Further events are counted in the leaves, and change no cut.
#pragma once

#include <vector>

#include "learn/auto/expert.h"

namespace efda {

class Forest final : public Expert {
 public:
  // The first is the mean of the leaves' shares. The second is the mean of their roots, squared,
  // which is surer where the trees agree.
  static constexpr std::size_t kOutputs = 2;

  // For one event or more, in 1 to 1,024 columns. An event of no class is left out.
  Forest(ConstBlock columns, std::span<const std::int32_t> labels, std::span<const float> weights,
         std::size_t trees);

  void Add(const Inputs& inputs, Labels labels, std::size_t classes) override;
  void Score(const Inputs& inputs, std::span<const float> log_priors, Block scores) const override;

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(nodes_, roots_, shares_, totals_);
  }

 private:
  class Grower;

  // Trees x events.
  [[nodiscard]] Grid<std::uint32_t> LeavesOf(ConstBlock columns) const;

  std::vector<kernels::Node> nodes_;
  std::vector<std::uint32_t> roots_;
  Grid<float> shares_;         // Leaves x classes, with some to spare.
  std::vector<float> totals_;  // The weight of each leaf.
};

}  // namespace efda
