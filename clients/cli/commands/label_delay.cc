#include "cli/commands/label_delay.h"

#include <set>
#include <utility>

#include "base/text.h"

namespace efda::cli {

Delays::Delays(const std::vector<std::string>& given) {
  std::set<bool> units;
  for (const std::string& text : given) {
    const std::size_t equals = text.rfind('=');
    const std::string length = text.substr(equals + 1);
    const std::optional<double> seconds = ParseSeconds(length);
    const double events = ParseNumber(length).value_or(-1);
    if (!seconds && (events < 0 || events > 1e6 || events != std::floor(events))) {
      throw Error(Cause::kInvalid,
                  "--label-delay is up to 1000000 events, or a time such as 3h, perhaps after a "
                  "class and =; got {}",
                  Quoted(text));
    }
    if (seconds || events > 0) units.insert(in_seconds = seconds.has_value());
    (equals == std::string::npos ? usual : by_class[text.substr(0, equals)]) =
        seconds.value_or(events);
  }
  if (units.size() > 1) throw Error(Cause::kInvalid, "give all delays in events, or all as times");
}

double Delays::Of(std::string_view label) const {
  const auto own = by_class.find(label);
  return own != by_class.end() ? own->second : usual;
}

double Delays::longest() const {
  double most = usual;
  for (const auto& [name, delay] : by_class) most = std::max(most, delay);
  return most;
}

void LabelDelay::Apply(const Batch& batch, std::span<const std::uint64_t> lines, const Sink& sink,
                       std::vector<LineError>& refused) {
  const Applied applied = model_.Apply(batch, now_, sink);
  repeats_.Add(applied);
  for (const Refusal& refusal : applied.refusals) {
    refused.push_back({lines[refusal.row], refusal.column, refusal.message});
    std::erase_if(held_,
                  [&](const auto& entry) { return entry.second.line == lines[refusal.row]; });
  }
  if (model_.log().state().evicted[0] == 0) return;
  for (const std::size_t row : applied.waiting) {
    refused.push_back(
        {lines[row], "", "its event was evicted before its label came; raise memory_events"});
  }
}

void LabelDelay::Release(double moment, std::vector<LineError>& refused) {
  while (!held_.empty() && held_.begin()->first < moment) {
    Batch labels = std::move(held_.begin()->second.label);
    std::vector lines{held_.extract(held_.begin()).mapped().line};
    while (!held_.empty() && held_.begin()->first < moment && labels.rows < 4096 &&
           labels.Matches(held_.begin()->second.label)) {
      labels.Append(held_.begin()->second.label);
      lines.push_back(held_.extract(held_.begin()).mapped().line);
    }
    Apply(labels, lines, [](const Scored&) {}, refused);
  }
}

void LabelDelay::Finish(std::vector<LineError>& refused) {
  Release(HUGE_VAL, refused);
  while (model_.Expire(now_)) continue;
}

// A row that is about an earlier event is as late as the file has it.
Batch LabelDelay::WithLabelHeld(Batch event, std::uint64_t line, double start) {
  std::string storage;
  const std::string_view label = LabelOf(event, 0, storage);
  const double delay = label.empty() || model_.log().Has(event.ids[0]) ? 0 : delays_.Of(label);
  if (event.ids[0].empty() && (delay > 0 || !model_.policy().default_label.empty())) {
    event.ids = TextColumn::Of({fmt::format("\u2060{}", line)});
  }
  if (delay == 0) return event;

  held_.emplace(start + delay, Held{line,
                                    {.rows = 1,
                                     .labels = std::exchange(event.labels, {}),
                                     .ids = event.ids,
                                     .soft_classes = std::exchange(event.soft_classes, {}),
                                     .soft_labels = std::exchange(event.soft_labels, {})}});
  return event;
}

// Rows go in together until a label falls due, or an id comes again.
void LabelDelay::Take(const Chunk& chunk, const Sink& sink, std::vector<LineError>& refused) {
  const Batch& given = chunk.batch;
  std::size_t first = 0;
  Batch events;
  std::set<std::string> ids;
  const auto apply = [&] {
    if (events.rows == 0) return;
    const Sink in_chunk = [&](Scored scored) {
      Indices rows;
      for (const std::size_t row : scored.rows) rows.push_back(first + row);
      scored.rows = rows;
      sink(scored);
    };
    Apply(events, std::span(chunk.lines).subspan(first), in_chunk, refused);
    first += std::exchange(events, {}).rows;
    ids.clear();
  };

  for (std::size_t row = 0; row < given.rows; ++row, ++seen_) {
    const double time = given.times.empty() ? NAN : given.times[row];
    latest_ = std::fmax(latest_, time);
    const double moment = delays_.in_seconds ? latest_ : seen_;
    Batch event = given.Slice(row, 1);
    if ((!held_.empty() && held_.begin()->first < moment) ||
        ids.contains(std::string(event.ids[0]))) {
      apply();
      Release(moment, refused);
    }

    const double start = delays_.in_seconds && !std::isnan(time) ? time : moment;
    event = WithLabelHeld(std::move(event), chunk.lines[row], start);
    if (!event.ids[0].empty()) ids.emplace(event.ids[0]);
    if (events.rows > 0 && (!events.Matches(event) || events.rows == 256)) apply();
    events.rows == 0 ? void(events = std::move(event)) : events.Append(event);
  }
  apply();
}

}  // namespace efda::cli
