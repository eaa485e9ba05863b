#include "learn/auto/tokens/token_sample.h"

#include "learn/auto/random.h"
#include "learn/milestones.h"

namespace efda {
namespace {

constexpr std::size_t kMostBytes = 32 * limits::kMebibyte;
constexpr std::size_t kMostTokens = 4096;  // Of one event.

// The share of a class that may come in one run, and of the events that may be taken back.
constexpr double kTolerated = 0.02;

// Once the sample lacks some events, their lessons would be lost. So it takes a run of this share
// of its class, and as large a share of all events in such runs.
constexpr double kMuch = 0.3;

// So short a run does little harm, unless there are many. And so many events of an only class are
// not missed.
constexpr double kFewEvents = 24;

constexpr double kMixedAgain = 64;

double RankOf(const TokenSample::Example& example) {
  return UniformFor(example.stamp.position, Draw::kTokenSample);
}

}  // namespace

bool TokenSample::IsTooLong(double run, std::size_t k, std::span<const double> weights) const {
  if (inclusion_ == 1) return run > kTolerated * weights[k];
  return run > kMuch * weights[k] && sorted_weight_ > kMuch * kernels::AbsoluteSum(weights);
}

bool TokenSample::is_mixed_again() const { return mixed_events_ >= kMixedAgain; }

TokenSample::Order TokenSample::Add(const Example& example, std::span<const double> numbers,
                                    Tokens tokens, std::span<const double> weights) {
  if (RankOf(example) < inclusion_) {
    Example& own = examples_.emplace_back(example);
    own.numbers.assign(numbers.begin(), numbers.end());
    width_ = std::max(width_, numbers.size());
    own.first = tokens_.size();
    own.count = std::min(tokens.size(), kMostTokens);
    if (const std::size_t needed = own.first + own.count; needed > tokens_.capacity())
      tokens_.reserve(needed + needed / 4);
    tokens_.insert(tokens_.end(), tokens.begin(), tokens.first(own.count).end());
    ++changes_;
  }
  if (nominal_bytes() > kMostBytes) {
    for (Compact(); 8 * nominal_bytes() > 7 * kMostBytes; Compact()) inclusion_ *= 0.8;
  }

  if (run_[0] != static_cast<double>(example.k)) run_weight_ = run_events_ = 0;
  run_weight_ += example.weight;
  ++run_events_;
  ++mixed_events_;
  longest_runs_.resize(weights.size());
  if (!IsInALongRun(run_, weights, static_cast<std::int32_t>(example.k)) &&
      (weights.size() > 1 || run_events_ <= kFewEvents)) {
    return Order::kMixed;
  }

  mixed_events_ = 0;
  if (run_weight_ > kMuch * weights[example.k]) sorted_weight_ += example.weight;
  if (run_events_ <= kFewEvents) {
    ++in_short_runs_;
    return Order::kInARun;
  }

  longest_runs_[example.k] = std::max(longest_runs_[example.k], run_weight_);
  return IsTooLong(run_weight_, example.k, weights) ? Order::kSorted : Order::kInARun;
}

// Leaves out what was removed, and what is past the inclusion.
void TokenSample::Compact() {
  std::erase_if(examples_,
                [this](const Example& example) { return RankOf(example) >= inclusion_; });

  std::size_t end = 0;
  for (Example& example : examples_) {
    if (example.first != end) std::ranges::copy(TokensOf(example), &tokens_[end]);
    example.first = end;
    end += example.count;
  }
  tokens_.resize(end);
}

void TokenSample::Remove(std::span<const Stamp> stamps) {
  absl::flat_hash_map<double, int> counts;
  for (const Stamp& stamp : stamps) {
    if (RankOf({stamp}) < inclusion_) ++counts[stamp.position];
  }
  if (counts.empty()) return;

  const auto count =
      static_cast<double>(std::erase_if(examples_, [&counts](const Example& example) {
        const auto entry = counts.find(example.stamp.position);
        return entry != counts.end() && entry->second-- > 0;
      }));
  removed_ += count;
  changes_ += count;
}

void TokenSample::Regroup(const Places& classes) {
  std::erase_if(examples_, [&](const Example& example) { return classes[example.k] < 0; });
  for (Example& example : examples_) example.k = static_cast<std::size_t>(classes[example.k]);

  run_ = {};
  longest_runs_.clear();
  changes_ = static_cast<double>(examples_.size());
  if (inclusion_ == 1) removed_ = changes_;
}

bool TokenSample::IsDue(std::span<const double> weights, double changed) const {
  const auto size = static_cast<double>(examples_.size());
  if (weights.size() < 2 || size == 0 || changes_ < changed * size) return false;

  for (std::size_t k = 0; k < longest_runs_.size(); ++k) {
    if (IsTooLong(longest_runs_[k], k, weights)) return true;
  }
  return inclusion_ == 1 && (removed_ > kTolerated * size || in_short_runs_ > kMuch * size);
}

std::vector<const TokenSample::Example*> TokenSample::Shuffle() {
  Compact();
  longest_runs_.clear();
  in_short_runs_ = removed_ = changes_ = 0;

  std::vector<const Example*> shuffled;
  shuffled.reserve(examples_.size());
  for (const Example& example : examples_) shuffled.push_back(&example);
  std::ranges::stable_sort(shuffled, {}, [](const Example* example) { return RankOf(*example); });
  return shuffled;
}

void TokenSample::Store(const Archive& archive, std::size_t classes) {
  archive.Scalars("progress", inclusion_, run_[0], run_[1], run_weight_, run_events_, mixed_events_,
                  sorted_weight_, in_short_runs_, removed_, changes_);
  archive.Field("longest_runs", longest_runs_);

  // A token's value and role share a number.
  constexpr double kRoleStep = 16;
  Matrix examples(examples_.size(), 5);
  Matrix numbers(examples_.size(), width_, NAN);
  Matrix tokens(0, 2);
  tokens.Reserve(tokens_.size());
  for (std::size_t i = 0; const Example& example : examples_) {
    std::ranges::copy(example.numbers, numbers[i].begin());
    std::ranges::copy(
        std::array{example.stamp.position, example.stamp.time, static_cast<double>(example.k),
                   example.weight, static_cast<double>(example.count)},
        examples[i++].begin());

    std::size_t row = tokens.rows();
    tokens.Grow(row + example.count, 2);
    for (const Token& token : TokensOf(example)) {
      tokens[row][0] = static_cast<double>(token.key);
      tokens[row++][1] = token.value + kRoleStep * static_cast<int>(token.role);
    }
  }
  archive.Move("examples", examples);
  archive.Move("numbers", numbers, /*may_have_gaps=*/true);
  archive.Move("tokens", tokens);
  if (!archive.loads()) return;

  width_ = numbers.columns();
  archive.Require(examples.columns() == 5 && numbers.rows() == examples.rows() &&
                  tokens.columns() == 2 && longest_runs_.size() <= classes);
  tokens_.reserve(tokens.rows());
  examples_.reserve(examples.rows());
  for (std::size_t i = 0; i < tokens.rows(); ++i) {
    const double role = std::round(tokens[i][1] / kRoleStep);
    archive.Require(tokens[i][0] >= 0 && tokens[i][0] < std::exp2(Token::kKeyBits) && role >= 0 &&
                    role <= static_cast<int>(Token::Role::kNumber));
    tokens_.push_back({.key = static_cast<std::uint64_t>(tokens[i][0]),
                       .value = static_cast<float>(tokens[i][1] - kRoleStep * role),
                       .role = static_cast<Token::Role>(static_cast<int>(role))});
  }
  for (std::size_t i = 0, first = 0; i < examples.rows(); first += examples_[i++].count) {
    const std::span<const double> own = examples[i];
    archive.Require(own[2] >= 0 && own[2] < static_cast<double>(classes) && own[3] > 0 &&
                    own[4] >= 0 && own[4] <= static_cast<double>(tokens_.size() - first));
    examples_.push_back({{own[0], own[1]},
                         static_cast<std::size_t>(own[2]),
                         own[3],
                         {numbers[i].begin(), numbers[i].end()},
                         first,
                         static_cast<std::size_t>(own[4])});
  }
}

}  // namespace efda
