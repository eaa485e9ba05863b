#include "wire/models.h"

namespace efda::wire {
namespace {

using Features = google::protobuf::RepeatedPtrField<v1::Spec::Feature>;

// From anything with a name and a type.
template <typename Named>
void PutFeatures(const std::vector<Named>& features, Features& target) {
  for (const Named& feature : features) {
    v1::Spec::Feature& added = *target.Add();
    added.set_name(feature.name);
    added.set_type(feature.type);
  }
}

v1::MemorySummary Summarise(const EventLog& log) {
  using State = Event::State;
  const auto evicted = [&](State state) {
    return log.state().evicted.at(static_cast<std::size_t>(state));
  };

  v1::MemorySummary summary;
  summary.set_pending(log.count(State::kPending));
  summary.set_labelled(log.count(State::kLabelled));
  summary.set_waiting(log.count(State::kWaiting));
  summary.set_default_labels(log.state().default_labels);
  summary.set_bytes(log.bytes());
  if (const auto oldest = log.Oldest(State::kPending))
    summary.set_oldest_pending_unix_seconds(*oldest);
  if (const auto oldest = log.Oldest(State::kLabelled))
    summary.set_oldest_labelled_unix_seconds(*oldest);
  summary.set_evicted_pending(evicted(State::kPending));
  summary.set_evicted_labelled(evicted(State::kLabelled));
  summary.set_expired_labels(evicted(State::kWaiting));
  return summary;
}

}  // namespace

std::vector<Spec::Declaration> Decode(const Features& features) {
  std::vector<Spec::Declaration> declarations;
  for (const v1::Spec::Feature& feature : features) {
    declarations.push_back({feature.name(), feature.type()});
  }
  return declarations;
}

v1::Table Encode(const Table& table) {
  v1::Table target;
  target.set_name(table.name);
  target.set_feature(table.feature);
  target.set_text(table.text);
  target.mutable_rows()->Add(table.rows.begin(), table.rows.end());
  target.mutable_columns()->Add(table.columns.begin(), table.columns.end());
  target.mutable_values()->Add(table.values.values().begin(), table.values.values().end());
  return target;
}

v1::Spec Encode(const Spec& spec) {
  v1::Spec encoded;
  encoded.set_kind(spec.kind);
  PutFeatures(spec.features, *encoded.mutable_features());
  encoded.mutable_settings()->insert(spec.settings.begin(), spec.settings.end());
  return encoded;
}

Spec Decode(const v1::Spec& spec) {
  return {spec.kind(), Decode(spec.features()), Decode(spec.settings())};
}

Settings Decode(const google::protobuf::Map<std::string, std::string>& settings) {
  Settings decoded;
  for (const auto& entry : settings) decoded.emplace(entry.first, entry.second);
  return decoded;
}

void Recount(const Model& model, v1::ModelSummary& summary) {
  summary.set_learned(model.classifier().learned());
  summary.set_classes(static_cast<std::uint32_t>(model.classifier().classes()));
  summary.set_memory_bytes(static_cast<std::uint64_t>(model.cost().bytes));
  summary.set_dropped_categories(model.schema().dropped_categories);
  summary.set_holds_rows(model.traits().holds_rows);
  *summary.mutable_remembered() = Summarise(model.log());
  summary.set_exact(model.traits().exact);
  summary.set_shards(static_cast<std::uint32_t>(model.statistics().shards().size()));
  summary.set_drift_alarms(model.monitor().drift.alarms());
}

v1::ModelSummary Summarise(std::string_view name, const Model& model, bool with_features) {
  v1::ModelSummary summary;
  summary.mutable_name()->assign(name);
  *summary.mutable_spec() =
      Encode(Spec{.kind = model.spec().kind, .settings = model.spec().settings});
  if (with_features) {
    PutFeatures(model.schema().features(), *summary.mutable_spec()->mutable_features());
  }

  Recount(model, summary);
  return summary;
}

v1::ModelReport Report(std::string_view name, const Model& model) {
  v1::ModelReport report;
  *report.mutable_summary() = Summarise(name, model, /*with_features=*/true);

  const Classifier& classifier = model.classifier();
  const std::vector<double> priors = model.Priors();
  for (std::size_t k = 0; k < priors.size(); ++k) {
    v1::ModelReport::Class& entry = *report.add_classes();
    entry.set_name(model.schema().classes().texts()[k]);
    entry.set_weight(classifier.weight(k));
    entry.set_prior(priors[k]);
    entry.set_events(classifier.events(k));
  }

  for (const Table& table : model.Describe()) {
    *report.add_tables() = Encode(table);
  }
  return report;
}

}  // namespace efda::wire
