// Files that only their owner can read. Errors name the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace efda {

using Path = std::filesystem::path;

// An open file descriptor.
class File {
 public:
  // With the flags of open(2). A new file gets the mode 0600.
  File(Path path, int flags);
  File(File&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }

  void Write(std::string_view bytes) const;
  void Sync() const;

  // An exclusive lock, held until the file is closed. False if another process has it.
  [[nodiscard]] bool TryLock() const;

 private:
  Path path_;
  int descriptor_;
};

// Reads a file, or a pipe, a piece at a time.
class FileReader {
 public:
  // The path "-" is standard input.
  explicit FileReader(Path path);

  // Fewer bytes only at the end.
  std::string Read(std::size_t bytes);

 private:
  Path path_;
  std::optional<File> file_;
};

// The path "-" is standard input.
std::string ReadFile(const Path& path);

enum class IfExists : std::uint8_t { kRefuse, kReplace };

// Leaves either the whole new file, on disk, or what was there before.
void WriteFile(const Path& path, std::span<const std::string_view> pieces, IfExists if_exists);

// The same, for contents that `fill` writes as it gets them. It may throw.
void FillFile(const Path& path, const std::function<void(const File&)>& fill, IfExists if_exists);

}  // namespace efda
