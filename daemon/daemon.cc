#include "daemon/daemon.h"

#include <fcntl.h>

#include <csignal>

#include <spdlog/spdlog.h>

#include "base/text.h"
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

double SecondsSince(Clock::time_point then) {
  return std::chrono::duration<double>(Clock::now() - then).count();
}

}  // namespace

Daemon::Daemon(const Config& config)
    : lock_(LockStateDir(config.state_dir)),
      signals_(loop_.io(), SIGTERM, SIGINT),
      timer_(loop_.io()),
      journal_(loop_, lanes_, config.state_dir / "state.db", state_),
      gate_(loop_, context_, config.security),
      posteriors_(loop_, context_, gate_, Chosen(config.posteriors, config, "posteriors")),
      intake_(
          loop_, state_, accounts_, [this](v1::Posteriors& scored) { posteriors_.Publish(scored); },
          [this](const v1::Alarm& alarm) { posteriors_.Publish(alarm); }),
      feed_(lanes_, state_, accounts_, intake_, journal_),
      commands_(lanes_,
                {.loop = loop_,
                 .state = state_,
                 .accounts = accounts_,
                 .intake = intake_,
                 .journal = journal_,
                 .add_to_status = [this](v1::Status& status) { AddToStatus(status); },
                 .on_delete = [this](const std::string& model) { posteriors_.Forget(model); }}),
      feed_socket_(loop_, context_, gate_, Chosen(config.feed, config, "feed"), feed_),
      control_(loop_, context_, gate_, Chosen(config.control, config, "control"), commands_),
      kafka_(loop_, lanes_, config, state_, accounts_,
             [this](const v1::Alarm& alarm) { posteriors_.Publish(alarm); }) {
  for (const Upstream& upstream : config.upstreams) {
    upstreams_.emplace_back(loop_, context_, gate_, upstream, feed_);
  }
  if (config.http.address) ServeHttp(config.http);
  CreateConfiguredModels(config);
  net::NoteControl(config.state_dir, control_.endpoint());

  spdlog::info("efdad {} with {} kernels; models in {}: {}", EFDA_VERSION,
               kernels::InstructionSet(), Printable(config.state_dir.string()),
               state_.engine().models().size());
  spdlog::info("feed {}", Printable(feed_socket_.endpoint().text()));
  spdlog::info("posteriors {}", Printable(posteriors_.endpoint().text()));
  spdlog::info("control {}", Printable(control_.endpoint().text()));
  if (site_) spdlog::info("dashboard {}", site_->url());
}

void Daemon::ServeHttp(const Http& config) {
  const auto post = [this](const std::string& model, std::function<void()> task) {
    const Job job{std::move(task), [model] { return model.empty() ? Claims() : Claims{model}; }};
    loop_.Post([this, model, job] { lanes_.Submit("http/" + model, job); });
  };
  site_.emplace(config, http::Host{.post = post,
                                   .lanes = lanes_,
                                   .state = state_,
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
  status.set_version(EFDA_VERSION);
  status.set_storage_error(journal_.error());
  *status.mutable_counters() = accounts_.counters();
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
  AddToStatus(status);
  return status;
}

void Daemon::Expire(const std::string& model) {
  const std::string lane = "expiry/" + model;
  if (lanes_.HasJobs(lane)) return;
  lanes_.Submit(lane, {.run =
                           [this, model] {
                             state_.Expire(model, Now());
                             journal_.StoreSoon();
                           },
                       .claims = [model] { return Claims{model}; }});
}

void Daemon::EverySecond() {
  posteriors_.SpreadHeartbeats();
  control_.ForgetIdleClients();
  for (const auto& [name, summary] : state_.summaries()) {
    if (summary.remembered().bytes() > 0) Expire(name);
  }
  for (FeedSocket& upstream : upstreams_) upstream.Tend();
  if (site_) site_->observer().EverySecond(StatusWithoutModels());

  timer_.expires_after(std::chrono::seconds(1));
  timer_.async_wait(loop_.Handler([this](auto error) {
    if (!error) EverySecond();
  }));
}

void Daemon::DrainFeeds() {
  const Clock::time_point start = Clock::now();
  commands_.Close();
  for (bool has_more = true; has_more && Clock::now() < start + kReadingTime;) {
    has_more = feed_socket_.Step();
    for (FeedSocket& upstream : upstreams_) has_more |= upstream.Step();
    while (Clock::now() < start + kFinishingTime && lanes_.RunNext()) {
    }
  }
  if (feed_.waiting_rows() > 0) {
    spdlog::warn("rows of the feed that there was no time for: {}", feed_.waiting_rows());
  }
}

void Daemon::Run() {
  signals_.async_wait([this](auto /*error*/, int /*signal*/) { loop_.Stop(); });
  EverySecond();
  loop_.Run();

  spdlog::info("stopping");
  DrainFeeds();
  posteriors_.SendHeartbeats();
  journal_.Close();
  kafka_.Close();
  spdlog::info("stopped; the state is stored");
}

}  // namespace efda::daemon
