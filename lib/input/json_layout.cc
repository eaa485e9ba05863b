#include "input/json_layout.h"

#include <algorithm>
#include <utility>

#include "input/format.h"

namespace efda {
namespace {

std::string_view Skip(std::string_view text, std::string_view bytes) {
  return text.substr(std::min(text.find_first_not_of(bytes), text.size()));
}

}  // namespace

std::optional<bool> JsonLayout::IsNeeded(std::string_view start) {
  if (kByteOrderMark.starts_with(start)) return std::nullopt;

  start = Skip(WithoutByteOrderMark(start), " \t\n");
  if (start.empty()) return std::nullopt;

  const bool is_array = start.front() == '[';
  if (!is_array && start.front() != '{') return false;

  const std::string_view rest = Skip(start.substr(1), is_array ? " \t\n" : " \t");
  if (rest.empty()) return std::nullopt;
  return is_array ? rest.front() == '{' || rest.front() == ']' : rest.front() == '\n';
}

void JsonLayout::Rewrite(std::span<char> bytes) {
  for (char& byte : bytes) {
    if (in_string_) {
      PassString(byte);
    } else if (depth_ > 0) {
      PassInside(byte);
    } else {
      PassBetween(byte);
    }
  }
}

// No string has a line break, so one that is not closed ends with its line.
void JsonLayout::PassString(char& byte) {
  const bool was_escaped = std::exchange(is_escaped_, !is_escaped_ && byte == '\\');
  in_string_ = byte != '\n' && (byte != '"' || was_escaped);
  if (byte == '\n') byte = '\r';
}

void JsonLayout::PassInside(char& byte) {
  in_string_ = byte == '"';
  if (byte == '{' || byte == '[') ++depth_;
  if (byte == '}' || byte == ']') --depth_;
  if (byte == '\n') byte = '\r';
}

void JsonLayout::PassBetween(char& byte) {
  if (byte == '\n') {
    in_value_ = false;
    if (std::exchange(is_ahead_, false)) byte = ' ';
  } else if (byte == '[' && !in_array_) {
    in_array_ = true;
    byte = ' ';
  } else if (byte == ',' || byte == ']') {
    in_array_ = in_array_ && byte != ']';
    is_ahead_ = is_ahead_ || in_value_;
    byte = std::exchange(in_value_, false) ? '\n' : ' ';
  } else if (byte != ' ' && byte != '\t') {
    in_value_ = true;
    is_ahead_ = false;
    if (byte != '}') PassInside(byte);
  }
}

}  // namespace efda
