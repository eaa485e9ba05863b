// Seeded events, and ways to alter them.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "feature/batch.h"
#include "numeric/matrix.h"

namespace efda::test {

// Equally likely classes c0, c1, ... in which the features x0, x1, ... are independent and normal,
// of variance 1.
class Population {
 public:
  struct Settings {
    std::size_t classes = 3;
    std::size_t features = 4;
    double spread = 0.7;  // The standard deviation of the class means.
    std::uint64_t seed = 1;
  };

  explicit Population(const Settings& settings);
  Population() : Population(Settings()) {}

  Batch Draw(std::size_t rows);

  // The classes take turns.
  Batch DrawBalanced(std::size_t rows);

 private:
  Batch Of(const Indices& classes);

  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  Matrix means_;
};

// With the features x0, x1, ...
Batch BatchOf(const std::vector<std::vector<double>>& rows, std::vector<std::string> labels = {});

// With numbers, gaps, a categorical feature "colour", ids that differ by seed, weights and an
// unlabelled row.
Batch MixedBatch(std::size_t rows, std::uint64_t seed = 1);

// Of a float64 batch.
View<double> NumbersOf(Batch& batch);

Batch Unlabelled(Batch batch);
Batch WithIds(Batch batch, const std::string& prefix = "e");
Batch WithColumn(Batch batch, std::string name, const std::function<double(std::size_t)>& of_row);
Batch WithRows(const Batch& batch, const Indices& rows);
Batch WithColumns(Batch batch, const Indices& columns);

Batch LabelsOf(std::vector<std::string> ids, std::vector<std::string> labels);
Batch RetractionOf(std::vector<std::string> ids);

// 0, 1, ... count - 1.
Indices Sequence(std::size_t count);

// All that a batch says, as one line a row.
std::vector<std::string> Lines(const Batch& batch);

}  // namespace efda::test
