#include "engine/log/huge_pages.h"

#include <sys/mman.h>

#include "base/limits.h"

namespace efda {

void AdviseHugePages(void* start, std::size_t bytes) {
  constexpr std::size_t kPageBytes = 2 * limits::kMebibyte;
  if (std::align(kPageBytes, kPageBytes, start, bytes) == nullptr) return;
  madvise(start, bytes - bytes % kPageBytes, MADV_HUGEPAGE);
}

}  // namespace efda
