// Adds tokens for an event's numbers: each one's standard value, and its bin. With those, the
// regression on tokens is an additive model of all features.
#pragma once

#include <vector>

#include "learn/auto/fit.h"

namespace efda {

class NumberTokens {
 public:
  // More are left to the experts on standard columns.
  static constexpr std::size_t kMostNumbers = 48;

  // What an event's tokens were before.
  static Tokens Own(Tokens tokens);

  // The rows with those tokens after their own. Valid until the next call.
  Rows AddTo(const Rows& rows, const EnsembleFit& fit);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(tokens_, rows_); }

 private:
  std::vector<Token> tokens_;
  std::vector<Tokens> rows_;
};

}  // namespace efda
