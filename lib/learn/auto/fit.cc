#include "learn/auto/fit.h"

#include <cmath>

#include "numeric/parallel.h"

namespace efda {
namespace {

// The baseline takes over once a row lacks this share of the features' importance.
constexpr double kUnfamiliarShare = 0.6;

// A class is young with fewer settled rows than this, and than this share of the average class's.
constexpr double kYoungRows = 32;
constexpr double kYoungShare = 0.25;

bool HasAny(std::span<const float> shares) {
  return std::ranges::any_of(shares, [](float share) { return share > 0; });
}

}  // namespace

EnsembleFit::EnsembleFit(const Schema& schema, const StratifiedSample& sample,
                         const std::function<Stacking(const Labelled&)>& weigh)
    : followed_(sample.settled()) {
  const Tile settled = sample.examples().tile().Slice(0, followed_);
  const std::vector<double> weights = sample.Weights(0, followed_);

  Matrix storage;
  ranges_ = Ranges(settled.rows.numbers, settled.stamps);
  const Rows rows = ranges_.Masked(settled.rows, storage);
  columns_ = StandardColumns(rows, ranges_);

  const Grid<float> block = columns_.Apply(rows);
  const Labelled all{rows, block, {settled.labels.classes, weights}, columns_.numbers()};
  const Size size = SizeOf(schema, all);
  stacking_ = weigh(all);

  const Training training(all, Iota(followed_), static_cast<std::size_t>(size.classes));
  committee_ = Committee(size, training, stacking_.Wanted(), /*is_trial=*/false);
  summary_ = training.summary;
  weights_ = summary_.weights;

  std::vector<double> importance = summary_.strengths;
  for (double& value : importance) value = 0.01 + value / (1.05 - value);
  columns_.SetImportance(importance);
}

void EnsembleFit::CatchUp(const StratifiedSample& sample, std::size_t end, std::size_t classes) {
  if (end == followed_ && classes == log_priors_.size()) return;

  if (classes != log_priors_.size()) {
    const std::vector<double>& settled = summary_.weights;
    const double mean =
        kernels::AbsoluteSum(settled) / std::max(static_cast<double>(settled.size()), 1.0);
    const double fewest = std::min(kYoungRows, kYoungShare * mean);
    young_.clear();
    for (std::size_t k = 0; k < classes; ++k) {
      if (k >= settled.size() || settled[k] == 0 || settled[k] < fewest) young_.push_back(k);
    }
  }
  weights_.resize(classes);

  // A young class may lie anywhere. The rows before one of those are masked without its range.
  const Tile all = sample.examples().tile();
  const auto is_young = [&](std::size_t row) {
    return std::ranges::binary_search(young_, static_cast<std::size_t>(all.labels.classes[row]));
  };
  do {
    std::size_t last = std::min(followed_ + 1, end);
    if (followed_ < end && is_young(followed_)) ranges_.Include(all.rows.numbers[followed_]);
    while (last < end && !is_young(last)) ++last;

    Matrix storage;
    const Tile tile = all.Slice(followed_, last - followed_);
    const Rows rows = ranges_.Masked(tile.rows, storage);
    const std::vector<double> weights = sample.Weights(followed_, rows.size());
    committee_.Add({rows, ColumnsOf(rows)}, {tile.labels.classes, weights}, classes);

    for (std::size_t row = 0; row < rows.size(); ++row) {
      double& weight = weights_[static_cast<std::size_t>(tile.labels.classes[row])];
      weight = std::max(weight + weights[row], 0.0);
    }
    followed_ = last;
  } while (followed_ < end);
  log_priors_ = LogShares(weights_);
  means_ = {};
}

const Matrix& EnsembleFit::Means(const StratifiedSample& sample) {
  if (means_.rows() > 0) return means_;

  const Tile all = sample.examples().tile();
  means_ = Matrix(log_priors_.size(), all.rows.numbers.columns, NAN);
  Matrix counts(means_.rows(), means_.columns());
  for (std::size_t row = 0; row < followed_; ++row) {
    const auto k = static_cast<std::size_t>(all.labels.classes[row]);
    for (std::size_t j = 0; k < means_.rows() && j < means_.columns(); ++j) {
      const double value = all.rows.numbers[row][j];
      if (std::isnan(value)) continue;
      double& mean = means_[k][j];
      mean = ++counts[k][j] == 1 ? value : mean + (value - mean) / counts[k][j];
    }
  }
  return means_;
}

// The stacker has no evidence on such a class, and most experts would vote it down. It gets at
// least what the baseline gives it, as far as that is trusted.
void EnsembleFit::RaiseYoungClasses(ConstBlock lda, Block logs) const {
  constexpr float kNegligible = -8;
  const auto trust = static_cast<float>(std::log(stacking_.trust));
  const auto log_rest = [](float log) { return std::log(std::max(-std::expm1(log), 1e-6F)); };

  for (const std::size_t k : young_) {
    for (std::size_t event = 0; float& log : logs[k]) {
      const float least = trust + lda[k][event++];
      if (least > log) log = least < kNegligible ? least : least - log_rest(least) + log_rest(log);
    }
  }
  kernels::LogSoftmax(logs);
}

Grid<float> EnsembleFit::Score(const Rows& rows, ConstBlock lda,
                               std::span<const float> unfamiliar) const {
  const Logits logits = committee_.Score({rows, ColumnsOf(rows), lda}, log_priors_);
  Grid<float> logs(log_priors_.size(), InWholeGroups(rows.size()));
  Pool(logits.blocks, stacking_.weights[Stacking::kNew], logs.view());

  const auto blend = [&](Stacking::Context context, std::span<const float> shares) {
    if (!HasAny(shares)) return;
    Grid<float> other(logs.rows(), logs.columns());
    Pool(logits.blocks, stacking_.weights[context], other.view());
    for (std::size_t k = 0; k < logs.rows(); ++k) {
      for (std::size_t i = 0; i < shares.size(); ++i)
        logs[k][i] += shares[i] * (other[k][i] - logs[k][i]);
    }
  };

  // A row is a repeated one if the expert on those has anything to say.
  const auto of_repeats = std::ranges::find(StackerInputs(), kOfRepeats, &StackerInput::expert);
  const ConstBlock said =
      logits.blocks[static_cast<std::size_t>(of_repeats - StackerInputs().begin())];
  std::vector<float> repeated(rows.size());
  for (std::size_t k = 0; k < said.rows; ++k) {
    for (std::size_t i = 0; i < repeated.size(); ++i)
      repeated[i] = said[k][i] > 1e-3F ? 1 : repeated[i];
  }

  std::vector<float> incomplete(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) incomplete[i] = rows.HasGap(i) ? 1 : 0;

  blend(Stacking::kIncomplete, incomplete);
  blend(Stacking::kRepeated, repeated);
  blend(Stacking::kUnfamiliar, unfamiliar);
  kernels::LogSoftmax(logs.view());
  if (!young_.empty() && lda.rows > 0) RaiseYoungClasses(lda, logs.view());

  for (const std::size_t k : young_) {
    if (weights_[k] > 0) continue;
    std::ranges::fill(logs[k], log_priors_[k]);
    if (lda.rows > 0) std::ranges::copy(lda[k], logs[k].begin());
  }
  return logs;
}

void EnsembleFit::LogDensities(const Rows& unmasked,
                               const std::function<const FittedKind&()>& baseline,
                               View<double> densities) const {
  Matrix storage;
  const Rows rows = ranges_.Masked(unmasked, storage);
  std::vector<float> unfamiliar(rows.size());
  for (std::size_t row = 0; (rows.may_have_gaps || rows.levels.columns > 0) && row < rows.size();
       ++row) {
    unfamiliar[row] =
        static_cast<float>(std::min(columns_.Unfamiliar(rows, row) / kUnfamiliarShare, 1.0));
  }

  const bool is_pooled = stacking_.Uses(kOfBaseline, Stacking::kUnfamiliar);
  const bool needs_lda =
      stacking_.trust > 0 && (is_pooled || !young_.empty() || HasAny(unfamiliar));
  Grid<float> lda(needs_lda ? log_priors_.size() : 0, InWholeGroups(rows.size()));
  if (needs_lda) baseline().Score(rows, log_priors_, lda.view());

  const auto score = [&](std::size_t first, std::size_t count) {
    const Grid<float> logs =
        Score(rows.Slice(first, count), lda.view().Columns(first, InWholeGroups(count)),
              std::span(unfamiliar).subspan(first, count));
    for (std::size_t event = 0; event < count; ++event) {
      for (std::size_t k = 0; k < logs.rows(); ++k)
        densities[first + event][k] = logs[k][event] - log_priors_[k];
    }
  };
  kernels::ForEachStretch(rows.size(), kEventsAtOnce,
                          committee_.event_ns() * static_cast<double>(rows.size()), score);
}

}  // namespace efda
