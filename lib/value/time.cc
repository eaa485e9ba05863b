#include "value/time.h"

#include <algorithm>
#include <string>

#include <absl/time/time.h>

namespace efda {

std::optional<Moment> ReadTime(double number) { return Moment{number}; }

std::optional<Moment> ReadTime(std::string_view text, DecimalMark mark) {
  constexpr std::size_t kDateLength = 10;
  if (text.size() < kDateLength || (text[4] != '-' && text[4] != '/')) {
    const std::optional<double> number = ReadNumber(text, mark);
    return number ? ReadTime(*number) : std::nullopt;
  }

  std::string iso(text);
  std::ranges::replace(iso, '/', '-');
  if (iso.size() > kDateLength && iso[kDateLength] == ' ') iso[kDateLength] = 'T';
  for (const char* format :
       {"%Y-%m-%dT%H:%M:%E*S %Ez", "%Y-%m-%dT%H:%M:%E*S", "%Y-%m-%dT%H:%M:%E*S UTC",
        "%Y-%m-%dT%H:%M %Ez", "%Y-%m-%dT%H:%M", "%Y-%m-%d"}) {
    if (absl::Time time; absl::ParseTime(format, iso, &time, nullptr)) {
      return Moment{absl::ToDoubleSeconds(time - absl::UnixEpoch())};
    }
  }
  return std::nullopt;
}

}  // namespace efda
