#include "engine/statistics.h"

#include <charconv>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace efda {
namespace {

// Leaves about twelve digits.
constexpr double kMostCancellation = 1e3;

// A kind that cannot subtract exactly is rebuilt whenever that is cheap; or when a share of its
// rows has been unlearned, unless that would hold the daemon up for long.
constexpr double kCheapRebuildNs = 20e6;
constexpr double kLongRebuildNs = 2e9;
constexpr double kUnlearnedShare = 0.05;

Alignment Unmoved(const Schema& schema) {
  const Shape& shape = schema.shape();
  Alignment alignment{SamePlaces(shape.classes), SamePlaces(shape.numbers),
                      SamePlaces(shape.categoricals)};
  for (std::size_t column = 0; column < shape.categoricals; ++column) {
    alignment.levels.push_back(SamePlaces(schema.levels(column).size()));
  }
  return alignment;
}

std::string ShardPrefix(std::size_t index) { return fmt::format("shard/{}/", index); }

std::string_view Root(std::string_view origin) { return origin.substr(0, origin.find('/')); }

// The version of `trunk` at which `branch` left it, if it did.
std::optional<std::uint64_t> Parting(const std::string& trunk, const std::string& branch) {
  if (!branch.starts_with(trunk + '/')) return std::nullopt;
  std::uint64_t version = 0;
  std::from_chars(branch.data() + trunk.size() + 1, branch.data() + branch.size(), version);
  return version;
}

}  // namespace

ShardName::Order ShardName::Compare(const ShardName& other) const {
  if (Root(origin) != Root(other.origin)) return Order::kUnrelated;
  if (origin == other.origin) return version > other.version ? Order::kLater : Order::kNotLater;

  // A branch that has not changed yet is still its trunk at that version.
  const std::optional<std::uint64_t> ours = Parting(other.origin, origin);
  const std::optional<std::uint64_t> theirs = Parting(origin, other.origin);
  if (ours == version || theirs == other.version || ours >= other.version || theirs >= version) {
    return version > other.version ? Order::kLater : Order::kNotLater;
  }
  return Order::kDiverged;
}

Statistics::Statistics(std::function<Classifier()> make)
    : make_(std::move(make)), name_{RandomName()}, all_(make_()) {}

void Statistics::NoteChange(double now) {
  const auto microseconds = static_cast<std::uint64_t>(std::max(now, 0.0) * 1e6);
  name_.version = std::max(name_.version + 1, microseconds);
}

void Statistics::Branch() { name_.origin += fmt::format("/{}-{}", name_.version, RandomName()); }

void Statistics::NoteRegrouping() {
  ++name_.version;
  for (auto& [origin, shard] : shards_) ++shard.version;
}

void Statistics::ForEachPart(const std::function<void(Classifier&)>& visit) {
  visit(all_);
  if (own_) visit(*own_);
  if (settled_) visit(*settled_);
  for (auto& [origin, shard] : shards_) visit(shard.classifier);
}

Classifier Statistics::Copy(const Schema& schema, Classifier& source) const {
  Classifier copy = make_();
  source.CopyTo(schema, copy);
  return copy;
}

void Statistics::Learn(const Schema& schema, const Tile& tile, bool remembered) {
  if (remembered && !settled_ && std::ranges::max(tile.labels.classes) >= 0) {
    settled_ = Copy(schema, own());
  }
  all_.Learn(schema, tile);
  if (own_) own_->Learn(schema, tile);
  if (settled_ && !remembered) settled_->Learn(schema, tile);
}

void Statistics::Unlearn(const Tile& tile) {
  unlearned_rows_ += static_cast<double>(tile.rows.size());
  Cancellation cancellation = all_.Unlearn(tile);
  if (own_) cancellation.Note(own_->Unlearn(tile));
  cancellation_ = all_.traits().exact ? cancellation_ * cancellation.any
                                      : std::max(cancellation_, cancellation.pooled);
}

// What forgetting has rounded away does not come back, so the rise counts as cancellation.
void Statistics::Rewind(const Stamp& remembered) {
  if (!settled_ || !all_.traits().exact) return;
  Stamp latest = Later(remembered, settled_->latest());
  const Forgetting& forgetting = all_.forgetting();
  cancellation_ *= std::max(forgetting.statistics.Decay(own().latest(), latest),
                            forgetting.priors.Decay(own().latest(), latest));
  if (cancellation_ > kMostCancellation) return;

  if (own_) own_->CountWeightsAt(latest);
  for (const auto& [origin, shard] : shards_) latest = Later(latest, shard.classifier.latest());
  all_.CountWeightsAt(latest);
}

bool Statistics::NeedsRebuild(const Shape& shape, std::size_t rows) const {
  if (cancellation_ > kMostCancellation) return true;
  const bool is_worn = unlearned_rows_ >= kUnlearnedShare * static_cast<double>(rows);
  return !all_.traits().exact && static_cast<double>(rows) * all_.CostAt(shape).event_ns <=
                                     (is_worn ? kLongRebuildNs : kCheapRebuildNs);
}

void Statistics::Rebuild(const Schema& schema,
                         const std::function<void(Classifier&)>& learn_remembered) {
  if (!settled_) return;
  Classifier own = Copy(schema, *settled_);
  learn_remembered(own);
  Compose(schema, std::move(own));
  ForgoRebuild();
}

void Statistics::Compose(const Schema& schema, Classifier own) {
  if (shards_.empty()) {
    all_ = std::move(own);
    return;
  }
  all_ = Copy(schema, own_.emplace(std::move(own)));
  for (auto& [origin, shard] : shards_) {
    all_.Merge(schema, Copy(schema, shard.classifier), Unmoved(schema));
  }
}

bool Statistics::HasSettled(std::size_t k) const {
  const Classifier& settled = settled_ ? *settled_ : all_;
  return settled.Has(k) || std::ranges::any_of(shards_, [k](const auto& entry) {
           return entry.second.classifier.Has(k);
         });
}

void Statistics::Widen(const Schema& schema) {
  ForEachPart([&schema](Classifier& part) { part.Widen(schema); });
}

void Statistics::Regroup(const Places& classes) {
  ForEachPart([&](Classifier& part) {
    if (part.classes() > 0 && !part.Regroup(classes)) part = make_();
  });
}

Statistics::Shards Statistics::TakeApart() && {
  shards_.insert_or_assign(name_.origin, Shard{name_.version, std::move(own())});
  return std::move(shards_);
}

void Statistics::Merge(const Schema& schema, Shards shards, const Alignment& alignment) {
  Classifier mine = std::move(own());
  for (auto& [origin, shard] : shards) {
    Classifier aligned = make_();
    aligned.Merge(schema, std::move(shard.classifier), alignment);
    std::erase_if(shards_,
                  [root = Root(origin)](const auto& old) { return Root(old.first) == root; });
    shards_.emplace(origin, Shard{shard.version, std::move(aligned)});
  }
  Compose(schema, std::move(mine));
  Widen(schema);
}

void Statistics::Fork(const Schema& schema) {
  const ShardName before = std::exchange(name_, {RandomName()});
  if (!all_.traits().merges || own().classes() == 0) return;
  Classifier mine = Copy(schema, own());
  shards_.insert_or_assign(before.origin, Shard{before.version, std::move(mine)});
  own_ = make_();
  settled_.reset();
}

// Shards are much alike.
std::size_t Statistics::bytes() const {
  const std::size_t shard = shards_.empty() ? 0 : shards_.begin()->second.classifier.bytes();
  return HeapBytes(all_, own_, settled_) + shards_.size() * shard;
}

std::vector<ShardName> Statistics::Names() const {
  std::vector<ShardName> names{name_};
  for (const auto& [origin, shard] : shards_) names.push_back({origin, shard.version});
  return names;
}

Arrays Statistics::Save(bool with_settled) const {
  Arrays arrays = all_.Save();
  if (own_) arrays.PutAll("own/", own_->Save());
  if (settled_ && with_settled) arrays.PutAll("settled/", settled_->Save());
  for (std::size_t index = 0; const auto& [origin, shard] : shards_) {
    arrays.PutAll(ShardPrefix(index++), shard.classifier.Save());
  }
  return arrays;
}

void Statistics::Load(const Schema& schema, const std::vector<ShardName>& names, bool with_settled,
                      Arrays arrays) {
  const auto load = [&](const std::string& prefix) {
    Classifier part = make_();
    part.Load(schema, arrays.TakeAll(prefix));
    return part;
  };
  if (names.empty() || names.size() > 1 + (all_.traits().merges ? limits::kShards : 0)) {
    throw Error(Cause::kInvalid, "the model has an impossible number of shards");
  }

  name_ = names[0];
  for (std::size_t index = 0; const auto& [origin, version] : std::span(names).subspan(1)) {
    shards_.emplace(origin, Shard{version, load(ShardPrefix(index++))});
  }
  if (!shards_.empty()) own_ = load("own/");
  Classifier settled = load("settled/");
  if (with_settled) settled_ = std::move(settled);
  all_ = load("");

  // That also puts its classes in order.
  const Places classes = SamePlaces(schema.classes().size());
  if (all_.classes() != classes.size() ||
      (!classes.empty() && (!all_.Regroup(classes) || all_.learned() == 0)) ||
      (schema.numeric_label && classes.size() > 1)) {
    throw Error(Cause::kInvalid, "no events could give these classes");
  }
}

}  // namespace efda
