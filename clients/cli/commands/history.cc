// efda event, pending, snapshot, snapshots, rollback and promote.

#include "base/text.h"
#include "cli/commands/command_line.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "cli/output/posterior_printer.h"
#include "cli/output/quantities.h"
#include "cli/output/text_table.h"
#include "client/control.h"
#include "engine/engine.h"
#include "value/time.h"

namespace efda::cli {
namespace {

struct EventArguments : Arguments {
  std::string id;
};

struct PendingArguments : Arguments {
  std::optional<std::uint64_t> count;
  std::string of_class;
};

struct SnapshotArguments : Arguments {
  std::string name;
  bool remove = false;
};

struct RollbackArguments : Arguments {
  std::string to;
};

using Format = PosteriorPrinter::Format;

Json JsonOf(const v1::Posteriors& one) {
  PosteriorPrinter printer(nullptr, Format::kJson);
  const std::string_view text = printer.Text(one, one.rows(), {});
  return text.empty() ? Json::object() : Json::parse(text);
}

Json EventJson(const v1::RememberedEvent& event) {
  v1::RememberedEvent flat = event;
  flat.clear_served();
  flat.clear_now();
  const Json fields = ToJson(flat);
  Json features = fields["numbers"];
  features.update(fields["texts"]);
  Json label = event.label().size() > 1 ? fields["label"] : Json();
  if (event.label().size() == 1) label = event.label().begin()->first;

  Json served = JsonOf(event.served());
  Json now = JsonOf(event.now());
  now.erase("id");
  return {{"id", event.id()},
          {"unix_seconds", event.unix_seconds()},
          {"received_unix_seconds", event.received_unix_seconds()},
          {"features", features},
          {"predicted", served["predicted"]},
          {"posterior", served["posterior"]},
          {"label", label},
          {"label_is_default", event.label_is_default()},
          {"weight", event.weight()},
          {"now", now}};
}

std::string Plain(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

int ShowEvent(const EventArguments& arguments) {
  const v1::RememberedEvent event =
      client::Control(arguments.Target()).Event(arguments.model, arguments.id);
  const Json json = EventJson(event);
  if (arguments.json) {
    PrintJson(json);
    return 0;
  }

  TextTable table;
  table.Add({"event", event.id()});
  table.Add({"time", InUtc(event.unix_seconds())});
  const char* source = event.label_is_default() ? " (the default, at its deadline)" : "";
  table.Add({"label", event.label().empty() ? "none yet" : Plain(json["label"]) + source});
  if (event.weight() != 1) table.Add({"weight", Rounded(event.weight())});
  for (const auto& [name, value] : json["features"].items()) table.Add({"  " + name, Plain(value)});
  table.Print();

  PosteriorPrinter printer(stdout, Format::kText);
  Print("\nIt was served:\n");
  printer.Print(event.served(), event.served().rows(), {});
  Print("\nToday's model, which may have learned more since, says and explains:\n");
  printer.Print(event.now(), event.now().rows(), {});
  return 0;
}

int Pending(const PendingArguments& arguments) {
  const auto count = std::min<std::uint64_t>(arguments.count.value_or(20), UINT32_MAX);
  const v1::Reply::Pending pending =
      client::Control(arguments.Target())
          .Pending(arguments.model, static_cast<std::uint32_t>(count), arguments.of_class);

  Json records = Json::array();
  for (const v1::Reply::Pending::Event& event : pending.events()) {
    Json& record = records.emplace_back(Json{{"id", event.id()}});
    if (arguments.json) record["unix_seconds"] = event.unix_seconds();
    if (!arguments.json) record["time"] = InUtc(event.unix_seconds());
    if (event.class_name().empty()) continue;
    record.update({{"class", event.class_name()},
                   {"probability", event.probability()},
                   {"entropy", event.entropy()}});
  }
  if (arguments.json) {
    PrintJson({{"pending", pending.pending()}, {"ranked", pending.ranked()}, {"events", records}});
    return 0;
  }

  if (pending.ranked() < pending.pending()) {
    Say("these are from the latest {} of {} pending events", Grouped(pending.ranked()),
        Grouped(pending.pending()));
  }
  records.empty() ? Print("no pending events\n") : PrintRecords(records);
  return 0;
}

int Snapshot(const SnapshotArguments& arguments) {
  client::Control control(arguments.Target());
  arguments.remove ? control.DeleteSnapshot(arguments.model, arguments.name)
                   : control.TakeSnapshot(arguments.model, arguments.name);
  const char* verb = arguments.remove ? "deleted" : "took";
  arguments.json ? PrintJson({{arguments.remove ? "deleted" : "snapshot", arguments.name}})
                 : Print("{} the snapshot {}\n", verb, Printable(arguments.name));
  return 0;
}

int Snapshots(const Arguments& arguments) {
  const v1::Reply::Snapshots all = client::Control(arguments.Target()).Snapshots(arguments.model);
  if (arguments.json) {
    PrintJson(ToJson(all));
    return 0;
  }

  Json records = Json::array();
  for (const v1::Snapshot& one : all.snapshots()) {
    records.push_back({{"name", one.name()},
                       {"time", InUtc(one.unix_seconds())},
                       {"learned", one.learned()},
                       {"recent loss", one.has_log_loss() ? one.log_loss() : NAN},
                       {"size", InBytes(one.bytes())}});
  }
  records.empty() ? Print("no snapshots\n") : PrintRecords(records);
  return 0;
}

int Rollback(const RollbackArguments& arguments) {
  const v1::Reply::Undone undone =
      client::Control(arguments.Target()).Rollback(arguments.model, arguments.to);
  if (arguments.json) {
    PrintJson(ToJson(undone));
    return 0;
  }

  const std::string_view model = ModelName(arguments.model);
  if (undone.undo().empty()) {
    Print("rolled {} back\n", model);
    return 0;
  }
  Print("rolled {} back to {}, of {}\n", model, Printable(undone.snapshot().name()),
        InUtc(undone.snapshot().unix_seconds()));
  TextTable table;
  table.Add({"labelled events before", Grouped(undone.learned_before())});
  table.Add({"labelled events now", Grouped(undone.learned())});
  table.Add({"events that are pending again", Grouped(undone.labels())});
  table.Add({"events that have another label again", Grouped(undone.corrections())});
  table.Add({"waiting labels that were dropped", Grouped(undone.waiting())});
  table.Print();
  Print("to undo this: efda rollback {} --model {}\n", undone.undo(), model);
  return 0;
}

int Promote(const Arguments& arguments) {
  client::Control control(arguments.Target());
  const std::string source = control.Promote(arguments.model);
  arguments.json
      ? PrintJson({{"promoted", arguments.model}, {"model", source}})
      : Print("{0} is now {1}, and what was {1} is now its shadow {0}\n", arguments.model, source);
  return 0;
}

}  // namespace

void AddEventCommands(CommandLine& line) {
  auto& event = line.Add("event", ShowEvent,
                         "Show an event, what it was served, its label, and an explanation",
                         "p1042 --model cards");
  line.Model().Positional("ID", &event.id, "The event's id");

  auto& pending = line.Add("pending", Pending, "List the events that are most worth labelling",
                           "--count 50\n--class fraud");
  line.Model()
      .Count(&pending.count, "How many [20]")
      .Option("--class", "CLASS", &pending.of_class,
              "Those most probably of this class [the least certain]");
}

void AddSnapshotCommands(CommandLine& line) {
  auto& snapshot = line.Add("snapshot", Snapshot, "Keep what a model has learned, under a name",
                            "before-import --model cards");
  line.Model()
      .Positional("NAME", &snapshot.name, "The snapshot's name")
      .Flag("--delete", &snapshot.remove, "Delete that snapshot instead");

  line.Add("snapshots", Snapshots, "List a model's snapshots", "--model cards");
  line.Model();

  auto& rollback =
      line.Add("rollback", Rollback, "Return a model to a snapshot, and keep its events",
               "before-import --model cards\n2h\n2027-01-04T09:00Z");
  line.Model().Positional("NAME", &rollback.to,
                          "A snapshot; or a date, or a time ago, for the last one by then");

  line.Add("promote", Promote, "Make a shadow and its source change places", "candidate");
  line.Name();
}

}  // namespace efda::cli
