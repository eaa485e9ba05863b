// Random choices that follow from a seed alone, on every platform.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace efda {

class SplitMix64 {
 public:
  explicit SplitMix64(std::uint64_t seed) : state_(seed) {}

  std::uint64_t Bits() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // From 0 to count - 1, for a count below 2^32.
  std::size_t Below(std::size_t count) { return ((Bits() >> 32) * count) >> 32; }

  // Between 0 and 1, and neither of them.
  double Uniform() { return (static_cast<double>(Bits() >> 12) + 0.5) * 0x1p-52; }

 private:
  std::uint64_t state_;
};

// The choices that are made for each event, independently of one another.
enum class Draw : std::uint8_t {
  kSample,
  kFold,
  kDriftTest,
  kRecord,
  kSoftLabel,
  kTokenSample,
  kTokenStacker
};

// It depends on the event alone, and never on when or whether its label came.
inline double UniformFor(double position, Draw draw) {
  const std::uint64_t seed = SplitMix64(std::bit_cast<std::uint64_t>(position)).Bits();
  return SplitMix64(seed + static_cast<std::uint64_t>(draw)).Uniform();
}

}  // namespace efda
