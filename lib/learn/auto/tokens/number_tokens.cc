#include "learn/auto/tokens/number_tokens.h"

#include <cmath>

#include "learn/auto/random.h"

namespace efda {
namespace {

// In place of a token's feature.
constexpr std::uint16_t kOfANumber = UINT16_MAX;

// In standard deviations.
constexpr float kOutermostBin = 3;
constexpr float kBinWidth = 0.5F;

constexpr float kValueOfBin = 0.5F;

// Bin 0 stands for the value itself.
Token TokenOf(std::size_t feature, std::size_t bin, float value) {
  const std::uint64_t key = SplitMix64(feature << 8 | bin).Bits() >> (64 - Token::kKeyBits);
  return {.key = key,
          .value = value,
          .feature = kOfANumber,
          .role = bin == 0 ? Token::Role::kNumber : Token::Role::kLevel};
}

}  // namespace

Tokens NumberTokens::Own(Tokens tokens) {
  return {tokens.begin(), std::ranges::find(tokens, kOfANumber, &Token::feature)};
}

Rows NumberTokens::AddTo(const Rows& rows, const EnsembleFit& fit) {
  const StandardColumns& columns = fit.columns();
  if (columns.numbers() == 0 || rows.numbers.columns > kMostNumbers) return rows;

  Matrix storage;
  Grid<float> standard(columns.numbers(), InWholeGroups(rows.size()));
  columns.ApplyToNumbers(fit.ranges().Masked(rows, storage), standard.view());

  std::size_t most = 2 * columns.numbers() * rows.size();
  for (const Tokens own : rows.tokens) most += own.size();
  tokens_.clear();
  tokens_.reserve(most);
  rows_.clear();

  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::size_t first = tokens_.size();
    const Tokens own = rows.TokensOf(row);
    tokens_.insert(tokens_.end(), own.begin(), own.end());
    for (std::size_t j = 0; j < columns.numbers(); ++j) {
      const float value = std::clamp(standard[j][row], -kOutermostBin, kOutermostBin);
      if (value == 0) continue;  // It is missing.

      const auto bin = static_cast<std::size_t>(1 + (value + kOutermostBin) / kBinWidth);
      tokens_.push_back(TokenOf(columns.feature(j), 0, value));
      tokens_.push_back(TokenOf(columns.feature(j), bin, kValueOfBin));
    }
    rows_.push_back(Tokens(tokens_).subspan(first));
  }

  Rows extended = rows;
  extended.tokens = rows_;
  return extended;
}

}  // namespace efda
