// Where some rows lie: each number's range, and how often each level came.
#pragma once

#include <vector>

#include "feature/rows.h"
#include "feature/schema.h"
#include "numeric/arrays.h"

namespace efda {

class Extent {
 public:
  // Takes one row.
  void Add(const Rows& row);

  // Whether one row has a value of a feature that has had none.
  [[nodiscard]] bool IsWidenedBy(const Rows& row) const;

  // For a part of some rows, of which this is a sample: finds the ends of its ranges that they
  // pass.
  void Compare(ConstView sample);

  // Whether one row lies where `whole` has had rows, and this part of them has not.
  [[nodiscard]] bool Lacks(const Rows& row, const Extent& whole) const;

  void Save(const Shape& shape, Arrays& arrays) const;
  void Load(const Shape& shape, Arrays& arrays);

 private:
  struct Range {
    double lowest = 1e300;
    double highest = -1e300;
    bool has_more_below = false;
    bool has_more_above = false;
  };

  [[nodiscard]] double CountOf(std::size_t feature, std::int32_t level) const;

  double rows_ = 0;
  std::vector<Range> ranges_;
  Matrix counts_;  // Categorical features x their first levels.
};

}  // namespace efda
