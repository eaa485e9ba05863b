// How far the reading of a file has come, in a passing line. It shows only on a terminal, and only
// once the work has taken a noticeable time.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace efda::cli {

class Progress {
 public:
  // `name` is printable.
  explicit Progress(std::string name);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Counts further rows. `share` is how much of the file is done, unless it is a pipe.
  void Advance(std::uint64_t rows, std::optional<double> share);

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::string Line(double seconds, std::optional<double> share) const;

  std::string name_;
  bool is_shown_;
  Clock::time_point start_;
  Clock::time_point due_;
  std::uint64_t rows_ = 0;
};

}  // namespace efda::cli
