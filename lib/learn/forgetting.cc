#include "learn/forgetting.h"

#include "base/error.h"
#include "base/text.h"

namespace efda {
namespace {

HalfLife Read(Options& options, const std::string& key, HalfLife otherwise) {
  const std::optional<std::string> text = options.Text(key);
  if (!text) return otherwise;
  if (*text == "none") return {};
  if (const auto seconds = ParseSeconds(*text)) return {*seconds, /*in_seconds=*/true};
  if (const auto events = ParseNumber(*text); events >= 1) return {*events};

  throw Error(
      Cause::kInvalid,
      "{} is a number of events from 1, a time such as 30s, 10min, 2h or 7d, or none; got {}", key,
      Quoted(*text));
}

}  // namespace

Forgetting::Forgetting(Options& options)
    : statistics(Read(options, "half_life", {})),
      priors(Read(options, "prior_half_life", statistics)) {}

double Forgetting::Seconds() const {
  return std::min(statistics.in_seconds ? statistics.length : HUGE_VAL,
                  priors.in_seconds ? priors.length : HUGE_VAL);
}

}  // namespace efda
