// What an event's categories, its day and its hour have lately added to the steady answer: a
// regression on its residuals, whose beliefs drift back with each use. So an airport that is
// running late, or a card that has just been stolen, counts at once and fades again.
#pragma once

#include "learn/sparse/regression_table.h"
#include "numeric/archive.h"
#include "numeric/blocks.h"

namespace efda {

class RecentLevels {
 public:
  static constexpr std::size_t kOutputs = 2;  // One fades fast, and one slowly.

  RecentLevels();

  [[nodiscard]] std::size_t nominal_bytes() const { return table_.table().nominal_bytes(); }

  // In standard deviations: how far its logits have agreed with the residuals, of late.
  [[nodiscard]] double Agreement() const { return agreement_ / std::sqrt(squares_ + 1); }

  void Grow(std::size_t classes) { table_.Grow(classes); }

  // Takes up one event, and writes each output's logits in turn.
  void Score(Tokens tokens, RegressionTable::Access access, Block logits, std::size_t event);

  // For that event, of which the steady scores were these.
  void Learn(std::span<const float> steady, std::size_t k, double weight);

  void Forget(Tokens tokens);
  void Store(const Archive& archive, std::size_t classes);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(table_, rows_, posterior_); }

 private:
  RegressionTable table_;
  double agreement_ = 0;
  double squares_ = 0;

  std::vector<TokenRow<float>> rows_;
  std::vector<float> posterior_;
};

}  // namespace efda
