#include "learn/auto/examples.h"

#include "learn/auto/random.h"

namespace efda {
namespace {

template <typename T>
void WidenGrid(std::size_t columns, T gap, Grid<T>& grid) {
  const std::size_t old_columns = grid.columns();
  if (columns <= old_columns) return;

  grid.Grow(grid.rows(), columns);
  for (std::size_t row = 0; row < grid.rows(); ++row) {
    std::ranges::fill(grid[row].subspan(old_columns), gap);
  }
}

template <typename T>
void AppendRow(std::span<const T> values, T gap, Grid<T>& grid) {
  grid.Grow(grid.rows() + 1, grid.columns());
  const std::span<T> row = grid[grid.rows() - 1];
  std::fill(std::ranges::copy(values, row.begin()).out, row.end(), gap);
}

}  // namespace

void Examples::Widen(const Shape& shape) {
  has_gaps_ |= shape.numbers > numbers_.columns() && size() > 0;
  WidenGrid<double>(shape.numbers, NAN, numbers_);
  WidenGrid(shape.categoricals, kNone, levels_);
}

void Examples::Reserve(std::size_t rows) {
  numbers_.Reserve(rows);
  levels_.Reserve(rows);
  classes_.reserve(rows);
  weights_.reserve(rows);
  stamps_.reserve(rows);
}

// Room grows by a quarter, since a sample is settled long before it has doubled.
void Examples::Append(const Tile& tile, std::size_t row, double factor) {
  const Rows& rows = tile.rows;
  Widen({rows.numbers.columns, rows.levels.columns});
  has_gaps_ |= rows.may_have_gaps || rows.numbers.columns < numbers_.columns();

  if (size() == classes_.capacity()) Reserve(size() + size() / 4 + 4);
  AppendRow<double>(rows.numbers[row], NAN, numbers_);
  AppendRow(rows.levels[row], kNone, levels_);
  classes_.push_back(tile.labels.classes[row]);
  weights_.push_back(factor * tile.labels.weight(row));
  stamps_.push_back(tile.stamps[row]);
}

void Examples::Clear() {
  numbers_.Clear();
  levels_.Clear();
  has_gaps_ = false;
  classes_.clear();
  weights_.clear();
  stamps_.clear();
}

Examples Examples::Pick(const Indices& chosen) const {
  Examples picked;
  picked.numbers_ = PickRows(numbers_.view(), chosen);
  picked.levels_ = PickRows(levels_.view(), chosen);
  picked.has_gaps_ = std::isnan(kernels::AbsoluteSum(picked.numbers_.values()));
  picked.Reserve(chosen.size());
  for (const std::size_t row : chosen) {
    picked.classes_.push_back(classes_[row]);
    picked.weights_.push_back(weights_[row]);
    picked.stamps_.push_back(stamps_[row]);
  }
  return picked;
}

Indices Examples::Regroup(const Places& classes) {
  Indices left;
  for (std::size_t row = 0; row < size(); ++row) {
    classes_[row] = classes[static_cast<std::size_t>(classes_[row])];
    if (classes_[row] >= 0) left.push_back(row);
  }
  return left;
}

void Examples::Store(const Archive& archive, const Schema& schema) {
  Widen(schema.shape());
  if (!archive.Includes("classes", size() > 0)) return;

  Matrix stamps(size(), 2);
  for (std::size_t row = 0; const Stamp& stamp : stamps_) {
    std::ranges::copy(std::array{stamp.position, stamp.time}, stamps[row++].begin());
  }

  archive.Field("numbers", numbers_, /*may_have_gaps=*/true);
  archive.Field("levels", levels_);
  archive.Field("classes", classes_);
  archive.Field("weights", weights_);
  archive.Move("stamps", stamps);
  if (!archive.loads()) return;

  const Shape& shape = schema.shape();
  archive.Require(numbers_.columns() == shape.numbers && levels_.columns() == shape.categoricals &&
                  stamps.columns() == 2);
  for (const std::size_t rows : {numbers_.rows(), levels_.rows(), weights_.size(), stamps.rows()}) {
    archive.Require(rows == size());
  }

  has_gaps_ = std::isnan(kernels::AbsoluteSum(numbers_.values()));
  stamps_.reserve(size());
  for (std::size_t row = 0; row < size(); ++row) {
    stamps_.push_back({stamps[row][0], stamps[row][1]});
    archive.Require(static_cast<std::size_t>(classes_[row]) < shape.classes && weights_[row] != 0);
    for (std::size_t j = 0; const std::int32_t level : levels_[row]) {
      archive.Require(std::cmp_less(level, schema.levels(j++).size()));
    }
  }
}

std::uint64_t HashOf(const Rows& rows, std::size_t row) {
  const auto mix = [](std::uint64_t bits, std::uint64_t salt) {
    bits = (bits ^ (bits >> 32) ^ salt) * 0xbf58476d1ce4e5b9;
    return bits ^ (bits >> 29);
  };

  std::uint64_t hash = 0;
  for (std::uint64_t salt = 0; const double number : rows.numbers[row]) {
    salt += 0x632be59bd9b4e019;
    hash += std::isnan(number) ? 0 : mix(std::bit_cast<std::uint64_t>(number + 0.0), salt);
  }
  for (std::uint64_t salt = 0; const std::int32_t level : rows.levels[row]) {
    salt += 0xd1342543de82ef95;
    hash += level == kNone ? 0 : mix(static_cast<std::uint32_t>(level), salt);
  }
  return hash;
}

}  // namespace efda
