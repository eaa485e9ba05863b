// Other kinds of model as experts, on the features as they came.
#include "family/catalogue.h"
#include "learn/auto/baseline.h"
#include "learn/auto/expert.h"

namespace efda {
namespace {

// The baseline's answer twice, so that one can go hardly squashed, for where lda is right.
class OfBaseline final : public Expert {
 public:
  void Score(const Inputs& inputs, std::span<const float> /*log_priors*/,
             Block scores) const override {
    for (std::size_t row = 0; row < scores.rows; ++row) {
      std::ranges::copy(inputs.lda[row % inputs.lda.rows], scores[row].begin());
    }
  }

  [[nodiscard]] std::size_t bytes() const override { return 0; }
};

// Each number has its declared family, or one chosen from the sample.
class Families final : public Expert {
 public:
  explicit Families(const Material& material) {
    const Training& training = material.training;
    const std::vector<double> weights(training.weights.begin(), training.weights.end());
    Classifier statistics = MakeClassifier("efda", material.schema);
    statistics.Learn(material.schema, {training.rows().rows(), {training.labels, weights}});
    fit_ = FittedKind(material.schema, statistics);
  }

  void Score(const Inputs& inputs, std::span<const float> log_priors, Block scores) const override {
    fit_.Score(inputs.rows, log_priors, scores);
  }

  [[nodiscard]] std::size_t bytes() const override { return HeapBytes(fit_); }

 private:
  FittedKind fit_;
};

}  // namespace

std::unique_ptr<Expert> MakeOfBaseline(const Material& /*material*/) {
  return std::make_unique<OfBaseline>();
}

ExpertCost BaselineCost(const Size& size) { return {10 * size.classes}; }

std::unique_ptr<Expert> MakeFamilies(const Material& material) {
  return std::make_unique<Families>(material);
}

// To choose families takes long and seldom tells more than the standard columns do, so without a
// declared one it waits for a large sample.
ExpertCost FamiliesCost(const Size& size) {
  const std::size_t numbers = size.schema.shape().numbers;
  const bool has_declared = size.schema.NumbersOfType(kChosenType).size() < numbers;
  if (!has_declared && (numbers == 0 || size.rows < 8192)) return {};

  const auto d = static_cast<double>(numbers);
  return {100 + d * (10 + 0.1 * size.classes),
          d * (20 * size.rows + (has_declared ? 300 : 30'000) * size.classes)};
}

}  // namespace efda
