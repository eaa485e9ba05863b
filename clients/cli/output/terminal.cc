#include "cli/output/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace efda::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr std::string_view kEraseBelow = "\x1b[J";
constexpr std::string_view kGoHome = "\x1b[H";

bool has_passing_line = false;

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// The terminal cuts long lines, instead of wrapping them.
std::string Unwrapped(std::string_view text) { return fmt::format("\x1b[?7l{}\x1b[?7h", text); }

bool IsInBackground() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

void Decorate(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stderr); }

}  // namespace

bool IsTerminal(std::FILE* file) { return isatty(fileno(file)) == 1 && Variable("TERM") != "dumb"; }

TerminalSize SizeOf(std::FILE* file) {
  winsize size{};
  if (ioctl(fileno(file), TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
    return {};
  return {.columns = size.ws_col, .rows = size.ws_row};
}

// fmt pads by display width, so its padding tells that width.
std::size_t DisplayWidth(std::string_view text) {
  const std::size_t padded = text.size() + 1;
  return padded - (fmt::formatted_size("{:{}}", text, padded) - text.size());
}

std::string Bold(const std::string& text) {
  static const bool kIsWanted = IsTerminal(stdout) && Variable("NO_COLOR").empty();
  return kIsWanted ? "\x1b[1m" + text + "\x1b[0m" : text;
}

void ShowPassingLine(std::string_view line) {
  has_passing_line = !IsInBackground();
  if (has_passing_line) Decorate(fmt::format("{}{}", kEraseLine, Unwrapped(line)));
}

void ErasePassingLine() {
  if (std::exchange(has_passing_line, false)) Decorate(kEraseLine);
}

std::string Screenful(const std::string& text) {
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  lines.resize(std::min(lines.size(), SizeOf(stdout).rows));
  for (std::string& line : lines) line.insert(0, kEraseLine);
  return fmt::format("{}{}{}", kGoHome, Unwrapped(absl::StrJoin(lines, "\n")), kEraseBelow);
}

}  // namespace efda::cli
