// Reports a file's refused rows on standard error. A program gets every one. A terminal gets the
// first few of each column, and at the end a count of the rest.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "input/event_reader.h"

namespace efda::cli {

class RefusalPrinter {
 public:
  explicit RefusalPrinter(std::string file);
  RefusalPrinter(const RefusalPrinter&) = delete;
  ~RefusalPrinter();

  void Print(const LineError& error);

 private:
  std::string file_;
  bool is_capped_;
  std::map<std::string, std::uint64_t> by_column_;
  std::uint64_t unlisted_ = 0;
};

}  // namespace efda::cli
