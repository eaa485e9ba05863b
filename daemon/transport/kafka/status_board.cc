#include "daemon/transport/kafka/status_board.h"

#include <spdlog/spdlog.h>

namespace efda::daemon {

std::string Describe(const kafka::Place& place) {
  return fmt::format("{}, partition {}", place.topic, place.partition);
}

void StatusBoard::SetFault(Of source, const std::string& fault) {
  const std::scoped_lock lock(mutex_);
  if (!fault.empty() && faults_[source].empty()) spdlog::warn("Kafka: {}", fault);
  faults_[source] = fault;
}

void StatusBoard::SetFault(const kafka::Place& place, const std::string& fault) {
  Update(place, [&](Partition& partition) {
    if (!fault.empty() && partition.error().empty()) {
      spdlog::warn("Kafka: {}: {}", Describe(place), fault);
    }
    partition.set_error(fault);
    partition.set_running(fault.empty());
  });
}

void StatusBoard::Update(const std::function<void(v1::KafkaStatus&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(status_);
}

void StatusBoard::Update(const kafka::Place& place, const std::function<void(Partition&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(partitions_[place]);
}

void StatusBoard::Remove(const kafka::Place& place) {
  const std::scoped_lock lock(mutex_);
  partitions_.erase(place);
}

v1::KafkaStatus StatusBoard::Read() const {
  const std::scoped_lock lock(mutex_);
  v1::KafkaStatus status = status_;
  for (const auto& [source, fault] : faults_) {
    if (status.error().empty()) status.set_error(fault);
  }

  for (const auto& [place, partition] : partitions_) {
    Partition& entry = *status.add_partitions() = partition;
    entry.set_topic(place.topic);
    entry.set_partition(static_cast<std::uint32_t>(place.partition));
    status.set_lag(status.lag() + partition.lag());
    if (status.error().empty() && !partition.error().empty()) {
      status.set_error(fmt::format("{}: {}", Describe(place), partition.error()));
    }
  }
  return status;
}

}  // namespace efda::daemon
