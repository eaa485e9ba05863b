// One named model: it scores each event, then learns it if it has a label, now or later.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/applied.h"
#include "engine/parts.h"
#include "engine/spec.h"
#include "learn/kinds.h"

namespace efda {

// All that a model is, as a value, but for the events that it remembers.
struct ModelState {
  Spec spec;                                      // As created.
  std::vector<Spec::Declaration> later_features;  // Those that came from events, or were added.
  std::vector<std::vector<std::string>> levels;   // For each categorical feature.
  std::vector<std::string> classes;
  bool may_close = false;
  bool closed = false;
  bool infers_types = false;
  std::uint64_t dropped_categories = 0;

  std::vector<ShardName> shards;  // Its own first.
  Arrays statistics;
  Arrays monitor;
  std::optional<MemoryState> memory;  // Nothing in an export.
};

// Whatever throws here has changed nothing.
class Model {
 public:
  explicit Model(const Spec& spec);
  explicit Model(ModelState state, StoredEvents events = {});

  // Takes a batch that has passed Check(). Without a sink it scores nothing. Throws if the batch's
  // columns cannot be matched to the features.
  Applied Apply(const Batch& batch, Time now, const Sink& sink, Tape* tape = nullptr);

  // Scores a batch with all that was learned so far, and ignores its labels and ids.
  Applied Predict(const Batch& batch, const Sink& sink, const Query& query = {});

  // Forgets the events that are too old, or too many by now. True if there were any.
  bool Expire(Time now);

  // Changes settings of the policy, or with an empty value takes them back. Throws for any other.
  void Set(const Settings& changes);

  void AddFeatures(const std::vector<Spec::Declaration>& features);

  // Returns whether the model is now as if its events had always had these classes.
  bool ChangeClasses(const ClassChanges& changes);

  Merged Merge(Model other);

  // Forgets all but its specification, and whose shard it is.
  void Reset();

  // For a copy that goes on beside the model that it came from: a merge of the two then counts once
  // what they share. It forgets the events that it remembered.
  void Fork();

  // For a model that was restored from a backup, to go on in place of the one that it came from.
  void Branch() { parts_.statistics.Branch(); }

  // In force for each class so far.
  [[nodiscard]] std::vector<double> Priors() const {
    return policy().Priors(schema().classes(), classifier().Priors());
  }

  [[nodiscard]] std::set<std::string> UnknownClasses() const {
    return policy().UnknownClasses(schema().classes());
  }

  // The settings that a kind has.
  static std::vector<std::string> KeysOf(std::string_view kind);

  // The state with the memory needs the memory's pages too.
  enum class Extent : std::uint8_t { kWithMemory, kWithoutMemory };
  [[nodiscard]] ModelState Save(Extent extent = Extent::kWithMemory) const;

  // As Memory's.
  std::vector<Page> TakePages() { return parts_.memory.TakePages(); }
  void Rewrite(std::uint64_t page) { parts_.memory.Rewrite(page); }

  // As created, with the kind and every setting spelt out.
  [[nodiscard]] const Spec& spec() const { return parts_.spec; }
  [[nodiscard]] const Schema& schema() const { return parts_.schema; }
  [[nodiscard]] const Policy& policy() const { return parts_.policy; }
  [[nodiscard]] const Statistics& statistics() const { return parts_.statistics; }
  [[nodiscard]] const Classifier& classifier() const { return statistics().all(); }
  [[nodiscard]] const Memory& memory() const { return parts_.memory; }
  [[nodiscard]] const Monitor& monitor() const { return parts_.monitor; }
  [[nodiscard]] Traits traits() const { return parts_.traits(); }
  [[nodiscard]] Cost cost() const { return parts_.CostAt(schema().shape()); }
  [[nodiscard]] Tables Describe() const;

 private:
  friend class ModelShare;

  void Build(const Spec& spec, Options& options);
  Applied ApplyAsSpelt(const Batch& batch, Time now, const Sink& sink, Tape* tape);
  void LoadSchema(const ModelState& state);
  void CheckPolicy(const Policy& policy) const;
  void CheckFits(const Shape& shape) const;

  // The settings after these changes to the policy, and that policy.
  [[nodiscard]] std::pair<Settings, Policy> Changed(const Settings& changes) const;

  Parts parts_;
};

}  // namespace efda
