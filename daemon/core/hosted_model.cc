#include "daemon/core/hosted_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "daemon/core/service.h"
#include "daemon/storage/view.h"
#include "wire/stored.h"

namespace efda::daemon {
namespace {

// Of all models' samples for the dashboard.
constexpr std::size_t kSampleBytes = 64 * limits::kMebibyte;

// However full the disk or the memory is, a model may keep so much of a log, or of its index.
constexpr std::size_t kLeastLogBytes = limits::kMebibyte;
constexpr std::size_t kLeastIndexBytes = 4 * limits::kMebibyte;

// After its latest events, a log counts as growing for so long.
constexpr std::chrono::milliseconds kGrowingTime(250);

// Retracted events gather for so long, and are then erased together.
constexpr std::chrono::seconds kErasureDelay(10);

}  // namespace

Error BelongsToGroup(std::string_view model) {
  return {Cause::kForbidden,
          "the model {} belongs to a Kafka group: only its topic of events and the configuration "
          "change it",
          model};
}

HostedModel::HostedModel(Service& service, StoredModel stored)
    : service_(service),
      name_(stored.view.summary().name()),
      store_(std::move(stored.store)),
      model_(std::move(stored.recovered)),
      has_changed_(is_loaded()),
      needs_checkpoint_(is_loaded()) {
  if (model_) {
    SetQuota(0);
    model_->Expire(service.clock.Now());
    stored.view = ViewOf(name_, *model_);
  }
  stored.view.mutable_summary()->set_unloaded(!model_);
  view_ = std::make_shared<v1::ModelView>(std::move(stored.view));
}

HostedModel::HostedModel(Service& service, std::string name, Model model)
    : service_(service),
      name_(std::move(name)),
      store_(service.storage.NewModel()),
      model_(std::make_unique<Model>(std::move(model))),
      view_(std::make_shared<v1::ModelView>(ViewOf(name_, *model_))),
      has_changed_(true),
      needs_checkpoint_(true) {}

std::unique_ptr<HostedModel> HostedModel::OfGroup(Service& service, std::string name,
                                                  const Spec& spec) {
  auto hosted = std::make_unique<HostedModel>(service, std::move(name), Model(spec));
  hosted->store_.reset();
  return hosted;
}

void HostedModel::Publish(v1::ModelView view) {
  const std::uint64_t evicted = view.summary().remembered().evicted_pending();
  if (store_ && evicted > view_->summary().remembered().evicted_pending()) {
    service_.counters.Evicted(name_, evicted);
  }
  if (model_) {
    const std::size_t bytes = view.summary().memory_bytes();
    working_bytes_ = 3 * (bytes - std::min(bytes, model_->log().index_bytes()));
  }
  view.mutable_summary()->set_unloaded(!model_);
  view_ = std::make_shared<v1::ModelView>(std::move(view));
  service_.registry.Publish(*this);
}

void HostedModel::Recount() {
  v1::ModelView view = *view_;
  if (model_) daemon::Recount(*model_, view);
  Publish(std::move(view));
}

// With a full disk, the log gives up twice what is added to it.
void HostedModel::SetQuota(std::size_t added_bytes) {
  Quota quota{.is_on_disk = service_.storage.is_on_disk(),
              .model_bytes = std::min(limits::kModelBytes, service_.budget.bytes() / 2)};
  if (const EventLog& log = model_->log(); added_bytes > 0) {
    const auto added = static_cast<std::int64_t>(added_bytes);
    std::int64_t room = service_.storage.RoomFor(log.bytes());
    if (room > 0)
      room = std::max<std::int64_t>(room - static_cast<std::int64_t>(log.unstored_bytes()), 0);

    const std::int64_t bytes = static_cast<std::int64_t>(log.bytes()) + std::max(room, -added);
    quota.log_bytes = static_cast<std::size_t>(std::max<std::int64_t>(bytes, kLeastLogBytes));
    needs_checkpoint_ |= room < added && log.churn_bytes() > 4 * kLeastLogBytes;
  }
  model_->SetQuota(quota);
}

Model& HostedModel::Load() {
  if (!model_) {
    model_ = std::make_unique<Model>(store_->Load());
    SetQuota(0);
    has_changed_ = model_->Expire(service_.clock.Now());
    Recount();
  }
  return *model_;
}

Model& HostedModel::LoadToChange() {
  if (!store_) throw BelongsToGroup(name_);
  Load();
  has_changed_ = true;
  return *model_;
}

Model& HostedModel::Inspect() {
  if (store_) return Load();
  throw Error(Cause::kForbidden, "the events of the model {} are in its Kafka group's partitions",
              name_);
}

Applied HostedModel::Predict(const Batch& batch, const Sink& sink, const Query& query) {
  if (!store_ && !is_mirrored_) {
    throw Error(Cause::kUnavailable, "the model {} has not been read from Kafka yet", name_);
  }
  Applied applied = Load().Predict(batch, sink, query);
  if (model_->memory_bytes() != view_->summary().memory_bytes()) Recount();
  return applied;
}

Applied HostedModel::Apply(const Batch& batch, Time now, const Sink& sink, bool repeats) {
  Model& model = LoadToChange();
  if (!batch.retracts) TakeSnapshotIfDue(now);
  SetQuota(batch.ids.absent() ? 0 : batch.bytes());
  const bool logs_all = !needs_checkpoint_ && store_->ShouldLog(model, batch);
  Applied applied = model.Apply(batch, now, sink, {.logs_all = logs_all, .repeats = repeats});
  if (!batch.ids.absent()) grown_at_ = std::chrono::steady_clock::now();
  if (applied.retracted > 0) {
    sample_.reset();
    reader_.Clear();
    if (!erase_by_) erase_by_ = now + kErasureDelay;
  }
  Recount();
  if (!service_.listeners.on_batch || applied.learned == 0) return applied;

  if (!sample_ || model.classifier().learned() == applied.learned) {
    sample_ = std::make_unique<charts::Sample>();
  }

  // A busy model's sample is of about the last half minute.
  sample_->Age(
      std::exp(-std::clamp(Seconds(now - std::exchange(sampled_at_, now)), 0.0, 600.0) / 20));
  const std::size_t all_bytes = std::min(kSampleBytes, service_.budget.bytes() / 16);
  sample_->Limit(all_bytes / (service_.registry.Totals().loaded_models() + 1));
  sample_->Add(model, batch);
  return applied;
}

void HostedModel::Change(const std::function<void(Model&)>& change) {
  Model& model = LoadToChange();
  SetQuota(0);
  change(model);
  model.Expire(service_.clock.Now());
  needs_checkpoint_ = true;
  Publish(ViewOf(name_, model));
}

bool HostedModel::ChangeClasses(const ClassChanges& changes) {
  bool is_exact = false;
  Change([&](Model& model) { is_exact = model.ChangeClasses(changes); });
  if (sample_) sample_->ChangeClasses(changes);
  return is_exact;
}

void HostedModel::Reset(WriteBatch& batch) {
  Change(&Model::Reset);
  batch.Append(std::exchange(with_checkpoint_, {}));
  store_->EraseLog(batch);
  sample_.reset();
}

// What has expired leaves the disk with a checkpoint, which a large model cannot afford every
// second.
void HostedModel::Expire() {
  if (!store_) return;

  const bool was_loaded = is_loaded();
  Model& model = Load();
  SetQuota(0);
  if (model.Expire(service_.clock.Now()) || !was_loaded) {
    has_changed_ = true;
    needs_checkpoint_ |= !was_loaded || model.log().churn_bytes() > model.log().bytes() / 16;
  }
  needs_checkpoint_ |= model.has_erasures() && erase_by_ <= service_.clock.Now();
  Recount();
}

void HostedModel::Mirror(Model model) {
  *model_ = std::move(model);
  is_mirrored_ = true;
  Publish(ViewOf(name_, *model_));
}

std::pair<std::string, std::optional<LogContents>> HostedModel::Export(bool is_backup) {
  if (!is_backup) return {wire::EncodeState({name_, Load().Save(Model::Extent::kWithoutLog)}), {}};
  if (view_->has_erasures()) {
    LoadToChange().CompactLog();
    erase_by_ = service_.clock.Now();
  }
  if (model_) return {wire::EncodeState({name_, model_->Save()}), model_->log().Contents()};

  const v1::MemorySummary& log = view_->summary().remembered();
  return {store_->ReadCheckpoint(), log.bytes() > 0 ? store_->ReadLog() : LogContents()};
}

bool HostedModel::has_unstored_changes() const {
  return model_ && store_ &&
         (needs_checkpoint_ || store_->IsCheckpointDue(*model_) || unstored_bytes() > 0);
}

void HostedModel::Store(WriteBatch& batch, bool checkpoints) {
  if (!model_ || !store_) return;

  needs_checkpoint_ |=
      (checkpoints && (has_changed_ || model_->has_erasures())) || store_->IsCheckpointDue(*model_);
  if (needs_checkpoint_ || (service_.listeners.on_batch && unstored_bytes() > 0)) {
    Publish(ViewOf(name_, *model_));
  }
  if (!std::exchange(needs_checkpoint_, false)) return store_->StoreLog(*model_, batch);

  batch.Append(std::exchange(with_checkpoint_, {}));
  batch.erases |= erase_by_.has_value();
  store_->StoreCheckpoint(*model_, *view_, batch);
  if (view_->has_erasures()) Recount();
  if (!view_->has_erasures()) erase_by_.reset();
  if (store_->name().empty()) store_->Name(name_, batch);
  has_changed_ = false;
}

void HostedModel::Erase(WriteBatch& batch) {
  if (!store_) throw BelongsToGroup(name_);
  batch.Append(std::exchange(with_checkpoint_, {}));
  store_->Erase(batch);
}

void HostedModel::Unload() {
  if (!model_ || !store_ || has_changed_ || !service_.storage.committer().IsStored(ticket_)) return;
  model_.reset();
  sample_.reset();
  reader_.Clear();
  store_->CloseFiles();
  Recount();
}

// While nothing can be stored, the events themselves are in memory too.
bool HostedModel::ShrinkIndex() {
  if (!model_ || !store_ || std::chrono::steady_clock::now() - grown_at_ > kGrowingTime)
    return false;
  const EventLog& log = model_->log();
  const std::size_t bytes = log.index_bytes() + log.unstored_bytes();
  if (bytes < kLeastIndexBytes || 2 * bytes < model_->memory_bytes()) return false;

  model_->SetQuota({.is_on_disk = true, .events = log.size() / 8 * 7});
  model_->Expire(service_.clock.Now());
  model_->CompactLog();
  has_changed_ = true;
  Recount();
  return true;
}

}  // namespace efda::daemon
