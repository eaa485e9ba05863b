// A temporary folder that goes away with all that is in it.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "base/file.h"
#include "base/text.h"

namespace efda::test {

// Contents by path within the folder.
using Files = std::map<std::string, std::string>;

inline Files FilesIn(const Path& folder) {
  Files files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    // A file may be deleted meanwhile.
    std::ifstream file(entry.path(), std::ios::binary);
    if (!file || entry.is_directory()) continue;
    files[entry.path().lexically_relative(folder)] = (std::ostringstream() << file.rdbuf()).str();
  }
  return files;
}

class Folder {
 public:
  explicit Folder(const Files& files = {}) {
    create_directory(path_);
    for (const auto& [name, bytes] : files) {
      create_directories((path_ / name).parent_path());
      std::ofstream(path_ / name, std::ios::binary) << bytes;
    }
  }
  Folder(const Folder&) = delete;
  ~Folder() { remove_all(path_); }

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] Path operator/(const Path& name) const { return path_ / name; }
  [[nodiscard]] Files files() const { return FilesIn(path_); }

 private:
  Path path_ = std::filesystem::temp_directory_path() / ("efda-test-" + RandomName());
};

}  // namespace efda::test
