#include "learn/families/family_fit.h"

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

void PutSums(const Sample& sample, bool squared, std::span<double> sums) {
  sums[0] = sample.weight;
  kernels::AddScaled(sample.weight, sample.means, sums.subspan(1, sample.means.size()));
  if (squared) sums.back() = sample.scatters[0] + sums[1] * sample.means[0];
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

}  // namespace

FamilyFit FitFamily(std::shared_ptr<const Family> family, const Samples& samples,
                    Estimator estimator) {
  const std::size_t classes = samples.moments.classes();
  FamilyFit fit{.family = std::move(family), .all = {samples.all.begin(), samples.all.end()}};
  fit.sums = Matrix(classes, 1 + fit.family->traits().size());
  if (fit.all[0].weight == 0) return fit;

  const Links common = EstimateForAll(*fit.family, fit.all, estimator);
  fit.links = Matrix(classes, common.size());
  fit.variances = Matrix(classes, common.size(), HUGE_VAL);

  for (std::size_t k = 0; k < classes; ++k) {
    const Sample sample = samples[k];
    PutSums(sample, fit.family->traits().squared, fit.sums[k]);
    const Links links = sample.weight > 0 ? fit.family->Estimate(sample, estimator) : common;
    for (std::size_t link = 0; link < links.size(); ++link) {
      fit.links[k][link] = links[link].value;
      if (sample.weight > 0) fit.variances[k][link] = std::max(links[link].variance, 1e-290);
    }
  }
  return fit;
}

void ShrinkTogether(std::span<FamilyFit> fits) {
  std::vector<Comparison> comparisons;
  std::vector<Contrast> contrasts;
  for (FamilyFit& fit : fits) {
    for (std::size_t link = 0; fit.varies() && link < fit.links.columns(); ++link) {
      Comparison comparison(fit, link);
      const Contrast contrast = comparison.Measure();
      if (contrast.freedom < 1) continue;
      comparisons.push_back(std::move(comparison));
      contrasts.push_back(contrast);
    }
  }

  const std::vector<double> shares = NoiseShares(contrasts);
  for (std::size_t i = 0; i < comparisons.size(); ++i) comparisons[i].Shrink(shares[i]);
}

}  // namespace efda
