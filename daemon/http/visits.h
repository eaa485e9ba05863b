// The one way from HTTP to the daemon's state: short tasks on the engine's thread. However often
// clients ask, those take at most a twentieth of its time.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "daemon/http/observer.h"
#include "daemon/http/ration.h"
#include "daemon/service/accounts.h"

namespace efda::daemon::http {

// Only `post` may be used from another thread than the engine's.
struct Host {
  std::function<void(std::function<void()>)> post;
  const Engine& engine;
  const Accounts& accounts;
  std::function<v1::Status()> status;  // Without the models.
};

// For one thread, which it blocks.
class Visits {
 public:
  Visits(const Host& host, const Observer& observer) : host_(host), observer_(observer) {}

  // Returns task(host, observer), or throws what that throws. It also throws if the engine takes
  // too long. The task may then still run, so it must own what it captures.
  template <typename Task>
  auto Make(Task task) {
    auto result = std::make_shared<std::optional<decltype(task(host_, observer_))>>();
    Run([this, result, task = std::move(task)] { result->emplace(task(host_, observer_)); });
    return std::move(**result);
  }

  // From any thread, once the engine has stopped: makes every visit throw.
  void Cancel() { is_cancelled_ = true; }

 private:
  void Run(std::function<void()> task);

  const Host& host_;
  const Observer& observer_;
  Ration ration_{20, std::chrono::milliseconds(200)};
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace efda::daemon::http
