// Matrix products. The right factor is first copied into panels: a few of its rows side by side,
// term after term. A tile of the result then stays in registers while one panel passes. Unlike
// Eigen's, these products can keep their panels for the next call, and never copy the left factor.
#include "numeric/kernels/products.h"

#include <array>
#include <functional>

#include "numeric/kernels.h"
#include "numeric/kernels/eigen.h"
#include "numeric/kernels/vectors.h"
#include "numeric/parallel.h"

namespace efda::kernels {
namespace {

// A tile's sums and one term of its panel fit in sixteen registers.
constexpr std::size_t kTileRows = 4;
constexpr std::size_t kTileVectors = kVectorBytes >= 32 ? 3 : 2;

constexpr std::size_t kRowsWorthPanels = 6;  // Of the left factor.
constexpr std::size_t kShortRow = 48;

template <typename T>
constexpr std::size_t kPanelWidth = kTileVectors * kLanes<T>;

template <typename T>
std::size_t PanelsFor(std::size_t count) {
  return (count + kPanelWidth<T> - 1) / kPanelWidth<T>;
}

template <typename T>
struct Tile {
  const T* left;  // Term t of row r is left[r * row_step + t * term_step].
  std::size_t row_step;
  std::size_t term_step;
  const T* panel;
  std::size_t terms;
  std::size_t panel_step = kPanelWidth<T>;

  View<T> result;
  T factor = 1;
  std::size_t reach = kPanelWidth<T>;  // Row r leaves its columns from reach + r on as they are.
};

template <typename T>
void AddLanes(Vector<T> values, std::size_t first, std::span<T> target) {
  if (first + kLanes<T> <= target.size()) return AddTo(&target[first], values);
  for (std::size_t j = first; j < target.size(); ++j) target[j] += values[j - first];
}

template <std::size_t Rows, std::size_t Vectors, typename T, typename Term>
void AddRows(const Tile<T>& tile, std::size_t first_row, Term term) {
  std::array<Vector<T>, Rows * Vectors> sums{};
  const T* left = tile.left + first_row * tile.row_step;
  const T* right = tile.panel;

  for (std::size_t t = tile.terms; t > 0; --t) {
#pragma GCC unroll 12
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] +=
          term(left[i / Vectors * tile.row_step], Load<Vector<T>>(right + i % Vectors * kLanes<T>));
    }
    left += tile.term_step;
    right += tile.panel_step;
  }

#pragma GCC unroll 12
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::size_t row = first_row + i / Vectors;
    AddLanes<T>(tile.factor * sums[i], i % Vectors * kLanes<T>,
                tile.result[row].first(std::min(tile.result.columns, tile.reach + row)));
  }
}

// For any number of rows, and as few vectors as hold the result's columns.
template <std::size_t Vectors = kTileVectors, typename T, typename Term>
void AddTile(const Tile<T>& tile, Term term) {
  if constexpr (Vectors > 1) {
    if (tile.result.columns <= (Vectors - 1) * kLanes<T>) return AddTile<Vectors - 1>(tile, term);
  }

  std::size_t row = 0;
  for (; row + kTileRows <= tile.result.rows; row += kTileRows) {
    AddRows<kTileRows, Vectors>(tile, row, term);
  }
  for (; row < tile.result.rows; ++row) AddRows<1, Vectors>(tile, row, term);
}

// Each row of `panels` is one panel. What they hold beyond the factor's rows is never used.
template <typename T>
void RowsToPanels(ConstView right, View<T> panels) {
  constexpr std::size_t kWidth = kPanelWidth<T>;
  for (std::size_t first = 0; first < right.columns; first += kTermsAtOnce) {
    const ConstView part = right.Columns(first, std::min(kTermsAtOnce, right.columns - first));
    for (std::size_t row = 0; row < part.rows; ++row) {
      T* const target = &panels[row / kWidth][first * kWidth + row % kWidth];
      for (std::size_t t = 0; t < part.columns; ++t)
        target[t * kWidth] = static_cast<T>(part[row][t]);
    }
  }
}

// The same, for a factor whose rows are the columns of `terms`.
void ColumnsToPanels(ConstView terms, View<double> panels) {
  constexpr std::size_t kWidth = kPanelWidth<double>;
  for (std::size_t t = 0; t < terms.rows; ++t) {
    const double* const source = terms[t].data();
    const auto target = [&](std::size_t j) { return &panels[j / kWidth][t * kWidth + j % kWidth]; };

    std::size_t j = 0;
    for (; j + kWidth <= terms.columns; j += kWidth) {
      std::memcpy(target(j), source + j, kWidth * sizeof(double));
    }
    for (; j + kLanes<double> <= terms.columns; j += kLanes<double>) {
      std::memcpy(target(j), source + j, kVectorBytes);
    }
    for (; j < terms.columns; ++j) *target(j) = source[j];
  }
}

template <typename T, typename Term>
void AddAgainstPanels(View<const T> left, View<const T> panels, View<T> result, Term term) {
  constexpr std::size_t kWidth = kPanelWidth<T>;
  for (std::size_t row = 0; row < left.rows; row += kBandRows<T>) {
    const View<T> band = result.Rows(row, std::min(kBandRows<T>, left.rows - row));
    for (std::size_t t = 0; t < left.columns; t += kTermsAtOnce) {
      for (std::size_t j = 0; j < result.columns; j += kWidth) {
        AddTile(Tile<T>{.left = &left[row][t],
                        .row_step = left.stride,
                        .term_step = 1,
                        .panel = &panels[j / kWidth][t * kWidth],
                        .terms = std::min(kTermsAtOnce, left.columns - t),
                        .result = band.Columns(j, std::min(kWidth, result.columns - j))},
                term);
      }
    }
  }
}

// result[i][j] += the sum of term(left[i][t], right[j][t]) over t.
template <typename Term>
void AddAgainstRows(ConstView left, ConstView right, View<double> result, Term term) {
  constexpr std::size_t kRightRows = 48;
  const auto add = [&](std::size_t first, std::size_t count) {
    thread_local Matrix scratch;
    const View<double> panels =
        scratch.Reuse(PanelsFor<double>(count), right.columns * kPanelWidth<double>);
    RowsToPanels(right.Rows(first, count), panels);
    AddAgainstPanels<double>(left, panels, result.Columns(first, count), term);
  };
  ForEachStretch(right.rows, kRightRows, ProductNs<double>(left.rows, right.rows, right.columns),
                 add);
}

// The rows of the lower triangle from `first` on that are the columns of one panel. `panel_at(j)`
// gives the panel that starts at a column, with a row for each term.
template <typename PanelAt>
void AddGramRows(PanelAt panel_at, std::size_t first, View<double> rows, double factor) {
  constexpr std::size_t kWidth = kPanelWidth<double>;
  const ConstView left = panel_at(first);
  for (std::size_t t = 0; t < left.rows; t += kTermsAtOnce) {
    for (std::size_t j = 0; j <= first; j += kWidth) {
      AddTile(Tile<double>{.left = left[t].data(),
                           .row_step = 1,
                           .term_step = left.stride,
                           .panel = panel_at(j)[t].data(),
                           .terms = std::min(kTermsAtOnce, left.rows - t),
                           .panel_step = left.stride,
                           .result = rows.Columns(j, j == first ? rows.rows : kWidth),
                           .factor = factor,
                           .reach = first - j + 1},
              std::multiplies());
    }
  }
}

void AddGramOfFewRows(ConstView rows, View<double> gram, double factor) {
  constexpr std::size_t kWidth = kPanelWidth<double>;
  const auto add = [&](auto panel_at) {
    ForEachStretch(rows.columns, kWidth,
                   ProductNs<double>(rows.columns, rows.columns / 2, rows.rows),
                   [&](std::size_t first, std::size_t count) {
                     AddGramRows(panel_at, first, gram.Rows(first, count), factor);
                   });
  };

  // Short rows of whole vectors serve as panels where they are.
  if (rows.columns <= kShortRow && rows.columns % kLanes<double> == 0) {
    return add([rows](std::size_t j) { return rows.Columns(j, kWidth); });
  }

  thread_local Matrix scratch;
  const std::size_t length = (rows.rows + 2) * kWidth;  // Or all would share the cache's sets.
  const View<double> panels = scratch.Reuse(PanelsFor<double>(rows.columns), length);
  ColumnsToPanels(rows, panels);
  add([&](std::size_t j) { return ConstView{panels[j / kWidth].data(), rows.rows, kWidth}; });
}

}  // namespace

void AddProduct(ConstView left, ConstView right, View<double> result) {
  if (left.rows >= kRowsWorthPanels) return AddAgainstRows(left, right, result, std::multiplies());

  for (std::size_t row = 0; row < left.rows; ++row) {
    AsArray(result[row].first(right.rows)).matrix().noalias() +=
        AsMatrix(right) * AsArray(left[row]).matrix();
  }
}

void AddSquaredDistances(ConstView left, ConstView right, View<double> result) {
  const auto term = [](auto a, auto b) { return (a - b) * (a - b); };
  if (left.rows >= kRowsWorthPanels) return AddAgainstRows(left, right, result, term);

  for (std::size_t row = 0; row < left.rows; ++row) {
    for (std::size_t i = 0; i < right.rows; ++i) {
      result[row][i] += (AsArray(left[row]) - AsArray(right[i])).square().sum();
    }
  }
}

void AddGram(ConstView rows, View<double> gram, double factor) {
  constexpr std::size_t kRowsAtOnce = 2 * kTermsAtOnce;
  for (std::size_t row = 0; row < rows.rows; row += kRowsAtOnce) {
    AddGramOfFewRows(rows.Rows(row, std::min(kRowsAtOnce, rows.rows - row)), gram, factor);
  }
}

Grid<float> Arrange(ConstView weights) {
  constexpr std::size_t kWidth = kPanelWidth<float>;
  Grid<float> panels(PanelsFor<float>(weights.rows), weights.columns * kWidth);
  ForEachStretch(weights.rows, kWidth, static_cast<double>(weights.rows * weights.columns),
                 [&](std::size_t first, std::size_t count) {
                   RowsToPanels(weights.Rows(first, count), panels.view().Rows(first / kWidth, 1));
                 });
  return panels;
}

void AddArrangedProduct(View<const float> left, View<const float> arranged, View<float> result) {
  AddAgainstPanels(left, arranged, result, std::multiplies());
}

}  // namespace efda::kernels
