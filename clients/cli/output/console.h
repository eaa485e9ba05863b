// Results go to standard output, and messages to standard error.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "cli/output/terminal.h"

namespace efda::cli {

// Throws if the bytes cannot be written.
inline void Write(std::FILE* file, std::string_view bytes) {
  if (isatty(fileno(file)) == 1) ErasePassingLine();
  if (std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() || std::fflush(file) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

template <typename... Args>
void Print(fmt::format_string<Args...> format, Args&&... args) {
  Write(stdout, fmt::format(format, std::forward<Args>(args)...));
}

// One line.
template <typename... Args>
void Say(fmt::format_string<Args...> format, Args&&... args) {
  ErasePassingLine();
  fmt::print(stderr, "efda: {}\n", fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace efda::cli
