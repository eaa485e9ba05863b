#include "engine/memory/event.h"

#include <cmath>
#include <map>
#include <variant>

#include "engine/bytes.h"
#include "engine/memory/spares.h"

namespace efda {
namespace {

// No UTF-8 has this byte.
constexpr char kSoft = '\xff';

// Of the fields that most events leave out.
enum Has : std::uint8_t { kTime = 1, kPosition = 2, kWeight = 4, kVerdict = 8 };

// Writes as bytes.h does, but into room that is known to be there; or only measures.
template <bool Writes>
struct Cursor {
  char* start = nullptr;
  std::size_t size = 0;

  void Bytes(std::string_view part) {
    if constexpr (Writes) part.copy(start + size, part.size());
    size += part.size();
  }

  void Number(double number) { Bytes(bytes::Of(std::span(&number, 1))); }

  void Count(std::uint64_t count) {
    do {
      if constexpr (Writes) start[size] = static_cast<char>(count < 0x80 ? count : count | 0x80);
      ++size;
    } while ((count >>= 7) > 0);
  }

  void Text(std::string_view text) {
    Count(text.size());
    Bytes(text);
  }

  void Body(const Event& event) {
    const int has = (event.stamp.time != event.received ? kTime : 0) |
                    (event.stamp.position != 0 ? kPosition : 0) |
                    (event.weight != 1 ? kWeight : 0) | (event.verdict != 0 ? kVerdict : 0);
    Text(event.id);
    Count(event.serial);
    Count(event.layout);
    Count(static_cast<std::uint64_t>(has));

    Number(event.received);
    if ((has & kTime) != 0) Number(event.stamp.time);
    if ((has & kPosition) != 0) Number(event.stamp.position);
    if ((has & kWeight) != 0) Number(event.weight);
    if ((has & kVerdict) != 0) Count(event.verdict);

    Text(event.values);
    Text(event.served);
    Bytes(event.label);
  }
};

// The size of its body, and the body, into what `allocate(size)` gives.
template <typename Allocator>
void Write(const Event& event, Allocator allocate) {
  Cursor<false> measure;
  measure.Body(event);
  const std::size_t body = measure.size;
  measure.Count(body);

  Cursor<true> cursor{allocate(measure.size)};
  cursor.Count(body);
  cursor.Body(event);
}

// From bytes that Write() has made.
std::size_t ReadCount(const char*& next) {
  std::size_t count = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*next++);
    count |= std::size_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return count;
  }
}

using Value = std::variant<double, std::string_view>;

std::map<std::string_view, Value> ByName(const Columns& columns, std::string_view values) {
  std::map<std::string_view, Value> present;
  for (const std::string& name : columns.numbers) {
    const double number = columns.single ? bytes::Take<float>(values) : bytes::Take<double>(values);
    if (!std::isnan(number)) present.emplace(name, number);
  }
  for (const std::string& name : columns.categories) {
    if (const std::string_view text = bytes::TakeText(values); !text.empty()) {
      present.emplace(name, text);
    }
  }
  return present;
}

}  // namespace

std::string_view Encode(const Event& event) {
  thread_local std::string encoded;
  Write(event, [](std::size_t size) {
    encoded.resize(size);
    return encoded.data();
  });
  return encoded;
}

Packed Pack(const Event& event) {
  Packed packed;
  Write(event, [&packed](std::size_t size) {
    packed = Allocate(size);
    return packed.get();
  });
  return packed;
}

Event TakeEvent(std::string_view& bytes) {
  std::string_view own = bytes::TakeText(bytes);
  Event event{.id = bytes::TakeText(own)};
  event.serial = bytes::TakeCount(own);
  event.layout = bytes::TakeCount(own);

  const std::uint64_t has = bytes::TakeCount(own);
  event.received = bytes::Take<double>(own);
  event.stamp.time = (has & kTime) != 0 ? bytes::Take<double>(own) : event.received;
  if ((has & kPosition) != 0) event.stamp.position = bytes::Take<double>(own);
  if ((has & kWeight) != 0) event.weight = bytes::Take<double>(own);
  if ((has & kVerdict) != 0) event.verdict = bytes::TakeCount(own);

  event.values = bytes::TakeText(own);
  event.served = bytes::TakeText(own);
  event.label = own;
  return event;
}

std::string_view BytesOf(const char* packed) {
  const char* body = packed;
  const std::size_t size = ReadCount(body);
  return {packed, body + size};
}

std::string_view IdOf(const char* packed) {
  ReadCount(packed);
  const std::size_t size = ReadCount(packed);
  return {packed, size};
}

void PutValues(const Batch& batch, std::size_t row, std::string& values) {
  const std::size_t row_bytes = batch.numbers.bytes.size() / batch.rows;
  values.assign(batch.numbers.bytes, row * row_bytes, row_bytes);
  for (const TextColumn& column : batch.categories) bytes::PutText(column[row], values);
}

bool AreSame(const Columns& left_columns, std::string_view left, const Columns& right_columns,
             std::string_view right) {
  return (left == right && left_columns == right_columns) ||
         ByName(left_columns, left) == ByName(right_columns, right);
}

std::string_view LabelOf(const Batch& batch, std::size_t row, std::string& storage) {
  std::vector<Share> shares;
  for (std::size_t i = 0; i < batch.soft_classes.size(); ++i) {
    if (const double share = batch.Shares(row)[i]; share > 0) {
      shares.push_back({batch.soft_classes[i], share});
    }
  }
  if (shares.empty()) return batch.labels[row];
  return storage = LabelOf(shares);
}

std::string LabelOf(const std::vector<Share>& shares) {
  if (shares.size() <= 1) return shares.empty() ? "" : shares[0].name;
  std::string label(1, kSoft);
  for (const auto& [name, share] : shares) {
    bytes::PutText(name, label);
    bytes::Put(share, label);
  }
  return label;
}

bool IsSoft(std::string_view label) { return label.starts_with(kSoft); }

std::vector<Share> SharesOf(std::string_view label) {
  if (!IsSoft(label)) return {{std::string(label), 1}};
  std::vector<Share> shares;
  for (label.remove_prefix(1); !label.empty();) {
    shares.push_back({std::string(bytes::TakeText(label)), bytes::Take<double>(label)});
  }
  return shares;
}

}  // namespace efda
