#include "engine/log/event.h"

#include <cmath>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "engine/log/bytes.h"
#include "value/number.h"

namespace efda {
namespace {

// No UTF-8 has this byte.
constexpr char kSoft = '\xff';

// Of the fields that most events leave out.
enum Has : std::uint8_t {
  kTime = 1,
  kPosition = 2,
  kWeight = 4,
  kVerdict = 8,
  kEntry = 16,
  kDefault = 32,
  kErases = 64
};

using Checksum = std::uint32_t;

Checksum ChecksumOf(std::string_view bytes) {
  return static_cast<Checksum>(XXH3_64bits(bytes.data(), bytes.size()));
}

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
    const int has = (event.has_own_time() ? kTime : 0) | (event.is_default ? kDefault : 0) |
                    (event.erases ? kErases : 0) | (event.stamp.position != 0 ? kPosition : 0) |
                    (event.weight != 1 ? kWeight : 0) | (event.verdict != 0 ? kVerdict : 0) |
                    (event.entry != Event::Entry::kEvent ? kEntry : 0);
    Text(event.id);
    Count(event.serial);
    Count(event.layout);
    Count(static_cast<std::uint64_t>(has));

    Number(event.received);
    if ((has & kTime) != 0) Number(event.stamp.time);
    if ((has & kPosition) != 0) Number(event.stamp.position);
    if ((has & kWeight) != 0) Number(event.weight);
    if ((has & kVerdict) != 0) Count(event.verdict);

    if ((has & kEntry) != 0) {
      Count(static_cast<std::uint64_t>(event.entry));
      Count(event.target);
    }
    Text(event.values);
    Text(event.served);
    Bytes(event.label);
  }
};

std::size_t BodySize(const Event& event) {
  Cursor<false> measure;
  measure.Body(event);
  return measure.size;
}

// Calls `visit(name, value)` for each that is not missing.
void ForEachValue(const Columns& columns, std::string_view values, auto visit) {
  for (const std::string& name : columns.numbers) {
    const double number = columns.single ? bytes::Take<float>(values) : bytes::Take<double>(values);
    if (!std::isnan(number)) visit(name, number);
  }
  for (const std::string& name : columns.categories) {
    if (const std::string_view text = bytes::TakeText(values); !text.empty()) visit(name, text);
  }
}

// One way in may bring a value as a number, and another as its text.
bool IsSameValue(Value left, Value right) {
  if (left.index() == right.index()) return left == right;
  if (std::holds_alternative<double>(right)) std::swap(left, right);
  return ReadNumber(std::get<std::string_view>(right), DecimalMark::kPoint) ==
         std::get<double>(left);
}

}  // namespace

std::optional<Value> ValueIn(const Columns& columns, std::string_view values,
                             const std::string& column) {
  std::optional<Value> found;
  ForEachValue(columns, values, [&](const std::string& name, Value value) {
    if (name == column) found = value;
  });
  return found;
}

std::map<std::string_view, Value> ByName(const Columns& columns, std::string_view values) {
  std::map<std::string_view, Value> present;
  ForEachValue(columns, values,
               [&](const std::string& name, Value value) { present.emplace(name, value); });
  return present;
}

std::size_t EntrySize(const Event& event) {
  Cursor<false> measure{.size = BodySize(event)};
  measure.Count(measure.size);
  return measure.size + sizeof(Checksum);
}

void WriteEntry(const Event& event, std::span<char> bytes) {
  Cursor<true> cursor{bytes.data()};
  cursor.Count(BodySize(event));
  cursor.Body(event);

  const Checksum checksum = ChecksumOf({bytes.data(), cursor.size});
  cursor.Bytes(bytes::Of(std::span(&checksum, 1)));
}

Event TakeEntry(std::string_view& bytes) {
  const std::string_view start = bytes;
  Event event = TakeUncheckedEntry(bytes);
  const Checksum checksum = ChecksumOf(start.substr(0, start.size() - bytes.size()));
  if (bytes::Take<Checksum>(bytes) == checksum) return event;
  throw Error(Cause::kInvalid, "a remembered event is damaged: its checksum does not match");
}

Event TakeUncheckedEntry(std::string_view& bytes) {
  std::string_view own = bytes::TakeText(bytes);
  Event event{.id = bytes::TakeText(own)};
  event.serial = bytes::TakeCount(own);
  event.layout = bytes::TakeCount(own);

  const std::uint64_t has = bytes::TakeCount(own);
  event.is_default = (has & kDefault) != 0;
  event.erases = (has & kErases) != 0;
  event.received = bytes::Take<double>(own);
  event.stamp.time = (has & kTime) != 0 ? bytes::Take<double>(own) : event.received;
  if ((has & kPosition) != 0) event.stamp.position = bytes::Take<double>(own);
  if ((has & kWeight) != 0) event.weight = bytes::Take<double>(own);
  if ((has & kVerdict) != 0) event.verdict = bytes::TakeCount(own);

  if ((has & kEntry) != 0) {
    event.entry = static_cast<Event::Entry>(bytes::TakeCount(own) % 4);
    event.target = bytes::TakeCount(own);
  }
  event.values = bytes::TakeText(own);
  event.served = bytes::TakeText(own);
  event.label = own;
  return event;
}

std::string EncodeColumns(const Columns& columns) {
  std::string encoded;
  bytes::Put(static_cast<std::uint8_t>(columns.single), encoded);
  bytes::PutCount(columns.numbers.size(), encoded);
  for (const std::string& name : columns.numbers) bytes::PutText(name, encoded);
  for (std::size_t j = 0; j < columns.categories.size(); ++j) {
    bytes::PutText(columns.categories[j], encoded);
    bytes::Put(columns.types[j], encoded);
  }
  return encoded;
}

Columns DecodeColumns(std::string_view bytes) {
  Columns columns{.single = bytes::Take<std::uint8_t>(bytes) != 0};
  for (auto count = bytes::TakeCount(bytes); count > 0; --count) {
    columns.numbers.emplace_back(bytes::TakeText(bytes));
  }
  while (!bytes.empty()) {
    columns.categories.emplace_back(bytes::TakeText(bytes));
    columns.types.push_back(std::min(bytes::Take<TextColumn::Type>(bytes), TextColumn::Type::kAny));
  }
  return columns;
}

std::string_view ValuesOf(const Batch& batch, std::size_t row, std::string& storage) {
  const std::size_t row_bytes = batch.numbers.bytes.size() / batch.rows;
  const auto numbers = std::string_view(batch.numbers.bytes).substr(row * row_bytes, row_bytes);
  if (batch.categories.empty()) return numbers;

  storage = numbers;
  for (const TextColumn& column : batch.categories) bytes::PutText(column[row], storage);
  return storage;
}

bool AreSame(const Columns& left_columns, std::string_view left, const Columns& right_columns,
             std::string_view right) {
  if (left == right && left_columns == right_columns) return true;

  const auto is_same = [](const auto& one, const auto& other) {
    return one.first == other.first && IsSameValue(one.second, other.second);
  };
  return std::ranges::equal(ByName(left_columns, left), ByName(right_columns, right), is_same);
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
