#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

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

// A file that vanishes however the process ends, until it is linked through /proc. Not every file
// system has them.
std::optional<File> OpenUnnamed(const Path& folder) {
  if (access("/proc/self/fd", F_OK) != 0) return std::nullopt;
  try {
    return File(folder, O_WRONLY | O_TMPFILE);
  } catch (const Error&) {
    return std::nullopt;
  }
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

FileReader::FileReader(Path path) : path_(std::move(path)) {
  // Opening /dev/stdin would fail for a socket, and for another user's pipe.
  if (path_ != "-") file_.emplace(path_, O_RDONLY);
}

std::string FileReader::Read(std::size_t bytes) {
  const int descriptor = file_ ? file_->descriptor() : STDIN_FILENO;
  std::string piece(bytes, '\0');
  std::size_t filled = 0;
  while (filled < bytes) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, &piece[filled], bytes - filled));
    if (count < 0) throw Failure("read", path_);
    if (count == 0) break;
    filled += static_cast<std::size_t>(count);
  }
  piece.resize(filled);
  return piece;
}

std::string ReadFile(const Path& path) {
  constexpr std::size_t kPieceBytes = 65536;
  FileReader reader(path);
  std::string bytes;
  while (true) {
    const std::string piece = reader.Read(kPieceBytes);
    bytes += piece;
    if (piece.size() < kPieceBytes) return bytes;
  }
}

void WriteFile(const Path& path, std::span<const std::string_view> pieces, IfExists if_exists) {
  const auto fill = [pieces](const File& file) {
    for (const std::string_view piece : pieces) file.Write(piece);
  };
  FillFile(path, fill, if_exists);
}

void FillFile(const Path& path, const std::function<void(const File&)>& fill, IfExists if_exists) {
  // A pipe or a device, such as /dev/null, must stay what it is.
  if (std::error_code ignored; if_exists == IfExists::kReplace && is_other(status(path, ignored))) {
    fill(File(path, O_WRONLY));
    return;
  }

  const Path folder = std::filesystem::absolute(path).parent_path();
  const Path temporary = path.string() + "." + RandomName();
  const absl::Cleanup remove_temporary = [&temporary] { unlink(temporary.c_str()); };

  std::optional<File> file = OpenUnnamed(folder);
  const bool is_unnamed = file.has_value();
  if (!is_unnamed) file.emplace(temporary, O_WRONLY | O_CREAT | O_EXCL);
  fill(*file);

  const std::string handle = "/proc/self/fd/" + std::to_string(file->descriptor());
  if (is_unnamed &&
      linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, temporary.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    throw Failure("write", path);
  }
  file->Sync();

  const auto put = if_exists == IfExists::kReplace ? rename : link;
  if (put(temporary.c_str(), path.c_str()) != 0) throw Failure("write", path);
  File(folder, O_RDONLY).Sync();
}

}  // namespace efda
