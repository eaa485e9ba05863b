#include "daemon/transport/kafka/group.h"

#include <utility>

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "daemon/transport/kafka/manifest.h"
#include "daemon/transport/kafka/persist.h"
#include "daemon/transport/kafka/task_manager.h"
#include "kafka/membership.h"

namespace efda::daemon {

using namespace std::chrono_literals;

Group::Group(GroupConfig config, Spec spec, Hooks hooks)
    : config_(std::move(config)), spec_(std::move(spec)), hooks_(std::move(hooks)) {
  board_.Update([this](v1::KafkaStatus& status) {
    status.set_group(config_.group);
    status.set_model(config_.model);
  });
  thread_ = std::jthread([this](const std::stop_token& stop) {
    Persist(stop, [&] { Serve(stop); }, [this](const std::exception& fault) { NoteFault(fault); });
  });
}

void Group::NoteFault(const std::exception& fault) {
  const auto* error = dynamic_cast<const Error*>(&fault);
  if (error != nullptr && error->cause() != Cause::kUnavailable) return hooks_.on_refusal(*error);
  board_.SetFault(StatusBoard::Of::kGroup, fault.what());
}

// Notes whether the brokers answer. If so, it gives the number of partitions of events, or 0.
std::optional<std::int32_t> Group::Probe(kafka::Admin& admin) {
  std::optional<std::int32_t> partitions;
  try {
    partitions = admin.Partitions(config_.events).value_or(0);
    board_.SetFault(StatusBoard::Of::kBrokers, "");
  } catch (const Error& error) {
    board_.SetFault(StatusBoard::Of::kBrokers, error.what());
  }

  board_.Update([&](v1::KafkaStatus& status) {
    if (partitions && !status.connected()) spdlog::info("Kafka: connected");
    status.set_connected(partitions.has_value());
  });
  return partitions;
}

void Group::Serve(const std::stop_token& stop) {
  kafka::Admin admin(config_.cluster);
  if (!Probe(admin)) return;

  Plan plan = PrepareTopics(admin, config_, spec_);
  plan.now = hooks_.now;
  CheckManifest(plan, stop);
  Work(admin, plan, stop);
}

// Returns early if the events have gained partitions, which needs a new plan.
void Group::Work(kafka::Admin& admin, const Plan& plan, const std::stop_token& stop) {
  const ShareMerger merger(plan, board_, hooks_.on_model);
  TaskManager tasks({plan, merger, board_, hooks_.on_report});

  std::vector<std::string> topics{config_.events};
  if (!config_.queries.empty()) topics.push_back(config_.queries);
  kafka::Membership membership(config_.cluster, config_.group, topics,
                               [&](bool assigns, const std::vector<kafka::Place>& places) {
                                 board_.SetFault(StatusBoard::Of::kGroup, "");
                                 assigns ? tasks.Start(places) : tasks.Stop(places);
                               });

  while (!stop.stop_requested()) {
    if (std::cmp_greater(Probe(admin).value_or(0), plan.partitions)) {
      return spdlog::warn("Kafka: {} has gained partitions", Quoted(config_.events));
    }
    for (int turn = 0; turn < 10 && !stop.stop_requested(); ++turn) {
      const std::optional<Error> fault = membership.Poll(100ms);
      if (fault && membership.has_joined()) spdlog::warn("Kafka: {}", fault->what());
      if (fault && !membership.has_joined())
        board_.SetFault(StatusBoard::Of::kGroup, fault->what());
    }
  }
}

}  // namespace efda::daemon
