// A thread for each partition that the group has given to this daemon.
#pragma once

#include <map>
#include <thread>
#include <vector>

#include "daemon/transport/kafka/partition_task.h"

namespace efda::daemon {

class TaskManager {
 public:
  explicit TaskManager(TaskContext context) : context_(std::move(context)) {}
  ~TaskManager();

  void Start(const std::vector<kafka::Place>& places);

  // Returns once each has made its last commit, or given up.
  void Stop(const std::vector<kafka::Place>& places);

 private:
  void Work(const kafka::Place& place, const std::stop_token& stop);

  TaskContext context_;
  std::map<kafka::Place, std::jthread> threads_;
};

}  // namespace efda::daemon
