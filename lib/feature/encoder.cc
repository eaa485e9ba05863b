#include "feature/encoder.h"

#include <cmath>

#include <fmt/format.h>

#include "base/limits.h"
#include "base/text.h"

namespace efda {
namespace {

// A tile's numbers stay in the processor's cache from scoring to learning.
constexpr std::size_t kTileRows = 256;

}  // namespace

struct Encoder::Scratch {
  Matrix widened;
  Matrix arranged;
  Grid<std::int32_t> levels;  // Holds level + 1 until the tile is done, so that 0 is none.
  Indices sources;
  std::vector<std::int32_t> classes;
  std::vector<double> weights;
  std::vector<std::int32_t> class_of_label;  // For each of the batch's label values.

  static Scratch& OfThisThread() {
    thread_local Scratch scratch;
    return scratch;
  }
};

Encoder::Encoder(const Batch& batch, Schema& schema, Fits fits)
    : batch_(batch),
      schema_(schema),
      fits_(std::move(fits)),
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

bool Encoder::IsToBeLearned(std::size_t row) const {
  return fits_ && !batch_.labels[row].empty() &&
         (batch_.weights.empty() || batch_.weights[row] > 0);
}

Shape Encoder::WithUnknownColumns() const {
  Shape shape = schema_.shape();
  shape.numbers += binding_.unknown().numbers;
  shape.categoricals += binding_.unknown().categoricals;
  return shape;
}

bool Encoder::CanAdd(const Shape& shape) const {
  return shape.numbers + shape.categoricals <= limits::kFeatures && fits_(shape);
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

// Adds the row's class if it is new, along with the batch's new columns. Nothing after it refuses.
std::optional<Refusal> Encoder::AdmitClass(std::size_t row) {
  const std::string_view label = batch_.labels[row];
  std::int32_t& k = scratch_.class_of_label[batch_.labels.codes[row]];
  if (k == kNone) k = schema_.classes().Find(label);

  const bool adds_columns =
      binding_.has_unknown() && !schema_.closed && CanAdd(WithUnknownColumns());
  if (k == kNone) {
    Shape shape = adds_columns ? WithUnknownColumns() : schema_.shape();
    ++shape.classes;
    if (shape.classes > limits::kClasses || !fits_(shape)) {
      return Refusal{.row = row,
                     .cause = Cause::kLimit,
                     .message = fmt::format(
                         "the new class {} would pass the limit of {} classes or {} MiB a "
                         "model",
                         Quoted(label), limits::kClasses, limits::kModelBytes / limits::kMebibyte)};
    }

    if (shape.classes == 1) schema_.closed = !schema_.features().empty() && !adds_columns;
    k = schema_.AddClass(label);
  }

  if (adds_columns) AddUnknownColumns();
  return std::nullopt;
}

void Encoder::AddUnknownColumns() {
  for (const Binding::Column& column : binding_.columns()) {
    if (column.feature != nullptr) continue;
    schema_.AddFeature(binding_.Name(column),
                       std::string(column.is_text ? kCategorical : kPlainNumber));
  }
  binding_ = Binding(batch_, schema_);
}

std::int32_t Encoder::Level(const Feature& feature, std::string_view text, bool learned) {
  const Vocabulary& levels = schema_.levels(feature.column);
  const std::int32_t level = levels.Find(text);
  if (level != kNone || text.empty() || !learned) return level;

  Shape shape = schema_.shape();
  ++shape.levels;
  if (levels.size() < limits::kCategories && fits_(shape)) {
    return schema_.AddLevel(feature.column, text);
  }
  ++schema_.dropped_categories;
  return kNone;
}

void Encoder::EncodeLevels(std::size_t row, std::span<const double> numbers, bool learned) {
  const std::size_t place = scratch_.sources.size();
  scratch_.levels.Grow(place + 1, schema_.shape().categoricals);

  for (const Binding::Column& column : binding_.columns()) {
    if (column.feature == nullptr || !column.feature->categorical()) continue;

    std::int32_t level = kNone;
    if (column.is_text) {
      level = Level(*column.feature, batch_.categories[column.index][row], learned);
    } else if (const double code = numbers[column.index]; !std::isnan(code)) {
      level = Level(*column.feature, fmt::to_string(code + 0.0), learned);  // -0 is 0.
    }
    scratch_.levels[place][column.feature->column] = level + 1;
  }
}

std::optional<Refusal> Encoder::Admit(std::size_t row, std::span<const double> numbers,
                                      bool checked) {
  if (!checked) {
    if (auto refusal = binding_.Check(row, numbers)) return refusal;
  }
  if (binding_.has_unknown()) {
    if (auto refusal = AdmitColumns(row, numbers)) return refusal;
  }

  std::int32_t k = kNone;
  if (IsToBeLearned(row)) {
    const std::int32_t& known = scratch_.class_of_label[batch_.labels.codes[row]];
    if (known == kNone || binding_.has_unknown()) {
      if (auto refusal = AdmitClass(row)) return refusal;
    }
    k = known;
  }

  if (schema_.shape().categoricals > 0) EncodeLevels(row, numbers, k != kNone);
  if (!batch_.weights.empty()) scratch_.weights.push_back(batch_.weights[row]);
  scratch_.classes.push_back(k);
  scratch_.sources.push_back(row);
  return std::nullopt;
}

// The accepted rows of `numbers`, which starts at the batch's row `first`, in the schema's columns.
ConstView Encoder::ArrangeNumbers(ConstView numbers, std::size_t first) {
  const Indices& sources = scratch_.sources;
  if (binding_.numbers_in_place() && sources.size() == numbers.rows) return numbers;

  const View<double> arranged = scratch_.arranged.Reuse(sources.size(), schema_.shape().numbers);
  std::ranges::fill(scratch_.arranged.values(), NAN);
  for (const Binding::Column& column : binding_.columns()) {
    if (column.is_text || column.feature == nullptr || column.feature->categorical()) continue;
    for (std::size_t place = 0; place < sources.size(); ++place) {
      arranged[place][column.feature->column] = numbers[sources[place] - first][column.index];
    }
  }
  return arranged;
}

std::optional<Tile> Encoder::Next(std::vector<Refusal>& refusals) {
  if (next_row_ == batch_.rows) return std::nullopt;
  const std::size_t first = next_row_;
  const std::size_t count = std::min(kTileRows, batch_.rows - first);
  next_row_ += count;

  const ConstView numbers = NumbersOf(first, count);
  const bool ordinary =
      kernels::AbsoluteSum({numbers.data, count * numbers.columns}) <= limits::kMagnitude;
  const bool checked = ordinary && binding_.Passes(numbers);

  scratch_.sources.clear();
  scratch_.classes.clear();
  scratch_.weights.clear();
  scratch_.levels.Clear();
  for (std::size_t offset = 0; offset < count; ++offset) {
    if (auto refusal = Admit(first + offset, numbers[offset], checked)) {
      refusals.push_back(std::move(*refusal));
    }
  }

  scratch_.levels.Grow(scratch_.sources.size(), schema_.shape().categoricals);
  for (std::int32_t& level : scratch_.levels.values()) --level;

  return Tile{.rows = {.numbers = ArrangeNumbers(numbers, first),
                       .levels = scratch_.levels,
                       .may_have_gaps = !ordinary || !binding_.numbers_in_place()},
              .labels = {scratch_.classes, scratch_.weights},
              .sources = scratch_.sources};
}

}  // namespace efda
