#include "learn/gaussian/tempering.h"

#include <array>
#include <cmath>
#include <numeric>

#include "numeric/kernels.h"

namespace efda {
namespace {

// So many classes stand for all.
constexpr std::size_t kMostTemperedClasses = 256;

// If a class's log-odds against a rival are m at its mean, then over its rows they are normal with
// the variance 2 m. Scaled by c, the rival's mean odds are exp(-rate m), for rate = c (1 - c). They
// are least at the last of these rates, which gives Bhattacharyya's bound on the mistakes.
constexpr std::array kRates{1.0 / 256, 1.0 / 128, 1.0 / 64, 1.0 / 32, 1.0 / 16, 1.0 / 8, 1.0 / 4};

using Doubts = std::array<double, kRates.size()>;

// Evenly spaced in the order of their biases, which does not depend on the order of the rows.
Indices Representatives(std::span<const double> biases) {
  Indices classes(biases.size());
  std::iota(classes.begin(), classes.end(), 0);
  if (classes.size() <= kMostTemperedClasses) return classes;

  std::ranges::sort(classes, {}, [biases](std::size_t k) { return biases[k]; });
  Indices chosen;
  for (std::size_t i = 0; i < kMostTemperedClasses; ++i) {
    chosen.push_back(classes[(2 * i + 1) * classes.size() / (2 * kMostTemperedClasses)]);
  }
  return chosen;
}

// For each rate, the odds of all rivals together, averaged over the classes. A rare class counts as
// much as any, so that the priors do not drown it. Stops once the least of them is `enough`.
Doubts MeasureDoubts(const Discriminants& fit, double enough) {
  const std::vector<double> biases = fit.Biases();
  const Indices classes = Representatives(biases);

  Doubts doubts{};
  for (const std::size_t k : classes) {
    Matrix scores = Product(fit.offsets.view().Rows(k, 1), fit.weights);
    const std::span<double> odds = scores[0];
    for (std::size_t rival = 0; rival < odds.size(); ++rival) {
      const double margin = -biases[k] - (odds[rival] + biases[rival]);
      odds[rival] = -std::min(kRates[0] * (margin > 0 ? margin : 0), 10.0);
    }
    kernels::Exp(odds);
    odds[k] = 0;

    const double own = (fit.class_weights[k] + 0.5) * static_cast<double>(classes.size());
    for (double& doubt : doubts) {
      for (std::size_t rival = 0; rival < odds.size(); ++rival) {
        doubt += odds[rival] * (fit.class_weights[rival] + 0.5) / own;
        odds[rival] *= odds[rival];
      }
    }
    if (doubts.back() >= enough) break;
  }
  return doubts;
}

// The log of the doubt is close to linear in the rate.
double RateOf(double doubt, const Doubts& doubts) {
  if (doubts[0] <= doubt) return kRates[0];

  std::size_t above = 0;
  while (doubts[above + 1] > doubt) ++above;
  const double share =
      std::log(doubts[above] / doubt) / std::log(doubts[above] / doubts[above + 1]);
  return std::lerp(kRates[above], kRates[above + 1], share);
}

}  // namespace

double Tempering(const Discriminants& discriminants) {
  const auto classes = static_cast<double>(discriminants.class_weights.size());
  const double rows = kernels::AbsoluteSum(discriminants.class_weights);

  // Classes that had directions of their own would leave correlations in the pooled covariance.
  const double mistakes = (classes - 2) * (1 - discriminants.metric->noise_share);
  if (mistakes <= 0) return 1;

  const double affordable = mistakes / rows;
  const Doubts doubts = MeasureDoubts(discriminants, affordable);
  if (doubts.back() >= affordable) return 1;

  // Close to the c of a low rate, and without a jump to 1 at the highest.
  const double rate = RateOf(affordable, doubts);
  return std::max(rate / (1 - 12 * rate * rate), 2 / classes);
}

}  // namespace efda
