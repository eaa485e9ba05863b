#include "engine/timeline.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

namespace efda {
namespace {

constexpr double kDay = 86'400;
constexpr double kSkew = 60;  // That any sender's clock may have.

}  // namespace

std::optional<std::string> Timeline::Fault(double time, double now, double half_life) const {
  if (std::isnan(time)) return std::nullopt;
  if (time < -1e12) return fmt::format("the time {} is too far in the past", time);

  const bool leaps = time > std::max(now, latest) + std::max(half_life, kSkew);
  if (time > now + kDay || leaps) {
    return fmt::format("the time {} is far in the future; times are in seconds since 1970", time);
  }

  // In a stream whose times count from some other start, milliseconds are not in the future.
  const bool is_thousandfold = position >= 16 && time > 500 * latest && time < 2000 * latest;
  if (is_thousandfold && time > latest + 10 * half_life && time < now - kDay) {
    return fmt::format("the time {} is a thousand times the latest, {}; times are in seconds", time,
                       latest);
  }
  return std::nullopt;
}

void Timeline::Save(Arrays& arrays) const {
  arrays.Put("timeline", RowOf(std::array{position, latest}));
  if (latest_own != Timeline().latest_own) arrays.Put("timeline/own", Matrix(1, 1, latest_own));
}

void Timeline::Load(Arrays& arrays) {
  const Matrix stored = arrays.Take("timeline", 1, 2);
  *this = {stored[0][0], stored[0][1]};
  if (arrays.Has("timeline/own")) latest_own = arrays.Take("timeline/own", 1, 1)[0][0];
}

}  // namespace efda
