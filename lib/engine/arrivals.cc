#include "engine/arrivals.h"

#include <cmath>
#include <utility>

namespace efda {
namespace {

// In nats. A few certain mistakes would hide any change from the drift watch.
constexpr double kWorstWatchedLoss = 5;

}  // namespace

Columns ColumnsOf(const Batch& batch, const Binding& binding) {
  Columns columns{.single = batch.numbers.single};
  for (const Binding::Column& column : binding.columns()) {
    (column.is_text ? columns.categories : columns.numbers).push_back(binding.Name(column));
  }
  for (const TextColumn& column : batch.categories) columns.types.push_back(column.type);
  return columns;
}

Arrivals::Arrivals(Parts& model, Time now, const Sink& sink, Tape* tape, Applied& applied)
    : model_(model),
      subject_(model.subject()),
      now_(Seconds(now)),
      sink_(sink),
      tape_(tape),
      applied_(applied) {
  if (tape != nullptr && tape->replays) unplayed_ = tape->bytes;
}

Encoder::Fits Arrivals::Fits() const {
  return
      [this](const Shape& shape) { return model_.Fits(shape, model_.statistics.shards().size()); };
}

double Arrivals::TimeOf(const Batch& batch, std::size_t row) const {
  return batch.times.empty() || std::isnan(batch.times[row]) ? now_ : batch.times[row];
}

// The encoder is a tile ahead of the timeline, so this has a timeline of its own.
Encoder::Screen Arrivals::ScreenTimes(const Batch& batch) {
  if (batch.times.empty()) return {};
  return [this, &batch, timeline = model_.timeline,
          half_life = subject_.classifier.forgetting().Seconds()](std::size_t row) mutable {
    std::optional<std::string> fault = timeline.Fault(batch.times[row], now_, half_life);
    if (fault || (batch.labels[row].empty() && batch.ids[row].empty())) return fault;
    ++timeline.position;
    timeline.latest = std::max(timeline.latest, TimeOf(batch, row));
    return fault;
  };
}

std::optional<Tile> Arrivals::NextTile(Encoder& encoder, std::vector<Refusal>& refusals) {
  const std::size_t features = model_.schema.features().size();
  std::optional<Tile> tile = encoder.Next(refusals);
  if (model_.schema.features().size() != features) model_.forecaster.NoteNewFeature();
  return tile;
}

void Arrivals::StampNew(const Batch& batch, Tile& tile, bool remembers) {
  Timeline timeline = model_.timeline;
  const auto advance = [&, next = std::size_t{0}](std::size_t source) mutable {
    const std::size_t row = next++;
    const double time = TimeOf(batch, source);
    if ((remembers || tile.labels.classes[row] >= 0) && !tile.Continues(row)) {
      ++timeline.position;
      timeline.latest = std::max(timeline.latest, time);
    }
    return Stamp{timeline.position, time};
  };

  AddStamps(model_, tile, advance);
  if (tile.stamps.empty()) std::ranges::for_each(tile.sources, advance);
  model_.timeline = timeline;
}

void Arrivals::Take(const Batch& batch, std::size_t offset, bool remembers) {
  Encoder encoder(batch, model_.schema, Fits(), ScreenTimes(batch));
  if (sink_ && model_.policy.explanation) encoder.NameTokens();
  const Columns columns = remembers ? ColumnsOf(batch, encoder.binding()) : Columns();
  const std::size_t first_refusal = applied_.refusals.size();
  const std::uint64_t learned = subject_.classifier.learned();
  layout_ = 0;

  const auto serve = [&](const Tile& run) {
    const auto note = [&](const Scored& scored) {
      Note(batch, run, &scored, remembers ? &columns : nullptr);
    };
    if (sink_) return Serve(run, offset, std::cref(note));
    if (remembers) Note(batch, run, nullptr, &columns);
  };
  while (std::optional<Tile> tile = NextTile(encoder, applied_.refusals)) {
    StampNew(batch, *tile, remembers);
    LearnInRuns(*tile, remembers, std::cref(serve));
    if (sink_) model_.monitor.drift.AddEvents(tile->rows, now_, applied_.alarms);
    applied_.changed |= remembers && tile->rows.size() > 0;
  }

  for (Refusal& refusal : std::span(applied_.refusals).subspan(first_refusal))
    refusal.row += offset;
  applied_.learned += subject_.classifier.learned() - learned;
}

std::vector<Refusal> Arrivals::Learn(const Recollection& events, const Accept& accept) {
  Encoder encoder(events.batch, model_.schema, Fits());
  std::vector<Refusal> refusals;
  while (std::optional<Tile> tile = NextTile(encoder, refusals)) {
    AddStamps(model_, *tile, [&events](std::size_t row) { return events.stamps[row]; });
    std::size_t start = 0;  // Of a stretch of first labels, or of corrections.
    const auto learn_until = [&](std::size_t end) {
      LearnInRuns(tile->Slice(start, end - start), /*remembered=*/true, nullptr);
      start = end;
    };
    ForEachEvent(*tile, [&](std::size_t first, std::size_t count) {
      const bool corrects = accept(tile->sources[first], tile->labels.Rows(first, count));
      if (corrects != tile->corrects) learn_until(first);
      tile->corrects = corrects;
    });
    learn_until(tile->rows.size());
  }
  return refusals;
}

void Arrivals::LearnInRuns(const Tile& tile, bool remembered,
                           const std::function<void(const Tile&)>& serve) {
  for (std::size_t first = 0; first < tile.rows.size();) {
    const Forecaster::Run run = model_.forecaster.StartRun(subject_, tile, first, serve && sink_);
    const Tile rows = tile.Slice(first, run.end - first);
    if (serve) serve(rows);
    if (run.has_labels && sink_) MeasureNovelty(rows);
    if (run.has_labels) model_.statistics.Learn(model_.schema, rows, remembered);
    if (model_.online) model_.online->Learn(model_.schema, rows);
    model_.forecaster.EndRun(subject_, run);
    first = run.end;
  }

  if (tile.labels.targets.empty()) {
    for (double& loss : losses_) loss = std::min(loss, kWorstWatchedLoss);
  }
  model_.monitor.drift.AddLosses(losses_, now_, applied_.alarms);
  losses_.clear();
}

void Arrivals::MeasureNovelty(const Tile& run) {
  NoveltyScale& scale = model_.monitor.novelty;
  for (std::size_t row = 0; row < run.rows.size(); ++row) {
    if (run.labels.classes[row] < 0 || run.Continues(row) || !scale.IsDue()) continue;
    const Shape& shape = model_.schema.shape();
    scale.Add(model_.forecaster.Deviate(subject_, run.rows.Slice(row, 1)), shape,
              subject_.classifier.CostAt(shape));
  }
}

// An event with a soft label is several rows, and is scored once.
void Arrivals::Serve(const Tile& run, std::size_t offset, const Sink& note) {
  const auto both = [&](const Scored& scored) {
    note(scored);
    sink_(scored);
  };
  Indices sources;
  if (!run.may_be_soft) {
    Tile placed = run;
    if (offset > 0) {
      for (const std::size_t source : run.sources) sources.push_back(offset + source);
      placed.sources = sources;
    }
    return model_.forecaster.Score(subject_, placed, std::cref(both));
  }

  Indices firsts;
  Places classes;
  std::vector<Stamp> stamps;
  ForEachEvent(run, [&](std::size_t first, std::size_t count) {
    firsts.push_back(first);
    sources.push_back(offset + run.sources[first]);
    classes.push_back(MainClass(run.labels.Rows(first, count)));
    if (!run.stamps.empty()) stamps.push_back(run.stamps[first]);
  });
  const PickedRows picked(run.rows, firsts);
  model_.forecaster.Score(subject_,
                          {.rows = picked.rows(),
                           .labels = {classes},
                           .sources = sources,
                           .may_be_soft = true,
                           .stamps = stamps},
                          std::cref(both));
}

// Judges the run's labelled events and, given their columns, remembers all.
void Arrivals::Note(const Batch& batch, const Tile& run, const Scored* scored,
                    const Columns* columns) {
  const bool needs_each = columns != nullptr || tape_ != nullptr || run.may_be_soft;
  if (!needs_each && scored != nullptr && scored->uncalibrated.rows == 0) {
    return model_.monitor.scorecard.Judge(*scored, run.labels, now_, losses_);
  }

  std::size_t next = 0;
  ForEachEvent(run, [&](std::size_t first, std::size_t count) {
    const std::size_t row = next++;
    const bool is_labelled = run.labels.classes[first] >= 0;
    if (!is_labelled && columns == nullptr) return;
    if (scored == nullptr) return Remember(batch, run.Slice(first, count), *columns, nullptr, 0);

    Served served = Served::Of(*scored, row);
    model_.monitor.scorecard.AddBaselines(served);
    if (tape_ != nullptr && !tape_->replays) served.AppendTo(tape_->bytes);
    if (!unplayed_.empty()) {
      thread_local std::vector<float> storage;
      served = Served::Take(unplayed_, storage);
    }

    const std::uint64_t verdict =
        is_labelled ? Judge(served, run.labels.Rows(first, count), true) : 0;
    if (columns != nullptr) Remember(batch, run.Slice(first, count), *columns, &served, verdict);
  });
}

std::uint64_t Arrivals::Judge(const Served& served, const Labels& label, bool is_first) {
  Monitor& monitor = model_.monitor;
  const double loss = monitor.scorecard.Judge(served, label, now_);
  if (is_first) losses_.push_back(loss);
  if (is_first && !served.uncalibrated.empty()) monitor.recalibrator.Learn(served, label);
  return monitor.scorecard.judged();
}

void Arrivals::Remember(const Batch& batch, const Tile& event, const Columns& columns,
                        const Served* served, std::uint64_t verdict) {
  thread_local std::string values;
  thread_local std::string said;
  thread_local std::string label;
  const std::size_t row = event.sources[0];
  PutValues(batch, row, values);
  said.clear();
  if (served != nullptr) served->AppendTo(said);

  Memory& memory = model_.memory;
  if (row + Memory::kLookAhead < batch.rows) memory.Prefetch(batch.ids[row + Memory::kLookAhead]);
  if (!memory.state().layouts.contains(layout_)) layout_ = memory.LayoutFor(columns);
  memory.Add({.id = batch.ids[row],
              .layout = layout_,
              .received = now_,
              .stamp = event.stamps.empty() ? Stamp{.time = now_} : event.stamps[0],
              .weight = batch.weight(row),
              .verdict = verdict,
              .values = values,
              .served = said,
              .label = event.labels.classes[0] >= 0 ? LabelOf(batch, row, label) : ""});
  model_.Trim(now_);
}

}  // namespace efda
