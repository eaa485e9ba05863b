#include "learn/counts/outcomes.h"

#include <cmath>
#include <numeric>

#include "family/family.h"

namespace efda {
namespace {

// The margins of one feature's counts, which are levels x classes.
struct Margins {
  explicit Margins(const Matrix& counts) : classes(counts.columns()) {
    for (std::size_t level = 0; level < counts.rows(); ++level) {
      kernels::AddScaled(1, counts[level], classes);
      shares.push_back(std::reduce(counts[level].begin(), counts[level].end()));
    }
    const double total = std::reduce(classes.begin(), classes.end());
    for (double& share : shares) share = total > 0 ? share / total : 0;
  }

  std::vector<double> classes;  // The weight of each class's rows that have a level.
  std::vector<double> shares;   // Of each level, in all those rows.
};

// Pearson's test that levels and classes are independent.
Contrast Measure(const Matrix& counts, const Margins& margins) {
  Contrast contrast;
  for (std::size_t level = 0; level < counts.rows(); ++level) {
    for (std::size_t k = 0; k < counts.columns(); ++k) {
      const double expected = margins.shares[level] * margins.classes[k];
      const double excess = counts[level][k] - expected;
      if (expected > 0) contrast.statistic += excess * excess / expected;
    }
  }

  const auto freedom = [](const std::vector<double>& margin) {
    const auto present = std::ranges::count_if(margin, [](double value) { return value > 0; });
    return std::max(static_cast<double>(present) - 1, 0.0);
  };
  contrast.freedom = freedom(margins.classes) * freedom(margins.shares);
  return contrast;
}

// Log probabilities with a Dirichlet prior at the common shares, worth `prior_rows` rows.
Matrix Smoothed(const Matrix& counts, const Margins& margins, double prior_rows) {
  Matrix logs(counts.rows(), counts.columns());
  for (std::size_t level = 0; level < counts.rows(); ++level) {
    const double share = margins.shares[level];
    for (std::size_t k = 0; k < counts.columns(); ++k) {
      const double rows = margins.classes[k] + prior_rows;
      logs[level][k] = FiniteLog(rows > 0 ? (counts[level][k] + prior_rows * share) / rows : share);
    }
  }
  return logs;
}

}  // namespace

std::vector<Matrix> LogProbabilities(std::span<const Matrix> counts, Estimator estimator) {
  std::vector<Margins> margins;
  std::vector<Contrast> contrasts;
  Indices compared;  // A feature with one level, or one class, has nothing to compare.
  for (std::size_t j = 0; j < counts.size(); ++j) {
    const Contrast contrast = Measure(counts[j], margins.emplace_back(counts[j]));
    if (contrast.freedom == 0) continue;
    contrasts.push_back(contrast);
    compared.push_back(j);
  }

  std::vector<double> prior_rows(counts.size());
  if (estimator == Estimator::kShrunk) {
    const std::vector<double> shares = NoiseShares(contrasts);
    for (std::size_t i = 0; i < compared.size(); ++i) {
      const double noise_rows = NoisePrecision(margins[compared[i]].classes, shares[i]);
      prior_rows[compared[i]] = std::max(1.0, noise_rows);
    }
  }

  std::vector<Matrix> logs;
  logs.reserve(counts.size());
  for (std::size_t j = 0; j < counts.size(); ++j) {
    logs.push_back(Smoothed(counts[j], margins[j], prior_rows[j]));
  }
  return logs;
}

void DescribeOutcomes(const Table& model, const Matrix& counts, const Matrix& logs,
                      Tables& tables) {
  Matrix probabilities = logs;
  kernels::Exp(probabilities.values());

  for (const auto& [name, values] : {std::pair<const char*, ConstView>("sums", counts),
                                     {"parameters", probabilities},
                                     {"natural_parameters", logs}}) {
    Table& table = tables.emplace_back(model);
    table.name += name;
    table.values = Transposed(values);
  }
}

}  // namespace efda
