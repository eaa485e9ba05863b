// A temporary folder that goes away with all that is in it.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "base/file.h"
#include "base/text.h"

namespace efda::test {

// Contents by file name.
using Files = std::map<std::string, std::string>;

inline Files FilesIn(const Path& folder) {
  Files files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    files[entry.path().filename()] = ReadFile(entry.path());
  }
  return files;
}

class Folder {
 public:
  explicit Folder(const Files& files = {}) {
    create_directory(path_);
    for (const auto& [name, bytes] : files) std::ofstream(path_ / name, std::ios::binary) << bytes;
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
