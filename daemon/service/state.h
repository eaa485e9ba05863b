// All that survives a restart, and what of it has changed since it was last handed over to be
// stored.
//
// A model is stored as a checkpoint and the batches that it has learned since. Each commit adds
// batches or replaces them with a checkpoint, whichever is less to write.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/service/ledger.h"
#include "engine/engine.h"
#include "store/store.h"

namespace efda::daemon {

// Copies, so that another thread can encode and write them.
struct Commit {
  std::vector<store::Change> changes;
  std::map<std::string, ModelState> checkpoints;

  // Turns the checkpoints into changes.
  void Encode();
};

class State {
 public:
  [[nodiscard]] const Engine& engine() const { return engine_; }

  // As the engine's.
  Applied Apply(std::string_view name, const Batch& batch, Time now, const Sink& sink);
  Applied Predict(std::string_view name, const Batch& batch, const Sink& sink,
                  const Query& query = {}) {
    return engine_.Predict(name, batch, sink, query);
  }
  void Set(std::string_view name, const Settings& changes);
  void Create(std::string_view name, const Spec& spec);
  void Insert(Engine::Models models, bool replace);
  void Reset(std::string_view name);
  void Delete(std::string_view name);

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

  void NeedCheckpoint(std::string_view name);
  void StartAnew(std::string_view name);
  void Log(const std::string& name, const Batch& batch);

  Engine engine_;
  std::map<std::string, Unstored, std::less<>> unstored_;
  std::map<std::string, std::size_t, std::less<>> logged_bytes_;  // Since the checkpoint.
};

}  // namespace efda::daemon
