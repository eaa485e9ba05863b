#include "wire/models.h"

#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "efda/v1/stored.pb.h"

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

std::vector<Spec::Declaration> Declarations(const Features& features) {
  std::vector<Spec::Declaration> declarations;
  for (const v1::Spec::Feature& feature : features) {
    declarations.push_back({feature.name(), feature.type()});
  }
  return declarations;
}

void PutTable(const Table& table, v1::Table& target) {
  target.set_name(table.name);
  target.set_feature(table.feature);
  target.set_text(table.text);
  target.mutable_rows()->Add(table.rows.begin(), table.rows.end());
  target.mutable_columns()->Add(table.columns.begin(), table.columns.end());
  target.mutable_values()->Add(table.values.values().begin(), table.values.values().end());
}

Matrix DecodeArray(const v1::StoredModel::Array& array) {
  if (std::size_t{array.rows()} * array.columns() !=
      static_cast<std::size_t>(array.values_size())) {
    throw Error(Cause::kInvalid, "the statistics {} have the wrong size", Quoted(array.name()));
  }
  Matrix matrix(array.rows(), array.columns());
  std::ranges::copy(array.values(), matrix.values().begin());
  return matrix;
}

}  // namespace

v1::Spec Encode(const Spec& spec) {
  v1::Spec encoded;
  encoded.set_kind(spec.kind);
  PutFeatures(spec.features, *encoded.mutable_features());
  encoded.mutable_settings()->insert(spec.settings.begin(), spec.settings.end());
  return encoded;
}

Spec Decode(const v1::Spec& spec) {
  return {spec.kind(), Declarations(spec.features()), Decode(spec.settings())};
}

Settings Decode(const google::protobuf::Map<std::string, std::string>& settings) {
  Settings decoded;
  for (const auto& entry : settings) decoded.emplace(entry.first, entry.second);
  return decoded;
}

v1::ModelSummary Summarise(std::string_view name, const Model& model, bool with_features) {
  v1::ModelSummary summary;
  summary.mutable_name()->assign(name);
  *summary.mutable_spec() =
      Encode(Spec{.kind = model.spec().kind, .settings = model.spec().settings});
  if (with_features) {
    PutFeatures(model.schema().features(), *summary.mutable_spec()->mutable_features());
  }

  summary.set_learned(model.classifier().learned());
  summary.set_classes(static_cast<std::uint32_t>(model.classifier().classes()));
  summary.set_memory_bytes(static_cast<std::uint64_t>(model.cost().bytes));
  summary.set_dropped_categories(model.schema().dropped_categories);
  summary.set_holds_rows(model.classifier().HoldsRows());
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

  for (const Table& table : classifier.Describe(model.schema(), priors)) {
    PutTable(table, *report.add_tables());
  }
  return report;
}

std::string EncodeState(std::string_view name, const ModelState& state) {
  v1::StoredModel stored;
  stored.mutable_name()->assign(name);
  *stored.mutable_spec() = Encode(state.spec);
  PutFeatures(state.later_features, *stored.mutable_later_features());
  for (const std::vector<std::string>& levels : state.levels) {
    stored.add_levels()->mutable_levels()->Add(levels.begin(), levels.end());
  }
  stored.mutable_classes()->Add(state.classes.begin(), state.classes.end());
  stored.set_closed(state.closed);
  stored.set_dropped_categories(state.dropped_categories);

  for (const auto& [array_name, matrix] : state.statistics.all()) {
    v1::StoredModel::Array& array = *stored.add_statistics();
    array.set_name(array_name);
    array.set_rows(static_cast<std::uint32_t>(matrix.rows()));
    array.set_columns(static_cast<std::uint32_t>(matrix.columns()));
    array.mutable_values()->Add(matrix.values().begin(), matrix.values().end());
  }
  return stored.SerializeAsString();
}

NamedState DecodeState(std::string_view bytes) {
  v1::StoredModel stored;
  if (bytes.size() > std::numeric_limits<int>::max() ||
      !stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw Error(Cause::kInvalid, "a model cannot be decoded");
  }

  ModelState state{.spec = Decode(stored.spec()),
                   .later_features = Declarations(stored.later_features()),
                   .classes = {stored.classes().begin(), stored.classes().end()},
                   .closed = stored.closed(),
                   .dropped_categories = stored.dropped_categories()};
  for (const v1::StoredModel::Levels& column : stored.levels()) {
    state.levels.emplace_back(column.levels().begin(), column.levels().end());
  }
  for (const v1::StoredModel::Array& array : stored.statistics()) {
    state.statistics.Put(array.name(), DecodeArray(array));
  }
  return {stored.name(), std::move(state)};
}

}  // namespace efda::wire
