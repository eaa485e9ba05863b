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

}  // namespace

// Changes `model` only if it succeeds.
Alignment ModelShare::Adopt(const Model& other, Model& model) {
  for (const Feature& feature : other.schema_.features()) {
    const Feature* ours = model.schema_.Find(feature.name);
    if (ours == nullptr || ours->type == feature.type) continue;
    throw Error(Cause::kSchema, "the feature {} is {} in one partition, and {} in another",
                Quoted(feature.name), feature.type, ours->type);
  }

  Schema schema = model.schema_;
  Alignment alignment = Align(FindKind(model.spec_.kind), other.schema_, schema);
  model.schema_ = std::move(schema);
  model.level_counts_.Keep(alignment);
  model.timeline_.latest = std::max(model.timeline_.latest, other.timeline_.latest);
  if (model.monitor_.novelty.empty()) model.monitor_.novelty = other.monitor_.novelty;
  return alignment;
}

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
  Schema& schema = model.schema_;
  schema.infers_types = partitions == 1;
  if (partitions > 1 && InfersFamilies(schema)) {
    schema.may_close = false;
    schema.closed = true;
  }
  return model;
}

// Drift is watched on each partition alone, and the recent labels are divided among them.
ModelState ModelShare::Of(const Model& model, std::size_t partitions) {
  ModelState state = model.Save(Model::Extent::kWithoutLog);
  if (partitions == 1 && model.statistics().shards().empty()) return state;

  state.shards.resize(1);
  state.statistics = model.statistics().SaveOwn();
  if (partitions == 1) return state;

  Monitor monitor = model.monitor();
  monitor.drift = {};
  monitor.cohorts.Abridge(model.classifier().forgetting().priors);
  monitor.scorecard.Abridge(std::max<std::size_t>(Scorecard::kRecent / partitions, 1));

  state.monitor = {};
  model.timeline_.Save(state.monitor);
  monitor.Save(state.monitor);
  return state;
}

ModelShare::ModelShare(ModelState state) : model_(state.spec) {
  model_.LoadSchema(state);
  state.statistics.Trust();
  state.monitor.Trust();

  if (model_.online_) model_.online_->Load(model_.schema_, state.statistics, state.monitor);
  model_.statistics_.all().Load(model_.schema_, std::move(state.statistics));
  model_.monitor_.Load(model_.schema_.shape(), state.monitor);
  model_.timeline_.Load(state.monitor);
  model_.level_counts_.Load(model_.schema_, state.monitor);
}

void ModelShare::Add(ModelShare other) {
  Model& theirs = other.model_;
  if (theirs.schema_.classes().size() == 0) return;

  const Alignment alignment = Adopt(theirs, model_);
  model_.statistics_.all().Merge(model_.schema_, std::move(theirs.statistics_.all()), alignment);
  model_.statistics_.Widen(model_.schema_);
  model_.monitor_.scorecard.Merge(theirs.monitor_.scorecard, alignment.classes);
  model_.monitor_.cohorts.Merge(theirs.monitor_.cohorts, alignment.classes);
  model_.schema_.dropped_categories += theirs.schema_.dropped_categories;
}

void ModelShare::Join(Model& model) && {
  Model& peers = model_;
  peers.Tidy();
  const bool has_rows = peers.schema_.classes().size() > 0;
  if (!has_rows && model.statistics_.shards().empty()) return;

  const Alignment alignment = has_rows ? Adopt(peers, model) : Alignment();
  Statistics::Shards shards;
  shards.emplace(kPeers, Statistics::Shard{.classifier = std::move(peers.statistics_.all())});
  model.statistics_.Merge(model.schema_, std::move(shards), alignment);
  model.Tidy();
}

Model ModelShare::Finish(ShardName name) && {
  model_.Tidy();
  ModelState state = Save();
  state.shards = {std::move(name)};
  state.statistics.Trust();
  state.monitor.Trust();
  return Model(std::move(state));
}

}  // namespace efda
