#include "stats/sketch.h"

#include <bit>
#include <cmath>

#include "base/error.h"

namespace efda {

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

std::vector<Sketch::Cell>& Sketch::BinOf(double value) {
  while (true) {
    const std::uint64_t key = std::bit_cast<std::uint64_t>(std::abs(value)) >> shift_;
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

void Sketch::Add(ConstView rows, std::size_t column, Labels labels) {
  for (std::size_t row = 0; row < rows.rows && !has_negative_; ++row) {
    const double value = rows[row][column];
    if (labels.classes[row] < 0 || std::isnan(value)) continue;

    if (value < 0) {
      *this = Sketch();
      has_negative_ = true;
      return;
    }
    has_fraction_ = has_fraction_ || value != std::floor(value);
    lowest_ = std::min(lowest_, value);
    highest_ = std::max(highest_, value);
    BinOf(value)[static_cast<std::size_t>(labels.classes[row])].Add({labels.weight(row), value});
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
  arrays.Put(prefix + "bins", has_negative_ ? Matrix() : std::move(bins));
  arrays.PutCounts(prefix + "sizes", {keys_.size(), static_cast<std::size_t>(shift_),
                                      has_negative_ ? 1U : 0U, has_fraction_ ? 1U : 0U});
  arrays.Put(prefix + "range", RowOf(std::array{lowest_, highest_}));
}

void Sketch::Load(const std::string& prefix, Arrays& arrays) {
  const Indices sizes = arrays.TakeCounts(prefix + "sizes", {kBins, 62, 1, 1});
  shift_ = static_cast<int>(sizes[1]);
  has_negative_ = sizes[2] == 1;
  has_fraction_ = sizes[3] == 1;

  const Matrix range = arrays.TakeNonNegative(prefix + "range", 1, 2);
  lowest_ = range[0][0];
  highest_ = range[0][1];

  const Matrix bins =
      arrays.TakeNonNegative(prefix + "bins", sizes[0], has_negative_ ? 0 : 1 + 3 * classes_);
  for (std::size_t bin = 0; !has_negative_ && bin < bins.rows(); ++bin) {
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
