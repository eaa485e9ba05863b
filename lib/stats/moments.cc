#include "stats/moments.h"

#include <cmath>
#include <map>

#include "base/error.h"
#include "base/limits.h"

namespace efda {

void Moments::StartCountingGaps() {
  if (has_gaps()) return;
  observed_ = Matrix(classes(), columns());
  for (std::size_t k = 0; k < classes(); ++k) std::ranges::fill(observed_[k], weights()[k]);
}

void Moments::Grow(std::size_t classes, std::size_t columns) {
  const auto is_positive = [](double weight) { return weight > 0; };
  if (columns > this->columns() && std::ranges::any_of(weights(), is_positive)) StartCountingGaps();
  if (has_gaps()) observed_.Grow(classes, columns);

  weights_.Grow(classes, 1);
  means_.Grow(classes, columns);
  scatter_.Grow(kind_ == Scatter::kDiagonal ? classes : columns, columns);

  if (kind_ == Scatter::kPerClass) class_scatters_.resize(classes);
  for (Matrix& scatter : class_scatters_) scatter.Grow(columns, columns);
}

void Moments::AddToClassScatters(ConstView deviations, Labels labels) {
  std::map<std::int32_t, Indices> members;
  std::size_t next = 0;
  for (const std::int32_t k : labels.classes) {
    if (k >= 0) members[k].push_back(next++);
  }
  for (const auto& [k, rows] : members) {
    kernels::AddGram(PickRows(deviations, rows),
                     class_scatters_[static_cast<std::size_t>(k)].view());
  }
}

void Moments::Add(ConstView rows, Labels labels, bool may_have_gaps) {
  for (std::size_t row = 0; may_have_gaps && !has_gaps() && row < rows.rows; ++row) {
    if (labels.classes[row] >= 0 && std::isnan(kernels::AbsoluteSum(rows[row]))) {
      StartCountingGaps();
    }
  }

  thread_local Matrix scratch;
  View<double> deviations = scratch.Reuse(rows.rows, rows.columns);
  const kernels::ClassMeans state{weights_.values(), means_.view(), observed_.view()};
  deviations.rows = kernels::UpdateMeans(rows, labels, state, deviations);

  if (kind_ == Scatter::kDiagonal) return kernels::AddSquares(deviations, labels, scatter_.view());
  kernels::AddGram(deviations, scatter_.view());
  if (kind_ == Scatter::kPerClass) AddToClassScatters(deviations, labels);
}

// The other's class means enter as rows of their weight, which adds the scatter between the two
// shards. Means that rest on different weights enter as different rows.
void Moments::Merge(const Moments& other) {
  kernels::AddScaled(1, other.scatter_.values(), scatter_.values());
  for (std::size_t k = 0; k < class_scatters_.size(); ++k) {
    kernels::AddScaled(1, other.class_scatters_[k].values(), class_scatters_[k].values());
  }
  if (other.has_gaps()) StartCountingGaps();

  Matrix row(1, columns());
  for (std::size_t k = 0; k < classes(); ++k) {
    std::vector<double> levels{0, other.weights()[k]};
    for (std::size_t j = 0; j < columns(); ++j) levels.push_back(other.observed(k, j));
    std::ranges::sort(levels);

    for (std::size_t step = 1; step < levels.size(); ++step) {
      const double weight = levels[step] - levels[step - 1];
      if (weight == 0) continue;

      for (std::size_t j = 0; j < columns(); ++j) {
        row[0][j] = other.observed(k, j) >= levels[step] ? other.means_[k][j] : NAN;
      }
      const auto label = static_cast<std::int32_t>(k);
      Add(row, {{&label, 1}, {&weight, 1}}, /*may_have_gaps=*/false);
    }
  }
}

std::vector<ColumnSummary> Moments::Summaries() const {
  std::vector<ColumnSummary> summaries(columns());
  for (std::size_t k = 0; k < classes(); ++k) {
    for (std::size_t j = 0; j < columns(); ++j) {
      const double weight = observed(k, j);
      if (weight == 0) continue;

      ColumnSummary& summary = summaries[j];
      const double share = weight / (summary.weight + weight);
      const double deviation = means_[k][j] - summary.mean;
      summary.total += summary.weight * share * deviation * deviation;
      summary.mean += share * deviation;
      summary.weight += weight;
      summary.freedom += std::max(weight - 1, 0.0);
      if (kind_ == Scatter::kDiagonal) summary.within += scatter_[k][j];
    }
  }

  for (std::size_t j = 0; j < columns(); ++j) {
    if (kind_ != Scatter::kDiagonal) summaries[j].within = scatter_[j][j];
    summaries[j].total += summaries[j].within;
  }
  return summaries;
}

void Moments::Save(const std::string& prefix, Arrays& arrays) const {
  arrays.Put(prefix + "weights", weights_);
  arrays.Put(prefix + "means", means_);
  arrays.Put(prefix + "scatter", scatter_);
  for (std::size_t k = 0; k < class_scatters_.size(); ++k) {
    arrays.Put(prefix + "scatter/" + std::to_string(k), class_scatters_[k]);
  }
  if (has_gaps()) arrays.Put(prefix + "observed", observed_);
}

void Moments::Load(const std::string& prefix, Arrays& arrays) {
  weights_ = arrays.TakeNonNegative(prefix + "weights", classes(), 1);
  means_ = arrays.Take(prefix + "means", classes(), columns());
  scatter_ = arrays.Take(prefix + "scatter", scatter_.rows(), columns());
  for (std::size_t k = 0; k < class_scatters_.size(); ++k) {
    class_scatters_[k] = arrays.Take(prefix + "scatter/" + std::to_string(k), columns(), columns());
  }
  if (arrays.Has(prefix + "observed")) {
    observed_ = arrays.TakeNonNegative(prefix + "observed", classes(), columns());
  }

  if (arrays.trusted()) return;

  // Past these, further rows could overflow.
  const auto within = [](const Matrix& matrix, double limit) {
    return std::ranges::all_of(matrix.values(), [limit](double x) { return std::abs(x) <= limit; });
  };
  bool possible = within(weights_, 1e35) && within(observed_, 1e35) &&
                  within(means_, 10 * limits::kMagnitude) && within(scatter_, 1e300);
  for (std::size_t i = 0; i < scatter_.rows(); ++i) {
    const auto squares = kind_ == Scatter::kDiagonal ? scatter_[i] : scatter_[i].subspan(i, 1);
    possible = possible && std::ranges::none_of(squares, [](double x) { return x < 0; });
  }
  if (!possible) throw Error(Cause::kInvalid, "no events could give the statistics {}", prefix);
}

}  // namespace efda
