#include "charts/sample.h"

#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "feature/words.h"

namespace efda::charts {
namespace {

constexpr std::size_t kTextCharacters = 400;  // Of a longer text, only so many are kept.
constexpr std::size_t kEventTextBytes = 2048;
constexpr std::size_t kSearchedEvents = 8 * Sample::kMostRows;

const Feature* FeatureOf(const Schema& schema, const Batch& batch, std::size_t column) {
  if (!batch.names.empty()) return schema.Find(batch.names[column]);
  return column < schema.shape().numbers ? &schema.number(column) : nullptr;
}

void AddTexts(const Schema& schema, const Batch& batch, std::size_t row, SampledEvent& event) {
  std::size_t room = kEventTextBytes;
  for (const TextColumn& column : batch.categories) {
    const Feature* feature = schema.Find(column.name);
    std::string_view text = column[row];
    if (feature == nullptr || feature->holds == ValueType::kTime || text.empty()) continue;
    if (feature->numeric()) {
      event.numbers[feature->column] = ParseNumber(text).value_or(NAN);
      continue;
    }

    if (TextFault(text, limits::kValueBytes)) continue;
    if (feature->holds == ValueType::kText)
      text = text.substr(0, PrefixBytes(text, kTextCharacters));
    if (feature->holds == ValueType::kSparse && text.size() > room) {
      text = text.substr(0, text.rfind(' ', room));
    }
    if (text.size() > room) continue;
    room -= text.size();
    event.texts.emplace_back(static_cast<std::size_t>(feature - schema.features().data()), text);
  }
}

// A soft label counts as its largest class. Nothing for a row that has no values, or that the model
// must have refused.
std::optional<SampledEvent> Sampled(const Schema& schema, const Batch& batch, std::size_t row,
                                    std::string_view label) {
  SampledEvent event{.numbers = std::vector<double>(schema.shape().numbers, NAN),
                     .label = std::ranges::max(SharesOf(label), {}, &Share::share).name};
  if (!schema.numeric_label && schema.classes().Find(event.label) == kNone) return std::nullopt;

  for (std::size_t column = 0; column < batch.width(); ++column) {
    const Feature* feature = FeatureOf(schema, batch, column);
    if (feature == nullptr || !feature->numeric()) continue;
    event.numbers[feature->column] = batch.numbers[row * batch.width() + column];
  }
  AddTexts(schema, batch, row, event);

  bool has_values = !event.texts.empty();
  for (std::size_t column = 0; column < event.numbers.size(); ++column) {
    if (std::isnan(event.numbers[column])) continue;
    if (!schema.number(column).support.Contains(event.numbers[column])) return std::nullopt;
    has_values = true;
  }
  return has_values ? std::optional(std::move(event)) : std::nullopt;
}

std::optional<SampledEvent> Sampled(const Model& model, const Event& event) {
  ReplayBatches replayed;
  AddToReplay(event, model.log().layout(event).columns, replayed);
  return Sampled(model.schema(), replayed[0].batch, 0, event.label);
}

// In order of arrival. Each class in turn gives its latest.
std::vector<std::uint64_t> LatestOfEachClass(const Model& model) {
  std::map<std::string, std::vector<std::uint64_t>> of_classes;
  const bool is_regression = model.schema().numeric_label.has_value();
  const auto note = [&](const Event& event) {
    const bool has_class = !is_regression && !IsSoft(event.label);
    of_classes[std::string(has_class ? event.label : "")].push_back(event.serial);
  };
  model.log().ForEach(Event::State::kLabelled, note, kSearchedEvents);

  std::vector<std::uint64_t> serials;
  while (!of_classes.empty() && serials.size() < Sample::kMostRows) {
    for (auto& [name, own] : of_classes) {
      if (serials.size() < Sample::kMostRows) serials.push_back(own.back());
      own.pop_back();
    }
    std::erase_if(of_classes, [](const auto& entry) { return entry.second.empty(); });
  }
  std::ranges::sort(serials);
  return serials;
}

}  // namespace

std::string_view SampledEvent::TextOf(std::size_t feature) const {
  const auto entry = std::ranges::find(texts, feature, &decltype(texts)::value_type::first);
  return entry == texts.end() ? std::string_view() : entry->second;
}

std::size_t SampledEvent::bytes() const {
  std::size_t total = sizeof(SampledEvent) + numbers.size() * sizeof(double) + label.size();
  for (const auto& entry : texts) total += sizeof(entry) + entry.second.size();
  return total;
}

std::size_t Sample::Capacity() const {
  return std::clamp<std::size_t>(bytes_ / event_bytes_, 1, kMostRows);
}

// Reservoir sampling takes the n-th row with probability capacity / n, so gaps are about geometric.
void Sample::DrawGap() {
  const double chance = static_cast<double>(Capacity()) / (seen_ + 1);
  const bool takes_all = events_.size() < Capacity() || chance >= 1;
  gap_ = takes_all ? 0 : std::geometric_distribution<std::size_t>(chance)(random_);
}

void Sample::Add(const Model& model, const Batch& batch) {
  if (batch.labels.absent() && batch.soft_classes.empty()) return;

  std::size_t row = 0;
  for (; gap_ < batch.rows - row; DrawGap()) {
    row += gap_;
    seen_ += static_cast<double>(gap_ + 1);
    Offer(model, batch, row++);
  }
  gap_ -= batch.rows - row;
  seen_ += static_cast<double>(batch.rows - row);
}

// The features of a late label are in the model's memory.
void Sample::Offer(const Model& model, const Batch& batch, std::size_t row) {
  std::string storage;
  const std::string_view label = LabelOf(batch, row, storage);
  if (label.empty()) return;

  std::optional<Event> remembered;
  try {
    remembered = model.log().Find(batch.ids[row]);
  } catch (const Error&) {
    return;  // Its label was refused for that.
  }
  std::optional<SampledEvent> event = remembered && remembered->state() == Event::State::kLabelled
                                          ? Sampled(model, *remembered)
                                          : Sampled(model.schema(), batch, row, label);
  if (!event) return;

  event_bytes_ = std::max(event_bytes_, event->bytes());
  Limit(bytes_);
  if (events_.size() < Capacity()) return events_.push_back(std::move(*event));
  events_[random_() % events_.size()] = std::move(*event);
}

void Sample::Age(double factor) {
  seen_ = std::max(seen_ * factor, static_cast<double>(events_.size()));
  DrawGap();
}

void Sample::Limit(std::size_t bytes) {
  bytes_ = std::min(bytes, kMostBytes);
  if (events_.size() <= Capacity()) return;
  events_.resize(Capacity());
  events_.shrink_to_fit();
}

void Sample::ChangeClasses(const ClassChanges& changes) {
  for (SampledEvent& event : events_) event.label = changes.Target(event.label);
  std::erase_if(events_, [](const SampledEvent& event) { return event.label.empty(); });
}

SampledEvents SampledOrRemembered(const Model& model, SampledEvents sampled) {
  const std::size_t labelled = model.log().count(Event::State::kLabelled);
  const bool is_short = 2 * sampled.size() < std::min(labelled, Sample::kMostRows);
  const bool lacks_default_labels = labelled > 0 && model.log().state().default_labels > 0;
  if (!is_short && !lacks_default_labels) return sampled;

  SampledEvents events;
  std::size_t bytes = 0;
  for (const std::uint64_t serial : LatestOfEachClass(model)) {
    std::optional<SampledEvent> event = Sampled(model, model.log().At(serial).value());
    if (!event) continue;
    bytes += event->bytes();
    if (bytes > Sample::kMostBytes) break;
    events.push_back(std::move(*event));
  }
  return events.size() > sampled.size() || lacks_default_labels ? events : sampled;
}

}  // namespace efda::charts
