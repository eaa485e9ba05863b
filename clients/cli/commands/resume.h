// What lets an interrupted `efda learn` go on. The daemon keeps, for the run's name, how many rows
// it has and a digest of them, which shows that the file and the model are still the same. A token
// is that name, with the rows that were acknowledged after a colon.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "efda/v1/control.pb.h"
#include "feature/batch.h"

namespace efda::cli {

class Resume {
 public:
  Resume(const std::optional<std::string>& token, const std::string& model);

  [[nodiscard]] const std::string& producer() const { return producer_; }

  // Each of these throws if going on would lose rows, or count some twice. Add() returns the digest
  // of all rows so far.
  void Start(const v1::Producer& at_daemon);
  std::uint64_t Add(const Batch& batch);
  void End() const;

  // The rows that the daemon has are the file's first.
  [[nodiscard]] bool is_verified() const { return rows_ >= at_daemon_.sequence(); }

  [[nodiscard]] std::string Token(std::uint64_t confirmed) const;

 private:
  std::string producer_;
  std::uint64_t acknowledged_ = 0;
  v1::Producer at_daemon_;

  std::uint64_t rows_ = 0;
  std::uint64_t digest_;
};

}  // namespace efda::cli
