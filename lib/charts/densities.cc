#include "charts/densities.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "family/catalogue.h"

namespace efda::charts {
namespace {

using LogDensity = std::function<std::vector<double>(std::span<const double>)>;

constexpr double kTail = 0.003;  // The share at each end that is left out of a range.
constexpr double kDeviations = 3;

// The edges of cells that cover any likely scale, of both signs.
std::vector<double> WideEdges(const Support& support) {
  std::vector<double> edges;
  for (int step = -120; step <= 120; ++step) {
    for (const double sign : {-1.0, 1.0}) {
      edges.push_back(std::clamp(sign * std::pow(10, step / 4.0), support.lowest, support.highest));
    }
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

// The first and the last edge of the cells that hold all but the tails, and of their neighbours.
std::pair<std::size_t, std::size_t> Bulk(const LogDensity& log_density,
                                         const std::vector<double>& edges) {
  std::vector<double> middles(edges.size() - 1);
  for (std::size_t i = 0; i < middles.size(); ++i) middles[i] = (edges[i] + edges[i + 1]) / 2;

  std::vector<double> masses = log_density(middles);
  for (std::size_t i = 0; i < masses.size(); ++i) {
    masses[i] += std::log(edges[i + 1] - edges[i]);
    if (!std::isfinite(masses[i])) masses[i] = std::numeric_limits<double>::lowest();
  }
  const double top = std::ranges::max(masses);
  for (double& mass : masses) mass = std::exp(mass - top);
  std::partial_sum(masses.begin(), masses.end(), masses.begin());

  const auto cell_at = [&](double share) {
    const auto cell = std::ranges::lower_bound(masses, share * masses.back());
    return static_cast<std::size_t>(cell - masses.begin());
  };
  return {std::max<std::size_t>(cell_at(kTail), 1) - 1,
          std::min(cell_at(1 - kTail) + 2, masses.size())};
}

// A family has no quantile function, so this closes in on its bulk with ever finer cells.
std::pair<double, double> RangeOf(const LogDensity& log_density, const Support& support) {
  constexpr std::size_t kCells = 64;
  std::vector<double> edges = WideEdges(support);
  for (int round = 0; round < 12 && edges.size() > 1; ++round) {
    const auto [first, last] = Bulk(log_density, edges);
    const std::pair range(edges[first], edges[last]);
    if (round > 0 && 2 * (last - first) > kCells) return range;

    edges.resize(kCells + 1);
    for (std::size_t i = 0; i <= kCells; ++i) {
      edges[i] = std::lerp(range.first, range.second, static_cast<double>(i) / kCells);
    }
  }
  return {edges.front(), edges.back()};
}

// `natural` ends with the log partition. A normal's eta . T(x) would cancel far from 0, so that
// goes by its mean and variance.
LogDensity LogDensityOf(const std::shared_ptr<const Family>& family,
                        std::span<const double> parameters, std::span<const double> natural) {
  if (family->traits().squared) {
    const std::array links{parameters[0], std::log(parameters[1])};
    return [=](std::span<const double> values) { return family->LogDensities(values, links); };
  }

  return [=](std::span<const double> values) {
    std::vector<double> logs;
    for (const double value : values) logs.push_back(family->LogBase(value) - natural.back());
    for (std::size_t i = 0; const Statistic& statistic : family->traits().statistics) {
      std::vector<double> terms(values.begin(), values.end());
      if (statistic.apply) statistic.apply(terms);
      kernels::AddScaled(natural[i++], terms, logs);
    }
    return logs;
  };
}

Density OfFamily(const std::shared_ptr<const Family>& family, std::span<const double> parameters,
                 std::span<const double> natural) {
  const LogDensity log_density = LogDensityOf(family, parameters, natural);
  Density density{.low = NAN, .high = NAN};
  density.at = [log_density](std::span<const double> values) {
    std::vector<double> densities = log_density(values);
    for (double& value : densities) value = std::exp(value);
    return densities;
  };
  if (std::isnan(parameters[0])) return density;

  // On a circle, h(x) is one over the period.
  const bool is_circular = family->traits().statistics[0].name == "cos";
  std::tie(density.low, density.high) = is_circular
                                            ? std::pair(0.0, std::exp(-family->LogBase(0)))
                                            : RangeOf(log_density, family->traits().support);
  return density;
}

struct Component {
  double weight;
  double mean;
};

Density NormalMixture(const std::vector<Component>& components, double variance) {
  double total = 0;
  for (const Component& component : components) total += component.weight;
  const double deviation = variance > 0 ? std::sqrt(variance) : NAN;
  const double height = std::numbers::inv_sqrtpi / std::numbers::sqrt2 / deviation / total;

  const auto at = [=](std::span<const double> values) {
    std::vector<double> densities(values.size());
    for (const auto& [weight, mean] : components) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        densities[i] += weight * height * std::exp(-std::pow(values[i] - mean, 2) / variance / 2);
      }
    }
    return densities;
  };
  const auto [lowest, highest] = std::ranges::minmax(components, {}, &Component::mean);
  return {at, lowest.mean - kDeviations * deviation, highest.mean + kDeviations * deviation};
}

// A subclass is named by its class and a number.
std::vector<Component> ComponentsOf(const Study& study, const Table& means, std::size_t k,
                                    std::size_t column) {
  const Table* subclasses = study.Find("subclass_means");
  const Table* weights = study.Find("subclass_weights");
  std::vector<Component> components;
  for (std::size_t i = 0; subclasses != nullptr && i < subclasses->rows.size(); ++i) {
    const std::string_view name = subclasses->rows[i];
    if (name.substr(0, name.rfind(' ')) != means.rows[k]) continue;
    components.push_back({weights->values[i][0], subclasses->values[i][column]});
  }
  if (components.empty()) components.push_back({1, means.values[k][column]});
  return components;
}

double VarianceOf(const Study& study, const std::string& prefix, const std::string& class_name,
                  std::size_t column) {
  for (const std::string& name : {"covariance/" + class_name, prefix + "pooled_covariance"}) {
    if (const Table* table = study.Find(name)) return table->values[column][column];
  }

  const Table* scatter = study.Find(prefix + "pooled_scatter");
  const Classifier& classifier = study.model.classifier();
  double weight = 0;
  for (std::size_t k = 0; k < classifier.classes(); ++k) weight += classifier.weight(k);
  return scatter != nullptr ? scatter->values[column][column] / weight : NAN;
}

std::vector<Density> OfGaussians(const Study& study, const Feature& feature) {
  const std::string prefix = IsJoint(feature.type) ? feature.type + "/" : "";
  const Table* means = study.Find(prefix + "means");
  if (means == nullptr) return {};
  const auto found = std::ranges::find(means->columns, feature.name);
  if (found == means->columns.end()) return {};

  const auto column = static_cast<std::size_t>(found - means->columns.begin());
  std::vector<Density> densities;
  densities.reserve(study.shown.size());
  for (const std::size_t k : study.shown) {
    densities.push_back(NormalMixture(ComponentsOf(study, *means, k, column),
                                      VarianceOf(study, prefix, means->rows[k], column)));
  }
  return densities;
}

}  // namespace

Densities DensitiesOf(const Study& study, const Feature& feature) {
  const Table* name = study.Find("family", feature.name);
  const Table* parameters = study.Find("parameters", feature.name);
  const Table* natural = study.Find("natural_parameters", feature.name);
  if (name == nullptr || parameters == nullptr || natural == nullptr) {
    return {feature.type, feature.support.whole, OfGaussians(study, feature)};
  }

  const NumberType type = ParseType(name->text);
  Densities densities{type.text, type.support.whole};
  for (const std::size_t k : study.shown) {
    densities.of_classes.push_back(
        OfFamily(type.family, parameters->values[k], natural->values[k]));
  }
  return densities;
}

}  // namespace efda::charts
