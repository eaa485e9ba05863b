// The heap memory that objects hold now, spare capacity included and their own size left out. A
// type says how much it holds by a member bytes(), usually as HeapBytes() of its fields.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "numeric/matrix.h"

namespace efda {

// What malloc takes for a block, with its header.
constexpr std::size_t AllocatedFor(std::size_t bytes) { return bytes == 0 ? 0 : bytes + 16; }

template <typename T>
struct Heap {
  static std::size_t Of(const T& value) { return value.bytes(); }
};

template <typename... T>
std::size_t HeapBytes(const T&... values) {
  return (Heap<T>::Of(values) + ...);
}

// In constant time, for elements that each hold about as much as the last.
template <typename Sequence>
std::size_t HeapBytesOfAlike(const Sequence& values) {
  return values.empty() ? 0 : values.size() * (sizeof values.back() + HeapBytes(values.back()));
}

// For Abseil's flat maps, which have a control byte for each slot.
template <typename Map>
std::size_t HashMapBytes(const Map& map) {
  return AllocatedFor(map.capacity() * (sizeof(typename Map::value_type) + 1));
}

template <typename T>
struct Heap<Grid<T>> {
  static std::size_t Of(const Grid<T>& grid) { return AllocatedFor(grid.capacity() * sizeof(T)); }
};

template <typename T>
struct Heap<std::vector<T>> {
  static std::size_t Of(const std::vector<T>& values) {
    std::size_t total = AllocatedFor(values.capacity() * sizeof(T));
    if constexpr (!std::is_trivially_destructible_v<T>) {
      for (const T& value : values) total += HeapBytes(value);
    }
    return total;
  }
};

template <typename T>
struct Heap<std::optional<T>> {
  static std::size_t Of(const std::optional<T>& value) { return value ? HeapBytes(*value) : 0; }
};

template <typename T>
struct Heap<std::unique_ptr<T>> {
  static std::size_t Of(const std::unique_ptr<T>& value) {
    return value ? AllocatedFor(sizeof(T)) + HeapBytes(*value) : 0;
  }
};

// Each owner counts its share.
template <typename T>
struct Heap<std::shared_ptr<T>> {
  static std::size_t Of(const std::shared_ptr<T>& value) {
    if (!value) return 0;
    return (AllocatedFor(sizeof(T)) + HeapBytes(*value)) /
           static_cast<std::size_t>(value.use_count());
  }
};

}  // namespace efda
