#include "learn/auto/tokens/token_stacker.h"

#include "learn/auto/random.h"
#include "numeric/kernels.h"

namespace efda {
namespace {

// A stretch is this share of the events so far, and leaves the rest of what earlier ones taught.
constexpr double kStretch = 0.125;
constexpr double kShortestStretch = 16;
constexpr double kLongestStretch = 16'384;
constexpr double kForgotten = 0.2;

// Of a stretch's sample.
constexpr double kMostEntries = 1536;
constexpr double kMostLogits = 100'000;

// A stretch's class shares start from so many events a class, at the model's shares.
constexpr double kPriorEntries = 8;

// Once there are so many events, the standard columns must earn this share of the loss.
constexpr double kEventsToJudge = 8192;
constexpr double kWorthwhile = 0.004;

constexpr double kForgottenForATrial = 0.95;

// A stretch says nothing of drift unless its labels have so many nats to tell.
constexpr double kFewestNats = 200;

// An intercept follows the weights, so it keeps less of its past. It starts with this precision.
constexpr double kInterceptKept = 0.4;
constexpr double kInterceptPrecision = 20;

constexpr float kLowest = -30;

// What is expected of the weights. The last input is the log priors, whose weight stays 1.
using Weights = std::array<double, TokenStacker::kInputs + 1>;
constexpr std::array kAtOutset{Weights{0.7, 0.3, 0.5, 0.5, 0, 1},
                               Weights{0.7, 0.25, 0.1, 0.1, 0, 1}, Weights{1, 0, 0, 0, 0, 1}};
constexpr Weights kAlone{0, 0.5, 0.5, 0.5, 0.3, 1};

std::vector<Stacker::Prior> PriorsAt(const Weights& means) {
  std::vector<Stacker::Prior> priors;
  for (const double mean : means) priors.push_back({mean, 0.25});
  priors.back().deviation = 1e-4;
  return priors;
}

// Of the relative loss. It is well past chance, and past a quarter of the way to 1 or to twice it.
double RiseThatShowsDrift(double before) { return 0.1 + 0.25 * std::min(before, 1 - before); }

double LengthAt(double events) {
  return std::clamp(kStretch * events, kShortestStretch, kLongestStretch);
}

double EntriesFor(std::size_t classes) {
  return std::clamp(kMostLogits / static_cast<double>(classes), 64.0, kMostEntries);
}

}  // namespace

TokenStacker::TokenStacker(Outset outset)
    : outset_(outset), stacker_(PriorsAt(kAtOutset[static_cast<std::size_t>(outset)])) {}

double TokenStacker::Wants(double position, std::size_t k, double weight) {
  const double share = 1 / ++events_;
  mean_weight_ = (1 - share) * mean_weight_ + share * weight;
  ++stretch_;
  if (k >= rates_.size() || UniformFor(position, Draw::kTokenStacker) >= rates_[k] ||
      static_cast<double>(entries_.size()) >= 4 * EntriesFor(rates_.size())) {
    return 0;
  }
  return weight / rates_[k];
}

void TokenStacker::Add(double position, std::size_t k, double weight, ConstBlock inputs,
                       std::size_t event) {
  Entry& entry = entries_.emplace_back(Entry{position, k, weight, std::vector<float>(inputs.rows)});
  for (std::size_t i = 0; i < inputs.rows; ++i) entry.inputs[i] = inputs[i][event];
}

void TokenStacker::Remove(std::span<const Stamp> stamps) {
  std::erase_if(entries_, [stamps](const Entry& entry) {
    return std::ranges::count(stamps, entry.position, &Stamp::position) > 0;
  });
}

// One Newton step for each class by itself. Each takes a share of the way, as they move together.
void TokenStacker::FitIntercepts(std::span<const ConstBlock> inputs, const Outcomes& outcomes) {
  const std::size_t classes = inputs[0].rows;
  Grid<float> posteriors(classes, outcomes.classes.size());
  Pool(inputs, stacker_.weights(), posteriors.view());
  kernels::LogSoftmax(posteriors.view());
  kernels::Exp(posteriors.view());

  intercepts_.Grow(classes, 2);
  for (std::size_t k = 0; k < classes; ++k) {
    double slope = 0;
    double& precision = intercepts_[k][1] *= kInterceptKept;
    for (std::size_t i = 0; const float p : posteriors[k]) {
      slope += outcomes.weights[i] * ((std::cmp_equal(outcomes.classes[i], k) ? 1.0 : 0.0) - p);
      precision += outcomes.weights[i++] * p * (1 - p);
    }
    const double share = 1 - 1 / static_cast<double>(std::max<std::size_t>(classes, 2));
    intercepts_[k][0] +=
        std::clamp(share * slope / (std::abs(precision) + kInterceptPrecision), -1.0, 1.0);
  }
}

double TokenStacker::Fit(std::span<const double> weights) {
  const std::vector<Entry> entries = std::exchange(entries_, {});
  stretch_ = 0;
  if (entries.empty()) return NAN;

  const std::size_t classes = weights.size();
  std::vector<double> own(classes, 1e-6);
  kernels::AddScaled(
      kPriorEntries * static_cast<double>(classes) / (kernels::AbsoluteSum(weights) + kLeastWeight),
      weights, own);

  Outcomes outcomes;
  for (const Entry& entry : entries) {
    own[entry.k] += entry.weight / mean_weight_;
    outcomes.Add(static_cast<std::int32_t>(entry.k), entry.weight / mean_weight_);
  }
  outcomes.Pad();
  const double total = kernels::AbsoluteSum(own);
  for (double& share : own) share = std::log(share / total);

  double entropy = 0;
  for (const Entry& entry : entries) entropy -= entry.weight / mean_weight_ * own[entry.k];

  Grid<float> inputs((kInputs + 1) * classes, outcomes.classes.size());
  for (std::size_t event = 0; const Entry& entry : entries) {
    const std::size_t known = entry.inputs.size() / kInputs;
    for (std::size_t i = 0; i < kInputs; ++i) {
      for (std::size_t k = 0; k < known; ++k)
        inputs[i * classes + k][event] = entry.inputs[i * known + k];
    }
    for (std::size_t k = 0; k < classes; ++k) {
      inputs[kInputs * classes + k][event] =
          k < known ? static_cast<float>(own[k] + intercept(k)) : kLowest;
    }
    ++event;
  }

  std::vector<ConstBlock> blocks;
  for (std::size_t i = 0; i <= kInputs; ++i)
    blocks.push_back(inputs.view().Rows(i * classes, classes));
  stacker_.Forget(kForgotten,
                  standard_.is_earning() ? kAtOutset[static_cast<std::size_t>(outset_)] : kAlone);
  const double loss = stacker_.Learn(blocks, outcomes);
  FitIntercepts(blocks, outcomes);
  return entropy >= kFewestNats ? loss / entropy : NAN;
}

// A trial starts with the other weights set free, since they have made up for it.
void TokenStacker::JudgeStandard() {
  const bool was_asleep = standard_.is_asleep();
  standard_.EndPeriod(stacker_.Worth(0, 1) > kWorthwhile * stacker_.loss());
  if (!standard_.is_earning()) stacker_.Drop(0, 1);
  if (was_asleep && !standard_.is_asleep()) stacker_.Forget(kForgottenForATrial);
}

bool TokenStacker::HasEnded() const { return stretch_ >= LengthAt(events_); }

void TokenStacker::Plan(std::span<const double> weights) {
  const double total = kernels::AbsoluteSum(weights);
  const double each = EntriesFor(weights.size()) / static_cast<double>(weights.size());
  rates_.clear();
  for (const double weight : weights) {
    rates_.push_back(std::min(each * total / ((weight + kLeastWeight) * LengthAt(events_)), 1.0));
  }
}

bool TokenStacker::Refresh(std::span<const double> weights) {
  bool has_drifted = false;
  if (HasEnded()) {
    if (const double loss = Fit(weights); !std::isnan(loss)) {
      has_drifted = loss - relative_loss_ > RiseThatShowsDrift(relative_loss_);
      relative_loss_ = loss;
    }
    if (events_ >= kEventsToJudge) JudgeStandard();
  }
  Plan(weights);
  return has_drifted;
}

void TokenStacker::RefreshWithoutStandard(std::span<const double> weights) {
  if (HasEnded()) Fit(weights);
  Plan(weights);
}

// Both answers are calibrated, so their mean is safe. Bags say what the standard columns cannot.
void TokenStacker::AdmitStandard(std::span<const double> weights) {
  if (2 * stretch_ >= LengthAt(events_)) Fit(weights);
  entries_.clear();
  stretch_ = 0;

  std::vector<double> pooled(stacker_.weights().begin(), stacker_.weights().end());
  const bool has_bags = outset_ == Outset::kWithBags;
  pooled[0] = has_bags ? 0.3 : 0.6;
  for (double& weight : std::span(pooled).subspan(1, kInputs - 1)) weight *= has_bags ? 0.9 : 0.4;
  relearned_ = events_;
  stacker_.SetWeights(std::move(pooled));
  stacker_.Forget(kForgottenForATrial);
}

Table TokenStacker::Describe() const {
  return {"token_weights",
          {},
          {"standard columns", "regression narrow", "regression wide", "counts of terms",
           "counts of levels"},
          {"weight"},
          Transposed(RowOf(weights()))};
}

void TokenStacker::Store(const Archive& archive, std::size_t classes) {
  std::size_t count = entries_.size();
  archive.Scalars("progress", count, events_, relearned_, stretch_, mean_weight_, relative_loss_,
                  outset_);
  archive.Require(outset_ <= Outset::kLate);
  archive.Field("rates", rates_);
  archive.Require(static_cast<double>(count) <= 4 * kMostEntries + 1024 && mean_weight_ > 0 &&
                  rates_.size() == classes);
  archive.Field("intercepts", intercepts_);
  archive.Require(intercepts_.columns() == 2);
  stacker_.Store(archive);
  standard_.Store(archive);

  entries_.resize(count);
  archive.Column("entries/positions", entries_, &Entry::position);
  archive.Column("entries/classes", entries_, &Entry::k);
  archive.Column("entries/weights", entries_, &Entry::weight);
  archive.Column("entries/inputs", entries_, &Entry::inputs);
  for (const Entry& entry : entries_) {
    archive.Require(entry.k < rates_.size() && entry.inputs.size() <= kInputs * rates_.size() &&
                    entry.weight > 0);
  }
}

}  // namespace efda
