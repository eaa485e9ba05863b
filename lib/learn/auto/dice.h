// Random choices that follow from a seed alone, on every platform (SplitMix64).
#pragma once

#include <cstddef>
#include <cstdint>

namespace efda {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t Bits() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // From 0 to count - 1, for a count below 2^32.
  std::size_t Below(std::size_t count) { return ((Bits() >> 32) * count) >> 32; }

  // From 0 to below 1.
  double Share() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }

 private:
  std::uint64_t state_;
};

}  // namespace efda
