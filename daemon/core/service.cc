#include "daemon/core/service.h"

#include <boost/asio/executor_work_guard.hpp>

#include <latch>

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "daemon/core/host.h"
#include "engine/engine.h"
#include "numeric/kernels.h"

namespace efda::daemon {
namespace {

// A long job keeps its thread, so there are some to spare for the sockets and the short jobs.
constexpr std::size_t kSpareThreads = 10;

// Of hosts whose checkpoints are in memory together; and of models that are looked at each second.
constexpr std::size_t kClosedAtOnce = 64;
constexpr std::size_t kTendedAtOnce = 2048;

}  // namespace

Service::Service(Options options)
    : options_(std::move(options)),
      storage(options_.state_dir),
      clock(storage.clock(), Clock::Reading::Now()),
      budget(options_.memory_bytes, options_.on_overrun) {
  std::vector<std::unique_ptr<HostedModel>> models;
  for (StoredModel& stored : storage.TakeModels()) {
    models.push_back(std::make_unique<HostedModel>(*this, std::move(stored)));
  }
  registry.Insert(models, /*replaces=*/false, [](const auto&) {});
}

Spec Service::Create(const std::string& name, const Spec& spec) {
  std::optional<Spec> found;
  const bool exists = registry.Find(name) != nullptr;
  const std::shared_ptr<Host> host = registry.HostOf(name);
  host->RunNow([&](Host& own) {
    HostedModel& model = exists ? own.Get(name) : own.Add(name, Model(spec));
    found = model.is_swapped() ? spec : model.Read().spec();
    own.Flush();
  });
  return *found;
}

// A job throws only if the daemon is at fault, or out of memory. Its state may then be half
// changed, and what was acknowledged is on disk.
void Service::Start() {
  for (std::size_t i = 0; i < options_.threads + kSpareThreads; ++i) {
    threads_.emplace_back([this] {
      try {
        const auto work = boost::asio::make_work_guard(io());
        io_.run();
      } catch (const std::exception& error) {
        spdlog::error("{}", Printable(error.what()));
        std::_Exit(1);
      }
    });
  }
}

void Service::Tend() {
  if (const auto stored = clock.Follow(Clock::Reading::Now())) storage.StoreClock(*stored);
  counters.LogEvictions(/*is_last=*/false);

  // A model that is not in memory is loaded for this only when it is well overdue.
  constexpr double kUnloadedSlack = 600;
  const double now = Seconds(clock.Now());
  const std::vector<SharedView> models = registry.List("", tended_, kTendedAtOnce);
  tended_ = models.size() < kTendedAtOnce ? "" : models.back()->summary().name();
  for (const SharedView& model : models) {
    const bool may_wait = model->summary().unloaded() && registry.Totals().models() > kTendedAtOnce;
    const bool is_due = model->expiry_unix_seconds() + (may_wait ? kUnloadedSlack : 0) <= now;
    if (!is_due && !model->has_erasures()) continue;
    registry.HostOf(model->summary().name())->ExpireSoon();
  }
}

void Service::ForEachHost(const std::function<void(Host&)>& task) {
  const std::vector<std::shared_ptr<Host>> hosts = registry.Hosts();
  for (std::span rest = hosts; !rest.empty();) {
    const std::size_t count = std::min(rest.size(), kClosedAtOnce);
    const auto done = std::make_shared<std::latch>(count);
    for (const std::shared_ptr<Host>& host : rest.first(count)) {
      host->Post([&task, done](Host& own) {
        task(own);
        done->count_down();
      });
    }
    done->wait();
    rest = rest.subspan(count);
    storage.committer().Sync();
  }
  storage.committer().Sync();
}

// The logs first: they may fit on a disk that has no room for checkpoints.
void Service::Close() {
  counters.LogEvictions(/*is_last=*/true);
  try {
    ForEachHost([](Host& host) { host.Flush(); });
  } catch (const Error&) {
    throw Error(Cause::kUnavailable, "the latest events are not stored: {}",
                storage.committer().error());
  }

  try {
    // A checkpoint erases only so much.
    const auto has_erasures = [](const SharedView& model) {
      return model->has_erasures() && !model->summary().unloaded();
    };
    do {
      ForEachHost([](Host& host) { host.Flush(/*checkpoints=*/true); });
    } while (std::ranges::any_of(registry.List("", "", SIZE_MAX), has_erasures));
  } catch (const Error& error) {
    spdlog::warn("the next start will take longer: {}", error.what());
  }
}

void Service::Stop() {
  io_.stop();
  threads_.clear();
  budget.Stop();
  storage.committer().Stop();
  io_.shutdown();
}

const Spec* Service::TemplateOf(const std::string& model) const {
  static const Spec kDefault;
  const Spec* found = model == kDefaultModel ? &kDefault : nullptr;
  for (const auto& [pattern, spec] : options_.templates) {
    if (model.starts_with(std::string_view(pattern).substr(0, pattern.size() - 1))) found = &spec;
  }
  return found;
}

void Service::CheckAvailable(bool stores) const {
  if (is_stopping_) throw Error(Cause::kUnavailable, "the daemon is stopping");
  if (!stores) return;
  if (const std::string error = storage.committer().error(); !error.empty()) {
    throw Error(Cause::kUnavailable, "the daemon cannot store: {}", error);
  }
}

v1::Status Service::Status() const {
  v1::Status status;
  status.set_version(EFDA_VERSION);
  status.set_storage_error(storage.committer().error());
  *status.mutable_counters() = counters.counters();
  status.set_uptime_seconds(Seconds(MemoryBudget::Steady::now() - started_));
  status.set_kernels(kernels::InstructionSet());

  v1::Status::Resources& resources = *status.mutable_resources() = registry.Totals();
  resources.set_memory_budget_bytes(budget.bytes());
  resources.set_resident_bytes(MemoryBudget::ResidentBytes());
  resources.set_threads(static_cast<std::uint32_t>(options_.threads));
  listeners.add_to_status(status);
  return status;
}

}  // namespace efda::daemon
