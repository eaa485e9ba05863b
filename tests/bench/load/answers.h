// Counts the posteriors that come back, and notes what they said of each row's own class.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "bench/load/source.h"
#include "numeric/matrix.h"

namespace efda::bench {

class Answers {
 public:
  explicit Answers(const Setup& setup)
      : block_(setup.block),
        labels_(ReadLabels(setup)),
        likelihoods_(labels_.size() / block_ * block_, NAN),
        models_(setup.models.size(), {.places = std::vector(setup.classes + 1, kUnknown)}) {}

  // The next posteriors of one model. Its `classes` only ever grow at their end.
  void Take(std::size_t model, const auto& classes, View<const float> probabilities) {
    Progress& progress = models_[model];
    for (; progress.classes < static_cast<int>(probabilities.columns); ++progress.classes) {
      progress.places.at(std::stoul(classes[progress.classes])) = progress.classes;
    }

    for (std::size_t row = 0; row < probabilities.rows; ++row) {
      const std::uint64_t event = EventOf(model, progress.rows + row);
      if (event >= likelihoods_.size()) break;
      const int place = progress.places[labels_[event]];
      if (place != kUnknown) likelihoods_[event] = probabilities[row][place];
    }
    progress.rows += probabilities.rows;
    count_ += probabilities.rows;
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }

  // For each row, the probability of its class the first time that it was sent. NaN if it has not
  // been answered, or the model did not know the class.
  [[nodiscard]] std::span<const float> likelihoods() const { return likelihoods_; }

 private:
  static constexpr int kUnknown = -1;

  struct Progress {
    std::uint64_t rows = 0;
    int classes = 0;
    std::vector<int> places;  // By the class's number.
  };

  // The place in the whole stream of one model's row.
  [[nodiscard]] std::uint64_t EventOf(std::size_t model, std::uint64_t row) const {
    return (row / block_ * models_.size() + model) * block_ + row % block_;
  }

  std::size_t block_;
  std::vector<std::uint32_t> labels_;
  std::vector<float> likelihoods_;
  std::vector<Progress> models_;
  std::uint64_t count_ = 0;
};

}  // namespace efda::bench
