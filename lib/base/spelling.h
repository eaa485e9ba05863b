// Suggestions for misspelt names.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace efda {

// Finds the name that was probably meant: the first of those with the fewest slips.
class Speller {
 public:
  explicit Speller(std::string_view given);

  void Consider(std::string_view name);

  // As in ` (did you mean "wear"?)`, to follow the given name. Empty if no name came close.
  [[nodiscard]] std::string Hint() const;

 private:
  std::string given_;
  std::string folded_;
  std::size_t slips_;  // Those of `best_`; at first, one more than are allowed.
  std::string best_;
};

template <typename Names>
std::string Hint(std::string_view given, Names&& names) {
  Speller speller(given);
  for (const auto& name : names) speller.Consider(name);
  return speller.Hint();
}

}  // namespace efda
