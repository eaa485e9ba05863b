#include "engine/reporter.h"

#include <cmath>
#include <numeric>
#include <random>

#include "engine/explainer.h"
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

std::vector<Extra> OfScores(const Policy& policy, const Predictor& predictor, const Rows& rows,
                            const Matrix& scores) {
  std::vector<Extra> extras;
  if (policy.scores) extras.push_back({.name = "scores", .values = scores, .by_class = true});
  if (policy.log_posteriors) {
    extras.push_back({.name = "log_posteriors", .values = LogPosteriors(scores), .by_class = true});
  }
  if (policy.coordinates) {
    Extra& extra =
        extras.emplace_back(Extra{"coordinates", predictor.Compute(Output::kCoordinates, rows)});
    extra.columns = AxisNames(extra.values.columns());
  }
  return extras;
}

// Decides on the flagged class for its share of the events, and on the most probable other one for
// the rest. A query goes by the stream's threshold, and without one by the most probable class.
class Flag {
 public:
  Flag(const Subject& subject, const Policy& policy, bool is_served)
      : flagger_(is_served ? &subject.monitor.flagger : nullptr),
        flagged_(static_cast<std::size_t>(subject.schema.classes().Find(policy.flagged))),
        share_(policy.flagged_share) {
    if (!is_served && policy.flagged == subject.policy.flagged) {
      threshold_ = subject.monitor.flagger.Threshold(share_);
    }
  }

  [[nodiscard]] std::size_t Decide(std::span<const float> probabilities) const {
    if (flagged_ >= probabilities.size() || (flagger_ == nullptr && std::isinf(threshold_))) {
      return Prediction(probabilities).value_or(0);
    }

    const float own = probabilities[flagged_];
    if (flagger_ != nullptr ? flagger_->Take(own, share_) : own >= threshold_) return flagged_;
    std::size_t best = flagged_ == 0 ? 1 : 0;
    for (std::size_t k = best; k < probabilities.size(); ++k) {
      if (k != flagged_ && probabilities[k] > probabilities[best]) best = k;
    }
    return best;
  }

 private:
  Flagger* flagger_;
  std::size_t flagged_;  // None is huge.
  double share_;
  double threshold_ = HUGE_VAL;
};

}  // namespace

Reporter::Reporter(const Subject& subject, const Policy& policy, const Predictor& predictor)
    : log_priors_(policy.Priors(subject.schema.classes(), predictor.priors())) {
  const Schema& schema = subject.schema;
  if (policy.recalibrates) recalibrator_ = subject.monitor.recalibrator;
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

// Labels come at the learned priors, so it mends those posteriors, and other priors apply after it.
// `scores` come as log densities.
Grid<float> Reporter::Recalibrate(const Predictor& predictor, Matrix& scores) const {
  std::vector<double> learned = predictor.priors();
  kernels::Log(learned);
  Grid<float> uncalibrated(scores.rows(), scores.columns());
  AddLogPriors(learned, scores.view());
  kernels::Softmax(scores.view(), uncalibrated.view());

  for (std::size_t row = 0; row < scores.rows(); ++row) {
    recalibrator_.value().Scores(uncalibrated[row], scores[row]);
    kernels::AddScaled(-1, learned, scores[row]);
    kernels::AddScaled(1, log_priors_, scores[row]);
  }
  return uncalibrated;
}

void Reporter::Report(const Subject& subject, const Policy& policy, const Predictor& predictor,
                      const Rows& rows, Matrix densities, Scored scored, Turn turn,
                      const Sink& sink) const {
  Matrix scores = std::move(densities);
  const Grid<float> uncalibrated = recalibrator_ ? Recalibrate(predictor, scores) : Grid<float>();
  if (!recalibrator_) AddLogPriors(log_priors_, scores.view());

  const Explainer explainer(subject, predictor, rows, scores);
  const Extra novelty =
      policy.novelty || policy.abstain_novelty > 0 ? explainer.Novelty() : Extra();
  std::vector<Extra> extras = OfScores(policy, predictor, rows, scores);
  if (policy.novelty) extras.push_back(novelty);
  std::vector<std::vector<Term>> terms;
  if (policy.explanation) terms = explainer.Explain(policy, log_priors_, extras);
  const Grid<std::uint32_t> top = MostProbable(scores, policy.top.value_or(0));

  Grid<float> probabilities(rows.size(), predictor.classes());
  kernels::Softmax(scores.view(), probabilities.view());

  std::optional<Flag> flag;
  if (policy.decision == Policy::Decision::kFlag) flag.emplace(subject, policy, turn.is_served);

  std::vector<std::uint32_t> decisions;
  const bool decides = policy.decision != Policy::Decision::kHighest || policy.may_abstain();
  for (std::size_t row = 0; decides && row < rows.size() && predictor.classes() > 1; ++row) {
    const std::span<const float> own = probabilities[row];
    std::size_t k = Prediction(own).value_or(0);
    const bool abstains =
        own[k] < policy.abstain_below ||
        (policy.abstain_novelty > 0 && novelty.values[row][0] < policy.abstain_novelty);
    if (policy.decision == Policy::Decision::kCost) k = Cheapest(own);
    if (policy.decision == Policy::Decision::kDraw) k = Draw(own, policy.seed, turn.draws++);
    if (flag) k = flag->Decide(own);
    decisions.push_back(static_cast<std::uint32_t>(abstains ? own.size() : k));
  }

  scored.probabilities = probabilities;
  scored.uncalibrated = uncalibrated;
  scored.decisions = decisions;
  scored.top = top;
  scored.extras = extras;
  scored.terms = terms;
  sink(scored);
}

}  // namespace efda
