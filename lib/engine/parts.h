// What a model is made of, and the steps that keep its parts in agreement.
#pragma once

#include <functional>

#include "engine/forecaster.h"
#include "engine/memory/memory.h"
#include "engine/memory/recollection.h"
#include "engine/statistics.h"
#include "engine/timeline.h"

namespace efda {

struct Parts {
  [[nodiscard]] Subject subject() {
    return {schema, policy, monitor, statistics.all(), online.get()};
  }

  [[nodiscard]] Traits traits() const;
  [[nodiscard]] Cost CostAt(const Shape& shape) const;

  // Whether the model could afford this shape, with this many shards.
  [[nodiscard]] bool Fits(const Shape& shape, std::size_t shards) const;

  // Calls `visit` with tiles, stamps and all, of remembered events that were learned.
  void ForEachTile(const Recollection& events, const std::function<void(const Tile&)>& visit);

  // Trims the memory. The labelled events that it evicts wait in `evicted` until Settle(), which
  // must not come while an Encoder is at work.
  void Trim(double now);
  void Settle();

  // Makes the statistics anew from the settled ones and the remembered events.
  void Rebuild();

  // Drops the classes that have no rows, and puts the statistics' classes in the schema's order.
  void Tidy();

  // Moves the classes in all parts, to these places among `names`.
  void Regroup(const Places& classes, const std::vector<std::string>& names);

  Spec spec;  // As created, with the kind and every setting spelt out.
  Schema schema;
  Policy policy;
  Timeline timeline;
  Statistics statistics;
  std::unique_ptr<OnlineClassifier> online;  // Null for most kinds.
  Memory memory;
  Monitor monitor;
  Forecaster forecaster;
  Recollections evicted;
};

// Gives a tile each row's stamp from `stamp_of(source)`, if the model needs them. They last until
// the next call.
template <typename StampOf>
void AddStamps(const Parts& parts, Tile& tile, StampOf stamp_of) {
  if (!parts.online && !parts.statistics.all().forgetting().any()) return;
  thread_local std::vector<Stamp> stamps;
  stamps.resize(tile.sources.size());
  std::ranges::transform(tile.sources, stamps.begin(), stamp_of);
  tile.stamps = stamps;
}

}  // namespace efda
