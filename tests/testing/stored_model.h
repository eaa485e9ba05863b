// A model that is stored as the daemon stores it, in checkpoints and changes to its log.
#pragma once

#include <map>
#include <string>

#include "engine/model.h"

namespace efda::test {

// The bytes of a log, kept up to date from its changes.
class StoredLog {
 public:
  void Add(LogChanges changes) {
    for (const std::uint64_t first : changes.removed) segments_.erase(first);
    for (auto& [first, blob] : changes.sealed) segments_[first] = std::move(blob);
    if (changes.replaces_tail) tail_.clear();
    tail_ += changes.tail;
  }

  [[nodiscard]] LogContents contents() const {
    LogContents log{.tail = tail_};
    for (const auto& [first, blob] : segments_) log.segments.push_back(blob);
    return log;
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t bytes = tail_.size();
    for (const auto& [first, blob] : segments_) bytes += blob->size();
    return bytes;
  }

 private:
  std::map<std::uint64_t, std::shared_ptr<Blob>> segments_;
  std::string tail_;
};

class Disk {
 public:
  void Store(Model& model) {
    state_ = model.Checkpoint();
    log_.Add(model.TakeLogChanges());
  }

  // False if the model needed a checkpoint as well.
  bool StoreLog(Model& model) {
    const bool needs_checkpoint = model.needs_checkpoint();
    needs_checkpoint ? Store(model) : log_.Add(model.TakeLogChanges());
    return !needs_checkpoint;
  }

  [[nodiscard]] Model Load() const { return Model(state_, log_.contents()); }

  void Restart(Model& model) {
    Store(model);
    model = Load();
  }

  [[nodiscard]] std::size_t log_bytes() const { return log_.bytes(); }

 private:
  ModelState state_;
  StoredLog log_;
};

inline Model Exported(const Model& model) { return Model(model.Save(Model::Extent::kWithoutLog)); }

}  // namespace efda::test
