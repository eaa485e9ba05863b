#include "learn/tuned.h"

#include <array>
#include <cmath>
#include <utility>

#include "learn/milestones.h"

namespace efda {
namespace {

constexpr std::size_t kTrialRows = 256;
constexpr double kWorstLoss = 35;     // Of one row, in nats.
constexpr double kTrialMemory = 0.7;  // What a trial's losses keep of their weight at the next one.

// If the commonest class has over this share, a trial is stratified: it takes so many rows of that
// class and of the rest, however their labels come, and counts only if it gets some of each.
constexpr double kLopsided = 0.875;
constexpr std::array<double, 2> kStratumRows{4096, 64};

// Past this cost of a trial's fits, only the first variant is tried; and past it for one fit,
// trials wait until the rows so far have cost about as much.
constexpr double kTrialFitNs = 50e6;

bool IsCopies(double weight) { return weight >= 2 && weight <= 8 && weight == std::floor(weight); }

class ScaledScorer final : public Scorer {
 public:
  ScaledScorer(std::unique_ptr<Scorer> inner, double factor)
      : inner_(std::move(inner)), factor_(factor) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    Matrix own(scores.rows, scores.columns);
    inner_->AddLogDensities(rows, own.view());
    for (std::size_t row = 0; row < scores.rows; ++row) {
      kernels::AddScaled(factor_, own[row], scores[row]);
    }
  }

  [[nodiscard]] std::optional<Matrix> Compute(Output output, const Rows& rows) const override {
    return inner_->Compute(output, rows);
  }

  void Locate(std::size_t k, std::span<double> numbers) const override {
    inner_->Locate(k, numbers);
  }

  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
    return inner_->Deviate(row, k);
  }

  [[nodiscard]] std::size_t bytes() const override { return HeapBytes(inner_); }

 private:
  std::unique_ptr<Scorer> inner_;
  double factor_;
};

// The learner as it was at a milestone.
struct Trial {
  std::unique_ptr<Tunable> learner;
  Matrix weights;                                // Classes x 1.
  std::vector<std::unique_ptr<Scorer>> scorers;  // Fitted when first needed.

  // If it is stratified: a row for each stratum, with its losses, their weight and their count.
  Matrix strata;

  [[nodiscard]] std::size_t StratumOf(std::size_t k) const {
    return std::cmp_equal(std::ranges::max_element(weights.values()) - weights.values().begin(), k)
               ? 0
               : 1;
  }
  [[nodiscard]] double commonest_share() const {
    return std::ranges::max(weights.values()) / kernels::AbsoluteSum(weights.values());
  }
  [[nodiscard]] bool Wants(std::size_t stratum) const {
    return strata[stratum].back() < kStratumRows.at(stratum);
  }
};

class TunedLearner final : public Learner {
 public:
  TunedLearner(std::unique_ptr<Tunable> learner, std::vector<double> factors)
      : learner_(std::move(learner)),
        factors_(std::move(factors)),
        losses_(learner_->variants(), factors_.size()) {}

  [[nodiscard]] Traits traits() const override {
    Traits traits = learner_->traits();
    traits.exact = false;
    return traits;
  }

  [[nodiscard]] Cost CostAt(const Shape& shape) const override {
    Cost cost = learner_->CostAt(shape);
    cost.bytes *= 2;
    return cost;
  }

  // A trial ends when a feature arrives that its learner has not seen.
  void Grow(const Schema& schema, std::size_t classes) override {
    const Shape before = std::exchange(shape_, schema.shape());
    if (shape_.numbers != before.numbers) trial_ = {};
    weights_.Grow(classes, 1);
    learner_->Grow(schema, classes);
    if (trial_.learner) trial_.learner->Grow(schema, trial_.weights.rows());
  }

  // What is learned depends on the order here, so a small whole weight is spelt out as copies.
  void Learn(const Rows& rows, Labels labels) override {
    if (std::ranges::none_of(labels.weights, IsCopies)) return LearnInOrder(rows, labels);

    for (std::size_t row = 0; row < rows.size(); ++row) {
      Labels own = labels.Rows(row, 1);
      const int copies = IsCopies(own.weight(0)) ? static_cast<int>(own.weight(0)) : 1;
      if (copies > 1) own.weights = {};
      for (int copy = 0; copy < copies; ++copy) LearnInOrder(rows.Slice(row, 1), own);
    }
  }

  // The trials' losses stay as they are.
  Cancellation Unlearn(const Rows& rows, Labels labels) override {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (labels.classes[row] < 0) continue;
      double& weight = weights_[static_cast<std::size_t>(labels.classes[row])][0];
      weight = std::max(weight - labels.weight(row), kLeastWeight);
    }
    return learner_->Unlearn(rows, labels);
  }

  void Scale(double factor) override {
    learner_->Scale(factor);
    ScaleWeights(factor, weights_.values());
  }

  void Regroup(const Places& classes) override {
    trial_ = {};
    learner_->Regroup(classes);
    weights_ = RegroupRows(weights_, classes);
  }

  void Merge(const Learner& other, const Alignment& alignment) override {
    const auto* same = dynamic_cast<const TunedLearner*>(&other);
    if (same == nullptr) return;

    trial_ = {};
    learner_->Merge(*same->learner_, alignment);
    AddAt(same->weights_, alignment.classes, {0}, weights_.view());
    kernels::AddScaled(1, same->losses_.values(), losses_.values());
    rows_ = std::min(rows_ + same->rows_, kMostRows);
  }

  std::unique_ptr<Scorer> Fit(Effort effort) override {
    const std::size_t variant = BestVariant();
    learner_->Select(variant);
    std::unique_ptr<Scorer> scorer = learner_->Fit(effort);
    if (!scorer || factors_.size() == 1) return scorer;
    return std::make_unique<ScaledScorer>(std::move(scorer), Factor(variant));
  }

  void AddMarginals(Marginals& marginals) const override {
    learner_->Select(BestVariant());
    learner_->AddMarginals(marginals);
  }

  void Describe(const Schema& schema, std::span<const double> log_priors,
                Tables& tables) const override {
    const std::size_t variant = BestVariant();
    learner_->Select(variant);
    learner_->Describe(schema, log_priors, tables);
    tables.push_back(ValueTable("calibration", {"log_odds_factor"}, {Factor(variant)}));
  }

  void Save(Arrays& arrays) const override {
    learner_->Save(arrays);
    arrays.PutCounts("tuning/counts", {rows_, trial_end_, trial_.weights.rows()});
    arrays.Put("tuning/weights", weights_);
    arrays.Put("tuning/run", run_);
    arrays.Put("tuning/losses", losses_);
    if (!trial_.learner) return;

    Arrays of_trial;
    trial_.learner->Save(of_trial);
    of_trial.Put("tuning/weights", trial_.weights);
    if (trial_.strata.rows() > 0) of_trial.Put("tuning/strata", trial_.strata);
    arrays.PutAll("trial/", std::move(of_trial));
  }

  void Load(const Schema& schema, std::size_t classes, Arrays& arrays) override {
    const Indices counts = arrays.TakeCounts("tuning/counts", {kMostRows, kMostRows, classes});
    rows_ = counts[0];
    trial_end_ = counts[1];
    if (counts[2] > 0) {
      Arrays of_trial = arrays.TakeAll("trial/");
      trial_ = {learner_->Clone(), of_trial.TakeNonNegative("tuning/weights", counts[2], 1)};
      if (of_trial.Has("tuning/strata")) {
        trial_.strata = of_trial.TakeNonNegative("tuning/strata", 2, losses_.values().size() + 2);
      }
      trial_.learner->Load(schema, counts[2], of_trial);
    }

    shape_ = schema.shape();
    learner_->Load(schema, classes, arrays);
    weights_ = arrays.TakeNonNegative("tuning/weights", classes, 1);
    run_ = arrays.Take("tuning/run", 1, 2);
    losses_ = arrays.TakeNonNegative("tuning/losses", losses_.rows(), losses_.columns());
  }

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(learner_, factors_, losses_, weights_, run_, trial_.learner, trial_.weights,
                     trial_.scorers, trial_.strata);
  }

 private:
  void LearnInOrder(const Rows& rows, Labels labels) {
    const auto next = [this](std::size_t count) {
      return std::min(NextMilestone(count), count < trial_end_ ? trial_end_ : kMostRows);
    };
    ForEachRun(rows, labels, rows_, next, [this](const Rows& run, Labels run_labels) {
      const std::vector<std::int32_t> fair = CountAndKeepFair(run_labels);
      if (trial_.strata.rows() > 0) {
        JudgeByStratum(run, run_labels);
      } else if (trial_.learner) {
        Judge(run, {fair, run_labels.weights}, losses_.view());
      }
      learner_->Learn(run, run_labels);

      if (rows_ == trial_end_) EndTrial();
      if (IsMilestone(rows_)) StartTrial();
    });
  }

  // The labels, without those in a long run of one class: they would reward any bias towards it.
  std::vector<std::int32_t> CountAndKeepFair(Labels labels) {
    std::vector<std::int32_t> fair(labels.classes.begin(), labels.classes.end());
    for (std::size_t row = 0; row < fair.size(); ++row) {
      if (fair[row] < 0) continue;
      weights_[static_cast<std::size_t>(fair[row])][0] += labels.weight(row);
      if (IsInALongRun(run_[0], weights_.values(), fair[row])) fair[row] = kNone;
    }
    return fair;
  }

  void StartTrial() {
    trial_ = {};
    if (weights_.rows() < 2 || losses_.values().size() == 1) return;
    const Cost cost = CostSoFar();
    if (cost.exact_fit_ns > kTrialFitNs + static_cast<double>(rows_) * cost.event_ns) return;

    trial_ = {learner_->Clone(), weights_};
    trial_end_ = NextMilestone(rows_);
    if (trial_.commonest_share() > kLopsided) {
      trial_.strata = Matrix(2, losses_.values().size() + 2);
      return;
    }
    trial_end_ = std::min(rows_ + kTrialRows, trial_end_);
    for (double& loss : losses_.values()) loss *= kTrialMemory;
  }

  // The strata count at their shares, and for as many rows as the scarcer of them speaks for.
  void EndTrial() {
    const Trial trial = std::exchange(trial_, {});
    if (trial.strata.rows() == 0) return;

    const std::size_t count = losses_.values().size();
    const std::array shares{trial.commonest_share(), 1 - trial.commonest_share()};
    const std::array weights{trial.strata[0][count], trial.strata[1][count]};
    if (std::ranges::min(weights) <= 0 || shares[1] <= 0) return;

    const double rows = std::min(weights[0] / shares[0], weights[1] / shares[1]);
    for (double& loss : losses_.values()) loss *= kTrialMemory;
    for (const std::size_t stratum : {0, 1}) {
      kernels::AddScaled(rows * shares.at(stratum) / weights.at(stratum),
                         trial.strata[stratum].first(count), losses_.values());
    }
  }

  void JudgeByStratum(const Rows& rows, Labels labels) {
    for (const std::size_t stratum : {0, 1}) {
      const std::span<double> sums = trial_.strata[stratum];
      Indices picked;
      Places classes;
      std::vector<double> weights;
      for (std::size_t row = 0; row < rows.size() && trial_.Wants(stratum); ++row) {
        const auto k = static_cast<std::size_t>(labels.classes[row]);  // None is huge.
        if (k >= trial_.weights.rows() || trial_.StratumOf(k) != stratum) continue;
        picked.push_back(row);
        classes.push_back(labels.classes[row]);
        sums[sums.size() - 2] += weights.emplace_back(labels.weight(row));
        ++sums.back();
      }
      if (picked.empty()) continue;
      Judge(PickedRows(rows, picked).rows(), {classes, weights},
            {sums.data(), losses_.rows(), losses_.columns()});
    }
  }

  [[nodiscard]] Cost CostSoFar() const {
    return learner_->CostAt({.numbers = shape_.numbers, .classes = weights_.rows()});
  }

  [[nodiscard]] std::size_t TriedVariants() const {
    const double cost = CostSoFar().exact_fit_ns * static_cast<double>(losses_.rows());
    return cost < kTrialFitNs ? losses_.rows() : 1;
  }

  void Judge(const Rows& rows, Labels labels, View<double> losses) {
    const std::size_t classes = trial_.weights.rows();
    for (std::size_t variant = 0; variant < TriedVariants(); ++variant) {
      if (variant == trial_.scorers.size()) {
        trial_.learner->Select(variant);
        trial_.scorers.push_back(trial_.learner->Fit(Effort::kExact));
      }

      Matrix densities(rows.size(), classes);
      if (trial_.scorers[variant]) trial_.scorers[variant]->AddLogDensities(rows, densities.view());
      MakeFinite(densities.view());
      for (std::size_t factor = 0; factor < factors_.size(); ++factor) {
        losses[variant][factor] += Loss(densities, factors_[factor], labels);
      }
    }
  }

  // Over the rows whose class the trial's learner knows.
  [[nodiscard]] double Loss(const Matrix& densities, double factor, Labels labels) const {
    std::vector<double> log_priors;
    for (const double weight : trial_.weights.values())
      log_priors.push_back(std::log(weight + 0.5));

    double loss = 0;
    std::vector<double> ratios;
    for (std::size_t row = 0; row < densities.rows(); ++row) {
      const auto k = static_cast<std::size_t>(labels.classes[row]);  // None is huge.
      if (k >= densities.columns()) continue;

      ratios = log_priors;
      kernels::AddScaled(factor, densities[row], ratios);
      const double own = ratios[k];
      for (double& ratio : ratios) ratio = std::clamp(ratio - own, -kWorstLoss, kWorstLoss);
      kernels::Exp(ratios);
      loss += labels.weight(row) * std::log(kernels::AbsoluteSum(ratios));
    }
    return loss;
  }

  [[nodiscard]] std::size_t BestVariant() const {
    std::size_t best = 0;
    for (std::size_t variant = 1; variant < TriedVariants(); ++variant) {
      if (std::ranges::min(losses_[variant]) < std::ranges::min(losses_[best])) best = variant;
    }
    return best;
  }

  // The factors' geometric mean, weighted by their likelihoods and by a lognormal prior around 1.
  [[nodiscard]] double Factor(std::size_t variant) const {
    const double least = std::ranges::min(losses_[variant]);
    double total = 0;
    double sum_of_logs = 0;
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      const double log = std::log(factors_[i]);
      const double belief = std::exp(least - losses_[variant][i] - log * log / 2);
      total += belief;
      sum_of_logs += belief * log;
    }
    return std::exp(sum_of_logs / total);
  }

  std::unique_ptr<Tunable> learner_;
  std::vector<double> factors_;
  Matrix losses_;   // Variants x factors.
  Matrix weights_;  // Classes x 1.
  Matrix run_{1, 2};
  Shape shape_;

  std::size_t rows_ = 0;
  std::size_t trial_end_ = 0;
  Trial trial_;
};

}  // namespace

std::unique_ptr<Learner> Tuned(std::unique_ptr<Tunable> learner, Estimator estimator) {
  std::vector<double> factors{1};
  if (estimator == Estimator::kShrunk) {
    factors = {2.4, 1.8, 1.4, 1.18, 1, 0.85, 0.7, 0.55, 0.4, 0.3, 0.2, 0.12, 0.06, 0.02};
  }
  return std::make_unique<TunedLearner>(std::move(learner), std::move(factors));
}

}  // namespace efda
