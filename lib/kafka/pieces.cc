#include "kafka/pieces.h"

#include <charconv>
#include <cstdint>
#include <utility>

#include <xxhash.h>

#include "base/error.h"
#include "base/text.h"

namespace efda::kafka {
namespace {

struct Header {
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  bool operator==(const Header&) const = default;
};

Header HeaderFor(std::string_view body) {
  return {body.size(), XXH3_64bits(body.data(), body.size())};
}

Header HeaderIn(std::string_view sealed) {
  Header header;
  sealed.copy(reinterpret_cast<char*>(&header), sizeof(header));
  return header;
}

struct Key {
  std::string_view name;
  std::size_t index = 0;
};

std::string KeyOf(std::string_view name, std::size_t index) {
  return fmt::format("{}#{}", name, index);
}

std::optional<Key> Split(std::string_view text) {
  const std::size_t mark = text.rfind('#');
  if (mark == std::string_view::npos) return std::nullopt;

  Key key{text.substr(0, mark)};
  const auto [end, fault] = std::from_chars(text.begin() + mark + 1, text.end(), key.index);
  return fault == std::errc() && end == text.end() ? std::optional(key) : std::nullopt;
}

}  // namespace

std::string Seal(std::string_view body) {
  const Header header = HeaderFor(body);
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)).append(body);
}

std::string_view Unseal(std::string_view sealed) {
  if (sealed.size() < sizeof(Header) ||
      HeaderIn(sealed) != HeaderFor(sealed.substr(sizeof(Header)))) {
    throw Error(Cause::kInvalid, "a stored value is damaged: its checksum does not match");
  }
  return sealed.substr(sizeof(Header));
}

void PieceWriter::Append(const std::string& name, std::string_view bytes) {
  for (std::size_t first = 0; first < bytes.size(); first += kPieceBytes) {
    send_(KeyOf(name, counts_[name]++), bytes.substr(first, kPieceBytes));
  }
}

void PieceWriter::Replace(const std::string& name, std::string_view bytes) {
  const std::size_t before = std::exchange(counts_[name], 0);
  Append(name, bytes);
  for (std::size_t index = counts_[name]; index < before; ++index) {
    send_(KeyOf(name, index), std::nullopt);
  }
  if (bytes.empty()) counts_.erase(name);
}

void PieceCollector::Add(std::string_view key, std::optional<std::string_view> value) {
  const std::optional<Key> split = Split(key);
  if (!split) throw Error(Cause::kInvalid, "a stored record has the unknown key {}", Quoted(key));

  const auto entry = pieces_.try_emplace(std::string(split->name)).first;
  if (value) {
    entry->second[split->index] = *value;
  } else {
    entry->second.erase(split->index);
  }
  if (entry->second.empty()) pieces_.erase(entry);
}

PieceCounts PieceCollector::Counts() const {
  PieceCounts counts;
  for (const auto& [name, pieces] : pieces_) counts[name] = pieces.size();
  return counts;
}

std::string PieceCollector::Take(const std::string& name) {
  const auto entry = pieces_.extract(name);
  if (entry.empty() || entry.mapped().rbegin()->first + 1 != entry.mapped().size()) {
    throw Error(Cause::kInvalid, "a piece of the stored value {} is missing", Quoted(name));
  }

  std::string value;
  for (const auto& [index, piece] : entry.mapped()) value += piece;
  return value;
}

// Compaction removes a piece only for a later one of its key, which a new first piece precedes.
std::optional<std::string> PieceFollower::Add(std::string_view key, std::string_view value) {
  const std::optional<Key> split = Split(key);
  if (!split || split->name != name_) return std::nullopt;

  if (split->index != next_) {
    sealed_.clear();
    next_ = 0;
    if (split->index != 0) return std::nullopt;
  }
  sealed_ += value;
  ++next_;
  if (sealed_.size() < sizeof(Header) + HeaderIn(sealed_).size) return std::nullopt;

  next_ = 0;
  return std::exchange(sealed_, {});
}

}  // namespace efda::kafka
