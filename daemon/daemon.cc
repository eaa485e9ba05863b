#include "daemon/daemon.h"

#include <fcntl.h>

#include <csignal>

#include <spdlog/spdlog.h>
#include <boost/asio/post.hpp>

#include "base/text.h"
#include "net/state_dir.h"
#include "numeric/kernels.h"

namespace efda::daemon {
namespace {

constexpr auto kDrainTime = std::chrono::seconds(1);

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

double SecondsSince(Clock::time_point then) {
  return std::chrono::duration<double>(Clock::now() - then).count();
}

}  // namespace

Daemon::Daemon(const Config& config)
    : lock_(LockStateDir(config.state_dir)),
      signals_(io_, SIGTERM, SIGINT),
      timer_(io_),
      journal_(io_, config.state_dir / "state.db", state_),
      gate_(io_, context_, config.security),
      posteriors_(io_, context_, gate_, Chosen(config.posteriors, config, "posteriors")),
      intake_(
          state_, accounts_, [this](v1::Posteriors& scored) { posteriors_.Publish(scored); },
          [this](const v1::Alarm& alarm) { posteriors_.Publish(alarm); }),
      feed_(state_.publishers, accounts_, intake_, journal_),
      commands_(state_, accounts_, intake_, journal_,
                {.add_to_status = [this](v1::Status& status) { AddToStatus(status); },
                 .on_delete = [this](const std::string& model) { posteriors_.Forget(model); }}),
      feed_socket_(io_, context_, gate_, Chosen(config.feed, config, "feed"), feed_),
      control_(io_, context_, gate_, Chosen(config.control, config, "control"), commands_),
      kafka_(io_, config, state_, accounts_,
             [this](const v1::Alarm& alarm) { posteriors_.Publish(alarm); }) {
  for (const Upstream& upstream : config.upstreams) {
    upstreams_.emplace_back(io_, context_, gate_, upstream, feed_);
  }
  if (config.http.address) ServeHttp(config.http);
  CreateConfiguredModels(config);
  net::NoteControl(config.state_dir, control_.endpoint());

  spdlog::info("efdad {} with {} kernels; {} models in {}", EFDA_VERSION, kernels::InstructionSet(),
               state_.engine().models().size(), Printable(config.state_dir.string()));
  spdlog::info("feed {}", Printable(feed_socket_.endpoint().text()));
  spdlog::info("posteriors {}", Printable(posteriors_.endpoint().text()));
  spdlog::info("control {}", Printable(control_.endpoint().text()));
  if (site_) spdlog::info("dashboard {}", site_->url());
}

void Daemon::ServeHttp(const Http& config) {
  site_.emplace(config,
                http::Host{.post = [this](auto task) { boost::asio::post(io_, std::move(task)); },
                           .engine = state_.engine(),
                           .accounts = accounts_,
                           .status = [this] { return StatusWithoutModels(); }});
  intake_.on_batch = std::bind_front(&http::Observer::NoteBatch, &site_->observer());
}

void Daemon::CreateConfiguredModels(const Config& config) {
  for (const auto& [name, spec] : config.models) {
    if (!state_.engine().models().contains(name)) {
      state_.Create(name, spec);
    } else if (WithoutPolicy(state_.engine().Get(name).spec()) != WithoutPolicy(spec)) {
      throw Error(Cause::kAlreadyExists,
                  "the stored model {} was created with another specification than the "
                  "configuration gives it; use a new name, or delete the model first",
                  name);
    }
  }
  journal_.StoreSoon();
}

void Daemon::AddToStatus(v1::Status& status) const {
  status.set_uptime_seconds(SecondsSince(started_));
  status.set_kernels(kernels::InstructionSet());
  status.set_feed(feed_socket_.endpoint().text());
  status.set_posteriors(posteriors_.endpoint().text());
  status.set_control(control_.endpoint().text());
  status.mutable_counters()->set_dropped_replies(control_.dropped_replies());
  status.mutable_counters()->set_denied_connections(gate_.denied());
  kafka_.AddToStatus(status);

  std::optional<Clock::time_point> latest = feed_socket_.last_message();
  for (const FeedSocket& upstream : upstreams_) {
    v1::Status::Upstream& entry = *status.add_upstreams();
    entry.set_endpoint(upstream.endpoint().text());
    entry.set_connected(upstream.connected());
    if (const auto last = upstream.last_message()) entry.set_age_seconds(SecondsSince(*last));
    latest = std::max(latest, upstream.last_message());
  }
  if (latest) status.set_feed_age_seconds(SecondsSince(*latest));
}

v1::Status Daemon::StatusWithoutModels() const {
  v1::Status status;
  status.set_version(EFDA_VERSION);
  status.set_storage_error(journal_.error());
  *status.mutable_counters() = accounts_.counters();
  AddToStatus(status);
  return status;
}

void Daemon::EverySecond() {
  posteriors_.SendHeartbeats();
  control_.ForgetIdleClients();
  state_.Expire(Now());
  journal_.StoreSoon();
  for (FeedSocket& upstream : upstreams_) upstream.Tend();
  if (site_) site_->observer().EverySecond(StatusWithoutModels());

  timer_.expires_after(std::chrono::seconds(1));
  timer_.async_wait([this](auto error) {
    if (!error) EverySecond();
  });
}

void Daemon::DrainFeeds() {
  const Clock::time_point end = Clock::now() + kDrainTime;
  for (bool has_more = true; has_more && Clock::now() < end;) {
    has_more = feed_socket_.Step();
    for (FeedSocket& upstream : upstreams_) has_more |= upstream.Step();
  }
}

void Daemon::Run() {
  signals_.async_wait([this](auto /*error*/, int /*signal*/) { io_.stop(); });
  EverySecond();
  io_.run();

  spdlog::info("stopping");
  DrainFeeds();
  posteriors_.SendHeartbeats();
  journal_.Close();
  kafka_.Close();
  spdlog::info("stopped; the state is stored");
}

}  // namespace efda::daemon
