#include "daemon/daemon.h"

#include <fcntl.h>

#include <csignal>

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "daemon/transport/zmq/connections.h"
#include "net/state_dir.h"
#include "numeric/kernels.h"

namespace efda::daemon {
namespace {

// On stopping: for the feed's queues, and in all for the rows that have been read.
constexpr auto kReadingTime = std::chrono::seconds(1);
constexpr auto kFinishingTime = std::chrono::seconds(5);

File LockStateDir(const Path& state_dir) {
  create_directories(state_dir);
  File lock(state_dir / "lock", O_RDWR | O_CREAT);
  if (!lock.TryLock()) {
    throw Error(Cause::kAlreadyExists, "the state directory {} is in use by another daemon",
                Printable(state_dir.string()));
  }
  return lock;
}

net::Endpoint Chosen(const std::optional<net::Endpoint>& given, const Config& config,
                     std::string_view socket) {
  return given ? *given : net::DefaultEndpoint(config.state_dir, socket);
}

// The policy may have been changed since the model was created.
Spec WithoutPolicy(Spec spec) {
  std::erase_if(spec.settings, [](const auto& entry) { return Policy::HasKey(entry.first); });
  return spec;
}

}  // namespace

Daemon::Daemon(const Config& config)
    : lock_(LockStateDir(config.state_dir)),
      signals_(main_, SIGTERM, SIGINT),
      service_({.state_dir = config.state_dir,
                .memory_bytes = config.memory_bytes.value(),
                .threads = config.threads.value(),
                .on_overrun = connections::DropStalled,
                .templates = config.templates}),
      authenticator_(service_.io(), context_, config.security),
      posteriors_(service_.io(), context_, authenticator_,
                  Chosen(config.posteriors, config, "posteriors")),
      feed_socket_(service_.io(), context_, authenticator_, Chosen(config.feed, config, "feed"),
                   config.feed_format, feed_),
      control_(service_.io(), context_, authenticator_, Chosen(config.control, config, "control"),
               commands_) {
  connections::SetBudget(service_.budget.bytes());
  Listeners& listeners = service_.listeners;
  listeners.on_posteriors = [this](v1::Posteriors& scored) { posteriors_.Publish(scored); };
  listeners.on_alarm = [this](const v1::Alarm& alarm) { posteriors_.Publish(alarm); };
  listeners.on_delete = [this](const std::string& model) { posteriors_.Forget(model); };
  listeners.add_to_status = [this](v1::Status& status) { AddToStatus(status); };

  for (const Upstream& upstream : config.upstreams) {
    upstreams_.emplace_back(service_.io(), context_, authenticator_, upstream, feed_);
  }
  if (config.http.address) site_.emplace(config.http, service_);
  if (config.kafka) {
    kafka_.emplace(service_, *config.kafka, config.models.at(config.kafka->model),
                   [this] { main_.stop(); });
  }
  CreateConfiguredModels(config);
  net::NoteControl(config.state_dir, control_.endpoint());

  spdlog::info("efdad {} with {} kernels, {} threads and {} MiB; models in {}: {}", EFDA_VERSION,
               kernels::InstructionSet(), *config.threads, *config.memory_bytes / limits::kMebibyte,
               Printable(config.state_dir.string()), service_.registry.Totals().models());
  spdlog::info("feed {}", Printable(feed_socket_.endpoint().text()));
  spdlog::info("posteriors {}", Printable(posteriors_.endpoint().text()));
  spdlog::info("control {}", Printable(control_.endpoint().text()));
  if (site_) spdlog::info("dashboard {}", site_->url());
}

Daemon::~Daemon() { service_.Stop(); }

void Daemon::CreateConfiguredModels(const Config& config) {
  for (const auto& [name, spec] : config.models) {
    if (config.kafka && config.kafka->model == name) continue;

    const Spec stored = service_.Create(name, spec);
    if (WithoutPolicy(stored) == WithoutPolicy(spec)) continue;
    throw Error(Cause::kAlreadyExists,
                "the stored model {} was created with another specification than the "
                "configuration gives it; use a new name, or delete the model first",
                name);
  }
}

void Daemon::AddToStatus(v1::Status& status) {
  status.set_feed(feed_socket_.endpoint().text());
  status.set_posteriors(posteriors_.endpoint().text());
  status.set_control(control_.endpoint().text());
  status.mutable_counters()->set_dropped_replies(control_.dropped_replies());
  status.mutable_counters()->set_denied_connections(authenticator_.denied());
  status.mutable_counters()->set_dropped_connections(connections::Dropped());
  if (kafka_) *status.mutable_kafka() = kafka_->Status();

  if (const std::string fault = feed_socket_.Fault(); !fault.empty()) {
    status.set_source_error("the feed: " + fault);
  }

  double age = feed_socket_.age_seconds();
  for (const FeedSocket& upstream : upstreams_) {
    if (const std::string fault = upstream.Fault(); !fault.empty()) {
      status.set_source_error(
          fmt::format("the upstream {}: {}", Printable(upstream.endpoint().text()), fault));
    }
    v1::Status::Upstream& entry = *status.add_upstreams();
    entry.set_endpoint(upstream.endpoint().text());
    entry.set_connected(upstream.connected());
    if (const double own = upstream.age_seconds(); std::isfinite(own)) entry.set_age_seconds(own);
    age = std::min(age, upstream.age_seconds());
  }
  if (std::isfinite(age)) status.set_feed_age_seconds(age);
}

void Daemon::EverySecond() {
  service_.Tend();
  commands_.Tend();
  posteriors_.SpreadHeartbeats();
  control_.ForgetIdleClients();
  for (FeedSocket& upstream : upstreams_) upstream.Tend();
  if (site_) site_->EverySecond();
}

// A sender that is held back is read again as its model catches up.
void Daemon::DrainFeeds() {
  using std::chrono::steady_clock;
  const steady_clock::time_point start = steady_clock::now();
  const auto wait_for_feed = [&](steady_clock::duration longest) {
    do {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    } while (!feed_.is_idle() && steady_clock::now() < start + longest);
  };

  wait_for_feed(kReadingTime);
  feed_socket_.Close();
  for (FeedSocket& upstream : upstreams_) upstream.Close();
  wait_for_feed(kFinishingTime);
  if (const std::size_t rows = feed_.Close(); rows > 0) {
    spdlog::warn("rows of the feed that there was no time for: {}", rows);
  }
}

void Daemon::Run() {
  signals_.async_wait([this](auto /*error*/, int /*signal*/) { main_.stop(); });
  service_.Start();
  while (!main_.stopped()) {
    EverySecond();
    main_.run_for(std::chrono::seconds(1));
  }

  spdlog::info("stopping");
  if (site_) site_->Stop();
  service_.budget.Open();
  commands_.Close();
  DrainFeeds();
  service_.Close();
  posteriors_.SendHeartbeats();
  service_.Stop();
  if (kafka_) kafka_->Close();
  spdlog::info("stopped; the state is stored");
}

}  // namespace efda::daemon
