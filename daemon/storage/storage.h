// The state directory: the database, the files beside it, and the one committer that writes both.
#pragma once

#include <atomic>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "daemon/storage/group_committer.h"
#include "daemon/storage/migration.h"
#include "daemon/storage/model_store.h"
#include "daemon/storage/producer_offsets.h"

namespace efda::daemon {

struct StoredModel {
  ModelStore store;
  v1::ModelView view;
  std::unique_ptr<Model> recovered;  // If its checkpoint alone would not give it back.
};

// Safe for any threads.
class Storage {
 public:
  // Checks the state, and migrates one of an earlier format. Throws if it cannot be used.
  // Without a folder nothing is stored, and the models stay in memory.
  explicit Storage(const Path& folder);

  [[nodiscard]] bool is_on_disk() const { return store_ != nullptr; }

  // What the state held at the start.
  std::vector<StoredModel> TakeModels() { return std::exchange(found_, {}); }
  [[nodiscard]] const v1::StoredClock& clock() const { return clock_; }

  [[nodiscard]] GroupCommitter& committer() { return committer_; }
  [[nodiscard]] const GroupCommitter& committer() const { return committer_; }
  [[nodiscard]] ClientOffsets& clients() { return clients_; }
  [[nodiscard]] PublisherOffsets& publishers() { return publishers_; }

  ModelStore NewModel() { return {store_.get(), blobs_, next_id_++}; }

  // Submits a model that is yet to be named, with `batch`. It waits while much is unwritten, and
  // then throws if that cannot be stored.
  StoredModel Stage(const std::string& name, Model model, ModelStore store, WriteBatch batch);

  void StoreClock(const v1::StoredClock& clock);

  // By how much an event log of this size may grow. Negative if it must shrink.
  [[nodiscard]] std::int64_t RoomFor(std::size_t log_bytes) const;

 private:
  std::unique_ptr<store::Store> Open();
  void Take(std::string_view key, std::string_view record);
  void Migrate();

  Path folder_;
  store::BlobFolder blobs_;
  ClientOffsets clients_;
  PublisherOffsets publishers_;
  v1::StoredClock clock_;
  std::atomic<std::uint64_t> next_id_ = 1;
  std::atomic<std::size_t> staged_bytes_ = 0;

  // For the start.
  std::map<std::uint64_t, StoredModel> models_;
  std::vector<StoredModel> found_;
  Format1 format_1_;

  std::unique_ptr<store::Store> store_;  // After all that its records are read into.
  GroupCommitter committer_;
};

}  // namespace efda::daemon
