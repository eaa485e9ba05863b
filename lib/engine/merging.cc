#include "engine/merging.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "engine/model.h"

namespace efda {
namespace {

// So that a checkpoint stays within what one record can hold.
constexpr std::size_t kMostStoredBytes = 512 * limits::kMebibyte;

bool Merges(const Kind& kind) {
  Options options("", {});
  Schema schema;
  return kind.Make(options, schema).traits().merges;
}

void CheckSettings(const Model& model, const Model& other) {
  if (model.spec().kind != other.spec().kind) {
    throw Error(Cause::kInvalid, "the file's model is of the kind {}, and this one of {}",
                other.spec().kind, model.spec().kind);
  }
  if (!model.statistics().all().traits().merges) {
    throw Error(
        Cause::kInvalid,
        "the kind {} depends on the order of its events, so it does not merge; these do: {}",
        model.spec().kind, KindsWith(Merges));
  }

  const Forgetting& ours = model.statistics().all().forgetting();
  const Forgetting& theirs = other.statistics().all().forgetting();
  const auto is_same = [&](const std::string& key) {
    if (key == "half_life") return ours.statistics == theirs.statistics;
    if (key == "prior_half_life") return ours.priors == theirs.priors;
    return key == "refresh" || Policy::HasKey(key);
  };
  const auto value = [](const Model& own, const std::string& key) {
    const auto entry = own.spec().settings.find(key);
    return entry == own.spec().settings.end() ? "not set" : Quoted(entry->second);
  };

  Settings both = model.spec().settings;
  both.insert(other.spec().settings.begin(), other.spec().settings.end());
  for (const auto& [key, given] : both) {
    if (is_same(key) || value(model, key) == value(other, key)) continue;
    throw Error(Cause::kInvalid, "{} is {} in the file's model, and {} in this one", key,
                value(other, key), value(model, key));
  }
}

void CheckFeatures(const Schema& schema, const Schema& other) {
  for (const Feature& feature : other.features()) {
    const Feature* ours = schema.Find(feature.name);
    if (ours != nullptr && ours->type != feature.type) {
      throw Error(Cause::kSchema, "the feature {} is {} in the file's model, and {} in this one",
                  Quoted(feature.name), feature.type, ours->type);
    }
    if (ours == nullptr && (schema.closed || IsJoint(feature.type))) {
      throw Error(Cause::kSchema, "the file's feature {} is not among this model's declared ones",
                  Quoted(feature.name));
    }
  }
  for (const Feature& feature : schema.features()) {
    if (other.Find(feature.name) != nullptr || !IsJoint(feature.type)) continue;
    throw Error(Cause::kSchema, "the file's model lacks the feature {} of {}", Quoted(feature.name),
                feature.type);
  }
}

// Where each of the names is in `ours`, to which `add` adds those that are new.
template <typename Add>
Places AlignNames(const Vocabulary& theirs, const Vocabulary& ours, Add add) {
  Places places;
  for (const std::string& name : theirs.texts()) {
    const std::int32_t place = ours.FindSpelling(name);
    places.push_back(place != kNone ? place : add(name));
  }
  return places;
}

// Leaves those that the model lacks, or has an older version of.
Merged KeepNewer(const Statistics& statistics, Statistics::Shards& shards) {
  using Order = ShardName::Order;
  const std::vector<ShardName> known = statistics.Names();

  Merged merged;
  std::erase_if(shards, [&](const auto& entry) {
    const ShardName name{entry.first, entry.second.version};
    const auto kin = std::ranges::find_if(known, [&name](const ShardName& other) {
      return name.Compare(other) != Order::kUnrelated;
    });
    if (kin == known.end()) {
      const bool is_empty = entry.second.classifier.classes() == 0;
      merged.added += is_empty ? 0 : 1;
      return is_empty;
    }

    const Order order = name.Compare(*kin);
    const bool is_own = kin == known.begin();
    if (order == Order::kDiverged ||
        (is_own && order == Order::kLater && name.origin != kin->origin)) {
      throw Error(Cause::kInvalid,
                  "the file and this model hold two histories of one model that have parted at the "
                  "restore of a backup, so they would lose or double events. To start several "
                  "models from one, import an export");
    }
    const bool replaces = order == Order::kLater && !is_own;
    ++(replaces ? merged.replaced : merged.skipped);
    return !replaces;
  });
  return merged;
}

std::size_t StoredBytes(const Model& model) { return model.statistics().Save(true).bytes(); }

}  // namespace

Alignment Align(const Kind& kind, const Schema& other, Schema& schema) {
  Alignment alignment;
  const std::size_t features = schema.features().size();
  for (const Feature& feature : other.features()) {
    if (schema.Find(feature.name) == nullptr) kind.Declare(feature.name, feature.type, schema);
    const std::size_t column = schema.Find(feature.name)->column;
    if (feature.numeric()) alignment.numbers.push_back(static_cast<std::int32_t>(column));
    if (!feature.categorical()) continue;

    // A level that was erased, or for which no name is left, has no place.
    const Vocabulary& levels = schema.levels(column);
    alignment.categoricals.push_back(static_cast<std::int32_t>(column));
    alignment.levels.push_back(
        AlignNames(other.levels(feature.column), levels, [&](const std::string& level) {
          return levels.size() < limits::kCategories && !level.empty()
                     ? schema.AddLevel(column, level)
                     : kNone;
        }));
  }

  alignment.classes = AlignNames(other.classes(), schema.classes(),
                                 [&](const std::string& name) { return schema.AddClass(name); });
  if (schema.classes().size() > limits::kClasses) {
    throw Error(Cause::kLimit, "together they would have over {} classes", limits::kClasses);
  }

  if (std::exchange(schema.may_close, false)) schema.closed = schema.features().size() == features;
  return alignment;
}

Merged Model::Merge(Model other) {
  CheckSettings(*this, other);
  CheckFeatures(schema_, other.schema_);

  const std::size_t stored_bytes = StoredBytes(*this) + StoredBytes(other);
  const double their_position = other.statistics_.all().latest().position;
  Statistics::Shards shards = std::move(other.statistics_).TakeApart();
  Merged merged = KeepNewer(statistics_, shards);
  if (shards.empty()) return merged;

  Schema schema = schema_;
  const Alignment alignment = Align(FindKind(spec_.kind), other.schema_, schema);
  const std::size_t count = statistics_.shards().size() + merged.added;
  if (count > limits::kShards || !Fits(schema.shape(), count) ||
      (merged.added > 0 && stored_bytes > kMostStoredBytes)) {
    throw Error(Cause::kLimit, "together they would pass the limit of {} shards or {} MiB a model",
                limits::kShards, quota_.model_bytes / limits::kMebibyte);
  }

  // Counts of events in two streams cannot be compared, so the other's latest counts as now.
  for (auto& [origin, shard] : shards)
    shard.classifier.Postpone(timeline_.position - their_position);
  schema_ = std::move(schema);
  statistics_.Merge(schema_, std::move(shards), alignment);
  level_counts_.Keep(alignment);
  timeline_.latest = std::max(timeline_.latest, other.timeline_.latest);
  if (monitor_.novelty.empty()) monitor_.novelty = other.monitor_.novelty;
  Tidy();

  merged.exact = statistics_.all().traits().exact;
  return merged;
}

}  // namespace efda
