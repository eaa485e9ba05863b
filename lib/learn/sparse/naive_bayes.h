// Multinomial naive Bayes on tokens. A token of value x adds to class k's score
//
//   x log(1 + count(token, k) / (share(k) * smoothing)),
//
// where counts are sums of values, and share(k) is the class's share of them all. Values fall with
// the root of a text's length, which allows for words that say the same thing twice.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "feature/token.h"

namespace efda {

// Terms say much the same as their neighbours, even at their reduced values.
inline constexpr double kTermWeight = 0.35;

// Two sorts of token are counted apart, since a class's texts may be longer than another's.
enum Bag : std::uint8_t { kTerms, kLevels, kBags };

inline Bag BagOf(const Token& token) {
  return token.role == Token::Role::kTerm || token.role == Token::Role::kWordOfLevel ? kTerms
                                                                                     : kLevels;
}

// Each class's 1 / (share * smoothing), from its total count in the bag.
inline std::vector<double> CountFactors(Bag bag, std::span<const double> totals) {
  const auto classes = static_cast<double>(totals.size());
  const double smoothing = bag == kTerms ? std::max(0.6, classes / 16) : std::max(4.0, classes / 4);
  const double all = std::reduce(totals.begin(), totals.end());

  std::vector<double> factors;
  for (const double total : totals) factors.push_back((all + classes) / ((total + 1) * smoothing));
  return factors;
}

}  // namespace efda
