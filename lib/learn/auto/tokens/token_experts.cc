#include "learn/auto/tokens/token_experts.h"

namespace efda {
namespace {

constexpr SparseRegression::Variant kNarrow{.variance = 0.03F};
constexpr SparseRegression::Variant kWide{.variance = 0.45F};

// A text's many terms may each matter more than a level or a number does.
constexpr float kTermScale = 2.5F;

// Every event has this.
constexpr Token kIntercept{.key = 0, .role = Token::Role::kNumber};

// Common tokens all move together, so between them they would shift every score many times as far
// as one intercept should. For each bag, this share of that is taken back, from the tokens that are
// at least so common. Some common words tell the classes well apart, and need more of their shift.
constexpr std::array<float, kBags> kCentring{0.6F, 0.95F};
constexpr float kCommon = 0.003F;

float ScaleOf(std::size_t bag) { return bag == kTerms ? kTermScale : 1; }

// The numbers come after the bags, and are not counted.
std::size_t PlaceOf(const Token& token) {
  return token.role == Token::Role::kNumber ? kBags : BagOf(token);
}

}  // namespace

TokenExperts::TokenExperts() : table_({kNarrow, kWide}, limits::kTokenBytes, /*has_counts=*/true) {}

void TokenExperts::Grow(std::size_t classes) {
  table_.Grow(classes);
  totals_.Grow(kBags, classes);
  factors_.Grow(kBags, classes);
}

void TokenExperts::Regroup(const Places& classes) {
  table_.Regroup(classes);
  totals_ = RegroupColumns(totals_, classes);
  Refresh();
}

void TokenExperts::Forget(double share) {
  table_.Forget(share);
  ScaleSums(share, totals_.values());
}

void TokenExperts::Unsettle() {
  constexpr float kLeft = 1.0F / 64;
  table_.table().ForEach([this](std::uint64_t /*key*/, float& /*uses*/, std::span<float> row) {
    table_.regression().Widen(1 / kLeft, row);
    for (float& count : row.subspan(table_.counts())) count *= kLeft;
  });
  ScaleSums(kLeft, totals_.values());
  Refresh();
}

void TokenExperts::Refresh() {
  factors_.Reuse(kBags, totals_.columns());
  for (const Bag bag : {kTerms, kLevels}) {
    std::ranges::copy(CountFactors(bag, totals_[bag]), factors_[bag].begin());
  }
}

void TokenExperts::Score(Tokens tokens, Access access) {
  rows_.clear();
  sources_.clear();
  first_ = tokens.data();
  for (std::size_t place = 0; place < starts_.size(); ++place) {
    starts_[place] = rows_.size();
    for (const Token& token : tokens) {
      if (PlaceOf(token) != place || token.role == Token::Role::kPeriod) continue;
      rows_.emplace_back(table_.RowOf(token, access)).value *= ScaleOf(place);
      sources_.push_back(&token);
    }
  }

  // Of an event whose tokens are all new, there is nothing to say.
  const bool has_known = std::ranges::any_of(rows_, [&](const TokenRow<float>& own) {
    return access == Access::kChange ? own.uses > 1 : own.row != table_.table().blank();
  });
  rows_.emplace_back(table_.RowOf(kIntercept, access)).value *= has_known ? 1 : 0;
  table_.regression().Score(rows_, table_.classes());
}

std::span<const TokenRow<float>> TokenExperts::RowsOf(Bag bag) const {
  return std::span(rows_).subspan(starts_[bag], starts_[bag + 1] - starts_[bag]);
}

void TokenExperts::Write(Block scores, std::size_t event) {
  std::size_t row = 0;
  for (std::size_t variant = 0; variant < kRegressions; ++variant) {
    for (const float score : table_.regression().scores(variant)) scores[row++][event] = score;
  }
  for (const Bag bag : {kTerms, kLevels}) {
    sums_.assign(table_.classes(), 0);
    if (!RowsOf(bag).empty())
      kernels::AddLogCounts(RowsOf(bag), table_.counts(), factors_[bag], sums_);
    for (const float score : sums_) scores[row++][event] = score / ScaleOf(bag);
  }
}

void TokenExperts::Explain(std::size_t output, Contest contest, double factor,
                           std::span<double> parts) {
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const auto source = static_cast<std::size_t>(sources_[i] - first_);
    if (source >= parts.size()) continue;

    const std::size_t bag = PlaceOf(*sources_[i]);
    const auto part = [&](std::size_t k) -> double {
      if (output < kRegressions) return table_.regression().PartOf(rows_[i], output, k);
      if (output - kRegressions != bag) return 0;
      return sources_[i]->value *
             std::log1p(std::abs(rows_[i].row[table_.counts() + k]) * factors_[bag][k]);
    };
    parts[source] += factor * (part(contest.winner) - part(contest.rival));
  }
}

void TokenExperts::Learn(std::span<const float> log_priors, std::size_t k, double weight) {
  table_.regression().LearnClass(rows_, log_priors, k, static_cast<float>(weight));

  const TokenRow<float> intercept = rows_.back();
  common_.clear();
  for (const Bag bag : {kTerms, kLevels}) {
    for (const auto [row, value, uses] : RowsOf(bag)) {
      if (uses <= 1 + kCommon * intercept.uses) continue;
      const float frequency = std::min((uses - 1) / intercept.uses, 1.0F);
      common_.push_back({row, value * std::sqrt(kCentring[bag] * frequency)});
    }
  }
  table_.regression().Centre(common_, intercept.row);
  Count(k, weight);
}

void TokenExperts::Count(std::size_t k, double weight) {
  for (const Bag bag : {kTerms, kLevels}) {
    double total = totals_[bag][k];
    for (const auto [row, value, uses] : RowsOf(bag)) {
      float& count = row[table_.counts() + k];
      count = std::max(count + static_cast<float>(weight) * value / ScaleOf(bag), 0.0F);
      total += weight * value / ScaleOf(bag);
    }
    totals_[bag][k] = std::max(total, 0.0);
  }

  if (weight > 0) return table_.table().Trim();
  for (const Token* token : sources_) table_.table().Release(token->key);
}

void TokenExperts::Store(const Archive& archive, std::size_t classes) {
  archive.Nested(
      "table", [this] { return table_.Save(); },
      [&](Arrays arrays) { table_.Load(classes, std::move(arrays)); });
  archive.Field("totals", totals_);
  archive.Field("factors", factors_);
  archive.Require(totals_.rows() == kBags && totals_.columns() == classes &&
                  factors_.rows() == kBags && factors_.columns() == classes);
}

}  // namespace efda
