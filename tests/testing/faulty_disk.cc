#include "testing/faulty_disk.h"

#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include <sqlite3.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace efda::test {
namespace {

constexpr std::size_t kSectorBytes = 4096;

struct Change {
  std::size_t offset = 0;
  std::optional<std::string> bytes;  // Without them, the file is cut at the offset.

  void ApplyTo(std::string& file) const {
    if (!bytes) return file.resize(offset);
    file.resize(std::max(file.size(), offset + bytes->size()));
    file.replace(offset, bytes->size(), *bytes);
  }
};

struct History {
  std::string synced;
  std::vector<Change> unsynced;
};

}  // namespace

struct FaultyDisk::State {
  // Where the observer may look at the disk.
  History& BeforeChanging(const Path& path) {
    if (observer) observer();
    const auto [entry, is_new] = histories.try_emplace(path);
    if (is_new && exists(path)) entry->second.synced = ReadFile(path);
    return entry->second;
  }

  std::recursive_mutex mutex;
  sqlite3_vfs* real = sqlite3_vfs_find(nullptr);
  sqlite3_vfs vfs = *real;
  Fault fault = Fault::kNone;
  std::function<void()> observer;
  std::map<Path, History> histories;

  // Of the files in a folder `blobs`: those that have been synced, and those whose names have.
  std::set<Path> synced_blobs;
  std::set<Path> listed_blobs;
};

namespace {

using Fault = FaultyDisk::Fault;

FaultyDisk::State* disk = nullptr;

// Follows the real file in the space that SQLite gives for one. The file's methods point here.
struct Wrapper {
  sqlite3_io_methods methods;
  const sqlite3_io_methods* real;
  const char* path;
};

const Wrapper& WrapperOf(sqlite3_file* file) {
  return *reinterpret_cast<const Wrapper*>(file->pMethods);
}

int Write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  const std::scoped_lock lock(disk->mutex);
  History& history = disk->BeforeChanging(WrapperOf(file).path);
  if (disk->fault == Fault::kFull) return SQLITE_FULL;

  const std::string_view bytes(static_cast<const char*>(data), static_cast<std::size_t>(size));
  for (std::size_t done = 0; done < bytes.size();) {
    const std::size_t start = static_cast<std::size_t>(offset) + done;
    const std::string_view sector = bytes.substr(done, kSectorBytes - start % kSectorBytes);
    history.unsynced.push_back({start, std::string(sector)});
    done += sector.size();
  }
  return WrapperOf(file).real->xWrite(file, data, size, offset);
}

int Truncate(sqlite3_file* file, sqlite3_int64 size) {
  const std::scoped_lock lock(disk->mutex);
  disk->BeforeChanging(WrapperOf(file).path).unsynced.push_back({static_cast<std::size_t>(size)});
  return WrapperOf(file).real->xTruncate(file, size);
}

int Sync(sqlite3_file* file, int /*flags*/) {
  const std::scoped_lock lock(disk->mutex);
  History& history = disk->BeforeChanging(WrapperOf(file).path);
  if (disk->fault == Fault::kFailedSync) return SQLITE_IOERR_FSYNC;

  for (const Change& change : history.unsynced) change.ApplyTo(history.synced);
  history.unsynced.clear();
  return SQLITE_OK;
}

int Open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* result_flags) {
  const int status = disk->real->xOpen(disk->real, path, file, flags, result_flags);
  if (status != SQLITE_OK || path == nullptr) return status;

  auto* wrapper = new (reinterpret_cast<char*>(file) + disk->real->szOsFile)
      Wrapper{*file->pMethods, file->pMethods, path};
  wrapper->methods.xWrite = Write;
  wrapper->methods.xTruncate = Truncate;
  wrapper->methods.xSync = Sync;
  file->pMethods = &wrapper->methods;
  return SQLITE_OK;
}

int Delete(sqlite3_vfs* /*vfs*/, const char* path, int /*sync_folder*/) {
  const std::scoped_lock lock(disk->mutex);
  disk->BeforeChanging(path);
  disk->histories.erase(path);
  return disk->real->xDelete(disk->real, path, 0);
}

}  // namespace

// Blobs do not go through SQLite.
// NOLINTNEXTLINE(readability-*): the C library's name.
extern "C" int fsync(int descriptor) {
  const Path path = read_symlink(Path("/proc/self/fd") / std::to_string(descriptor));
  const bool is_folder = path.filename() == "blobs";
  if (disk == nullptr || (!is_folder && path.parent_path().filename() != "blobs")) {
    return disk != nullptr ? 0 : static_cast<int>(syscall(SYS_fsync, descriptor));
  }

  const std::scoped_lock lock(disk->mutex);
  if (disk->observer) disk->observer();
  if (disk->fault != Fault::kNone) {
    errno = disk->fault == Fault::kFull ? ENOSPC : EIO;
    return -1;
  }

  if (!is_folder) disk->synced_blobs.insert(path);
  if (is_folder) disk->listed_blobs.insert(std::filesystem::directory_iterator(path), {});
  return 0;
}

FaultyDisk::FaultyDisk() : state_(std::make_unique<State>()) {
  disk = state_.get();
  disk->vfs.zName = "faulty";
  disk->vfs.szOsFile += sizeof(Wrapper);
  disk->vfs.xOpen = Open;
  disk->vfs.xDelete = Delete;
  sqlite3_vfs_register(&disk->vfs, /*makeDflt=*/1);
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs_unregister(&state_->vfs);
  sqlite3_vfs_register(state_->real, /*makeDflt=*/1);
  disk = nullptr;
}

void FaultyDisk::SetFault(Fault fault) {
  const std::scoped_lock lock(state_->mutex);
  state_->fault = fault;
}

void FaultyDisk::BeforeEachChange(std::function<void()> observer) {
  const std::scoped_lock lock(state_->mutex);
  state_->observer = std::move(observer);
}

Files FaultyDisk::AfterPowerLoss(const Path& folder, double survival,
                                 std::mt19937_64& random) const {
  const std::scoped_lock lock(state_->mutex);
  std::bernoulli_distribution survives(survival);

  Files files = FilesIn(folder);
  std::erase_if(files, [&](const auto& file) {
    return file.first.starts_with("blobs/") &&
           !state_->listed_blobs.contains(canonical(folder) / file.first) && !survives(random);
  });
  for (auto& [name, bytes] : files) {
    if (name.starts_with("blobs/") && !state_->synced_blobs.contains(canonical(folder) / name)) {
      if (!survives(random)) bytes.assign(bytes.size(), '\0');
    }

    const auto history = state_->histories.find(canonical(folder) / name);
    if (history == state_->histories.end()) continue;

    bytes = history->second.synced;
    for (const Change& change : history->second.unsynced) {
      if (survives(random)) change.ApplyTo(bytes);
    }
  }
  return files;
}

}  // namespace efda::test
