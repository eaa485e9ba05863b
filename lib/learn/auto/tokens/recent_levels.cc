#include "learn/auto/tokens/recent_levels.h"

#include <numeric>

#include "base/limits.h"

namespace efda {
namespace {

constexpr std::size_t kTableBytes = 32 * limits::kMebibyte;

constexpr SparseRegression::Variant kFast{.variance = 0.1F, .keep = 0.95F};
constexpr SparseRegression::Variant kSlow{.variance = 0.03F, .keep = 0.997F};

// What each event leaves of the sums that measure agreement.
constexpr double kFade = 0.9999;

bool IsRecent(const Token& token) {
  return token.role == Token::Role::kLevel || token.role == Token::Role::kPeriod;
}

}  // namespace

RecentLevels::RecentLevels() : table_({kFast, kSlow}, kTableBytes) {}

void RecentLevels::Score(Tokens tokens, RegressionTable::Access access, Block logits,
                         std::size_t event) {
  rows_.clear();
  for (const Token& token : tokens) {
    if (IsRecent(token)) rows_.push_back(table_.RowOf(token, access));
  }
  if (rows_.empty()) return;

  table_.regression().Score(rows_, table_.classes());
  for (std::size_t output = 0, row = 0; output < kOutputs; ++output) {
    for (const float score : table_.regression().scores(output)) logits[row++][event] = score;
  }
}

// The score test of a weight of 0, for the output that fades slowly.
void RecentLevels::Learn(std::span<const float> steady, std::size_t k, double weight) {
  if (rows_.empty()) return;

  posterior_.assign(steady.begin(), steady.end());
  kernels::SoftmaxOfOne(posterior_);
  const std::span<const float> logits = table_.regression().scores(1);
  const double slope =
      logits[k] - std::inner_product(logits.begin(), logits.end(), posterior_.begin(), 0.0F);
  agreement_ = kFade * agreement_ + slope;
  squares_ = kFade * kFade * squares_ + slope * slope;

  table_.regression().LearnClass(rows_, steady, k, static_cast<float>(weight));
  table_.table().Trim();
}

void RecentLevels::Forget(Tokens tokens) {
  for (const Token& token : tokens) {
    if (IsRecent(token)) table_.table().Release(token.key);
  }
}

void RecentLevels::Store(const Archive& archive, std::size_t classes) {
  archive.Nested(
      "table", [this] { return table_.Save(); },
      [&](Arrays arrays) { table_.Load(classes, std::move(arrays)); });
  archive.Scalars("agreement", agreement_, squares_);
}

}  // namespace efda
