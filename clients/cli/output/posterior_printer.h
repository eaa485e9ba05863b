// Posteriors, one a line: as JSON, or for people with the most probable classes first.
#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "output/posterior_rows.h"

namespace efda::cli {

class PosteriorPrinter {
 public:
  enum class Format : std::uint8_t { kJson, kText, kCoordinates };

  PosteriorPrinter(std::FILE* file, Format format);

  // Prints the first `rows` rows. `lines` has each one's line in its file, or is empty.
  void Print(const v1::Posteriors& posteriors, std::size_t rows,
             std::span<const std::uint64_t> lines);

  // The same, as text that lasts until the next call.
  std::string_view Text(const v1::Posteriors& posteriors, std::size_t rows,
                        std::span<const std::uint64_t> lines);

 private:
  std::FILE* file_;
  Format format_;
  PosteriorRows rows_;
  fmt::memory_buffer buffer_;
};

// Adds a line for people.
void AddText(const PosteriorRow& row, bool with_classes, fmt::memory_buffer& buffer);

}  // namespace efda::cli
