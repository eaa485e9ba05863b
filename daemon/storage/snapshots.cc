#include "daemon/storage/snapshots.h"

#include <cmath>

#include <fmt/chrono.h>
#include <spdlog/spdlog.h>

#include "base/spelling.h"
#include "base/text.h"
#include "value/time.h"
#include "wire/stored.h"

namespace efda::daemon {
namespace {

constexpr std::size_t kMostAutomatic = 16;
constexpr std::size_t kMostNamed = 64;
constexpr std::size_t kMostUndos = 4;
constexpr std::size_t kNameBytes = 128;

// The pause between automatic ones starts at a second, and doubles with each up to this. A model
// that is never idle waits so long in any case, and one that has learned little waits for the
// second.
constexpr double kLongestPause = 600;
constexpr double kQuietPause = 86'400;
constexpr std::uint64_t kFewLabels = 50;
constexpr double kIdleSeconds = 1;

std::optional<double> TimeIn(const std::string& text, double now) {
  if (const std::optional<double> ago = ParseSeconds(text)) return now - *ago;
  if (const std::optional<Moment> date = ReadDate(text)) return date->seconds;
  const std::optional<double> seconds = ParseNumber(text);
  return seconds > 1e9 ? seconds : std::nullopt;
}

}  // namespace

void Snapshots::Load(v1::StoredSnapshot stored) {
  const auto file = blobs_->Open(stored.blob().file(), stored.blob().size());
  const auto later =
      std::ranges::upper_bound(entries_, stored.snapshot().unix_seconds(), {},
                               [](const Entry& entry) { return entry.about().unix_seconds(); });
  entries_.insert(later,
                  {std::move(stored), file, std::make_shared<Blob>(file->size(), SourceOf(file))});
}

std::vector<v1::Snapshot> Snapshots::List() const {
  std::vector<v1::Snapshot> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) all.push_back(entry.about());
  return all;
}

std::vector<v1::Snapshot> Snapshots::OfKind(std::string_view kind) const {
  std::vector<v1::Snapshot> some = List();
  std::erase_if(some, [kind](const v1::Snapshot& one) { return one.kind() != kind; });
  return some;
}

std::size_t Snapshots::PlaceOf(const std::string& name) const {
  Speller speller(name);
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].about().name() == name) return i;
    speller.Consider(entries_[i].about().name());
  }
  throw Error(Cause::kNotFound, "the model has no snapshot {}{}", Quoted(name), speller.Hint());
}

v1::Snapshot Snapshots::Find(const std::string& name_or_time, double now) const {
  const std::vector<v1::Snapshot> all = List();
  const std::optional<double> time = TimeIn(name_or_time, now);
  if (!time || std::ranges::count(all, name_or_time, &v1::Snapshot::name) > 0) {
    return all[PlaceOf(name_or_time)];
  }

  const auto later = std::ranges::upper_bound(all, *time, {}, &v1::Snapshot::unix_seconds);
  if (later != all.begin()) return *std::prev(later);
  throw Error(Cause::kNotFound, "the model has no snapshot from {} or earlier{}", InUtc(*time),
              all.empty() ? "" : "; its oldest is from " + InUtc(all[0].unix_seconds()));
}

ModelState Snapshots::Read(const std::string& name) const {
  const Entry& entry = entries_[PlaceOf(name)];
  const Slice slice = entry.blob->Read(0, entry.blob->size());
  if (BlobChecksum(slice.bytes) != entry.stored.blob().checksum()) {
    throw Error(Cause::kInvalid, "the snapshot {} is damaged", Quoted(name));
  }
  return wire::DecodeState(std::string(slice.bytes)).state;
}

bool Snapshots::IsDue(const Model& model, double now, double idle_seconds) const {
  const std::uint64_t learned = model.classifier().learned();
  if (model.policy().snapshots == 0 || learned == 0) return false;

  if (entries_.empty()) return learned >= kFewLabels && idle_seconds >= kIdleSeconds;

  const v1::Snapshot& last = entries_.back().about();
  const double waited = now - last.unix_seconds();
  if (std::max(learned, last.learned()) - std::min(learned, last.learned()) < kFewLabels) {
    return waited >= kQuietPause;
  }
  const double pause = std::exp2(static_cast<double>(entries_.size() - 1));
  return waited >= kLongestPause || (waited >= pause && idle_seconds >= kIdleSeconds);
}

void Snapshots::Write(Entry& entry, ModelState state, WriteBatch& batch) {
  std::string bytes = wire::EncodeState({.state = std::move(state)});
  entry.stored.mutable_snapshot()->set_bytes(bytes.size());
  if (entry.file) batch.obsolete_files.push_back(entry.file);
  entry.file = blobs_->Add(bytes.size());

  v1::StoredBlob& record = *entry.stored.mutable_blob();
  record.set_file(entry.file->number());
  record.set_size(bytes.size());
  record.set_checksum(BlobChecksum(bytes));
  entry.blob = std::make_shared<Blob>(std::move(bytes));
  batch.new_files.push_back({entry.file, entry.blob});
  batch.changes.push_back(
      {prefix_ + entry.about().name(), /*clears=*/true, {entry.stored.SerializeAsString()}});
}

std::string Snapshots::Take(Model& model, const char* kind, std::string name, double now,
                            std::size_t most_bytes, WriteBatch& batch) {
  const std::vector<v1::Snapshot> all = List();
  const auto is_taken = [&] { return std::ranges::count(all, name, &v1::Snapshot::name) > 0; };
  if (std::string_view(kind) != kNamed) {
    name = fmt::format("{}-{:%Y%m%d-%H%M%S}", kind, fmt::gmtime(static_cast<std::time_t>(now)));
    for (int count = 2; is_taken(); ++count) {
      name = fmt::format("{}.{}", name.substr(0, name.find('.')), count);
    }
  } else if (name.empty() || name.size() > kNameBytes || TextFault(name)) {
    throw Error(Cause::kInvalid, "a snapshot's name is text of 1 to {} bytes", kNameBytes);
  } else if (is_taken()) {
    throw Error(Cause::kAlreadyExists, "the snapshot {} exists already", Quoted(name));
  } else if (OfKind(kNamed).size() == kMostNamed) {
    throw Error(Cause::kLimit, "a model can have {} named snapshots; delete one", kMostNamed);
  }

  Entry& entry = entries_.emplace_back();
  v1::Snapshot& about = *entry.stored.mutable_snapshot();
  about.set_name(name);
  about.set_unix_seconds(all.empty() ? now : std::max(now, all.back().unix_seconds()));
  about.set_kind(kind);
  about.set_learned(model.classifier().learned());
  const double loss = model.monitor().scorecard.Assess(model.outlook()).recent.Loss();
  if (std::isfinite(loss)) about.set_log_loss(loss);
  entry.stored.set_serial(model.log().state().next_serial);
  Write(entry, model.TakeSnapshot(), batch);

  Thin(model.policy(), now, most_bytes, batch);
  return name;
}

// The one goes whose neighbours are closest for their age, so the gaps grow with age.
void Snapshots::Thin(const Policy& policy, double now, std::size_t most_bytes, WriteBatch& batch) {
  if (const auto undos = OfKind(kUndo); undos.size() > kMostUndos) Remove(undos[0].name(), batch);

  for (auto kept = OfKind(kAutomatic); !kept.empty(); kept = OfKind(kAutomatic)) {
    std::size_t bytes = 0;
    for (const v1::Snapshot& one : kept) bytes += one.bytes();
    const auto age = [&](std::size_t i) { return now - kept[i].unix_seconds() + kLongestPause; };
    const bool is_too_old = kept.size() > 1 && age(0) > policy.retention.seconds + kLongestPause;
    if (!is_too_old && kept.size() <= policy.snapshots.value_or(kMostAutomatic) &&
        (bytes <= most_bytes || kept.size() == 1)) {
      return;
    }

    std::size_t closest = is_too_old || kept.size() < 3 ? 0 : 1;
    for (std::size_t i = 2; closest > 0 && i + 1 < kept.size(); ++i) {
      if (age(i - 1) / age(i + 1) < age(closest - 1) / age(closest + 1)) closest = i;
    }
    Remove(kept[closest].name(), batch);
  }
}

void Snapshots::Remove(const std::string& name, WriteBatch& batch) {
  const auto entry = entries_.begin() + static_cast<std::ptrdiff_t>(PlaceOf(name));
  batch.changes.push_back({.key = prefix_ + name, .clears = true});
  batch.obsolete_files.push_back(entry->file);
  entries_.erase(entry);
}

void Snapshots::Clear(WriteBatch& batch) {
  for (const v1::Snapshot& one : List()) Remove(one.name(), batch);
}

void Snapshots::Erase(const Model& model, WriteBatch& batch) {
  for (const v1::Snapshot& one : List()) {
    Entry& entry = entries_[PlaceOf(one.name())];
    if (!model.HasErasuresFor(entry.stored.serial())) continue;
    try {
      Write(entry, model.Erased(Read(one.name())), batch);
    } catch (const Error& error) {
      spdlog::error(
          "the snapshot {} is deleted, since retracted events cannot be erased from it: {}",
          Quoted(one.name()), error.what());
      Remove(one.name(), batch);
    }
  }
}

void Snapshots::CloseFiles() {
  for (const Entry& entry : entries_) entry.file->Close();
}

}  // namespace efda::daemon
