// The classes of the events that had exactly a row's values. For any other row it gives the priors.
#include <cmath>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "learn/auto/examples.h"
#include "learn/auto/expert.h"

namespace efda {
namespace {

// The priors count as so many events.
constexpr float kPriorRepeats = 0.5F;

class Repeats final : public Expert {
 public:
  explicit Repeats(const Training& training) {
    const std::vector<double> weights(training.weights.begin(), training.weights.end());
    Add({training.rows().rows()}, {training.labels, weights}, training.classes());
  }

  void Add(const Inputs& inputs, Labels labels, std::size_t /*classes*/) override {
    for (std::size_t row = 0; row < labels.classes.size(); ++row) {
      if (labels.classes[row] < 0) continue;

      Counts& counts = counts_[HashOf(inputs.rows, row)];
      const auto k = static_cast<std::uint32_t>(labels.classes[row]);
      const auto own = std::ranges::find(counts, k, &Count::k);
      float& weight = (own != counts.end() ? *own : counts.emplace_back(Count{k})).weight;
      weight = std::max(weight + static_cast<float>(labels.weights[row]), 0.0F);
    }
  }

  void Score(const Inputs& inputs, std::span<const float> log_priors, Block scores) const override {
    for (std::size_t k = 0; k < scores.rows; ++k) std::ranges::fill(scores[k], log_priors[k]);

    for (std::size_t row = 0; row < inputs.rows.size(); ++row) {
      const auto found = counts_.find(HashOf(inputs.rows, row));
      if (found == counts_.end()) continue;
      for (const auto [k, weight] : found->second) {
        scores[k][row] = std::log(std::exp(log_priors[k]) + weight / kPriorRepeats);
      }
    }
  }

  [[nodiscard]] std::size_t bytes() const override { return HashMapBytes(counts_); }

 private:
  struct Count {
    std::uint32_t k = 0;
    float weight = 0;
  };
  using Counts = absl::InlinedVector<Count, 2>;

  absl::flat_hash_map<std::uint64_t, Counts> counts_;  // By the hash of the values.
};

}  // namespace

std::unique_ptr<Expert> MakeRepeats(const Material& material) {
  return std::make_unique<Repeats>(material.training);
}

ExpertCost RepeatsCost(const Size& size) { return {30 + size.columns + 10 * size.classes}; }

}  // namespace efda
