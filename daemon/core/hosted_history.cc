// The part of HostedModel that deals with snapshots and promotion.
#include "daemon/core/hosted_model.h"
#include "daemon/core/service.h"
#include "daemon/storage/view.h"

namespace efda::daemon {
namespace {

// Of one model's automatic snapshots.
constexpr std::int64_t kMostSnapshotBytes = 1024 * limits::kMebibyte;

// A shadow takes over so much of its source's log at a time.
constexpr std::size_t kTakenBytes = 16 * limits::kMebibyte;

}  // namespace

std::vector<v1::Snapshot> HostedModel::Snapshots() const {
  return store_ ? store_->snapshots().List() : std::vector<v1::Snapshot>();
}

// They give way to the log when the disk runs short.
std::string HostedModel::TakeSnapshot(const char* kind, const std::string& name) {
  Model& model = LoadToChange();
  const std::int64_t room = service_.storage.RoomFor(kMostSnapshotBytes);
  if (room <= 0 && std::string_view(kind) == daemon::Snapshots::kAutomatic) return {};

  return store_->snapshots().Take(
      model, kind, name, Seconds(service_.clock.Now()),
      static_cast<std::size_t>(std::clamp<std::int64_t>(room, 0, kMostSnapshotBytes)),
      with_checkpoint_);
}

// Before a batch, so that a bad one can be undone alone.
void HostedModel::TakeSnapshotIfDue(Time now) {
  constexpr double kLongestWait = 600;
  if (applied_at_ == Time()) busy_since_ = now;
  const double idle = applied_at_ == Time() ? HUGE_VAL : Seconds(now - applied_at_);
  applied_at_ = now;

  const bool has_waited = Seconds(now - busy_since_) > kLongestWait;
  if (!store_->snapshots().IsDue(*model_, Seconds(now), has_waited ? HUGE_VAL : idle)) return;
  busy_since_ = now;
  TakeSnapshot(daemon::Snapshots::kAutomatic, "");
}

void HostedModel::RemoveSnapshot(const std::string& name) {
  LoadToChange();
  store_->snapshots().Remove(name, with_checkpoint_);
  needs_checkpoint_ = true;
}

v1::Reply::Undone HostedModel::RollBack(const std::string& name_or_time) {
  const Time now = service_.clock.Now();
  v1::Reply::Undone reply;
  Change([&](Model& model) {
    daemon::Snapshots& snapshots = store_->snapshots();
    *reply.mutable_snapshot() = snapshots.Find(name_or_time, Seconds(now));
    ModelState state = snapshots.Read(reply.snapshot().name());
    if (model.HasErasuresFor(state.log.value().next_serial)) state = model.Erased(std::move(state));

    reply.set_undo(TakeSnapshot(daemon::Snapshots::kUndo, ""));
    const Undone undone = model.RollBack(std::move(state), now);
    reply.set_learned_before(undone.learned_before);
    reply.set_learned(undone.learned);
    reply.set_labels(undone.labels);
    reply.set_corrections(undone.corrections);
    reply.set_waiting(undone.waiting);
  });
  sample_.reset();
  return reply;
}

bool HostedModel::TakePending(HostedModel& source) {
  const Model& theirs = source.LoadToChange();
  if (std::exchange(taken_from_, source.id()) != source.id()) taken_serial_ = 0;

  bool has_all = false;
  Change([&](Model& model) { has_all = model.TakePending(theirs, taken_serial_, kTakenBytes); });
  if (has_all) taken_serial_ = 0;
  return has_all;
}

// Recalibration mends one model, and the rest of a policy belongs to the name.
void HostedModel::ChangePlaces(HostedModel& source) {
  Settings policy;
  const Settings& theirs = source.LoadToChange().spec().settings;
  for (const std::string& key : Policy::Keys()) {
    if (key != "recalibrate") policy[key] = theirs.contains(key) ? theirs.at(key) : "";
  }
  LoadToChange().Set(policy);
  source.model_->Set({{"shadow_of", source.name_}});

  service_.registry.Swap(*this, source);
  std::swap(name_, source.name_);
  for (HostedModel* model : {this, &source}) {
    model->store_->Name(model->name_, model->with_checkpoint_);
    model->store_->NoteSwapped(model->with_checkpoint_);
    model->needs_checkpoint_ = true;
    model->view_ = std::make_shared<v1::ModelView>(ViewOf(model->name_, *model->model_));
    service_.registry.Publish(*model);
  }
}

}  // namespace efda::daemon
