// The experts that are made from one training set. Each takes as many of the strongest columns as
// it can afford, so a model that widens has no cliff.
#pragma once

#include <vector>

#include "learn/auto/expert.h"

namespace efda {

// How many columns an expert can afford, and what it then takes to score an event.
struct Allotment {
  std::size_t columns = 0;
  double event_ns = HUGE_VAL;  // If it is left out.
};
Allotment Allot(const ExpertKind& kind, const Size& size);

// So many events' logits stay in the cache.
inline constexpr std::size_t kEventsAtOnce = 64;

// A block of logits for each of the stacker's inputs. One whose expert is not there has no rows.
struct Logits {
  Grid<float> values;
  std::vector<ConstBlock> blocks;
};

class Committee {
 public:
  Committee() = default;

  // With the `wanted` experts, as wide as they can be at this size.
  Committee(const Size& size, const Training& training, const std::vector<bool>& wanted,
            bool is_trial);

  [[nodiscard]] bool takes_columns() const { return !ranking_.empty(); }

  [[nodiscard]] double event_ns() const { return event_ns_; }

  // As an Expert's, but with all the standard columns in their own order. Without the baseline's
  // answer among the inputs, its expert is not there.
  void Add(const Inputs& inputs, Labels labels, std::size_t classes);
  [[nodiscard]] Logits Score(const Inputs& inputs, std::span<const float> log_priors) const;

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(members_, ranking_); }

 private:
  struct Member {
    std::unique_ptr<Expert> expert;
    std::size_t kind = 0;
    std::size_t columns = 0;

    [[nodiscard]] std::size_t bytes() const { return HeapBytes(expert); }
  };

  std::vector<Member> members_;
  Indices ranking_;  // Of the columns that any of them takes.
  double event_ns_ = 0;
};

}  // namespace efda
