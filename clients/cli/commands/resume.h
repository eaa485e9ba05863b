// What lets an interrupted `efda learn` go on. Its token is PRODUCER:ROWS:DIGEST: the daemon knows
// how many of the producer's rows it has, and the digest of the first ROWS shows that the file is
// the same. A bare name will do as a token, and is then not checked.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "feature/batch.h"

namespace efda::cli {

class Resume {
 public:
  Resume(const std::optional<std::string>& token, const std::string& model);

  [[nodiscard]] const std::string& producer() const { return producer_; }

  // Each of these throws if going on would lose rows, or count some twice.
  void CheckDaemon(std::uint64_t daemon_rows) const;
  void Add(const Batch& batch, std::uint64_t confirmed);
  void CheckEnd(std::uint64_t daemon_rows) const;

  // Add() has found that the file is not the token's.
  [[nodiscard]] bool has_other_rows() const { return has_other_rows_; }

  [[nodiscard]] std::string Token(std::uint64_t confirmed) const;

 private:
  struct Point {
    std::uint64_t rows = 0;
    std::uint64_t digest = 0;
  };

  std::string producer_;
  Point given_;
  std::deque<Point> points_;  // At the ends of batches; the last is where the file has come to.
  bool has_other_rows_ = false;
};

}  // namespace efda::cli
