#include "engine/log/history.h"

namespace efda {

void History::Add(const Event& entry) {
  const std::size_t start = entries_.size();
  entries_.resize(start + EntrySize(entry));
  WriteEntry(entry, std::span(entries_).subspan(start));
}

Event History::AsOf(std::uint64_t serial) const {
  std::string_view rest = entries_;
  Event event = TakeEntry(rest);
  if (event.serial >= serial) event.Revise({.weight = event.weight});

  while (!rest.empty()) {
    if (const Event revision = TakeEntry(rest); revision.serial < serial) event.Revise(revision);
  }
  return event;
}

}  // namespace efda
