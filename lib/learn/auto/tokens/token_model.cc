#include "learn/auto/tokens/token_model.h"

#include <utility>

#include "numeric/kernels.h"

namespace efda {
namespace {

using Access = RegressionTable::Access;

constexpr std::size_t kInputs = TokenStacker::kInputs;
constexpr float kLowestLog = -30;
constexpr float kTokenKnee = 6;

// A class is young below so many events, if it has less than this part of an equal share.
constexpr double kYoungEvents = 48;
constexpr double kYoungTokenShare = 0.1;

constexpr double kLightest = 1e-30;

// The sample is learned anew once so much of it has changed: soonest if an answer is waited for.
constexpr double kChangeForAnAnswer = 1.0 / 64;
constexpr double kChangeOnceMixed = 1.0 / 8;
constexpr double kChangeInARun = 0.5;
constexpr std::size_t kLongestRun = 256;

// So many rows ahead, the table is asked for their tokens.
constexpr std::size_t kLookAhead = 4;

// Each row's most probable class.
Indices LeadersOf(ConstView densities, std::span<const float> log_priors) {
  Indices leaders(densities.rows);
  for (std::size_t row = 0; std::size_t& leader : leaders) {
    const auto score = [&, own = densities[row++]](std::size_t k) {
      return own[k] + log_priors[k];
    };
    for (std::size_t k = 1; k < densities.columns; ++k)
      leader = score(k) > score(leader) ? k : leader;
  }
  return leaders;
}

}  // namespace

// The stacker's inputs for some events: a row for each input and class.
class TokenModel::Inputs {
 public:
  Inputs(std::size_t classes, std::size_t events)
      : classes_(classes), values_(kInputs * classes, InWholeGroups(events)) {}

  [[nodiscard]] ConstBlock all() const { return values_; }
  Block operator[](std::size_t input) { return values_.view().Rows(input * classes_, classes_); }
  Block of_experts() { return values_.view().Rows(classes_, (kInputs - 1) * classes_); }

  // What naive Bayes on terms said, before it was squashed.
  [[nodiscard]] ConstBlock counts() const { return counts_; }

  // Each event's highest is 0.
  void SetStandard(std::size_t event, std::span<const double> densities) {
    const double top = std::ranges::max(densities);
    for (std::size_t k = 0; k < densities.size(); ++k) {
      values_[k][event] = std::max(static_cast<float>(densities[k] - top), kLowestLog);
    }
  }

  // From the experts' log densities to their logits.
  void Squash(std::span<const float> log_shares) {
    counts_ = Grid<float>(classes_, values_.columns());
    kernels::AddScaled(1, (*this)[1 + TokenExperts::kRegressions + kTerms], counts_.view());

    for (std::size_t input = 1; input < kInputs; ++input) {
      const Block scores = (*this)[input];
      for (std::size_t k = 0; k < classes_; ++k) {
        for (float& score : scores[k]) score += log_shares[k];
      }
      ToLogits(log_shares, kTokenKnee, scores);
    }
  }

  // `densities` come as the standard columns'.
  void Pool(const TokenStacker& stacker, View<double> densities) {
    const std::span<const double> weights = stacker.weights();
    Grid<float> pooled(classes_, values_.columns());
    for (std::size_t input = 1; input < kInputs; ++input) {
      kernels::AddScaled(static_cast<float>(weights[input]), (*this)[input], pooled.view());
    }
    for (std::size_t event = 0; event < densities.rows; ++event) {
      for (std::size_t k = 0; k < classes_; ++k)
        densities[event][k] =
            weights[0] * densities[event][k] + pooled[k][event] + stacker.intercept(k);
    }
  }

 private:
  std::size_t classes_;
  Grid<float> values_;
  Grid<float> counts_;
};

// Until the next refresh, a new class is as rare as the rarest.
void TokenModel::Grow(std::size_t count) {
  if (count <= classes()) return;
  weights_.resize(count);
  log_shares_.resize(count, log_shares_.empty() ? 0 : std::ranges::min(log_shares_));
  experts_.Grow(count);
  recent_.Grow(count);
}

void TokenModel::Refresh(std::span<const double> priors, double events, const Standard& standard) {
  priors_.assign(priors.begin(), priors.end());
  events_ = events;
  Grow(priors.size());
  Reweigh();
  Relearn(sample_.is_mixed_again() ? kChangeOnceMixed : kChangeInARun, standard);
}

void TokenModel::Reweigh() {
  std::vector<double> weights = weights_;
  kernels::AddScaled(std::min(kernels::AbsoluteSum(weights), 1.0) + kLeastWeight, priors_, weights);

  const double total = kernels::AbsoluteSum(weights);
  for (std::size_t k = 0; k < classes(); ++k) {
    log_shares_[k] = std::max(static_cast<float>(std::log(weights[k] / total)), kLowestLog);
  }
  experts_.Refresh();
  if (stacker_.Refresh(weights)) experts_.Unsettle();
}

Tile TokenModel::WithNumbers(Tile tile, const Standard& standard) {
  const EnsembleFit* const fit = standard.numbers > 0 ? standard.fit() : nullptr;
  if (fit != nullptr) tile.rows = numbers_.AddTo(tile.rows, *fit);
  return tile;
}

void TokenModel::Relearn(std::span<const TokenSample::Example* const> run, const Standard& standard,
                         bool reweighs) {
  Matrix numbers(run.size(), std::max(standard.numbers, sample_.width()), NAN);
  std::vector<Tokens> tokens;
  for (const TokenSample::Example* example : run) {
    std::ranges::copy(example->numbers, numbers[tokens.size()].begin());
    tokens.push_back(sample_.TokensOf(*example));
  }
  const Rows rows =
      WithNumbers({{.numbers = numbers, .may_have_gaps = true, .tokens = tokens}}, standard).rows;

  Inputs inputs(classes(), run.size());
  std::vector<double> wanted;
  for (std::size_t i = 0; i < run.size(); ++i) {
    const double weight = std::max(run[i]->weight * Age(run[i]->stamp), kLightest);
    experts_.Score(rows.tokens[i], Access::kChange);
    experts_.Write(inputs.of_experts(), i);
    experts_.Learn(log_shares_, run[i]->k, weight);
    wanted.push_back(reweighs ? stacker_.Wants(run[i]->stamp.position, run[i]->k, weight) : 0);
  }

  inputs.Squash(log_shares_);
  for (std::size_t i = 0; i < run.size(); ++i) {
    if (wanted[i] > 0) stacker_.Add(run[i]->stamp.position, run[i]->k, wanted[i], inputs.all(), i);
  }
}

// The standard columns have learned these events, so a new weight for them is a guess.
void TokenModel::Relearn(double changed, const Standard& standard) {
  if (!sample_.IsDue(weights_, changed)) return;

  experts_ = {};
  experts_.Grow(classes());
  const bool reweighs = !stacker_.IsInformed(sample_.size());
  if (reweighs) stacker_ = TokenStacker(stacker_.outset());

  const std::vector<const TokenSample::Example*> examples = sample_.Shuffle();
  for (std::size_t first = 0, count = 0; first < examples.size(); first += count) {
    count = std::min({first / 32 + 1, kLongestRun, examples.size() - first});
    experts_.Refresh();
    if (reweighs) stacker_.RefreshWithoutStandard(weights_);
    Relearn(std::span(examples).subspan(first, count), standard, reweighs);
  }
  experts_.Refresh();
  if (reweighs) stacker_.AdmitStandard(weights_);
}

// Returns the weight that is left of an event of that age.
double TokenModel::Age(const Stamp& stamp) {
  if (!half_life_.forgets()) return 1;
  const double moment = half_life_.Of(stamp);
  if (moment <= latest_) return half_life_.Decay(moment, latest_);

  const double share = half_life_.Decay(std::exchange(latest_, moment), moment);
  experts_.Forget(share);
  stacker_.Forget(share);
  ScaleSums(share, weights_);
  return 1;
}

double TokenModel::ScoreAndLearn(const Tile& tile, std::size_t row, Block scores, Block of_recent) {
  const Tokens tokens = tile.rows.TokensOf(row);
  const auto k = static_cast<std::size_t>(tile.labels.classes[row]);
  const double position = tile.stamps[row].position;
  const double weight = std::max(tile.labels.weight(row) * Age(tile.stamps[row]), kLightest);
  experts_.Score(tokens, Access::kChange);
  experts_.Write(scores, row);

  if (!tile.corrects) {
    offsets_.resize(classes());
    std::ranges::transform(experts_.narrow(), log_shares_, offsets_.begin(), std::plus());
    recent_.Score(tokens, Access::kChange, of_recent, row);
    recent_.Learn(offsets_, k, weight);
  }

  weights_[k] += weight;
  const std::span<const double> numbers = tile.rows.numbers[row];
  const TokenSample::Order order =
      sample_.Add({tile.stamps[row], k, tile.labels.weight(row)},
                  numbers.first(numbers.size() > NumberTokens::kMostNumbers ? 0 : numbers.size()),
                  NumberTokens::Own(tokens), weights_);
  if (order == TokenSample::Order::kSorted) {
    experts_.Count(k, weight);
  } else {
    experts_.Learn(log_shares_, k, weight);
  }

  // What the experts said of these events was not said blind.
  const bool is_soft = tile.Continues(row) || tile.Continues(row + 1);
  if (order != TokenSample::Order::kMixed || tile.corrects || is_soft) return 0;
  return stacker_.Wants(position, k, weight);
}

// A regression needs many events to find a rare class, and the weights say nothing of a class that
// they have hardly seen. So where naive Bayes prefers such a class to the leader, it gets those
// odds.
void TokenModel::RaiseYoungClasses(ConstBlock counts, View<double> densities) const {
  Indices leaders;
  for (std::size_t k = 0; k < classes(); ++k) {
    const double share = std::exp(log_shares_[k]);
    const double trust = 1 - share * events_ / kYoungEvents;
    if (trust <= 0 || share * static_cast<double>(classes()) > kYoungTokenShare) continue;

    if (leaders.empty()) leaders = LeadersOf(densities, log_shares_);
    for (std::size_t row = 0; row < densities.rows; ++row) {
      const std::size_t leader = leaders[row];

      const double odds = kTermWeight * (counts[k][row] - counts[leader][row]);
      if (odds + log_shares_[k] < log_shares_[leader]) continue;
      densities[row][k] += trust * std::max(densities[row][leader] + odds - densities[row][k], 0.0);
    }
  }
}

// Gives the stacker the rows that it wants. `known` are all rows' standard densities, or none.
void TokenModel::Record(const Tile& tile, std::span<const double> wanted, const Standard& standard,
                        ConstView known, Inputs& inputs) {
  Indices chosen;
  for (std::size_t row = 0; row < wanted.size(); ++row) {
    if (wanted[row] > 0) chosen.push_back(row);
  }
  if (chosen.empty()) return;

  Matrix densities = known.rows > 0 ? PickRows(known, chosen) : Matrix(chosen.size(), classes());
  if (known.rows == 0 && !is_standard_asleep())
    standard.log_densities(PickedRows(tile.rows, chosen).rows(), densities.view());
  for (std::size_t i = 0; const std::size_t row : chosen) {
    inputs.SetStandard(row, densities[i++]);
    stacker_.Add(tile.stamps[row].position, static_cast<std::size_t>(tile.labels.classes[row]),
                 wanted[row], inputs.all(), row);
  }
}

void TokenModel::Serve(const Tile& served, const Standard& standard, View<double> densities,
                       Block of_recent) {
  if (served.labels.classes[0] == kNone) Relearn(kChangeForAnAnswer, standard);
  const Tile run = WithNumbers(served, standard);

  const std::size_t events = run.rows.size();
  Inputs inputs(classes(), events);
  std::vector<double> wanted(events);
  for (std::size_t row = 0; row < events; ++row) {
    if (row + kLookAhead < events) experts_.Prefetch(run.rows.TokensOf(row + kLookAhead));

    // A new class ends its run.
    const std::int32_t k = run.labels.classes[row];
    if (k >= 0 && std::cmp_less(k, classes()) && !run.may_be_soft) {
      wanted[row] = ScoreAndLearn(run, row, inputs.of_experts(), of_recent);
      learned_ahead_ = row + 1;
    } else {
      experts_.Score(run.rows.TokensOf(row), Access::kRead);
      experts_.Write(inputs.of_experts(), row);
      recent_.Score(run.rows.TokensOf(row), Access::kRead, of_recent, row);
    }
  }

  inputs.Squash(log_shares_);
  const bool uses_standard = weight_of_standard() > 0;
  if (uses_standard) standard.log_densities(run.rows, densities);
  Record(run, wanted, standard, uses_standard ? densities : ConstView(), inputs);
  inputs.Pool(stacker_, densities);
  RaiseYoungClasses(inputs.counts(), densities);
}

// Rows of the classes that were known at its start.
void TokenModel::LearnKnown(const Tile& tile, const Standard& standard) {
  const std::size_t rows = tile.rows.size();
  Inputs inputs(classes(), rows);
  Grid<float> unused(RecentLevels::kOutputs * classes(), rows);
  std::vector<double> wanted(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    if (row + kLookAhead < rows) experts_.Prefetch(tile.rows.TokensOf(row + kLookAhead));
    if (tile.labels.classes[row] < 0) continue;
    wanted[row] = ScoreAndLearn(tile, row, inputs.of_experts(), unused.view());
  }
  if (classes() != priors_.size()) return;

  inputs.Squash(log_shares_);
  Record(tile, wanted, standard, {}, inputs);
}

void TokenModel::Learn(const Tile& run, const Standard& standard) {
  const std::span<const std::int32_t> labels = run.labels.classes;
  for (std::size_t first = std::exchange(learned_ahead_, 0), end = 0; first < labels.size();
       first = end) {
    if (labels[first] >= 0) Grow(static_cast<std::size_t>(labels[first]) + 1);
    for (end = first; end < labels.size() && std::cmp_less(labels[end], classes());) ++end;

    const Tile known = run.Slice(first, end - first);
    if (std::ranges::max(known.labels.classes) >= 0)
      LearnKnown(WithNumbers(known, standard), standard);
  }
}

// The step that an event took is not known, so this takes back the one that it would take now.
void TokenModel::Unlearn(const Tile& earlier, const Standard& standard) {
  const Tile tile = WithNumbers(earlier, standard);
  for (std::size_t row = 0; row < tile.rows.size(); ++row) {
    const auto k = static_cast<std::size_t>(tile.labels.classes[row]);  // None is huge.
    if (k >= classes()) continue;

    const double weight = tile.labels.weight(row) * Age(tile.stamps[row]);
    experts_.Score(tile.rows.TokensOf(row), Access::kRevise);
    experts_.Learn(log_shares_, k, -weight);
    weights_[k] = std::max(weights_[k] - weight, 0.0);

    if (!tile.corrects) recent_.Forget(tile.rows.TokensOf(row));
  }
  sample_.Remove(tile.stamps);
  stacker_.Remove(tile.stamps);
}

void TokenModel::Regroup(const Places& places) {
  const Matrix weights = RegroupColumns(RowOf(weights_), places);
  weights_.assign(weights[0].begin(), weights[0].end());
  log_shares_.resize(classes());
  experts_.Regroup(places);
  sample_.Regroup(places);
  stacker_.Regroup();
  recent_ = {};
  recent_.Grow(classes());
}

void TokenModel::LogDensities(const Rows& asked, const Standard& standard, View<double> densities) {
  Relearn(kChangeForAnAnswer, standard);

  const Rows rows = WithNumbers({asked}, standard).rows;
  Inputs inputs(classes(), rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (row + kLookAhead < rows.size()) experts_.Prefetch(rows.TokensOf(row + kLookAhead));
    experts_.Score(rows.TokensOf(row), Access::kRead);
    experts_.Write(inputs.of_experts(), row);
  }
  inputs.Squash(log_shares_);
  if (weight_of_standard() > 0) standard.log_densities(rows, densities);
  inputs.Pool(stacker_, densities);
  RaiseYoungClasses(inputs.counts(), densities);
}

// Each expert's log-odds are a sum over tokens. They are scaled to what is left of them once they
// are squashed and weighted.
void TokenModel::Explain(const Rows& row, const Standard& standard, Contest contest,
                         std::span<double> parts) {
  Inputs inputs(classes(), 1);
  experts_.Score(WithNumbers({row}, standard).rows.TokensOf(0), Access::kRead);
  experts_.Write(inputs.of_experts(), 0);

  Inputs squashed = inputs;
  squashed.Squash(log_shares_);
  const auto odds = [contest](Block scores) {
    return scores[contest.winner][0] - scores[contest.rival][0];
  };
  for (std::size_t input = 1; input < kInputs; ++input) {
    const double before = odds(inputs[input]);
    const double kept =
        std::abs(before) > 1e-3 ? std::clamp(odds(squashed[input]) / before, 0.0, 1.0) : 1;
    experts_.Explain(input - 1, contest, stacker_.weights()[input] * kept, parts);
  }
}

void TokenModel::Describe(Tables& tables) const {
  tables.push_back(stacker_.Describe());
  tables.push_back(experts_.Describe());
}

void TokenModel::Store(const Archive& archive, std::size_t count) {
  archive.Field("weights", weights_);
  archive.Field("log_shares", log_shares_);
  archive.Field("priors", priors_);
  archive.Scalars("progress", latest_, events_);
  archive.Require(weights_.size() == count && log_shares_.size() == count &&
                  priors_.size() == count && count > 0);

  experts_.Store(archive.Part("experts"), count);
  recent_.Store(archive.Part("recent"), count);
  sample_.Store(archive.Part("sample"), count);
  stacker_.Store(archive.Part("stacker"), count);
}

}  // namespace efda
