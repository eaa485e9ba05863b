#include "charts/sample.h"

#include "base/error.h"

#include <cmath>

namespace efda::charts {
namespace {

double NumberAt(const Numbers& numbers, std::size_t index) {
  return numbers.single ? numbers.As<float>()[index] : numbers.As<double>()[index];
}

// Null unless the column is a numeric feature.
const Feature* FeatureOf(const Schema& schema, const Batch& batch, std::size_t column) {
  if (batch.names.empty()) {
    return column < schema.shape().numbers ? &schema.number(column) : nullptr;
  }
  const Feature* feature = schema.Find(batch.names[column]);
  return feature != nullptr && feature->numeric() ? feature : nullptr;
}

}  // namespace

std::size_t Sample::Capacity() const {
  return std::clamp<std::size_t>(bytes_ / (sizeof(Row) + names_.size() * sizeof(double)), 1,
                                 kMostRows);
}

// Reservoir sampling takes the n-th row with probability capacity / n, so gaps are about geometric.
void Sample::DrawGap() {
  const double chance = static_cast<double>(Capacity()) / (seen_ + 1);
  const bool takes_all = rows_.size() < Capacity() || chance >= 1;
  gap_ = takes_all ? 0 : std::geometric_distribution<std::size_t>(chance)(random_);
}

void Sample::Add(const Model& model, const Batch& batch) {
  const bool has_labels = !batch.labels.absent() || !batch.soft_classes.empty();
  if (!has_labels || model.schema().shape().numbers == 0) return;

  std::size_t row = 0;
  for (; gap_ < batch.rows - row; DrawGap()) {
    row += gap_;
    seen_ += static_cast<double>(gap_ + 1);
    Offer(model, batch, row++);
  }
  gap_ -= batch.rows - row;
  seen_ += static_cast<double>(batch.rows - row);
}

// A soft label counts as its largest class. The features of a late label are in the model's memory.
void Sample::Offer(const Model& model, const Batch& batch, std::size_t row) {
  std::string storage;
  const std::string_view label = LabelOf(batch, row, storage);
  if (label.empty()) return;
  const std::string name = std::ranges::max(SharesOf(label), {}, &Share::share).name;

  std::optional<Event> event;
  try {
    event = model.log().Find(batch.ids[row]);
  } catch (const Error&) {
    return;  // Its label was refused for that.
  }
  if (!event || event->state() != Event::State::kLabelled) {
    return Take(model.schema(), batch, row, name);
  }
  ReplayBatches replayed;
  AddToReplay(*event, model.log().layout(*event).columns, replayed);
  Take(model.schema(), replayed[0].batch, 0, name);
}

// Leaves out a row that has no numbers, or that the model must have refused.
void Sample::Take(const Schema& schema, const Batch& batch, std::size_t row,
                  std::string_view label) {
  if (!schema.numeric_label && schema.classes().Find(label) == kNone) return;

  Row taken{std::vector<double>(schema.shape().numbers, NAN), std::string(label)};
  bool has_numbers = false;
  for (std::size_t column = 0; column < batch.width(); ++column) {
    const Feature* feature = FeatureOf(schema, batch, column);
    const double value = NumberAt(batch.numbers, row * batch.width() + column);
    if (feature == nullptr || std::isnan(value)) continue;
    if (!feature->support.Contains(value)) return;
    taken.numbers[feature->column] = value;
    has_numbers = true;
  }
  if (!has_numbers) return;

  if (names_.size() < taken.numbers.size()) {
    names_ = schema.NumberNames();
    Limit(bytes_);
  }
  if (rows_.size() < Capacity()) return rows_.push_back(std::move(taken));
  rows_[random_() % rows_.size()] = std::move(taken);
}

void Sample::Age(double factor) {
  seen_ = std::max(seen_ * factor, static_cast<double>(rows_.size()));
  DrawGap();
}

void Sample::Limit(std::size_t bytes) {
  bytes_ = std::min(bytes, kMostBytes);
  if (rows_.size() <= Capacity()) return;
  rows_.resize(Capacity());
  rows_.shrink_to_fit();
}

Batch Sample::ToBatch() const {
  if (rows_.empty()) return {};

  Batch batch{.rows = rows_.size(), .names = names_};
  const std::span<double> numbers = batch.numbers.Resize(rows_.size() * names_.size());
  std::ranges::fill(numbers, NAN);
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    std::ranges::copy(rows_[row].numbers, numbers.subspan(row * names_.size()).begin());
    batch.labels.Add(rows_[row].label);
  }
  return batch;
}

}  // namespace efda::charts
