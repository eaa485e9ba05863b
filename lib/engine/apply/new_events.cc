// New events: each is scored, logged, and learned if it has a label.
#include <cmath>
#include <utility>

#include "engine/apply/applier.h"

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

Encoder::Fits Model::Applier::Fits() const {
  return
      [this](const Shape& shape) { return model_.Fits(shape, model_.statistics_.shards().size()); };
}

double Model::Applier::TimeOf(const Batch& batch, std::size_t row) const {
  return batch.times.empty() || std::isnan(batch.times[row]) ? now_ : batch.times[row];
}

// The encoder is a tile ahead of the timeline, so this has a timeline of its own.
Encoder::Screen Model::Applier::ScreenTimes(const Batch& batch) {
  if (batch.times.empty()) return {};
  return [this, &batch, timeline = model_.timeline_,
          half_life = subject_.classifier.forgetting().Seconds()](std::size_t row) mutable {
    std::optional<std::string> fault = timeline.Fault(batch.times[row], now_, half_life);
    if (fault || (batch.labels[row].empty() && batch.ids[row].empty())) return fault;
    ++timeline.position;
    timeline.latest = std::max(timeline.latest, TimeOf(batch, row));
    return fault;
  };
}

std::optional<Tile> Model::Applier::NextTile(Encoder& encoder, std::vector<Refusal>& refusals) {
  const std::size_t features = model_.schema_.features().size();
  std::optional<Tile> tile = encoder.Next(refusals);
  if (model_.schema_.features().size() != features) model_.forecaster_.NoteNewFeature();
  return tile;
}

void Model::Applier::StampNew(const Batch& batch, Tile& tile, bool remembers) {
  Timeline timeline = model_.timeline_;
  const auto advance = [&, next = std::size_t{0}](std::size_t source) mutable {
    const std::size_t row = next++;
    const double time = TimeOf(batch, source);
    if ((remembers || tile.labels.classes[row] >= 0) && !tile.Continues(row)) {
      ++timeline.position;
      timeline.Note(time, /*is_own=*/time != now_);
    }
    return Stamp{timeline.position, time};
  };

  stamps_.resize(tile.sources.size());
  std::ranges::transform(tile.sources, stamps_.begin(), advance);
  if (model_.needs_stamps() || model_.monitor_.cohorts.has_started()) tile.stamps = stamps_;
  model_.timeline_ = timeline;
}

// For rows that are to be remembered under new and distinct ids, or not at all. They are from row
// `offset` on in the batch that the sink and the refusals refer to.
void Model::Applier::Take(const Batch& batch, std::size_t offset, bool remembers) {
  Encoder encoder(batch, model_.schema_, Fits(), ScreenTimes(batch));
  if (sink_ && model_.policy_.explanation) encoder.NameTokens();
  if (remembers || logs_all_) columns_ = ColumnsOf(batch, encoder.binding());
  const std::size_t first_refusal = applied_.refusals.size();
  const std::uint64_t learned = subject_.classifier.learned();
  layout_ = 0;
  if (remembers && !model_.monitor_.cohorts.has_started()) model_.StartCohorts();

  const auto serve = [&](const Tile& run) {
    const auto note = [&](const Scored& scored) { Note(batch, run, &scored, remembers); };
    sink_ ? Serve(run, offset, std::cref(note)) : Note(batch, run, nullptr, remembers);
    if (model_.monitor_.cohorts.has_started()) CountInCohorts(run, remembers);
  };
  while (std::optional<Tile> tile = NextTile(encoder, applied_.refusals)) {
    StampNew(batch, *tile, remembers);
    LearnInRuns(*tile, remembers, std::cref(serve));
    if (sink_) model_.monitor_.drift.AddEvents(model_.schema_, tile->rows, now_, applied_.alarms);
  }

  for (Refusal& refusal : std::span(applied_.refusals).subspan(first_refusal))
    refusal.row += offset;
  applied_.learned += subject_.classifier.learned() - learned;
  model_.needs_checkpoint_ |= !remembers && !logs_all_ && subject_.classifier.learned() > learned;
}

void Model::Applier::LearnInRuns(const Tile& tile, bool remembered,
                                 const std::function<void(const Tile&)>& serve) {
  for (std::size_t first = 0; first < tile.rows.size();) {
    const Forecaster::Run run = model_.forecaster_.StartRun(subject_, tile, first, serve && sink_);
    const Tile rows = tile.Slice(first, run.end - first);
    if (serve) serve(rows);
    if (run.has_labels && sink_) MeasureNovelty(rows);
    if (run.has_labels) model_.statistics_.Learn(model_.schema_, rows, remembered);
    if (run.has_labels) model_.level_counts_.Count(rows, 1);
    if (model_.online_) model_.online_->Learn(model_.schema_, rows);
    model_.forecaster_.EndRun(subject_, run);
    first = run.end;
  }

  if (model_.monitor_.cohorts.delays_differ()) losses_.clear();
  WatchLosses();
}

void Model::Applier::CountInCohorts(const Tile& run, bool remembers) {
  Cohorts& cohorts = model_.monitor_.cohorts;
  ForEachEvent(run, [&](std::size_t first, std::size_t count) {
    const bool is_labelled = run.labels.classes[first] >= 0;
    if (is_labelled || remembers) cohorts.AddEvent(run.stamps[first]);
    if (!is_labelled) return;
    cohorts.AddLabel(run.stamps[first].position, run.labels.Rows(first, count), 1);
    cohorts.AddDelay(run.stamps[first].position, run.labels.Rows(first, count), /*corrects=*/false);
  });
}

void Model::Applier::WatchLosses() {
  if (!model_.schema_.numeric_label) {
    for (double& loss : losses_) loss = std::min(loss, kWorstWatchedLoss);
  }
  model_.monitor_.drift.AddLosses(losses_, model_.monitor_.scorecard.judged(), now_,
                                  applied_.alarms);
  losses_.clear();
}

void Model::Applier::MeasureNovelty(const Tile& run) {
  NoveltyScale& scale = model_.monitor_.novelty;
  for (std::size_t row = 0; row < run.rows.size(); ++row) {
    if (run.labels.classes[row] < 0 || run.Continues(row) || !scale.IsDue()) continue;
    const Shape& shape = model_.schema_.shape();
    scale.Add(model_.forecaster_.Deviate(subject_, run.rows.Slice(row, 1)), shape,
              subject_.classifier.CostAt(shape));
  }
}

// An event with a soft label is several rows, and is scored once.
void Model::Applier::Serve(const Tile& run, std::size_t offset, const Sink& note) {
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
    return model_.forecaster_.Score(subject_, placed, std::cref(both));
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
  model_.forecaster_.Score(subject_,
                           {.rows = picked.rows(),
                            .labels = {classes},
                            .sources = sources,
                            .may_be_soft = true,
                            .stamps = stamps},
                           std::cref(both));
}

// Judges the run's labelled events, and logs its events if they are to be.
void Model::Applier::Note(const Batch& batch, const Tile& run, const Scored* scored,
                          bool remembers) {
  const bool logs = remembers || logs_all_;
  if (!logs && scored == nullptr) return;

  // Most runs can be judged at once, which is much quicker.
  Scorecard& scorecard = model_.monitor_.scorecard;
  const std::uint64_t judged = scorecard.judged();
  const bool is_judged =
      scored != nullptr && served_.empty() && !run.may_be_soft && scored->uncalibrated.rows == 0;
  baselines_.assign(1, scorecard.baselines());
  if (is_judged && !logs) return scorecard.Judge(*scored, run.labels, now_, losses_);
  if (is_judged) scorecard.Judge(*scored, run.labels, now_, losses_, &baselines_);

  if (logs && layout_ == 0) layout_ = model_.log_.LayoutFor(columns_);
  Event event{.layout = layout_, .received = now_};
  Place place;
  ForEachEvent(run, [&](std::size_t first, std::size_t count) {
    const bool is_labelled = run.labels.classes[first] >= 0;
    said_.clear();
    if (scored != nullptr && (is_labelled || remembers)) {
      NoteServed(*scored, place, run.labels.Rows(first, count), is_judged);
    }
    ++place.event;
    place.label += static_cast<std::size_t>(is_labelled);
    if (!logs) return;

    const std::size_t row = run.sources[first];
    if (remembers) event.id = batch.ids[row];
    event.stamp = run.stamps.empty() ? Stamp{.time = TimeOf(batch, row)} : run.stamps[first];
    event.verdict = is_labelled && scored != nullptr ? judged + place.label : 0;
    event.served = said_;
    event.label = is_labelled ? LabelOf(batch, row, label_) : "";
    Log(batch, row, event);
  });
}

// Writes down what an event was served, and judges it unless its run has been.
inline void Model::Applier::NoteServed(const Scored& scored, Place place, const Labels& label,
                                       bool is_judged) {
  const auto [majority, last] = is_judged ? baselines_[std::min(place.label, baselines_.size() - 1)]
                                          : model_.monitor_.scorecard.baselines();
  Served served = Served::Of(scored, place.event);
  served.majority = static_cast<std::int16_t>(majority);
  served.last = static_cast<std::int16_t>(last);
  if (!served_.empty()) served = Served::Take(served_, probabilities_);
  if (label.classes[0] >= 0 && !is_judged) Judge(served, label, true);
  served.AppendTo(said_);
}

void Model::Applier::Log(const Batch& batch, std::size_t row, Event& event) {
  const std::size_t soon = row + EventLog::kLookAhead;
  if (!event.id.empty() && soon < batch.rows) model_.log_.Prefetch(batch.ids[soon]);

  event.weight = batch.weight(row);
  event.values = ValuesOf(batch, row, values_);
  model_.log_.Add(event);
}

// Counts the label of a posterior, and returns its number on the scorecard. Only a first label
// counts towards drift and recalibration.
std::uint64_t Model::Applier::Judge(const Served& served, const Labels& label, bool is_first) {
  Monitor& monitor = model_.monitor_;
  const double loss = monitor.scorecard.Judge(served, label, now_);
  if (is_first && !monitor.cohorts.delays_differ()) {
    losses_.push_back(loss);
    if (!served.uncalibrated.empty()) monitor.recalibrator.Learn(served, label);
  }
  return monitor.scorecard.judged();
}

}  // namespace efda
