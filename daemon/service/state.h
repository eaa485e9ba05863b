// All that survives a restart, and what of it has changed since it was last handed over to be
// stored.
//
// A model is stored as a checkpoint and the batches that have changed it since. Each commit adds
// batches or replaces them with a checkpoint, whichever is less to write. The events that the model
// remembers are in pages beside it, and each checkpoint brings those up to date.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/service/ledger.h"
#include "engine/engine.h"
#include "store/store.h"
#include "wire/now.h"
#include "wire/stored.h"

namespace efda::daemon {

// Copies, so that another thread can encode and write them.
struct Commit {
  std::vector<store::Change> changes;
  std::vector<wire::NamedState> checkpoints;

  // Turns the checkpoints into changes.
  void Encode();
};

class State {
 public:
  [[nodiscard]] const Engine& engine() const { return engine_; }

  // As the engine's.
  Applied Apply(std::string_view name, const Batch& batch, Time now, const Sink& sink);
  Applied Predict(std::string_view name, const Batch& batch, const Sink& sink,
                  const Query& query = {});
  void Set(std::string_view name, const Settings& changes);
  void Create(std::string_view name, const Spec& spec);
  void Insert(Engine::Models models, bool replace);
  void Reset(std::string_view name);
  void Delete(std::string_view name);
  void AddFeatures(std::string_view name, const std::vector<Spec::Declaration>& features);
  bool ChangeClasses(std::string_view name, const ClassChanges& changes);
  Merged Merge(std::string_view name, Model other);

  // A Kafka group's model is not stored here, and only Mirror() changes it: the others throw.
  void ReserveForGroup(const std::string& name, const Spec& spec);
  void Mirror(Model model);

  // Makes every model forget the events that are too old.
  void Expire(Time now);

  Ledger publishers{"publisher/"};  // On the feed.
  Ledger clients{"client/"};        // On the control socket.

  // Takes the stored records, oldest first.
  void Load(std::string_view key, std::string_view record);

  [[nodiscard]] bool has_changes() const;
  Commit TakeChanges();

  // For a key whose commit failed.
  void StoreAgain(std::string_view key);

  // Makes the next commit replace every stored batch with a checkpoint.
  void CheckpointAll();

 private:
  struct Unstored {
    bool needs_checkpoint = false;
    std::vector<std::string> batches;
    std::size_t bytes = 0;
  };

  struct Stored {
    std::size_t checkpoint_bytes = 0;
    std::size_t logged_bytes = 0;  // Since the checkpoint.
    bool has_served = false;       // Since then, which has moved its drift watch.
    std::set<std::uint64_t> pages;
    std::set<std::uint64_t> dead_pages;  // Of an earlier model of this name.
  };

  void CheckIsLocal(std::string_view name) const;
  void NeedCheckpoint(std::string_view name);
  void StartAnew(std::string_view name);
  [[nodiscard]] bool WouldLog(const std::string& name, const Batch& batch);
  void Log(const std::string& name, const Batch& batch, Time now, Tape tape);
  void Replay(const std::string& name, std::string_view record);
  void Checkpoint(const std::string& name, Commit& commit);

  Engine engine_;
  std::string group_model_;  // Empty without a group.
  bool is_mirrored_ = false;
  std::map<std::string, Unstored, std::less<>> unstored_;
  std::map<std::string, Stored, std::less<>> stored_;
  std::map<std::string, StoredEvents> loading_;  // Until their model's checkpoint comes.
};

}  // namespace efda::daemon
