#include "store/database.h"

#include <system_error>

#include <sqlite3.h>

#include "base/error.h"
#include "base/text.h"

namespace efda::store {

Database::Database(Path path)
    : path_(std::move(path)), had_log_(exists(LogPath(path_))), handle_(nullptr, sqlite3_close) {
  sqlite3* handle = nullptr;
  const Path file = absolute(path_);  // SQLite may take one that starts with "file:" for a URI.
  const int status = sqlite3_open_v2(file.c_str(), &handle, SQLITE_OPEN_READWRITE, nullptr);
  handle_.reset(handle);
  Check(status);

  // SQLite falls back to reading, and its first lock then fails with "disk I/O error".
  if (sqlite3_db_readonly(handle, "main") == 1) {
    throw Error(Cause::kUnavailable, "{} is write-protected", Printable(path_.string()));
  }
  Check(sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr));
}

// Merely reading creates an empty log, which SQLite leaves behind unless changes were allowed.
Database::~Database() {
  handle_.reset();
  std::error_code ignored;
  if (!had_log_ && file_size(LogPath(path_), ignored) == 0) remove(LogPath(path_), ignored);
}

void Database::AllowChanges() {
  Check(sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr));
}

void Database::SyncLog() {
  sqlite3_file* log = nullptr;
  Check(sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_JOURNAL_POINTER,
                             static_cast<void*>(&log)));
  if (log == nullptr || log->pMethods == nullptr) return;

  if (log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) != SQLITE_OK) {
    throw Error(Cause::kUnavailable, "cannot sync {}", Printable(LogPath(path_).string()));
  }
}

void Database::Check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;

  std::string reason = Printable(sqlite3_errmsg(handle_.get()));
  const int number = sqlite3_system_errno(handle_.get());
  if (number != 0 && (status == SQLITE_IOERR || status == SQLITE_CANTOPEN)) {
    reason += ": " + std::generic_category().message(number);
  }
  throw Error(Cause::kUnavailable, "{}: {}", Printable(path_.string()), reason);
}

void Database::Execute(const char* sql) {
  Check(sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr));
}

std::int64_t Database::Integer(const char* sql) {
  Statement statement(*this, sql);
  return statement.Step() ? statement.Integer(0) : 0;
}

void Database::RollBack() noexcept {
  sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

Statement::Statement(Database& database, const char* sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* handle = nullptr;
  database_.Check(sqlite3_prepare_v2(database.handle_.get(), sql, -1, &handle, nullptr));
  handle_.reset(handle);
}

void Statement::Reset() { sqlite3_reset(handle_.get()); }

void Statement::Bind(int index, std::int64_t value) {
  database_.Check(sqlite3_bind_int64(handle_.get(), index, value));
}

void Statement::Bind(int index, std::string_view bytes) {
  const char* data = bytes.empty() ? "" : bytes.data();  // A null pointer would bind NULL.
  database_.Check(sqlite3_bind_blob64(handle_.get(), index, data, bytes.size(), SQLITE_STATIC));
}

bool Statement::Step() {
  const int status = sqlite3_step(handle_.get());
  database_.Check(status);
  return status == SQLITE_ROW;
}

std::int64_t Statement::Integer(int column) const {
  return sqlite3_column_int64(handle_.get(), column);
}

std::string_view Statement::Bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

}  // namespace efda::store
