// The state database: for each key, a list of checksummed records, changed in atomic commits that
// survive a power loss. See daemon/storage/README.md.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "store/database.h"

namespace efda::store {

struct Change {
  std::string key;
  bool clears = false;  // Drops the key's earlier records first.
  std::vector<std::string> added;
  bool is_prefix = false;  // It clears every key that starts with this one.
};

class Store {
 public:
  using Reader = std::function<void(std::string_view key, std::string_view record)>;

  // Creates the file if there is none, and gives `reader` every record, oldest first. Throws,
  // leaving the file untouched, if it is damaged or from a newer release, or if `reader` throws.
  Store(const Path& path, const Reader& reader);
  ~Store();

  // On disk when it returns. If it throws, a later start finds all of the changes or none.
  void Commit(const std::vector<Change>& changes);

  // A key's records, oldest first. From any thread; it waits for a commit that is under way.
  std::vector<std::string> Read(std::string_view key);

  // Makes a file of format 1 one that shrinks, if the disk has room for that.
  void Vacuum();

  // Then the files hold nothing of a record that was cleared, unless the disk fails.
  void EmptyLog();

 private:
  void CheckFormat();
  void ReadAll(const Reader& reader);
  void Shrink(bool has_dropped_prefix);
  void CheckMark() const;
  void WriteMark() const;
  void Write(const std::vector<Change>& changes);

  Path path_;
  std::mutex mutex_;
  std::optional<Database> database_;
  std::optional<File> mark_;

  // Both are also in the file.
  std::int64_t commits_ = 0;
  std::uint64_t digest_ = 0;  // The sum of all checksums, which shows that no record is lost.
};

}  // namespace efda::store
