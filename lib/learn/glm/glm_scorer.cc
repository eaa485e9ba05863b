#include "learn/glm/glm_scorer.h"

#include "numeric/linear_form.h"

namespace efda {
namespace {

class GlmScorer final : public Scorer {
 public:
  GlmScorer(Matrix units, Coefficients coefficients, Response response, double squared_error,
            std::shared_ptr<const Scorer> shape, std::unique_ptr<Scorer> of_tokens)
      : units_(std::move(units)),
        coefficients_(std::move(coefficients)),
        response_(std::move(response)),
        squared_error_(squared_error),
        shape_(std::move(shape)),
        of_tokens_(std::move(of_tokens)) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    const ConstView weights = coefficients_.of_numbers;
    kernels::AddProduct(Standardise(rows.numbers, units_[0], units_[1]),
                        weights.Left(units_.columns()), scores);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t k = 0; k < weights.rows; ++k) scores[row][k] += weights[k].back();
      coefficients_.AddLevels(rows.levels[row], scores[row]);
    }
    if (of_tokens_) of_tokens_->AddLogDensities(rows, scores);
  }

  // Paths have no tokens.
  bool Explain(const Rows& row, Contest contest, Evidence& evidence) const override {
    if (of_tokens_) of_tokens_->Explain(row, contest, evidence);
    return false;
  }

  [[nodiscard]] std::optional<Matrix> Compute(Output output, const Rows& rows) const override {
    if (output != Output::kPrediction || !response_.is_numeric()) return std::nullopt;

    Matrix predictions(rows.size(), 2);
    AddLogDensities(rows, predictions.view().Left(1));
    MakeFinite(predictions.view());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const double mean = predictions[row][0] = response_.Mean(predictions[row][0]);
      predictions[row][1] = response_.Variance(mean, squared_error_);
    }
    return predictions;
  }

  void Locate(std::size_t k, std::span<double> numbers) const override {
    if (shape_) shape_->Locate(k, numbers);
  }

  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
    return shape_ ? shape_->Deviate(row, k) : Deviance();
  }

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(units_, coefficients_, shape_, of_tokens_);
  }

 private:
  Matrix units_;
  Coefficients coefficients_;
  Response response_;
  double squared_error_;
  std::shared_ptr<const Scorer> shape_;
  std::unique_ptr<Scorer> of_tokens_;
};

}  // namespace

std::unique_ptr<Scorer> MakeGlmScorer(Matrix units, Coefficients coefficients, Response response,
                                      double squared_error, std::shared_ptr<const Scorer> shape,
                                      std::unique_ptr<Scorer> of_tokens) {
  return std::make_unique<GlmScorer>(std::move(units), std::move(coefficients), std::move(response),
                                     squared_error, std::move(shape), std::move(of_tokens));
}

}  // namespace efda
