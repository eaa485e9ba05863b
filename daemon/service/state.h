// All that survives a restart, and what of it has changed since it was last handed over to be
// stored.
//
// A model may be at work on another thread. So whoever reads or changes one must hold its name as a
// claim (see Lanes). Which models there are, their shadows and their summaries need no claim.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/service/ledger.h"
#include "daemon/service/logbook.h"
#include "daemon/threads/lanes.h"
#include "engine/engine.h"
#include "wire/now.h"

namespace efda::daemon {

class State {
 public:
  using Summaries = std::map<std::string, v1::ModelSummary, std::less<>>;

  explicit State(Loop& loop) : loop_(loop) {}

  [[nodiscard]] const Engine& engine() const { return engine_; }

  // Without features, and as of each model's last finished change.
  [[nodiscard]] const Summaries& summaries() const { return summaries_; }

  // The model and its shadows.
  [[nodiscard]] Claims ClaimsOf(const std::string& name) const;

  // As the engine's. The sinks are called aside from the loop.
  Applied Apply(const std::string& name, const Batch& batch, Time now, const Sink& sink);
  Applied Predict(const std::string& name, const Batch& batch, const Sink& sink,
                  const Query& query = {});
  void Set(const std::string& name, const Settings& changes);
  void Create(const std::string& name, const Spec& spec);
  void Insert(Engine::Models models, bool replace);
  void Reset(const std::string& name);
  void Delete(const std::string& name);
  void AddFeatures(const std::string& name, const std::vector<Spec::Declaration>& features);
  bool ChangeClasses(const std::string& name, const ClassChanges& changes);
  Merged Merge(const std::string& name, Model other);

  // Makes a model forget the events that are too old, if it still exists.
  void Expire(const std::string& name, Time now);

  // A Kafka group's model is not stored here, and only Mirror() changes it: the others throw.
  void ReserveForGroup(const std::string& name, const Spec& spec);
  void Mirror(Model model);

  // Takes the stored records, oldest first.
  void Load(std::string_view key, std::string_view record);

  // What is to be stored of these models, and of the producers' counts that go with them.
  Commit CopyChanges(const std::vector<std::string>& models);
  Commit TakeCounts(const std::vector<std::string>& models);

  // Has every stored batch replaced with a checkpoint.
  void CheckpointAll();

  Ties ties;
  Ledger publishers{"publisher/", ties};  // On the feed.
  Ledger clients{"client/", ties};        // On the control socket.

 private:
  Model* Find(const std::string& name);
  void CheckIsLocal(const std::string& name) const;
  void Summarise(const std::string& name);
  void NoteChange(const std::string& name);
  void NeedCheckpoint(const std::string& name);
  void StartAnew(const std::string& name);

  Loop& loop_;
  Engine engine_;
  Summaries summaries_;
  std::map<std::string, Logbook> logbooks_;
  std::string group_model_;  // Empty without a group.
  bool is_mirrored_ = false;
};

}  // namespace efda::daemon
