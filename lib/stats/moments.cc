#include "stats/moments.h"

#include <cmath>
#include <map>

#include "base/error.h"
#include "base/limits.h"

namespace efda {
namespace {

// The inverse of Welford's update: returns the deviation whose square the value had added.
double StepBack(double value, double weight, double before, double& mean) {
  const double after = before - weight;
  if (after <= 1e-9 * before) return 0;
  const double deviation = value - mean;
  mean -= weight / after * deviation;
  return std::sqrt(before / after * weight) * deviation;
}

void DeductWeight(double amount, double& weight, Cancellation& cancellation) {
  Deduct(amount, weight, cancellation);
  weight = std::max(weight, kLeastWeight);
}

std::vector<double> Diagonal(const Matrix& square) {
  std::vector<double> diagonal(square.rows());
  for (std::size_t j = 0; j < diagonal.size(); ++j) diagonal[j] = square[j][j];
  return diagonal;
}

// Adds the lower triangle of `source`, with its columns at these places.
void AddTriangle(double factor, const Matrix& source, const Places& columns, bool only_diagonal,
                 Matrix& target) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (std::size_t j = only_diagonal ? i : 0; j <= i; ++j) {
      const auto [lower, higher] = std::minmax(columns[i], columns[j]);
      target[static_cast<std::size_t>(higher)][static_cast<std::size_t>(lower)] +=
          factor * source[i][j];
    }
  }
}

}  // namespace

void Moments::Grow(std::size_t classes, std::size_t columns) {
  const bool is_wider = columns > this->columns();
  if (is_wider && kernels::AbsoluteSum(weights()) > 0) StartCountingGaps();
  if (pairs_) {
    completion_.reset();
    pairs_->Grow(classes, columns);
    if (is_wider) {
      complete_[0].AddTo(*pairs_, SamePlaces(this->classes()), SamePlaces(this->columns()),
                         columns);
      complete_[0] = Moments(kind_);
    }
    complete_[0].Grow(classes, columns);
  }

  if (has_gaps()) observed_.Grow(classes, columns);
  weights_.Grow(classes, 1);
  means_.Grow(classes, columns);
  scatter_.Grow(kind_ == Scatter::kDiagonal ? classes : columns, columns);
  if (kind_ == Scatter::kPerClass) class_scatters_.resize(classes);
  for (Matrix& scatter : class_scatters_) scatter.Grow(columns, columns);
}

inline void Moments::AddSquare(std::size_t k, std::size_t column, double square) {
  scatter_[kind_ == Scatter::kDiagonal ? k : column][column] += square;
  if (kind_ == Scatter::kPerClass) class_scatters_[k][column][column] += square;
}

// There is a row of deviations for each labelled row.
void Moments::AddProducts(ConstView deviations, Labels labels, double sign) {
  if (kind_ == Scatter::kDiagonal) {
    return kernels::AddSquares(deviations, labels, scatter_.view(), sign);
  }

  if (pairs_) {
    std::size_t next = 0;
    for (const std::int32_t k : labels.classes) {
      if (k < 0) continue;
      for (std::size_t j = 0; const double deviation : deviations[next++]) {
        AddSquare(static_cast<std::size_t>(k), j++, sign * deviation * deviation);
      }
    }
    return;
  }

  kernels::AddGram(deviations, scatter_.view(), sign);
  if (kind_ == Scatter::kPooled) return;

  std::map<std::size_t, Indices> members;
  std::size_t next = 0;
  for (const std::int32_t k : labels.classes) {
    if (k >= 0) members[static_cast<std::size_t>(k)].push_back(next++);
  }
  for (const auto& [k, rows] : members) {
    kernels::AddGram(PickRows(deviations, rows), class_scatters_[k].view(), sign);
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
  AddProducts(deviations, labels, 1);
  if (pairs_) UpdatePairs(rows, labels, 1);
}

Cancellation Moments::Remove(ConstView rows, Labels labels) {
  Cancellation cancellation = pairs_ ? UpdatePairs(rows, labels, -1) : Cancellation();
  const std::vector<ColumnSummary> before = Summaries();
  const Matrix own_squares = kind_ == Scatter::kDiagonal ? scatter_ : Matrix();
  std::map<std::size_t, std::vector<double>> class_squares;

  Matrix deviations(0, columns());
  for (std::size_t row = 0; row < rows.rows; ++row) {
    if (labels.classes[row] < 0) continue;
    const auto k = static_cast<std::size_t>(labels.classes[row]);
    if (kind_ == Scatter::kPerClass) class_squares.try_emplace(k, Diagonal(class_scatters_[k]));

    deviations.Grow(deviations.rows() + 1, columns());
    for (std::size_t j = 0; j < columns(); ++j) {
      if (std::isnan(rows[row][j])) continue;
      deviations[deviations.rows() - 1][j] =
          StepBack(rows[row][j], labels.weight(row), observed(k, j), means_[k][j]);
      if (has_gaps()) DeductWeight(labels.weight(row), observed_[k][j], cancellation);
    }
    DeductWeight(labels.weight(row), weights_[k][0], cancellation);
  }
  AddProducts(deviations, labels, -1);

  const auto settle = [&cancellation](double was, double& square) {
    cancellation.Note(was, square);
    square = std::max(square, 0.0);
  };
  for (std::size_t j = 0; j < columns(); ++j) {
    for (std::size_t k = 0; k < own_squares.rows(); ++k) settle(own_squares[k][j], scatter_[k][j]);
    for (const auto& [k, squares] : class_squares) settle(squares[j], class_scatters_[k][j][j]);
    if (kind_ != Scatter::kDiagonal) settle(before[j].within, scatter_[j][j]);
  }
  for (std::size_t j = 0; const ColumnSummary& after : Summaries()) {
    cancellation.NotePooled(before[j++].total, after.total);
  }
  return cancellation;
}

void Moments::MergeScatter(const Moments& other, const Places& classes, const Places& columns) {
  if (kind_ == Scatter::kDiagonal) return AddAt(other.scatter_, classes, columns, scatter_.view());

  double freedom = 0;
  double dropped = 0;
  for (std::size_t k = 0; k < classes.size(); ++k) {
    const double own = std::max(other.weights()[k] - 1, 0.0);
    freedom += own;
    dropped += classes[k] < 0 ? own : 0;
    if (kind_ == Scatter::kPooled || classes[k] < 0) continue;
    for (Matrix* target : {&scatter_, &class_scatters_[static_cast<std::size_t>(classes[k])]}) {
      AddTriangle(1, other.class_scatters_[k], columns, has_gaps(), *target);
    }
  }
  if (kind_ != Scatter::kPooled) return;
  const double kept = dropped > 0 ? 1 - dropped / freedom : 1;
  AddTriangle(kept, other.scatter_, columns, has_gaps(), scatter_);
}

// The other's class means enter as rows of their weight, which adds the scatter between the two.
void Moments::MergeMeans(const Moments& other, const Places& classes, const Places& columns) {
  if (!has_gaps()) {
    Matrix means(classes.size(), this->columns());
    AddAt(other.means_, SamePlaces(classes.size()), columns, means.view());
    Places labels = classes;
    for (std::size_t k = 0; k < labels.size(); ++k) {
      if (other.weights()[k] == 0) labels[k] = -1;
    }
    return Add(means, {labels, other.weights()}, /*may_have_gaps=*/false);
  }

  for (std::size_t from = 0; from < classes.size(); ++from) {
    if (classes[from] < 0) continue;
    const auto k = static_cast<std::size_t>(classes[from]);
    weights_[k][0] += other.weights()[from];
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto j = static_cast<std::size_t>(columns[i]);
      const double weight = other.observed(from, i);
      if (weight == 0) continue;

      const double share = weight / (observed_[k][j] + weight);
      const double deviation = other.means_[from][i] - means_[k][j];
      AddSquare(k, j, observed_[k][j] * share * deviation * deviation);
      means_[k][j] += share * deviation;
      observed_[k][j] += weight;
    }
  }
}

void Moments::Merge(const Moments& other, const Places& classes, const Places& columns) {
  if (kernels::AbsoluteSum(other.weights()) == 0) return;
  if (other.has_gaps() || columns.size() < this->columns()) StartCountingGaps();

  MergeScatter(other, classes, columns);
  MergeMeans(other, classes, columns);
  if (pairs_) MergePairs(other, classes, columns);
}

void Moments::Regroup(const Places& classes) {
  Moments regrouped(kind_);
  regrouped.Grow(CountOf(classes), columns());
  regrouped.Merge(*this, classes, SamePlaces(columns()));
  *this = std::move(regrouped);
}

void Moments::Scale(double factor) {
  ScaleWeights(factor, weights_.values());
  ScaleWeights(factor, observed_.values());
  ScaleSums(factor, scatter_.values());
  for (Matrix& scatter : class_scatters_) ScaleSums(factor, scatter.values());
  if (!pairs_) return;

  completion_.reset();
  complete_[0].Scale(factor);
  pairs_->Scale(factor);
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

std::size_t Moments::bytes() const {
  return HeapBytes(weights_, observed_, means_, scatter_, complete_, pairs_, completion_) +
         HeapBytesOfAlike(class_scatters_);
}

void Moments::Save(const std::string& prefix, Arrays& arrays) const {
  arrays.Put(prefix + "weights", weights_);
  arrays.Put(prefix + "means", means_);
  arrays.Put(prefix + "scatter", scatter_);
  for (std::size_t k = 0; k < class_scatters_.size(); ++k) {
    arrays.Put(prefix + "scatter/" + std::to_string(k), class_scatters_[k]);
  }
  if (has_gaps()) arrays.Put(prefix + "observed", observed_);
  if (!pairs_) return;

  complete_[0].Save(prefix + "complete/", arrays);
  pairs_->Save(prefix + "pairs/", arrays);
}

void Moments::Load(const std::string& prefix, Arrays& arrays) {
  if (arrays.Has(prefix + "observed")) {
    StartCountingGaps();
    observed_ = arrays.TakeNonNegative(prefix + "observed", classes(), columns());
  }
  if (pairs_) {
    if (arrays.Has(prefix + "complete/observed")) {
      throw Error(Cause::kInvalid, "the complete rows of the statistics {} have gaps", prefix);
    }
    complete_[0].Load(prefix + "complete/", arrays);
    pairs_->Load(prefix + "pairs/", arrays);
  }

  weights_ = arrays.TakeNonNegative(prefix + "weights", classes(), 1);
  means_ = arrays.Take(prefix + "means", classes(), columns());
  scatter_ = arrays.Take(prefix + "scatter", scatter_.rows(), columns());
  for (std::size_t k = 0; k < class_scatters_.size(); ++k) {
    class_scatters_[k] = arrays.Take(prefix + "scatter/" + std::to_string(k), columns(), columns());
  }
  if (!arrays.trusted()) CheckPossible(prefix);
}

void Moments::CheckPossible(const std::string& prefix) const {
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
