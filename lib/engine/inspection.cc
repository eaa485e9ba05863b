#include "engine/inspection.h"

#include <numeric>

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "base/spelling.h"
#include "base/text.h"
#include "engine/quality/label.h"

namespace efda {
namespace {

using State = Event::State;

// Of the model's features, and of the events that it remembers.
std::vector<std::string> ColumnNames(const Model& model) {
  std::vector<std::string> names;
  for (const Feature& feature : model.schema().features()) names.push_back(feature.name);
  for (const auto& [number, layout] : model.log().state().layouts) {
    for (const auto* own : {&layout.columns.numbers, &layout.columns.categories}) {
      names.insert(names.end(), own->begin(), own->end());
    }
  }
  return names;
}

// Empty for none.
std::string TextIn(const Model& model, const Event& event, const std::string& column) {
  const Columns& columns = model.log().layout(event).columns;
  const std::optional<Value> value = ValueIn(columns, event.values, column);
  if (!value) return {};
  if (const auto* text = std::get_if<std::string_view>(&*value)) return std::string(*text);
  const double number = std::get<double>(*value);
  return columns.single ? fmt::to_string(static_cast<float>(number)) : fmt::to_string(number);
}

double Entropy(std::span<const float> probabilities) {
  double entropy = 0;
  for (const double p : probabilities) entropy -= p > 0 ? p * std::log(p) : 0;
  return entropy;
}

}  // namespace

bool HasColumn(const Model& model, const std::string& column) {
  return std::ranges::count(ColumnNames(model), column) > 0;
}

Error NoColumn(const Model& model, const std::string& column) {
  return {Cause::kNotFound, "the model's events have no column {}{}", Quoted(column),
          Hint(column, ColumnNames(model))};
}

Event FindEvent(const Model& model, std::string_view id) {
  std::optional<Event> event = model.log().Find(id);
  if (!event) throw NotRemembered(id);
  if (event->state() != State::kWaiting) return std::move(*event);
  throw Error(Cause::kNotFound, "a label waits for the event {}, which has not come or was evicted",
              Quoted(id));
}

// Classes may have been joined or dropped since.
void Repeat(const Model& model, const Event& event, std::size_t row, const Sink& sink) {
  if (event.served.empty()) return;

  std::vector<float> storage;
  const Served served = model.ServedOf(event, storage);
  std::vector<float> probabilities;
  for (std::int32_t k = 0; const float probability : served.probabilities) {
    const std::int32_t now = served.ClassNow(k++);
    if (now < 0) continue;
    probabilities.resize(std::max(probabilities.size(), static_cast<std::size_t>(now) + 1));
    probabilities[static_cast<std::size_t>(now)] += probability;
  }

  Scored scored{.rows = {&row, 1},
                .classes = std::span(model.schema().classes().texts()).first(probabilities.size()),
                .probabilities = {probabilities.data(), 1, probabilities.size()},
                .is_repeat = true};
  const std::int32_t decided = served.ClassNow(served.decided);
  auto decision = static_cast<std::uint32_t>(Prediction(probabilities).value_or(0));
  if (decided >= 0) decision = static_cast<std::uint32_t>(decided);
  if (decided == Served::kAbstained) decision = static_cast<std::uint32_t>(probabilities.size());
  if (probabilities.size() > 1) scored.decisions = {&decision, 1};

  const Extra prediction{
      kPredictionExtra, RowOf(std::array<double, 2>{served.mean, NAN}), {"mean", "variance"}};
  if (model.schema().numeric_label) scored.extras = {&prediction, 1};
  sink(scored);
}

Batch BatchOf(const Model& model, const Event& event) {
  ReplayBatches one;
  AddToReplay(event, model.log().layout(event).columns, one);
  one[0].batch.ids.Add(event.id);
  return std::move(one[0].batch);
}

std::vector<PendingEvent> WorthLabelling(Model& model, std::size_t count,
                                         std::string_view of_class) {
  if (model.schema().numeric_label) throw Error(Cause::kInvalid, "this model's label is a number");
  const std::int32_t wanted = model.schema().classes().FindSpelling(of_class);
  if (wanted == kNone && !of_class.empty()) {
    throw Error(Cause::kNotFound, "the model has no class {}{}", Quoted(of_class),
                Hint(of_class, model.schema().classes().texts()));
  }

  std::vector<PendingEvent> ranked;
  ReplayBatches unscored;
  std::size_t scored_events = 0;
  const auto score_first = [&] {
    const Sink note = [&](const Scored& scored) {
      for (std::size_t i = 0; i < scored.rows.size() && !scored.classes.empty(); ++i) {
        const std::span<const float> own = scored.probabilities[i];
        PendingEvent& entry = ranked[scored_events + scored.rows[i]];
        entry.predicted =
            wanted != kNone ? static_cast<std::size_t>(wanted) : Prediction(own).value_or(0);
        entry.probability = own[entry.predicted];
        entry.entropy = Entropy(own);
      }
    };
    model.Predict(unscored[0].batch, note, {{{"outputs", ""}}, /*first_draw=*/0});
    scored_events += unscored[0].batch.rows;
    unscored.erase(unscored.begin());
  };

  model.log().ForEach(
      State::kPending,
      [&](const Event& event) {
        ranked.push_back({std::string(event.id), event.stamp.time});
        AddToReplay(event, model.log().layout(event).columns, unscored);
        if (unscored.size() > 1) score_first();
      },
      kRankedEvents);
  if (!unscored.empty()) score_first();

  std::ranges::stable_sort(ranked, std::greater(),
                           wanted != kNone ? &PendingEvent::probability : &PendingEvent::entropy);
  ranked.resize(std::min(ranked.size(), count));
  return ranked;
}

std::vector<std::string> IdsWhere(const Model& model, const std::string& column,
                                  const std::string& value) {
  std::vector<std::string> texts = Spellings(value);
  texts.push_back(value);
  const double number = ParseNumber(value).value_or(NAN);

  std::vector<std::string> ids;
  const auto look_at = [&](const Event& event) {
    const Columns& columns = model.log().layout(event).columns;
    const std::optional<Value> own = ValueIn(columns, event.values, column);
    if (!own) return;
    const auto* text = std::get_if<std::string_view>(&*own);
    if (text != nullptr ? std::ranges::count(texts, *text) > 0 : std::get<double>(*own) == number) {
      ids.emplace_back(event.id);
    }
  };
  for (const State state : {State::kLabelled, State::kPending}) model.log().ForEach(state, look_at);
  return ids;
}

std::vector<std::pair<std::string, Metrics>> MetricsBy(const Model& model,
                                                       const std::string& column) {
  if (!HasColumn(model, column)) throw NoColumn(model, column);
  const double frontier = model.outlook() ? model.monitor().cohorts.Frontier() : HUGE_VAL;
  const auto for_each_judged = [&](const auto& visit) {
    const auto if_judged = [&](const Event& event) {
      if (event.stamp.position > frontier || event.served.empty()) return;
      visit(event, TextIn(model, event, column));
    };
    model.log().ForEach(State::kLabelled, if_judged, kGroupedEvents);
  };

  absl::flat_hash_map<std::string, std::int64_t> counts;
  for_each_judged([&](const Event&, const std::string& level) { ++counts[level]; });
  counts.erase("");
  std::vector<std::pair<std::string, std::int64_t>> commonest(std::min(counts.size(), kGroups));
  const auto rank = [](const auto& entry) {
    return std::pair(-entry.second, std::string_view(entry.first));
  };
  std::ranges::partial_sort_copy(counts, commonest, {}, rank, rank);

  Vocabulary levels;
  for (const auto& [level, count] : commonest) levels.Add(level);
  std::vector<std::pair<std::string, Metrics>> groups(levels.size() + 1);
  for (std::size_t i = 0; i < levels.size(); ++i) groups[i].first = levels.texts()[i];

  std::vector<float> storage;
  for_each_judged([&](const Event& event, const std::string& level) {
    const Label label(model.schema(), event.label, event.weight);
    const Served served = model.ServedOf(event, storage);
    Metrics& metrics =
        groups[std::min(static_cast<std::size_t>(levels.Find(level)), levels.size())].second;
    for (std::size_t part = 0; part < label.classes.size(); ++part) {
      metrics.Add(Verdict::Of(served, label.view(), part));
    }
  });
  if (groups.back().second.events() == 0) groups.pop_back();
  return groups;
}

}  // namespace efda
