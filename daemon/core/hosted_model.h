// A model in the daemon: in memory or not, with how it is stored and what readers see of it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "charts/sample.h"
#include "daemon/storage/storage.h"
#include "efda/v1/control.pb.h"
#include "input/message_reader.h"

namespace efda::daemon {

class Service;

using SharedView = std::shared_ptr<const v1::ModelView>;

// Only its host has one.
class HostedModel {
 public:
  // One that is stored; a new one; and a Kafka group's, which is not stored here.
  HostedModel(Service& service, StoredModel stored);
  HostedModel(Service& service, std::string name, Model model);
  static std::unique_ptr<HostedModel> OfGroup(Service& service, std::string name, const Spec& spec);

  [[nodiscard]] const std::string& name() const { return name_; }

  // The model whose events it gets: another, or itself.
  [[nodiscard]] const std::string& source() const {
    return view_->shadow_of().empty() ? name_ : view_->shadow_of();
  }
  [[nodiscard]] const SharedView& view() const { return view_; }
  [[nodiscard]] std::uint64_t id() const { return store_ ? store_->id() : 0; }
  [[nodiscard]] bool is_loaded() const { return model_ != nullptr; }
  [[nodiscard]] std::size_t unstored_bytes() const {
    return model_ ? model_->log().unstored_bytes() : 0;
  }
  [[nodiscard]] bool has_unstored_changes() const;

  // What a refresh and a checkpoint add to its memory for a while.
  [[nodiscard]] std::size_t working_bytes() const { return working_bytes_; }
  [[nodiscard]] charts::SampledEvents Sample() const {
    return sample_ ? sample_->events() : charts::SampledEvents();
  }
  [[nodiscard]] MessageReader& reader() { return reader_; }

  // All that need the model load it, and throw if it is damaged. Those that change it also throw
  // for a group's.
  const Model& Read() { return Load(); }
  Applied Predict(const Batch& batch, const Sink& sink, const Query& query);
  Applied Apply(const Batch& batch, Time now, const Sink& sink, bool repeats);
  void Change(const std::function<void(Model&)>& change);
  bool ChangeClasses(const ClassChanges& changes);  // As Model's.
  void Reset(WriteBatch& batch);
  void Expire();
  void Mirror(Model model);

  // For a question about its remembered events, which a group's model does not have.
  Model& Inspect();

  // In hosted_history.cc.
  [[nodiscard]] std::vector<v1::Snapshot> Snapshots() const;
  void TakeSnapshot(const std::string& name) { TakeSnapshot(daemon::Snapshots::kNamed, name); }
  void RemoveSnapshot(const std::string& name);
  v1::Reply::Undone RollBack(const std::string& name_or_time);

  // For a shadow. The first is true once it has all of its source's pending events.
  bool TakePending(HostedModel& source);
  void ChangePlaces(HostedModel& source);
  [[nodiscard]] bool is_swapped() const { return store_ && store_->is_swapped(); }

  // Its stored state and, for a backup, its log. It need not be loaded for that.
  std::pair<std::string, std::optional<LogContents>> Export(bool is_backup);

  // Adds what has changed, and tells it which submission that was.
  void Store(WriteBatch& batch, bool checkpoints);
  void NoteSubmitted(GroupCommitter::Ticket ticket) { ticket_ = ticket; }
  void Erase(WriteBatch& batch);

  // For a model that is stored as a checkpoint.
  void Unload();

  // Evicts some of its events, if their index is growing and is most of its memory. False if not.
  bool ShrinkIndex();

 private:
  Model& Load();
  Model& LoadToChange();
  void SetQuota(std::size_t added_bytes);
  void Publish(v1::ModelView view);
  void Recount();
  std::string TakeSnapshot(const char* kind, const std::string& name);
  void TakeSnapshotIfDue(Time now);

  Service& service_;
  std::string name_;
  std::optional<ModelStore> store_;
  std::unique_ptr<Model> model_;
  std::unique_ptr<charts::Sample> sample_;
  Time sampled_at_{};
  MessageReader reader_;
  SharedView view_;
  std::size_t working_bytes_ = 0;
  std::chrono::steady_clock::time_point grown_at_;  // Its log.

  Time applied_at_{};
  Time busy_since_{};  // Or since its last automatic snapshot.
  std::optional<Time> erase_by_;

  // How far it has taken over the pending events of which model.
  std::uint64_t taken_from_ = 0;
  std::uint64_t taken_serial_ = 0;

  WriteBatch with_checkpoint_;
  GroupCommitter::Ticket ticket_ = 0;
  bool has_changed_ = false;       // Since its checkpoint, if only in its drift watch.
  bool needs_checkpoint_ = false;  // Beyond what the model knows.
  bool is_mirrored_ = false;
};

Error BelongsToGroup(std::string_view model);

}  // namespace efda::daemon
