// A model that is stored as the daemon stores it, in checkpoints and changes to pages.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/model.h"

namespace efda::test {

class Disk {
 public:
  void Store(Model& model) {
    for (Page& page : model.TakePages()) {
      std::vector<std::string>& records = pages_[page.number];
      if (page.clears) records.clear();
      std::ranges::move(page.records, std::back_inserter(records));
    }
    state_ = model.Save();
  }

  [[nodiscard]] Model Load() const {
    StoredEvents events;
    for (const auto& [number, records] : pages_) {
      for (const std::string& record : records) events.Add(record);
    }
    return Model(state_, std::move(events));
  }

  void Restart(Model& model) {
    Store(model);
    model = Load();
  }

  [[nodiscard]] std::size_t page_bytes() const {
    std::size_t bytes = 0;
    for (const auto& [number, records] : pages_) {
      for (const std::string& record : records) bytes += record.size();
    }
    return bytes;
  }

 private:
  ModelState state_;
  std::map<std::uint64_t, std::vector<std::string>> pages_;
};

inline Model Exported(const Model& model) {
  return Model(model.Save(Model::Extent::kWithoutMemory));
}

}  // namespace efda::test
