#include "cli/output/report.h"

#include <map>

#include "base/text.h"
#include "cli/output/console.h"
#include "cli/output/quantities.h"
#include "cli/output/text_table.h"

namespace efda::cli {
namespace {

constexpr int kShownRows = 12;
constexpr int kShownColumns = 8;
constexpr int kShownFeatureTables = 30;

Json ClassesJson(const v1::ModelReport& report) {
  Json classes = Json::array();
  for (const v1::ModelReport::Class& entry : report.classes()) classes.push_back(ToJson(entry));
  return classes;
}

// A feature's family is its type, unless the model has chosen one.
Json FeaturesJson(const v1::ModelReport& report, bool with_values) {
  Json features = Json::array();
  std::map<std::string, std::size_t> places;
  for (const v1::Spec::Feature& feature : report.summary().spec().features()) {
    places.emplace(feature.name(), places.size());
    features.push_back(
        {{"name", feature.name()}, {"type", feature.type()}, {"family", feature.type()}});
  }

  for (const v1::Table& table : report.tables()) {
    if (table.feature().empty() || (table.text().empty() && !with_values)) continue;
    features[places.at(table.feature())][table.name()] = ToJson(table);
  }
  return features;
}

}  // namespace

void PrintSome(Json records, bool whole) {
  const std::size_t count = records.size();
  if (count == 0) return;

  if (!whole && count > kShownRows) records.erase(records.begin() + kShownRows, records.end());
  Print("\n");
  PrintRecords(records);
  if (records.size() < count) Print("and {} more\n", count - records.size());
}

void PrintTable(const v1::Table& table, bool whole) {
  if (!table.text().empty()) return;  // It is in the list of features.
  const int rows = whole ? table.rows_size() : std::min(table.rows_size(), kShownRows);
  const int columns = whole ? table.columns_size() : std::min(table.columns_size(), kShownColumns);

  Print("\n{}{}", table.feature().empty() ? "" : Printable(table.feature()) + ": ",
        Printable(table.name()));
  if (rows < table.rows_size() || columns < table.columns_size()) {
    Print(" (part of {} x {}; --all shows the rest)", table.rows_size(), table.columns_size());
  }
  Print("\n");

  TextTable text;
  std::vector<std::string> cells{""};
  cells.insert(cells.end(), table.columns().begin(), table.columns().begin() + columns);
  text.AddHeading(cells);
  for (int row = 0; row < rows; ++row) {
    cells = {table.rows(row)};
    for (int j = 0; j < columns; ++j) {
      cells.push_back(Rounded(table.values(row * table.columns_size() + j)));
    }
    text.Add(cells);
  }
  text.Print();
}

Json SummaryJson(const v1::ModelSummary& summary) {
  return {{"name", summary.name()},
          {"kind", summary.spec().kind()},
          {"settings", ToJson(summary.spec())["settings"]},
          {"learned", summary.learned()},
          {"classes", summary.classes()},
          {"memory_bytes", summary.memory_bytes()},
          {"dropped_categories", summary.dropped_categories()},
          {"exact", summary.exact()},
          {"shards", summary.shards()},
          {"drift_alarms", summary.drift_alarms()},
          {"unloaded", summary.unloaded()},
          {"remembered", ToJson(summary.remembered())}};
}

Json ReportJson(const v1::ModelReport& report) {
  Json json = SummaryJson(report.summary());
  json["classes"] = ClassesJson(report);
  json["holds_rows"] = report.summary().holds_rows();
  json["features"] = FeaturesJson(report, /*with_values=*/true);
  for (const v1::Table& table : report.tables()) {
    if (table.feature().empty()) json[table.name()] = ToJson(table);
  }
  return json;
}

void PrintReport(const v1::ModelReport& report, bool whole) {
  const v1::ModelSummary& summary = report.summary();
  const Json spec = ToJson(summary.spec());
  Print("{}: {}", summary.name(), summary.spec().kind());
  for (const auto& [key, value] : spec["settings"].items()) {
    Print(", {}={}", key, Printable(value.get<std::string>()));
  }
  Print("; {} learned\n", Counted(summary.learned(), "event"));
  if (summary.dropped_categories() > 0) {
    Print("{} category values were past the limit, and taken as missing\n",
          summary.dropped_categories());
  }

  PrintSome(ClassesJson(report), whole);
  PrintSome(FeaturesJson(report, /*with_values=*/false), whole);

  int feature_tables = 0;
  for (const v1::Table& table : report.tables()) {
    if (whole || table.feature().empty() || ++feature_tables <= kShownFeatureTables) {
      PrintTable(table, whole);
    }
  }
  if (feature_tables > kShownFeatureTables) Print("\n--all shows the other features' tables\n");
}

}  // namespace efda::cli
