// Distinct texts, numbered in order of arrival.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "value/spelling.h"

namespace efda {

// In place of a class or a category's level: there is none.
inline constexpr std::int32_t kNone = -1;

// In place of a level: the row has a category that no labelled row has had.
inline constexpr std::int32_t kUnseen = -2;

class Vocabulary {
 public:
  [[nodiscard]] std::int32_t Find(std::string_view text) const {
    const auto entry = numbers_.find(absl::string_view(text.data(), text.size()));
    return entry == numbers_.end() ? kNone : entry->second;
  }

  // The same, under any of its spellings.
  [[nodiscard]] std::int32_t FindSpelling(std::string_view text) const {
    if (const std::int32_t number = Find(text); number != kNone) return number;
    for (const std::string& spelling : Spellings(text)) {
      if (const std::int32_t number = Find(spelling); number != kNone) return number;
    }
    return kNone;
  }

  // `text` must be new.
  std::int32_t Add(std::string_view text) {
    const auto number = static_cast<std::int32_t>(texts_.size());
    numbers_.emplace(texts_.emplace_back(text), number);
    return number;
  }

  // Its number stays, with an empty text that cannot be found.
  void Erase(std::size_t number) { numbers_.erase(std::exchange(texts_[number], {})); }

  [[nodiscard]] std::size_t size() const { return texts_.size(); }
  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::vector<std::string> texts_;
  absl::flat_hash_map<std::string, std::int32_t> numbers_;
};

}  // namespace efda
