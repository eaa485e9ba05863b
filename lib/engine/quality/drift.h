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
};

class Drift {
 public:
  static constexpr std::size_t kKeptAlarms = 100;

  // Both add any alarms to `raised`.
  void AddEvents(const Rows& rows, double now, std::vector<Alarm>& raised);
  void AddLosses(std::span<const double> losses, double now, std::vector<Alarm>& raised);

  [[nodiscard]] const std::deque<Alarm>& latest() const { return latest_; }
  [[nodiscard]] std::uint64_t alarms() const { return alarms_; }

  void Save(Arrays& arrays) const;
  void Load(const Shape& shape, Arrays& arrays);

 private:
  // A categorical feature is watched as the share of unseen levels, and of eight groups of the
  // rest.
  static constexpr std::size_t kIndicators = 9;

  void Raise(Alarm::Of what, const Watch::Change& change, double now, std::vector<Alarm>& raised);

  Watch loss_{1, /*first_only_rises=*/true};
  Watch numbers_{1, /*first_only_rises=*/false};
  Watch categories_{kIndicators, /*first_only_rises=*/true};
  std::uint64_t events_ = 0;
  std::uint64_t alarms_ = 0;
  std::deque<Alarm> latest_;
};

}  // namespace efda
