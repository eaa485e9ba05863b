#include "stats/sketch.h"

#include <bit>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace efda {
namespace {

constexpr std::size_t kManyNegatives = 4096;

std::uint64_t Bits(double value) { return std::bit_cast<std::uint64_t>(std::abs(value)); }

}  // namespace

void Sketch::Extreme::Note(const Extreme& other, bool is_beyond) {
  if (is_beyond) {
    *this = other;
  } else if (other.value == value) {
    rows += other.rows;
  }
}

void Sketch::Cell::Add(const Cell& other) {
  if (other.weight == 0) return;
  const double share = other.weight / (weight + other.weight);
  const double deviation = other.mean - mean;
  scatter += other.scatter + weight * share * deviation * deviation;
  mean += share * deviation;
  weight += other.weight;
}

void Sketch::Grow(std::size_t classes) {
  classes_ = classes;
  for (std::vector<Cell>& bin : cells_) bin.resize(classes);
}

void Sketch::Coarsen() {
  ++shift_;
  std::vector<std::uint64_t> keys;
  std::vector<std::vector<Cell>> cells;
  for (std::size_t bin = 0; bin < keys_.size(); ++bin) {
    if (keys.empty() || keys.back() != keys_[bin] >> 1) {
      keys.push_back(keys_[bin] >> 1);
      cells.emplace_back(classes_);
    }
    for (std::size_t k = 0; k < classes_; ++k) cells.back()[k].Add(cells_[bin][k]);
  }
  keys_ = std::move(keys);
  cells_ = std::move(cells);
}

std::vector<Sketch::Cell>& Sketch::BinOf(std::uint64_t bits) {
  while (true) {
    const std::uint64_t key = bits >> shift_;
    const auto place = std::ranges::lower_bound(keys_, key);
    const auto bin = cells_.begin() + (place - keys_.begin());
    if (place != keys_.end() && *place == key) return *bin;

    if (keys_.size() < kBins) {
      keys_.insert(place, key);
      return *cells_.emplace(bin, classes_);
    }
    Coarsen();
  }
}

void Sketch::CountNegatives(std::size_t count) {
  const std::size_t negatives = std::min(negatives_ + count, kManyNegatives);
  if (negatives_ == 0) *this = Sketch();
  negatives_ = negatives;
}

void Sketch::Add(ConstView rows, std::size_t column, Labels labels) {
  for (std::size_t row = 0; row < rows.rows && negatives_ < kManyNegatives; ++row) {
    const double value = rows[row][column];
    if (labels.classes[row] < 0 || std::isnan(value)) continue;
    if (value < 0) CountNegatives(1);
    if (has_negative()) continue;

    fractions_ += value != std::floor(value) ? 1 : 0;
    lowest_.Note({value, 1}, value < lowest_.value);
    highest_.Note({value, 1}, value > highest_.value);
    const auto k = static_cast<std::size_t>(labels.classes[row]);
    BinOf(Bits(value))[k].Add({labels.weight(row), value});
  }
}

// What is lost with the last negative value, the last extreme or the last row of a cell is known
// only from the other rows.
Cancellation Sketch::Remove(ConstView rows, std::size_t column, Labels labels) {
  Cancellation cancellation;
  const auto take_one = [&cancellation](std::size_t& count) {
    if (count <= 1) cancellation.any = HUGE_VAL;
    if (count > 1) --count;
  };

  for (std::size_t row = 0; row < rows.rows; ++row) {
    const double value = rows[row][column];
    if (labels.classes[row] < 0 || std::isnan(value)) continue;
    if (value < 0) take_one(negatives_);
    if (value < 0 || has_negative()) continue;

    if (value != std::floor(value)) take_one(fractions_);
    if (value == lowest_.value) take_one(lowest_.rows);
    if (value == highest_.value) take_one(highest_.rows);

    Cell& cell = BinOf(Bits(value))[static_cast<std::size_t>(labels.classes[row])];
    if (cell.weight - labels.weight(row) < 1e-3 * cell.weight) {
      cell = {};
      cancellation.any = HUGE_VAL;
    } else {
      cell.Add({-labels.weight(row), value});
      cell.mean = std::clamp(cell.mean, lowest_.value, highest_.value);
      cell.scatter = std::max(cell.scatter, 0.0);
    }
  }
  return cancellation;
}

void Sketch::Merge(const Sketch& other, const Places& classes) {
  if (other.has_negative()) CountNegatives(other.negatives_);
  if (has_negative()) return;

  fractions_ += other.fractions_;
  lowest_.Note(other.lowest_, other.lowest_.value < lowest_.value);
  highest_.Note(other.highest_, other.highest_.value > highest_.value);

  while (shift_ < other.shift_) Coarsen();
  for (std::size_t bin = 0; bin < other.keys_.size(); ++bin) {
    std::vector<Cell>& cells = BinOf(other.keys_[bin] << other.shift_);
    for (std::size_t k = 0; k < classes.size(); ++k) {
      if (classes[k] >= 0) cells[static_cast<std::size_t>(classes[k])].Add(other.cells_[bin][k]);
    }
  }
}

void Sketch::Regroup(const Places& classes) {
  const Sketch before = std::exchange(*this, {});
  Grow(CountOf(classes));
  Merge(before, classes);
}

void Sketch::Scale(double factor) {
  for (std::vector<Cell>& bin : cells_) {
    for (Cell& cell : bin) {
      ScaleWeights(factor, {&cell.weight, 1});
      ScaleSums(factor, {&cell.scatter, 1});
    }
  }
}

std::vector<Sketch::Points> Sketch::ByClass() const {
  std::vector<Points> classes(classes_);
  for (const std::vector<Cell>& bin : cells_) {
    for (std::size_t k = 0; k < classes_; ++k) {
      const auto& [weight, mean, scatter] = bin[k];
      if (weight == 0) continue;

      // In a very wide bin, a whole standard deviation could reach below 0.
      const double spread = std::min(std::sqrt(scatter / weight), 0.9 * mean);
      Points& points = classes[k];
      points.values.push_back(mean - spread);
      if (spread > 0) points.values.push_back(mean + spread);
      points.weights.resize(points.values.size(), spread > 0 ? weight / 2 : weight);
    }
  }
  return classes;
}

// A bin is a row: its key, then each class's cell.
void Sketch::Save(const std::string& prefix, Arrays& arrays) const {
  Matrix bins(keys_.size(), 1 + 3 * classes_);
  for (std::size_t bin = 0; bin < keys_.size(); ++bin) {
    double* next = bins[bin].data();
    *next++ = static_cast<double>(keys_[bin]);
    for (const Cell& cell : cells_[bin]) {
      for (const double value : {cell.weight, cell.mean, cell.scatter}) *next++ = value;
    }
  }
  arrays.Put(prefix + "bins", has_negative() ? Matrix() : std::move(bins));
  arrays.PutCounts(prefix + "sizes", {keys_.size(), static_cast<std::size_t>(shift_), negatives_,
                                      fractions_, lowest_.rows, highest_.rows});
  arrays.Put(prefix + "range", RowOf(std::array{lowest_.value, highest_.value}));
}

void Sketch::Load(const std::string& prefix, Arrays& arrays) {
  const Indices sizes = arrays.TakeCounts(
      prefix + "sizes",
      {kBins, 62, kManyNegatives, limits::kCount, limits::kCount, limits::kCount});
  shift_ = static_cast<int>(sizes[1]);
  negatives_ = sizes[2];
  fractions_ = sizes[3];

  const Matrix range = arrays.TakeNonNegative(prefix + "range", 1, 2);
  lowest_ = {range[0][0], sizes[4]};
  highest_ = {range[0][1], sizes[5]};

  const Matrix bins =
      arrays.TakeNonNegative(prefix + "bins", sizes[0], has_negative() ? 0 : 1 + 3 * classes_);
  for (std::size_t bin = 0; !has_negative() && bin < bins.rows(); ++bin) {
    const std::span<const double> values = bins[bin];
    if (values[0] >= std::exp2(63 - std::max(shift_, 48))) {
      throw Error(Cause::kInvalid, "a sketch has a bin that no value falls into");
    }
    keys_.push_back(static_cast<std::uint64_t>(values[0]));
    std::vector<Cell>& cells = cells_.emplace_back();
    for (std::size_t i = 1; i < values.size(); i += 3) {
      cells.push_back({values[i], values[i + 1], values[i + 2]});
    }
  }
}

}  // namespace efda
