#include "engine/parts.h"

#include <utility>

#include "base/limits.h"

namespace efda {

Traits Parts::traits() const {
  if (!online) return statistics.all().traits();
  return {.exact = false, .merges = false, .holds_rows = statistics.all().classes() > 0};
}

Cost Parts::CostAt(const Shape& shape) const {
  Cost cost = statistics.all().CostAt(shape);
  if (online) cost += online->CostAt(shape);
  return cost;
}

// A shard has statistics and no parameters.
bool Parts::Fits(const Shape& shape, std::size_t shards) const {
  const double copies = 1 + static_cast<double>(shards - std::min<std::size_t>(shards, 1)) / 2;
  return copies * CostAt(shape).bytes <= limits::kModelBytes;
}

void Parts::ForEachTile(const Recollection& events, const std::function<void(const Tile&)>& visit) {
  // The schema has all that it took of them the first time.
  Encoder encoder(events.batch, schema, [](const Shape&) { return false; });
  std::vector<Refusal> none;
  while (std::optional<Tile> tile = encoder.Next(none)) {
    AddStamps(*this, *tile, [&events](std::size_t row) { return events.stamps[row]; });
    if (tile->rows.size() > 0) visit(*tile);
  }
}

void Parts::Trim(double now) {
  memory.Trim(policy.retention, now, [this](const Event& event) {
    Recollect(event, memory.layout(event).columns, evicted);
  });
}

void Parts::Settle() {
  for (const Recollection& events : std::exchange(evicted, {})) {
    ForEachTile(events, [this](const Tile& tile) { statistics.Settle(schema, tile); });
  }
}

void Parts::Rebuild() {
  statistics.Rebuild(schema, [this](Classifier& classifier) {
    Recollections some;
    const auto learn_until = [&](std::size_t left) {
      for (; some.size() > left; some.erase(some.begin())) {
        ForEachTile(some[0], [&](const Tile& tile) { classifier.Learn(schema, tile); });
      }
    };
    memory.ForEach(Event::State::kLabelled, [&](const Event& event) {
      Recollect(event, memory.layout(event).columns, some);
      learn_until(1);
    });
    learn_until(0);
  });
  Tidy();
}

void Parts::Tidy() {
  Places classes;
  std::vector<std::string> names;
  for (const std::string& name : schema.classes().texts()) {
    const bool stays = statistics.all().Has(classes.size());
    classes.push_back(stays ? static_cast<std::int32_t>(names.size()) : kNone);
    if (stays) names.push_back(name);
  }
  if (names.size() < classes.size()) monitor.scorecard.Regroup(classes);
  Regroup(classes, names);
}

void Parts::Regroup(const Places& classes, const std::vector<std::string>& names) {
  forecaster.Reset();
  statistics.Regroup(classes);
  schema.SetClasses(names);
  statistics.Widen(schema);
  if (classes == SamePlaces(classes.size())) return;

  if (online) online->Regroup(schema, classes);

  memory.Regroup(classes);
  monitor.recalibrator.Regroup();
}

}  // namespace efda
