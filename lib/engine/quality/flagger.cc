#include "engine/quality/flagger.h"

#include <cmath>

#include "engine/quality/verdict.h"

namespace efda {
namespace {

// The counts are halved when they hold so many events, and so many that were flagged.
constexpr double kCountedEvents = 4096;
constexpr double kFlagged = 200;

}  // namespace

void Flagger::Recount() {
  rank_ = Verdict::kRanks - 1;
  above_ = 0;
  total_ = kernels::AbsoluteSum(counts_.values());
}

bool Flagger::Take(float probability, double share) {
  if (counts_.rows() == 0 || total_ >= std::max(kCountedEvents, kFlagged / share)) {
    counts_.Grow(1, Verdict::kRanks);
    for (double& count : counts_.values()) count = count > 1e-6 ? count / 2 : 0;
    Recount();
  }

  const std::span<double> counts = counts_[0];
  const auto rank = static_cast<std::size_t>(Verdict::Rank(1 - probability, probability));
  ++counts[rank];
  ++total_;
  above_ += rank > rank_ ? 1 : 0;

  const double wanted = share * total_;
  while (above_ > wanted && rank_ + 1 < counts.size()) above_ -= counts[++rank_];
  while (above_ + counts[rank_] <= wanted && rank_ > 0) above_ += counts[rank_--];
  if (rank != rank_) return rank > rank_;

  credit_ += (wanted - above_) / counts[rank];
  if (credit_ < 1) return false;
  --credit_;
  return true;
}

double Flagger::Threshold(double share) const {
  double above = 0;
  for (std::size_t rank = counts_.columns(); rank-- > 0;) {
    if (counts_[0][rank] == 0) continue;
    if (above + counts_[0][rank] / 2 > share * total_) return Verdict::LowestOf(rank + 1);
    above += counts_[0][rank];
  }
  return total_ > 0 ? 0 : HUGE_VAL;
}

void Flagger::Save(Arrays& arrays) const {
  if (counts_.rows() == 0) return;
  arrays.Put("flagger/counts", counts_);
  arrays.Put("flagger/credit", Matrix(1, 1, credit_));
}

void Flagger::Load(Arrays& arrays) {
  if (!arrays.Has("flagger/counts")) return;
  counts_ = arrays.TakeNonNegative("flagger/counts", 1, Verdict::kRanks);
  credit_ = arrays.Take("flagger/credit", 1, 1)[0][0];
  Recount();
}

}  // namespace efda
