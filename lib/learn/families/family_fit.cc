#include "learn/family_fit.h"

#include <cmath>

namespace efda {
namespace {

// The estimate from all classes' rows together.
Links EstimateForAll(const Family& family, std::span<const ColumnSummary> all,
                     Estimator estimator) {
  std::vector<double> means;
  std::vector<double> scatters;
  for (const ColumnSummary& column : all) {
    means.push_back(column.mean);
    scatters.push_back(column.total);
  }
  return family.Estimate({all[0].weight, means, scatters, all}, estimator);
}

FamilyFit FitSeparately(const FamilyColumn& column, const Moments& moments,
                        std::span<const ColumnSummary> summaries, Estimator estimator) {
  FamilyFit fit{.all = summaries.subspan(column.first, column.count())};
  if (fit.all[0].weight == 0) return fit;

  const Links common = EstimateForAll(*column.family, fit.all, estimator);
  fit.links = Matrix(moments.classes(), common.size());
  fit.variances = Matrix(moments.classes(), common.size(), HUGE_VAL);

  for (std::size_t k = 0; k < moments.classes(); ++k) {
    const Sample sample{.weight = moments.observed(k, column.first),
                        .means = moments.means()[k].subspan(column.first, column.count()),
                        .scatters = moments.scatter()[k].subspan(column.first, column.count()),
                        .all = fit.all};
    const Links links = sample.weight > 0 ? column.family->Estimate(sample, estimator) : common;
    for (std::size_t link = 0; link < links.size(); ++link) {
      fit.links[k][link] = links[link].value;
      if (sample.weight > 0) fit.variances[k][link] = std::max(links[link].variance, 1e-290);
    }
  }
  return fit;
}

// One link of one feature, across the classes.
class Comparison {
 public:
  Comparison(FamilyFit& fit, std::size_t link) : fit_(&fit), link_(link) {
    for (std::size_t k = 0; k < fit.links.rows(); ++k) {
      precisions_.push_back(1 / fit.variances[k][link]);
    }
  }

  [[nodiscard]] Contrast Measure() const {
    const double average = Average(precisions_);
    Contrast contrast{.freedom = -1};
    for (std::size_t k = 0; k < precisions_.size(); ++k) {
      if (precisions_[k] == 0) continue;
      const double deviation = value(k) - average;
      contrast.statistic += precisions_[k] * deviation * deviation;
      ++contrast.freedom;
    }
    return contrast;
  }

  // Draws each class's estimate towards the others', the more so the less precise it is.
  void Shrink(double noise_share) {
    const double noise = NoisePrecision(precisions_, noise_share);
    std::vector<double> kept;
    kept.reserve(precisions_.size());
    for (const double own : precisions_) kept.push_back(own > 0 ? own / (own + noise) : 0);

    const double average = Average(kept);
    for (std::size_t k = 0; k < kept.size(); ++k) {
      if (kept[k] == 0) continue;
      // By three standard errors at most (Efron and Morris), so that a far class stays far.
      const double most = 3 / std::sqrt(precisions_[k]);
      value(k) += std::clamp((1 - kept[k]) * (average - value(k)), -most, most);
    }
  }

 private:
  [[nodiscard]] double& value(std::size_t k) const { return fit_->links[k][link_]; }

  [[nodiscard]] double Average(std::span<const double> weights) const {
    double total = 0;
    double average = 0;
    for (std::size_t k = 0; k < weights.size(); ++k) {
      total += weights[k];
      if (weights[k] > 0) average += weights[k] / total * (value(k) - average);
    }
    return average;
  }

  FamilyFit* fit_;
  std::size_t link_;
  std::vector<double> precisions_;
};

void ShrinkTogether(std::vector<FamilyFit>& fits) {
  std::vector<Comparison> comparisons;
  std::vector<Contrast> contrasts;
  for (FamilyFit& fit : fits) {
    for (std::size_t link = 0; fit.varies() && link < fit.links.columns(); ++link) {
      contrasts.push_back(comparisons.emplace_back(fit, link).Measure());
    }
  }

  const std::vector<double> shares = NoiseShares(contrasts);
  for (std::size_t i = 0; i < comparisons.size(); ++i) comparisons[i].Shrink(shares[i]);
}

}  // namespace

std::vector<FamilyFit> FitFamilies(std::span<const FamilyColumn> columns, const Moments& moments,
                                   std::span<const ColumnSummary> summaries, Estimator estimator) {
  std::vector<FamilyFit> fits;
  fits.reserve(columns.size());
  for (const FamilyColumn& column : columns) {
    fits.push_back(FitSeparately(column, moments, summaries, estimator));
  }
  if (estimator == Estimator::kShrunk) ShrinkTogether(fits);
  return fits;
}

}  // namespace efda
