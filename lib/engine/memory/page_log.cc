#include "engine/memory/page_log.h"

#include <utility>

#include "base/limits.h"

namespace efda {

void Page::Append(std::string_view entry) {
  if (records.empty() || records.back().size() > 16 * limits::kMebibyte) records.emplace_back();
  records.back().append(entry);
}

Page* PageLog::Note(std::uint64_t serial, int added) {
  const std::uint64_t number = serial / Page::kEvents;
  Tally& tally = pages_[number];
  tally.live += static_cast<std::size_t>(added);
  if (tally.live == 0 && !tally.is_stored) {
    pages_.erase(number);
    changed_.erase(number);
    return nullptr;
  }

  if (!std::exchange(tally.is_changed, true)) changed_.insert(number);
  if (++tally.entries > 4 * tally.live && !tally.unstored.clears) tally.unstored = {.clears = true};
  return tally.unstored.clears ? nullptr : &tally.unstored;
}

void PageLog::NoteStored(std::uint64_t number, std::size_t entries, std::size_t live) {
  pages_[number] = {.live = live, .entries = entries, .is_stored = true, .unstored = {}};
}

void PageLog::Rewrite(std::uint64_t number) {
  Tally& tally = pages_[number];
  tally.is_stored = tally.is_changed = true;
  tally.unstored = {.clears = true};
  changed_.insert(number);
}

std::vector<Page> PageLog::Take(const std::function<Page(std::uint64_t number)>& whole_page) {
  std::vector<Page> pages;
  for (const std::uint64_t number : std::exchange(changed_, {})) {
    Tally& tally = pages_[number];
    Page& page = pages.emplace_back(std::exchange(tally.unstored, {}));
    page.number = number;
    tally.is_stored = true;
    tally.is_changed = false;

    if (page.clears) {
      page = whole_page(number);
      tally.entries = tally.live;
    }
    if (tally.live == 0) pages_.erase(number);
  }
  return pages;
}

}  // namespace efda
