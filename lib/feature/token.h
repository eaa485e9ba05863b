// What a model takes from a text, a time, a sparse vector or a category: hashed tokens.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <absl/container/flat_hash_map.h>

namespace efda {

struct Token {
  enum class Role : std::uint8_t {
    kTerm,         // Of a text, or an entry of a sparse vector.
    kLevel,        // A category.
    kWordOfLevel,  // A term of a category that has several words.
    kCalendar,     // The hour of the day, the weekday or the month.
    kPeriod,       // The very day or hour, which will not come again.
    kNumber,       // Made by a learner, from a numeric feature.
  };

  // So that a double holds a key.
  static constexpr int kKeyBits = 52;

  std::uint64_t key = 0;      // Of its feature's name and its own text.
  float value = 1;            // Above 0, unless it is a number's.
  std::uint16_t feature = 0;  // Its place among the schema's.
  Role role = Role::kTerm;
};

// One event's. No key is there twice.
using Tokens = std::span<const Token>;

// The text of each key.
using TokenNames = absl::flat_hash_map<std::uint64_t, std::string>;

}  // namespace efda
