// efda watch.
#include <thread>

#include "cli/commands/arguments.h"
#include "cli/commands/interrupt.h"
#include "cli/output/console.h"
#include "cli/output/live_view.h"
#include "client/control.h"

namespace efda::cli {
namespace {

using namespace std::chrono_literals;
using client::Clock;

constexpr std::size_t kShownModels = 6;
constexpr std::uint32_t kShownRefusals = 3;

// The one that was asked for, or those that have learned most.
std::vector<std::string> ModelsToShow(const v1::Status& status, const std::string& wanted) {
  std::vector<const v1::ModelSummary*> models;
  for (const v1::ModelSummary& model : status.models()) {
    if (wanted.empty() || model.name() == wanted) models.push_back(&model);
  }
  std::ranges::stable_sort(models, std::greater(), &v1::ModelSummary::learned);

  std::vector<std::string> names(std::min(models.size(), kShownModels));
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = models[i]->name();
  return names;
}

Snapshot TakeSnapshot(client::Control& control, const std::string& wanted) {
  Snapshot snapshot{.status = control.Status(), .refusals = control.Refusals(kShownRefusals)};
  for (const std::string& model : ModelsToShow(snapshot.status, wanted)) {
    try {
      snapshot.qualities.push_back(control.Quality(model).models().at(0));
    } catch (const Error& error) {
      if (error.cause() != Cause::kNotFound) throw;  // Otherwise it has just been deleted.
    }
  }
  return snapshot;
}

class Watcher {
 public:
  explicit Watcher(const Arguments& arguments)
      : arguments_(arguments),
        redraws_(IsTerminal(stdout) && !arguments.json),
        patience_(arguments.Target().timeout),
        control_(Impatient(arguments.Target())) {
    control_.Summary(arguments.model);  // Throws if there is no such model.
  }

  // False while the daemon is away. Throws once that has lasted for the timeout.
  bool Refresh() {
    try {
      view_.Add(TakeSnapshot(control_, arguments_.model));
    } catch (const Error& error) {
      if (error.cause() != Cause::kUnavailable) throw;
      NoteSilence();
      return false;
    }

    silent_since_.reset();
    if (arguments_.json) {
      PrintJson(view_.AsJson());
    } else {
      Write(stdout, redraws_ ? Screenful(view_.AsText()) : view_.AsText() + "\n");
    }
    return true;
  }

 private:
  static constexpr client::Duration kNoticedSilence = 1s;

  // So that old figures never stand for long as if they were new.
  static client::Target Impatient(client::Target target) {
    target.timeout = std::min(target.timeout, kNoticedSilence);
    return target;
  }

  void NoteSilence() {
    view_.Interrupt();
    if (!silent_since_) {
      silent_since_ = Clock::now() - kNoticedSilence;
      if (redraws_) Write(stdout, Screenful(""));
      Say("the daemon does not answer; waiting for it");
    }
    if (Clock::now() - *silent_since_ >= patience_) {
      throw Error(Cause::kUnavailable, "the daemon has not answered for {} s",
                  arguments_.timeout_seconds);
    }
  }

  const Arguments& arguments_;
  bool redraws_;
  client::Duration patience_;
  client::Control control_;
  LiveView view_;
  std::optional<Clock::time_point> silent_since_;
};

void Pause(std::chrono::duration<double> interval) {
  const auto end = Clock::now() + interval;
  while (interrupted == 0 && Clock::now() < end) std::this_thread::sleep_for(10ms);
}

}  // namespace

int Watch(const Arguments& arguments) {
  Watcher watcher(arguments);
  CatchInterrupts();
  for (std::uint64_t left = arguments.count.value_or(UINT64_MAX); left > 0 && interrupted == 0;) {
    if (watcher.Refresh()) --left;
    if (left > 0) Pause(std::chrono::duration<double>(arguments.interval_seconds));
  }
  return 0;
}

}  // namespace efda::cli
