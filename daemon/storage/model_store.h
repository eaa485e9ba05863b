// How one model is stored: a checkpoint, and its event log, which also holds what has changed it
// since. Its records' keys start with a number that no other model has had, so a model can be
// stored bit by bit, and exists from the commit that gives it a name. See README.md here.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "daemon/storage/snapshots.h"
#include "daemon/storage/write_batch.h"
#include "efda/v1/stored.pb.h"
#include "engine/model.h"

namespace efda::daemon {

class ModelStore {
 public:
  static constexpr std::string_view kPrefix = "data/";

  // Both must outlive this. Without a store, it only has snapshots, and those in memory.
  ModelStore(store::Store* store, store::BlobFolder& blobs, std::uint64_t id)
      : store_(store), blobs_(&blobs), id_(id), snapshots_(blobs, PrefixOf(id)) {}

  // At the start: for each of its records, and then once their store is open. `part` is what
  // follows the number in a key.
  void Take(std::string_view part, std::string_view record, v1::ModelView& view);
  void Attach(store::Store& store) { store_ = &store; }

  // Empty until it has one.
  [[nodiscard]] const std::string& name() const { return name_; }
  void Name(const std::string& name, WriteBatch& batch);

  // Whether it has changed places with another, and so is not as it was created under its name.
  [[nodiscard]] bool is_swapped() const { return is_swapped_; }
  void NoteSwapped(WriteBatch& batch);

  [[nodiscard]] Snapshots& snapshots() { return snapshots_; }
  [[nodiscard]] const Snapshots& snapshots() const { return snapshots_; }

  // These need all of its batches stored. They throw if something is damaged.
  Model Load();
  std::string ReadCheckpoint();
  LogContents ReadLog();

  // For a model that has left memory.
  void CloseFiles();

  // Whether to log a batch's events that have no ids: otherwise they need a checkpoint.
  [[nodiscard]] bool ShouldLog(const Model& model, const Batch& batch) const;
  [[nodiscard]] bool IsCheckpointDue(const Model& model) const;
  [[nodiscard]] bool is_past_checkpoint() const { return is_past_checkpoint_; }

  // Each adds to a batch. A checkpoint also stores the log's changes.
  void StoreLog(Model& model, WriteBatch& batch);
  void StoreCheckpoint(Model& model, const v1::ModelView& view, WriteBatch& batch);
  void EraseLog(WriteBatch& batch);  // And its snapshots.
  void Erase(WriteBatch& batch);

  // For a model that is being imported: writes a segment of its log at once. Throws if it cannot.
  void WriteSegment(const std::shared_ptr<Blob>& blob, WriteBatch& batch);

  [[nodiscard]] std::uint64_t id() const { return id_; }
  [[nodiscard]] static std::string PrefixOf(std::uint64_t id);

 private:
  [[nodiscard]] std::string Key(std::string_view part) const { return PrefixOf(id_).append(part); }
  [[nodiscard]] std::size_t MostLoggedBytes() const;
  std::shared_ptr<store::BlobFile> AddFile(std::string_view part, std::shared_ptr<Blob> blob,
                                           std::uint64_t checksum, WriteBatch& batch);
  void AddLogChanges(Model& model, WriteBatch& batch);

  store::Store* store_;
  store::BlobFolder* blobs_;
  std::uint64_t id_;
  std::string name_;
  bool is_swapped_ = false;
  Snapshots snapshots_;

  std::map<std::uint64_t, std::shared_ptr<store::BlobFile>> segments_;  // By first serial number.
  std::shared_ptr<store::BlobFile> checkpoint_file_;                    // For a large one.
  std::uint64_t checkpoint_checksum_ = 0;
  std::size_t checkpoint_bytes_ = 0;
  bool is_past_checkpoint_ = false;  // Its log has entries that the checkpoint lacks.
};

}  // namespace efda::daemon
