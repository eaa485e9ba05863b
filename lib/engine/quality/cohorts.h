// What the classes' shares will be once the labels that are on their way have come.
//
// If one class is reported sooner than another, the labels so far overstate it. So labels are
// counted by the cohort of their events. A cohort is mature once nearly all labels of the slowest
// class come sooner than its age, and the younger ones are expected to turn out like the mature
// ones, or as their own labels show already (Bornhuetter and Ferguson's method for late claims).
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "learn/forgetting.h"
#include "numeric/arrays.h"
#include "numeric/heap_bytes.h"
#include "numeric/kernels.h"
#include "stats/algebra.h"

namespace efda {

// Each has an entry for each class.
struct Outlook {
  std::vector<double> priors;
  std::vector<double> awaited;  // The weight of the labels that are still to come.
  std::vector<double> recent;   // The shares in the latest mature cohorts.
};

class Cohorts {
 public:
  // With more, it makes no estimate.
  static constexpr std::size_t kMostClasses = 64;

  // Nothing is counted until this, which takes the events so far as one cohort.
  void Start(const Stamp& latest, std::span<const double> weights);
  [[nodiscard]] bool has_started() const { return table_.rows() > 0; }

  // In order of position.
  void AddEvent(const Stamp& stamp);

  void RemoveEvent(double position) {
    ++table_[CohortOf(position)][kRemoved];
    changes_ = HUGE_VAL;
  }

  // For the event at this position. A sign of -1 takes the label back.
  void AddLabel(double position, const kernels::Labels& label, double sign);

  // For a label that has just come.
  void AddDelay(double position, const kernels::Labels& label, bool corrects);

  void Regroup(const Places& classes);

  [[nodiscard]] bool delays_differ() const { return delays_differ_; }

  // The position of the last mature event.
  [[nodiscard]] double Frontier() const { return table_[MatureCohorts() - 1][kEnd]; }

  // Nothing while the labels so far are a fair sample.
  [[nodiscard]] const std::optional<Outlook>& Estimate(std::size_t classes,
                                                       const HalfLife& half_life) const;

  // For cohorts that count no more. The first leaves one mature cohort and one that is not. The
  // second adds those of another, whose classes have these places here.
  void Abridge(const HalfLife& half_life);
  void Merge(const Cohorts& other, const Places& classes);

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(table_, delays_); }

  void Save(Arrays& arrays) const;
  void Load(std::size_t classes, Arrays& arrays);

  // The serial number of the first event whose label has not been reviewed in order.
  std::uint64_t reviewed = 0;

 private:
  // The last event's position, the latest time, how many events were retracted and how many have
  // labels, and each class's weight.
  enum Column : std::uint8_t { kEnd, kTime, kRemoved, kLabels, kWeights };

  [[nodiscard]] double position() const { return table_[table_.rows() - 1][kEnd]; }
  [[nodiscard]] std::size_t classes() const { return table_.columns() - kWeights; }
  [[nodiscard]] double Width(std::size_t cohort) const;
  [[nodiscard]] std::size_t CohortOf(double position) const;
  [[nodiscard]] std::pair<double, std::size_t> Horizon() const;
  [[nodiscard]] std::size_t MatureCohorts() const;
  [[nodiscard]] std::vector<double> Sum(std::size_t first, std::size_t end,
                                        const HalfLife& half_life) const;
  [[nodiscard]] std::optional<Outlook> Complete(const HalfLife& half_life) const;
  void Thin();
  void ReviewDelays();

  Matrix table_{0, kWeights};
  Matrix delays_;           // Classes x bins: their recent labels.
  double reviewed_at_ = 0;  // The position at which those were last looked at.
  std::size_t unreviewed_delays_ = 0;
  bool delays_differ_ = false;

  // How many labels were corrections; at how many positions those came; and at which last.
  std::array<double, 3> corrections_{};

  mutable std::optional<Outlook> outlook_;
  mutable double changes_ = HUGE_VAL;  // Since it was made.
};

}  // namespace efda
