// From moments, or from a sketch, to the samples that a family estimates from.
#pragma once

#include <span>
#include <vector>

#include "family/family.h"
#include "stats/sketch.h"

namespace efda {

// The moments of a family's statistics over a sketch's points.
Moments MomentsOf(const Family& family, const std::vector<Sketch::Points>& classes);

// One feature's statistics: `all.size()` columns of `moments`, from column `first` on.
struct Samples {
  const Moments& moments;
  std::size_t first;
  std::span<const ColumnSummary> all;

  // Its weight may be 0.
  Sample operator[](std::size_t k) const {
    return {.weight = moments.observed(k, first),
            .means = moments.means()[k].subspan(first, all.size()),
            .scatters = moments.scatter()[k].subspan(first, all.size()),
            .all = all};
  }
};

}  // namespace efda
