#include "charts/documents.h"

#include <cmath>
#include <set>

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "output/json_text.h"
#include "wire/models.h"
#include "wire/quality.h"

namespace efda::charts {
namespace {

constexpr std::size_t kConfusedClasses = 12;
constexpr std::size_t kWorstPairs = 20;

// In protobuf's own form, which has 64-bit counts as text.
Json ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  options.preserve_proto_field_names = true;

  std::string text;
  const bool ok = google::protobuf::util::MessageToJsonString(message, &text, options).ok();
  return ok ? Json::parse(text) : Json();
}

// To as many digits as a chart can show. NaN becomes null.
double Rounded(double value, int digits = 5) {
  return ParseNumber(fmt::format("{:.{}g}", value, digits)).value_or(NAN);
}

Json ToJson(const Matrix& matrix) {
  Json rows = Json::array();
  for (std::size_t row = 0; row < matrix.rows() && matrix.columns() > 0; ++row) {
    Json& values = rows.emplace_back(Json::array());
    for (const double value : matrix[row]) values.push_back(Rounded(value));
  }
  return rows;
}

struct Mistake {
  int truth;
  int decided;
  double weight;
};

// The heaviest first.
std::vector<Mistake> MistakesOf(const v1::Table& confusion) {
  std::vector<Mistake> mistakes;
  const int classes = confusion.rows_size();
  for (int cell = 0; cell < confusion.values_size(); ++cell) {
    const Mistake mistake{cell / classes, cell % classes, confusion.values(cell)};
    if (mistake.truth != mistake.decided && mistake.weight > 1e-6) mistakes.push_back(mistake);
  }
  std::ranges::stable_sort(mistakes, std::greater(), &Mistake::weight);
  return mistakes;
}

// Those of the worst mistakes, and then the first.
std::set<int> ClassesToShow(const std::vector<Mistake>& mistakes, int classes) {
  std::set<int> chosen;
  for (const Mistake& mistake : mistakes) {
    if (chosen.size() < kConfusedClasses) chosen.insert(mistake.truth);
    if (chosen.size() < kConfusedClasses) chosen.insert(mistake.decided);
  }
  for (int k = 0; k < classes && chosen.size() < kConfusedClasses; ++k) chosen.insert(k);
  return chosen;
}

Json ConfusionOf(const v1::Metrics& metrics) {
  const v1::Table& table = metrics.confusion();
  std::vector<Mistake> mistakes = MistakesOf(table);
  Json json{{"confusion", Json::array()}, {"mistakes", Json::array()}};

  const std::set<int> chosen = ClassesToShow(mistakes, table.rows_size());
  for (const int truth : chosen) {
    Json& row = json["confusion"].emplace_back(ToJson(metrics.classes(truth)));
    for (const int decided : chosen) {
      row["decided"].push_back(table.values(truth * table.columns_size() + decided));
    }
  }

  mistakes.resize(std::min(mistakes.size(), kWorstPairs));
  for (const auto& [truth, decided, weight] : mistakes) {
    json["mistakes"].push_back({{"truth", table.rows(truth)},
                                {"decided", table.rows(decided)},
                                {"weight", weight},
                                {"share", weight / metrics.classes(truth).weight()}});
  }
  return json;
}

void DropTables(v1::Metrics& metrics) {
  metrics.clear_classes();
  metrics.clear_confusion();
}

Json ToJson(const Standing& standing, bool in_full) {
  v1::Quality quality = standing.quality;
  DropTables(*quality.mutable_overall());
  DropTables(*quality.mutable_recent());
  if (!in_full) {
    quality.clear_alarms();
    quality.mutable_overall()->clear_thresholds();
    quality.mutable_recent()->clear_thresholds();
  }

  Json json = ToJson(quality);
  json["summary"] = ToJson(standing.summary);
  json["features"] = standing.features;
  json["is_regression"] = standing.is_regression;
  if (!in_full) return json;

  json["overall"].update(ConfusionOf(standing.quality.overall()));
  json["recent"].update(ConfusionOf(standing.quality.recent()));
  json["served"] = standing.served;
  json["snapshots"] = Json::array();
  for (const v1::Snapshot& snapshot : standing.snapshots) {
    json["snapshots"].push_back(ToJson(snapshot));
  }
  return json;
}

// Without its matrices.
Json ToJson(const Curves& curves) {
  Json json{{"name", curves.feature}, {"type", curves.type}, {"is_fitted", curves.is_fitted}};
  if (curves.all_levels > 0) {
    json["levels"] = curves.levels;
    json["all_levels"] = curves.all_levels;
  } else {
    const auto& [first, step, size, is_whole, is_logarithmic] = curves.axis;
    json["axis"] = {{"first", first},
                    {"step", step},
                    {"size", size},
                    {"is_whole", is_whole},
                    {"is_logarithmic", is_logarithmic}};
  }
  return json;
}

// Empty if the matrix is.
Json RowToJson(const Grid<float>& matrix, std::size_t row, int digits) {
  Json values = Json::array();
  if (matrix.rows() == 0) return values;
  for (const float value : matrix[row]) values.push_back(Rounded(value, digits));
  return values;
}

// Each member has a row for each feature.
Json RowsOfClass(const ModelCharts& charts, std::size_t place) {
  Json json{{"densities", Json::array()}, {"scores", Json::array()}, {"terms", Json::array()}};
  for (const Curves& curves : charts.features) {
    json["densities"].push_back(RowToJson(curves.densities, place, 4));
    json["scores"].push_back(RowToJson(curves.scores, place, 5));
  }
  for (const Terms& terms : charts.terms)
    json["terms"].push_back(RowToJson(terms.scores, place, 4));
  return json;
}

Json ToJson(const Activity::Counts& counts) {
  Json json;
  json["received"] = counts.received;
  json["learned"] = counts.learned;
  json["refused"] = counts.refused;
  return json;
}

Json Heading(const ModelCharts& charts) {
  Json json;
  json["absence"] = charts.absence;
  json["learned"] = charts.learned;
  json["classes"] = charts.classes;
  json["all_classes"] = charts.all_classes;
  return json;
}

}  // namespace

Standing::Standing(std::string_view name, const Model& model, const Scorecard& scorecard)
    : summary(wire::Summarise(name, model, /*with_features=*/false)),
      quality(wire::QualityOf(name, model, scorecard)),
      features(model.schema().features().size()),
      is_regression(model.schema().numeric_label.has_value()),
      served(model.monitor().drift.events()) {}

std::string OverviewDocument(const Overview& overview) {
  Json json;
  json["title"] = overview.title;
  json["version"] = EFDA_VERSION;
  json["unix_seconds"] = overview.unix_seconds;
  json["status"] = ToJson(overview.status);
  json["totals"] = ToJson(overview.totals);
  json["activity"] = json["models"] = json["refusals"] = Json::array();

  for (const auto& [seconds, rates, median, p99] : overview.activity.points()) {
    Json& point = json["activity"].emplace_back(ToJson(
        Activity::Counts{Rounded(rates.received), Rounded(rates.learned), Rounded(rates.refused)}));
    point["seconds"] = seconds;
    point["median"] = Rounded(median);
    point["p99"] = Rounded(p99);
  }
  json["has_more_models"] = overview.has_more_models;
  for (const auto& [name, kind, shadow_of] : overview.models) {
    json["models"].push_back(std::vector{name, kind, shadow_of});
  }
  for (const v1::Refusal& refusal : overview.refusals) json["refusals"].push_back(ToJson(refusal));
  return JsonText(json);
}

std::string ModelDocument(std::span<const Standing> standings) {
  Json json = ToJson(standings[0], /*in_full=*/true);
  json["peers"] = Json::array();
  for (const Standing& peer : standings.subspan(1)) {
    json["peers"].push_back(ToJson(peer, /*in_full=*/false));
  }
  return JsonText(json);
}

std::string ScatterDocument(const ModelCharts& charts) {
  const Scatter& scatter = charts.scatter;
  Json json = Heading(charts);
  if (charts.absence.empty()) json["absence"] = scatter.absence;
  json["is_own"] = scatter.is_own;
  json["shares"] = scatter.shares;
  json["points"] = ToJson(scatter.points);
  json["point_classes"] = scatter.classes;
  json["centres"] = ToJson(scatter.centres);
  return JsonText(json);
}

std::string FeaturesDocument(const ModelCharts& charts, const Indices& places) {
  Json json = Heading(charts);
  json["all_features"] = charts.all_features;
  json["features"] = json["terms"] = Json::array();
  for (const Curves& curves : charts.features) json["features"].push_back(ToJson(curves));
  for (const Terms& terms : charts.terms) {
    json["terms"].push_back({{"feature", terms.feature}, {"texts", terms.texts}});
  }

  json["of_classes"] = Json::object();
  for (const std::size_t place : places) {
    if (place >= charts.classes.size()) continue;
    json["of_classes"][std::to_string(place)] = RowsOfClass(charts, place);
  }
  return JsonText(json);
}

}  // namespace efda::charts
