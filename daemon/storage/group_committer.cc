#include "daemon/storage/group_committer.h"

#include <utility>

#include <spdlog/spdlog.h>

#include "base/error.h"

namespace efda::daemon {
namespace {

constexpr std::chrono::milliseconds kRetryDelay(500);

}  // namespace

GroupCommitter::Ticket GroupCommitter::Submit(WriteBatch batch,
                                              absl::FunctionRef<void(WriteBatch&)> complete) {
  std::unique_lock lock(mutex_);
  complete(batch);
  const Ticket ticket = ++submitted_;
  if (store_ != nullptr) {
    next_.Append(std::move(batch));
    changed_.notify_all();
    return ticket;
  }

  attempted_ = stored_ = ticket;
  lock.unlock();
  for (const auto& callback : batch.on_stored) callback();
  return ticket;
}

bool GroupCommitter::IsStored(Ticket ticket) const {
  const std::scoped_lock lock(mutex_);
  return ticket <= stored_;
}

std::string GroupCommitter::error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

void GroupCommitter::Sync() {
  const Ticket ticket = Submit({});
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return attempted_ >= ticket; });
  if (stored_ < ticket) throw Error(Cause::kUnavailable, "the daemon cannot store: {}", error_);
}

// Returns why it failed, if it did.
std::string GroupCommitter::Write(WriteBatch& batch) try {
  for (WriteBatch::NewFile& added : batch.new_files) added.Write();
  if (!batch.new_files.empty()) blobs_.Sync();

  // A commit that fails may be on disk all the same.
  for (const WriteBatch::NewFile& added : batch.new_files) added.file->SetKept(true);
  if (!batch.changes.empty()) store_->Commit(batch.changes);
  for (const auto& file : batch.obsolete_files) file->SetKept(false);
  if (batch.erases) store_->EmptyLog();
  return {};
} catch (const std::exception& error) {
  return error.what();
}

void GroupCommitter::Run(const std::stop_token& stop) {
  WriteBatch writing;
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return submitted_ > stored_; }) &&
         !stop.stop_requested()) {
    writing.Append(std::exchange(next_, {}));
    const Ticket ticket = submitted_;
    lock.unlock();
    const std::string error = Write(writing);

    lock.lock();
    if (error.empty() && !error_.empty()) spdlog::info("storage works again");
    if (!error.empty() && error_.empty()) {
      spdlog::error("cannot store, so nothing is acknowledged; scoring goes on: {}", error);
    }
    error_ = error;
    if (error.empty()) {
      stored_ = ticket;
      lock.unlock();
      for (const auto& callback : writing.on_stored) callback();
      writing = {};
      lock.lock();
    }

    attempted_ = ticket;
    changed_.notify_all();
    if (!error.empty()) changed_.wait_for(lock, stop, kRetryDelay, [] { return false; });
  }
}

}  // namespace efda::daemon
