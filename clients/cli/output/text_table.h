// Output for people: aligned columns, in which users' text stays text.
#pragma once

#include <string>
#include <vector>

#include "cli/output/json.h"

namespace efda::cli {

class TextTable {
 public:
  void Add(std::vector<std::string> cells);

  // A column whose last cell is a number is aligned to the right.
  void Print() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

// With about five digits; "-" for NaN.
std::string Rounded(double value);

// Flat objects that have the same keys, under a heading of those keys.
void PrintRecords(const Json& records);

}  // namespace efda::cli
