#include "feature/encoder.h"

#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "base/limits.h"
#include "base/text.h"

namespace efda {
namespace {

// A tile's numbers stay in the processor's cache from scoring to learning.
constexpr std::size_t kTileRows = 256;

constexpr double kSmallestShare = 1e-12;

// The one class of a model whose labels are numbers.
constexpr std::string_view kOnlyClass = "all";

}  // namespace

struct Encoder::Scratch {
  Matrix widened;
  Matrix arranged;
  Grid<std::int32_t> levels;  // Holds level + 1 until the tile is done, so that 0 is none.
  std::vector<std::uint8_t> absent;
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
    schema_.AddFeature(binding_.Name(column),
                       column.is_text ? std::string(kCategorical) : schema_.inferred_type);
  }
  binding_ = Binding(batch_, schema_);
}

std::int32_t Encoder::Level(const Feature& feature, std::string_view text, bool learned) {
  const Vocabulary& levels = schema_.levels(feature.column);
  const std::int32_t level = levels.Find(text);
  if (level != kNone || text.empty()) return level;
  if (!learned) return kUnseen;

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
  if (auto refusal = AdmitClasses(row, names)) return refusal;

  const double total = kernels::AbsoluteSum(shares);
  for (std::size_t i = 0; i < names.size(); ++i) {
    Put(row, numbers, schema_.classes().Find(names[i]), shares[i] / total);
  }
  return std::nullopt;
}

inline void Encoder::Put(std::size_t row, std::span<const double> numbers, std::int32_t k,
                         double share) {
  if (schema_.shape().categoricals > 0) EncodeLevels(row, numbers, k != kNone);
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
      binding_.has_unknown() || screen_ || schema_.numeric_label ||
      schema_.shape().categoricals > 0) {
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
    if (column.is_text || column.feature == nullptr || column.feature->categorical()) continue;
    for (std::size_t place = 0; place < sources.size(); ++place) {
      arranged[place][column.feature->column] = numbers[sources[place] - first][column.index];
    }
  }
  return arranged;
}

std::span<const std::uint8_t> Encoder::AbsentColumns() {
  const Shape& shape = schema_.shape();
  const std::size_t unknown = binding_.unknown().numbers + binding_.unknown().categoricals;
  if (binding_.columns().size() - unknown == shape.numbers + shape.categoricals) return {};

  scratch_.absent.assign(shape.numbers + shape.categoricals, 1);
  for (const Binding::Column& column : binding_.columns()) {
    if (column.feature == nullptr) continue;
    scratch_.absent[column.feature->column + (column.feature->categorical() ? shape.numbers : 0)] =
        0;
  }
  return scratch_.absent;
}

std::optional<Tile> Encoder::Next(std::vector<Refusal>& refusals) {
  if (next_row_ == batch_.rows) return std::nullopt;
  const std::size_t first = next_row_;
  const std::size_t parts = std::clamp<std::size_t>(batch_.soft_classes.size(), 1, kTileRows);
  const std::size_t count = std::min(kTileRows / parts, batch_.rows - first);
  next_row_ += count;

  const ConstView numbers = NumbersOf(first, count);
  const bool ordinary =
      kernels::AbsoluteSum({numbers.data, count * numbers.columns}) <= limits::kMagnitude;
  const bool checked = ordinary && binding_.Passes(numbers);

  scratch_.sources.clear();
  scratch_.classes.clear();
  scratch_.weights.clear();
  scratch_.targets.clear();
  scratch_.levels.Clear();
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
                       .absent = AbsentColumns()},
              .labels = {scratch_.classes, scratch_.weights, scratch_.targets},
              .sources = scratch_.sources,
              .may_be_soft = !batch_.soft_classes.empty()};
}

}  // namespace efda
