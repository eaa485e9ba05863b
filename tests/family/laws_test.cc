// Laws that hold for every family in the catalogue.
#include <cmath>
#include <map>
#include <random>

#include <gmock/gmock.h>

#include "family/catalogue.h"
#include "family/samples.h"

namespace efda {
namespace {

// A member of a family, and a range that holds all but a negligible part of it.
struct Example {
  std::string type;
  std::vector<double> links;
  double lowest;
  double highest;
};

const std::multimap<std::string_view, Example> kExamples{
    {"normal", {"normal", {1.5, 0.4}, -15, 18}},
    {"normal", {"normal(variance=2)", {-1, std::log(2)}, -18, 16}},
    {"lognormal", {"lognormal", {0.3, -2}, 0, 40}},
    {"exponential", {"exponential", {0.7}, 0, 80}},
    {"gamma", {"gamma", {1, 1.2}, 0, 60}},
    {"gamma", {"gamma(shape=2.5)", {0.5}, 0, 40}},
    {"chi_squared", {"chi_squared", {2}, 0, 120}},
    {"weibull", {"weibull(shape=3)", {2}, 0, 10}},
    {"weibull", {"weibull(shape=2,unit=10)", {-1}, 0, 50}},
    {"laplace", {"laplace(location=2)", {0.2}, -48, 52}},
    {"pareto", {"pareto(minimum=2)", {-2}, 2, 150}},
    {"inverse_gaussian", {"inverse_gaussian", {0.5, -1.5}, 0, 40}},
    {"beta", {"beta", {0.4, 2.2}, 0, 1}},
    {"von_mises", {"von_mises(period=24)", {1.5, -2}, 0, 24}},
    {"von_mises", {"von_mises", {600, 300}, 0, 2 * M_PI}},
    {"poisson", {"poisson", {1.3}, 0, 60}},
    {"geometric", {"geometric", {0.9}, 0, 200}},
    {"negative_binomial", {"negative_binomial(dispersion=3.5)", {1.6}, 0, 200}},
    {"bernoulli", {"bernoulli", {-0.8}, 0, 1}},
    {"binomial", {"binomial(trials=12)", {0.6}, 0, 12}},
};

std::vector<Example> Examples() {
  std::vector<Example> examples;
  examples.reserve(kExamples.size());
  for (const auto& [name, example] : kExamples) examples.push_back(example);
  return examples;
}

TEST(Catalogue, EveryFamilyHasAnExample) {
  for (const std::string_view name : TypeNames()) {
    const bool has_no_family_of_its_own = name == "multinomial" || name == kChosenType;
    EXPECT_NE(kExamples.contains(name), has_no_family_of_its_own) << name;
  }
}

class Laws : public testing::TestWithParam<Example> {
 protected:
  // Each whole number with its probability, or the midpoints of a fine grid with theirs.
  [[nodiscard]] Sketch::Points Masses() const {
    const bool whole = family->traits().support.whole;
    const double step = whole ? 1 : (GetParam().highest - GetParam().lowest) / 100'000;
    Sketch::Points points;
    for (double i = whole ? 0 : 0.5; GetParam().lowest + i * step <= GetParam().highest; ++i) {
      points.values.push_back(GetParam().lowest + i * step);
    }
    points.weights = family->LogDensities(points.values, GetParam().links);
    for (double& weight : points.weights) weight = step * std::exp(weight) + 1e-300;
    return points;
  }

  [[nodiscard]] std::vector<double> Draw(std::size_t count) const {
    const Sketch::Points masses = Masses();
    std::discrete_distribution<std::size_t> place(masses.weights.begin(), masses.weights.end());
    std::mt19937_64 random(1);
    std::vector<double> values(count);
    for (double& value : values) value = masses.values[place(random)];
    return values;
  }

  [[nodiscard]] Moments MomentsOver(std::span<const double> values) const {
    return MomentsOf(*family, {{{values.begin(), values.end()}, std::vector(values.size(), 1.0)}});
  }

  [[nodiscard]] std::vector<double> Estimate(const Moments& moments, Estimator estimator) const {
    const std::vector<ColumnSummary> all = moments.Summaries();
    std::vector<double> links;
    for (const Link& link : family->Estimate(Samples{moments, 0, all}[0], estimator)) {
      links.push_back(link.value);
    }
    return links;
  }

  const std::shared_ptr<const Family> family = ParseType(GetParam().type).family;
};

INSTANTIATE_TEST_SUITE_P(, Laws, testing::ValuesIn(Examples()), [](const auto& example) {
  const std::string& type = example.param.type;
  return type.substr(0, type.find('(')) + "_" + std::to_string(example.index);
});

TEST_P(Laws, TheDensityIntegratesToOne) {
  EXPECT_NEAR(kernels::AbsoluteSum(Masses().weights), 1, 1e-5);
}

TEST_P(Laws, TheDerivativesOfTheLogPartitionAreTheMomentsOfT) {
  constexpr std::size_t kDraws = 100'000;
  const std::vector<double> values = Draw(kDraws);
  std::vector<std::vector<double>> columns;
  for (const Statistic& statistic : family->traits().statistics) {
    columns.push_back(values);
    if (statistic.apply) statistic.apply(columns.back());
  }
  if (family->traits().squared) {
    columns.push_back(columns[0]);
    for (double& value : columns[1]) value *= value;
  }

  const Jet partition = family->LogPartition(family->At(GetParam().links).natural);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const double mean = std::reduce(columns[i].begin(), columns[i].end()) / kDraws;
    EXPECT_NEAR(mean, partition.gradient[i], 5 * std::sqrt(partition.hessian[i][i] / kDraws));
    for (double& value : columns[i]) value -= mean;

    for (std::size_t j = 0; j <= i; ++j) {
      EXPECT_NEAR(kernels::Dot(columns[i], columns[j]) / kDraws, partition.hessian[i][j],
                  0.05 * std::sqrt(partition.hessian[i][i] * partition.hessian[j][j]));
    }
  }
}

TEST_P(Laws, TheEstimateFromADistributionIsThatDistribution) {
  const std::vector<double> links =
      Estimate(MomentsOf(*family, {Masses()}), Estimator::kMaximumLikelihood);
  for (std::size_t i = 0; i < links.size(); ++i) {
    EXPECT_NEAR(links[i], GetParam().links[i], 1e-4 * (1 + std::abs(links[i])));
  }
}

TEST_P(Laws, TheDefaultEstimateTendsToTheTextbooks) {
  const Moments moments = MomentsOver(Draw(20'000));
  const std::vector<double> textbook = Estimate(moments, Estimator::kMaximumLikelihood);
  const std::vector<double> shrunk = Estimate(moments, Estimator::kShrunk);
  for (std::size_t i = 0; i < shrunk.size(); ++i) {
    EXPECT_NEAR(shrunk[i], textbook[i], 1e-3 * (1 + std::abs(textbook[i])));
  }
}

TEST_P(Laws, MergingEqualsOnePass) {
  const std::vector<double> values = Draw(500);
  Moments merged = MomentsOver(std::span(values).first(120));
  merged.Merge(MomentsOver(std::span(values).subspan(120)), {0}, SamePlaces(merged.columns()));
  EXPECT_THAT(Estimate(merged, Estimator::kShrunk),
              testing::Pointwise(testing::DoubleNear(1e-7),
                                 Estimate(MomentsOver(values), Estimator::kShrunk)));
}

TEST_P(Laws, AClassOfOneValueHasAFiniteDensity) {
  const std::vector<double> values = Draw(20);
  const Moments moments =
      MomentsOf(*family, {{{values[0]}, {3}}, {values, std::vector(values.size(), 1.0)}});
  for (const Estimator estimator : {Estimator::kShrunk, Estimator::kMaximumLikelihood}) {
    for (const double log : family->LogDensities(values, Estimate(moments, estimator))) {
      EXPECT_TRUE(std::isfinite(log));
    }
  }
}

TEST(Sketch, KeepsTheMeanAndVarianceInAnyOrder) {
  std::mt19937_64 random(1);
  Matrix rows(5000, 1);
  for (double& value : rows.values()) value = std::lognormal_distribution(0.0, 1.5)(random);
  const std::vector<std::int32_t> classes(rows.rows(), 0);
  const auto points_of = [&] {
    Sketch sketch;
    sketch.Grow(1);
    sketch.Add(rows, 0, {classes});
    return sketch.ByClass()[0];
  };

  const Sketch::Points points = points_of();
  std::vector<double> squares = points.values;
  for (double& value : squares) value *= value;
  EXPECT_LE(points.values.size(), 2 * Sketch::kBins);
  EXPECT_NEAR(kernels::Dot(points.weights, points.values) / kernels::AbsoluteSum(rows.values()), 1,
              1e-12);
  EXPECT_NEAR(kernels::Dot(points.weights, squares) / kernels::Dot(rows.values(), rows.values()), 1,
              1e-12);

  std::ranges::sort(rows.values());
  EXPECT_THAT(points_of().values, testing::Pointwise(testing::DoubleNear(1e-9), points.values));
}

}  // namespace
}  // namespace efda
