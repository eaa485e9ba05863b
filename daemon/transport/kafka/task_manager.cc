#include "daemon/transport/kafka/task_manager.h"

#include <utility>

#include <spdlog/spdlog.h>

#include "daemon/transport/kafka/persist.h"

namespace efda::daemon {

TaskManager::~TaskManager() {
  for (auto& [place, thread] : threads_) thread.request_stop();
}

// Any other partition of events is read with the first, or waits for the next plan.
void TaskManager::Start(const std::vector<kafka::Place>& places) {
  const Plan& plan = context_.plan;
  for (const kafka::Place& place : places) {
    const bool is_planned =
        place.topic != plan.config.events || std::cmp_less(place.partition, plan.shards);
    if (!is_planned) continue;
    threads_.try_emplace(place, [this, place](const std::stop_token& stop) { Work(place, stop); });
  }
}

void TaskManager::Stop(const std::vector<kafka::Place>& places) {
  std::vector<std::jthread> stopping;
  for (const kafka::Place& place : places) {
    auto entry = threads_.extract(place);
    if (entry) stopping.emplace_back(std::move(entry.mapped())).request_stop();
  }
}

// An owner that has been fenced tries again too: the fence may have been that of a former owner,
// which was late. If the partition has moved on, the group says so first, or soon after.
void TaskManager::Work(const kafka::Place& place, const std::stop_token& stop) {
  StatusBoard& board = context_.board;
  board.Update(place, [](StatusBoard::Partition&) {});
  Persist(
      stop, [&] { PartitionTask(context_, place, stop).Run(); },
      [&](const std::exception& fault) {
        for (const kafka::Place& own : context_.plan.ReadWith(place))
          board.SetFault(own, fault.what());
      });

  for (const kafka::Place& own : context_.plan.ReadWith(place)) board.Remove(own);
  spdlog::info("Kafka: gave up {}", Describe(place));
}

}  // namespace efda::daemon
