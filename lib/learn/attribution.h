// Divides log-odds among features, for a scorer in which they interact.
#pragma once

#include <span>

#include "learn/scorer.h"

namespace efda {

// Starts from a row that lies halfway between the two classes' means, and has no categories. The
// features take the row's own values one after another, and each gets the change in log-odds that
// it brings, averaged over their order and its reverse. What the starting row's log-odds leave over
// is then spread. For a linear scorer, this is each weight times the distance from halfway.
void ExplainByPaths(const Scorer& scorer, std::size_t classes, const Rows& row, Contest contest,
                    Evidence& evidence);

// Makes the parts sum to `total`, by changing each in proportion to its size. If all are 0, they
// stay so.
void Spread(double total, std::span<double> parts);

}  // namespace efda
