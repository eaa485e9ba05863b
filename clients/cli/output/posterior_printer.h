// Posteriors, one a line: as JSON, or for people with the most probable classes first.
#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

namespace efda::cli {

class PosteriorPrinter {
 public:
  struct Row {
    std::string_view id;     // Empty if it has none.
    std::uint64_t line = 0;  // In its file; 0 if it came from none.
    std::span<const float> probabilities;
    std::uint64_t learned = 0;
  };

  PosteriorPrinter(std::FILE* file, bool json) : file_(file), json_(json) {}

  void SetClasses(std::vector<std::string_view> classes);
  void Add(const Row& row) { json_ ? AddJson(row) : AddText(row); }
  void Flush();

 private:
  void AddJson(const Row& row);
  void AddText(const Row& row);
  void Append(std::string_view text) { buffer_.append(text); }

  std::FILE* file_;
  bool json_;
  std::vector<std::string> classes_;
  std::vector<std::string> printed_classes_;
  fmt::memory_buffer buffer_;
};

}  // namespace efda::cli
