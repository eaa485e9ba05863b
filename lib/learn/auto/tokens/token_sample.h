// The tokens of labelled events, to learn them again in a random order: of all events while there
// is room, and then of a uniform sample. Steps through labels that are sorted by class undo every
// class but the last, so it also measures how badly the labels have come.
#pragma once

#include <array>
#include <vector>

#include "feature/rows.h"
#include "numeric/archive.h"
#include "numeric/heap_bytes.h"
#include "stats/algebra.h"

namespace efda {

class TokenSample {
 public:
  struct Example {
    Stamp stamp;
    std::size_t k = 0;
    double weight = 0;
    std::vector<double> numbers;  // As they came, since their standard values change.
    std::size_t first = 0;        // Of its tokens.
    std::size_t count = 0;

    [[nodiscard]] std::size_t bytes() const { return HeapBytes(numbers); }
  };

  enum class Order : std::uint8_t {
    kMixed,
    kInARun,  // Of one class, which chance cannot explain.
    kSorted,  // In one so long that the sample will be learned anew.
  };

  // `weights` are the classes', with this event counted.
  Order Add(const Example& example, std::span<const double> numbers, Tokens tokens,
            std::span<const double> weights);

  // The earliest example of each: a correction has added its own by then.
  void Remove(std::span<const Stamp> stamps);
  void Regroup(const Places& classes);

  // Whether to learn the sample anew would gain more than it lost, and this share of it has
  // changed since that was last done.
  [[nodiscard]] bool IsDue(std::span<const double> weights, double changed) const;

  [[nodiscard]] bool is_mixed_again() const;
  [[nodiscard]] std::size_t size() const { return examples_.size(); }

  // In an order that depends on their positions alone. It is then no longer due.
  std::vector<const Example*> Shuffle();
  [[nodiscard]] Tokens TokensOf(const Example& example) const {
    return Tokens(tokens_).subspan(example.first, example.count);
  }

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t nominal_bytes() const {
    return tokens_.size() * sizeof(Token) +
           examples_.size() * (sizeof(Example) + width_ * sizeof(double));
  }
  void Store(const Archive& archive, std::size_t classes);

  [[nodiscard]] std::size_t bytes() const {
    return HeapBytesOfAlike(examples_) + HeapBytes(tokens_, longest_runs_);
  }

 private:
  void Compact();
  [[nodiscard]] bool IsTooLong(double run, std::size_t k, std::span<const double> weights) const;

  std::vector<Example> examples_;
  std::vector<Token> tokens_;
  double inclusion_ = 1;
  std::size_t width_ = 0;  // The most numbers that any example has.

  std::array<double, 2> run_{};
  double run_weight_ = 0;
  double run_events_ = 0;
  double mixed_events_ = 0;   // Since the last one in a long run.
  double sorted_weight_ = 0;  // Of all events that came in a run that was much of their class.

  // Since the last shuffle.
  std::vector<double> longest_runs_;  // The weight of each class's.
  double in_short_runs_ = 0;
  double removed_ = 0;
  double changes_ = 0;
};

}  // namespace efda
