#include "learn/lda_scorer.h"

#include <cmath>
#include <map>

#include "numeric/kernels.h"

namespace efda {
namespace {

Matrix Product(ConstView left, ConstView right) {
  Matrix product(left.rows, right.rows);
  kernels::AddProduct(left, right, product.view());
  return product;
}

// Adds factor * ((rows . weights[k]) - (offsets[k] . weights[k]) / 2), for each class k.
void AddDiscriminants(double factor, ConstView rows, ConstView offsets, ConstView weights,
                      View<double> scores) {
  const Matrix products = Product(rows, weights);
  for (std::size_t k = 0; k < weights.rows; ++k) {
    const double half = kernels::Dot(offsets[k], weights[k]) / 2;
    for (std::size_t row = 0; row < rows.rows; ++row) {
      scores[row][k] += factor * (products[row][k] - half);
    }
  }
}

}  // namespace

std::vector<double> Discriminants::Biases() const {
  std::vector<double> biases(weights.rows());
  for (std::size_t k = 0; k < biases.size(); ++k) {
    biases[k] = -kernels::Dot(offsets[k], weights[k]) / 2;
  }
  return biases;
}

LdaScorer::LdaScorer(std::shared_ptr<const Metric> metric, Discriminants discriminants)
    : LdaScorer(std::move(metric), discriminants, discriminants.Biases()) {}

LdaScorer::LdaScorer(std::shared_ptr<const Metric> metric, Discriminants& discriminants,
                     std::vector<double> biases)
    : metric_(std::move(metric)),
      offsets_(std::move(discriminants.offsets)),
      confidence_(discriminants.confidence),
      form_(std::move(discriminants.centre), metric_->scale, std::move(discriminants.weights),
            std::move(biases)) {}

std::optional<Indices> LdaScorer::TryPosteriors(const Rows& rows,
                                                std::span<const double> log_priors,
                                                View<float> probabilities) const {
  return form_.SinglePosteriors(rows.numbers, log_priors, probabilities);
}

Indices LdaScorer::Gaps(std::span<const double> values) const {
  Indices gaps;
  for (std::size_t j = 0; j < form_.columns(); ++j) {
    if (std::isnan(values[j]) && metric_->scale[j] > 0) gaps.push_back(j);
  }
  return gaps;
}

void LdaScorer::AddLogDensities(const Rows& rows, View<double> scores) const {
  const Matrix standard = form_.Standardise(rows.numbers);
  if (!rows.may_have_gaps) return form_.AddScores(standard, scores);

  std::map<Indices, Indices> rows_by_gaps;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows_by_gaps[Gaps(rows.numbers[row])].push_back(row);
  }

  for (const auto& [gaps, members] : rows_by_gaps) {
    const Matrix group = PickRows(standard.view(), members);
    Matrix group_scores(members.size(), scores.columns);
    if (gaps.empty()) {
      form_.AddScores(group, group_scores.view());
    } else if (metric_->singular || 2 * gaps.size() > form_.columns()) {
      AddScoresOfTheRest(group, gaps, group_scores.view());
    } else {
      AddCorrectedScores(group, gaps, group_scores.view());
    }

    for (std::size_t member = 0; member < members.size(); ++member) {
      kernels::AddScaled(1, group_scores[member], scores[members[member]]);
    }
  }
}

// For few gaps. With P the precision, c the confidence, G the gaps and z zero there, integrating
// them out adds g' inverse(c P_GG) g / 2 to the full score, where g = w_G - c P_G z.
void LdaScorer::AddCorrectedScores(ConstView standard, const Indices& gaps,
                                   View<double> scores) const {
  const Matrix precision_rows = PickRows(metric_->precision.view(), gaps);
  Matrix inverse = PickColumns(precision_rows, gaps);
  if (!kernels::Invert(inverse.view())) return AddScoresOfTheRest(standard, gaps, scores);

  Matrix pull = Product(standard, precision_rows);
  for (double& value : pull.values()) value *= confidence_;
  const Matrix gap_weights = PickColumns(form_.weights(), gaps);

  form_.AddScores(standard, scores);
  AddDiscriminants(-1 / confidence_, pull, gap_weights, Product(gap_weights, inverse), scores);
}

// For many gaps: the discriminants of the features that are there.
void LdaScorer::AddScoresOfTheRest(ConstView standard, const Indices& gaps,
                                   View<double> scores) const {
  Indices rest;
  std::vector<double> deviations;
  for (std::size_t j = 0; j < form_.columns(); ++j) {
    if (metric_->scale[j] == 0 || std::ranges::binary_search(gaps, j)) continue;
    rest.push_back(j);
    deviations.push_back(1 / metric_->scale[j]);
  }

  Matrix precision = PickSquare(metric_->correlation, rest);
  kernels::PseudoInvert(precision.view(), deviations);
  const Matrix offsets = PickColumns(offsets_, rest);
  AddDiscriminants(confidence_, PickColumns(standard, rest), offsets, Product(offsets, precision),
                   scores);
}

}  // namespace efda
