#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <optional>
#include <system_error>

#include <absl/cleanup/cleanup.h>

#include "base/error.h"
#include "base/text.h"

namespace efda {
namespace {

Error Failure(std::string_view action, const Path& path) {
  const std::string reason = std::generic_category().message(errno);
  return {Cause::kUnavailable, "cannot {} {}: {}", action, Printable(path.string()), reason};
}

}  // namespace

File::File(Path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
  if (descriptor_ < 0) throw Failure("open", path_);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void File::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (written < 0) throw Failure("write", path_);
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void File::Sync() const {
  if (fsync(descriptor_) != 0) throw Failure("sync", path_);
}

bool File::TryLock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw Failure("lock", path_);
  return false;
}

std::string ReadFile(const Path& path) {
  // Opening /dev/stdin would fail for a socket, and for another user's pipe.
  std::optional<File> file;
  const int descriptor = path == "-" ? STDIN_FILENO : file.emplace(path, O_RDONLY).descriptor();

  std::string bytes;
  std::array<char, 65536> buffer{};
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, buffer.data(), buffer.size()))) {
    if (count < 0) throw Failure("read", path);
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

void WriteFile(const Path& path, std::span<const std::string_view> pieces, IfExists if_exists) {
  // A pipe or a device, such as /dev/null, must stay what it is.
  if (std::error_code ignored; if_exists == IfExists::kReplace && is_other(status(path, ignored))) {
    const File stream(path, O_WRONLY);
    for (const std::string_view piece : pieces) stream.Write(piece);
    return;
  }

  const Path temporary = path.string() + "." + RandomName();
  const absl::Cleanup remove_temporary = [&temporary] { unlink(temporary.c_str()); };

  const File file(temporary, O_WRONLY | O_CREAT | O_EXCL);
  for (const std::string_view piece : pieces) file.Write(piece);
  file.Sync();

  const auto put = if_exists == IfExists::kReplace ? rename : link;
  if (put(temporary.c_str(), path.c_str()) != 0) throw Failure("write", path);
  File(std::filesystem::absolute(path).parent_path(), O_RDONLY).Sync();
}

}  // namespace efda
