#include "daemon/storage/storage.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <absl/strings/numbers.h>
#include <spdlog/spdlog.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/storage/migration.h"
#include "daemon/storage/view.h"

namespace efda::daemon {
namespace {

constexpr const char* kClockKey = "clock";

// A log leaves as much of the disk free as it takes, up to a tenth of it, and within these bounds.
constexpr std::int64_t kLeastReserve = 32 * limits::kMebibyte;
constexpr std::int64_t kMostReserve = 4096 * limits::kMebibyte;

}  // namespace

Storage::Storage(const Path& folder)
    : folder_(folder),
      blobs_(folder.empty() ? folder : folder / "blobs"),
      store_(Open()),
      committer_(store_.get(), blobs_) {
  if (!is_on_disk()) return;
  blobs_.RemoveOthers();

  // A model without a name was being imported. Of two with one name, the later has replaced the
  // other.
  WriteBatch batch{.erases = !models_.empty()};
  std::set<std::string> names{""};
  for (auto& [id, model] : std::views::reverse(models_)) {
    model.store.Attach(*store_);
    if (names.insert(model.store.name()).second) {
      if (model.store.is_past_checkpoint())
        model.recovered = std::make_unique<Model>(model.store.Load());
      found_.push_back(std::move(model));
    } else {
      model.store.Erase(batch);
    }
  }
  models_.clear();
  committer_.Submit(std::move(batch));

  if (!format_1_.empty()) Migrate();
}

std::unique_ptr<store::Store> Storage::Open() {
  if (folder_.empty()) return nullptr;
  return std::make_unique<store::Store>(folder_ / "state.db",
                                        std::bind_front(&Storage::Take, this));
}

void Storage::Take(std::string_view key, std::string_view record) {
  if (clients_.Load(key, record) || publishers_.Load(key, record) || format_1_.Note(key)) return;
  if (key == kClockKey && clock_.ParseFromString(std::string(record))) return;

  const std::size_t start = ModelStore::kPrefix.size();
  const std::size_t end = key.find('/', start);
  std::uint64_t id = 0;
  if (!key.starts_with(ModelStore::kPrefix) || end == std::string_view::npos ||
      !absl::SimpleAtoi(std::string(key.substr(start, end - start)), &id)) {
    throw Error(Cause::kInvalid, "unknown key {}", Quoted(key));
  }

  next_id_ = std::max<std::uint64_t>(next_id_, id + 1);
  StoredModel& model = models_.try_emplace(id, StoredModel{{nullptr, blobs_, id}}).first->second;
  model.store.Take(key.substr(end + 1), record, model.view);
}

// The old records stay until the one commit that names all the new models.
void Storage::Migrate() {
  spdlog::info("migrating the state from format 1");
  WriteBatch last;
  for (const std::string& name : format_1_.names()) {
    WriteBatch batch;
    ModelStore store = NewModel();
    Model model = format_1_.Load(name, *store_,
                                 [&](const auto& segment) { store.WriteSegment(segment, batch); });
    found_.push_back(Stage(name, std::move(model), std::move(store), std::move(batch)));
    found_.back().store.Name(name, last);
  }

  Format1::Erase(last);
  committer_.Submit(std::move(last));
  committer_.Sync();
  store_->Vacuum();
}

StoredModel Storage::Stage(const std::string& name, Model model, ModelStore store,
                           WriteBatch batch) {
  StoredModel stored{std::move(store), ViewOf(name, model)};
  if (!is_on_disk()) {
    stored.recovered = std::make_unique<Model>(std::move(model));
    return stored;
  }

  stored.store.StoreCheckpoint(model, stored.view, batch);
  stored.store.CloseFiles();
  for (const store::Change& change : batch.changes) {
    for (const std::string& record : change.added) staged_bytes_ += record.size();
  }
  for (const WriteBatch::NewFile& added : batch.new_files) staged_bytes_ += added.file->size();

  committer_.Submit(std::move(batch));
  if (staged_bytes_ > 16 * limits::kMebibyte) {
    staged_bytes_ = 0;
    committer_.Sync();
  }
  return stored;
}

void Storage::StoreClock(const v1::StoredClock& clock) {
  committer_.Submit({.changes = {{kClockKey, /*clears=*/true, {clock.SerializeAsString()}}}});
}

// Within half of the reserve a log keeps its size, since it may be others that fill the disk.
std::int64_t Storage::RoomFor(std::size_t log_bytes) const {
  constexpr std::int64_t kRoomInMemory = 256 * limits::kMebibyte;
  if (!is_on_disk()) return kRoomInMemory;

  std::error_code error;
  const std::filesystem::space_info disk = space(folder_, error);
  if (error || disk.capacity == 0) return kMostReserve;

  const auto capacity = static_cast<std::int64_t>(disk.capacity);
  const std::int64_t reserve = std::clamp(
      std::min(capacity / 10, static_cast<std::int64_t>(log_bytes)), kLeastReserve, kMostReserve);
  const std::int64_t room = static_cast<std::int64_t>(disk.available) - reserve;
  return room >= 0 ? room : std::min<std::int64_t>(room + reserve / 2, 0);
}

}  // namespace efda::daemon
