#include "learn/sparse/token_counts.h"

#include <cmath>

#include "numeric/kernels.h"

namespace efda {
namespace {

// Past these, the unit goes into the counts.
constexpr double kSmallestUnit = 1e-30;

class TokenScorer final : public Scorer {
 public:
  TokenScorer(HashedFeatures features, std::shared_ptr<TokenTable<double>> table, Matrix factors)
      : features_(std::move(features)), table_(std::move(table)), factors_(std::move(factors)) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    std::vector<double> logs(factors_.columns());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (const Token& token : rows.TokensOf(row)) {
        const double* const counts = CountsOf(token, rows.levels[row]);
        if (counts == nullptr) continue;

        const std::span<const double> factors = factors_[BagOf(token)];
        for (std::size_t k = 0; k < logs.size(); ++k)
          logs[k] = 1 + std::abs(counts[k]) * factors[k];
        kernels::Log(logs);
        kernels::AddScaled(WeightOf(token), logs, scores[row]);
      }
    }
  }

  bool Explain(const Rows& row, Contest contest, Evidence& evidence) const override {
    for (auto part = evidence.of_tokens.begin(); const Token& token : row.TokensOf(0)) {
      if (const double* const counts = CountsOf(token, row.levels[0])) {
        const auto log = [&](std::size_t k) {
          return std::log1p(std::abs(counts[k]) * factors_[BagOf(token)][k]);
        };
        *part += WeightOf(token) * (log(contest.winner) - log(contest.rival));
        evidence.variance = NAN;
      }
      ++part;
    }
    return true;
  }

  [[nodiscard]] Deviance Deviate(const Rows& /*row*/, std::size_t /*k*/) const override {
    return {};
  }

  [[nodiscard]] std::size_t bytes() const override { return HeapBytes(factors_); }

 private:
  static double WeightOf(const Token& token) {
    return token.value * (BagOf(token) == kTerms ? kTermWeight : 1);
  }

  [[nodiscard]] const double* CountsOf(const Token& token,
                                       std::span<const std::int32_t> levels) const {
    return features_.Takes(token, levels) ? table_->FindFrozen(token.key) : nullptr;
  }

  HashedFeatures features_;
  std::shared_ptr<TokenTable<double>> table_;
  Matrix factors_;  // For each bag and class.
};

}  // namespace

void TokenCounts::Grow(const Schema& schema, std::size_t classes) {
  features_.Grow(schema);
  totals_.Grow(kBags, classes);
  if (classes <= room_) return;

  room_ = RoomFor(classes);
  table_->Reshape(std::vector<double>(room_),
                  [](auto before, auto after) { std::ranges::copy(before, after.begin()); });
}

// Calls `visit(token, k, count)` for the tokens that it takes of each labelled row.
template <typename Visit>
void TokenCounts::ForEachCount(const Rows& rows, Labels labels, Visit visit) {
  for (std::size_t row = 0; row < rows.tokens.size(); ++row) {
    if (labels.classes[row] < 0) continue;
    for (const Token& token : rows.tokens[row]) {
      if (!features_.Takes(token, rows.levels[row])) continue;
      visit(token, static_cast<std::size_t>(labels.classes[row]), labels.weight(row) * token.value);
    }
    table_->Trim();
  }
}

void TokenCounts::Learn(const Rows& rows, Labels labels) {
  ForEachCount(rows, labels, [this](const Token& token, std::size_t k, double count) {
    totals_[BagOf(token)][k] += count;
    if (double* const counts = table_->Use(token.key)) counts[k] += count / unit_;
  });
}

// What rounding leaves of a count is smoothed over, unless the count was huge.
Cancellation TokenCounts::Unlearn(const Rows& rows, Labels labels) {
  Cancellation cancellation;
  ForEachCount(rows, labels, [&](const Token& token, std::size_t k, double count) {
    double& total = totals_[BagOf(token)][k];
    cancellation.Note(total + 1, total + 1 - count);
    total = std::max(total - count, 0.0);
    double* const counts = table_->Revise(token.key);
    if (counts == nullptr) return;

    counts[k] = std::max(counts[k] - count / unit_, 0.0);
    table_->Release(token.key, kernels::AbsoluteSum({counts, room_}) * unit_ < 1e-9 * count);
  });
  return cancellation;
}

void TokenCounts::Scale(double factor) {
  ScaleSums(factor, totals_.values());
  unit_ *= factor;
  if (unit_ > kSmallestUnit && unit_ < 1 / kSmallestUnit) return;

  // Uses fall too, so that tokens which are long forgotten go.
  table_->ForEach([this](std::uint64_t /*key*/, float& uses, std::span<double> counts) {
    ScaleSums(unit_, counts);
    if (std::ranges::max(counts) < kSmallestUnit) uses = 0;
  });
  unit_ = 1;
}

void TokenCounts::Regroup(const Places& classes) {
  totals_ = RegroupColumns(totals_, classes);
  table_->Reshape(
      std::vector<double>(room_ = RoomFor(totals_.columns())), [&](auto before, auto after) {
        AddAt({before.data(), 1, classes.size()}, {0}, classes, {after.data(), 1, after.size()});
      });
}

void TokenCounts::Add(std::uint64_t key, float uses, std::span<const double> counts, double factor,
                      const Places& classes) {
  double* const own = table_->Use(key, uses);
  for (std::size_t k = 0; k < classes.size(); ++k) own[classes[k]] += counts[k] * factor / unit_;
  table_->Trim();
}

// Its uses are not known, so its weight stands for them.
void TokenCounts::AddLevel(std::uint64_t key, std::span<const double> counts,
                           const Places& classes) {
  const double total = kernels::AbsoluteSum(counts);
  if (total == 0) return;

  Add(key, static_cast<float>(std::clamp(total, 1.0, 1e6)), counts, 1, classes);
  AddAt({counts.data(), 1, counts.size()}, {kLevels}, classes, totals_.view());
}

void TokenCounts::Merge(const TokenCounts& other, const Places& classes) {
  table_->CountEvicted(other.table_->evicted());
  AddAt(other.totals_, SamePlaces(kBags), classes, totals_.view());
  other.table_->ForEach([&](std::uint64_t key, float& uses, std::span<double> counts) {
    Add(key, uses, counts, other.unit_, classes);
  });
}

std::unique_ptr<Scorer> TokenCounts::Fit() {
  if (table_->size() == 0) return nullptr;

  Matrix factors(kBags, totals_.columns());
  for (const Bag bag : {kTerms, kLevels}) {
    kernels::AddScaled(unit_, CountFactors(bag, totals_[bag]), factors[bag]);
  }
  table_->Freeze();
  return std::make_unique<TokenScorer>(features_, table_, std::move(factors));
}

void TokenCounts::Save(Arrays& arrays) const {
  if (table_->size() == 0) return;
  arrays.Put("tokens/totals", totals_);
  arrays.Put("tokens/unit", Matrix(1, 1, unit_));
  table_->Save("tokens/", arrays);
}

void TokenCounts::Load(Arrays& arrays) {
  if (!arrays.Has("tokens/totals")) return;
  totals_ = arrays.TakeNonNegative("tokens/totals", kBags, totals_.columns());
  unit_ = std::clamp(arrays.Take("tokens/unit", 1, 1)[0][0], kSmallestUnit, 1 / kSmallestUnit);
  table_->Load("tokens/", arrays);
}

}  // namespace efda
