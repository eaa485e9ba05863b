// How good posteriors were: the sums of their verdicts. An event whose class was not known when it
// was scored is an error, and is left out of the losses and the calibration.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/quality/verdict.h"
#include "numeric/arrays.h"
#include "numeric/heap_bytes.h"

namespace efda {

class Metrics {
 public:
  static constexpr std::size_t kBins = 10;
  static constexpr std::size_t kConfusedClasses = 256;

  // A sign of -1 takes verdicts back.
  void Add(std::span<const Verdict> verdicts, double sign = 1);
  void Add(const Verdict& verdict, double sign = 1) { Add(std::span(&verdict, 1), sign); }

  void Regroup(const Places& classes);

  // Adds another model's verdicts, whose classes have these places here.
  void Merge(const Metrics& other, const Places& classes);

  // The verdicts that were added since it was `earlier`.
  [[nodiscard]] Metrics Since(const Metrics& earlier) const;

  // With the weights of each class times its factor. There are at most kConfusedClasses.
  [[nodiscard]] Metrics Weighted(std::span<const double> factors, bool keeps_events) const;

  // How many of the events since `earlier` are not of the commonest class among them.
  [[nodiscard]] double RareEventsSince(const Metrics& earlier) const;

  [[nodiscard]] std::uint64_t events() const {
    return static_cast<std::uint64_t>(std::clamp(total(kEvents), 0.0, 1e18));
  }

  // Each is NaN while it has no events. Accuracy is over those on which the model did not abstain.
  [[nodiscard]] double Accuracy() const { return Ratio(total(kRight), answered_weight()); }
  [[nodiscard]] double AbstainedShare() const { return Ratio(total(kAbstained), total(kWeight)); }
  [[nodiscard]] double MajorityAccuracy() const { return Ratio(total(kMajority), total(kWeight)); }
  [[nodiscard]] double LastLabelAccuracy() const { return Ratio(total(kLast), total(kWeight)); }

  // The log loss and the Brier score summed over the classes; or, for a numeric label, the mean
  // absolute and the mean squared error.
  [[nodiscard]] double Loss() const { return Ratio(total(kLoss), known_weight()); }
  [[nodiscard]] double SquaredError() const { return Ratio(total(kSquares), known_weight()); }

  // The expected calibration error of the most probable class, over bins of equal width.
  [[nodiscard]] double CalibrationError() const;

  // Over the events that were scored between the first two classes alone.
  [[nodiscard]] double AreaUnderCurve() const;

  // Over the same events, for one of the two classes: by default the rarer. A point is for flagging
  // the events from a probability on, and they go from the highest down.
  struct Curve {
    struct Point {
      double threshold;
      double flagged;
      double precision;
      double recall;
    };

    std::size_t positive = 0;
    double share = NAN;
    double mean_probability = NAN;
    double average_precision = NAN;
    std::vector<Point> points;
  };
  [[nodiscard]] Curve PrecisionRecall(std::optional<std::size_t> positive = {}) const;

  struct Bin {
    double weight;
    double confidence;
    double accuracy;
  };
  [[nodiscard]] Bin Reliability(std::size_t bin) const;

  struct OfClass {
    double weight;  // Of its events.
    double precision;
    double recall;
  };
  [[nodiscard]] OfClass Class(std::size_t k) const;

  // True classes x decided classes, for as many of the first classes as it has had to grow to.
  [[nodiscard]] const Matrix& confusion() const { return confusion_; }

  [[nodiscard]] double known_weight() const { return total(kKnown); }
  [[nodiscard]] double answered_weight() const { return total(kWeight) - total(kAbstained); }
  [[nodiscard]] double class_weight(std::size_t k) const {
    return k < classes_.rows() ? classes_[k][0] : 0;
  }

  void Save(Arrays& arrays) const;
  void Load(std::size_t most_classes, Arrays& arrays);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(sums_, classes_, confusion_, ranks_); }

 private:
  enum Total : std::uint8_t {
    kEvents,
    kWeight,
    kKnown,
    kAbstained,
    kRight,
    kMajority,
    kLast,
    kLoss,
    kSquares,
    kTotals
  };

  static double Ratio(double part, double whole) { return whole > 0 ? part / whole : NAN; }
  [[nodiscard]] double total(std::size_t column) const;
  void Grow(std::size_t classes);
  void AddSums(const Verdict& verdict, double sign);
  void AddClasses(const Verdict& verdict, double weight);

  // The totals; and each bin's weight, and its sums of confidence and of correctness. Each of the
  // first classes has a row, after one for all the rest.
  Matrix sums_{1, kTotals + 3 * kBins};
  Matrix classes_{0, 3};  // The weight that was of the class, decided for it, and both.
  Matrix confusion_;
  Matrix ranks_{0, 2};  // The weight of each of two classes.
};

}  // namespace efda
