#include "learn/predictor.h"

#include "numeric/kernels.h"

namespace efda {

void Predictor::PosteriorsInFloat64(const Rows& rows, View<float> probabilities) const {
  thread_local Matrix scratch;
  const View<double> scores = scratch.Reuse(rows.size(), classes());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::ranges::copy(log_priors_, scores[row].begin());
  }

  for (const std::unique_ptr<Scorer>& scorer : scorers_) scorer->AddLogDensities(rows, scores);
  kernels::Softmax(scores, probabilities);
}

void Predictor::Posteriors(const Rows& rows, View<float> probabilities) const {
  const std::optional<Indices> left =
      scorers_.size() == 1 ? scorers_[0]->TryPosteriors(rows, log_priors_, probabilities)
                           : std::nullopt;
  if (!left) return PosteriorsInFloat64(rows, probabilities);
  if (left->empty()) return;

  Grid<float> redone(left->size(), classes());
  PosteriorsInFloat64(
      {PickRows(rows.numbers, *left), PickRows(rows.levels, *left), rows.may_have_gaps},
      redone.view());
  for (std::size_t i = 0; i < left->size(); ++i) {
    std::ranges::copy(redone[i], probabilities[(*left)[i]].begin());
  }
}

}  // namespace efda
