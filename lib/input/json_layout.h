// Makes JSON Lines, in place, of a stream that is an array of objects or has its objects spread
// over lines. A line break inside an object becomes "\r", so that lines can still be counted.
// Objects that share a line get one each.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace efda {

class JsonLayout {
 public:
  // Whether a stream that starts so needs it. Nothing if that is not clear yet.
  static std::optional<bool> IsNeeded(std::string_view start);

  // Takes the stream's next bytes, whose lines end in "\n".
  void Rewrite(std::span<char> bytes);

  // All that the bytes so far have opened is closed.
  [[nodiscard]] bool is_whole() const { return depth_ == 0 && !in_array_ && !in_string_; }

 private:
  void PassString(char& byte);
  void PassInside(char& byte);
  void PassBetween(char& byte);

  std::size_t depth_ = 0;  // The array around the objects does not count.
  bool in_array_ = false;
  bool in_string_ = false;
  bool is_escaped_ = false;
  bool in_value_ = false;  // Its line has not been ended.
  bool is_ahead_ = false;  // The last line was ended before the file ended it.
};

}  // namespace efda
