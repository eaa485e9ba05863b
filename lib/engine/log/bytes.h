// Values packed into bytes, as remembered events hold them. Reading throws if they run out.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"

namespace efda::bytes {

template <typename T>
std::string_view Of(std::span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <typename T>
void Put(const T& value, std::string& bytes) {
  bytes.append(Of(std::span(&value, 1)));
}

// Seven bits a byte.
inline void PutCount(std::uint64_t count, std::string& bytes) {
  for (; count >= 0x80; count >>= 7) bytes.push_back(static_cast<char>(count | 0x80));
  bytes.push_back(static_cast<char>(count));
}

inline void PutText(std::string_view text, std::string& bytes) {
  PutCount(text.size(), bytes);
  bytes.append(text);
}

inline std::string_view Take(std::size_t count, std::string_view& bytes) {
  if (count > bytes.size()) throw Error(Cause::kInvalid, "a remembered event is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <typename T>
T Take(std::string_view& bytes) {
  T value;
  Take(sizeof(T), bytes).copy(reinterpret_cast<char*>(&value), sizeof(T));
  return value;
}

inline std::uint64_t TakeCount(std::string_view& bytes) {
  std::uint64_t count = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = Take<std::uint8_t>(bytes);
    count |= std::uint64_t{byte & 0x7fU} << (shift % 64);
    if (byte < 0x80) return count;
  }
}

inline std::string_view TakeText(std::string_view& bytes) { return Take(TakeCount(bytes), bytes); }

}  // namespace efda::bytes
