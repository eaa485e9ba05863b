// Checks on what is thrown, as in EXPECT_THAT([&] { Parse(""); }, Fails(Cause::kInvalid, "empty")).
#pragma once

#include <string>

#include <gmock/gmock.h>

#include "base/error.h"

namespace efda::test {

inline auto Fails(Cause cause, const std::string& message_part = {}) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::cause, cause),
                     testing::Property(&Error::what, testing::HasSubstr(message_part))));
}

}  // namespace efda::test
