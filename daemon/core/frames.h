// Bytes as a transport has received them from one sender.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

namespace efda::daemon {

struct Frames {
  std::vector<std::string_view> bytes;

  // Keeps the bytes valid. They count against their sender for as long as it exists.
  std::shared_ptr<const void> owner;

  bool is_shed = false;  // The daemon has no room to queue them.
};

}  // namespace efda::daemon
