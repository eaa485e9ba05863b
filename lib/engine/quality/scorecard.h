// The metrics of the posteriors that a model has served: overall, of late, and over time.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/quality/cohorts.h"
#include "engine/quality/metrics.h"

namespace efda {

class Scorecard {
 public:
  // The recent labels are at least so many, and so many of them are not of their commonest class.
  static constexpr std::size_t kRecent = 1000;
  static constexpr double kRecentRare = 200;

  // What the baselines say of an event that is being served.
  struct Baselines {
    std::int32_t majority;
    std::int32_t last;
  };
  [[nodiscard]] Baselines baselines() const { return {majority_, last_}; }

  // Counts one event's label, and returns its mean loss, or NaN. It is then the event `judged()`.
  double Judge(const Served& served, const kernels::Labels& label, double now);

  // The same, for events of one row each as they are being served. Appends the labelled ones'
  // losses and, if asked, what the baselines say after each.
  void Judge(const Scored& scored, const kernels::Labels& labels, double now,
             std::vector<double>& losses, std::vector<Baselines>* baselines = nullptr);

  // Takes back the label that was judged with this number.
  void Revoke(const Served& served, const kernels::Labels& label, std::uint64_t number);

  // For classes that have lost their rows, and the others in the same order.
  void Regroup(const Places& classes);

  // For a scorecard that judges no more. The first keeps only so many recent labels, and no
  // history. The second adds those of another, whose classes have these places here.
  void Abridge(std::size_t recent);
  void Merge(const Scorecard& other, const Places& classes);

  // Starts anew.
  void Clear();

  [[nodiscard]] std::uint64_t judged() const { return judged_; }
  [[nodiscard]] const Metrics& overall() const { return overall_; }

  [[nodiscard]] Metrics Recent() const;

  // Both as they will be once the labels that are on their way have come, if those are like the
  // recent ones of their classes.
  struct Assessment {
    Metrics overall;
    Metrics recent;
  };
  [[nodiscard]] Assessment Assess(const std::optional<Outlook>& outlook) const;

  // The labels since the point before.
  struct Point {
    std::uint64_t events;
    double time;
    double loss;
    double accuracy;
  };
  [[nodiscard]] std::vector<Point> History() const;

  [[nodiscard]] std::size_t bytes() const { return HeapBytes(overall_, recent_, history_, marks_); }

  void Save(Arrays& arrays) const;
  void Load(std::size_t classes, Arrays& arrays);

 private:
  struct Entry {
    std::uint64_t number;
    Verdict verdict;
  };

  // The overall metrics, as they were after so many labels.
  struct Mark {
    std::uint64_t judged = 0;
    Metrics metrics;

    [[nodiscard]] std::size_t bytes() const { return metrics.bytes(); }
  };

  void FollowBaselines(std::span<Verdict> verdicts, bool judges_them,
                       std::vector<Baselines>* after = nullptr);
  void Count(std::span<const Verdict> verdicts);
  void AddPoint(double now);
  [[nodiscard]] bool IsRingEnough() const;
  void MoveMarks();

  Metrics overall_;
  std::vector<Entry> recent_;  // A ring.
  std::size_t next_ = 0;       // In the ring.
  std::uint64_t judged_ = 0;
  std::uint64_t cleared_ = 0;  // The labels before the last Clear().
  std::int32_t majority_ = kNone;
  std::int32_t last_ = kNone;

  // Where the recent labels begin, and will, while the ring has too few of the rarer classes.
  std::vector<Mark> marks_{1};

  Matrix history_{0, 6};  // Running totals. Every other one goes when there are too many.
  std::uint64_t next_point_ = kFirstPeriod;
  std::uint64_t period_ = kFirstPeriod;
  static constexpr std::uint64_t kFirstPeriod = 50;
};

}  // namespace efda
