// The weights of the standard columns' answer and of the token experts. They are fitted to a
// stratified sample of each stretch of labels, at that stretch's own class shares, so labels that
// come grouped by class do not bend them. Stretches lengthen as the model grows.
#pragma once

#include "feature/rows.h"
#include "learn/auto/sleep.h"
#include "learn/auto/stacker.h"
#include "learn/auto/tokens/token_experts.h"

namespace efda {

class TokenStacker {
 public:
  // The standard columns' log densities, and then the experts' logits.
  static constexpr std::size_t kInputs = 1 + TokenExperts::kOutputs;

  // What is to be expected of the experts.
  enum class Outset : std::uint8_t {
    kWithBags,
    kWithoutBags,  // They see nothing that the standard columns do not.
    kLate,         // The standard columns have learned many events before them.
  };

  explicit TokenStacker(Outset outset);

  [[nodiscard]] Outset outset() const { return outset_; }

  // Whether its weights should stand when so many events are learned anew.
  [[nodiscard]] bool IsInformed(std::size_t events) const {
    return outset_ == Outset::kLate || 2 * (events_ - relearned_) >= static_cast<double>(events);
  }

  // Of the standard columns' answer. While that sleeps it is not asked for, and has no weight.
  [[nodiscard]] const Sleep& standard() const { return standard_; }

  [[nodiscard]] std::span<const double> weights() const {
    return stacker_.weights().first(kInputs);
  }

  // Added to class k's score, so that its mean probability is its share.
  [[nodiscard]] double intercept(std::size_t k) const {
    return k < intercepts_.rows() ? intercepts_[k][0] : 0;
  }

  // Counts one event. Returns the weight at which it wants it, or 0.
  double Wants(double position, std::size_t k, double weight);

  // `inputs` has a row for each input and class.
  void Add(double position, std::size_t k, double weight, ConstBlock inputs, std::size_t event);
  void Remove(std::span<const Stamp> stamps);

  // Fits the weights if a stretch has ended. `weights` are the classes'. True if the experts have
  // done far worse in it than before, which shows a drift.
  bool Refresh(std::span<const double> weights);

  // The same, while the standard columns' inputs are all 0; and for the end of that.
  void RefreshWithoutStandard(std::span<const double> weights);
  void AdmitStandard(std::span<const double> weights);

  void Regroup() {
    entries_.clear();
    intercepts_.Clear();
  }
  void Forget(double share) {
    events_ *= share;
    relearned_ *= share;
  }

  [[nodiscard]] Table Describe() const;
  void Store(const Archive& archive, std::size_t classes);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(stacker_, intercepts_, rates_) + HeapBytesOfAlike(entries_);
  }

 private:
  struct Entry {
    double position = 0;
    std::size_t k = 0;
    double weight = 0;
    std::vector<float> inputs;  // For the classes that there were.

    [[nodiscard]] std::size_t bytes() const { return HeapBytes(inputs); }
  };

  // Returns the loss, as a share of that of the class shares alone; NaN if those say nearly all.
  double Fit(std::span<const double> weights);
  [[nodiscard]] bool HasEnded() const;
  void FitIntercepts(std::span<const ConstBlock> inputs, const Outcomes& outcomes);
  void Plan(std::span<const double> weights);

  void JudgeStandard();

  Outset outset_;
  Stacker stacker_;
  Matrix intercepts_{0, 2};  // For each class, with its precision.
  Sleep standard_;
  std::vector<Entry> entries_;
  std::vector<double> rates_;  // At which each class is sampled.
  double events_ = 0;
  double relearned_ = 0;  // Those of them that came without the standard columns.
  double stretch_ = 0;    // The events in it so far.
  double mean_weight_ = 1;
  double relative_loss_ = 1;  // Of the last stretch.
};

}  // namespace efda
