// The one way from HTTP to the daemon's state: short tasks on its loop. However often
// clients ask, those take at most a twentieth of its time.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "daemon/http/observer.h"
#include "daemon/http/ration.h"
#include "daemon/service/accounts.h"
#include "daemon/service/state.h"

namespace efda::daemon::http {

// Only `post` may be used off the loop. Its task may read the model that it names, if any, and
// others that `lanes` do not hold.
struct Host {
  std::function<void(const std::string& model, std::function<void()> task)> post;
  const Lanes& lanes;
  const State& state;
  const Accounts& accounts;
  std::function<v1::Status()> status;  // Without the models.
};

// For one thread, which it blocks.
class Visits {
 public:
  Visits(const Host& host, const Observer& observer) : host_(host), observer_(observer) {}

  // Returns task(host, observer), or throws what that throws. It also throws if the loop takes
  // too long. The task may then still run, so it must own what it captures.
  template <typename Task>
  auto Make(const std::string& model, Task task) {
    auto result = std::make_shared<std::optional<decltype(task(host_, observer_))>>();
    Run(model, [this, result, task = std::move(task)] { result->emplace(task(host_, observer_)); });
    return std::move(**result);
  }

  // From any thread, once the loop has stopped: makes every visit throw.
  void Cancel() { is_cancelled_ = true; }

 private:
  void Run(const std::string& model, std::function<void()> task);

  const Host& host_;
  const Observer& observer_;
  Ration ration_{20, std::chrono::milliseconds(200)};
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace efda::daemon::http
