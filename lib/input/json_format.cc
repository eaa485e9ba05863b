#include "input/json_format.h"

#include <algorithm>
#include <deque>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <simdjson.h>

#include "base/text.h"
#include "input/file_columns.h"
#include "input/json_keys.h"
#include "value/name.h"
#include "value/sparse.h"

namespace efda {
namespace {

namespace json = simdjson::ondemand;

constexpr int kDepth = 32;

// From its own spelling, which a label or id keeps. Takes Python's NaN and Infinity too.
Cell ScalarCell(json::value value) {
  const std::string_view token = Trim(value.raw_json_token());
  if (token.starts_with('"'))
    return {.text = Trim(value.get_string()), .form = Cell::Form::kQuoted};
  if (token == "null" || token == "NaN") return {};

  Cell cell{.text = token};
  if (token == "true" || token == "false") return cell;

  const auto [end, error] = fast_float::from_chars(token.begin(), token.end(), cell.number);
  if (error == std::errc::invalid_argument || end != token.end()) {
    throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }
  cell.form = Cell::Form::kExact;
  return cell;
}

char FirstByte(json::value value) { return *value.raw_json_token().begin(); }

// Whether the array at the start of `text` has no string or object, at any depth.
bool HasOnlyNumbers(std::string_view text) {
  int depth = 0;
  for (const char byte : text) {
    if (byte == '"' || byte == '{') return false;
    if (byte == '[') ++depth;
    if (byte == ']' && --depth == 0) break;
  }
  return true;
}

void CheckDepth(int depth) {
  if (depth > kDepth) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
}

// Under a key, a number is that key's value, and anything else gives `key=word` for each word.
void AddEntries(const std::string& key, const Cell& cell, std::string& bag) {
  if (cell.text.empty()) return;
  if (key.empty()) return AppendEntry(cell.text, 1, bag);

  // Among the counts of words, "user" and "zip" are words too. So only ids are known by name.
  const bool is_id = absl::EndsWithIgnoreCase(key, "id") && HintOf(key) == NameHint::kCode;
  if (cell.form == Cell::Form::kExact && !is_id) return AppendEntry(key, cell.number, bag);

  const absl::string_view text(cell.text.data(), cell.text.size());
  for (const absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty())) {
    if (bag.size() > limits::kValueBytes) return;
    AppendEntry(absl::StrCat(key, "=", word), 1, bag);
  }
}

// Adds all that is in `value`. `key` is its path from the bag. Keys are repeated, so a bag could
// far outgrow its line: it stops once it is too long for a model to take.
void Pool(const std::string& key, json::value value, int depth, std::string& bag) {
  CheckDepth(depth);
  if (bag.size() > limits::kValueBytes) return;

  if (FirstByte(value) == '[') {
    for (json::value element : value.get_array()) Pool(key, element, depth + 1, bag);
  } else if (FirstByte(value) == '{') {
    for (json::field field : value.get_object()) {
      std::string inner = key.empty() ? "" : key + '.';
      inner += Trim(field.unescaped_key());
      Pool(inner, field.value(), depth + 1, bag);
    }
  } else {
    AddEntries(key, ScalarCell(value), bag);
  }
}

std::string Fault(std::string_view line, simdjson::error_code error) {
  if (error == simdjson::DEPTH_ERROR) {
    return fmt::format("it is nested more than {} deep; flatten it, or ignore that key", kDepth);
  }
  return fmt::format("{} is not {}", Quoted(Trim(line)),
                     error == simdjson::UTF8_ERROR ? "UTF-8" : "one whole, valid JSON object");
}

class JsonFormat final : public Format {
 public:
  // The first pass finds the keys, and the second names the columns.
  JsonFormat(std::string_view head, const ReaderOptions& options) : keys_(options) {
    ParseAll(head);
    keys_.Settle();
    has_columns_ = true;
    ParseAll(head);
  }

  bool Parse(std::string_view text, bool /*complete*/, Record& record) override {
    const std::string_view line = text.substr(0, text.find('\n'));
    record.Clear();
    record.bytes = line.size() + 1;
    if (line.find('\r') != std::string_view::npos) record.lines += std::ranges::count(line, '\r');
    if (Trim(line).empty()) return true;

    try {
      ReadLine(WithoutByteOrderMark(line), record);
    } catch (const simdjson::simdjson_error& error) {
      record.fault = Fault(line, error.error());
    }
    if (!record.fault.empty()) record.cells.clear();
    return true;
  }

  [[nodiscard]] const std::vector<std::string>& names() const override { return names_; }
  [[nodiscard]] bool has_header() const override { return false; }
  [[nodiscard]] DecimalMark usual_mark() const override { return DecimalMark::kPoint; }

 private:
  void ParseAll(std::string_view text) {
    for (Record record; !text.empty(); text.remove_prefix(record.bytes)) {
      Parse(text, /*complete=*/true, record);
    }
  }

  void ReadLine(std::string_view line, Record& record) {
    record.is_object = true;
    ++lines_;
    bags_.clear();
    padded_.reserve(line.size() + simdjson::SIMDJSON_PADDING);
    padded_ = line;

    json::document document = parser_.iterate(padded_.data(), padded_.size(), padded_.capacity());
    ReadObject(keys_.root(), document.get_object(), 1, record);

    const bool has_more = document.current_location().error() == simdjson::SUCCESS;
    if (has_more) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }

  void ReadObject(JsonKey& key, json::object object, int depth, Record& record) {
    JsonKeys::Enter(key);
    std::string bag;
    for (json::field field : object) {
      const std::string_view name = Trim(field.unescaped_key());
      if (JsonKey* const child = keys_.Child(key, name)) {
        ReadValue(*child, field.value(), depth + 1, record);
      } else {
        Pool(std::string(name), field.value(), depth + 1, bag);
      }
    }
    AddBag(key, std::move(bag), record);
  }

  void ReadValue(JsonKey& key, json::value value, int depth, Record& record) {
    const char first = FirstByte(value);
    if (first != '[' && first != '{') return Add(key, ScalarCell(value), record);
    if (key.is_whole) {
      return Add(key, {.text = first == '[' ? "a list" : "an object", .form = Cell::Form::kNested},
                 record);
    }

    CheckDepth(depth);
    if (first == '{') return ReadObject(key, value.get_object(), depth, record);

    const std::string_view rest(value.raw_json_token().begin(), padded_.data() + padded_.size());
    if (key.pools || key.had_bag || !HasOnlyNumbers(rest)) {
      std::string bag;
      Pool("", value, depth, bag);
      key.had_bag = true;
      return AddBag(key, std::move(bag), record);
    }

    std::size_t index = 0;
    for (json::value element : value.get_array()) {
      ReadValue(keys_.Element(key, index++), element, depth + 1, record);
    }
  }

  void AddBag(JsonKey& key, std::string bag, Record& record) {
    if (bag.empty()) return;
    Add(key, {.text = bags_.emplace_back(std::move(bag)), .form = Cell::Form::kBag}, record);
  }

  void Add(JsonKey& key, Cell cell, Record& record) {
    if (!has_columns_ || !record.fault.empty()) return;

    if (!key.column) key.column = ColumnOf(key.path);
    cell.column = *key.column;
    if (std::exchange(last_line_[cell.column], lines_) == lines_) {
      record.fault = fmt::format("the key {} occurs twice; keep one", Quoted(key.path));
    }
    record.cells.push_back(cell);
  }

  // {"a.b": 1} and {"a": {"b": 1}} share one.
  std::uint32_t ColumnOf(const std::string& name) {
    const auto [entry, is_new] = columns_.try_emplace(name, names_.size());
    if (is_new) {
      names_.push_back(name);
      last_line_.push_back(0);
      CheckName(name, names_.size());
    }
    return entry->second;
  }

  json::parser parser_;
  std::string padded_;  // The parser reads past the end of its text.
  std::deque<std::string> bags_;

  JsonKeys keys_;
  bool has_columns_ = false;
  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, std::uint32_t> columns_;

  std::uint64_t lines_ = 0;
  std::vector<std::uint64_t> last_line_;  // In which each column occurred.
};

}  // namespace

std::unique_ptr<Format> MakeJsonFormat(std::string_view head, const ReaderOptions& options) {
  return std::make_unique<JsonFormat>(head, options);
}

}  // namespace efda
