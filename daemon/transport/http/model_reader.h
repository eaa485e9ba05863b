// Reads models for the dashboard, in short jobs on their hosts. However often clients ask, those
// take at most a twentieth of the time.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "daemon/core/host.h"
#include "daemon/transport/http/rate_limiter.h"

namespace efda::daemon::http {

// For one thread, which it blocks.
class ModelReader {
 public:
  explicit ModelReader(Service& service) : service_(service) {}

  // Returns task(model, hosted), where `hosted` is null for a model that would be made on first
  // use; or throws what that throws. It also throws if the host takes too long. The task may then
  // still run, so it must own what it captures.
  template <typename Task>
  auto Read(const std::string& name, Task task) {
    auto result = std::make_shared<
        std::optional<std::invoke_result_t<Task, const Model&, const HostedModel*>>>();
    Run(name, [name, result, task = std::move(task)](Host& host) {
      const HostedModel* hosted = host.Find(name);
      host.Read(name, [&](const Model& model) { result->emplace(task(model, hosted)); });
    });
    return std::move(**result);
  }

  // From any thread: makes every read throw.
  void Cancel() { is_cancelled_ = true; }

 private:
  void Run(const std::string& name, Host::Job job);

  Service& service_;
  RateLimiter limiter_{20, std::chrono::milliseconds(200)};
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace efda::daemon::http
