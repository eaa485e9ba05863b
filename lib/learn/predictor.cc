#include "learn/predictor.h"

#include "learn/attribution.h"
#include "numeric/kernels.h"

namespace efda {

void AddLogPriors(std::span<const double> log_priors, View<double> densities) {
  for (std::size_t row = 0; row < densities.rows; ++row) {
    std::ranges::transform(densities[row], log_priors, densities[row].begin(), std::plus());
  }
}

void Predictor::LogDensities(const Rows& rows, View<double> densities) const {
  std::fill_n(densities.data, densities.rows * densities.stride, 0.0);
  for (const std::unique_ptr<Scorer>& scorer : scorers_) scorer->AddLogDensities(rows, densities);
  MakeFinite(densities);
}

void Predictor::PosteriorsInFloat64(const Rows& rows, std::span<const double> log_priors,
                                    View<float> probabilities) const {
  Matrix scores(rows.size(), classes());  // Not shared: a scorer may ask predictors of its own.
  LogDensities(rows, scores.view());
  AddLogPriors(log_priors, scores.view());
  kernels::Softmax(scores.view(), probabilities);
}

void Predictor::Posteriors(const Rows& rows, std::span<const double> log_priors,
                           View<float> probabilities) const {
  const std::optional<Indices> left =
      scorers_.size() == 1 ? scorers_[0]->TryPosteriors(rows, log_priors, probabilities)
                           : std::nullopt;
  if (!left) return PosteriorsInFloat64(rows, log_priors, probabilities);
  if (left->empty()) return;

  Grid<float> redone(left->size(), classes());
  PosteriorsInFloat64(PickedRows(rows, *left).rows(), log_priors, redone.view());
  for (std::size_t i = 0; i < left->size(); ++i) {
    std::ranges::copy(redone[i], probabilities[(*left)[i]].begin());
  }
}

void Predictor::Explain(const Rows& row, Contest contest, Evidence& evidence) const {
  for (const std::unique_ptr<Scorer>& scorer : scorers_) {
    if (scorer->Explain(row, contest, evidence)) continue;
    ExplainByPaths(*scorer, classes(), row, contest, evidence);
  }
}

Deviance Predictor::Deviate(const Rows& row, std::size_t k) const {
  Deviance deviance;
  for (const std::unique_ptr<Scorer>& scorer : scorers_) deviance += scorer->Deviate(row, k);
  return deviance;
}

Matrix Predictor::Compute(Output output, const Rows& rows) const {
  for (const std::unique_ptr<Scorer>& scorer : scorers_) {
    if (std::optional<Matrix> values = scorer->Compute(output, rows)) return std::move(*values);
  }
  return {rows.size(), 0};
}

}  // namespace efda
