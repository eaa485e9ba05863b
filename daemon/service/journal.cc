#include "daemon/service/journal.h"

#include <spdlog/spdlog.h>
#include <boost/asio/post.hpp>

#include "base/error.h"

namespace efda::daemon {
namespace {

constexpr std::chrono::milliseconds kFeedDelay(50);
constexpr std::chrono::milliseconds kRetryDelay(500);

}  // namespace

Journal::Journal(boost::asio::io_context& io, const Path& path, State& state)
    : io_(io),
      state_(state),
      store_(path, [&state](auto key, auto record) { state.Load(key, record); }),
      timer_(io) {}

void Journal::StartAfter(std::chrono::milliseconds delay) {
  timer_is_set_ = true;
  timer_.expires_after(delay);
  timer_.async_wait([this](auto error) {
    if (error) return;
    timer_is_set_ = false;
    Start();
  });
}

void Journal::StoreSoon() {
  if (!timer_is_set_ && error_.empty() && state_.has_changes()) StartAfter(kFeedDelay);
}

void Journal::WhenStored(Callback callback) {
  if (!state_.has_changes()) {
    return writing_.valid() ? waiting_for_this_.push_back(std::move(callback)) : callback();
  }

  // Not at once: the requests that are queued behind this one can share its commit.
  if (waiting_for_next_.empty() && error_.empty()) StartAfter({});
  waiting_for_next_.push_back(std::move(callback));
}

void Journal::Start() {
  is_overdue_ = writing_.valid();
  if (is_overdue_ || !state_.has_changes()) return;

  waiting_for_this_ = std::exchange(waiting_for_next_, {});
  std::promise<Result> promise;
  writing_ = promise.get_future();
  boost::asio::post(writer_,
                    [this, commit = state_.TakeChanges(), promise = std::move(promise)]() mutable {
                      promise.set_value(Write(commit));
                      boost::asio::post(io_, [this] { Finish(); });
                    });
}

// On the writer's thread.
Journal::Result Journal::Write(Commit& commit) {
  commit.Encode();
  try {
    store_.Commit(commit.changes);
    return {};
  } catch (const Error& error) {
    Result result{error.what()};
    for (store::Change& change : commit.changes) result.keys.push_back(std::move(change.key));
    return result;
  }
}

void Journal::Finish() {
  const Result result = writing_.get();
  if (result.error.empty() && !error_.empty()) spdlog::info("storage works again");
  if (!result.error.empty() && error_.empty()) {
    spdlog::error("cannot store, so nothing is acknowledged; scoring goes on: {}", result.error);
  }
  error_ = result.error;

  const std::vector<Callback> callbacks = std::exchange(waiting_for_this_, {});
  if (!error_.empty()) {
    for (const std::string& key : result.keys) state_.StoreAgain(key);
    waiting_for_next_.insert(waiting_for_next_.begin(), callbacks.begin(), callbacks.end());
    return StartAfter(kRetryDelay);
  }

  if (is_overdue_ || !waiting_for_next_.empty()) Start();
  StoreSoon();
  for (const Callback& callback : callbacks) callback();
}

void Journal::Close() {
  while (writing_.valid()) Finish();

  // The batches first: they may fit on a disk that has no room for checkpoints.
  Start();
  if (writing_.valid()) Finish();
  if (!error_.empty())
    throw Error(Cause::kUnavailable, "the latest events are not stored: {}", error_);

  state_.CheckpointAll();
  Start();
  if (writing_.valid()) Finish();
}

}  // namespace efda::daemon
