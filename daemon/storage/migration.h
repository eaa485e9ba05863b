// Reads the models of a state of format 1. Under `model/NAME` that had a checkpoint and then the
// batches since, and under `memory/NAME/PAGE` the events that the checkpoint remembered.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "daemon/storage/write_batch.h"
#include "engine/model.h"

namespace efda::daemon {

class Format1 {
 public:
  // False if the key is of none of its models.
  bool Note(std::string_view key);

  [[nodiscard]] bool empty() const { return names_.empty(); }
  [[nodiscard]] const std::set<std::string>& names() const { return names_; }

  // Shows each segment of the model's new log as it is made. Throws if something is damaged.
  Model Load(const std::string& name, store::Store& store,
             const std::function<void(const std::shared_ptr<Blob>&)>& on_segment);

  static void Erase(WriteBatch& batch);

 private:
  std::set<std::string> names_;
  std::map<std::string, std::set<std::uint64_t>> pages_;
};

}  // namespace efda::daemon
