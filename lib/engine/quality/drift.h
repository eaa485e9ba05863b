// Alarms for a lasting change in a model's loss, or in a feature of its events.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "engine/quality/watch.h"
#include "feature/rows.h"
#include "feature/schema.h"

namespace efda {

struct Alarm {
  enum class Of : std::uint8_t { kLoss, kMean, kSpread, kCategories };

  Of what = Of::kLoss;
  std::size_t column = 0;   // Among the numeric features, or the categorical ones.
  std::uint64_t event = 0;  // How many the model had served.
  double time = 0;
  double before = 0;
  double after = 0;

  // An estimate of the first event that had changed; for the loss, of the first label. 0 if
  // unknown.
  std::uint64_t began = 0;
};

class Drift {
 public:
  static constexpr std::size_t kKeptAlarms = 100;

  // Both add any alarms to `raised`. A feature that follows the calendar has none. `judged` counts
  // the labels so far, these among them.
  void AddEvents(const Schema& schema, const Rows& rows, double now, std::vector<Alarm>& raised);
  void AddLosses(std::span<const double> losses, std::uint64_t judged, double now,
                 std::vector<Alarm>& raised);

  [[nodiscard]] const std::deque<Alarm>& latest() const { return latest_; }
  [[nodiscard]] std::uint64_t events() const { return events_; }
  [[nodiscard]] std::uint64_t alarms() const { return alarms_; }

  void Save(Arrays& arrays) const;
  void Load(const Shape& shape, Arrays& arrays);

 private:
  // A categorical feature is watched as the share of unseen levels, and of eight groups of the
  // rest.
  static constexpr std::size_t kIndicators = 9;

  // `count` is of the rows that the watch has had.
  void Raise(Alarm::Of what, const Watch::Change& change, std::uint64_t count, double now,
             std::vector<Alarm>& raised);

  Watch loss_{1, /*first_only_rises=*/true};
  Watch numbers_{1, /*first_only_rises=*/false};
  Watch categories_{kIndicators, /*first_only_rises=*/true};
  std::uint64_t events_ = 0;
  std::uint64_t alarms_ = 0;
  std::deque<Alarm> latest_;
};

}  // namespace efda
