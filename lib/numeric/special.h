// Special functions and a search, so that Boost.Math is compiled once.
#pragma once

#include <functional>

#include "numeric/jet.h"

namespace efda {

// As std::lgamma, which writes to a global and so cannot run on two threads.
double LogGamma(double a);

// NaN unless the argument is above 0.
Jet LogGamma(const Jet& a);

// log I0(sqrt(a)), with I0 the modified Bessel function of order 0.
Jet LogBesselOfRoot(const Jet& a);

// Where, from `lowest` to `highest` (both above 0), a function with one peak is largest.
double Maximise(const std::function<double(double)>& function, double lowest, double highest);

}  // namespace efda
