// Rows that lack the same features are scored together.
#pragma once

#include <functional>

#include "feature/rows.h"
#include "learn/gaussian/metric.h"
#include "numeric/kernels.h"

namespace efda {

using kernels::Gaps;

// The live features that a row lacks.
Indices GapsOf(const Metric& metric, std::span<const double> numbers);

// The live features that are not among the gaps.
Indices Present(const Metric& metric, std::span<const std::size_t> gaps);

// Visits each set of live features that some rows lack, the empty one too.
void ForEachSetOfGaps(const Metric& metric, ConstView numbers,
                      const std::function<void(const Gaps&)>& visit);

}  // namespace efda
