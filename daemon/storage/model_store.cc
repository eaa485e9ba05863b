#include "daemon/storage/model_store.h"

#include <utility>

#include <absl/strings/numbers.h>

#include "base/error.h"
#include "base/text.h"
#include "wire/stored.h"

namespace efda::daemon {
namespace {

constexpr std::string_view kName = "name";
constexpr std::string_view kView = "view";
constexpr std::string_view kCheckpoint = "checkpoint";
constexpr std::string_view kCheckpointFile = "checkpoint_file";
constexpr std::string_view kPastCheckpoint = "past_checkpoint";
constexpr std::string_view kSegment = "segment/";
constexpr std::string_view kSwapped = "swapped";
constexpr std::string_view kTail = "tail";

// A smaller record is not worth a file and its syncs.
constexpr std::size_t kFileBytes = limits::kMebibyte;

std::string SegmentPart(std::uint64_t first) { return fmt::format("{}{}", kSegment, first); }

template <typename Message>
Message Parsed(std::string_view record) {
  Message message;
  if (message.ParseFromArray(record.data(), static_cast<int>(record.size()))) return message;
  throw Error(Cause::kInvalid, "a record cannot be decoded");
}

}  // namespace

std::string ModelStore::PrefixOf(std::uint64_t id) { return fmt::format("{}{}/", kPrefix, id); }

void ModelStore::Take(std::string_view part, std::string_view record, v1::ModelView& view) {
  std::uint64_t first = 0;
  if (part == kName) {
    name_ = record;
  } else if (part == kView) {
    view = Parsed<v1::ModelView>(record);
  } else if (part == kSwapped) {
    is_swapped_ = true;
  } else if (part.starts_with(Snapshots::kPart)) {
    snapshots_.Load(Parsed<v1::StoredSnapshot>(record));
  } else if (part == kPastCheckpoint) {
    is_past_checkpoint_ = true;
  } else if (part == kCheckpointFile) {
    const auto blob = Parsed<v1::StoredBlob>(record);
    checkpoint_file_ = blobs_->Open(blob.file(), blob.size());
    checkpoint_checksum_ = blob.checksum();
  } else if (part.starts_with(kSegment) &&
             absl::SimpleAtoi(std::string(part.substr(kSegment.size())), &first)) {
    const auto blob = Parsed<v1::StoredBlob>(record);
    segments_[first] = blobs_->Open(blob.file(), blob.size());
  } else if (part != kCheckpoint && part != kTail) {
    throw Error(Cause::kInvalid, "unknown key {}", Quoted(Key(part)));
  }
}

void ModelStore::Name(const std::string& name, WriteBatch& batch) {
  name_ = name;
  batch.changes.push_back({Key(kName), /*clears=*/true, {name}});
}

void ModelStore::NoteSwapped(WriteBatch& batch) {
  is_swapped_ = true;
  batch.changes.push_back({Key(kSwapped), /*clears=*/true, {""}});
}

std::string ModelStore::ReadCheckpoint() {
  if (!checkpoint_file_) {
    std::vector<std::string> records = store_->Read(Key(kCheckpoint));
    if (records.size() == 1) return std::move(records[0]);
  } else if (std::string bytes = checkpoint_file_->Read(0, checkpoint_file_->size());
             BlobChecksum(bytes) == checkpoint_checksum_) {
    return bytes;
  }
  throw Error(Cause::kInvalid, "the stored model {} is damaged", name_);
}

LogContents ModelStore::ReadLog() {
  LogContents log;
  for (const auto& [first, file] : segments_) {
    log.segments.push_back(std::make_shared<Blob>(file->size(), SourceOf(file)));
  }
  for (const std::string& entries : store_->Read(Key(kTail))) log.tail += entries;
  return log;
}

Model ModelStore::Load() {
  std::string checkpoint = ReadCheckpoint();
  checkpoint_bytes_ = checkpoint.size();
  ModelState state = wire::DecodeState(std::move(checkpoint)).state;
  state.statistics.Trust();
  state.monitor.Trust();
  return Model(std::move(state), ReadLog());
}

void ModelStore::CloseFiles() {
  for (const auto& [first, file] : segments_) file->Close();
  if (checkpoint_file_) checkpoint_file_->Close();
  snapshots_.CloseFiles();
}

// This bounds the time to recover, and what checkpoints add to the writing.
std::size_t ModelStore::MostLoggedBytes() const {
  return std::max(2 * checkpoint_bytes_, std::min(16 * checkpoint_bytes_, 64 * limits::kMebibyte));
}

bool ModelStore::IsCheckpointDue(const Model& model) const {
  return store_ == nullptr || model.needs_checkpoint() ||
         model.log().churn_bytes() > MostLoggedBytes();
}

bool ModelStore::ShouldLog(const Model& model, const Batch& batch) const {
  constexpr std::size_t kEntryBytes = 32;
  const std::size_t bytes =
      batch.bytes() + batch.rows * (kEntryBytes + model.classifier().classes() * sizeof(float));
  return !IsCheckpointDue(model) && model.log().unstored_bytes() + bytes <= checkpoint_bytes_;
}

std::shared_ptr<store::BlobFile> ModelStore::AddFile(std::string_view part,
                                                     std::shared_ptr<Blob> blob,
                                                     std::uint64_t checksum, WriteBatch& batch) {
  std::shared_ptr<store::BlobFile> file = blobs_->Add(blob->size());
  v1::StoredBlob record;
  record.set_file(file->number());
  record.set_size(file->size());
  record.set_checksum(checksum);
  batch.changes.push_back({Key(part), /*clears=*/true, {record.SerializeAsString()}});
  batch.new_files.push_back({file, std::move(blob)});
  return file;
}

void ModelStore::WriteSegment(const std::shared_ptr<Blob>& blob, WriteBatch& batch) {
  if (store_ == nullptr) return;
  const std::uint64_t first = Segment(blob).first();
  segments_[first] = AddFile(SegmentPart(first), blob, 0, batch);
  batch.new_files.back().Write();
}

void ModelStore::AddLogChanges(Model& model, WriteBatch& batch) {
  LogChanges changes = model.TakeLogChanges();
  for (const std::uint64_t first : changes.removed) {
    batch.changes.push_back({.key = Key(SegmentPart(first)), .clears = true});
    batch.obsolete_files.push_back(std::move(segments_.extract(first).mapped()));
  }
  for (auto& [first, blob] : changes.sealed) {
    segments_[first] = AddFile(SegmentPart(first), std::move(blob), 0, batch);
  }

  if (!changes.replaces_tail && changes.tail.empty()) return;
  batch.changes.push_back({Key(kTail), changes.replaces_tail});
  if (!changes.tail.empty()) batch.changes.back().added.push_back(std::move(changes.tail));
}

void ModelStore::StoreLog(Model& model, WriteBatch& batch) {
  if (model.log().unstored_bytes() == 0) return;

  AddLogChanges(model, batch);
  if (!std::exchange(is_past_checkpoint_, true)) {
    batch.changes.push_back({.key = Key(kPastCheckpoint), .added = {""}});
  }
}

void ModelStore::StoreCheckpoint(Model& model, const v1::ModelView& view, WriteBatch& batch) {
  batch.erases |= model.has_erasures();
  if (model.has_erasures()) snapshots_.Erase(model, batch);
  if (store_ == nullptr) {
    if (model.has_erasures()) model.Checkpoint();  // That is what erases.
    return void(model.TakeLogChanges());
  }

  std::string bytes = wire::EncodeState({view.summary().name(), model.Checkpoint()});
  checkpoint_bytes_ = bytes.size();
  AddLogChanges(model, batch);
  batch.changes.push_back({Key(kView), /*clears=*/true, {view.SerializeAsString()}});
  if (std::exchange(is_past_checkpoint_, false)) {
    batch.changes.push_back({.key = Key(kPastCheckpoint), .clears = true});
  }

  if (checkpoint_file_) {
    batch.changes.push_back({.key = Key(kCheckpointFile), .clears = true});
    batch.obsolete_files.push_back(std::exchange(checkpoint_file_, {}));
  }
  batch.changes.push_back({.key = Key(kCheckpoint), .clears = true});
  if (bytes.size() < kFileBytes) return batch.changes.back().added.push_back(std::move(bytes));

  checkpoint_checksum_ = BlobChecksum(bytes);
  checkpoint_file_ = AddFile(kCheckpointFile, std::make_shared<Blob>(std::move(bytes)),
                             checkpoint_checksum_, batch);
}

void ModelStore::EraseLog(WriteBatch& batch) {
  snapshots_.Clear(batch);
  batch.changes.push_back({.key = Key(kSegment), .clears = true, .is_prefix = true});
  batch.changes.push_back({.key = Key(kTail), .clears = true});
  for (auto& [first, file] : std::exchange(segments_, {})) {
    batch.obsolete_files.push_back(std::move(file));
  }
}

void ModelStore::Erase(WriteBatch& batch) {
  EraseLog(batch);
  batch.changes.push_back({.key = PrefixOf(id_), .clears = true, .is_prefix = true});
  if (checkpoint_file_) batch.obsolete_files.push_back(std::exchange(checkpoint_file_, {}));
}

}  // namespace efda::daemon
