// Output for people: aligned columns, in which users' text stays text.
#pragma once

#include <string>
#include <vector>

#include "cli/output/json.h"

namespace efda::cli {

class TextTable {
 public:
  // A heading comes first.
  void AddHeading(std::vector<std::string> cells);
  void Add(std::vector<std::string> cells);

  // Columns of quantities are aligned to the right.
  [[nodiscard]] std::string Text() const;
  void Print() const;

 private:
  bool has_heading_ = false;
  std::vector<std::vector<std::string>> rows_;
};

// With about five digits; "-" for NaN.
std::string Rounded(double value);

// Flat objects that have the same keys, under a heading of those keys.
void PrintRecords(const Json& records);

}  // namespace efda::cli
