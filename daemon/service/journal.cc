#include "daemon/service/journal.h"

#include <spdlog/spdlog.h>

#include "base/error.h"

namespace efda::daemon {
namespace {

constexpr std::chrono::milliseconds kFeedDelay(50);
constexpr std::chrono::milliseconds kPatientDelay(3);
constexpr std::chrono::milliseconds kRetryDelay(500);

}  // namespace

Journal::Journal(Loop& loop, Lanes& lanes, const Path& path, State& state)
    : loop_(loop),
      lanes_(lanes),
      state_(state),
      store_(path, [&state](auto key, auto record) { state.Load(key, record); }),
      for_all_{boost::asio::steady_timer(loop.io())},
      for_patient_{boost::asio::steady_timer(loop.io())},
      retry_(loop.io()) {}

void Journal::Start(Delay& delay, std::chrono::milliseconds length) {
  if (delay.is_over || std::exchange(delay.is_running, true)) return;
  delay.timer.expires_after(length);
  delay.timer.async_wait(loop_.Handler([this, &delay](auto /*error*/) {
    delay.is_running = false;
    delay.is_over = true;
    if (is_ready()) Gather();
  }));
}

void Journal::StoreSoon() {
  if (!state_.ties.bundles().empty()) Start(for_all_, kFeedDelay);
}

void Journal::WhenStored(const std::string& model, Callback callback, bool can_wait) {
  Ties::Bundle& bundle = state_.ties.Add(model);
  bundle.waiting.push_back(std::move(callback));
  if (can_wait) return Start(for_patient_, kPatientDelay);

  bundle.is_urgent = true;
  if (is_ready()) Ask(bundle.models[0]);
}

void Journal::Gather() {
  for (const Ties::Bundle& bundle : state_.ties.bundles()) {
    if (for_all_.is_over || bundle.is_urgent || (for_patient_.is_over && !bundle.waiting.empty())) {
      Ask(bundle.models[0]);
    }
  }
  for_all_.is_over = for_patient_.is_over = false;
}

// A job that is under way takes all that the bundle has by its end.
void Journal::Ask(const std::string& model) {
  if (!lanes_.HasJobs("store/" + model)) Submit(model);
}

void Journal::Submit(const std::string& model) {
  lanes_.Submit("store/" + model,
                {.run = [this, model] { Collect(model) ? WriteSoon() : Submit(model); },
                 .claims = [this, model] { return state_.ties.ModelsWith(model); }});
}

// Moves the model's bundle into the next commit. False if other models were tied to it while it was
// being copied, so that it is not whole yet.
bool Journal::Collect(const std::string& model) {
  const std::vector<std::string> models = state_.ties.ModelsWith(model);
  if (models.empty()) return true;

  Commit changes = state_.CopyChanges(models);
  Ties::Bundle& bundle = state_.ties.Add(model);
  bundle.changes.Append(std::move(changes));
  if (bundle.models.size() > models.size()) return false;

  bundle.changes.Append(state_.TakeCounts(models));
  next_.Append(state_.ties.Take(model));
  return true;
}

// Not at once: the bundles that are in line can share the commit.
void Journal::WriteSoon() {
  if (!lanes_.HasJobs("store")) lanes_.Submit("store", {[this] { Write(); }});
}

void Journal::Write() {
  if (outcome_.valid()) return;
  if (next_.changes.empty()) {
    for (const Callback& callback : std::exchange(next_, {}).waiting) callback();
    return;
  }

  writing_ = std::exchange(next_, {});
  std::promise<std::string> promise;
  outcome_ = promise.get_future();
  boost::asio::post(writer_, [this, promise = std::move(promise)]() mutable {
    promise.set_value(WriteNow());
    loop_.Post([this] { Finish(); });
  });
}

// On the writer's thread.
std::string Journal::WriteNow() {
  try {
    store_.Commit(writing_.changes.Encode());
    writing_.changes = {};
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

void Journal::Finish() {
  const std::string before = std::exchange(error_, outcome_.get());
  if (error_.empty() && !before.empty()) spdlog::info("storage works again");
  if (!error_.empty() && before.empty()) {
    spdlog::error("cannot store, so nothing is acknowledged; scoring goes on: {}", error_);
  }

  if (error_.empty()) {
    for (const Callback& callback : std::exchange(writing_.waiting, {})) callback();
    Gather();
    WriteSoon();
    return StoreSoon();
  }

  // The same is tried again, and until that works no more bundles are asked for.
  writing_.Append(std::move(next_));
  next_ = std::exchange(writing_, {});
  retry_.expires_after(kRetryDelay);
  retry_.async_wait(loop_.Handler([this](auto error) {
    if (!error) Write();
  }));
}

void Journal::Flush() {
  if (outcome_.valid()) Finish();
  while (!state_.ties.bundles().empty())
    Collect(std::string(state_.ties.bundles().front().models[0]));
  Write();
  if (outcome_.valid()) Finish();
}

void Journal::Close() {
  // The batches first: they may fit on a disk that has no room for checkpoints.
  Flush();
  if (!error_.empty()) {
    throw Error(Cause::kUnavailable, "the latest events are not stored: {}", error_);
  }

  state_.CheckpointAll();
  Flush();
}

}  // namespace efda::daemon
