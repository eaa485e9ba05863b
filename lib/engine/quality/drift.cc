#include "engine/quality/drift.h"

#include <array>
#include <cmath>

#include "base/limits.h"
#include "engine/quality/calendar.h"

namespace efda {
namespace {

void Indicate(std::int32_t level, std::span<double> indicators) {
  std::ranges::fill(indicators, level >= 0 ? 0 : NAN);
  if (level >= 0) indicators[1 + static_cast<std::size_t>(level) % (indicators.size() - 1)] = 1;
  if (level == kUnseen) indicators[0] = 1;
}

const Feature& CategoricalAt(const Schema& schema, std::size_t column) {
  return *std::ranges::find_if(schema.features(), [column](const Feature& feature) {
    return feature.categorical() && feature.column == column;
  });
}

}  // namespace

void Drift::Raise(Alarm::Of what, const Watch::Change& change, std::uint64_t count, double now,
                  std::vector<Alarm>& raised) {
  ++alarms_;
  if (latest_.size() == kKeptAlarms) latest_.pop_front();
  const std::uint64_t began = count - std::min<std::uint64_t>(change.rows, count) + 1;
  latest_.push_back({what, change.group, events_, now, change.before, change.after, began});
  raised.push_back(latest_.back());
}

void Drift::AddEvents(const Schema& schema, const Rows& rows, double now,
                      std::vector<Alarm>& raised) {
  events_ += rows.size();
  const auto of_number = [&](const Watch::Change& change) {
    if (FollowsCalendar(schema, schema.number(change.group))) return;
    Raise(change.of_spread ? Alarm::Of::kSpread : Alarm::Of::kMean, change, events_, now, raised);
  };
  numbers_.Add(rows.numbers, std::cref(of_number));

  std::size_t row = 0;
  const auto of_category = [&](const Watch::Change& change) {
    if (FollowsCalendar(schema, CategoricalAt(schema, change.group))) return;
    Raise(Alarm::Of::kCategories, change, events_ - rows.size() + row + 1, now, raised);
  };
  thread_local Matrix scratch;
  const View<double> indicators = scratch.Reuse(1, kIndicators * rows.levels.columns);
  for (; indicators.columns > 0 && row < rows.size(); ++row) {
    for (std::size_t j = 0; j < rows.levels.columns; ++j) {
      Indicate(rows.levels[row][j], indicators[0].subspan(kIndicators * j, kIndicators));
    }
    categories_.Add(indicators, std::cref(of_category));
  }
}

void Drift::AddLosses(std::span<const double> losses, std::uint64_t judged, double now,
                      std::vector<Alarm>& raised) {
  const auto of_loss = [&](const Watch::Change& change) {
    Raise(Alarm::Of::kLoss, change, judged, now, raised);
  };
  loss_.Add({losses.data(), losses.size(), 1}, std::cref(of_loss));
}

void Drift::Save(Arrays& arrays) const {
  loss_.Save("drift/loss", arrays);
  numbers_.Save("drift/numbers", arrays);
  categories_.Save("drift/categories", arrays);
  arrays.PutCounts("drift/counts", {events_, alarms_, latest_.size()});

  Indices places;
  Indices onsets;
  Matrix values(latest_.size(), 3);
  for (std::size_t row = 0; const Alarm& alarm : latest_) {
    places.insert(places.end(), {static_cast<std::size_t>(alarm.what), alarm.column, alarm.event});
    onsets.push_back(alarm.began);
    std::ranges::copy(std::array{alarm.time, alarm.before, alarm.after}, values[row++].begin());
  }
  arrays.PutCounts("drift/alarms", places);
  if (!onsets.empty()) arrays.PutCounts("drift/alarm_onsets", onsets);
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
  const Indices onsets =
      arrays.Has("drift/alarm_onsets")
          ? arrays.TakeCounts("drift/alarm_onsets", Indices(counts[2], limits::kCount))
          : Indices(counts[2]);
  for (std::size_t row = 0; row < values.rows(); ++row) {
    latest_.push_back({static_cast<Alarm::Of>(places[3 * row] % 4), places[3 * row + 1],
                       places[3 * row + 2], values[row][0], values[row][1], values[row][2],
                       onsets[row]});
  }
}

}  // namespace efda
