// One model's snapshots on disk, each in a file, and which of them to keep.
#pragma once

#include <string>
#include <vector>

#include "daemon/storage/write_batch.h"
#include "efda/v1/stored.pb.h"
#include "engine/model.h"

namespace efda::daemon {

class Snapshots {
 public:
  static constexpr std::string_view kPart = "snapshot/";

  // The kinds.
  static constexpr const char* kNamed = "named";
  static constexpr const char* kAutomatic = "automatic";
  static constexpr const char* kUndo = "undo";

  // `prefix` is that of the model's keys.
  Snapshots(store::BlobFolder& blobs, const std::string& prefix)
      : blobs_(&blobs), prefix_(prefix + std::string(kPart)) {}

  // At the start, for each of its records.
  void Load(v1::StoredSnapshot stored);

  // The oldest first.
  [[nodiscard]] std::vector<v1::Snapshot> List() const;

  // By its name; or the last one by a date, or by a time ago. Both throw.
  [[nodiscard]] v1::Snapshot Find(const std::string& name_or_time, double now) const;
  [[nodiscard]] ModelState Read(const std::string& name) const;

  // Whether a model that is about to learn more is due an automatic one.
  [[nodiscard]] bool IsDue(const Model& model, double now, double idle_seconds) const;

  // The model's next checkpoint must be stored with these. Only a named one has a name to give, and
  // that throws if it is taken. The others make older ones of their kind go, down to `most_bytes`.
  std::string Take(Model& model, const char* kind, std::string name, double now,
                   std::size_t most_bytes, WriteBatch& batch);
  void Remove(const std::string& name, WriteBatch& batch);
  void Clear(WriteBatch& batch);

  // Takes the model's retracted events out of them.
  void Erase(const Model& model, WriteBatch& batch);

  void CloseFiles();

 private:
  struct Entry {
    v1::StoredSnapshot stored;
    std::shared_ptr<store::BlobFile> file;
    std::shared_ptr<Blob> blob;

    [[nodiscard]] const v1::Snapshot& about() const { return stored.snapshot(); }
  };

  [[nodiscard]] std::size_t PlaceOf(const std::string& name) const;
  [[nodiscard]] std::vector<v1::Snapshot> OfKind(std::string_view kind) const;
  void Write(Entry& entry, ModelState state, WriteBatch& batch);
  void Thin(const Policy& policy, double now, std::size_t most_bytes, WriteBatch& batch);

  store::BlobFolder* blobs_;
  std::string prefix_;
  std::vector<Entry> entries_;  // In order of time.
};

}  // namespace efda::daemon
