// A scorer of columns that are derived from the rows' numbers.
#pragma once

#include <functional>
#include <memory>

#include "learn/scorer.h"
#include "stats/algebra.h"

namespace efda {

class MappedScorer final : public Scorer {
 public:
  // Gives NaN only where a number is NaN.
  using Map = std::function<Matrix(ConstView numbers)>;

  // Null for a null scorer. `sources` has, for each derived column, the number that it is a copy
  // of.
  static std::unique_ptr<Scorer> Of(Map map, Places sources, std::unique_ptr<Scorer> inner) {
    if (!inner) return nullptr;
    return std::make_unique<MappedScorer>(std::move(map), std::move(sources), std::move(inner));
  }

  MappedScorer(Map map, Places sources, std::unique_ptr<Scorer> inner)
      : map_(std::move(map)), sources_(std::move(sources)), inner_(std::move(inner)) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    inner_->AddLogDensities(rows.With(map_(rows.numbers)), scores);
  }

  [[nodiscard]] std::optional<Matrix> Compute(Output output, const Rows& rows) const override {
    return inner_->Compute(output, rows.With(map_(rows.numbers)));
  }

  void Locate(std::size_t k, std::span<double> numbers) const override {
    std::vector<double> derived(sources_.size(), NAN);
    inner_->Locate(k, derived);
    for (std::size_t i = 0; i < derived.size(); ++i) {
      if (sources_[i] >= 0) numbers[static_cast<std::size_t>(sources_[i])] = derived[i];
    }
  }

  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
    return inner_->Deviate(row.With(map_(row.numbers)), k);
  }

  [[nodiscard]] std::size_t bytes() const override { return HeapBytes(sources_, inner_); }

 private:
  Map map_;
  Places sources_;
  std::unique_ptr<Scorer> inner_;
};

}  // namespace efda
