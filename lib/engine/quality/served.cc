#include "engine/quality/served.h"

#include "engine/bytes.h"

namespace efda {
namespace {

// Then the probabilities and the uncalibrated ones; or, without classes, the mean.
struct Header {
  std::uint16_t classes : 15;
  std::uint16_t is_recalibrated : 1;
  std::int16_t decided;
  std::int16_t majority;
  std::int16_t last;
};

}  // namespace

Served Served::Of(const Scored& scored, std::size_t row) {
  Served served{.probabilities = scored.probabilities[row]};
  if (scored.uncalibrated.rows > 0) served.uncalibrated = scored.uncalibrated[row];
  if (scored.classes.empty() && !scored.extras.empty() &&
      scored.extras[0].name == kPredictionExtra) {
    served.mean = scored.extras[0].values[row][0];
  }
  if (!scored.decisions.empty()) {
    const std::uint32_t k = scored.decisions[row];
    served.decided = k < scored.classes.size() ? static_cast<std::int16_t>(k) : kAbstained;
  }
  return served;
}

void Served::AppendTo(std::string& bytes) const {
  bytes::Put(Header{static_cast<std::uint16_t>(probabilities.size()), !uncalibrated.empty(),
                    decided, majority, last},
             bytes);
  bytes.append(bytes::Of(probabilities)).append(bytes::Of(uncalibrated));
  if (probabilities.empty()) bytes::Put(mean, bytes);
}

Served Served::Take(std::string_view& bytes, std::vector<float>& storage) {
  const auto header = bytes::Take<Header>(bytes);
  storage.resize(std::size_t{header.classes} << header.is_recalibrated);
  for (float& probability : storage) {
    probability = bytes::Take<float>(bytes);
    if (std::isnan(probability) || probability < 0 || probability > 1.001F) {
      throw Error(Cause::kInvalid, "a remembered probability is {}", probability);
    }
  }

  return {.probabilities = std::span(storage).first(header.classes),
          .uncalibrated = std::span(storage).subspan(header.classes),
          .mean = storage.empty() ? bytes::Take<double>(bytes) : NAN,
          .decided = header.decided,
          .majority = header.majority,
          .last = header.last};
}

}  // namespace efda
