// The one error type: bad input, with a cause for programs and a message for people.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace efda {

// Has the same numbers as the protocol's Cause, which explains each.
enum class Cause : std::uint8_t {
  kUnspecified,
  kMalformed,
  kInvalid,
  kBadValue,
  kSchema,
  kLimit,
  kNotFound,
  kAlreadyExists,
  kOutOfOrder,
  kForbidden,
  kUnavailable,
};

inline constexpr auto kCauseNames = std::to_array<std::string_view>(
    {"unspecified", "malformed", "invalid", "bad_value", "schema", "limit", "not_found",
     "already_exists", "out_of_order", "forbidden", "unavailable"});

constexpr std::string_view Name(Cause cause) {
  const auto index = static_cast<std::size_t>(cause);
  return kCauseNames[index < kCauseNames.size() ? index : 0];
}

// Whatever throws this has changed nothing. Users' text goes into the message through Quoted().
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(Cause cause, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

}  // namespace efda
