// What of a memory has changed since it was last stored. Events are stored in pages of consecutive
// serial numbers. A page's changes are added to it, until most of it is outdated and it is written
// anew.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace efda {

struct Page {
  static constexpr std::uint64_t kEvents = 1024;

  void Append(std::string_view entry);

  std::uint64_t number = 0;
  bool clears = false;  // These records replace its earlier ones.
  std::vector<std::string> records;
};

class PageLog {
 public:
  // For an event that comes (1), changes (0) or goes (-1). Gives the page to append that to, or
  // null if the whole page is to be written.
  Page* Note(std::uint64_t serial, int added);

  // For a page that was loaded with so many entries, of which `live` events are left.
  void NoteStored(std::uint64_t number, std::size_t entries, std::size_t live);

  // For a page whose changes could not be stored.
  void Rewrite(std::uint64_t number);

  std::vector<Page> Take(const std::function<Page(std::uint64_t number)>& whole_page);

 private:
  struct Tally {
    std::size_t live = 0;
    std::size_t entries = 0;
    bool is_stored = false;
    bool is_changed = false;
    Page unstored{.clears = true};
  };

  absl::flat_hash_map<std::uint64_t, Tally> pages_;
  std::set<std::uint64_t> changed_;
};

}  // namespace efda
