// What texts, times, sparse vectors and ids add to the answer of the standard columns. Its experts
// learn event by event, and their weights come from what they said of each event just before they
// learned it (progressive validation). So it does not matter whether or when the event was served.
#pragma once

#include <functional>

#include "feature/encoder.h"
#include "learn/auto/tokens/number_tokens.h"
#include "learn/auto/tokens/recent_levels.h"

#include "learn/auto/tokens/token_experts.h"
#include "learn/auto/tokens/token_sample.h"
#include "learn/auto/tokens/token_stacker.h"
#include "learn/forgetting.h"

namespace efda {

class TokenModel {
 public:
  // What it asks of the experts on standard columns.
  struct Standard {
    std::size_t numbers = 0;
    std::function<const EnsembleFit*()> fit;  // Null before the first event.
    std::function<void(const Rows&, View<double>)> log_densities;
  };

  TokenModel(const Forgetting& forgetting, TokenStacker::Outset outset)
      : half_life_(forgetting.statistics), stacker_(outset) {}

  [[nodiscard]] std::size_t nominal_bytes() const {
    return experts_.nominal_bytes() + recent_.nominal_bytes() + sample_.nominal_bytes();
  }
  [[nodiscard]] bool is_fitted() const { return !priors_.empty(); }

  [[nodiscard]] bool is_standard_asleep() const { return stacker_.standard().is_asleep(); }
  [[nodiscard]] const RecentLevels& recent() const { return recent_; }

  // Writes the log densities of a run, and the logits
  // of RecentLevels. Each event is learned as soon as it is scored, if it can be, which Learn()
  // allows for.
  void Serve(const Tile& run, const Standard& standard, View<double> densities, Block of_recent);

  // These are as an OnlineClassifier's.
  void Learn(const Tile& run, const Standard& standard);
  void Unlearn(const Tile& tile, const Standard& standard);
  void Regroup(const Places& classes);
  void Refresh(std::span<const double> priors, double events, const Standard& standard);

  void LogDensities(const Rows& rows, const Standard& standard, View<double> densities);

  // Adds the part of each of the row's own tokens.
  void Explain(const Rows& row, const Standard& standard, Contest contest, std::span<double> parts);

  void Describe(Tables& tables) const;
  void Store(const Archive& archive, std::size_t classes);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytes(numbers_, experts_, recent_, sample_, stacker_, weights_, priors_, log_shares_,
                     offsets_);
  }

 private:
  class Inputs;

  [[nodiscard]] std::size_t classes() const { return weights_.size(); }
  [[nodiscard]] double weight_of_standard() const {
    return stacker_.standard().is_earning() ? stacker_.weights()[0] : 0;
  }
  void Grow(std::size_t classes);
  double Age(const Stamp& stamp);

  // Writes what the experts say of one row, in its column, and then learns it. Returns the weight
  // at which the stacker wants it.
  double ScoreAndLearn(const Tile& tile, std::size_t row, Block scores, Block of_recent);
  void Reweigh();
  void RaiseYoungClasses(ConstBlock counts, View<double> densities) const;

  // If the sample is due, once this share of it has changed.
  void Relearn(double changed, const Standard& standard);
  void Relearn(std::span<const TokenSample::Example* const> run, const Standard& standard,
               bool reweighs);
  Tile WithNumbers(Tile tile, const Standard& standard);
  void Record(const Tile& tile, std::span<const double> wanted, const Standard& standard,
              ConstView known, Inputs& inputs);
  void LearnKnown(const Tile& tile, const Standard& standard);

  HalfLife half_life_;

  NumberTokens numbers_;
  TokenExperts experts_;
  RecentLevels recent_;
  TokenSample sample_;
  TokenStacker stacker_;

  std::vector<double> weights_;    // Of each class's events, as their labels came.
  std::vector<double> priors_;     // At the last refresh. They count as one event.
  std::vector<float> log_shares_;  // Of those, at the last refresh.
  double events_ = 0;              // At the last refresh.
  double latest_ = -1e30;          // In the half-life's units.
  std::size_t learned_ahead_ = 0;  // So many first rows of the run that was just served.

  std::vector<float> offsets_;
};

}  // namespace efda
