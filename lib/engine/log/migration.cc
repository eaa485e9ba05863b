#include "engine/log/migration.h"

#include "base/error.h"

namespace efda {
namespace {

constexpr std::uint64_t kPageEvents = 1024;
constexpr std::uint64_t kMostEvents = 1 << 30;

}  // namespace

PageMigration::PageMigration(LogState& state, OnSegment on_segment)
    : state_(state),
      on_segment_(std::move(on_segment)),
      next_serial_(state.next_serial - std::min(state.next_serial, kMostEvents)),
      tail_(next_serial_) {}

void PageMigration::Add(std::string record) {
  const auto buffer = std::make_shared<const std::string>(std::move(record));
  for (std::string_view rest = *buffer; !rest.empty();) {
    Event entry = TakeUncheckedEntry(rest);
    entry.entry = Event::Entry::kEvent;
    entry.buffers[0] = buffer;
    if (!page_.empty() && page_.begin()->first / kPageEvents != entry.serial / kPageEvents) {
      EndPage();
    }
    if (!entry.id.empty()) {
      page_[entry.serial] = entry;
      continue;
    }

    const auto earlier = page_.find(entry.serial);
    if (earlier == page_.end()) throw Error(Cause::kInvalid, "a remembered event is missing");
    Event& event = earlier->second;
    event.weight = entry.weight;
    event.verdict = entry.verdict;
    event.label = entry.label;
    event.buffers[1] = buffer;
    if (entry.layout == 0) page_.erase(earlier);
  }
}

// The events are numbered anew, without gaps.
void PageMigration::EndPage() {
  for (auto& [old_serial, event] : std::exchange(page_, {})) {
    event.serial = next_serial_++;
    if (!tail_.Fits(event.serial)) {
      tail_.Seal();
      segments_.push_back(std::exchange(tail_, Segment(event.serial)).blob());
      on_segment_(segments_.back());
    }
    tail_.Append(event, Slot::Of(event));
    if (event.layout != 0) state_.NoteTime(event.stamp.time);
  }
}

LogContents PageMigration::Finish() && {
  EndPage();
  if (next_serial_ > state_.next_serial) {
    throw Error(Cause::kInvalid, "there are more remembered events than were counted");
  }
  return {std::move(segments_), std::string(tail_.Read(0, tail_.size()).bytes)};
}

}  // namespace efda
