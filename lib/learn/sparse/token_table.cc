#include "learn/sparse/token_table.h"

#include <cmath>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "feature/token.h"

namespace efda {
namespace {

// Of the rows that are kept as they were when the table was frozen.
constexpr std::size_t kMostFrozenBytes = 16 * limits::kMebibyte;

// A stored row is its key, its uses and its numbers. Two finite float32 always make a finite
// float64, so they are stored in pairs.
constexpr std::size_t kHeader = 2;

template <typename T>
std::size_t StoredColumns(std::size_t width) {
  return kHeader + (width * sizeof(T) + sizeof(double) - 1) / sizeof(double);
}

}  // namespace

template <typename T>
T* TokenTable<T>::Insert(std::uint64_t key, float uses) {
  if (size() >= most_rows_ + most_rows_ / 4) return nullptr;

  if (free_.empty()) {
    const std::size_t first = chunks_.size() * kChunkRows;
    chunks_.emplace_back(kChunkRows * blank_.size());
    for (std::size_t place = first + kChunkRows; place-- > first;) {
      free_.push_back(static_cast<std::uint32_t>(place));
    }
  }

  const std::uint32_t place = free_.back();
  free_.pop_back();
  index_.emplace(key, Slot{place, uses});
  std::ranges::copy(blank_, RowAt(place));
  return RowAt(place);
}

// Ties go by key, so that the result does not depend on where rows lie.
template <typename T>
void TokenTable<T>::Evict(std::size_t room) {
  std::vector<std::pair<float, std::uint64_t>> ranks;
  ranks.reserve(size());
  for (const auto& [key, slot] : index_) ranks.emplace_back(slot.uses, key);

  const std::size_t count = size() - room * 3 / 4;
  const auto last = ranks.begin() + static_cast<std::ptrdiff_t>(count - 1);
  std::ranges::nth_element(ranks, last);
  evicted_ += count;
  ForEach([cut = *last](std::uint64_t key, float& uses, std::span<T> /*row*/) {
    uses = std::pair(uses, key) <= cut ? 0 : std::max(uses / 2, 1e-30F);
  });
}

template <typename T>
void TokenTable<T>::Release(std::uint64_t key, bool may_go) {
  const auto entry = index_.find(key);
  if (entry == index_.end()) return;

  float& uses = entry->second.uses;
  if (uses > 1.5F)
    --uses;
  else if (may_go)
    uses = 0;
  if (uses > 0) return;

  free_.push_back(entry->second.place);
  index_.erase(entry);
}

template <typename T>
void TokenTable<T>::ForEach(const Visit& visit) {
  Thaw();
  for (auto entry = index_.begin(); entry != index_.end();) {
    auto& [key, slot] = *entry;
    visit(key, slot.uses, {RowAt(slot.place), blank_.size()});
    if (slot.uses > 0) {
      ++entry;
    } else {
      free_.push_back(slot.place);
      index_.erase(entry++);
    }
  }
}

template <typename T>
void TokenTable<T>::Reshape(std::vector<T> blank, const Convert& convert) {
  TokenTable after(most_bytes_);
  after.blank_ = std::move(blank);
  after.most_rows_ = std::max(most_bytes_ / after.RowBytes(), kChunkRows);
  if (size() > after.most_rows_) Evict(after.most_rows_);

  after.evicted_ = evicted_;
  after.index_.reserve(size());
  ForEach([&](std::uint64_t key, float& uses, std::span<T> row) {
    convert(row, {after.Insert(key, uses), after.blank_.size()});
  });
  *this = std::move(after);
}

template <typename T>
void TokenTable<T>::Thaw() {
  is_frozen_ = false;
  changed_.clear();
  earlier_.clear();
}

template <typename T>
void TokenTable<T>::Freeze() {
  Thaw();
  is_frozen_ = true;
}

template <typename T>
void TokenTable<T>::Preserve(std::uint64_t key) {
  if (changed_.size() * RowBytes() > kMostFrozenBytes) return Thaw();

  const auto [entry, is_first] = changed_.try_emplace(key, -1);
  const T* const row = is_first ? Find(key) : nullptr;
  if (row == nullptr) return;
  entry->second = std::ssize(earlier_);
  earlier_.insert(earlier_.end(), row, row + blank_.size());
}

template <typename T>
T* TokenTable<T>::FindFrozen(std::uint64_t key) {
  const auto entry = changed_.find(key);
  if (entry == changed_.end()) return Find(key);
  return entry->second < 0 ? nullptr : earlier_.data() + entry->second;
}

template <typename T>
void TokenTable<T>::Save(const std::string& prefix, Arrays& arrays) const {
  std::vector<std::pair<std::uint64_t, Slot>> entries(index_.begin(), index_.end());
  std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first; });

  const std::size_t width = blank_.size();
  Matrix stored(size(), StoredColumns<T>(width));
  for (std::size_t i = 0; const auto& [key, slot] : entries) {
    const std::span<double> own = stored[i++];
    own[0] = static_cast<double>(key);
    own[1] = slot.uses;
    std::memcpy(&own[kHeader], &chunks_[slot.place / kChunkRows][slot.place % kChunkRows * width],
                width * sizeof(T));
  }
  arrays.PutCounts(prefix + "counts", {size(), evicted_});
  arrays.Put(prefix + "rows", std::move(stored));
}

template <typename T>
void TokenTable<T>::Load(const std::string& prefix, Arrays& arrays) {
  const Indices counts = arrays.TakeCounts(prefix + "counts", {most_rows_, limits::kCount});
  const std::size_t width = blank_.size();
  const Matrix stored = arrays.Take(prefix + "rows", counts[0], StoredColumns<T>(width));
  evicted_ = counts[1];
  index_.reserve(stored.rows());

  const auto refuse = [&prefix] {
    throw Error(Cause::kInvalid, "no events could give the statistics {}rows", prefix);
  };
  for (std::size_t i = 0; i < stored.rows(); ++i) {
    const std::span<const double> own = stored[i];
    if (own[0] < (i == 0 ? 0 : stored[i - 1][0] + 1) || own[0] >= std::exp2(Token::kKeyBits) ||
        own[1] <= 0 || own[1] > 1e30) {
      refuse();
    }

    T* const row = Insert(static_cast<std::uint64_t>(own[0]), static_cast<float>(own[1]));
    std::memcpy(row, &own[kHeader], width * sizeof(T));
    if (!arrays.trusted() && !std::all_of(row, row + width, [](T x) { return std::isfinite(x); }))
      refuse();
  }
}

template class TokenTable<float>;
template class TokenTable<double>;

}  // namespace efda
