#include "cli/output/quality.h"

#include <fmt/chrono.h>

#include "base/text.h"
#include "cli/output/console.h"
#include "cli/output/report.h"
#include "cli/output/text_table.h"

namespace efda::cli {
namespace {

constexpr int kShownAlarms = 10;

// A row for each figure that any of them has, and a column for each model and span.
void PrintFigures(const v1::Reply::Qualities& qualities) {
  std::vector<std::string> heading{""};
  std::vector<Json> columns;
  for (const v1::Quality& quality : qualities.models()) {
    const std::string model = qualities.models_size() > 1 ? quality.model() + " " : "";
    heading.insert(heading.end(), {model + "overall", model + "recent"});
    columns.insert(columns.end(), {ToJson(quality.overall()), ToJson(quality.recent())});
  }

  TextTable table;
  table.AddHeading(heading);
  for (const auto& entry : columns[0].items()) {
    std::vector<std::string> cells{entry.key()};
    bool has_figure = false;
    for (const Json& column : columns) {
      const Json& value = column[entry.key()];
      has_figure |= value.is_number() && (value != 0 || entry.key() != "abstained");
      cells.push_back(Rounded(value.is_number() ? value.get<double>() : NAN));
    }
    if (has_figure) table.Add(cells);
  }
  table.Print();
}

Json Reliability(const Json& bins) {
  Json records = Json::array();
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin]["confidence"].is_null()) continue;
    records.push_back(
        {{"highest probability", fmt::format("{}% to {}%", 10 * bin, 10 * bin + 10)}});
    records.back().update(bins[bin]);
  }
  return records;
}

}  // namespace

std::string Describe(const v1::Alarm& alarm) {
  const auto time = static_cast<std::time_t>(std::clamp(alarm.unix_seconds(), 0.0, 1e11));
  const std::string what =
      alarm.feature().empty() ? alarm.change()
                              : fmt::format("{} of {}", alarm.change(), Printable(alarm.feature()));
  const std::string how =
      alarm.has_before()
          ? fmt::format(" from {} to {}", Rounded(alarm.before()), Rounded(alarm.after()))
          : "";
  return fmt::format("{:%F %T}  event {}: the {} changed{}", fmt::localtime(time), alarm.event(),
                     what, how);
}

void PrintQuality(const v1::Reply::Qualities& qualities, bool whole) {
  PrintFigures(qualities);

  const v1::Quality& quality = qualities.models(0);
  if (quality.overall().events() > 0 && quality.overall().has_confusion()) {
    const Json overall = ToJson(quality.overall());
    PrintSome(overall["classes"], whole);
    PrintSome(Reliability(overall["reliability"]), whole);

    v1::Table confusion = quality.overall().confusion();
    confusion.set_name("confusion: a row for each true class, a column for each predicted one");
    PrintTable(confusion, whole);
  }

  Print("\n{} drift alarms\n", quality.alarm_count());
  const int count = quality.alarms_size();
  for (int i = whole ? 0 : std::max(count - kShownAlarms, 0); i < count; ++i) {
    Print("{}\n", Describe(quality.alarms(i)));
  }
}

}  // namespace efda::cli
