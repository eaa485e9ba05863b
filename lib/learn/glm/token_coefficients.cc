#include "learn/glm/token_coefficients.h"

#include <cmath>

namespace efda {
namespace {

using Access = RegressionTable::Access;

constexpr float kVariance = 1.5F;

// Writes the rows of the tokens that count, and scores them. A level that has no row is left out,
// as it would be if it had come with a label and been given a name.
template <typename Visit>
void Gather(const HashedFeatures& features, RegressionTable& table, const Rows& row, Access access,
            std::vector<TokenRow<float>>& rows, Visit visit) {
  rows.clear();
  for (const Token& token : row.TokensOf(0)) {
    if (!features.Takes(token, row.levels[0])) continue;
    const TokenRow<float> own = table.RowOf(token, access);
    if (token.role == Token::Role::kLevel && own.row == table.table().blank()) continue;
    rows.push_back(own);
    visit(token);
  }
  table.regression().Score(rows, table.classes());
}

class CoefficientScorer final : public Scorer {
 public:
  CoefficientScorer(HashedFeatures features, std::shared_ptr<RegressionTable> table)
      : features_(std::move(features)), table_(std::move(table)) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    for (std::size_t row = 0; row < rows.tokens.size(); ++row) {
      Gather(features_, *table_, rows.Slice(row, 1), Access::kReadFrozen, rows_,
             [](const Token&) {});
      std::ranges::transform(scores[row], table_->regression().scores(0), scores[row].begin(),
                             std::plus());
    }
  }

  bool Explain(const Rows& row, Contest contest, Evidence& evidence) const override {
    Indices places;
    Gather(features_, *table_, row, Access::kReadFrozen, rows_, [&](const Token& token) {
      places.push_back(static_cast<std::size_t>(&token - row.TokensOf(0).data()));
    });

    const SparseRegression& regression = table_->regression();
    for (std::size_t i = 0; i < places.size(); ++i) {
      evidence.of_tokens[places[i]] += regression.PartOf(rows_[i], 0, contest.winner) -
                                       regression.PartOf(rows_[i], 0, contest.rival);
    }
    return true;
  }

  [[nodiscard]] Deviance Deviate(const Rows& /*row*/, std::size_t /*k*/) const override {
    return {};
  }

  [[nodiscard]] std::size_t bytes() const override { return HeapBytes(rows_); }

 private:
  HashedFeatures features_;
  std::shared_ptr<RegressionTable> table_;
  mutable std::vector<TokenRow<float>> rows_;
};

}  // namespace

TokenCoefficients::TokenCoefficients()
    : table_(std::make_shared<RegressionTable>(RegressionTable::Variants{{kVariance}},
                                               limits::kTokenBytes)) {}

void TokenCoefficients::Grow(const Schema& schema, std::size_t scores) {
  features_.Grow(schema);
  table_->Grow(scores);
}

void TokenCoefficients::Score(const Rows& row, double weight, std::span<double> scores) {
  weight_ = weight;
  rows_.clear();
  released_.clear();
  if (row.tokens.empty()) return;

  Gather(features_, *table_, row, weight > 0 ? Access::kChange : Access::kRevise, rows_,
         [this](const Token& token) {
           if (weight_ < 0) released_.push_back(token.key);
         });
  std::ranges::transform(scores, table_->regression().scores(0), scores.begin(), std::plus());
}

void TokenCoefficients::Step(std::span<const double> residuals, double curvature) {
  if (rows_.empty()) return;

  std::vector<float> slopes;
  std::vector<float> curvatures;
  for (const double residual : residuals) {
    const double size = std::min(std::abs(residual), 1.0);
    slopes.push_back(static_cast<float>(std::clamp(residual, -1e12, 1e12)));
    curvatures.push_back(
        static_cast<float>(residuals.size() == 1 ? std::min(curvature, 1e12) : size * (1 - size)));
  }
  if (!residuals.empty())
    table_->regression().Learn(rows_, slopes, curvatures, static_cast<float>(weight_));

  for (const std::uint64_t key : released_) table_->table().Release(key);
  table_->table().Trim();
}

std::unique_ptr<Scorer> TokenCoefficients::Fit() {
  if (table().size() == 0) return nullptr;
  table_->table().Freeze();
  return std::make_unique<CoefficientScorer>(features_, table_);
}

void TokenCoefficients::Save(Arrays& arrays) const {
  if (table().size() > 0) arrays.PutAll("glm/tokens/", table_->Save());
}

void TokenCoefficients::Load(Arrays& arrays) {
  Arrays own = arrays.TakeAll("glm/tokens/");
  if (!own.all().empty()) table_->Load(table_->classes(), std::move(own));
}

}  // namespace efda
