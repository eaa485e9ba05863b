// The family of a feature that was declared without one: among those that hold all of its values so
// far, the one of best likelihood within the classes, by the Bayesian information criterion.
#include "family/catalogue.h"
#include "family/samples.h"

namespace efda {
namespace {

// The normal takes any value, so another family must beat it by this many nats.
constexpr double kMargin = 2;

std::vector<const char*> Rivals(const Sketch& sketch) {
  std::vector<const char*> rivals{"exponential"};
  if (!sketch.has_fraction()) rivals = {"poisson", "negative_binomial"};
  if (sketch.lowest() > 1 / limits::kMagnitude) {
    rivals.insert(rivals.end(), {"gamma", "lognormal", "weibull"});
  }
  return rivals;
}

double Criterion(const Family& family, const std::vector<Sketch::Points>& classes, bool whole) {
  const Moments moments = MomentsOf(family, classes);
  const std::vector<ColumnSummary> all = moments.Summaries();
  const Samples samples{moments, 0, all};

  double criterion = 0;
  for (std::size_t k = 0; k < classes.size(); ++k) {
    if (samples[k].weight == 0) continue;
    std::vector<double> links;
    for (const Link& link : family.Estimate(samples[k], Estimator::kShrunk)) {
      links.push_back(link.value);
    }

    // At a whole number, a density stands for a probability.
    std::vector<double> logs = family.LogDensities(classes[k].values, links);
    for (double& log : logs) log = whole ? std::min(log, 0.0) : log;
    criterion += kernels::Dot(classes[k].weights, logs) -
                 static_cast<double>(links.size()) * std::log1p(samples[k].weight) / 2;
  }
  return criterion;
}

std::string Choose(const Sketch& sketch, Estimator estimator) {
  if (sketch.has_negative() || sketch.lowest() >= sketch.highest()) return "normal";
  const bool whole = !sketch.has_fraction();
  if (whole && sketch.highest() == 1) return "bernoulli";

  const std::vector<Sketch::Points> classes = sketch.ByClass();
  double weight = 0;
  for (const Sketch::Points& points : classes) weight += kernels::AbsoluteSum(points.weights);

  std::string best = "normal";
  double best_criterion = Criterion(*ParseType(best).family, classes, whole) + kMargin;
  for (const char* rival : Rivals(sketch)) {
    NumberType type = ParseType(rival);
    const double shared_cost = type.choose ? std::log1p(weight) / 2 : 0;
    if (type.choose) type = ParseType(type.choose(sketch, estimator));

    const double criterion = Criterion(*type.family, classes, whole) - shared_cost;
    if (criterion > best_criterion) {
      best = type.text;
      best_criterion = criterion;
    }
  }
  return best;
}

}  // namespace

NumberType MakeChoice(Options& /*options*/) { return {.choose = Choose}; }

}  // namespace efda
