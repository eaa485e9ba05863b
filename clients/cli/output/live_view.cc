#include "cli/output/live_view.h"

#include <array>
#include <cmath>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/output/kafka_status.h"
#include "cli/output/quality.h"
#include "cli/output/quantities.h"
#include "cli/output/terminal.h"
#include "cli/output/text_table.h"

namespace efda::cli {
namespace {

constexpr std::size_t kChartWidth = 40;
constexpr int kLiveAlarms = 3;

struct Fate {
  const char* name;
  std::uint64_t (*count)(const v1::Status&);
};

std::uint64_t Refused(const v1::Status& status) {
  std::uint64_t total = 0;
  for (const auto& [cause, count] : status.counters().refused()) total += count;
  return total;
}

constexpr auto kFates = std::to_array<Fate>({
    {"received", [](const v1::Status& status) { return status.counters().received(); }},
    {"learned", [](const v1::Status& status) { return status.counters().learned(); }},
    {"refused", Refused},
    {"missed", [](const v1::Status& status) { return status.counters().missed(); }},
});

const v1::ModelSummary& SummaryOf(const v1::Status& status, const std::string& model) {
  const auto found = std::ranges::find(status.models(), model, &v1::ModelSummary::name);
  return found == status.models().end() ? v1::ModelSummary::default_instance() : *found;
}

// Bars from 0 to the largest value. Each is the mean of its share of the values.
std::string Chart(std::span<const double> values) {
  constexpr std::array kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

  std::vector<double> means(std::min(values.size(), kChartWidth));
  for (std::size_t i = 0; i < means.size(); ++i) {
    const std::size_t first = i * values.size() / means.size();
    const std::size_t end = (i + 1) * values.size() / means.size();
    for (std::size_t j = first; j < end; ++j) {
      means[i] += values[j] / static_cast<double>(end - first);
    }
  }

  std::string chart;
  for (const double mean : means) {
    const double share = mean > 0 ? std::min(1.0, mean / std::ranges::max(means)) : 0;
    chart += kBars.at(std::lround(share * (kBars.size() - 1)));
  }
  return chart;
}

std::string History(const v1::Quality& quality) {
  std::vector<double> losses;
  std::vector<double> accuracies;
  for (const v1::Quality::Point& point : quality.history()) {
    if (point.has_loss()) losses.push_back(point.loss());
    if (point.has_accuracy()) accuracies.push_back(point.accuracy());
  }
  if (losses.empty()) return "";

  const std::uint64_t labels = quality.overall().events();
  TextTable table;
  table.AddHeading({quality.model(),
                    fmt::format("over {} {}", Grouped(labels), labels == 1 ? "label" : "labels")});
  table.Add({"loss", Chart(losses)});
  if (!accuracies.empty()) table.Add({"accuracy", Chart(accuracies)});

  std::string text = fmt::format("\n{}", table.Text());
  for (int i = std::max(quality.alarms_size() - kLiveAlarms, 0); i < quality.alarms_size(); ++i) {
    text += Describe(quality.alarms(i)) + "\n";
  }
  return text;
}

std::string LatestRefusals(const v1::Outcome& outcome) {
  std::string text;
  for (const v1::Refusal& refusal : outcome.refusals()) {
    const std::string column = refusal.column().empty() ? "" : ", " + refusal.column();
    text += Printable(fmt::format("{}{}: {}", refusal.model(), column, refusal.message())) + "\n";
  }
  return text.empty() ? "" : fmt::format("\n{}\n{}", Bold("latest refusals"), text);
}

std::string Figure(const Json& value) {
  return value.is_number() ? fmt::format("{:.3f}", value.get<double>()) : "-";
}

std::string PerSecond(double rate) { return std::isnan(rate) ? "-" : Abbreviated(rate); }

std::string ModelTable(const Json& models) {
  TextTable table;
  table.AddHeading(
      {"model", "kind", "learned", "a second", "accuracy", "log loss", "ece", "alarms"});
  for (const Json& model : models) {
    table.Add({model["name"], model["kind"], Grouped(model["learned"]),
               PerSecond(model["learned_per_second"]), Figure(model["accuracy"]),
               Figure(model["log_loss"]), Figure(model["ece"]), Grouped(model["drift_alarms"])});
  }
  return table.Text();
}

}  // namespace

template <typename Count>
double LiveView::Rate(Count count) const {
  if (!before_) return NAN;
  const double growth =
      static_cast<double>(count(now_.status)) - static_cast<double>(count(*before_));
  return std::max(growth, 0.0) / (now_.status.uptime_seconds() - before_->uptime_seconds());
}

void LiveView::Add(Snapshot snapshot) {
  before_.reset();
  if (std::exchange(is_continuous_, true) &&
      snapshot.status.uptime_seconds() > now_.status.uptime_seconds()) {
    before_ = std::move(now_.status);
  }
  now_ = std::move(snapshot);

  rates_.resize(kFates.size());
  for (std::size_t i = 0; before_ && i < kFates.size(); ++i) {
    if (rates_[i].size() == kChartWidth) rates_[i].erase(rates_[i].begin());
    rates_[i].push_back(Rate(kFates[i].count));
  }
}

Json LiveView::Models() const {
  Json models = Json::array();
  for (const v1::Quality& quality : now_.qualities) {
    const auto learned = [&quality](const v1::Status& status) {
      return SummaryOf(status, quality.model()).learned();
    };
    const v1::Metrics& recent = quality.recent();
    models.push_back({{"name", quality.model()},
                      {"kind", SummaryOf(now_.status, quality.model()).spec().kind()},
                      {"learned", learned(now_.status)},
                      {"learned_per_second", Rate(learned)},
                      {"accuracy", recent.has_accuracy() ? Json(recent.accuracy()) : Json()},
                      {"log_loss", recent.has_log_loss() ? Json(recent.log_loss()) : Json()},
                      {"ece", recent.has_ece() ? Json(recent.ece()) : Json()},
                      {"drift_alarms", quality.alarm_count()}});
  }
  return models;
}

Json LiveView::AsJson() const {
  Json json{{"healthy", IsHealthy(now_.status)}, {"uptime_seconds", now_.status.uptime_seconds()}};
  for (const Fate& fate : kFates) {
    json[fate.name] = fate.count(now_.status);
    json[fmt::format("{}_per_second", fate.name)] = Rate(fate.count);
  }
  json["models"] = Models();
  return json;
}

std::string LiveView::Rows() const {
  TextTable table;
  table.AddHeading({"rows", "in all", "a second", ""});
  for (std::size_t i = 0; i < kFates.size(); ++i) {
    const Fate& fate = kFates[i];
    table.Add({fate.name, Grouped(fate.count(now_.status)), PerSecond(Rate(fate.count)),
               Chart(rates_[i])});
  }
  return table.Text();
}

std::string LiveView::AsText() const {
  const v1::Status& status = now_.status;
  const std::string storage =
      status.storage_error().empty() ? "ok" : "FAILING: " + Printable(status.storage_error());
  std::string text = fmt::format("efdad {}, up {}, storage {}\n\n{}\n", Printable(status.version()),
                                 InTime(status.uptime_seconds()), storage, Rows());

  text += now_.qualities.empty() ? "no models\n" : ModelTable(Models());
  if (const auto others = status.resources().models() - std::ssize(now_.qualities); others > 0) {
    text += fmt::format("and {} more\n", others);
  }
  if (!now_.qualities.empty()) text += History(now_.qualities.front());
  return text + LatestRefusals(now_.refusals);
}

}  // namespace efda::cli
