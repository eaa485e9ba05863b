// A random sample of a model's labelled events, with their numeric features. A model keeps only
// statistics, so this is what a scatter plot shows.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "base/limits.h"
#include "engine/model.h"

namespace efda::charts {

class Sample {
 public:
  static constexpr std::size_t kMostRows = 1000;
  static constexpr std::size_t kMostBytes = 2 * limits::kMebibyte;

  // For a batch that the model has just been given. It looks only at the rows that it takes.
  void Add(const Model& model, const Batch& batch);

  // Makes the events so far count for less, by a factor up to 1, against those to come.
  void Age(double factor);

  // Drops rows if need be.
  void Limit(std::size_t bytes);

  // With named columns, and one label for each row.
  [[nodiscard]] Batch ToBatch() const;

 private:
  struct Row {
    std::vector<double> numbers;  // For the first of `names_`.
    std::string label;
  };

  [[nodiscard]] std::size_t Capacity() const;
  void Offer(const Model& model, const Batch& batch, std::size_t row);
  void Take(const Schema& schema, const Batch& batch, std::size_t row, std::string_view label);
  void DrawGap();

  std::vector<std::string> names_;
  std::vector<Row> rows_;
  std::size_t bytes_ = kMostBytes;
  double seen_ = 0;
  std::size_t gap_ = 0;  // The rows to pass over before the next is taken.
  std::minstd_rand random_;
};

}  // namespace efda::charts
