// What a column's name says about its values. It only ever settles what the values leave open.
#pragma once

#include <cstdint>
#include <string_view>

namespace efda {

enum class NameHint : std::uint8_t { kNone, kCode, kTime, kText };

// By its English words: `merchantId` and `card.zip` name codes; `paid` and `user_age` do not.
NameHint HintOf(std::string_view name);

}  // namespace efda
