// Notices when columns of a stream change their mean, or spread far wider, for good.
//
// Every 64 rows, a column's mean is set against its history in standard deviations, and enters a
// cumulative sum (Page) that leaks a quarter and gains at most a half. An alarm takes a sum of 4,
// so no few outliers can raise one, whatever the tails. After it, the column's history starts anew.
// A change is taken to have begun when the sums last left 0.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "numeric/arrays.h"

namespace efda {

class Watch {
 public:
  static constexpr std::size_t kBlock = 64;

  struct Change {
    std::size_t group = 0;
    bool of_spread = false;
    double before = 0;  // The mean, or the standard deviation.
    double after = 0;
    std::size_t rows = 0;  // Since it began, up to the last of those that are being added.
  };

  // Columns come in groups that have their alarms together. With `first_only_rises`, a fall of a
  // group's first column is no change.
  Watch(std::size_t group_size, bool first_only_rises)
      : group_size_(group_size), first_only_rises_(first_only_rises) {}

  // NaN is a missing value. Later rows may have more columns.
  void Add(ConstView rows, const std::function<void(const Change&)>& alarm);

  void Save(const std::string& name, Arrays& arrays) const;
  void Load(const std::string& name, std::size_t most_groups, Arrays& arrays);

 private:
  enum Field : std::uint8_t {
    kCount,  // These three are the block's, as kernels::AddDeviations() has them.
    kSum,
    kSquares,
    kWeight,  // These four are the history's.
    kMean,
    kVariance,
    kBlockVariance,
    kRise,  // These three are the cumulative sums.
    kFall,
    kSpread,
    kRun,  // The blocks since all three were last 0.
    kFields
  };

  void EndBlock(std::size_t rows_to_come, const std::function<void(const Change&)>& alarm);
  void Compare(std::size_t column);
  void Absorb(std::size_t column);

  std::size_t group_size_;
  bool first_only_rises_;
  std::size_t rows_ = 0;  // In the block.
  Matrix state_{kFields, 0};
};

}  // namespace efda
