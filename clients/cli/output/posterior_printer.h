// Posteriors, one a line: as JSON, or for people with the most probable classes first.
#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "efda/v1/posteriors.pb.h"

namespace efda::cli {

class PosteriorPrinter {
 public:
  enum class Format : std::uint8_t { kJson, kText, kCoordinates };

  PosteriorPrinter(std::FILE* file, Format format) : file_(file), format_(format) {}

  // Prints the first `rows` rows. `lines` has each one's line in its file, or is empty.
  void Print(const v1::Posteriors& posteriors, std::size_t rows,
             std::span<const std::uint64_t> lines);

  // The same, as text that lasts until the next call.
  std::string_view Text(const v1::Posteriors& posteriors, std::size_t rows,
                        std::span<const std::uint64_t> lines);

 private:
  using Texts = google::protobuf::RepeatedPtrField<std::string>;

  // They seldom change, so they are escaped once.
  struct Names {
    Texts given;
    std::vector<std::string> printed;
  };
  void Update(Names& names, const Texts& given) const;

  std::FILE* file_;
  Format format_;
  Names classes_;
  Names features_;
  fmt::memory_buffer buffer_;
};

}  // namespace efda::cli
