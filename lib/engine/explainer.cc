#include "engine/explainer.h"

#include <array>
#include <cmath>
#include <numeric>

#include "feature/words.h"
#include "learn/attribution.h"

namespace efda {
namespace {

constexpr double kEnoughRows = 30;
constexpr double kErrorsIn95 = 1.959964;

// Of one row, and of one term.
constexpr std::size_t kMostTerms = 16;
constexpr std::size_t kMostCharacters = 100;

}  // namespace

Explainer::Explainer(const Subject& subject, const Predictor& predictor, const Rows& rows,
                     const Matrix& scores)
    : subject_(subject), predictor_(predictor), rows_(rows), scores_(scores) {}

Contest Explainer::ContestOf(std::size_t row) const {
  const std::span<const double> scores = scores_[row];
  Contest contest{0, 1};
  if (scores[1] > scores[0]) contest = {1, 0};
  for (std::size_t k = 2; k < scores.size(); ++k) {
    if (scores[k] > scores[contest.rival]) contest.rival = k;
    if (scores[k] > scores[contest.winner]) std::swap(contest.winner, contest.rival);
  }
  return contest;
}

bool Explainer::HasLowSupport(std::size_t row, std::size_t k) const {
  const std::span<const std::int32_t> levels = rows_.levels[row];
  const bool has_value =
      std::ranges::any_of(rows_.numbers[row], [](double value) { return !std::isnan(value); }) ||
      !rows_.TokensOf(row).empty();
  return !has_value || std::ranges::count(levels, kUnseen) > 0 ||
         subject_.classifier.weight(k) < kEnoughRows;
}

Extra Explainer::Novelty() const {
  Extra extra{"novelty", Matrix(rows_.size(), 2), {"novelty", "low_support"}};
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    std::ranges::copy(std::array<double, 2>{NAN, 1}, extra.values[row].begin());
    if (predictor_.classes() < 2) continue;

    const std::size_t k = ContestOf(row).winner;
    extra.values[row][0] =
        subject_.monitor.novelty.Tail(predictor_.Deviate(rows_.Slice(row, 1), k));
    extra.values[row][1] = HasLowSupport(row, k) ? 1 : 0;
  }
  return extra;
}

// A category's term has all that its feature adds, apart from its words.
std::vector<Term> Explainer::TermsOf(Tokens tokens, const Evidence& evidence) const {
  const std::vector<Feature>& features = subject_.schema.features();
  std::vector<std::pair<double, const Token*>> parts;
  for (std::size_t i = 0; const Token& token : tokens) {
    const bool is_level = token.role == Token::Role::kLevel;
    const double part = evidence.of_tokens[i++] +
                        (is_level ? evidence.of_levels[features[token.feature].column] : 0);
    if (part != 0) parts.emplace_back(part, &token);
  }
  std::ranges::stable_sort(parts, {}, [](const auto& entry) { return -std::abs(entry.first); });

  std::vector<Term> terms;
  for (const auto& [part, token] : std::span(parts).first(std::min(parts.size(), kMostTerms))) {
    const std::string& name = rows_.token_names->at(token->key);
    terms.push_back(
        {features[token->feature].name, name.substr(0, PrefixBytes(name, kMostCharacters)), part});
  }
  return terms;
}

std::vector<std::vector<Term>> Explainer::Explain(const Policy& policy,
                                                  std::span<const double> log_priors,
                                                  std::vector<Extra>& extras) const {
  const std::vector<Feature>& features = subject_.schema.features();
  Extra summary{"explanation",
                Matrix(rows_.size(), 6, NAN),
                {"class", "against", "log_odds", "prior", "lower", "upper"}};
  Extra contributions{"contributions", Matrix(rows_.size(), features.size())};
  for (const Feature& feature : features) contributions.columns.push_back(feature.name);

  const std::size_t numbers = rows_.numbers.columns;
  const std::size_t levels = rows_.levels.columns;
  std::vector<std::vector<Term>> terms(rows_.size());
  for (std::size_t row = 0; row < rows_.size() && predictor_.classes() > 1; ++row) {
    const auto [winner, rival] = ContestOf(row);
    const double log_odds = scores_[row][winner] - scores_[row][rival];
    if (!std::isfinite(log_odds)) continue;  // No other class has a prior above 0.

    const Tokens tokens = rows_.TokensOf(row);
    std::vector<double> parts(numbers + levels + tokens.size());
    Evidence evidence{std::span(parts).first(numbers), std::span(parts).subspan(numbers, levels),
                      std::span(parts).last(tokens.size())};
    predictor_.Explain(rows_.Slice(row, 1), {winner, rival}, evidence);
    MakeFinite({parts.data(), 1, parts.size()});

    // Recalibration leaves something over. Without a feature to give it to, it is the prior's.
    const double prior =
        kernels::AbsoluteSum(parts) > 0 ? log_priors[winner] - log_priors[rival] : log_odds;
    Spread(log_odds - prior, parts);
    const std::span<double> by_feature = contributions.values[row];
    for (std::size_t j = 0; j < features.size(); ++j) {
      if (features[j].numeric()) by_feature[j] = evidence.of_numbers[features[j].column];
      if (features[j].categorical()) by_feature[j] = evidence.of_levels[features[j].column];
    }
    for (std::size_t i = 0; const Token& token : tokens)
      by_feature[token.feature] += evidence.of_tokens[i++];
    terms[row] = TermsOf(tokens, evidence);

    if (policy.has_learned_priors()) {
      evidence.variance +=
          1 / subject_.classifier.weight(winner) + 1 / subject_.classifier.weight(rival);
    }
    const double margin = policy.recalibrates ? NAN : kErrorsIn95 * std::sqrt(evidence.variance);
    std::ranges::copy(std::array{static_cast<double>(winner), static_cast<double>(rival), log_odds,
                                 prior, log_odds - margin, log_odds + margin},
                      summary.values[row].begin());
  }
  extras.push_back(std::move(summary));
  extras.push_back(std::move(contributions));
  return terms;
}

}  // namespace efda
