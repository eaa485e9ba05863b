// The part of Moments that deals with missing values.
#include <cmath>
#include <utility>

#include "stats/moments.h"

namespace efda {
namespace {

void KeepDiagonal(Matrix& square) {
  Matrix diagonal(square.rows(), square.rows());
  for (std::size_t j = 0; j < square.rows(); ++j) diagonal[j][j] = square[j][j];
  square = std::move(diagonal);
}

Matrix WithDiagonal(Matrix correlations, const Matrix& squares) {
  for (std::size_t i = 0; i < squares.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      correlations[i][j] *= std::sqrt(squares[i][i]) * std::sqrt(squares[j][j]);
    }
    correlations[i][i] = squares[i][i];
  }
  return correlations;
}

}  // namespace

void Moments::StartCountingGaps() {
  if (has_gaps()) return;
  if (kind_ != Scatter::kDiagonal) {
    complete_ = {*this};
    pairs_.emplace(kind_ == Scatter::kPerClass).Grow(classes(), columns());
    KeepDiagonal(scatter_);
    std::ranges::for_each(class_scatters_, KeepDiagonal);
  }

  observed_ = Matrix(classes(), columns());
  for (std::size_t k = 0; k < classes(); ++k) std::ranges::fill(observed_[k], weights()[k]);
}

Cancellation Moments::UpdatePairs(ConstView rows, Labels labels, double sign) {
  completion_.reset();
  Cancellation cancellation;
  std::vector<std::int32_t> complete(labels.classes.begin(), labels.classes.end());
  for (std::size_t row = 0; row < rows.rows; ++row) {
    if (complete[row] < 0 || !std::isnan(kernels::AbsoluteSum(rows[row]))) continue;
    const auto k = static_cast<std::size_t>(std::exchange(complete[row], -1));
    cancellation.Note(pairs_->Add(k, rows[row], sign * labels.weight(row), means_[k]));
  }

  if (sign > 0) {
    complete_[0].Add(rows, {complete, labels.weights}, /*may_have_gaps=*/false);
  } else {
    cancellation.any =
        std::max(cancellation.any, complete_[0].Remove(rows, {complete, labels.weights}).any);
  }
  return cancellation;
}

// For moments without gaps. `width` is the number of the pairs' columns.
void Moments::AddTo(Pairs& pairs, const Places& classes, const Places& columns,
                    std::size_t width) const {
  if (kind_ == Scatter::kPooled) pairs.AddScatter(0, scatter_, columns);

  std::vector<double> mean(width, NAN);
  for (std::size_t k = 0; k < classes.size(); ++k) {
    if (classes[k] < 0 || weights()[k] == 0) continue;
    const auto place = static_cast<std::size_t>(classes[k]);
    for (std::size_t j = 0; j < columns.size(); ++j) {
      mean[static_cast<std::size_t>(columns[j])] = means_[k][j];
    }
    pairs.Add(place, mean, weights()[k], mean);
    if (kind_ == Scatter::kPerClass) pairs.AddScatter(place, class_scatters_[k], columns);
  }
}

void Moments::MergePairs(const Moments& other, const Places& classes, const Places& columns) {
  completion_.reset();
  if (other.pairs_) pairs_->Merge(*other.pairs_, classes, columns);

  const Moments& complete = other.pairs_ ? other.complete_[0] : other;
  if (columns.size() == this->columns()) return complete_[0].Merge(complete, classes, columns);
  complete.AddTo(*pairs_, classes, columns, this->columns());
}

// The rows that have a column differ from all rows in their other columns, by chance or because
// those are why it is missing. Its mean is off by the regression on that difference.
Matrix Moments::Shifts(const Pairs& pairs, Matrix correlations) const {
  if (!pairs.is_exact() || !kernels::Invert(correlations.view())) return {};
  const Matrix& precision = correlations;

  std::vector<double> deviations;
  for (const ColumnSummary& column : Summaries()) {
    deviations.push_back(column.within > 0 ? std::sqrt(column.within / column.weight) : 0);
  }

  Matrix shifts(classes(), columns());
  std::vector<double> factors(columns());
  for (std::size_t k = 0; k < classes(); ++k) {
    for (std::size_t i = 0; i < columns(); ++i) {
      factors[i] = observed(k, i) / weights()[k] / deviations[i];
    }
    for (std::size_t j = 0; j < columns(); ++j) {
      if (observed(k, j) >= (1 - 1e-9) * weights()[k]) continue;
      double shift = 0;
      for (std::size_t i = 0; i < columns(); ++i) {
        const double difference = (pairs.MeanGiven(k, i, j) - means_[k][i]) * factors[i];
        if (std::isfinite(difference)) shift += precision[j][i] * difference;
      }
      shifts[k][j] = shift / precision[j][j] * deviations[j];
    }
  }
  return shifts;
}

const Moments::Completion& Moments::Completed() const {
  if (completion_) return *completion_;
  Pairs all = *pairs_;
  complete_[0].AddTo(all, SamePlaces(classes()), SamePlaces(columns()), columns());

  std::vector<double> present;
  for (const ColumnSummary& column : Summaries()) {
    present.push_back(column.within > 0 ? column.weight : 0);
  }
  const Matrix pooled = Reconcile(all.Pooled(), present, kernels::AbsoluteSum(weights()));
  Completion completion{.scatter = WithDiagonal(pooled, scatter_), .shifts = Shifts(all, pooled)};

  for (std::size_t k = 0; k < class_scatters_.size(); ++k) {
    const Matrix& squares = class_scatters_[k];
    for (std::size_t j = 0; j < columns(); ++j) present[j] = squares[j][j] > 0 ? observed(k, j) : 0;
    completion.class_scatters.push_back(
        WithDiagonal(Reconcile(all.OfClass(k), present, weights()[k]), squares));
  }
  return completion_.emplace(std::move(completion));
}

}  // namespace efda
