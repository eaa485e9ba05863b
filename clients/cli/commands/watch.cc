// efda watch.
#include <map>
#include <thread>

#include "cli/commands/command_line.h"
#include "cli/commands/interrupt.h"
#include "cli/output/console.h"
#include "cli/output/live_view.h"
#include "client/control.h"

namespace efda::cli {
namespace {

struct WatchArguments : Arguments {
  double interval_seconds = 1;
  std::optional<std::uint64_t> count;
};

using namespace std::chrono_literals;
using client::Clock;

constexpr std::size_t kWatchedModels = 6;
constexpr std::uint32_t kShownRefusals = 3;

// Looking through all models may take one part in so many of the time.
constexpr int kSurveyShare = 20;

std::vector<std::string> ThoseThatLearnedMost(client::Control& control) {
  std::multimap<std::uint64_t, std::string, std::greater<>> leaders;
  control.ForEachModel("", [&leaders](const v1::ModelSummary& model) {
    leaders.emplace(model.learned(), model.name());
    if (leaders.size() > kWatchedModels) leaders.erase(std::prev(leaders.end()));
  });

  std::vector<std::string> names;
  names.reserve(leaders.size());
  for (const auto& [learned, name] : leaders) names.push_back(name);
  return names;
}

// Its status lists these models alone.
Snapshot TakeSnapshot(client::Control& control, const std::vector<std::string>& models) {
  Snapshot snapshot{.status = control.Status({.limit = 0}),
                    .refusals = control.Refusals(kShownRefusals)};
  for (const std::string& model : models) {
    std::optional<v1::ModelSummary> summary = control.Find(model);
    if (!summary) continue;

    *snapshot.status.add_models() = std::move(*summary);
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
      view_.Add(TakeSnapshot(control_, ModelsToShow()));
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

  std::vector<std::string> ModelsToShow() {
    if (!arguments_.model.empty()) return {arguments_.model};

    if (const Clock::time_point start = Clock::now(); start >= next_survey_) {
      leaders_ = ThoseThatLearnedMost(control_);
      next_survey_ = start + kSurveyShare * (Clock::now() - start);
    }
    return leaders_;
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
  std::vector<std::string> leaders_;
  Clock::time_point next_survey_;
  std::optional<Clock::time_point> silent_since_;
};

void Pause(std::chrono::duration<double> interval) {
  const auto end = Clock::now() + interval;
  while (interrupted == 0 && Clock::now() < end) std::this_thread::sleep_for(10ms);
}

int Watch(const WatchArguments& arguments) {
  Watcher watcher(arguments);
  CatchInterrupts();
  for (std::uint64_t left = arguments.count.value_or(UINT64_MAX); left > 0 && interrupted == 0;) {
    if (watcher.Refresh()) --left;
    if (left > 0) Pause(std::chrono::duration<double>(arguments.interval_seconds));
  }
  return 0;
}

}  // namespace

void AddWatchCommand(CommandLine& line) {
  auto& given = line.Add("watch", Watch, "Show rates, quality, alarms and refusals, live",
                         "--model cards\n--json --interval 10");
  line.Model("The one model to show [those that have learned most]")
      .Option("--interval", "SECONDS", &given.interval_seconds, "The time between views [1]")
      .Within(0.01, 1e6)
      .Count(&given.count, "Stop after this many views; otherwise Ctrl-C stops it");
}

}  // namespace efda::cli
