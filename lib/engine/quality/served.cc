#include "engine/quality/served.h"

#include "base/limits.h"
#include "engine/log/bytes.h"

namespace efda {
namespace {

// The low bits of the count of classes.
enum Has : std::uint8_t { kUncalibrated = 1, kDecision = 2, kFlags = 4 };

// No place is below Served::kAbstained.
void PutPlace(std::int16_t place, std::string& bytes) {
  bytes::PutCount(static_cast<std::uint64_t>(place - Served::kAbstained), bytes);
}

std::int16_t TakePlace(std::string_view& bytes) {
  const std::uint64_t count = std::min<std::uint64_t>(bytes::TakeCount(bytes), INT16_MAX);
  return static_cast<std::int16_t>(static_cast<int>(count) + Served::kAbstained);
}

}  // namespace

Served Served::Of(const Scored& scored, std::size_t row) {
  Served served{.probabilities = scored.probabilities[row]};
  if (scored.uncalibrated.rows > 0) served.uncalibrated = scored.uncalibrated[row];
  if (scored.classes.empty() && !scored.extras.empty() &&
      scored.extras[0].name == kPredictionExtra) {
    served.mean = scored.extras[0].values[row][0];
  }
  if (served.probabilities.size() == 1) served.decided = 0;
  if (!scored.decisions.empty()) {
    const std::uint32_t k = scored.decisions[row];
    served.decided = k < scored.classes.size() ? static_cast<std::int16_t>(k) : kAbstained;
  }
  return served;
}

void Served::AppendTo(std::string& bytes) const {
  const bool has_decision = decided != kMostProbable;
  bytes::PutCount(kFlags * probabilities.size() + (uncalibrated.empty() ? 0 : kUncalibrated) +
                      (has_decision ? kDecision : 0),
                  bytes);
  if (has_decision) PutPlace(decided, bytes);
  PutPlace(majority, bytes);
  PutPlace(last, bytes);

  bytes.append(bytes::Of(probabilities)).append(bytes::Of(uncalibrated));
  if (probabilities.empty()) bytes::Put(mean, bytes);
}

Served Served::Take(std::string_view& bytes, std::vector<float>& storage) {
  const std::uint64_t header = bytes::TakeCount(bytes);
  const std::size_t count = std::min(header / kFlags, limits::kClasses);
  Served served;
  if ((header & kDecision) != 0) served.decided = TakePlace(bytes);
  served.majority = TakePlace(bytes);
  served.last = TakePlace(bytes);

  storage.resize((header & kUncalibrated) != 0 ? 2 * count : count);
  for (float& probability : storage) {
    probability = bytes::Take<float>(bytes);
    if (std::isnan(probability) || probability < 0 || probability > 1.001F) {
      throw Error(Cause::kInvalid, "a remembered probability is {}", probability);
    }
  }

  served.probabilities = std::span(storage).first(count);
  served.uncalibrated = std::span(storage).subspan(count);
  if (count == 0) served.mean = bytes::Take<double>(bytes);
  return served;
}

}  // namespace efda
