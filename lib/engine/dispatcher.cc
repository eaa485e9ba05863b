#include "engine/dispatcher.h"

#include <cmath>

#include "base/text.h"

namespace efda {

Dispatcher::Dispatcher(Parts& model, const Batch& batch, Time now, Arrivals& arrivals,
                       Applied& applied)
    : model_(model),
      batch_(batch),
      now_(Seconds(now)),
      arrivals_(arrivals),
      applied_(applied),
      revisions_(model, arrivals, applied),
      columns_(ColumnsOf(batch, Binding(batch, model.schema))) {
  labels_only_.numeric_label = model.schema.numeric_label;
}

void Dispatcher::Run() {
  for (std::size_t row = 0; row < batch_.rows;) {
    ids_.clear();
    row = IsNew(row) ? TakeNew(row) : TakeKnown(row);
    model_.Trim(now_);
    model_.Settle();
  }
  std::ranges::stable_sort(applied_.refusals, {}, &Refusal::row);
}

bool Dispatcher::IsNew(std::size_t row) {
  const std::string_view id = batch_.ids[row];
  if (batch_.retracts) return false;
  if (id.empty()) return true;
  const bool is_only_label = columns_.numbers.empty() && columns_.categories.empty() &&
                             !LabelOf(batch_, row, label_).empty();
  return !is_only_label && !model_.memory.Has(id);
}

bool Dispatcher::IsFirstInStretch(std::size_t row) {
  return batch_.ids[row].empty() || ids_.insert(batch_.ids[row]).second;
}

void Dispatcher::Refuse(std::size_t row, Cause cause, std::string message) {
  applied_.refusals.push_back({.row = row, .cause = cause, .message = std::move(message)});
}

std::size_t Dispatcher::TakeNew(std::size_t first) {
  const auto has_id = [this](std::size_t row) { return !batch_.ids[row].empty(); };
  std::size_t end = first;
  while (end < batch_.rows && has_id(end) == has_id(first) && IsNew(end) && IsFirstInStretch(end)) {
    ++end;
  }
  TakeEvents(first, end - first);
  return end;
}

void Dispatcher::TakeEvents(std::size_t first, std::size_t count) {
  const bool remembers = !batch_.ids[first].empty();
  if (count == batch_.rows) return arrivals_.Take(batch_, 0, remembers);

  // With names, because a label among these rows may have brought the model new features.
  Batch slice = batch_.Slice(first, count);
  slice.names = columns_.numbers;
  arrivals_.Take(slice, first, remembers);
}

std::size_t Dispatcher::TakeKnown(std::size_t first) {
  std::size_t row = first;
  for (bool goes_on = true; goes_on && row < batch_.rows && !IsNew(row) && IsFirstInStretch(row);) {
    if (batch_.retracts) {
      Retract(row++);
    } else {
      goes_on = Revise(row++);
    }
  }
  revisions_.Flush();
  return row;
}

void Dispatcher::Retract(std::size_t row) {
  if (const std::optional<Event> event = model_.memory.Find(batch_.ids[row])) {
    return revisions_.Retract(*event);
  }
  Refuse(row, Cause::kNotFound,
         fmt::format("no event {} is remembered: it never came, was retracted, or was evicted",
                     Quoted(batch_.ids[row])));
}

bool Dispatcher::Revise(std::size_t row) {
  if (!binding_) binding_.emplace(batch_, labels_only_);
  if (std::optional<Refusal> refusal = binding_->CheckLabel(row)) {
    applied_.refusals.push_back(std::move(*refusal));
    return true;
  }

  const std::string_view id = batch_.ids[row];
  const std::string_view label = LabelOf(batch_, row, label_);
  PutValues(batch_, row, values_);
  const auto is_only_label = [&] {
    return !label.empty() && (values_.empty() || IsBlank(columns_, values_));
  };

  const std::optional<Event> event = model_.memory.Find(id);
  if (!event || event->state() == Event::State::kWaiting) {
    revisions_.Flush();
    if (event && !is_only_label()) {
      Meet(row, *event);
    } else {
      Wait(id, label, batch_.weights.empty() ? NAN : batch_.weights[row]);
      applied_.waiting.push_back(row);
    }
    return false;
  }

  const auto columns = [&]() -> const Columns& { return model_.memory.layout(*event).columns; };
  if (!(values_.empty() && !label.empty()) &&
      !AreSame(columns_, values_, columns(), event->values) && !is_only_label()) {
    // A label that came first, among rows that had features, looked like an event without any.
    if (!event->label.empty() && IsBlank(columns(), event->values)) {
      revisions_.Flush();
      Meet(row, *event);
      return false;
    }
    Refuse(row, Cause::kAlreadyExists,
           fmt::format("the id {} belongs to an earlier event with other features", Quoted(id)));
    return true;
  }

  const double weight = batch_.weights.empty() ? event->weight : batch_.weights[row];
  if (label.empty() || (label == event->label && weight == event->weight)) {
    ++applied_.duplicates;
  } else {
    revisions_.Relabel(row, *event, label, weight);
  }
  return true;
}

void Dispatcher::Wait(std::string_view id, std::string_view label, double weight) {
  Memory& memory = model_.memory;
  if (const std::optional<Event> earlier = memory.Find(id)) memory.Forget(*earlier);
  memory.Add(
      {.id = id, .received = now_, .stamp = {.time = now_}, .weight = weight, .label = label});
  applied_.changed = true;
}

// The event goes in as any other, and then its label as a late one. If the event is refused, the
// label goes on waiting; if the label is, it counts as expired.
void Dispatcher::Meet(std::size_t row, const Event& label) {
  const std::string text(label.label);
  const double weight = label.weight;

  // Its row counts once, whatever it takes.
  Applied unseen;
  Revisions revisions(model_, arrivals_, unseen);
  revisions.Retract(label);
  revisions.Flush();
  applied_.changed = true;

  const std::size_t refusals = applied_.refusals.size();
  const std::size_t learned = applied_.learned;
  TakeEvents(row, 1);
  model_.Settle();
  const std::optional<Event> event = model_.memory.Find(batch_.ids[row]);
  if (applied_.refusals.size() > refusals) return Wait(batch_.ids[row], text, weight);
  if (!event || (event->label == text && std::isnan(weight))) return;

  revisions.Relabel(row, *event, text, std::isnan(weight) ? event->weight : weight);
  revisions.Flush();
  if (applied_.learned == learned) applied_.learned += unseen.learned;
  if (!unseen.refusals.empty()) model_.memory.CountLostLabel();
  applied_.exact &= unseen.exact;
}

}  // namespace efda
