#include "learn/auto/pace.h"

#include <array>
#include <bit>
#include <cmath>
#include <tuple>

#include "learn/auto/dice.h"
#include "learn/auto/stored.h"
#include "learn/milestones.h"

namespace efda {
namespace {

constexpr double kFade = 1 - 1.0 / 4096;
constexpr double kMostMisses = 0.1;

constexpr std::size_t kMostEntries = 2048;
constexpr std::size_t kMostValues = 500'000;

// While the table is full, an entry holds its place for so many events. So a long delay still
// leaves a sample of the events to learn from.
constexpr std::size_t kPatience = 100'000;

constexpr int kHashBits = 52;  // So that a double holds it.

// A later level may well be unseen when its event is served, and known when it is labelled.
constexpr std::int32_t kHashedLevels = 64;

// Missing values add nothing, so a feature that arrives later changes no hash.
std::uint64_t HashOf(const Rows& row) {
  std::uint64_t hash = 0;
  for (std::size_t j = 0; j < row.numbers.columns; ++j) {
    const double value = row.numbers[0][j];
    if (!std::isnan(value)) hash = Dice(hash + j + std::bit_cast<std::uint64_t>(value)).Bits();
  }
  for (std::size_t j = 0; j < row.levels.columns; ++j) {
    const std::int32_t level = row.levels[0][j];
    if (level < 0 || level >= kHashedLevels) continue;
    hash = Dice(hash + (j << 32) + static_cast<std::uint64_t>(level)).Bits();
  }
  return hash >> (64 - kHashBits);
}

}  // namespace

Pace::Labels Pace::labels() const {
  if (!unanswered_ && misses_ <= kMostMisses * events_) return Labels::kInStep;
  const auto silence = static_cast<double>(awaited_ - awaited_at_label_);
  return silence < 4 * delay_ ? Labels::kLate : Labels::kAbsent;
}

void Pace::Count(bool in_step) {
  events_ = events_ * kFade + 1;
  misses_ = (misses_ > 1e-9 ? misses_ * kFade : 0) + (in_step ? 0 : 1);
}

Matrix Pace::Take(std::map<std::uint64_t, Entry>::iterator entry) {
  Matrix opinions = std::move(entry->second.opinions);
  values_ -= opinions.values().size();
  hashes_.erase(entry->second.time);
  entries_.erase(entry);
  return opinions;
}

void Pace::Serve(const Rows& row) {
  if (unanswered_) Count(false);
  unanswered_ = HashOf(row);
}

bool Pace::Await() {
  ++awaited_;
  const auto is_full = [this] { return entries_.size() >= kMostEntries || values_ >= kMostValues; };
  if (is_full() && hashes_.begin()->first + kPatience < awaited_) {
    Take(entries_.find(hashes_.begin()->second));
  }
  return !is_full() && !entries_.contains(*unanswered_);
}

void Pace::Keep(const Matrix& opinions) {
  entries_[*unanswered_] = {awaited_, opinions};
  hashes_[awaited_] = *unanswered_;
  values_ += opinions.values().size();
}

std::optional<Matrix> Pace::Answer(const Rows& row) {
  if (!unanswered_ && entries_.empty()) {
    Count(true);
    return std::nullopt;
  }

  const std::uint64_t hash = HashOf(row);
  const auto entry = entries_.find(hash);
  if (entry != entries_.end() && entry->second.time < awaited_) {
    if (unanswered_ == hash) unanswered_.reset();  // A later event with the same values.
    const auto delay = static_cast<double>(awaited_ - entry->second.time + 1);
    delay_ += (delay - delay_) / (delay_ > 0 ? 64 : 1);
    awaited_at_label_ = awaited_;
    return Take(entry);
  }

  if (entry != entries_.end()) Take(entry);
  if (unanswered_ && unanswered_ != hash) Count(false);
  Count(true);
  unanswered_.reset();
  return std::nullopt;
}

void Pace::DropOpinions() {
  entries_.clear();
  hashes_.clear();
  values_ = 0;
}

// A stored entry is its hash, its time and its number of classes. Its opinions follow those of the
// one before, a class a row.
void Pace::Save(Arrays& arrays) const {
  Matrix entries(entries_.size(), 3);
  Matrix opinions;
  for (std::size_t i = 0; const auto& [hash, entry] : entries_) {
    const Indices row{hash, entry.time, entry.opinions.columns()};
    std::ranges::copy(row, entries[i++].begin());

    const std::size_t first = opinions.rows();
    opinions.Grow(first + entry.opinions.columns(), entry.opinions.rows());
    std::ranges::copy(Transposed(entry.opinions).values(), opinions[first].begin());
  }

  PutRows("pace/entries", std::move(entries), arrays);
  arrays.Put("pace/opinions", RowOf(opinions.values()));
  arrays.Put("pace/means", RowOf(std::array{events_, misses_, delay_}));
  arrays.PutCounts("pace/counts",
                   {awaited_, awaited_at_label_, unanswered_ ? *unanswered_ + 1 : 0});
}

void Pace::Load(std::size_t opinions, std::size_t classes, Arrays& arrays) {
  constexpr std::size_t kHashes = std::size_t{1} << kHashBits;
  const std::vector<double> means = TakeWeights("pace/means", 3, arrays);
  const Indices counts = arrays.TakeCounts("pace/counts", {kMostRows, kMostRows, kHashes});
  std::tie(events_, misses_, delay_) = std::tuple(means[0], means[1], means[2]);
  std::tie(awaited_, awaited_at_label_) = std::tuple(counts[0], counts[1]);
  if (counts[2] > 0) unanswered_ = counts[2] - 1;

  const Matrix entries = TakeRows("pace/entries", kMostEntries, 3, arrays);
  for (std::size_t i = 0; i < entries.rows(); ++i) {
    values_ += opinions * IndexBelow(classes + 1, entries[i][2]);
  }
  const Matrix values = arrays.Take("pace/opinions", 1, values_);

  Require(std::ranges::all_of(values[0], [](double x) { return std::abs(x) < 1e3; }));

  const double* next = values[0].data();
  for (std::size_t i = 0; i < entries.rows(); ++i) {
    const std::uint64_t hash = IndexBelow(kHashes, entries[i][0]);
    const std::size_t time = IndexBelow(awaited_ + 1, entries[i][1]);
    const ConstView own{next, IndexBelow(classes + 1, entries[i][2]), opinions};
    Require(own.rows > 0 && entries_.emplace(hash, Entry{time, Transposed(own)}).second);
    Require(hashes_.emplace(time, hash).second);
    next += own.rows * own.columns;
  }
}

}  // namespace efda
