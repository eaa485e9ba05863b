// Derived columns: each is a function of one column of the rows.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "numeric/matrix.h"

namespace efda {

class Basis {
 public:
  // Maps values in place, and NaN to NaN. Empty for the column as it is.
  using Function = std::function<void(std::span<double>)>;

  void Add(std::size_t source, Function function) {
    if (function) mapped_.emplace_back(sources_.size(), std::move(function));
    sources_.push_back(source);
  }

  [[nodiscard]] std::size_t size() const { return sources_.size(); }

  // The result lives in `storage`.
  ConstView Expand(ConstView rows, Matrix& storage) const;

 private:
  Indices sources_;
  std::vector<std::pair<std::size_t, Function>> mapped_;  // By derived column.
};

}  // namespace efda
