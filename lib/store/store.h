// The state database: for each key, a list of checksummed records, changed in atomic commits that
// survive a power loss. See docs/storage.md.
#pragma once

#include <cstdint>
#include <functional>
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

 private:
  void CheckFormat();
  void Read(const Reader& reader);
  void CheckMark() const;
  void WriteMark() const;
  void Write(const std::vector<Change>& changes);

  Path path_;
  std::optional<Database> database_;
  std::optional<File> mark_;

  // Both are also in the file.
  std::int64_t commits_ = 0;
  std::uint64_t digest_ = 0;  // The sum of all checksums, which shows that no record is lost.
};

}  // namespace efda::store
