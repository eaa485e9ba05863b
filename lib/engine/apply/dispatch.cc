// Sorts a batch's rows by what the log holds under their ids.
#include <cmath>

#include "base/text.h"
#include "engine/apply/applier.h"
#include "engine/inspection.h"

namespace efda {

Model::Applier::Applier(Model& model, Time now, const Sink& sink, const ApplyOptions& options)
    : model_(model),
      subject_(model.subject()),
      time_(now),
      now_(Seconds(now)),
      sink_(sink),
      logs_all_(options.logs_all),
      repeats_(options.repeats && sink),
      served_(options.served),
      shape_(model.schema().shape()),
      features_(model.schema().features().size()) {
  labels_only_.numeric_label = model.schema().numeric_label;
  labels_only_.infers_types = false;
}

void Model::Applier::Apply(const Batch& batch) {
  const bool remembers = model_.policy().retention.events != 0 && !batch.ids.absent();
  if (!remembers && !batch.ids.absent()) model_.CheckColumns(batch);

  model_.forecaster_.StartBatch(subject_, time_, batch.rows);
  logs_all_ &= remembers || !batch.labels.absent() || !batch.soft_labels.empty();
  if (!remembers && !batch.retracts) return Take(batch, 0, /*remembers=*/false);

  columns_ = ColumnsOf(batch, Binding(batch, model_.schema()));
  model_.Trim(now_);
  for (std::size_t row = 0; row < batch.rows;) {
    ids_.clear();
    if (row == 0) ids_.reserve(std::min<std::size_t>(batch.rows, 4096));
    row = IsNew(batch, row) ? TakeNew(batch, row) : TakeKnown(batch, row);
    model_.Trim(now_);
  }
  std::ranges::stable_sort(applied_.refusals, {}, &Refusal::row);
}

Applied Model::Applier::Finish() && {
  Mend();
  if (model_.schema().shape() != shape_) model_.statistics_.Widen(model_.schema());
  if (applied_.learned + applied_.corrected + applied_.retracted > 0) {
    model_.forecaster_.NoteLabels(time_);
    model_.statistics_.NoteChange(now_);
  }
  if (model_.log().size() == 0) model_.statistics_.SettleAll();

  // A new feature's type depends on all of its batch, and an alarm on events that are not logged.
  model_.needs_checkpoint_ |=
      model_.schema().features().size() != features_ || !applied_.alarms.empty();
  return std::move(applied_);
}

bool Model::Applier::IsOnlyLabel(const Batch& batch, std::size_t row) {
  const std::size_t width = columns_.numbers.size();
  const auto is_missing = [&](auto numbers) {
    return std::ranges::all_of(numbers.subspan(row * width, width),
                               [](auto x) { return std::isnan(x); });
  };
  const Numbers& numbers = batch.numbers;
  return (numbers.single ? is_missing(numbers.As<float>()) : is_missing(numbers.As<double>())) &&
         std::ranges::all_of(batch.categories,
                             [row](const TextColumn& column) { return column[row].empty(); }) &&
         !LabelOf(batch, row, label_).empty();
}

bool Model::Applier::IsNew(const Batch& batch, std::size_t row) {
  if (batch.retracts) return false;
  return batch.ids[row].empty() || (!IsOnlyLabel(batch, row) && !model_.log_.Has(batch.ids[row]));
}

bool Model::Applier::IsFirstInStretch(const Batch& batch, std::size_t row) {
  const std::size_t soon = row + 2 * EventLog::kLookAhead;
  if (soon < batch.rows) model_.log_.Prefetch(batch.ids[soon]);
  return batch.ids[row].empty() ||
         ids_.emplace(batch.ids[row].data(), batch.ids[row].size()).second;
}

void Model::Applier::Refuse(std::size_t row, Cause cause, std::string message) {
  applied_.refusals.push_back({.row = row, .cause = cause, .message = std::move(message)});
}

std::size_t Model::Applier::TakeNew(const Batch& batch, std::size_t first) {
  const auto has_id = [&](std::size_t row) { return !batch.ids[row].empty(); };
  std::size_t end = first;
  while (end < batch.rows && has_id(end) == has_id(first) && IsNew(batch, end) &&
         IsFirstInStretch(batch, end)) {
    ++end;
  }
  TakeEvents(batch, first, end - first);
  return end;
}

void Model::Applier::TakeEvents(const Batch& batch, std::size_t first, std::size_t count) {
  Mend();
  const bool remembers = !batch.ids[first].empty();
  if (count == batch.rows) return Take(batch, 0, remembers);

  // With names, because a label among these rows may have brought the model new features.
  Batch slice = batch.Slice(first, count);
  slice.names = columns_.numbers;
  Take(slice, first, remembers);
}

std::size_t Model::Applier::TakeKnown(const Batch& batch, std::size_t first) {
  std::size_t row = first;
  const std::size_t end = std::min(batch.rows, first + kMostRevisions);
  for (read_ahead_ = std::max(read_ahead_, first + 1); read_ahead_ < end; ++read_ahead_) {
    const std::size_t soon = read_ahead_ + EventLog::kLookAhead;
    if (soon < end) model_.log_.Prefetch(batch.ids[soon]);
    model_.log_.ReadAhead(batch.ids[read_ahead_]);
  }

  for (bool goes_on = true;
       goes_on && row < end && !IsNew(batch, row) && IsFirstInStretch(batch, row); ++row) {
    try {
      if (batch.retracts) {
        Retract(batch, row);
      } else {
        goes_on = Revise(batch, row);
      }
    } catch (const Error& unreadable) {
      Refuse(row, Cause::kInvalid, unreadable.what());
    }
  }
  Flush();
  return row;
}

void Model::Applier::Retract(const Batch& batch, std::size_t row) {
  std::optional<Event> event = model_.log_.Find(batch.ids[row]);
  if (!event) return Refuse(row, Cause::kNotFound, NotRemembered(batch.ids[row]).what());
  retracted_.emplace_back(std::move(*event)).erases = true;
}

// Refuses the row if it is not.
bool Model::Applier::IsLabelValid(const Batch& batch, std::size_t row) {
  if (!binding_) {
    // Numbers that came by position would be called x0, x1, ..., which a text column may be too.
    if (batch.names.size() != batch.width() && !batch.categories.empty()) {
      named_.emplace(batch).names = columns_.numbers;
    }
    binding_.emplace(named_ ? *named_ : batch, labels_only_);
  }
  const std::optional<Refusal> refusal = binding_->CheckLabel(row);
  if (refusal) applied_.refusals.push_back(*refusal);
  return !refusal;
}

// False if the row changed the log at once, so that its stretch ends.
bool Model::Applier::Revise(const Batch& batch, std::size_t row) {
  if (!IsLabelValid(batch, row)) return true;

  const std::string_view id = batch.ids[row];
  const bool is_only_label = IsOnlyLabel(batch, row);
  const std::string_view label = LabelOf(batch, row, label_);

  // Among weighted events, a label without a weight cannot be told from one of weight 1.
  const bool has_weight = !batch.weights.empty() && (!is_only_label || batch.weights[row] != 1);

  std::optional<Event> event = model_.log_.Find(id);
  if (!event || event->state() == Event::State::kWaiting) {
    Flush();
    if (event && !is_only_label) {
      Meet(batch, row, *event);
    } else {
      Wait(id, label, has_weight ? batch.weights[row] : NAN);
      applied_.waiting.push_back(row);
    }
    return false;
  }

  if (!is_only_label) {
    const std::string_view values = ValuesOf(batch, row, values_);
    if (!AreSame(columns_, values, model_.log_.layout(*event).columns, event->values)) {
      Refuse(row, Cause::kAlreadyExists,
             fmt::format("the id {} belongs to an earlier event with other features; each event "
                         "needs an id of its own, or none (--id-column none)",
                         Quoted(id)));
      return true;
    }
    if (repeats_) Repeat(model_, *event, row, sink_);
  }

  const double weight = has_weight ? batch.weights[row] : event->weight;
  if (label.empty() || (label == event->label && weight == event->weight)) {
    ++applied_.duplicates;
  } else {
    relabellings_.push_back({row, std::move(*event), std::string(label), weight});
  }
  return true;
}

void Model::Applier::Wait(std::string_view id, std::string_view label, double weight) {
  EventLog& log = model_.log_;
  if (const std::optional<Event> earlier = log.Find(id)) log.Remove(*earlier, now_);
  Event waiting{
      .id = id, .received = now_, .stamp = {.time = now_}, .weight = weight, .label = label};
  log.Add(waiting);
}

// The event goes in as any other, and then its label as a late one. If the event is refused, the
// label goes on waiting; if the label cannot be learned, it counts as expired.
void Model::Applier::Meet(const Batch& batch, std::size_t row, const Event& label) {
  const std::string text(label.label);
  const double weight = label.weight;
  model_.log_.Remove(label, now_);

  const std::size_t refusals = applied_.refusals.size();
  const std::size_t learned = applied_.learned;
  TakeEvents(batch, row, 1);

  if (applied_.refusals.size() > refusals) return Wait(batch.ids[row], text, weight);

  const std::optional<Event> event = model_.log_.Find(batch.ids[row]);
  if (!event || (event->label == text && std::isnan(weight))) return;

  // Its row counts once, whatever it takes.
  const std::size_t corrected = applied_.corrected;
  relabellings_.push_back({row, *event, text, std::isnan(weight) ? event->weight : weight});
  Flush();
  applied_.corrected = corrected;
  applied_.learned = std::min(applied_.learned, learned + 1);
  if (applied_.refusals.size() == refusals) return;
  applied_.refusals.resize(refusals);
  model_.log_.CountEvicted(Event::State::kWaiting);
  model_.needs_checkpoint_ = true;
}

}  // namespace efda
