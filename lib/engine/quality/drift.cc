#include "engine/quality/drift.h"

#include <array>
#include <cmath>

#include "base/limits.h"

namespace efda {
namespace {

void Indicate(std::int32_t level, std::span<double> indicators) {
  std::ranges::fill(indicators, level >= 0 ? 0 : NAN);
  if (level >= 0) indicators[1 + static_cast<std::size_t>(level) % (indicators.size() - 1)] = 1;
  if (level == kUnseen) indicators[0] = 1;
}

}  // namespace

void Drift::Raise(Alarm::Of what, const Watch::Change& change, double now,
                  std::vector<Alarm>& raised) {
  ++alarms_;
  if (latest_.size() == kKeptAlarms) latest_.pop_front();
  latest_.push_back({what, change.group, events_, now, change.before, change.after});
  raised.push_back(latest_.back());
}

void Drift::AddEvents(const Rows& rows, double now, std::vector<Alarm>& raised) {
  events_ += rows.size();
  const auto of_number = [&](const Watch::Change& change) {
    Raise(change.of_spread ? Alarm::Of::kSpread : Alarm::Of::kMean, change, now, raised);
  };
  const auto of_category = [&](const Watch::Change& change) {
    Raise(Alarm::Of::kCategories, change, now, raised);
  };
  numbers_.Add(rows.numbers, std::cref(of_number));

  thread_local Matrix scratch;
  const View<double> indicators = scratch.Reuse(1, kIndicators * rows.levels.columns);
  for (std::size_t row = 0; indicators.columns > 0 && row < rows.size(); ++row) {
    for (std::size_t j = 0; j < rows.levels.columns; ++j) {
      Indicate(rows.levels[row][j], indicators[0].subspan(kIndicators * j, kIndicators));
    }
    categories_.Add(indicators, std::cref(of_category));
  }
}

void Drift::AddLosses(std::span<const double> losses, double now, std::vector<Alarm>& raised) {
  const auto of_loss = [&](const Watch::Change& change) {
    Raise(Alarm::Of::kLoss, change, now, raised);
  };
  loss_.Add({losses.data(), losses.size(), 1}, std::cref(of_loss));
}

void Drift::Save(Arrays& arrays) const {
  loss_.Save("drift/loss", arrays);
  numbers_.Save("drift/numbers", arrays);
  categories_.Save("drift/categories", arrays);
  arrays.PutCounts("drift/counts", {events_, alarms_, latest_.size()});

  Indices places;
  Matrix values(latest_.size(), 3);
  for (std::size_t row = 0; const Alarm& alarm : latest_) {
    places.insert(places.end(), {static_cast<std::size_t>(alarm.what), alarm.column, alarm.event});
    std::ranges::copy(std::array{alarm.time, alarm.before, alarm.after}, values[row++].begin());
  }
  arrays.PutCounts("drift/alarms", places);
  arrays.Put("drift/alarm_values", std::move(values));
}

void Drift::Load(const Shape& shape, Arrays& arrays) {
  loss_.Load("drift/loss", 1, arrays);
  numbers_.Load("drift/numbers", shape.numbers, arrays);
  categories_.Load("drift/categories", shape.categoricals, arrays);
  const Indices counts =
      arrays.TakeCounts("drift/counts", {limits::kCount, limits::kCount, kKeptAlarms});
  events_ = counts[0];
  alarms_ = counts[1];

  const Indices places = arrays.TakeCounts("drift/alarms", Indices(3 * counts[2], limits::kCount));
  const Matrix values = arrays.Take("drift/alarm_values", counts[2], 3);
  for (std::size_t row = 0; row < values.rows(); ++row) {
    latest_.push_back({static_cast<Alarm::Of>(places[3 * row] % 4), places[3 * row + 1],
                       places[3 * row + 2], values[row][0], values[row][1], values[row][2]});
  }
}

}  // namespace efda
