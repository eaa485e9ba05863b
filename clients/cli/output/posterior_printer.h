// Posteriors, one a line: as JSON, or for people with the most probable classes first.
#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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

 private:
  struct Row {
    const v1::Posteriors& message;
    std::size_t index;
    std::span<const float> probabilities;

    [[nodiscard]] std::string_view id() const;
    [[nodiscard]] std::size_t ClassAt(std::size_t column) const;
    [[nodiscard]] std::optional<std::size_t> Predicted() const;
    [[nodiscard]] bool Abstains() const;
    [[nodiscard]] std::span<const double> Of(const v1::Table& extra) const;

    // Empty if it has no such extra, or no value in it.
    [[nodiscard]] std::span<const double> Of(std::string_view extra) const;
    [[nodiscard]] const v1::Table* Find(std::string_view extra) const;
  };

  void SetClasses(const v1::Posteriors& posteriors);
  void AddJson(const Row& row, std::uint64_t line, std::uint64_t learned);
  void AddJsonExtra(const Row& row, const v1::Table& extra);
  void AddJsonReasons(const Row& row);
  void AddJsonNumber(double value);
  void AddText(const Row& row);
  void AddTextExtras(const Row& row);
  void AddTextReasons(const Row& row);
  [[nodiscard]] const std::string& ClassNamed(double index) const {
    return printed_classes_.at(static_cast<std::size_t>(index));
  }
  void Append(std::string_view text) { buffer_.append(text); }

  std::FILE* file_;
  Format format_;
  std::vector<std::string> classes_;
  std::vector<std::string> printed_classes_;
  fmt::memory_buffer buffer_;
};

}  // namespace efda::cli
