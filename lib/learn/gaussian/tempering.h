// How far to scale down log-odds that claim more than the rows can vouch for.
//
// Each of K classes may vary along directions of its own, as sentence embeddings vary towards the
// neighbouring classes. The pooled covariance then has as little as 2/K of the variance that lies
// between two classes, and log-odds are up to K/2 times too large. Pooled moments cannot show this:
// normal classes that do share the covariance have the same moments, and are never confused.
//
// So this is insurance, and no estimate. Log-odds are scaled down as far as would cost those normal
// classes about K - 2 mistakes in all the rows so far. Where they are expected to make as many
// anyway, as in the end they are, nothing changes.
#pragma once

#include "learn/gaussian/discriminants.h"

namespace efda {

// A factor from 2/K to 1.
double Tempering(const Discriminants& discriminants);

}  // namespace efda
