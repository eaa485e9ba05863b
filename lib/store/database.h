// A SQLite connection and its statements. Every failure throws, naming the file.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/file.h"

struct sqlite3;
struct sqlite3_stmt;

namespace efda::store {

// Of a database's write-ahead log.
inline Path LogPath(const Path& database) { return database.string() + "-wal"; }

class Database {
 public:
  // The file must exist. It is not changed, even on closing, until AllowChanges().
  explicit Database(Path path);
  ~Database();

  void AllowChanges();

  // Puts on disk what the write-ahead log holds, if one is open.
  void SyncLog();

  void Execute(const char* sql);

  // The first column of the first row.
  std::int64_t Integer(const char* sql);

  // Ends an open transaction, if there is one.
  void RollBack() noexcept;

 private:
  friend class Statement;
  void Check(int status) const;

  Path path_;
  bool had_log_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Statement {
 public:
  Statement(Database& database, const char* sql);

  // Starts a run with these values. The bytes must stay until its last Step().
  template <typename... Values>
  Statement& With(const Values&... values) {
    Reset();
    int index = 0;
    (Bind(++index, values), ...);
    return *this;
  }

  // False once there are no more rows.
  bool Step();

  [[nodiscard]] std::int64_t Integer(int column) const;
  [[nodiscard]] std::string_view Bytes(int column) const;

 private:
  void Reset();
  void Bind(int index, std::int64_t value);
  void Bind(int index, std::string_view bytes);

  Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

}  // namespace efda::store
