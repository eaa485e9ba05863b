// One remembered event, as it came: it may have features, categories and a class that its model
// does not know yet.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "feature/batch.h"
#include "feature/rows.h"
#include "stats/algebra.h"

namespace efda {

// The names of an event's values.
struct Columns {
  std::vector<std::string> numbers;
  std::vector<std::string> categories;
  bool single = false;                  // The numbers are float32.
  std::vector<TextColumn::Type> types;  // For each of `categories`.

  [[nodiscard]] std::size_t number_bytes() const {
    return numbers.size() * (single ? sizeof(float) : sizeof(double));
  }

  auto operator<=>(const Columns&) const = default;
};

// What many events have in common.
struct Layout {
  Columns columns;
  std::optional<Places> classes;  // Where those that they were served with have moved since.
};

// An event, or an entry of the log that is about one. Its texts are views.
struct Event {
  enum class State : std::uint8_t {
    kPending,
    kLabelled,
    kWaiting,  // It is only a label, whose event has not come.
  };

  enum class Entry : std::uint8_t {
    kEvent,
    kRevision,  // Gives the event `target` this label. Its values are some earlier revisions.
    kRemoval,   // Of the event `target`.
    kLayout,    // Its values are the columns of this layout.
  };

  [[nodiscard]] State state() const {
    return layout == 0 ? State::kWaiting : label.empty() ? State::kPending : State::kLabelled;
  }

  [[nodiscard]] bool has_own_time() const { return stamp.time != received; }

  void Revise(const Event& revision) {
    weight = revision.weight;
    verdict = revision.verdict;
    label = revision.label;
    is_default = revision.is_default;
  }

  std::string_view id;  // An event without one is logged only to be learned again after a crash.
  std::uint64_t serial = 0;  // In order of arrival.
  std::uint64_t layout = 0;
  double received = 0;
  Stamp stamp;
  double weight = 1;          // For a label that waits, NaN if it gave none.
  std::uint64_t verdict = 0;  // Its label's number on the scorecard, if it was judged.
  std::string_view values;    // From ValuesOf().
  std::string_view served;    // From Served::AppendTo(), if it was scored.
  std::string_view label;     // From LabelOf().

  bool is_default = false;  // It got its label for want of another.
  bool erases = false;      // For a removal: no copy of its event is to stay.

  Entry entry = Entry::kEvent;
  std::uint64_t target = 0;

  std::array<std::shared_ptr<const std::string>, 2> buffers;  // Keep the views valid.
};

// An entry is its size, its fields and a checksum.
std::size_t EntrySize(const Event& event);
void WriteEntry(const Event& event, std::span<char> bytes);

// Both take one from the front of `bytes`, and throw if it is damaged. Format 1 had no checksums.
Event TakeEntry(std::string_view& bytes);
Event TakeUncheckedEntry(std::string_view& bytes);

std::string EncodeColumns(const Columns& columns);
Columns DecodeColumns(std::string_view bytes);

// A row's numbers, then its categories.
std::string_view ValuesOf(const Batch& batch, std::size_t row, std::string& storage);

// Of one column, unless it is missing. And of all, by name.
using Value = std::variant<double, std::string_view>;
std::optional<Value> ValueIn(const Columns& columns, std::string_view values,
                             const std::string& column);
std::map<std::string_view, Value> ByName(const Columns& columns, std::string_view values);

// Whether the features that are not missing are the same, in any order and precision.
bool AreSame(const Columns& left_columns, std::string_view left, const Columns& right_columns,
             std::string_view right);

// A label as bytes: a class's name, or all the shares of a soft label. Empty for none.
struct Share {
  std::string name;
  double share = 0;
};
std::string_view LabelOf(const Batch& batch, std::size_t row, std::string& storage);
std::string LabelOf(const std::vector<Share>& shares);
bool IsSoft(std::string_view label);
std::vector<Share> SharesOf(std::string_view label);

}  // namespace efda
