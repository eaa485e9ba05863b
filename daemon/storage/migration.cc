#include "daemon/storage/migration.h"

#include <absl/strings/numbers.h>

#include "base/error.h"
#include "efda/v1/stored.pb.h"
#include "engine/log/migration.h"
#include "wire/events.h"
#include "wire/stored.h"

namespace efda::daemon {
namespace {

constexpr std::string_view kModelPrefix = "model/";
constexpr std::string_view kPagePrefix = "memory/";

void Replay(const std::string& record, Model& model) {
  v1::StoredBatch logged;
  if (!logged.ParseFromString(record)) throw Error(Cause::kInvalid, "a batch cannot be decoded");

  Batch batch;
  wire::Decode(*logged.mutable_events(), batch);
  model.Apply(batch, Time(logged.unix_nanoseconds()), [](const Scored&) {},
              {.served = logged.served()});
}

}  // namespace

bool Format1::Note(std::string_view key) {
  if (key.starts_with(kModelPrefix)) {
    names_.emplace(key.substr(kModelPrefix.size()));
    return true;
  }

  const std::size_t slash = key.rfind('/');
  std::uint64_t page = 0;
  if (!key.starts_with(kPagePrefix) ||
      !absl::SimpleAtoi(std::string(key.substr(slash + 1)), &page)) {
    return false;
  }
  pages_[std::string(key.substr(kPagePrefix.size(), slash - kPagePrefix.size()))].insert(page);
  return true;
}

Model Format1::Load(const std::string& name, store::Store& store,
                    const std::function<void(const std::shared_ptr<Blob>&)>& on_segment) {
  std::vector<std::string> records = store.Read(fmt::format("{}{}", kModelPrefix, name));
  ModelState state = wire::DecodeState(std::move(records.at(0))).state;
  state.statistics.Trust();
  state.monitor.Trust();

  PageMigration pages(state.log ? *state.log : state.log.emplace(), on_segment);
  for (const std::uint64_t page : pages_[name]) {
    for (std::string& record : store.Read(fmt::format("{}{}/{}", kPagePrefix, name, page))) {
      pages.Add(std::move(record));
    }
  }
  LogContents log = std::move(pages).Finish();

  Model model(std::move(state), std::move(log));
  for (const std::string& batch : std::span(records).subspan(1)) Replay(batch, model);
  return model;
}

void Format1::Erase(WriteBatch& batch) {
  for (const std::string_view prefix : {kModelPrefix, kPagePrefix}) {
    batch.changes.push_back({.key = std::string(prefix), .clears = true, .is_prefix = true});
  }
}

}  // namespace efda::daemon
