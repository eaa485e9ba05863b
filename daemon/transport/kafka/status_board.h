// Where the group's threads write how they are doing, for `efda status` and the metrics.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "efda/v1/control.pb.h"
#include "kafka/handles.h"

namespace efda::daemon {

class StatusBoard {
 public:
  using Partition = v1::KafkaStatus::Partition;

  // Whose fault the status shows, in order of precedence.
  enum class Of : std::uint8_t { kBrokers, kGroup, kMerge };

  // An empty one takes the last back. Each is logged when it is new.
  void SetFault(Of source, const std::string& fault);
  void SetFault(const kafka::Place& place, const std::string& fault);

  void Update(const std::function<void(v1::KafkaStatus&)>& change);
  void Update(const kafka::Place& place, const std::function<void(Partition&)>& change);
  void Remove(const kafka::Place& place);

  [[nodiscard]] v1::KafkaStatus Read() const;

 private:
  mutable std::mutex mutex_;
  v1::KafkaStatus status_;
  std::map<Of, std::string> faults_;
  std::map<kafka::Place, Partition> partitions_;
};

// As in: events, partition 3.
std::string Describe(const kafka::Place& place);

}  // namespace efda::daemon
