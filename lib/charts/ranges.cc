#include "charts/ranges.h"

#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "family/family.h"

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
std::pair<double, double> BulkRange(const LogDensity& log_density, const Support& support) {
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

std::pair<double, double> FamilyRange(const Family& family, std::span<const double> links) {
  if (family.traits().period > 0) return {0, family.traits().period};
  if (std::isnan(links[0])) return {NAN, NAN};
  return BulkRange(
      [&](std::span<const double> values) { return family.LogDensities(values, links); },
      family.traits().support);
}

std::pair<double, double> NormalRange(const NormalComponent& normal) {
  const double reach = normal.variance > 0 ? kDeviations * std::sqrt(normal.variance) : NAN;
  return {normal.mean - reach, normal.mean + reach};
}

}  // namespace

std::pair<double, double> RangeOf(const NumberMarginal& marginal, const Indices& classes) {
  if (marginal.pooled) return NormalRange(*marginal.pooled);

  std::pair<double, double> range(NAN, NAN);
  const auto widen = [&](const std::pair<double, double>& own) {
    range = {std::fmin(range.first, own.first), std::fmax(range.second, own.second)};
  };
  for (const std::size_t k : classes) {
    if (marginal.family) {
      widen(FamilyRange(*marginal.family, marginal.links[k]));
    } else {
      for (const NormalComponent& normal : marginal.mixtures[k]) widen(NormalRange(normal));
    }
  }
  return range;
}

}  // namespace efda::charts
