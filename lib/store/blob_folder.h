// Large values, each in a file of its own that never changes. SQLite would write them twice.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/file.h"

namespace efda::store {

// Safe for any threads.
class BlobFile {
 public:
  BlobFile(const Path& folder, std::uint64_t number, std::size_t size, bool is_kept)
      : folder_(folder), number_(number), size_(size), is_kept_(is_kept) {}

  // Deletes the file, unless it is kept.
  ~BlobFile();

  // Both throw. The folder must be synced too, before a commit refers to the file.
  void Write(std::string_view bytes) const;
  [[nodiscard]] std::string Read(std::size_t offset, std::size_t size);

  // A disk serves many reads together nearly as soon as one.
  void ReadAhead(std::size_t offset, std::size_t size);

  // Whether a commit refers to it, or may.
  void SetKept(bool is_kept) { is_kept_ = is_kept; }

  // Gives up the descriptor that reading has kept open.
  void Close();

  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  [[nodiscard]] Path path() const { return folder_ / std::to_string(number_); }
  int Descriptor(std::optional<File>& once);

  const Path& folder_;
  std::uint64_t number_;
  std::size_t size_;
  std::atomic<bool> is_kept_;
  std::mutex mutex_;
  std::optional<File> open_;
};

// It must outlive its files. Without a path, none of those may be written.
class BlobFolder {
 public:
  explicit BlobFolder(Path path) : path_(std::move(path)) {}

  // At the start: first for each file that the state refers to, which throws if that is missing or
  // cut short, and then once for the rest.
  std::shared_ptr<BlobFile> Open(std::uint64_t number, std::size_t size);
  void RemoveOthers();

  // One that is yet to be written.
  std::shared_ptr<BlobFile> Add(std::size_t size);
  void Sync() const;

 private:
  Path path_;
  std::set<std::string> opened_;
  std::atomic<std::uint64_t> next_number_ = 1;
};

}  // namespace efda::store
