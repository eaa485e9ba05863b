#include "stats/pairs.h"

#include <array>
#include <cmath>

#include "numeric/kernels.h"
#include "numeric/pair_update.h"

namespace efda {
namespace {

constexpr std::size_t kMostMeans = std::size_t{1} << 22;  // Pairs times classes: 96 MiB.

using pair::Cell;
using pair::Field;
using pair::Update;
using enum pair::Field;

void Remove(double weight, double higher, double lower, double* means, double* sums,
            Cancellation& cancellation) {
  const double before = means[kBoth];
  cancellation.Note(before, before - weight);
  if (before - weight <= 1e-9 * before) {
    std::fill_n(means, kFields, 0.0);
    return;
  }

  const std::array squares{sums[kHigher], sums[kLower]};
  Update(-weight, higher, lower, means, sums);
  cancellation.Note(squares[0], sums[kHigher]);
  cancellation.Note(squares[1], sums[kLower]);
}

// Calls `visit(i, j, cell, first, second)` for each pair of the columns that have these places,
// with the cell of their places, and the fields that columns i and j have there.
template <typename Visit>
void ForEachPair(const Places& columns, Visit visit) {
  for (std::size_t i = 1; i < columns.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const auto [lower, higher] = std::minmax(columns[i], columns[j]);
      const bool in_order = columns[i] > columns[j];
      visit(i, j, Cell(static_cast<std::size_t>(higher), static_cast<std::size_t>(lower)),
            in_order ? kHigher : kLower, in_order ? kLower : kHigher);
    }
  }
}

}  // namespace

void Pairs::Share() {
  if (shared_) return;
  Matrix common(Cell(columns_, 0), kFields);
  for (const Matrix& means : means_) {
    for (std::size_t cell = 0; cell < means.rows(); ++cell)
      common[cell][kBoth] += means[cell][kBoth];
  }
  means_ = {std::move(common)};
  shared_ = true;
}

void Pairs::Grow(std::size_t classes, std::size_t columns) {
  const std::size_t cells = Cell(columns, 0);
  if (classes > 1 && classes * cells > kMostMeans) Share();

  classes_ = classes;
  columns_ = columns;
  means_.resize(shared_ ? 1 : classes);
  sums_.resize(by_class_ ? classes : 1);
  for (Matrix& means : means_) means.Grow(cells, kFields);
  for (Matrix& sums : sums_) sums.Grow(cells, kFields);
}

Cancellation Pairs::Add(std::size_t k, std::span<const double> row, double weight,
                        std::span<const double> centre) {
  thread_local std::vector<double> values;
  values.assign(row.begin(), row.end());
  if (shared_) kernels::AddScaled(-1, centre, values);

  const View<double> means = MeansOf(k).view();
  const View<double> sums = SumsOf(k).view();
  if (weight > 0) {
    kernels::UpdatePairs(values, weight, means, sums);
    return {};
  }

  Cancellation cancellation;
  for (std::size_t i = 1; i < values.size(); ++i) {
    for (std::size_t j = 0; j < i && !std::isnan(values[i]); ++j) {
      if (std::isnan(values[j])) continue;
      const std::size_t cell = Cell(i, j);
      Remove(-weight, values[i], values[j], means[cell].data(), sums[cell].data(), cancellation);
    }
  }
  return cancellation;
}

void Pairs::AddScatter(std::size_t k, const Matrix& scatter, const Places& columns) {
  Matrix& sums = SumsOf(k);
  ForEachPair(columns, [&](std::size_t i, std::size_t j, std::size_t cell, Field of_i, Field of_j) {
    sums[cell][kBoth] += scatter[i][j];
    sums[cell][of_i] += scatter[i][i];
    sums[cell][of_j] += scatter[j][j];
  });
}

void Pairs::Merge(const Pairs& other, const Places& classes, const Places& columns) {
  if (other.shared_) Share();

  for (std::size_t k = 0; k < other.sums_.size(); ++k) {
    if (by_class_ && classes[k] < 0) continue;
    Matrix& sums = SumsOf(static_cast<std::size_t>(classes[k]));
    ForEachPair(columns, [&](auto i, auto j, std::size_t cell, Field of_i, Field of_j) {
      const std::span<const double> added = other.sums_[k][Cell(i, j)];
      sums[cell][kBoth] += added[kBoth];
      sums[cell][of_i] += added[kHigher];
      sums[cell][of_j] += added[kLower];
    });
  }

  for (std::size_t k = 0; k < other.means_.size(); ++k) {
    if (!other.shared_ && classes[k] < 0) continue;
    const auto place = static_cast<std::size_t>(classes[k]);
    Matrix& means = MeansOf(place);
    ForEachPair(columns, [&](auto i, auto j, std::size_t cell, Field of_i, Field of_j) {
      const std::span<const double> added = other.means_[k][Cell(i, j)];
      if (shared_) {
        means[cell][kBoth] += added[kBoth];
      } else if (added[kBoth] > 0) {
        Update(added[kBoth], added[of_i], added[of_j], means[cell].data(),
               SumsOf(place)[cell].data());
      }
    });
  }
}

void Pairs::Scale(double factor) {
  for (Matrix& sums : sums_) ScaleSums(factor, sums.values());
  for (Matrix& means : means_) {
    for (std::size_t cell = 0; cell < means.rows(); ++cell) {
      ScaleWeights(factor, means[cell].first(1));
    }
  }
}

Pairs::Correlations Pairs::Correlate(std::size_t first_class, std::size_t end_class) const {
  Matrix sums(Cell(columns_, 0), kFields);
  Matrix means = sums;
  for (std::size_t k = first_class; k < end_class; ++k) {
    const bool is_first = k == first_class;
    if (by_class_ || is_first) {
      kernels::AddScaled(1, sums_[by_class_ ? k : 0].values(), sums.values());
    }
    if (!shared_ || is_first) {
      kernels::AddScaled(1, means_[shared_ ? 0 : k].values(), means.values());
    }
  }

  Correlations result{Matrix(columns_, columns_), Matrix(columns_, columns_)};
  ForEachPair(SamePlaces(columns_), [&](auto i, auto j, std::size_t cell, Field, Field) {
    const std::span<const double> sum = sums[cell];
    const double spread = std::sqrt(sum[kHigher]) * std::sqrt(sum[kLower]);
    const double value = spread > 0 ? std::clamp(sum[kBoth] / spread, -1.0, 1.0) : 0;
    result.values[i][j] = result.values[j][i] = value;
    result.weights[i][j] = result.weights[j][i] = means[cell][kBoth];
  });
  return result;
}

double Pairs::MeanGiven(std::size_t k, std::size_t i, std::size_t j) const {
  if (shared_ || i == j) return NAN;
  const std::span<const double> means = means_[k][Cell(std::max(i, j), std::min(i, j))];
  return means[kBoth] > 0 ? means[i > j ? kHigher : kLower] : NAN;
}

void Pairs::Save(const std::string& prefix, Arrays& arrays) const {
  arrays.PutCounts(prefix + "shared", {shared_ ? 1U : 0U});
  for (std::size_t k = 0; k < means_.size(); ++k) {
    arrays.Put(prefix + "means/" + std::to_string(k), means_[k]);
  }
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    arrays.Put(prefix + "sums/" + std::to_string(k), sums_[k]);
  }
}

void Pairs::Load(const std::string& prefix, Arrays& arrays) {
  if (arrays.TakeCounts(prefix + "shared", {1})[0] == 1) Share();
  for (std::size_t k = 0; k < means_.size(); ++k) {
    means_[k] = arrays.Take(prefix + "means/" + std::to_string(k), means_[k].rows(), kFields);
  }
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    sums_[k] = arrays.Take(prefix + "sums/" + std::to_string(k), sums_[k].rows(), kFields);
  }
}

Matrix Reconcile(const Pairs::Correlations& correlations, std::span<const double> observed,
                 double weight) {
  Indices live;
  for (std::size_t j = 0; j < observed.size(); ++j) {
    if (observed[j] > 0) live.push_back(j);
  }
  const auto lacking = [weight](double present) {
    return present < (1 - 1e-9) * weight ? 1 - present / weight : 0;
  };

  // A pair's noise is put down to its columns by how often each is missing. On few rows any two
  // columns look correlated, so a pair counts a few more rows that are not.
  Matrix matrix(live.size(), live.size());
  std::vector<double> noise(live.size());
  for (std::size_t i = 0; i < live.size(); ++i) {
    for (std::size_t j = 0; j < live.size(); ++j) {
      const double both = correlations.weights[live[i]][live[j]];
      const double own = lacking(observed[live[i]]);
      const double kept = both > 0 ? both / (both + 4 * lacking(both)) : 0;
      const double r = matrix[i][j] = i == j ? 1 : kept * correlations.values[live[i]][live[j]];
      if (own == 0) continue;

      const double blame = 2 * own / (own + lacking(observed[live[j]]));
      noise[i] += blame * (1 - r * r) * (1 - r * r) * lacking(both) / (both + 1);
    }
  }
  if (kernels::AbsoluteSum(noise) > 0) kernels::RaiseEigenvalues(matrix.view(), noise);

  Matrix result(observed.size(), observed.size());
  for (std::size_t j = 0; j < observed.size(); ++j) result[j][j] = 1;
  for (std::size_t i = 0; i < live.size(); ++i) {
    for (std::size_t j = 0; j < live.size(); ++j) {
      result[live[i]][live[j]] = matrix[i][j] / std::sqrt(matrix[i][i] * matrix[j][j]);
    }
  }
  return result;
}

}  // namespace efda
