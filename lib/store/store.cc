#include "store/store.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <fmt/core.h>
#include <xxhash.h>

#include "base/error.h"
#include "base/text.h"

namespace efda::store {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kApplicationId = 0x45464441;  // "EFDA"
constexpr std::int64_t kFormatVersion = 2;

constexpr const char* kSchema = R"(
  CREATE TABLE records (id INTEGER PRIMARY KEY, key BLOB NOT NULL, checksum INTEGER NOT NULL,
                        body BLOB NOT NULL);
  CREATE INDEX records_by_key ON records (key);
  CREATE TABLE totals (commits INTEGER NOT NULL, digest INTEGER NOT NULL);
  INSERT INTO totals VALUES (0, 0);
)";

// SQLite takes a damaged or deleted write-ahead log for one that a crash cut short, and silently
// goes back in time. The mark shows that: it holds the number of a commit that was on disk, and its
// complement. It is never synced, so it may lag, and it exists only while there is such a log.
using Mark = std::array<std::int64_t, 2>;

Path MarkPath(const Path& path) { return path.string() + "-mark"; }

std::uint64_t Checksum(std::string_view key, std::string_view body) {
  return XXH3_64bits_withSeed(body.data(), body.size(), XXH3_64bits(key.data(), key.size()));
}

Error Damaged(const Path& path, std::string_view how) {
  return {Cause::kInvalid, "{} is damaged: {}", Printable(path.string()), how};
}

// Under another name first, so that a file of this name is always a whole database.
void Create(const Path& path) {
  if (fs::exists(LogPath(path))) throw Damaged(path, "it is gone, and its log is not");

  const Path draft = path.string() + "-new";
  const File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  {
    Database database(draft);
    database.AllowChanges();
    database.Execute(fmt::format("PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL;"
                                 "PRAGMA journal_mode = OFF;"
                                 "PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                 kApplicationId, kFormatVersion, kSchema)
                         .c_str());
  }
  file.Sync();
  fs::rename(draft, path);
  File(fs::absolute(path).parent_path(), O_RDONLY).Sync();
}

}  // namespace

Store::Store(const Path& path, const Reader& reader) : path_(path) {
  if (!fs::exists(path)) Create(path);
  // SQLite would take this for a new database, and delete its log.
  if (fs::file_size(path) == 0) throw Damaged(path, "it is empty");

  database_.emplace(path);
  database_->Execute("PRAGMA locking_mode = EXCLUSIVE");
  CheckFormat();
  ReadAll(reader);
  CheckMark();

  // A process that was killed between writing a commit and syncing it leaves one that was read here
  // and is not on disk. A resent copy of it would be acknowledged without a write.
  database_->SyncLog();

  database_->AllowChanges();
  database_->Execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
      "PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 8388608");
  mark_.emplace(MarkPath(path), O_WRONLY | O_CREAT);
}

Store::~Store() {
  database_.reset();
  std::error_code ignored;
  if (!fs::exists(LogPath(path_), ignored)) fs::remove(MarkPath(path_), ignored);
}

void Store::CheckFormat() {
  if (database_->Integer("PRAGMA application_id") != kApplicationId) {
    throw Damaged(path_, "it is not an efda state database");
  }
  if (const std::int64_t version = database_->Integer("PRAGMA user_version");
      version < 1 || version > kFormatVersion) {
    throw Error(Cause::kInvalid,
                "{} has format version {}, and this release reads up to {}: use a newer release",
                Printable(path_.string()), version, kFormatVersion);
  }

  Statement check(*database_, "PRAGMA integrity_check(1)");
  if (check.Step() && check.Bytes(0) != "ok") throw Damaged(path_, Printable(check.Bytes(0)));
}

void Store::ReadAll(const Reader& reader) {
  Statement records(*database_, "SELECT key, checksum, body FROM records ORDER BY id");
  while (records.Step()) {
    const std::uint64_t checksum = Checksum(records.Bytes(0), records.Bytes(2));
    if (checksum != std::bit_cast<std::uint64_t>(records.Integer(1))) {
      throw Damaged(path_, "a checksum does not match");
    }
    digest_ += checksum;

    try {
      reader(records.Bytes(0), records.Bytes(2));
    } catch (const Error& error) {
      throw Damaged(path_, error.what());
    }
  }

  commits_ = database_->Integer("SELECT commits FROM totals");
  if (digest_ != std::bit_cast<std::uint64_t>(database_->Integer("SELECT digest FROM totals"))) {
    throw Damaged(path_, "records are missing");
  }
}

void Store::CheckMark() const {
  const Path path = MarkPath(path_);
  const std::string bytes = fs::exists(path) ? ReadFile(path) : "";
  if (bytes.size() != sizeof(Mark)) return;

  Mark mark{};
  std::memcpy(mark.data(), bytes.data(), sizeof(mark));
  if (mark[0] != ~mark[1] || mark[0] <= commits_) return;
  throw Damaged(path_, fmt::format("its last {} commits are gone, so its -wal file was damaged or "
                                   "removed. To go on without them, delete {}",
                                   mark[0] - commits_, Printable(path.string())));
}

void Store::WriteMark() const {
  const Mark mark{commits_, ~commits_};
  std::ignore = pwrite(mark_->descriptor(), mark.data(), sizeof(mark), 0);  // It may lag.
}

void Store::Write(const std::vector<Change>& changes) {
  database_->Execute("BEGIN");
  Statement drop(*database_, "DELETE FROM records WHERE key >= ? AND key < ? RETURNING checksum");
  Statement add(*database_, "INSERT INTO records (key, checksum, body) VALUES (?, ?, ?)");

  std::uint64_t digest = digest_;
  for (const Change& change : changes) {
    if (change.clears) {
      const std::string end = change.key + (change.is_prefix ? '\xff' : '\0');
      drop.With(change.key, end);
      while (drop.Step()) digest -= std::bit_cast<std::uint64_t>(drop.Integer(0));
    }
    for (const std::string& record : change.added) {
      const std::uint64_t checksum = Checksum(change.key, record);
      add.With(change.key, std::bit_cast<std::int64_t>(checksum), record).Step();
      digest += checksum;
    }
  }

  // An earlier release could read the state until now.
  if (database_->Integer("PRAGMA user_version") < kFormatVersion) {
    database_->Execute(fmt::format("PRAGMA user_version = {}", kFormatVersion).c_str());
  }

  Statement totals(*database_, "UPDATE totals SET commits = ?, digest = ?");
  totals.With(commits_ + 1, std::bit_cast<std::int64_t>(digest)).Step();
  database_->Execute("COMMIT");

  ++commits_;
  digest_ = digest;
}

// Gives the free pages back once they are most of the file. Those of replaced records are soon used
// again, so it takes many more of them.
void Store::Shrink(bool has_dropped_prefix) {
  constexpr std::int64_t kFewPages = 16;
  const std::int64_t free = database_->Integer("PRAGMA freelist_count");
  if (free < kFewPages || 2 * free < database_->Integer("PRAGMA page_count")) return;
  if (free < 256 * kFewPages && !has_dropped_prefix) return;

  database_->Execute("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)");
}

void Store::EmptyLog() {
  const std::scoped_lock lock(mutex_);
  try {
    database_->Execute("PRAGMA wal_checkpoint(TRUNCATE)");
  } catch (const Error&) {
    database_->RollBack();
  }
}

void Store::Vacuum() {
  const std::scoped_lock lock(mutex_);
  try {
    database_->Execute("PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  } catch (const Error&) {
    database_->RollBack();
  }
}

std::vector<std::string> Store::Read(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  Statement records(*database_, "SELECT checksum, body FROM records WHERE key = ? ORDER BY id");
  std::vector<std::string> bodies;
  for (records.With(key); records.Step();) {
    const std::string& body = bodies.emplace_back(records.Bytes(1));
    if (Checksum(key, body) != std::bit_cast<std::uint64_t>(records.Integer(0))) {
      throw Damaged(path_, "a checksum does not match");
    }
  }
  return bodies;
}

void Store::Commit(const std::vector<Change>& changes) {
  const std::scoped_lock lock(mutex_);
  try {
    Write(changes);
  } catch (const Error&) {
    database_->RollBack();
    throw;
  }
  WriteMark();

  try {
    Shrink(std::ranges::any_of(changes, &Change::is_prefix));
  } catch (const Error&) {
    database_->RollBack();  // The commit stands.
  }
}

}  // namespace efda::store
