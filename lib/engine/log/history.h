// The labels that an event has had, as far as snapshots can have seen them.
#pragma once

#include <string>

#include "engine/log/event.h"

namespace efda {

// It is the event's entry, and then its revisions in order.
class History {
 public:
  void Add(const Event& entry);
  void Add(std::string_view entries) { entries_ += entries; }

  // The event before the entry of this serial number was written; or before it had any label, if it
  // came later. The result views this.
  [[nodiscard]] Event AsOf(std::uint64_t serial) const;

  [[nodiscard]] const std::string& entries() const { return entries_; }

 private:
  std::string entries_;
};

}  // namespace efda
