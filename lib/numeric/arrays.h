// Named matrices: the form in which every learner's statistics are stored.
#pragma once

#include <map>
#include <string>

#include "numeric/matrix.h"

namespace efda {

class Arrays {
 public:
  void Put(const std::string& name, Matrix matrix) { matrices_[name] = std::move(matrix); }

  void PutCounts(const std::string& name, const Indices& counts);

  // Puts in all of `others`, or takes them out again, with a prefix before their names.
  void PutAll(const std::string& prefix, Arrays others);
  Arrays TakeAll(const std::string& prefix);

  // For arrays that this program has stored itself: only their shapes are checked, so that no value
  // that learning has led to can keep them from loading.
  void Trust() { trusted_ = true; }
  [[nodiscard]] bool trusted() const { return trusted_; }

  [[nodiscard]] bool Has(const std::string& name) const { return matrices_.contains(name); }

  // Removes a matrix. Throws unless it is there, has this shape and is finite.
  Matrix Take(const std::string& name, std::size_t rows, std::size_t columns);

  // The same, for weights and squares, which also cannot be negative.
  Matrix TakeNonNegative(const std::string& name, std::size_t rows, std::size_t columns);

  // Whole numbers, each from 0 to its entry of `highest`.
  Indices TakeCounts(const std::string& name, const Indices& highest);

  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] const std::map<std::string, Matrix>& all() const { return matrices_; }

 private:
  std::map<std::string, Matrix> matrices_;
  bool trusted_ = false;
};

}  // namespace efda
