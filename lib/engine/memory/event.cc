#include "engine/memory/event.h"

#include <cmath>
#include <map>
#include <variant>

#include "engine/bytes.h"

namespace efda {
namespace {

// No UTF-8 has this byte.
constexpr char kSoft = '\xff';

// Of the fields that most events leave out.
enum Has : std::uint8_t { kTime = 1, kPosition = 2, kWeight = 4 };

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
  encoded.assign(sizeof(std::uint32_t), '\0');
  bytes::PutText(event.id, encoded);
  for (const std::uint64_t count : {event.serial, event.layout, event.verdict}) {
    bytes::PutCount(count, encoded);
  }

  const int has = (event.stamp.time != event.received ? kTime : 0) |
                  (event.stamp.position != 0 ? kPosition : 0) | (event.weight != 1 ? kWeight : 0);
  encoded.push_back(static_cast<char>(has));
  bytes::Put(event.received, encoded);
  if ((has & kTime) != 0) bytes::Put(event.stamp.time, encoded);
  if ((has & kPosition) != 0) bytes::Put(event.stamp.position, encoded);
  if ((has & kWeight) != 0) bytes::Put(event.weight, encoded);

  bytes::PutText(event.values, encoded);
  bytes::PutText(event.served, encoded);
  encoded.append(event.label);

  const auto size = static_cast<std::uint32_t>(encoded.size());
  std::memcpy(encoded.data(), &size, sizeof(size));
  return encoded;
}

Event TakeEvent(std::string_view& bytes) {
  const auto size = bytes::Take<std::uint32_t>(bytes);
  std::string_view own = bytes::Take(size - sizeof(size), bytes);

  Event event{.id = bytes::TakeText(own)};
  for (std::uint64_t* count : {&event.serial, &event.layout, &event.verdict}) {
    *count = bytes::TakeCount(own);
  }

  const auto has = bytes::Take<std::uint8_t>(own);
  event.received = bytes::Take<double>(own);
  event.stamp.time = (has & kTime) != 0 ? bytes::Take<double>(own) : event.received;
  if ((has & kPosition) != 0) event.stamp.position = bytes::Take<double>(own);
  if ((has & kWeight) != 0) event.weight = bytes::Take<double>(own);

  event.values = bytes::TakeText(own);
  event.served = bytes::TakeText(own);
  event.label = own;
  return event;
}

Packed Pack(const Event& event) {
  const std::string_view encoded = Encode(event);
  Packed packed(new char[encoded.size()]);
  encoded.copy(packed.get(), encoded.size());
  return packed;
}

std::string_view BytesOf(const char* packed) {
  std::uint32_t size = 0;
  std::memcpy(&size, packed, sizeof(size));
  return {packed, size};
}

std::string_view IdOf(const char* packed) {
  std::string_view rest = BytesOf(packed).substr(sizeof(std::uint32_t));
  return bytes::TakeText(rest);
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
