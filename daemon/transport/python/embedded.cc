#include "daemon/transport/python/embedded.h"

#include <unistd.h>

#include "daemon/core/ingest.h"
#include "wire/events.h"
#include "wire/quality.h"

namespace efda::daemon {

Embedded::Embedded() : work_(service_.io().get_executor()), process_(getpid()) {
  service_.listeners.on_posteriors = [this](const v1::Posteriors& posteriors) {
    if (!listens_) return;
    published_.push_back(
        {wire::Topic(posteriors.model()), posteriors.SerializeAsString(), posteriors.rows()});
  };
  service_.listeners.on_alarm = [this](const v1::Alarm& alarm) {
    if (listens_)
      published_.push_back({wire::AlarmTopic(alarm.model()), alarm.SerializeAsString()});
  };
}

Embedded::~Embedded() { service_.Stop(); }

// Deadlines and expiry are looked after when the next call comes.
bool Embedded::TendIfDue() {
  const Host::Steady::time_point now = Host::Steady::now();
  if (now - tended_ < std::chrono::seconds(1)) return false;

  tended_ = now;
  service_.Tend();
  commands_.Tend();
  service_.io().poll();
  return true;
}

std::vector<std::string> Embedded::Call(std::vector<std::string_view> frames) {
  const std::scoped_lock lock(mutex_);
  boost::asio::io_context& io = service_.io();
  if (std::exchange(process_, getpid()) != getpid())
    io.notify_fork(boost::asio::io_context::fork_child);
  TendIfDue();

  std::vector<std::string> reply;
  bool is_sent = false;
  commands_.Submit({.access = Access::kAdmin,
                    .frames = {std::move(frames)},
                    .is_behind = [] { return false; },
                    .prepare =
                        [&](std::vector<std::string> parts) {
                          reply = std::move(parts);
                          return daemon::Call::Reply{[&is_sent] { is_sent = true; }};
                        }});
  while (!is_sent) io.run_one();
  io.poll();
  return reply;
}

std::optional<v1::Reply> Embedded::LearnOne(const std::string& model, const Batch& row) {
  const std::scoped_lock lock(mutex_);
  const bool was_due = TendIfDue();
  const Part part{.rows = 1};
  v1::Outcome outcome;
  std::optional<v1::Reply> reply;
  try {
    service_.registry.HostOf(model)->RunNow([&](Host& host) {
      Ingest(host, model, row, {&part, 1}, &outcome);
      if (was_due) host.Flush();
    });
    if (!outcome.refusals().empty()) *reply.emplace().mutable_outcome() = std::move(outcome);
  } catch (const Error& error) {
    Refuse(service_.counters, error, model, part, /*on_feed=*/false);
    *reply.emplace().mutable_error() = wire::Encode(error);
  }
  return reply;
}

std::optional<Embedded::Posterior> Embedded::PredictOne(const std::string& model,
                                                        const Batch& row) try {
  const std::scoped_lock lock(mutex_);
  TendIfDue();
  std::optional<Posterior> posterior;
  const auto note = [&posterior](const Scored& scored) {
    if (scored.classes.empty()) return;
    const std::span<const float> probabilities = scored.probabilities[0];
    posterior = {{scored.classes.begin(), scored.classes.end()},
                 {probabilities.begin(), probabilities.end()},
                 Prediction(probabilities)};
    if (posterior->decision && !scored.decisions.empty()) posterior->decision = scored.decisions[0];
    if (posterior->decision == scored.classes.size()) posterior->decision.reset();
  };
  service_.registry.HostOf(model)->RunNow([&](Host& host) {
    if (HostedModel* hosted = host.Find(model)) hosted->Predict(row, std::cref(note), {});
  });
  return posterior;
} catch (const Error&) {
  return std::nullopt;
}

std::vector<Embedded::Published> Embedded::TakePublished() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(published_, {});
}

}  // namespace efda::daemon
