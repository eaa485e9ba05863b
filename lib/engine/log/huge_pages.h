// An allocator for a large table that is read at random. With ordinary pages, finding the page
// takes longer than reading the entry.
#pragma once

#include <cstddef>
#include <memory>

namespace efda {

// Asks for huge pages behind as much of this memory as fills them. It is only a hint.
void AdviseHugePages(void* start, std::size_t bytes);

template <typename T>
struct HugePages {
  using value_type = T;

  HugePages() = default;
  template <typename Other>
  explicit HugePages(const HugePages<Other>& /*other*/) {}

  // NOLINTBEGIN(readability-identifier-naming): the standard's names.
  T* allocate(std::size_t count) {
    T* const start = std::allocator<T>().allocate(count);
    AdviseHugePages(start, count * sizeof(T));
    return start;
  }
  void deallocate(T* start, std::size_t count) { std::allocator<T>().deallocate(start, count); }
  // NOLINTEND(readability-identifier-naming)

  bool operator==(const HugePages&) const = default;
};

}  // namespace efda
