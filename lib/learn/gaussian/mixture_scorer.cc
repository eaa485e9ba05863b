#include "learn/gaussian/mixture_scorer.h"

#include <cmath>
#include <numeric>

#include "numeric/kernels.h"

namespace efda {
namespace {

class MixtureScorer final : public Scorer {
 public:
  MixtureScorer(std::unique_ptr<Scorer> inner, Indices counts, std::vector<double> log_shares)
      : inner_(std::move(inner)), counts_(std::move(counts)), log_shares_(std::move(log_shares)) {}

  void AddLogDensities(const Rows& rows, View<double> scores) const override {
    Matrix terms(rows.size(), log_shares_.size());
    inner_->AddLogDensities(rows, terms.view());
    MakeFinite(terms.view());

    // Each class's largest term goes into its score, and the log of the sum of the rest's ratios.
    for (std::size_t row = 0; row < rows.size(); ++row) {
      kernels::AddScaled(1, log_shares_, terms[row]);
      ForEachClass(terms[row], [&](std::size_t k, std::span<double> own) {
        const double largest = std::ranges::max(own);
        for (double& term : own) term = std::max(term - largest, -50.0);
        scores[row][k] += largest;
      });
    }
    kernels::Exp(terms.values());

    Matrix sums(rows.size(), counts_.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      ForEachClass(terms[row], [&](std::size_t k, std::span<double> own) {
        for (const double term : own) sums[row][k] += term;
      });
    }
    kernels::Log(sums.values());
    for (std::size_t row = 0; row < rows.size(); ++row)
      kernels::AddScaled(1, sums[row], scores[row]);
  }

  [[nodiscard]] std::optional<Matrix> Compute(Output output, const Rows& rows) const override {
    return inner_->Compute(output, rows);
  }

  void Locate(std::size_t k, std::span<double> numbers) const override {
    std::vector<double> mean(numbers.size());
    std::vector<double> own(numbers.size(), NAN);
    for (std::size_t i = First(k); i < First(k + 1); ++i) {
      inner_->Locate(i, own);
      kernels::AddScaled(std::exp(log_shares_[i]), own, mean);
    }
    std::ranges::copy(mean, numbers.begin());
  }

  // From the class's nearest subclass.
  [[nodiscard]] Deviance Deviate(const Rows& row, std::size_t k) const override {
    Deviance nearest{.value = HUGE_VAL};
    for (std::size_t i = First(k); i < First(k + 1); ++i) {
      nearest = std::ranges::min(inner_->Deviate(row, i), nearest, {}, &Deviance::value);
    }
    return nearest;
  }

  [[nodiscard]] std::size_t bytes() const override {
    return HeapBytes(inner_, counts_, log_shares_);
  }

 private:
  // Class k's first subclass.
  [[nodiscard]] std::size_t First(std::size_t k) const {
    return std::reduce(counts_.data(), counts_.data() + k);
  }

  template <typename Visit>
  void ForEachClass(std::span<double> terms, Visit visit) const {
    for (std::size_t k = 0; k < counts_.size(); terms = terms.subspan(counts_[k++])) {
      visit(k, terms.first(counts_[k]));
    }
  }

  std::unique_ptr<Scorer> inner_;
  Indices counts_;
  std::vector<double> log_shares_;
};

}  // namespace

std::unique_ptr<Scorer> MakeMixtureScorer(std::unique_ptr<Scorer> inner, Indices counts,
                                          std::vector<double> log_shares) {
  return std::make_unique<MixtureScorer>(std::move(inner), std::move(counts),
                                         std::move(log_shares));
}

}  // namespace efda
