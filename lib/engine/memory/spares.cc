#include "engine/memory/spares.h"

#include <array>
#include <vector>

#include "base/limits.h"

namespace efda {
namespace {

constexpr std::size_t kMostBytes = limits::kMebibyte;

// Sizes are rounded up as glibc does it, so that costs nothing.
constexpr std::size_t kStep = 16;
constexpr std::size_t kHeader = 8;

std::size_t StepsOf(std::size_t size) { return (size + kHeader + kStep - 1) / kStep; }

struct Spares {
  std::array<std::vector<Packed>, 64> by_steps;
  std::size_t bytes = 0;

  static Spares& OfThisThread() {
    thread_local Spares spares;
    return spares;
  }
};

}  // namespace

Packed Allocate(std::size_t size) {
  Spares& spares = Spares::OfThisThread();
  const std::size_t steps = StepsOf(size);
  if (steps >= spares.by_steps.size() || spares.by_steps[steps].empty()) {
    return Packed(new char[steps * kStep - kHeader]);
  }

  Packed packed = std::move(spares.by_steps[steps].back());
  spares.by_steps[steps].pop_back();
  spares.bytes -= steps * kStep;
  return packed;
}

// When there are too many, all go, so that sizes which nobody needs do not stay.
void Recycle(Packed packed) {
  Spares& spares = Spares::OfThisThread();
  const std::size_t steps = StepsOf(BytesOf(packed.get()).size());
  if (steps >= spares.by_steps.size()) return;
  if (spares.bytes >= kMostBytes) spares = {};

  spares.by_steps[steps].push_back(std::move(packed));
  spares.bytes += steps * kStep;
}

}  // namespace efda
