#include "learn/auto/training.h"

#include <cmath>
#include <numeric>

namespace efda {

Grid<float> PickEvents(ConstBlock block, const Indices& rows, const Indices& events) {
  Grid<float> picked(rows.size(), InWholeGroups(events.size()));
  for (std::size_t j = 0; const std::size_t row : rows) {
    std::ranges::transform(events, picked[j++].begin(),
                           [values = block[row]](std::size_t event) { return values[event]; });
  }
  return picked;
}

Grid<float> BlockOf(ConstView table) {
  Grid<float> block(table.columns, InWholeGroups(table.rows));
  for (std::size_t event = 0; event < table.rows; ++event) {
    for (std::size_t j = 0; const double value : table[event])
      block[j++][event] = static_cast<float>(value);
  }
  return block;
}

Indices Iota(std::size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

Training::Training(const Labelled& all, const Indices& chosen, std::size_t classes) : all_(all) {
  std::vector<Indices> members(classes);
  for (const std::size_t event : chosen)
    members[static_cast<std::size_t>(all.labels.classes[event])].push_back(event);

  for (const Indices& own : members) {
    starts_.push_back(events_.size());
    counts_.push_back(own.size());
    for (std::size_t i = 0; i < InWholeGroups(own.size()); ++i) {
      const std::size_t event = events_.emplace_back(own[std::min(i, own.size() - 1)]);
      labels.push_back(i < own.size() ? all.labels.classes[event] : -1);
      weights.push_back(i < own.size() ? static_cast<float>(all.labels.weight(event)) : 0);
    }
  }

  const Grid<float> unranked = PickEvents(all.columns, Iota(all.columns.rows), events_);
  summary = Summarise(unranked);
  columns = PickRows(unranked.view(), summary.ranking);
}

ClassSummary Training::Summarise(ConstBlock block) const {
  ClassSummary result{std::vector<double>(classes()), Matrix(classes(), block.rows)};
  std::vector<double> centre(block.rows);
  std::vector<double> within(block.rows);
  std::vector<double> between(block.rows);
  std::vector<double> squares(block.rows);
  std::vector<double> deviations(block.rows);
  double total = kLeastWeight;
  double present = 0;

  for (std::size_t k = 0; k < classes(); ++k) {
    if (counts_[k] == 0) continue;
    const double weight = result.weights[k] =
        std::reduce(WeightsOf(k).begin(), WeightsOf(k).end(), 0.0);
    kernels::WeightedSums(Of(k, block), WeightsOf(k), result.means[k], squares);
    total += weight;
    ++present;
    for (std::size_t j = 0; double& mean : result.means[k]) {
      centre[j] += mean;
      mean /= weight;
      const double scatter = std::max(squares[j] - weight * mean * mean, 0.0);
      within[j] += scatter;
      deviations[j] += std::sqrt(weight * scatter);
      between[j++] += weight * mean * mean;
    }
  }

  // A variance is steadied by one row of that over all classes. A number's rank also counts how
  // the classes' deviations differ, and is rounded so that equal ones tie in any units.
  std::vector<double> keys;
  for (std::size_t j = 0; j < block.rows; ++j) {
    const double all =
        within[j] + std::max(between[j] - centre[j] * centre[j] / total, 0.0) + 1e-6 * total;
    result.variances.push_back((within[j] + all / total) / (std::max(total - present, 0.0) + 1));
    result.strengths.push_back(1 - (within[j] + 1e-6 * total) / all);
    const double spread =
        j < all_.numbers ? (within[j] - deviations[j] * deviations[j] / total) / all : 0;
    keys.push_back(-std::round(1e4 * std::max(result.strengths[j], spread / 8)));
  }

  result.ranking = Iota(block.rows);
  std::ranges::stable_sort(result.ranking, {}, [&](std::size_t j) { return keys[j]; });
  return result;
}

Matrix Training::Scatter(ConstBlock block, const ClassSummary& of_block) const {
  Matrix scatter(block.rows, block.rows);
  kernels::AddGram(block, weights, scatter.view());

  Matrix means = of_block.means;
  for (std::size_t k = 0; k < classes(); ++k) {
    for (const double root = std::sqrt(of_block.weights[k]); double& mean : means[k]) mean *= root;
  }
  kernels::AddGram(means, scatter.view(), -1);
  return scatter;
}

Matrix CovarianceOf(Matrix scatter, const ClassSummary& summary, double kept) {
  const double factor = kept / kernels::AbsoluteSum(summary.weights);
  for (double& value : scatter.values()) value *= factor;
  for (std::size_t j = 0; j < scatter.rows(); ++j) scatter[j][j] = summary.variances[j] + kRidge;
  return scatter;
}

Whitener::Whitener(Matrix covariance)
    : weights(covariance.rows(), covariance.rows()),
      log_determinant(kernels::Whiten(covariance.view())) {
  const bool is_sound = !std::isnan(log_determinant);
  if (!is_sound) log_determinant = 0;

  for (std::size_t i = 0; i < weights.rows(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      weights[i][j] = is_sound ? static_cast<float>(covariance[i][j]) : static_cast<float>(i == j);
    }
  }
}

Grid<float> Whitener::Apply(ConstBlock columns) const {
  const std::size_t width = weights.rows();
  Grid<float> whitened(width + 1, columns.columns);
  kernels::LowerAffine(weights, std::vector<float>(width), columns.Rows(0, width),
                       whitened.view().Rows(0, width));
  kernels::SumSquares(whitened.view().Rows(0, width), whitened[width]);
  return whitened;
}

}  // namespace efda
