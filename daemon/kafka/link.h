// Joins a Kafka group to the rest of the daemon: what its threads say is acted on on the loop.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <utility>

#include "daemon/config.h"
#include "daemon/service/accounts.h"
#include "daemon/service/state.h"
#include "efda/v1/quality.pb.h"

namespace efda::daemon {

class Group;
struct CommitReport;

class KafkaLink {
 public:
  using OnAlarm = std::function<void(const v1::Alarm&)>;

  // Does nothing unless the configuration has a group. It stops the loop if the group refuses it.
  KafkaLink(Loop& loop, Lanes& lanes, const Config& config, State& state, Accounts& accounts,
            OnAlarm on_alarm);
  ~KafkaLink();

  void AddToStatus(v1::Status& status) const;

  // Commits, and leaves the group. Throws if the group has refused this daemon.
  void Close();

 private:
  void Count(CommitReport& report);

  Accounts& accounts_;
  OnAlarm on_alarm_;
  std::exception_ptr refusal_;
  std::unique_ptr<Model> latest_;  // Until the one before it is free to be replaced.
  std::unique_ptr<Group> group_;
};

}  // namespace efda::daemon
