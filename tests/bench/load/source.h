// The batches of an operation: the workload's rows over and over, to each model in turn.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "bench/load/setup.h"
#include "feature/batch.h"

namespace efda::bench {

std::vector<std::uint32_t> ReadLabels(const Setup& setup);

class Source {
 public:
  using Take = std::function<void(std::size_t model, const Batch&)>;

  Source(const Setup& setup, Take take);

  // Gives the next blocks of events, and the late labels that fall due.
  void Give(std::size_t blocks);

  // Gives the late labels that are still owed.
  void Settle();

  // Given so far.
  [[nodiscard]] std::uint64_t events() const { return given_ * setup_.block; }

 private:
  void GiveBlock(std::vector<Batch>& batches, std::uint64_t number);
  void GiveLabels(std::uint64_t blocks_owed);

  const Setup& setup_;
  Take take_;
  bool has_ids_;
  std::vector<Batch> events_;
  std::vector<Batch> late_labels_;
  std::uint64_t given_ = 0;  // Both in blocks.
  std::uint64_t labelled_ = 0;
};

}  // namespace efda::bench
