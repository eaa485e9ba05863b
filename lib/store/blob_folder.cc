#include "store/blob_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace efda::store {
namespace {

// Opening a file takes three times as long as reading an event from it, so some stay open.
std::atomic<std::int64_t> open_files = 0;

bool MayStayOpen() {
  static const std::int64_t kMost = std::min<std::int64_t>(sysconf(_SC_OPEN_MAX) / 2, 65'536);
  return open_files < kMost;
}

Error Damaged(const Path& path) {
  return {Cause::kInvalid, "{} is missing, cut short or unreadable", Printable(path.string())};
}

}  // namespace

BlobFile::~BlobFile() {
  Close();
  if (!is_kept_ && !folder_.empty()) unlink(path().c_str());
}

void BlobFile::Close() {
  const std::scoped_lock lock(mutex_);
  if (open_) --open_files;
  open_.reset();
}

void BlobFile::Write(std::string_view bytes) const {
  std::error_code error;
  if (create_directory(folder_, error)) File(folder_ / "..", O_RDONLY).Sync();
  if (error) {
    throw Error(Cause::kUnavailable, "cannot create {}: {}", Printable(folder_.string()),
                error.message());
  }

  const File file(path(), O_WRONLY | O_CREAT | O_TRUNC);
  file.Write(bytes);
  file.Sync();
}

// The file is opened in `once` if it may not stay open.
int BlobFile::Descriptor(std::optional<File>& once) {
  if (!open_ && MayStayOpen()) {
    open_.emplace(path(), O_RDONLY);
    ++open_files;
  }
  return (open_ ? *open_ : once.emplace(path(), O_RDONLY)).descriptor();
}

std::string BlobFile::Read(std::size_t offset, std::size_t size) {
  const std::scoped_lock lock(mutex_);
  std::optional<File> once;
  const int descriptor = Descriptor(once);

  std::string bytes(size, '\0');
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(descriptor, &bytes[done], size - done, static_cast<off_t>(offset + done)));
    if (count <= 0) throw Damaged(path());
    done += static_cast<std::size_t>(count);
  }
  return bytes;
}

void BlobFile::ReadAhead(std::size_t offset, std::size_t size) try {
  const std::scoped_lock lock(mutex_);
  std::optional<File> once;
  posix_fadvise(Descriptor(once), static_cast<off_t>(offset), static_cast<off_t>(size),
                POSIX_FADV_WILLNEED);
} catch (const Error&) {
  return;  // Read() will report it.
}

std::shared_ptr<BlobFile> BlobFolder::Open(std::uint64_t number, std::size_t size) {
  const Path path = path_ / std::to_string(number);
  if (std::error_code ignored; file_size(path, ignored) != size) throw Damaged(path);

  opened_.insert(path.filename());
  next_number_ = std::max<std::uint64_t>(next_number_, number + 1);
  return std::make_shared<BlobFile>(path_, number, size, /*is_kept=*/true);
}

void BlobFolder::RemoveOthers() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path_, ignored)) {
    if (!opened_.contains(entry.path().filename())) remove(entry.path(), ignored);
  }
  opened_.clear();
}

std::shared_ptr<BlobFile> BlobFolder::Add(std::size_t size) {
  return std::make_shared<BlobFile>(path_, next_number_++, size, /*is_kept=*/false);
}

void BlobFolder::Sync() const { File(path_, O_RDONLY).Sync(); }

}  // namespace efda::store
