// How one model is stored: as a checkpoint, and the batches that have changed it since. Each commit
// adds batches or replaces them with a checkpoint, whichever is less to write. The events that the
// model remembers are in pages beside it, and each checkpoint brings those up to date.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/service/commit.h"
#include "engine/model.h"

namespace efda::daemon {

class Logbook {
 public:
  // Applies a batch to the model, and notes what that leaves to be stored.
  Applied Apply(Model& model, const Batch& batch, Time now, const Sink& sink);

  // The model has changed by other means; or another, or none, has taken its place.
  void NeedCheckpoint();
  void StartAnew();

  // Adds what is to be stored to the commit. Null is a model that was deleted.
  void TakeChanges(const std::string& name, Model* model, Commit& commit);

  [[nodiscard]] bool has_changes() const { return needs_checkpoint_ || !batches_.empty(); }

  // Whether a checkpoint would hold more than the stored one.
  [[nodiscard]] bool is_past_checkpoint() const { return logged_bytes_ > 0 || has_served_; }

  // The model whose record has this key. Throws if it is no model's.
  static std::string NameIn(std::string_view key);

  // Takes the model's stored records, oldest first. The checkpoint returns the model, which the
  // later records are given.
  std::optional<Model> Load(std::string_view key, std::string_view record, Model* model);

 private:
  [[nodiscard]] bool WouldLog(const Model& model, const Batch& batch) const;
  void Log(const Batch& batch, Time now, Tape tape);
  void Replay(Model& model, std::string_view record);
  void Checkpoint(const std::string& name, Model& model, Commit& commit);

  // Not yet taken.
  bool needs_checkpoint_ = false;
  std::vector<std::string> batches_;
  std::size_t batch_bytes_ = 0;

  std::size_t checkpoint_bytes_ = 0;
  std::size_t logged_bytes_ = 0;  // Since the checkpoint.
  bool has_served_ = false;       // Since then, which has moved the drift watch.
  std::set<std::uint64_t> pages_;
  std::set<std::uint64_t> dead_pages_;  // Of an earlier model of this name.

  StoredEvents loading_;  // Until the checkpoint comes.
};

}  // namespace efda::daemon
