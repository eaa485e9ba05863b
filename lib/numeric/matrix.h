// Row-major matrices without arithmetic: that is in kernels.h, which alone compiles Eigen.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

namespace efda {

// Rows that someone else owns.
template <typename T>
struct View {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t stride = columns;  // From one row's start to the next.

  std::span<T> operator[](std::size_t row) const { return {data + row * stride, columns}; }

  [[nodiscard]] View Rows(std::size_t first, std::size_t count) const {
    return {data + first * stride, count, columns, stride};
  }

  [[nodiscard]] View Columns(std::size_t first, std::size_t count) const {
    return {data + first, rows, count, stride};
  }

  [[nodiscard]] View Left(std::size_t count) const { return Columns(0, count); }

  // NOLINTNEXTLINE(google-explicit-constructor): it adds const, as a pointer would.
  operator View<const T>() const { return {data, rows, columns, stride}; }
};

using ConstView = View<const double>;

template <typename T>
class Grid {
 public:
  Grid() = default;
  Grid(std::size_t rows, std::size_t columns, T value = T())
      : rows_(rows), columns_(columns), values_(rows * columns, value) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t capacity() const { return values_.capacity(); }
  [[nodiscard]] std::span<T> values() { return {values_.data(), rows_ * columns_}; }
  [[nodiscard]] std::span<const T> values() const { return {values_.data(), rows_ * columns_}; }

  [[nodiscard]] View<T> view() { return {values_.data(), rows_, columns_}; }
  [[nodiscard]] View<const T> view() const { return {values_.data(), rows_, columns_}; }
  // NOLINTNEXTLINE(google-explicit-constructor): as a vector converts to a span.
  operator View<const T>() const { return view(); }

  std::span<T> operator[](std::size_t row) { return view()[row]; }
  std::span<const T> operator[](std::size_t row) const { return view()[row]; }

  // Adds rows and columns of zeros. The values that it has keep their places.
  void Grow(std::size_t rows, std::size_t columns) {
    if (columns != columns_ && rows_ > 0) {
      Grid wider(rows_, columns);
      for (std::size_t row = 0; row < rows_; ++row) {
        std::ranges::copy((*this)[row], wider[row].begin());
      }
      *this = std::move(wider);
    }
    rows_ = rows;
    columns_ = columns;
    values_.resize(rows * columns);
  }

  // Makes room for so many rows of the present width.
  void Reserve(std::size_t rows) { values_.reserve(rows * columns_); }

  // Leaves no rows.
  void Clear() {
    rows_ = 0;
    values_.clear();
  }

  // For scratch space: takes a new shape with any values in it, and allocates only to grow.
  View<T> Reuse(std::size_t rows, std::size_t columns) {
    rows_ = rows;
    columns_ = columns;
    if (values_.size() < rows * columns) values_.resize(rows * columns);
    return view();
  }

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<T> values_;
};

using Matrix = Grid<double>;
using Indices = std::vector<std::size_t>;

inline Matrix RowOf(std::span<const double> values) {
  Matrix row(1, values.size());
  std::ranges::copy(values, row[0].begin());
  return row;
}

// The chosen rows, in that order.
template <typename T>
Grid<std::remove_const_t<T>> PickRows(View<T> source, std::span<const std::size_t> rows) {
  Grid<std::remove_const_t<T>> picked(rows.size(), source.columns);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::ranges::copy(source[rows[row]], picked[row].begin());
  }
  return picked;
}

// The chosen columns, in that order.
inline Matrix PickColumns(ConstView source, const Indices& columns) {
  Matrix picked(source.rows, columns.size());
  for (std::size_t row = 0; row < source.rows; ++row) {
    std::ranges::transform(columns, picked[row].begin(),
                           [values = source[row]](std::size_t column) { return values[column]; });
  }
  return picked;
}

inline Matrix Transposed(ConstView source) {
  Matrix transposed(source.columns, source.rows);
  for (std::size_t i = 0; i < source.rows; ++i) {
    for (std::size_t j = 0; j < source.columns; ++j) transposed[j][i] = source[i][j];
  }
  return transposed;
}

// The square matrix of the chosen rows and the same columns.
inline Matrix PickSquare(ConstView source, const Indices& indices) {
  return PickColumns(PickRows(source, indices), indices);
}

}  // namespace efda
