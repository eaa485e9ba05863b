// What only a terminal gets: bold text, a passing line, and a screen that is drawn over. None of it
// leaves the terminal in another mode, so a program may end at any moment.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

namespace efda::cli {

// One that knows control sequences.
bool IsTerminal(std::FILE* file);

struct TerminalSize {
  std::size_t columns = 80;
  std::size_t rows = 24;
};
TerminalSize SizeOf(std::FILE* file);

// The columns that printable text takes: two for an East Asian character.
std::size_t DisplayWidth(std::string_view text);

// If standard output is a terminal, and NO_COLOR is not set.
std::string Bold(const std::string& text);

// A line on standard error, which must be a terminal. It stays until it is replaced or erased; any
// other output must erase it first.
void ShowPassingLine(std::string_view line);
void ErasePassingLine();

// The bytes that put `text` in place of all that standard output's terminal shows, as far as it
// fits.
std::string Screenful(const std::string& text);

}  // namespace efda::cli
