// A fair sample of all the rows so far, whatever their order: every row until it is full. A rare
// class keeps a few rows.
#pragma once

#include <vector>

#include "learn/auto/kept_rows.h"

namespace efda {

class Reservoir {
 public:
  static constexpr std::size_t kCapacity = 4096;

  void Grow(std::size_t classes) { class_weights_.resize(classes); }
  void Add(const Example& example);
  void Remove(const Example& example);
  void Scale(double factor);
  void Regroup(const Places& classes);

  [[nodiscard]] const KeptRows& kept() const { return kept_; }

  // Of all the rows, kept or not.
  [[nodiscard]] const std::vector<double>& class_weights() const { return class_weights_; }
  [[nodiscard]] std::size_t offered() const { return offered_; }

  // How many rows it has ever taken in.
  [[nodiscard]] std::size_t admitted() const { return admitted_; }

  // For each class, what its kept rows' weights are multiplied by to stand for all its rows.
  [[nodiscard]] std::vector<double> Factors() const;

  // The kept rows, with their weights so multiplied.
  [[nodiscard]] KeptRows Weighted() const;

  void Save(const Shape& shape, Arrays& arrays) const;
  void Load(const Shape& shape, Arrays& arrays);

 private:
  void CountKept();

  KeptRows kept_;
  Indices kept_counts_;  // For each class.
  std::vector<double> class_weights_;
  double remembered_ = 0;  // The rows so far, less what has been forgotten of them.
  std::size_t offered_ = 0;
  std::size_t admitted_ = 0;
};

}  // namespace efda
