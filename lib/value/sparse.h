// A sparse vector or a bag of tokens, as text: entries such as `word` or `17:0.5`, between spaces.
// An entry without a value has the value 1. In a token, a backslash makes the next byte plain.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace efda {

void AppendEntry(std::string_view token, double value, std::string& text);

class SparseReader {
 public:
  struct Entry {
    std::string_view token;  // Valid until the next entry is read.
    double value = 1;
  };

  explicit SparseReader(std::string_view text) : rest_(text) {}

  // Nothing at the end. If what follows an entry's last colon is no number, it is all one token.
  std::optional<Entry> Next();

 private:
  std::string_view rest_;
  std::string token_;
};

}  // namespace efda
