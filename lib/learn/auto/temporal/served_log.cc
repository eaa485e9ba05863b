#include "learn/auto/temporal/served_log.h"

#include "learn/auto/random.h"

namespace efda {
namespace {

constexpr std::size_t kMostServed = 2048;

// What is left of the longest delay after one more label.
constexpr double kDelayFade = 0.9999;

}  // namespace

bool ServedLog::Wants(double position, double share) const {
  return entries_.size() < kMostServed &&
         (entries_.empty() || entries_.back().position < position) &&
         UniformFor(position, Draw::kRecord) < std::min(share, 0.75 * kMostServed / (delay_ + 1));
}

void ServedLog::Label(double position, std::int32_t k, double delay) {
  delay_ = std::max(kDelayFade * delay_, std::min(delay, kLongestDelay));

  const auto entry = std::ranges::lower_bound(entries_, position, {}, &Entry::position);
  if (entry != entries_.end() && entry->position == position) entry->k = k;
}

std::vector<ServedLog::Entry> ServedLog::Release(double position) {
  std::vector<Entry> released;
  for (; !entries_.empty(); entries_.pop_front()) {
    Entry& entry = entries_.front();
    if (entry.k != kNone) {
      released.push_back(std::move(entry));
    } else if (position - entry.position <= 1.25 * delay_ + 1) {
      break;
    }
  }
  return released;
}

void ServedLog::Store(const Archive& archive, std::size_t classes) {
  std::size_t count = entries_.size();
  archive.Scalars("size", count, delay_);
  archive.Require(count <= kMostServed);
  entries_.resize(count);

  archive.Column("positions", entries_, &Entry::position);
  archive.Column("contexts", entries_, &Entry::context);
  archive.Column("classes", entries_, &Entry::k);
  archive.Column("logits", entries_, &Entry::logits);
  archive.Column("changes", entries_, &Entry::changes);
  for (const Entry& entry : entries_)
    archive.Require(entry.k >= kNone && std::cmp_less(entry.k, classes));
}

}  // namespace efda
