#include "input/message_reader.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "input/batch_builder.h"
#include "input/json_format.h"
#include "input/json_layout.h"

namespace efda {
namespace {

// A parser's buffers stay as large as its largest message, so it is not kept after a large one.
constexpr std::size_t kKeptMessageBytes = 65'536;

// What a column holds in one message. Each can stand for those before it.
enum class Content : std::uint8_t { kNothing, kNumbers, kTexts, kBags };

Content ContentOf(const Cell& cell) {
  constexpr double kExactIntegers = 0x1p53;
  if (cell.form == Cell::Form::kBag) return Content::kBags;
  if (cell.text.empty()) return Content::kNothing;
  if (cell.form == Cell::Form::kQuoted) return Content::kTexts;

  const bool is_rounded = std::abs(cell.number) >= kExactIntegers &&
                          cell.text.find_first_not_of("-0123456789") == std::string_view::npos;
  return is_rounded ? Content::kTexts : Content::kNumbers;
}

// One row a line, each with its line break.
std::string AsLines(std::string_view json) {
  std::string lines(Trim(WithoutByteOrderMark(json)));
  if (!lines.starts_with('{') || lines.find('\n') != std::string::npos) {
    std::ranges::replace(lines, '\r', ' ');
    JsonLayout layout;
    layout.Rewrite(lines);
    if (!LooksLikeJson(json) || !layout.is_whole()) {
      throw Error(Cause::kMalformed, "{} is not a whole JSON object, or an array of them",
                  Quoted(Trim(json)));
    }
  }
  return lines += '\n';
}

auto ColumnNames(const ReaderOptions& options) {
  return std::tie(options.label_column, options.id_column, options.weight_column,
                  options.time_column, options.ignored_columns);
}

ReaderOptions WithFeatures(ReaderOptions options, const Schema& schema) {
  for (const Feature& feature : schema.features()) {
    options.known_features[feature.name] = feature.holds;
  }
  return options;
}

}  // namespace

// The keys of a message, and the features among those of the messages after it.
class MessageReader::Keys {
 public:
  Keys(std::string_view lines, const ReaderOptions& options, const Schema& schema)
      : options_(options),
        format_(MakeJsonFormat(lines, WithFeatures(options, schema))),
        columns_(options) {
    for (const Feature& feature : schema.features()) {
      features_.emplace_back(feature.name, feature.holds);
    }
    AddColumns(schema);
  }

  [[nodiscard]] bool AreFor(const ReaderOptions& options, const Schema& schema) const {
    const auto is_same = [](const auto& ours, const Feature& theirs) {
      return ours.first == theirs.name && ours.second == theirs.holds;
    };
    return ColumnNames(options) == ColumnNames(options_) &&
           std::ranges::equal(features_, schema.features(), is_same);
  }

  // Finds what the columns hold. False if the message has a new key that is no feature.
  bool Survey(std::string_view lines, const Schema& schema) {
    std::ranges::fill(contents_, Content::kNothing);
    bool has_only_features = true;
    rows_ = 0;
    ForEachRow(lines, [&] {
      if (++rows_ > kMostRows)
        throw Error(Cause::kLimit, "JSON can bring {} rows at once", kMostRows);
      has_only_features &= AddColumns(schema);
      for (const Cell& cell : record_.cells) {
        contents_[cell.column] = std::max(contents_[cell.column], ContentOf(cell));
      }
      return has_only_features;
    });
    return has_only_features;
  }

  void Build(std::string_view lines, std::size_t most_bytes, Chunk& chunk) {
    TypeColumns();
    builder_.Start(columns_, chunk);
    if (rows_ * builder_.row_bytes() > most_bytes) {
      throw Error(Cause::kLimit, "{} rows of {} columns are too many at once; send at most {}",
                  rows_, columns_.size(), most_bytes / builder_.row_bytes());
    }

    std::uint64_t row = 0;
    const auto add = [&] { return builder_.Add(record_, row++), true; };
    rows_ == 1 && lines.size() == record_.bytes ? void(add()) : ForEachRow(lines, add);
    builder_.Finish();
  }

  // A key that has held a bag reads all its lists as bags, which later messages must not inherit.
  [[nodiscard]] bool HaveNewBags() const {
    for (std::size_t column = 0; column < contents_.size(); ++column) {
      if (contents_[column] == Content::kBags && known_[column] != ValueType::kSparse) return true;
    }
    return false;
  }

 private:
  // While `visit()` returns true.
  void ForEachRow(std::string_view lines, auto visit) {
    for (; !lines.empty(); lines.remove_prefix(record_.bytes)) {
      format_->Parse(lines, /*complete=*/true, record_);
      if (!record_.blank() && !visit()) return;
    }
  }

  // False if a new one is no feature of the model, and has no other use.
  bool AddColumns(const Schema& schema) {
    columns_.Extend(format_->names());
    bool are_known = true;
    while (known_.size() < columns_.size()) {
      const Column& column = columns_[known_.size()];
      const Feature* feature = schema.Find(column.name);
      known_.push_back(feature != nullptr ? std::optional(feature->holds) : std::nullopt);
      contents_.push_back(Content::kNothing);
      are_known &= feature != nullptr || !column.is_feature();
    }
    return are_known;
  }

  // A feature without a value stays a column, so that messages with gaps can be applied together.
  void TypeColumns() {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (!columns_[column].is_feature()) continue;

      Content content = contents_[column];
      if (content == Content::kNothing && known_[column]) {
        content = known_[column] == ValueType::kNumber ? Content::kNumbers : Content::kTexts;
      }
      if (content == Content::kTexts && known_[column] == ValueType::kSparse) {
        content = Content::kBags;
      }

      constexpr std::array kRoles{Role::kWaiting, Role::kNumber, Role::kText, Role::kText};
      columns_.Retype(column, kRoles.at(static_cast<std::size_t>(content)),
                      content == Content::kBags ? std::optional(ValueType::kSparse) : std::nullopt);
    }
  }

  ReaderOptions options_;
  std::vector<std::pair<std::string, ValueType>> features_;
  std::unique_ptr<Format> format_;
  FileColumns columns_;
  std::vector<std::optional<ValueType>> known_;  // Each column's type in the model.

  // Of the latest message.
  std::vector<Content> contents_;
  std::size_t rows_ = 0;
  Record record_;
  BatchBuilder builder_;
};

MessageReader::MessageReader() = default;
MessageReader::~MessageReader() = default;

void MessageReader::Clear() { keys_.reset(); }

void MessageReader::Read(std::string_view json, const ReaderOptions& options, const Schema& schema,
                         std::size_t most_bytes, Chunk& chunk) {
  const std::string lines = AsLines(json);
  std::unique_ptr<Keys> keys = std::move(keys_);

  // Which keys are columns, and which are words of a bag, is decided from the message alone.
  const bool may_reuse = keys && lines.size() <= kKeptMessageBytes && keys->AreFor(options, schema);
  if (!may_reuse || !keys->Survey(lines, schema) || keys->HaveNewBags()) {
    keys = std::make_unique<Keys>(lines, options, schema);
    keys->Survey(lines, schema);
  }
  keys->Build(lines, most_bytes, chunk);
  if (lines.size() <= kKeptMessageBytes && !keys->HaveNewBags()) keys_ = std::move(keys);
}

bool LooksLikeJson(std::string_view message) {
  return IsJsonArray(message) || Trim(WithoutByteOrderMark(message)).starts_with('{');
}

bool IsJsonArray(std::string_view message) {
  return Trim(WithoutByteOrderMark(message)).starts_with('[');
}

}  // namespace efda
