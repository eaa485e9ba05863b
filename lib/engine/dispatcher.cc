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
  labels_only_.infers_types = false;
}

void Dispatcher::Run() {
  for (std::size_t row = 0; row < batch_.rows;) {
    ids_.clear();
    if (row == 0) ids_.reserve(std::min<std::size_t>(batch_.rows, 4096));
    row = IsNew(row) ? TakeNew(row) : TakeKnown(row);
    model_.Trim(now_);
    model_.Settle();
  }
  revisions_.Mend();
  std::ranges::stable_sort(applied_.refusals, {}, &Refusal::row);
}

bool Dispatcher::IsOnlyLabel(std::size_t row) {
  const std::size_t width = columns_.numbers.size();
  const auto is_missing = [&](auto numbers) {
    return std::ranges::all_of(numbers.subspan(row * width, width),
                               [](auto x) { return std::isnan(x); });
  };
  const Numbers& numbers = batch_.numbers;
  return (numbers.single ? is_missing(numbers.As<float>()) : is_missing(numbers.As<double>())) &&
         std::ranges::all_of(batch_.categories,
                             [row](const TextColumn& column) { return column[row].empty(); }) &&
         !LabelOf(batch_, row, label_).empty();
}

bool Dispatcher::IsNew(std::size_t row) {
  if (batch_.retracts) return false;
  return batch_.ids[row].empty() || (!IsOnlyLabel(row) && !model_.memory.Has(batch_.ids[row]));
}

bool Dispatcher::IsFirstInStretch(std::size_t row) {
  const std::size_t soon = row + 2 * Memory::kLookAhead;
  if (soon < batch_.rows) model_.memory.Prefetch(batch_.ids[soon]);
  return batch_.ids[row].empty() ||
         ids_.emplace(batch_.ids[row].data(), batch_.ids[row].size()).second;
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
  revisions_.Mend();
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
    const std::size_t soon = row + Memory::kLookAhead;
    if (soon < batch_.rows) model_.memory.PrefetchEvent(batch_.ids[soon]);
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

// Numbers that came by position would be called x0, x1, ..., which a text column may be too. Under
// the model's names they have been matched already, so binding them cannot throw in mid-batch.
const Batch& Dispatcher::Named() {
  if (batch_.names.size() == batch_.width() || batch_.categories.empty()) return batch_;

  named_ = batch_;
  named_->names = columns_.numbers;
  return *named_;
}

bool Dispatcher::Revise(std::size_t row) {
  if (!binding_) binding_.emplace(Named(), labels_only_);
  if (std::optional<Refusal> refusal = binding_->CheckLabel(row)) {
    applied_.refusals.push_back(std::move(*refusal));
    return true;
  }

  const std::string_view id = batch_.ids[row];
  const bool is_only_label = IsOnlyLabel(row);
  const std::string_view label = LabelOf(batch_, row, label_);

  // Among weighted events, a label without a weight cannot be told from one of weight 1.
  const bool has_weight = !batch_.weights.empty() && (!is_only_label || batch_.weights[row] != 1);

  const std::optional<Event> event = model_.memory.Find(id);
  if (!event || event->state() == Event::State::kWaiting) {
    revisions_.Flush();
    if (event && !is_only_label) {
      Meet(row, *event);
    } else {
      Wait(id, label, has_weight ? batch_.weights[row] : NAN);
      applied_.waiting.push_back(row);
    }
    return false;
  }

  if (!is_only_label) {
    PutValues(batch_, row, values_);
    if (!AreSame(columns_, values_, model_.memory.layout(*event).columns, event->values)) {
      Refuse(row, Cause::kAlreadyExists,
             fmt::format("the id {} belongs to an earlier event with other features; each event "
                         "needs an id of its own, or none (--id-column none)",
                         Quoted(id)));
      return true;
    }
  }

  const double weight = has_weight ? batch_.weights[row] : event->weight;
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
// label goes on waiting; if the label cannot be learned, it counts as expired.
void Dispatcher::Meet(std::size_t row, const Event& label) {
  const std::string text(label.label);
  const double weight = label.weight;
  model_.memory.Forget(label);

  const std::size_t refusals = applied_.refusals.size();
  const std::size_t learned = applied_.learned;
  TakeEvents(row, 1);
  model_.Settle();
  if (applied_.refusals.size() > refusals) return Wait(batch_.ids[row], text, weight);

  const std::optional<Event> event = model_.memory.Find(batch_.ids[row]);
  if (!event) return model_.memory.CountLostLabel();
  if (event->label == text && std::isnan(weight)) return;

  // Its row counts once, whatever it takes.
  Applied unseen;
  Revisions revisions(model_, arrivals_, unseen);
  revisions.Relabel(row, *event, text, std::isnan(weight) ? event->weight : weight);
  revisions.Flush();
  revisions.Mend();
  if (applied_.learned == learned) applied_.learned += unseen.learned;
  if (!unseen.refusals.empty()) model_.memory.CountLostLabel();
  applied_.exact &= unseen.exact;
}

}  // namespace efda
