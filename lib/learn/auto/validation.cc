#include "learn/auto/validation.h"

#include <cmath>
#include <numeric>

#include <absl/container/flat_hash_map.h>

#include "learn/auto/random.h"
#include "learn/auto/sample.h"

namespace efda {
namespace {

// Each class is cut into stretches of consecutive events, which go to the folds in turn. So events
// that resemble their neighbours in time do not vouch for each other. A run of one class is only
// cut if it is the only one.
constexpr std::size_t kFewestFolds = 3;
constexpr std::size_t kFoldsWhileYoung = 5;
constexpr std::size_t kFewestInFold = 8;
constexpr std::size_t kStretchesInFold = 3;

// Classes with so many runs share their stretches. If one were held out where another stays, a
// feature that moves with time would always point to the wrong one.
constexpr std::size_t kManyRuns = 200;

// Repeated rows have weights of their own once so many are held out, and so have incomplete ones.
constexpr double kFewestRepeated = 16;
constexpr double kFewestToSplit = 128;

// From so many events on, an expert must earn its time: one nat, and for each microsecond that it
// takes, this share of the log loss.
constexpr double kMatureEvents = 1024;
constexpr double kPricePerMicrosecond = 0.004;

// Held-out events times classes. Very many classes get four times as much.
constexpr std::size_t kLogits = 262'144;

double TotalOf(const Outcomes& outcomes) {
  return std::reduce(outcomes.weights.begin(), outcomes.weights.end(), 0.0);
}

class Validation {
 public:
  Validation(const Scope& scope, const Examples& examples, const Labelled& all, Baseline& baseline,
             double events)
      : size_(SizeOf(scope.schema, all)),
        classes_(static_cast<std::size_t>(size_.classes)),
        examples_(examples),
        all_(all),
        is_mature_(events >= kMatureEvents) {
    for (const ExpertKind& kind : ExpertKinds()) costs_.push_back(Allot(kind, size_).event_ns);
    if (!baseline.IsAffordable(scope.shape, events)) costs_[kOfBaseline] = HUGE_VAL;

    // It holds out more as the model grows and refits get rarer. Events of the commonest class do
    // not count towards that beyond as many as there are of the others.
    const std::size_t most =
        std::min(std::max<std::size_t>(kLogits / classes_, 1024), 4 * kLogits / classes_);
    const auto enough =
        std::min(static_cast<std::size_t>(std::clamp(events / 4, 900.0, 8192.0)), most);
    const Indices counts = CountByClass(Iota(examples.size()));
    const std::size_t telling =
        std::min(examples.size(), 2 * (examples.size() - std::ranges::max(counts)) + 1);
    const std::size_t folds =
        std::max(kFewestFolds, is_mature_ ? telling / enough
                                          : std::min(telling / kFewestInFold, kFoldsWhileYoung));
    const std::size_t used = std::min(folds, 7 * enough * folds / (8 * telling) + 1);
    logits_ = {StackerInputs().size() * classes_, std::min(most, examples.size()) + used * kGroup};
    AssignFolds(folds, counts);
    if (originals_ == Iota(examples.size())) costs_[kOfRepeats] = HUGE_VAL;
    for (std::size_t fold = 0; fold < used; ++fold) {
      HoldOut(fold, most / used, baseline);
    }
  }

  [[nodiscard]] Stacking Stack() const;

 private:
  // A weight for each of the stacker's inputs.
  struct Fit {
    std::vector<double> weights;
    double loss = 0;
    std::vector<double> costs;  // Infinite for the experts that it lacks.
  };

  [[nodiscard]] std::size_t ClassOf(std::size_t row) const {
    return static_cast<std::size_t>(all_.labels.classes[row]);
  }
  [[nodiscard]] ConstBlock LogitsOf(std::size_t input) const {
    return logits_.view().Rows(input * classes_, classes_).Left(of_new_.classes.size());
  }

  [[nodiscard]] Indices CountByClass(const Indices& rows) const {
    Indices counts(classes_);
    for (const std::size_t row : rows) ++counts[ClassOf(row)];
    return counts;
  }

  void AssignFolds(std::size_t folds, const Indices& counts);
  void HoldOut(std::size_t fold, std::size_t most, Baseline& baseline);
  void Score(const Committee& committee, const FittedKind& lda, std::span<const float> log_priors,
             const Indices& held);

  // Of the experts with a finite cost. `means` are in place of those of the weights' priors.
  [[nodiscard]] Fit FitTo(const Outcomes& outcomes, std::span<const double> costs,
                          std::span<const double> means, const Fit* near = nullptr) const;
  [[nodiscard]] Fit Pruned(const Outcomes& outcomes, std::vector<double> costs,
                           std::span<const double> means) const;
  [[nodiscard]] std::vector<double> ClassLosses(const Stacking& stacking) const;

  Size size_;
  std::size_t classes_;
  const Examples& examples_;
  const Labelled& all_;
  bool is_mature_;
  std::vector<double> costs_;

  Indices folds_;      // Of each row.
  Indices originals_;  // For each row, the first that has its values.
  Indices copies_;     // For each such first row, how many events have them.

  // Of the held-out events, in whole groups for each fold. Each has a weight in one of the two.
  Grid<float> logits_;
  Outcomes of_new_;
  Outcomes of_repeated_;
  std::vector<bool> is_incomplete_;
};

// Half of the sets of equal rows stay together, to show how new rows fare. The others are split, to
// show how repeated ones do.
void Validation::AssignFolds(std::size_t folds, const Indices& counts) {
  const std::span<const Stamp> stamps = examples_.stamps();
  const auto continues = [&](std::size_t row) {
    return row > 0 && stamps[row].position == stamps[row - 1].position;
  };

  const auto starts_run = [this](std::size_t row) {
    return row == 0 || ClassOf(row) != ClassOf(row - 1);
  };

  absl::flat_hash_map<std::uint64_t, std::size_t> firsts(stamps.size());
  Indices runs(classes_);
  copies_.resize(stamps.size());
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    originals_.push_back(firsts.try_emplace(HashOf(all_.rows, row), row).first->second);
    copies_[originals_[row]] += continues(row) && originals_[row] < row ? 0 : 1;
    runs[ClassOf(row)] += starts_run(row) ? 1 : 0;
  }

  Indices ranks(classes_);
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    const std::size_t k = ClassOf(row);
    const bool by_runs = runs[k] >= 2;
    const std::size_t units = by_runs ? runs[k] : counts[k];
    const std::size_t stretches = std::min(units, kStretchesInFold * folds);
    ranks[k] += !by_runs || starts_run(row) ? 1 : 0;
    const std::size_t stretch = runs[k] >= kManyRuns ? row * stretches / stamps.size()
                                                     : (ranks[k] - 1) * stretches / units + k;
    const std::size_t fold = stretch % folds;

    const std::size_t original = originals_[row];
    const bool stays = original < row && 50 * copies_[original] <= stamps.size() &&
                       UniformFor(stamps[original].position, Draw::kFold) < 0.5;
    folds_.push_back(continues(row) ? folds_.back() : stays ? folds_[original] : fold);
  }
}

// No class is held out whole. The copies of a new row count as one event together, and each class
// counts by its share in the training, so that the luck of the draw does not bend the priors.
void Validation::HoldOut(std::size_t fold, std::size_t most, Baseline& baseline) {
  std::vector<bool> is_class_known(classes_);
  std::vector<bool> is_row_known(folds_.size());
  for (std::size_t row = 0; row < folds_.size(); ++row) {
    if (folds_[row] != fold) is_class_known[ClassOf(row)] = is_row_known[originals_[row]] = true;
  }

  Indices held;
  Indices rest;
  for (std::size_t row = 0; row < folds_.size(); ++row) {
    (folds_[row] == fold && is_class_known[ClassOf(row)] ? held : rest).push_back(row);
  }
  if (held.empty() || classes_ < 2) return;

  std::vector<bool> wanted(costs_.size());
  std::transform(costs_.begin(), costs_.end(), wanted.begin(),
                 [](double cost) { return std::isfinite(cost); });
  const Training training(all_, rest, classes_);
  const FittedKind lda =
      wanted[kOfBaseline] ? baseline.FitWithout(size_.schema, examples_.Pick(held)) : FittedKind();

  const Indices counts = CountByClass(held);
  const std::size_t quota = std::min(QuotaFor(counts, most), most);
  Indices seen(classes_);
  std::erase_if(held, [&](std::size_t row) {
    return seen[ClassOf(row)]++ * quota % counts[ClassOf(row)] >= quota;
  });
  const std::size_t count = std::min(held.size(), most);
  for (std::size_t i = 0; i < count; ++i) held[i] = held[i * held.size() / count];
  held.resize(count);
  Score(Committee(size_, training, wanted, /*is_trial=*/true), lda,
        LogShares(training.summary.weights), held);

  std::vector<double> drawn(classes_);
  for (const std::size_t row : held) drawn[ClassOf(row)] += all_.labels.weights[row];
  const std::vector<double>& trained = training.summary.weights;
  const double scale =
      static_cast<double>(folds_.size() - rest.size()) / static_cast<double>(rest.size());

  for (const std::size_t row : held) {
    const std::size_t k = ClassOf(row);
    const bool is_repeated = is_row_known[originals_[row]];
    const double weight = all_.labels.weights[row] * (scale * trained[k] + 1) / (drawn[k] + 1);
    of_new_.Add(all_.labels.classes[row],
                is_repeated ? 0 : weight / static_cast<double>(copies_[originals_[row]]));
    of_repeated_.Add(all_.labels.classes[row], is_repeated ? weight : 0);
    is_incomplete_.push_back(all_.rows.HasGap(row));
  }
  of_new_.Pad();
  of_repeated_.Pad();
  is_incomplete_.resize(of_new_.classes.size());
}

void Validation::Score(const Committee& committee, const FittedKind& lda,
                       std::span<const float> log_priors, const Indices& held) {
  const PickedRows rows(all_.rows, held);
  const Grid<float> columns = PickEvents(all_.columns, Iota(all_.columns.rows), held);
  Grid<float> answer(classes_, columns.columns());
  lda.Score(rows.rows(), log_priors, answer.view());

  for (std::size_t first = 0; first < held.size(); first += kEventsAtOnce) {
    const Rows some = rows.rows().Slice(first, std::min(kEventsAtOnce, held.size() - first));
    const std::size_t width = InWholeGroups(some.size());
    const Logits logits = committee.Score(
        {some, columns.view().Columns(first, width), answer.view().Columns(first, width)},
        log_priors);
    for (std::size_t i = 0; i < logits.blocks.size(); ++i) {
      for (std::size_t k = 0; k < logits.blocks[i].rows; ++k) {
        std::ranges::copy(logits.blocks[i][k],
                          &logits_[i * classes_ + k][of_new_.classes.size() + first]);
      }
    }
  }
}

Validation::Fit Validation::FitTo(const Outcomes& outcomes, std::span<const double> costs,
                                  std::span<const double> means, const Fit* near) const {
  Indices inputs;
  std::vector<double> start;
  std::vector<Stacker::Prior> priors;
  std::vector<ConstBlock> blocks;
  for (std::size_t i = 0; i < StackerInputs().size(); ++i) {
    if (i > 0 && !std::isfinite(costs[StackerInputs()[i].expert])) continue;
    inputs.push_back(i);
    blocks.push_back(LogitsOf(i));
    priors.push_back(StackerInputs()[i].output.prior);
    if (!means.empty()) priors.back().mean = means[i];
    if (near != nullptr) start.push_back(near->weights[i]);
  }

  Stacker stacker(std::move(priors));
  Fit fit{std::vector<double>(StackerInputs().size()),
          stacker.Learn(blocks, outcomes, start),
          {costs.begin(), costs.end()}};
  for (std::size_t place = 0; const std::size_t i : inputs)
    fit.weights[i] = stacker.weights()[place++];
  return fit;
}

// Leaves out the experts that do not earn their time, the dearest first.
Validation::Fit Validation::Pruned(const Outcomes& outcomes, std::vector<double> costs,
                                   std::span<const double> means) const {
  Fit best = FitTo(outcomes, costs, means);

  Indices experts = Iota(is_mature_ ? costs.size() : 0);
  std::ranges::stable_sort(experts, {}, [&](std::size_t expert) { return -costs[expert]; });
  for (const std::size_t expert : experts) {
    const double cost = std::exchange(costs[expert], HUGE_VAL);
    if (!std::isfinite(cost)) continue;

    Fit without = FitTo(outcomes, costs, means, &best);
    if (without.loss - best.loss < 1 + kPricePerMicrosecond * best.loss * cost / 1000) {
      best = std::move(without);
    } else {
      costs[expert] = cost;
    }
  }

  return best;
}

// A class starts with one event at the loss of a guess.
std::vector<double> Validation::ClassLosses(const Stacking& stacking) const {
  std::vector<ConstBlock> blocks;
  for (std::size_t i = 0; i < StackerInputs().size(); ++i) blocks.push_back(LogitsOf(i));

  std::vector<double> losses(classes_, std::log(size_.classes + 1));
  std::vector<double> totals(classes_, 1);
  Grid<float> logs(classes_, of_new_.classes.size());
  for (const Stacking::Context context : {Stacking::kNew, Stacking::kRepeated}) {
    const Outcomes& outcomes = context == Stacking::kNew ? of_new_ : of_repeated_;
    Pool(blocks, stacking.weights[context], logs.view());
    kernels::LogSoftmax(logs.view());
    for (std::size_t event = 0; const std::int32_t k : outcomes.classes) {
      losses[static_cast<std::size_t>(k)] -=
          outcomes.weights[event] * logs[static_cast<std::size_t>(k)][event];
      totals[static_cast<std::size_t>(k)] += outcomes.weights[event++];
    }
  }

  std::ranges::transform(losses, totals, losses.begin(), std::divides());
  return losses;
}

// Where hardly any row is new, or repeated, all share one set of weights. Repeated rows get no
// further experts but their own, which is cheap.
Stacking Validation::Stack() const {
  const bool has_both = std::min(TotalOf(of_new_), TotalOf(of_repeated_)) >= kFewestRepeated;
  Outcomes most = of_new_;
  if (!has_both)
    std::ranges::transform(most.weights, of_repeated_.weights, most.weights.begin(), std::plus());

  Stacking stacking;
  std::vector<double> of_baseline(costs_.size(), HUGE_VAL);
  of_baseline[kOfBaseline] = costs_[kOfBaseline];
  const Fit fit = Pruned(most, costs_, {});
  std::vector<double> of_repeats = fit.costs;
  of_repeats[kOfRepeats] = costs_[kOfRepeats];
  const Fit alone = std::isfinite(costs_[kOfBaseline])
                        ? FitTo(most, of_baseline, stacking.weights[Stacking::kUnfamiliar])
                        : fit;

  for (const Stacking::Context context : {Stacking::kNew, Stacking::kIncomplete}) {
    Outcomes own = most;
    for (std::size_t i = 0; i < own.weights.size(); ++i) {
      if (is_incomplete_[i] != (context == Stacking::kIncomplete)) own.weights[i] = 0;
    }
    const bool differs = std::min(TotalOf(own), TotalOf(most) - TotalOf(own)) >= kFewestToSplit;
    std::ranges::copy(differs ? FitTo(own, fit.costs, fit.weights).weights : fit.weights,
                      stacking.weights[context].begin());
  }
  std::ranges::copy(has_both ? Pruned(of_repeated_, of_repeats, fit.weights).weights : fit.weights,
                    stacking.weights[Stacking::kRepeated].begin());
  std::ranges::copy(alone.weights, stacking.weights[Stacking::kUnfamiliar].begin());
  stacking.losses = ClassLosses(stacking);
  stacking.trust = std::isfinite(costs_[kOfBaseline])
                       ? std::clamp(std::pow(1.5 * (fit.loss + 1) / (alone.loss + 1), 2), 1e-6, 1.0)
                       : 0;
  return stacking;
}

}  // namespace

Size SizeOf(const Schema& schema, const Labelled& all) {
  return {schema, static_cast<double>(all.rows.size()), static_cast<double>(all.columns.rows),
          static_cast<double>(CountOf({all.labels.classes.begin(), all.labels.classes.end()}))};
}

std::vector<float> LogShares(std::span<const double> weights) {
  const double total = kernels::AbsoluteSum(weights) + static_cast<double>(weights.size()) / 2;
  std::vector<float> logs;
  for (const double weight : weights)
    logs.push_back(std::log(static_cast<float>((weight + 0.5) / total)));
  return logs;
}

// The third output is the baseline's, hardly squashed.
Stacking::Stacking() : weights(kContexts, StackerInputs().size()) {
  for (std::size_t context = 0; context < kContexts; ++context)
    weights[context][0] = weights[context][2] = 1;
}

bool Stacking::Uses(std::size_t expert, Context end) const {
  for (std::size_t context = 0; context < end; ++context) {
    for (std::size_t i = 0; i < StackerInputs().size(); ++i) {
      if (StackerInputs()[i].expert == expert && weights[context][i] != 0) return true;
    }
  }
  return false;
}

std::vector<bool> Stacking::Wanted() const {
  std::vector<bool> wanted;
  for (std::size_t expert = 0; expert < ExpertKinds().size(); ++expert) {
    wanted.push_back(Uses(expert, kContexts));
  }
  return wanted;
}

// By name, so that the table of experts can change.
void Stacking::Store(const Archive& archive) {
  for (std::size_t i = 0; const StackerInput& input : StackerInputs()) {
    const std::string name(input.output.name);
    if (!archive.loads() || archive.Has(name)) {
      archive.Scalars(name, weights[kNew][i], weights[kIncomplete][i], weights[kRepeated][i],
                      weights[kUnfamiliar][i]);
    }
    ++i;
  }
  archive.Field("losses", losses);
  archive.Scalars("trust", trust);
  archive.Require(trust >= 0 && trust <= 1);
}

Stacking CrossValidate(const Scope& scope, const Examples& examples, const Labelled& all,
                       Baseline& baseline, double events) {
  return Validation(scope, examples, all, baseline, events).Stack();
}

}  // namespace efda
