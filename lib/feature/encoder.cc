#include "feature/encoder.h"

#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "base/limits.h"
#include "base/text.h"
#include "feature/tokenizer.h"
#include "value/spelling.h"

namespace efda {
namespace {

// A tile's numbers stay in the processor's cache from scoring to learning.
constexpr std::size_t kTileRows = 256;

// Long texts end a tile sooner, which bounds its tokens.
constexpr std::size_t kTileTextBytes = limits::kMebibyte / 4;

// A category with more levels may be free text, whose first values were too short to show it.
constexpr std::size_t kFewLevels = 20;

constexpr double kSmallestShare = 1e-12;

// The one class of a model whose labels are numbers.
constexpr std::string_view kOnlyClass = "all";

std::size_t TextBytes(const Batch& batch, std::size_t row) {
  std::size_t bytes = 0;
  for (const TextColumn& column : batch.categories) bytes += column[row].size();
  return bytes;
}

// A cell of a file has no white space at its ends, unless the model has such a level already.
std::string_view TextOf(const Schema& schema, const TextColumn& column, std::size_t row,
                        const Feature& feature) {
  const std::string_view text = column[row];
  if (column.type != TextColumn::Type::kAny) return text;

  const std::string_view trimmed = Trim(text);
  const bool is_level = trimmed.size() < text.size() && feature.categorical() &&
                        schema.levels(feature.column).Find(text) != kNone;
  return is_level ? text : trimmed;
}

}  // namespace

struct Encoder::Scratch {
  Matrix widened;
  Matrix arranged;
  Grid<std::int32_t> levels;  // Holds level + 1 until the tile is done, so that 0 is none.
  std::vector<std::uint8_t> absent;
  Tokenizer tokenizer;
  Indices sources;
  std::vector<std::int32_t> classes;
  std::vector<double> weights;
  std::vector<double> targets;
  std::vector<std::int32_t> class_of_label;  // For each of the batch's label values.

  static Scratch& OfThisThread() {
    thread_local Scratch scratch;
    return scratch;
  }
};

Encoder::Encoder(const Batch& batch, Schema& schema, Fits fits, Screen screen)
    : batch_(batch),
      schema_(schema),
      fits_(std::move(fits)),
      screen_(std::move(screen)),
      binding_(batch, schema),
      scratch_(Scratch::OfThisThread()) {
  scratch_.class_of_label.assign(batch.labels.values.size(), kNone);
}

ConstView Encoder::NumbersOf(std::size_t first, std::size_t count) {
  const std::size_t width = batch_.width();
  if (!batch_.numbers.single) {
    return {batch_.numbers.As<double>().data() + first * width, count, width};
  }

  const View<double> wide = scratch_.widened.Reuse(count, width);
  kernels::Widen(batch_.numbers.As<float>().subspan(first * width, count * width),
                 scratch_.widened.values());
  return wide;
}

inline bool Encoder::IsSoft(std::size_t row) const {
  return !batch_.soft_classes.empty() &&
         std::ranges::any_of(batch_.Shares(row), [](double share) { return share > 0; });
}

inline bool Encoder::IsToBeLearned(std::size_t row) const {
  return fits_ && (!batch_.labels[row].empty() || IsSoft(row)) &&
         (batch_.weights.empty() || batch_.weights[row] > 0);
}

Shape Encoder::WithUnknownColumns() const {
  Shape shape = schema_.shape();
  shape.numbers += binding_.unknown().numbers;
  shape.categoricals += binding_.unknown().categoricals;
  shape.bags += binding_.unknown().bags;
  return shape;
}

bool Encoder::CanAdd(const Shape& shape) const {
  return shape.features() <= limits::kFeatures && fits_(shape);
}

// For a batch with columns that the schema lacks. A row without a value in them always passes.
std::optional<Refusal> Encoder::AdmitColumns(std::size_t row, std::span<const double> numbers) {
  const Binding::Column* column = binding_.FirstUnknown(row, numbers);
  if (column == nullptr) return std::nullopt;

  const auto refuse = [&](Cause cause, std::string message) {
    return Refusal{row, cause, binding_.Name(*column), std::move(message)};
  };
  if (schema_.closed) return refuse(Cause::kSchema, "not among the model's declared features");

  if (IsToBeLearned(row)) {
    if (CanAdd(WithUnknownColumns())) return std::nullopt;
    return refuse(Cause::kLimit,
                  fmt::format("a new feature would pass the limit of {} features or {} MiB a model",
                              limits::kFeatures, limits::kModelBytes / limits::kMebibyte));
  }

  if (schema_.classes().size() == 0 || binding_.HasKnown(row, numbers)) return std::nullopt;
  return refuse(Cause::kSchema, "not a feature of the model, and the row has none that is");
}

// Adds those of the row's classes that are new, along with the batch's new columns. Nothing after
// it refuses.
std::optional<Refusal> Encoder::AdmitClasses(std::size_t row,
                                             std::span<const std::string_view> names) {
  const bool adds_columns =
      binding_.has_unknown() && !schema_.closed && CanAdd(WithUnknownColumns());
  const auto is_new = [this](std::string_view name) {
    return schema_.classes().Find(name) == kNone;
  };

  Shape shape = adds_columns ? WithUnknownColumns() : schema_.shape();
  for (const std::string_view name : names) {
    if (!is_new(name) || (++shape.classes <= limits::kClasses && fits_(shape))) continue;
    return Refusal{.row = row,
                   .cause = Cause::kLimit,
                   .message = fmt::format(
                       "the new class {} would pass the limit of {} classes or {} MiB a model",
                       Quoted(name), limits::kClasses, limits::kModelBytes / limits::kMebibyte)};
  }

  if (std::exchange(schema_.may_close, false)) schema_.closed = !adds_columns;
  for (const std::string_view name : names) {
    if (is_new(name)) schema_.AddClass(name);
  }
  if (adds_columns) AddUnknownColumns();
  return std::nullopt;
}

void Encoder::AddUnknownColumns() {
  for (const Binding::Column& column : binding_.columns()) {
    if (column.feature != nullptr) continue;
    schema_.AddFeature(binding_.Name(column), column.holds == ValueType::kNumber
                                                  ? schema_.inferred_type
                                                  : std::string(TypeName(column.holds)));
  }
  binding_ = Binding(batch_, schema_);
}

// A category for which no name is left is known by its token alone.
std::int32_t Encoder::Level(const Feature& feature, std::string_view text, bool learned) {
  const Vocabulary& levels = schema_.levels(feature.column);
  if (levels.size() == limits::kCategories || text.size() > limits::kTextBytes) {
    return levels.Find(text);
  }

  const std::int32_t level = levels.FindSpelling(text);
  if (level != kNone) return level;
  if (!learned) return kUnseen;

  Shape shape = schema_.shape();
  ++shape.levels;
  return fits_(shape) ? schema_.AddLevel(feature.column, text) : kNone;
}

// Than numbers.
inline bool Encoder::HasOthers() const {
  return schema_.shape().categoricals + schema_.shape().bags > 0;
}

void Encoder::EncodeOthers(std::size_t row, std::span<const double> numbers, bool learned) {
  const std::size_t place = scratch_.sources.size();
  scratch_.levels.Grow(place + 1, schema_.shape().categoricals);

  Tokenizer& tokenizer = scratch_.tokenizer;
  std::string code;
  for (const Binding::Column& column : binding_.columns()) {
    const Feature* const feature = column.feature;
    if (feature == nullptr || feature->numeric()) continue;

    if (!column.is_text) {
      const double number = numbers[column.index] + 0.0;  // -0 is 0.
      code = std::isnan(number) ? "" : fmt::to_string(number);
    }
    const std::string_view text =
        column.is_text ? TextOf(schema_, batch_.categories[column.index], row, *feature) : code;
    if (text.empty()) continue;

    const Tokenizer::Source source{feature->seed,
                                   static_cast<std::uint16_t>(feature - schema_.features().data())};
    if (feature->categorical()) {
      scratch_.levels[place][feature->column] = Level(*feature, text, learned) + 1;
      tokenizer.AddLevel(source, text);
      if (schema_.levels(feature->column).size() > kFewLevels || text.size() > limits::kTextBytes)
        tokenizer.AddWordsOfLevel(source, text);
    } else if (feature->holds == ValueType::kText) {
      tokenizer.AddText(source, text);
    } else if (feature->holds == ValueType::kSparse) {
      tokenizer.AddSparse(source, text);
    } else if (const auto moment = ReadTime(Trim(text)); moment && !std::isnan(moment->seconds)) {
      tokenizer.AddTime(source, *moment);
    }
  }
  tokenizer.EndRow(place);
}

std::optional<Refusal> Encoder::Admit(std::size_t row, std::span<const double> numbers,
                                      bool checked) {
  if (!checked) {
    if (auto refusal = binding_.Check(row, numbers)) return refusal;
  }
  if (binding_.has_unknown()) {
    if (auto refusal = AdmitColumns(row, numbers)) return refusal;
  }

  if (screen_) {
    if (auto fault = screen_(row)) return Refusal{.row = row, .message = std::move(*fault)};
  }
  if (!IsToBeLearned(row)) {
    Put(row, numbers, kNone, 1);
    return std::nullopt;
  }
  if (IsSoft(row)) return AdmitSoft(row, numbers);

  std::int32_t& k = scratch_.class_of_label[batch_.labels.codes[row]];
  if (k == kNone || binding_.has_unknown()) {
    const std::string_view name = schema_.numeric_label ? kOnlyClass : batch_.labels[row];
    k = schema_.classes().Find(name);
    if (k == kNone || binding_.has_unknown()) {
      if (auto refusal = AdmitClasses(row, {&name, 1})) return refusal;
      k = schema_.classes().Find(name);
    }
  }
  Put(row, numbers, k, 1);
  return std::nullopt;
}

std::optional<Refusal> Encoder::AdmitSoft(std::size_t row, std::span<const double> numbers) {
  std::vector<std::string_view> names;
  std::vector<double> shares;
  for (std::size_t i = 0; i < batch_.soft_classes.size(); ++i) {
    if (const double share = batch_.Shares(row)[i]; share >= kSmallestShare) {
      names.emplace_back(batch_.soft_classes[i]);
      shares.push_back(share);
    }
  }

  // It is learned once for each of its classes.
  if (TextBytes(batch_, row) * names.size() >
      std::max(limits::kValueBytes, TextBytes(batch_, row))) {
    return Refusal{
        .row = row,
        .cause = Cause::kLimit,
        .message = fmt::format(
            "its texts, times the {} classes of its soft label, pass the limit of {} MiB",
            names.size(), limits::kValueBytes / limits::kMebibyte)};
  }
  if (auto refusal = AdmitClasses(row, names)) return refusal;

  const double total = kernels::AbsoluteSum(shares);
  for (std::size_t i = 0; i < names.size(); ++i) {
    Put(row, numbers, schema_.classes().Find(names[i]), shares[i] / total);
  }
  return std::nullopt;
}

inline void Encoder::Put(std::size_t row, std::span<const double> numbers, std::int32_t k,
                         double share) {
  if (HasOthers()) EncodeOthers(row, numbers, k != kNone);
  if (!batch_.weights.empty() || !batch_.soft_classes.empty()) {
    scratch_.weights.push_back(share * (batch_.weights.empty() ? 1 : batch_.weights[row]));
  }
  if (schema_.numeric_label)
    scratch_.targets.push_back(ParseNumber(batch_.labels[row]).value_or(0));
  scratch_.classes.push_back(k);
  scratch_.sources.push_back(row);
}

// A shortcut for checked rows that need nothing but a class which Admit() has found already. Takes
// them up to the first other, and counts them.
inline std::size_t Encoder::PutKnown(std::size_t first, std::size_t count) {
  if (batch_.labels.absent() || !batch_.weights.empty() || !batch_.soft_classes.empty() ||
      binding_.has_unknown() || screen_ || schema_.numeric_label || HasOthers()) {
    return 0;
  }

  const std::span<const std::uint32_t> codes = std::span(batch_.labels.codes).subspan(first, count);
  const auto class_of = [known = scratch_.class_of_label.data()](std::uint32_t code) {
    return known[code];
  };
  const auto taken = std::ranges::find(codes, kNone, class_of) - codes.begin();
  if (taken == 0) return 0;

  const std::size_t size = scratch_.sources.size() + static_cast<std::size_t>(taken);
  scratch_.classes.resize(size);
  scratch_.sources.resize(size);
  std::transform(codes.begin(), codes.begin() + taken, scratch_.classes.end() - taken, class_of);
  std::iota(scratch_.sources.end() - taken, scratch_.sources.end(), first);
  return static_cast<std::size_t>(taken);
}

// The accepted rows of `numbers`, which starts at the batch's row `first`, in the schema's columns.
ConstView Encoder::ArrangeNumbers(ConstView numbers, std::size_t first) {
  const Indices& sources = scratch_.sources;
  if (binding_.numbers_in_place() && sources.size() == numbers.rows && batch_.soft_classes.empty())
    return numbers;

  const View<double> arranged = scratch_.arranged.Reuse(sources.size(), schema_.shape().numbers);
  std::ranges::fill(scratch_.arranged.values(), NAN);
  for (const Binding::Column& column : binding_.columns()) {
    if (column.feature == nullptr || !column.feature->numeric()) continue;
    for (std::size_t place = 0; const std::size_t row : sources) {
      arranged[place++][column.feature->column] =
          column.is_text
              ? ReadNumber(Trim(batch_.categories[column.index][row]), DecimalMark::kPoint)
                    .value_or(NAN)
              : numbers[row - first][column.index];
    }
  }
  return arranged;
}

std::span<const std::uint8_t> Encoder::AbsentColumns() {
  const Shape& shape = schema_.shape();
  if (binding_.columns().size() - binding_.unknown().features() == shape.features()) return {};

  scratch_.absent.assign(shape.numbers + shape.categoricals, 1);
  for (const Binding::Column& column : binding_.columns()) {
    if (column.feature == nullptr || (!column.feature->numeric() && !column.feature->categorical()))
      continue;
    scratch_.absent[column.feature->column + (column.feature->categorical() ? shape.numbers : 0)] =
        0;
  }
  if (std::ranges::count(scratch_.absent, 1) == 0) return {};
  return scratch_.absent;
}

std::size_t Encoder::RowsOfTile(std::size_t first) const {
  const std::size_t parts = std::clamp<std::size_t>(batch_.soft_classes.size(), 1, kTileRows);
  const std::size_t most = std::min(kTileRows / parts, batch_.rows - first);
  if (batch_.categories.empty()) return most;

  std::size_t count = 0;
  for (std::size_t bytes = 0; count < most && bytes * parts < kTileTextBytes; ++count) {
    bytes += TextBytes(batch_, first + count);
  }
  return count;
}

std::optional<Tile> Encoder::Next(std::vector<Refusal>& refusals) {
  if (next_row_ == batch_.rows) return std::nullopt;
  const std::size_t first = next_row_;
  const std::size_t count = RowsOfTile(first);
  next_row_ += count;

  const ConstView numbers = NumbersOf(first, count);
  const std::span values(numbers.data, count * numbers.columns);
  const auto is_too_large = [](double value) { return std::abs(value) > limits::kMagnitude; };
  const bool ordinary = kernels::AbsoluteSum(values) <= limits::kMagnitude;
  const bool checked =
      (ordinary || std::ranges::none_of(values, is_too_large)) && binding_.Passes(numbers);

  scratch_.sources.clear();
  scratch_.classes.clear();
  scratch_.weights.clear();
  scratch_.targets.clear();
  scratch_.levels.Clear();
  scratch_.tokenizer.Start(names_tokens_);
  for (std::size_t offset = 0; offset < count; ++offset) {
    if (checked) offset += PutKnown(first + offset, count - offset);
    if (offset == count) break;
    if (auto refusal = Admit(first + offset, numbers[offset], checked)) {
      refusals.push_back(std::move(*refusal));
    }
  }

  scratch_.levels.Grow(scratch_.sources.size(), schema_.shape().categoricals);
  for (std::int32_t& level : scratch_.levels.values()) --level;

  return Tile{.rows = {.numbers = ArrangeNumbers(numbers, first),
                       .levels = scratch_.levels,
                       .may_have_gaps = !ordinary || !binding_.numbers_in_place(),
                       .absent = AbsentColumns(),
                       .tokens = scratch_.tokenizer.Finish(scratch_.sources.size()),
                       .token_names = scratch_.tokenizer.names()},
              .labels = {scratch_.classes, scratch_.weights, scratch_.targets},
              .sources = scratch_.sources,
              .may_be_soft = !batch_.soft_classes.empty()};
}

}  // namespace efda
