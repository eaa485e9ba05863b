// One named model: it scores each event, then learns it if it has a label, now or later.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/applied.h"
#include "engine/deadlines.h"
#include "engine/forecaster.h"
#include "engine/level_counts.h"
#include "engine/log/event_log.h"
#include "engine/log/replay_batch.h"
#include "engine/spec.h"
#include "engine/statistics.h"
#include "engine/timeline.h"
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
  std::optional<LogState> log;  // Nothing in an export.

  // For a snapshot: how many labelled events its log had; and whether erasing some has left it in
  // need of the others.
  std::uint64_t labelled = 0;
  bool needs_rebuild = false;
};

// Whatever throws here has changed nothing.
class Model {
 public:
  explicit Model(const Spec& spec);

  // Entries of the log that came after the state was saved are applied again.
  explicit Model(ModelState state, LogContents contents = {});

  // Takes a batch that has passed Check(). Without a sink it scores nothing. Throws if the batch's
  // columns cannot be matched to the features.
  Applied Apply(const Batch& batch, Time now, const Sink& sink, const ApplyOptions& options = {});

  // Throws if Apply() would.
  void CheckColumns(const Batch& batch) const;

  // Scores a batch with all that was learned so far, and ignores its labels and ids.
  Applied Predict(const Batch& batch, const Sink& sink, const Query& query = {});

  // Gives overdue events the default label, some at a time, and forgets those that are too old or
  // too many by now. True if there were any. The second says when there may next be, in Unix
  // seconds.
  bool Expire(Time now);
  [[nodiscard]] double NextExpiry() const;

  // A checkpoint must be stored with each snapshot. One is good only for this model and its log.
  ModelState TakeSnapshot();

  // Returns to what it had learned then. It keeps its settings and its events, which get the labels
  // that they had.
  Undone RollBack(ModelState snapshot, Time now);

  // Retracted events leave the log with the next checkpoints. Before each checkpoint or rollback,
  // the snapshots that have some must be replaced. A snapshot goes by its log's next serial number.
  [[nodiscard]] bool has_erasures() const {
    return !log_.state().unpurged.empty() || !retracted_.empty();
  }
  [[nodiscard]] bool HasErasuresFor(std::uint64_t snapshot) const;
  [[nodiscard]] ModelState Erased(ModelState snapshot) const;

  // Copies the pending events and waiting labels that it lacks, from this serial number of the
  // other's on. False if it has stopped after so many bytes, with `serial` where to go on.
  bool TakePending(const Model& source, std::uint64_t& serial, std::size_t most_bytes);

  // It holds from the next batch or expiry on.
  void SetQuota(const Quota& quota) { quota_ = quota; }

  // Changes settings of the policy, or with an empty value takes them back. Throws for any other.
  void Set(const Settings& changes);

  void AddFeatures(const std::vector<Spec::Declaration>& features);

  // Returns whether the model is now as if its events had always had these classes.
  bool ChangeClasses(const ClassChanges& changes);

  Merged Merge(Model other);

  // Forgets all but its specification, and whose shard it is.
  void Reset();

  // For a copy that goes on beside the model that it came from: a merge of the two then counts once
  // what they share. So the labels that it has can no longer be revised, if it can merge.
  void Fork();

  // For a model that was restored from a backup, to go on in place of the one that it came from.
  void Branch() { statistics_.Branch(); }

  // In force for each class so far.
  [[nodiscard]] std::vector<double> Priors() const {
    const std::vector<double>* fair = FairPriorsOf(monitor_, classifier());
    return policy().Priors(schema().classes(), fair != nullptr ? *fair : classifier().Priors());
  }

  // What the labels that are on their way will change, if those so far are no fair sample.
  [[nodiscard]] const std::optional<Outlook>& outlook() const {
    return OutlookOf(monitor_, classifier());
  }

  // For an event of its log that was served. The result lives in `storage`.
  [[nodiscard]] Served ServedOf(const Event& event, std::vector<float>& storage) const;

  [[nodiscard]] std::set<std::string> UnknownClasses() const {
    return policy().UnknownClasses(schema().classes());
  }

  // The settings that a kind has.
  static std::vector<std::string> KeysOf(std::string_view kind);

  // The state with the log needs the log's contents too.
  enum class Extent : std::uint8_t { kWithLog, kWithoutLog };
  [[nodiscard]] ModelState Save(Extent extent = Extent::kWithLog) const;

  // To store a model, add its log's changes to what is stored. If it has changed in a way that the
  // log does not hold, take a checkpoint first, and store the two together.
  [[nodiscard]] bool needs_checkpoint() const { return needs_checkpoint_; }
  ModelState Checkpoint();
  void CompactLog() {
    log_.Compact();
    needs_checkpoint_ = true;
  }
  LogChanges TakeLogChanges() { return log_.TakeChanges(); }

  // As created, with the kind and every setting spelt out.
  [[nodiscard]] const Spec& spec() const { return spec_; }
  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] const Statistics& statistics() const { return statistics_; }
  [[nodiscard]] const Classifier& classifier() const { return statistics().all(); }
  [[nodiscard]] const EventLog& log() const { return log_; }
  [[nodiscard]] const Monitor& monitor() const { return monitor_; }
  [[nodiscard]] Traits traits() const;
  [[nodiscard]] Cost cost() const { return CostAt(schema().shape()); }
  [[nodiscard]] std::size_t memory_bytes() const;
  [[nodiscard]] Tables Describe() const;
  [[nodiscard]] Marginals DescribeMarginals() const;

 private:
  friend class ModelShare;
  class Applier;

  // An event that snapshots may have, with the serial numbers of its entry and of its removal.
  struct Retracted {
    std::uint64_t serial;
    std::uint64_t removal;
    History history;
    std::shared_ptr<const Columns> columns;
  };

  // Calls a visitor for each of some labelled events.
  using Visit = std::function<void(const Event&, const Columns&)>;
  using Walk = std::function<void(const Visit&)>;

  void Build(const Spec& spec, Options& options);
  void Load(ModelState& state, bool with_settled);
  [[nodiscard]] ModelState SaveParts(bool with_settled) const;
  static Model WithoutLog(ModelState snapshot);
  static void CheckLayouts(const LogState& log, const Schema& schema, std::size_t classes);
  void ForEachLabelledAsOf(std::uint64_t serial, const Visit& visit) const;

  void LoadSchema(const ModelState& state);
  void CheckPolicy(const Policy& policy) const;
  void CheckFits(const Shape& shape) const;

  // The settings after these changes to the policy, and that policy.
  [[nodiscard]] std::pair<Settings, Policy> Changed(const Settings& changes) const;

  [[nodiscard]] Subject subject() {
    return {schema_, policy_, monitor_, statistics_.all(), online_.get()};
  }
  [[nodiscard]] bool needs_stamps() const { return online_ || classifier().forgetting().any(); }
  [[nodiscard]] Cost CostAt(const Shape& shape) const;

  // Whether the model could afford this shape, with this many shards.
  [[nodiscard]] bool Fits(const Shape& shape, std::size_t shards) const;

  // upkeep.cc keeps the statistics, the schema and the log in agreement. None of these may be
  // called while an Encoder is at work.
  void ForEachTile(const ReplayBatch& events, const std::function<void(const Tile&)>& visit);
  void Settle(ReplayBatches& evicted);
  void Trim(double now);
  void Evict(const Event& event, double now);
  void ForEachTile(const Walk& walk, const std::function<void(const Tile&)>& visit);
  [[nodiscard]] Walk Labelled() const;
  void StartCohorts();
  void Unlearn(const Tile& tile);
  void Forget(std::span<const Stamp> stamps);
  void Erase(const Event& event, double now);
  void Resettle();
  void Rebuild() { Rebuild(Labelled()); }
  void Rebuild(const Walk& walk);
  void Tidy();
  void Regroup(const Places& classes, const std::vector<std::string>& names);

  Spec spec_;
  Schema schema_;
  Policy policy_;
  Quota quota_;
  Timeline timeline_;
  Statistics statistics_;
  std::unique_ptr<OnlineClassifier> online_;  // Null for most kinds.
  EventLog log_;
  Monitor monitor_;
  Forecaster forecaster_;
  LevelCounts level_counts_;
  Deadlines deadlines_;
  bool is_behind_deadlines_ = false;
  std::vector<Retracted> retracted_;  // Since the last checkpoint.
  bool needs_checkpoint_ = true;
};

}  // namespace efda
