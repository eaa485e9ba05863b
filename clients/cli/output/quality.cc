#include "cli/output/quality.h"

#include "base/text.h"
#include "cli/output/console.h"
#include "cli/output/report.h"
#include "cli/output/text_table.h"
#include "value/time.h"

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

// Unless `whole`, one each time that the share flagged has doubled.
void PrintThresholds(const v1::Metrics& metrics, bool whole) {
  Json records = Json::array();
  for (double flagged = 0; const v1::Metrics::Threshold& point : metrics.thresholds()) {
    if (!whole && point.flagged() < 2 * flagged) continue;
    flagged = point.flagged();
    records.push_back(ToJson(point));
    if (!whole && point.recall() == 1) break;
  }
  if (records.empty()) return;

  Print("\nrecent events, flagged from a probability of {} on\n", Printable(metrics.rare_class()));
  PrintRecords(records);
}

void PrintLevels(const v1::Quality& quality, bool whole) {
  Json records = Json::array();
  for (const v1::Quality::Level& level : quality.levels()) {
    Json& record =
        records.emplace_back(Json{{"value", level.value().empty() ? "(others)" : level.value()}});
    const Json metrics = ToJson(level.metrics());
    const Json overall = ToJson(quality.overall());
    for (const char* key : {"events", "accuracy", "log_loss", "rmse", "rare_share",
                            "rare_probability", "average_precision"}) {
      if (!overall[key].is_null()) record[key] = metrics[key].is_null() ? Json(NAN) : metrics[key];
    }
  }
  PrintSome(records, whole);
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
  const std::string since =
      alarm.has_began() ? fmt::format(", since about {} {}",
                                      alarm.feature().empty() ? "label" : "event", alarm.began())
                        : "";
  return fmt::format("{}  event {}: the {} changed{}{}", InLocalTime(time), alarm.event(), what,
                     how, since);
}

void PrintQuality(const v1::Reply::Qualities& qualities, bool whole) {
  PrintFigures(qualities);

  const v1::Quality& quality = qualities.models(0);
  if (!quality.awaited().empty()) {
    Print(
        "\none class is reported sooner than another, so these allow for the labels still to "
        "come\n");
  }
  PrintLevels(quality, whole);
  PrintThresholds(quality.recent(), whole);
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
