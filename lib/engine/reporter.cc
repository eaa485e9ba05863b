#include "engine/reporter.h"

#include <cmath>
#include <numeric>
#include <random>

#include "numeric/kernels.h"

namespace efda {
namespace {

std::uint32_t Draw(std::span<const float> probabilities, std::uint64_t seed, std::uint64_t number) {
  // The standard fixes how a seed sequence mixes, so a draw is the same everywhere.
  std::uint32_t bits = 0;
  std::seed_seq({seed, seed >> 32, number, number >> 32}).generate(&bits, &bits + 1);

  double left =
      (bits + 0.5) / 0x1p32 * std::reduce(probabilities.begin(), probabilities.end(), 0.0);
  std::uint32_t k = 0;
  while (k + 1 < probabilities.size() && (left -= probabilities[k]) >= 0) ++k;
  return k;
}

Grid<std::uint32_t> MostProbable(const Matrix& scores, std::size_t count) {
  Grid<std::uint32_t> top(scores.rows(), std::min(count, scores.columns()));
  std::vector<std::uint32_t> all(scores.columns());
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t row = 0; row < top.rows(); ++row) {
    const auto rank = [own = scores[row]](std::uint32_t k) { return std::pair(-own[k], k); };
    std::ranges::partial_sort_copy(all, top[row], {}, rank, rank);
  }
  return top;
}

Matrix LogPosteriors(Matrix scores) {
  for (std::size_t row = 0; row < scores.rows() && scores.columns() > 0; ++row) {
    const double top = std::ranges::max(scores[row]);
    double total = 0;
    for (const double score : scores[row]) total += std::exp(score - top);
    for (double& score : scores[row]) score = score - top - std::log(total);
  }
  return scores;
}

}  // namespace

Reporter::Reporter(const Policy& policy, const Schema& schema, const Predictor& predictor)
    : log_priors_(policy.Priors(schema.classes(), predictor.priors())) {
  for (double& prior : log_priors_) prior = std::log(prior);

  for (const Policy::Cost& entry : policy.costs) {
    const auto truth =
        static_cast<std::size_t>(schema.classes().Find(entry.truth));  // None is huge.
    const auto decided = static_cast<std::size_t>(schema.classes().Find(entry.decided));
    if (std::max(truth, decided) >= predictor.classes()) continue;
    surcharges_.push_back({truth, decided, entry.cost - (truth == decided ? 0 : 1)});
  }
}

// The decision of least expected cost, among the classes whose prior is above 0.
std::uint32_t Reporter::Cheapest(std::span<const float> probabilities) const {
  std::vector<double> costs(probabilities.size());
  for (std::size_t k = 0; k < costs.size(); ++k) {
    costs[k] = std::isinf(log_priors_[k]) ? HUGE_VAL : -probabilities[k];
  }
  for (const auto& [truth, decided, amount] : surcharges_) {
    costs[decided] += amount * probabilities[truth];
  }
  return static_cast<std::uint32_t>(std::ranges::min_element(costs) - costs.begin());
}

void Reporter::Report(const Policy& policy, const Predictor& predictor, const Rows& rows,
                      Scored scored, std::uint64_t& draws, const Sink& sink) const {
  Matrix scores(rows.size(), predictor.classes());
  predictor.Scores(rows, log_priors_, scores.view());

  std::vector<Extra> extras;
  if (policy.scores) extras.push_back({"scores", Extra::Columns::kClasses, scores});
  if (policy.log_posteriors) {
    extras.push_back({"log_posteriors", Extra::Columns::kClasses, LogPosteriors(scores)});
  }
  if (policy.coordinates) {
    extras.push_back(
        {"coordinates", Extra::Columns::kAxes, predictor.Compute(Output::kCoordinates, rows)});
  }
  const Grid<std::uint32_t> top = MostProbable(scores, policy.top.value_or(0));

  Grid<float> probabilities(rows.size(), predictor.classes());
  kernels::Softmax(scores.view(), probabilities.view());

  std::vector<std::uint32_t> decisions;
  for (std::size_t row = 0; row < rows.size() && predictor.classes() > 1; ++row) {
    if (policy.decision == Policy::Decision::kCost)
      decisions.push_back(Cheapest(probabilities[row]));
    if (policy.decision == Policy::Decision::kDraw) {
      decisions.push_back(Draw(probabilities[row], policy.seed, draws++));
    }
  }

  scored.probabilities = probabilities;
  scored.decisions = decisions;
  scored.top = top;
  scored.extras = extras;
  sink(scored);
}

}  // namespace efda
