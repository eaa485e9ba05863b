// A scorer of columns that are derived from the rows' numbers.
#pragma once

#include <functional>
#include <memory>

#include "learn/scorer.h"

namespace efda {

class MappedScorer final : public Scorer {
 public:
  // Gives NaN only where a number is NaN.
  using Map = std::function<Matrix(ConstView numbers)>;

  // Null for a null scorer.
  static std::unique_ptr<Scorer> Of(Map map, std::unique_ptr<Scorer> inner) {
    if (!inner) return nullptr;
    return std::make_unique<MappedScorer>(std::move(map), std::move(inner));
  }

  MappedScorer(Map map, std::unique_ptr<Scorer> inner)
      : map_(std::move(map)), inner_(std::move(inner)) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    inner_->AddLogDensities(rows.With(map_(rows.numbers)), scores);
  }

  [[nodiscard]] std::optional<Matrix> Compute(Output output, const Rows& rows) const override {
    return inner_->Compute(output, rows.With(map_(rows.numbers)));
  }

 private:
  Map map_;
  std::unique_ptr<Scorer> inner_;
};

}  // namespace efda
