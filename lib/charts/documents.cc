#include "charts/documents.h"

#include <cmath>
#include <numeric>

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "output/json_text.h"
#include "wire/models.h"
#include "wire/quality.h"

namespace efda::charts {
namespace {

constexpr std::size_t kFeaturesOnPage = 12;
constexpr std::size_t kConfusedClasses = 12;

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
double Rounded(double value) { return ParseNumber(fmt::format("{:.5g}", value)).value_or(NAN); }

Json ToJson(const Matrix& matrix) {
  Json rows = Json::array();
  for (std::size_t row = 0; row < matrix.rows() && matrix.columns() > 0; ++row) {
    Json& values = rows.emplace_back(Json::array());
    for (const double value : matrix[row]) values.push_back(Rounded(value));
  }
  return rows;
}

// The rows and columns of the heaviest classes.
Json ConfusionOf(const v1::Metrics& metrics) {
  const v1::Table& table = metrics.confusion();
  std::vector<int> chosen(static_cast<std::size_t>(table.rows_size()));
  std::iota(chosen.begin(), chosen.end(), 0);
  std::ranges::stable_sort(chosen, {}, [&](int k) { return -metrics.classes(k).weight(); });
  chosen.resize(std::min(chosen.size(), kConfusedClasses));
  std::ranges::sort(chosen);

  Json rows = Json::array();
  for (const int truth : chosen) {
    Json& row = rows.emplace_back(ToJson(metrics.classes(truth)));
    for (const int decided : chosen) {
      row["decided"].push_back(table.values(truth * table.columns_size() + decided));
    }
  }
  return rows;
}

void DropTables(v1::Metrics& metrics) {
  metrics.clear_classes();
  metrics.clear_confusion();
}

Json ToJson(const Standing& standing, bool in_full) {
  v1::Quality quality = standing.quality;
  DropTables(*quality.mutable_overall());
  DropTables(*quality.mutable_recent());
  if (!in_full) quality.clear_alarms();

  Json json = ToJson(quality);
  json["summary"] = ToJson(standing.summary);
  json["features"] = standing.features;
  json["is_regression"] = standing.is_regression;
  if (!in_full) return json;

  json["overall"]["confusion"] = ConfusionOf(standing.quality.overall());
  json["recent"]["confusion"] = ConfusionOf(standing.quality.recent());
  return json;
}

Json ToJson(const Curves& curves) {
  Json json;
  json["name"] = curves.feature;
  json["type"] = curves.type;
  json["values"] = curves.values;
  json["is_whole"] = curves.is_whole;
  json["levels"] = curves.levels;
  json["densities"] = ToJson(curves.densities);
  json["is_fitted"] = curves.is_fitted;
  json["log_odds"] = ToJson(curves.log_odds);
  return json;
}

Json ToJson(const Activity::Counts& counts) {
  Json json;
  json["received"] = counts.received;
  json["learned"] = counts.learned;
  json["refused"] = counts.refused;
  return json;
}

Json Heading(const Portrait& portrait) {
  Json json;
  json["absence"] = portrait.absence;
  json["learned"] = portrait.learned;
  json["classes"] = portrait.classes;
  json["all_classes"] = portrait.all_classes;
  return json;
}

}  // namespace

Standing::Standing(std::string_view name, const Model& model, const Scorecard& scorecard)
    : summary(wire::Summarise(name, model, /*with_features=*/false)),
      quality(wire::QualityOf(name, model, scorecard)),
      features(model.schema().features().size()),
      is_regression(model.schema().numeric_label.has_value()) {}

std::string OverviewDocument(const Overview& overview) {
  Json json;
  json["title"] = overview.title;
  json["version"] = EFDA_VERSION;
  json["seconds"] = overview.seconds;
  json["storage_error"] = overview.storage_error;
  json["totals"] = ToJson(overview.totals);
  json["activity"] = json["models"] = json["refusals"] = Json::array();

  for (const auto& [seconds, rates, median, p99] : overview.activity.points()) {
    Json& point = json["activity"].emplace_back(ToJson(
        Activity::Counts{Rounded(rates.received), Rounded(rates.learned), Rounded(rates.refused)}));
    point["seconds"] = seconds;
    point["median"] = Rounded(median);
    point["p99"] = Rounded(p99);
  }
  json["model_count"] = std::max(overview.model_count, overview.models.size());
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

std::string ScatterDocument(const Portrait& portrait) {
  const Scatter& scatter = portrait.scatter;
  Json json = Heading(portrait);
  if (portrait.absence.empty()) json["absence"] = scatter.absence;
  json["is_own"] = scatter.is_own;
  json["shares"] = scatter.shares;
  json["points"] = ToJson(scatter.points);
  json["point_classes"] = scatter.classes;
  json["centres"] = ToJson(scatter.centres);
  return JsonText(json);
}

std::size_t FeaturePages(const Portrait& portrait) {
  return (std::max<std::size_t>(portrait.features.size(), 1) - 1) / kFeaturesOnPage + 1;
}

std::string FeaturesDocument(const Portrait& portrait, std::size_t page) {
  const std::vector<Curves>& features = portrait.features;
  page = std::min(page, FeaturePages(portrait) - 1);

  Json json = Heading(portrait);
  json["page"] = page;
  json["drawn_features"] = features.size();
  json["all_features"] = portrait.all_features;
  json["pages"] = json["features"] = Json::array();
  for (std::size_t first = 0; first < features.size(); first += kFeaturesOnPage) {
    const auto own =
        std::span(features).subspan(first, std::min(kFeaturesOnPage, features.size() - first));
    json["pages"].push_back(std::vector{own.front().feature, own.back().feature});
    if (first != page * kFeaturesOnPage) continue;
    for (const Curves& curves : own) json["features"].push_back(ToJson(curves));
  }
  return JsonText(json);
}

}  // namespace efda::charts
