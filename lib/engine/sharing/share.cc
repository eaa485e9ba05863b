#include "engine/sharing/share.h"

#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "engine/merging.h"
#include "family/catalogue.h"

namespace efda {
namespace {

constexpr const char* kPeers = "peers";

bool InfersFamilies(const Schema& schema) { return schema.inferred_type != kPlainNumber; }

// Changes `parts` only if it succeeds.
Alignment Adopt(const Parts& other, Parts& parts) {
  for (const Feature& feature : other.schema.features()) {
    const Feature* ours = parts.schema.Find(feature.name);
    if (ours == nullptr || ours->type == feature.type) continue;
    throw Error(Cause::kSchema, "the feature {} is {} in one partition, and {} in another",
                Quoted(feature.name), feature.type, ours->type);
  }

  Schema schema = parts.schema;
  Alignment alignment = Align(FindKind(parts.spec.kind), other.schema, schema);
  parts.schema = std::move(schema);
  parts.timeline.latest = std::max(parts.timeline.latest, other.timeline.latest);
  if (parts.monitor.novelty.empty()) parts.monitor.novelty = other.monitor.novelty;
  return alignment;
}

}  // namespace

std::optional<std::string> ModelShare::Obstacle(const Spec& spec) {
  const Model model(spec);
  const Traits traits = model.traits();
  if (!traits.merges || !traits.exact) {
    return fmt::format("the kind {} depends on the order of its events", model.spec().kind);
  }

  const Forgetting& forgetting = model.classifier().forgetting();
  for (const HalfLife& half_life : {forgetting.statistics, forgetting.priors}) {
    if (half_life.forgets() && !half_life.in_seconds) {
      return "a half-life in events depends on their order, and one in time does not";
    }
  }

  const Schema& schema = model.schema();
  if (InfersFamilies(schema) && schema.features().empty()) {
    return "the family of a feature that is not declared is chosen from the data";
  }
  for (const Feature& feature : schema.features()) {
    if (!feature.numeric() || !ParseType(feature.type).choose) continue;
    return fmt::format("the family of the feature {}, {}, is chosen from the data",
                       Quoted(feature.name), feature.type);
  }
  return std::nullopt;
}

// A feature that came later would have its type, or its family, chosen from each partition's data.
Model ModelShare::Start(const Spec& spec, std::size_t partitions) {
  Model model(spec);
  Schema& schema = model.parts_.schema;
  schema.infers_types = partitions == 1;
  if (partitions > 1 && InfersFamilies(schema)) {
    schema.may_close = false;
    schema.closed = true;
  }
  return model;
}

// Drift is watched on each partition alone, and the recent labels are divided among them.
ModelState ModelShare::Of(const Model& model, std::size_t partitions) {
  ModelState state = model.Save(Model::Extent::kWithoutMemory);
  if (partitions == 1 && model.statistics().shards().empty()) return state;

  state.shards.resize(1);
  state.statistics = model.statistics().SaveOwn();
  if (partitions == 1) return state;

  Monitor monitor = model.monitor();
  monitor.drift = {};
  monitor.scorecard.Abridge(std::max<std::size_t>(Scorecard::kRecent / partitions, 1));

  state.monitor = {};
  model.parts_.timeline.Save(state.monitor);
  monitor.Save(state.monitor);
  return state;
}

ModelShare::ModelShare(ModelState state) : model_(state.spec) {
  model_.LoadSchema(state);
  state.statistics.Trust();
  state.monitor.Trust();

  Parts& parts = model_.parts_;
  if (parts.online) parts.online->Load(parts.schema, state.statistics, state.monitor);
  parts.statistics.all().Load(parts.schema, std::move(state.statistics));
  parts.monitor.Load(parts.schema.shape(), state.monitor);
  parts.timeline.Load(state.monitor);
}

void ModelShare::Add(ModelShare other) {
  Parts& parts = model_.parts_;
  Parts& theirs = other.model_.parts_;
  if (theirs.schema.classes().size() == 0) return;

  const Alignment alignment = Adopt(theirs, parts);
  parts.statistics.all().Merge(parts.schema, std::move(theirs.statistics.all()), alignment);
  parts.statistics.Widen(parts.schema);
  parts.monitor.scorecard.Merge(theirs.monitor.scorecard, alignment.classes);
  parts.schema.dropped_categories += theirs.schema.dropped_categories;
}

void ModelShare::Join(Model& model) && {
  Parts& parts = model.parts_;
  Parts& peers = model_.parts_;
  peers.Tidy();
  const bool has_rows = peers.schema.classes().size() > 0;
  if (!has_rows && parts.statistics.shards().empty()) return;

  const Alignment alignment = has_rows ? Adopt(peers, parts) : Alignment();
  Statistics::Shards shards;
  shards.emplace(kPeers, Statistics::Shard{.classifier = std::move(peers.statistics.all())});
  parts.statistics.Merge(parts.schema, std::move(shards), alignment);
  parts.Tidy();
}

Model ModelShare::Finish(ShardName name) && {
  model_.parts_.Tidy();
  ModelState state = Save();
  state.shards = {std::move(name)};
  state.statistics.Trust();
  state.monitor.Trust();
  return Model(std::move(state));
}

}  // namespace efda
