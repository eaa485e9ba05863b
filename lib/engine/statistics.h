// A model's statistics, in the parts that retraction and merging need:
//
//   all = own + each shard that was merged in;   own = settled + the rows that are remembered.
//
// `own` is kept apart only once there is a shard, and `settled` once a remembered row is learned.
// Nothing is ever subtracted from `settled`, so when subtraction has cost too much precision, the
// rest can be made anew.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "learn/classifier.h"

namespace efda {

// Names what one model has learned by itself. Of two with one origin, the later replaces the other.
struct ShardName {
  enum class Order : std::uint8_t { kUnrelated, kNotLater, kLater, kDiverged };

  // Of this against the other.
  [[nodiscard]] Order Compare(const ShardName& other) const;

  std::string origin;  // A random name, then "/VERSION-NAME" for each branch that it has taken.
  std::uint64_t version = 0;
};

class Statistics {
 public:
  struct Shard {
    std::uint64_t version = 0;
    Classifier classifier;
  };
  using Shards = std::map<std::string, Shard>;  // By origin.

  Statistics() = default;

  // `make` gives a classifier without rows.
  explicit Statistics(std::function<Classifier()> make);

  [[nodiscard]] Classifier& all() { return all_; }
  [[nodiscard]] const Classifier& all() const { return all_; }
  [[nodiscard]] const Shards& shards() const { return shards_; }
  [[nodiscard]] const ShardName& name() const { return name_; }

  // After its own rows have changed. A version is a time, so it keeps rising after a restore.
  void NoteChange(double now);

  void Learn(const Schema& schema, const Tile& tile, bool remembered);

  // For remembered rows that are so no longer; and for when there are none at all.
  void Settle(const Schema& schema, const Tile& tile) { settled_.value().Learn(schema, tile); }
  void SettleAll() { settled_.reset(); }

  // For when it is not known which rows are settled, but only which are not.
  void Resettle(const Schema& schema, const std::function<void(Classifier&)>& unlearn_remembered) {
    unlearn_remembered(settled_.emplace(Copy(schema, own())));
    if (!settled_->Regroup(SamePlaces(schema.classes().size()))) settled_ = make_();
  }

  // For remembered rows.
  void Unlearn(const Tile& tile);

  // Weights are counted at the latest event, so they all rise when that one is gone for good. Takes
  // the latest stamp of the labelled events that are still remembered.
  void Rewind(const Stamp& remembered);

  // Whether Rebuild() should follow, with so many remembered rows to learn.
  [[nodiscard]] bool NeedsRebuild(const Shape& shape, std::size_t rows) const;
  void Rebuild(const Schema& schema, const std::function<void(Classifier&)>& learn_remembered);

  void ForgoRebuild() {
    cancellation_ = 1;
    unlearned_rows_ = 0;
  }

  // Whether any row of class k is no longer remembered.
  [[nodiscard]] bool HasSettled(std::size_t k) const;

  // After the schema has gained features or levels; and after its classes have moved.
  void Widen(const Schema& schema);
  void Regroup(const Places& classes);

  // Gives up its shards, and its own rows as one more.
  Shards TakeApart() &&;

  // Adds shards that have another schema, in place of their earlier versions.
  void Merge(const Schema& schema, Shards shards, const Alignment& alignment);

  // For a copy that will learn by itself: what it has becomes a shard, if it can merge.
  void Fork(const Schema& schema);

  // For a model that was restored: it goes on from this version, as the one that it came from may
  // too.
  void Branch();

  // After a command has changed the classes of all of its shards.
  void NoteRegrouping();

  // For a model that starts anew: its next export replaces its earlier ones.
  void Succeed(const Statistics& earlier) {
    name_ = {earlier.name_.origin, earlier.name_.version + 1};
  }

  [[nodiscard]] std::size_t bytes() const;

  // The first name is its own.
  [[nodiscard]] std::vector<ShardName> Names() const;
  [[nodiscard]] Arrays Save(bool with_settled) const;
  [[nodiscard]] Arrays SaveOwn() const { return (own_ ? *own_ : all_).Save(); }
  void Load(const Schema& schema, const std::vector<ShardName>& names, bool with_settled,
            Arrays arrays);

 private:
  [[nodiscard]] Classifier& own() { return own_ ? *own_ : all_; }
  [[nodiscard]] Classifier Copy(const Schema& schema, Classifier& source) const;
  void Compose(const Schema& schema, Classifier own);
  void ForEachPart(const std::function<void(Classifier&)>& visit);

  std::function<Classifier()> make_;
  ShardName name_;
  Classifier all_;
  std::optional<Classifier> own_;
  std::optional<Classifier> settled_;
  Shards shards_;

  // Since the last rebuild: the factor by which rounding errors have grown, and what did that.
  double cancellation_ = 1;
  double unlearned_rows_ = 0;
};

}  // namespace efda
