// A sample of served events' logits, which wait for their labels. They are released in the order of
// their events, and an event without a label holds up the rest for as long as labels have taken. So
// labels that come grouped, or sooner for one class, are released as if they had come in order.
#pragma once

#include <deque>
#include <set>
#include <vector>

#include "feature/vocabulary.h"
#include "numeric/archive.h"
#include "numeric/heap_bytes.h"

namespace efda {

class ServedLog {
 public:
  // In events. Nothing waits longer.
  static constexpr double kLongestDelay = 8192;

  struct Entry {
    double position = 0;
    std::size_t context = 0;
    std::int32_t k = kNone;
    std::vector<float> logits;   // For each output, one for each class that there was.
    std::vector<float> changes;  // What Trends went by.

    [[nodiscard]] std::size_t bytes() const { return HeapBytes(logits, changes); }
  };

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  // The longer labels take, the fewer events it wants; and at most this share.
  [[nodiscard]] bool Wants(double position, double share) const;
  void Add(Entry entry) { entries_.push_back(std::move(entry)); }

  // For a label that has come so many events after its own, or that replaces another. kNone takes
  // one back.
  void Label(double position, std::int32_t k, double delay);

  // The labelled ones of those whose wait is over, with the stream at this position.
  std::vector<Entry> Release(double position);
  void Clear() { entries_.clear(); }
  void Forget(const std::set<double>& positions) {
    std::erase_if(entries_, [&](const Entry& entry) { return positions.contains(entry.position); });
  }

  void Store(const Archive& archive, std::size_t classes);

  [[nodiscard]] std::size_t bytes() const { return HeapBytesOfAlike(entries_); }

 private:
  std::deque<Entry> entries_;
  double delay_ = 0;  // The longest of late.
};

}  // namespace efda
