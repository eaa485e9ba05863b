// efda status, list, refusals, show and quality.

#include "cli/commands/command_line.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "cli/output/kafka_status.h"
#include "cli/output/quality.h"
#include "cli/output/quantities.h"
#include "cli/output/report.h"
#include "cli/output/text_table.h"
#include "client/control.h"
#include "value/time.h"
#include "wire/now.h"

namespace efda::cli {
namespace {

struct StatusArguments : Arguments {
  std::optional<double> wait_seconds;
};

struct ShowArguments : Arguments {
  bool all = false;
};

struct QualityArguments : ShowArguments {
  std::string by;
};

struct ListArguments : Arguments {
  std::string prefix;
};

struct RefusalsArguments : Arguments {
  std::optional<std::uint64_t> count;
};

constexpr std::uint32_t kShownModels = 20;  // By status, for people.

Json ModelsOf(const v1::Status& status) {
  Json models = Json::array();
  for (const v1::ModelSummary& summary : status.models()) models.push_back(SummaryJson(summary));
  return models;
}

// How long ago a Unix time was.
std::string Reach(const Json& time) {
  return time.is_null() ? "-" : InTime(std::max(Seconds(Now()) - time.get<double>(), 0.0));
}

// Drops those of these columns that have nothing to tell.
void DropEmpty(Json& records, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    const auto is_empty = [key](const Json& record) {
      return record[key] == 0 || record[key] == "-";
    };
    if (!std::ranges::all_of(records, is_empty)) continue;
    for (Json& record : records) record.erase(key);
  }
}

void PrintMemories(const Json& models) {
  Json records = Json::array();
  for (const Json& model : models) {
    const Json& memory = model["remembered"];
    if (std::ranges::all_of(memory,
                            [](const Json& value) { return value.is_null() || value == 0; }))
      continue;
    records.push_back({{"events by id", model["name"]},
                       {"pending", memory["pending"]},
                       {"reaching back", Reach(memory["oldest_pending_unix_seconds"])},
                       {"labelled", memory["labelled"]},
                       {"correctable for", Reach(memory["oldest_labelled_unix_seconds"])},
                       {"default labels", memory["default_labels"]},
                       {"evicted unlabelled", memory["evicted_pending"]},
                       {"waiting labels", memory["waiting"]},
                       {"expired labels", memory["expired_labels"]},
                       {"memory", InBytes(memory["bytes"])}});
  }
  DropEmpty(records, {"reaching back", "correctable for", "default labels", "evicted unlabelled",
                      "waiting labels", "expired labels"});
  PrintSome(records, /*whole=*/true);
}

void PrintModels(const Json& all) {
  if (all.empty()) return Print("no models\n");
  Json models = all;
  for (Json& model : models) {
    model["memory"] = InBytes(model["memory_bytes"]);
    model["unloaded"] = model["unloaded"].get<bool>() ? "yes" : "-";
    for (const char* key : {"settings", "exact", "remembered", "memory_bytes"}) model.erase(key);
  }
  DropEmpty(models, {"dropped_categories", "shards", "drift_alarms", "unloaded"});
  PrintRecords(models);
  PrintMemories(all);
}

std::string Age(bool known, double seconds) {
  return known ? fmt::format("last message {:.1f} s ago", seconds) : "no message yet";
}

void AddResources(const v1::Status& status, TextTable& table) {
  const v1::Status::Resources& used = status.resources();
  table.Add({"memory", fmt::format("{} of {}", InBytes(used.resident_bytes()),
                                   InBytes(used.memory_budget_bytes()))});
  table.Add({"threads", Grouped(used.threads())});
  table.Add({"models",
             fmt::format("{} ({} loaded)", Grouped(used.models()), Grouped(used.loaded_models()))});
  table.Add({"event logs",
             fmt::format("{} ({} pending, {} evicted without a label)", InBytes(used.log_bytes()),
                         Grouped(used.pending()), Grouped(used.evicted_pending()))});
  table.Add({"connections", Grouped(status.counters().dropped_connections()) + " dropped"});
}

void PrintStatus(const v1::Status& status) {
  TextTable table;
  table.Add({"efdad", fmt::format("{}, {} kernels, up {}", status.version(), status.kernels(),
                                  InTime(status.uptime_seconds()))});
  table.Add({"storage", status.storage_error().empty()
                            ? "ok"
                            : "FAILING, so nothing is acknowledged: " + status.storage_error()});
  table.Add({"feed", fmt::format("{} ({})", status.feed(),
                                 Age(status.has_feed_age_seconds(), status.feed_age_seconds()))});
  for (const v1::Status::Upstream& upstream : status.upstreams()) {
    table.Add({"upstream", fmt::format("{} ({}, {})", upstream.endpoint(),
                                       upstream.connected() ? "connected" : "not connected",
                                       Age(upstream.has_age_seconds(), upstream.age_seconds()))});
  }
  if (!status.source_error().empty()) table.Add({"FAILING", status.source_error()});
  table.Add({"posteriors", status.posteriors()});
  table.Add({"control", status.control()});
  if (status.has_kafka()) table.Add({"kafka", Headline(status.kafka())});
  AddResources(status, table);
  table.Print();
  PrintPartitions(status.kafka());

  TextTable counters;
  const Json values = ToJson(status.counters());
  for (const auto& [name, value] : values.items()) {
    if (!value.is_object()) {
      if (value != 0 || name == "received") counters.Add({name, value.dump()});
      continue;
    }
    for (const auto& [cause, count] : value.items()) {
      counters.Add({fmt::format("{} ({})", name, cause), count.dump()});
    }
  }
  for (const v1::Producer& publisher : status.gaps()) {
    counters.Add({"missed from " + publisher.name(), std::to_string(publisher.missed())});
  }
  Print("\n");
  counters.Print();

  Print("\n");
  PrintModels(ModelsOf(status));
  if (status.more_models()) {
    Print("\nthese are the first {} of {} models; efda list shows all\n", status.models_size(),
          Grouped(status.resources().models()));
  }
}

int Status(const StatusArguments& arguments) {
  client::Control control(arguments.Target(arguments.wait_seconds));
  if (!arguments.json) {
    PrintStatus(control.Status({.limit = kShownModels}));
    return 0;
  }

  const v1::Status status = control.Status();
  Json json{{"healthy", IsHealthy(status)}};
  json.update(ToJson(status));
  json["models"] = ModelsOf(status);
  PrintJson(json);
  return 0;
}

int List(const ListArguments& arguments) {
  Json json{{"models", Json::array()}};
  Json& models = json["models"];
  const auto add = [&](const v1::ModelSummary& model) { models.push_back(SummaryJson(model)); };
  client::Control(arguments.Target()).ForEachModel(arguments.prefix, add);
  arguments.json ? PrintJson(json) : PrintModels(models);
  return 0;
}

int Refusals(const RefusalsArguments& arguments) {
  const auto count = std::min<std::uint64_t>(arguments.count.value_or(20), UINT32_MAX);
  const v1::Outcome outcome =
      client::Control(arguments.Target()).Refusals(static_cast<std::uint32_t>(count));
  if (arguments.json) {
    PrintJson({{"refusals", ToJson(outcome)["refusals"]}});
    return 0;
  }

  Json records = Json::array();
  for (const v1::Refusal& refusal : outcome.refusals()) {
    const v1::Origin& origin = refusal.origin();
    records.push_back(
        {{"time", InLocalTime(refusal.unix_milliseconds() / 1000)},
         {"model", refusal.model()},
         {"from",
          refusal.has_origin() ? fmt::format("{} #{}", origin.producer(), origin.sequence()) : ""},
         {"rows", refusal.rows()},
         {"column", refusal.column()},
         {"cause", refusal.message()}});
  }
  records.empty() ? Print("no refusals\n") : PrintRecords(records);
  return 0;
}

int Quality(const QualityArguments& arguments) {
  const v1::Reply::Qualities qualities =
      client::Control(arguments.Target()).Quality(arguments.model, arguments.by);
  if (!arguments.json) {
    PrintQuality(qualities, arguments.all);
    return 0;
  }

  Json shadows = ToJson(qualities)["models"];
  Json json = shadows.at(0);
  shadows.erase(0);
  json["shadows"] = std::move(shadows);
  PrintJson(json);
  return 0;
}

int Show(const ShowArguments& arguments) {
  const v1::ModelReport report = client::Control(arguments.Target()).Show(arguments.model);
  arguments.json ? PrintJson(ReportJson(report)) : PrintReport(report, arguments.all);
  return 0;
}

}  // namespace

void AddQueryCommands(CommandLine& line) {
  auto& status =
      line.Add("status", Status, "Show health, endpoints, counters and models", "--wait 10");
  line.Option("--wait", "SECONDS", &status.wait_seconds, "How long to wait for a daemon [2]")
      .Within(0, 1e6);

  auto& show = line.Add("show", Show, "Show a model's statistics and parameters", "--model wear");
  line.Model().Flag("--all", &show.all, "Do not shorten large tables");

  auto& quality =
      line.Add("quality", Quality, "Show how good the served posteriors were, and drift alarms",
               "--model cards\n--by country");
  line.Model()
      .Option("--by", "COLUMN", &quality.by, "Also for each of its commonest values")
      .Flag("--all", &quality.all, "Do not shorten large tables");

  auto& list = line.Add("list", List, "List the models", "--json\n--prefix customer-");
  line.Option("--prefix", "TEXT", &list.prefix, "Only those whose names start with this");

  auto& refusals = line.Add("refusals", Refusals, "List the latest refusals", "--count 5");
  line.Count(&refusals.count, "How many [20]");
}

}  // namespace efda::cli
