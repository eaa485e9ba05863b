#include "input/json_format.h"

#include <utility>

#include <absl/container/flat_hash_map.h>
#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <simdjson.h>

#include "base/text.h"
#include "input/columns.h"

namespace efda {
namespace {

namespace json = simdjson::ondemand;

// From its own spelling, which a label or id keeps. Takes Python's NaN and Infinity too.
Cell ScalarCell(std::string_view token) {
  Cell cell{.text = token};
  if (token == "null" || token == "NaN" || token == "true" || token == "false") return cell;

  const auto [end, error] = fast_float::from_chars(token.begin(), token.end(), cell.number);
  if (error == std::errc::invalid_argument || end != token.end()) {
    throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }
  cell.form = Cell::Form::kNumber;
  return cell;
}

class JsonFormat final : public Format {
 public:
  bool Parse(std::string_view text, bool /*complete*/, Record& record) override {
    const std::string_view line = text.substr(0, text.find('\n'));
    record.Clear();
    record.bytes = line.size() + 1;
    if (Trim(line).empty()) return true;

    try {
      ReadObject(line, record);
    } catch (const simdjson::simdjson_error& error) {
      record.fault = fmt::format(
          "{} is not {}", Quoted(line),
          error.error() == simdjson::UTF8_ERROR ? "UTF-8" : "one whole, valid JSON object");
    }
    if (!record.fault.empty()) record.cells.clear();
    return true;
  }

  [[nodiscard]] const std::vector<std::string>& names() const override { return names_; }
  [[nodiscard]] bool has_header() const override { return false; }
  [[nodiscard]] DecimalMark usual_mark() const override { return DecimalMark::kPoint; }

 private:
  void ReadObject(std::string_view line, Record& record) {
    ++objects_;
    padded_.reserve(line.size() + simdjson::SIMDJSON_PADDING);
    padded_ = line;

    json::document document = parser_.iterate(padded_.data(), padded_.size(), padded_.capacity());
    for (json::field field : document.get_object()) {
      const std::string_view key = Trim(field.unescaped_key());
      ReadValue(key, field.value(), record);
    }

    const bool has_more = document.current_location().error() == simdjson::SUCCESS;
    if (has_more) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }

  void ReadValue(std::string_view key, json::value value, Record& record) {
    const std::string_view token = Trim(value.raw_json_token());
    if (token.starts_with('[')) return ReadArray(key, value.get_array(), record);

    if (token.starts_with('{')) {
      Add(key, {.text = "an object", .form = Cell::Form::kNested}, record);
    } else if (token.starts_with('"')) {
      Add(key, {.text = Trim(value.get_string()), .form = Cell::Form::kQuoted}, record);
    } else {
      Add(key, ScalarCell(token), record);
    }
  }

  void ReadArray(std::string_view key, json::array array, Record& record) {
    constexpr Cell kNested{.text = "an array of more than numbers", .form = Cell::Form::kNested};

    element_name_.assign(key).push_back('[');
    std::size_t index = 0;
    for (json::value element : array) {
      const fmt::format_int digits(index++);
      element_name_.resize(key.size() + 1);
      element_name_.append(digits.data(), digits.size()).push_back(']');

      const std::string_view token = Trim(element.raw_json_token());
      const bool is_nested =
          token.starts_with('[') || token.starts_with('{') || token.starts_with('"');
      Add(element_name_, is_nested ? kNested : ScalarCell(token), record);
    }
  }

  void Add(std::string_view name, Cell cell, Record& record) {
    if (!record.fault.empty()) return;

    cell.column = ColumnOf(name, record.cells.empty() ? 0 : record.cells.back().column + 1);
    if (std::exchange(last_object_[cell.column], objects_) == objects_) {
      record.fault = fmt::format("the key {} occurs twice; keep one", Quoted(name));
    }
    record.cells.push_back(cell);
  }

  // Most lines have their keys in the same order, so `likely` saves the look-up.
  std::uint32_t ColumnOf(std::string_view name, std::uint32_t likely) {
    if (likely < names_.size() && names_[likely] == name) return likely;

    const auto [entry, is_new] =
        columns_.try_emplace(absl::string_view(name.data(), name.size()), names_.size());
    if (is_new) {
      names_.emplace_back(name);
      last_object_.push_back(0);
      CheckName(name, names_.size());
    }
    return entry->second;
  }

  json::parser parser_;
  std::string padded_;  // The parser reads past the end of its text.
  std::string element_name_;

  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, std::uint32_t> columns_;

  std::uint64_t objects_ = 0;
  std::vector<std::uint64_t> last_object_;  // In which each column occurred.
};

}  // namespace

std::unique_ptr<Format> MakeJsonFormat(std::string_view head) {
  auto format = std::make_unique<JsonFormat>();
  for (Record record; !head.empty(); head.remove_prefix(record.bytes)) {
    format->Parse(head, /*complete=*/true, record);
  }
  return format;
}

}  // namespace efda
