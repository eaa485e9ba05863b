// What all hosts and transports share, and the threads that run them.
#pragma once

#include <utility>

#include <boost/asio/io_context.hpp>

#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "daemon/core/clock.h"
#include "daemon/core/counters.h"
#include "daemon/core/memory_budget.h"
#include "daemon/core/registry.h"
#include "daemon/storage/storage.h"
#include "efda/v1/posteriors.pb.h"
#include "efda/v1/quality.pb.h"

namespace efda::daemon {

// How the transports hear of what happens. They are set before Start(), and called on any thread.
struct Listeners {
  std::function<void(v1::Posteriors&)> on_posteriors = [](auto&) {};
  std::function<void(const v1::Alarm&)> on_alarm = [](auto&) {};
  std::function<void(const std::string& model)> on_delete = [](auto&) {};
  std::function<void(v1::Status&)> add_to_status = [](auto&) {};

  // If set, models also keep a sample and their scores for the dashboard.
  std::function<void(std::chrono::nanoseconds)> on_batch;
};

class Service {
 public:
  struct Options {
    // With these defaults it keeps its models in memory, and runs only while its owner runs io().
    Path state_dir;
    std::size_t memory_bytes = MemoryBudget::kUnlimited;
    std::size_t threads = 0;

    std::function<void()> on_overrun = [] {};  // Of the memory.

    // For models that are made on first use. Each name is a prefix and a *, so the longest comes
    // last.
    std::map<std::string, Spec> templates;
  };

  // Loads the state. Throws if it cannot.
  explicit Service(Options options);
  ~Service() { Stop(); }

  // Before Start(): creates a model unless it exists, and returns its specification; or the
  // given one, if a promotion has put another model in its place.
  Spec Create(const std::string& name, const Spec& spec);

  void Start();

  // About once a second.
  void Tend();

  // Stores every model, as a checkpoint if it can. Throws if something is not stored.
  void Close();

  // Nothing runs after this, and the work that waited is gone.
  void Stop();

  // The specification that a model of this name gets on first use, if any.
  [[nodiscard]] const Spec* TemplateOf(const std::string& model) const;

  // Throws unless it can take work now, and store what that changes.
  void CheckAvailable(bool stores) const;

  // It then takes no more.
  void TurnAway() { is_stopping_ = true; }

  // That one request or message may grow to, as a batch or as a reply.
  [[nodiscard]] std::size_t most_batch_bytes() const {
    return std::min(limits::kMessageBytes, budget.bytes() / 16);
  }

  [[nodiscard]] bool has_threads() const { return options_.threads > 0; }

  // Without the models.
  [[nodiscard]] v1::Status Status() const;

  [[nodiscard]] boost::asio::io_context& io() { return io_; }

 private:
  struct Context : boost::asio::io_context {
    using io_context::shutdown;
  };

  void ForEachHost(const std::function<void(Host&)>& task);

  const Options options_;
  const MemoryBudget::Steady::time_point started_ = MemoryBudget::Steady::now();
  Context io_;  // Before all that has a timer or a strand.
  std::vector<std::jthread> threads_;
  std::atomic<bool> is_stopping_ = false;
  std::string tended_;  // The last model that Tend() has looked at.

 public:
  Listeners listeners;
  Storage storage;
  Clock clock;
  Counters counters;
  MemoryBudget budget;
  Registry registry{*this};
};

}  // namespace efda::daemon
