// efda publish, learn, label and retract.
#include <deque>
#include <thread>

#include "base/text.h"
#include "cli/commands/command_line.h"
#include "cli/commands/interrupt.h"
#include "cli/commands/resume.h"
#include "cli/commands/source.h"
#include "cli/kafka/topics.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "cli/output/quantities.h"
#include "client/labels.h"
#include "client/publisher.h"
#include "client/trainer.h"

namespace efda::cli {
namespace {

struct PublishArguments : RowArguments {
  Topic topic;
};

struct LearnArguments : RowArguments {
  std::optional<std::string> resume;
};

struct RetractArguments : Arguments {
  std::vector<std::string> ids;
  std::string where;
};

using namespace std::chrono_literals;

// Sends a file's rows, and remembers the lines of those whose fate is not known yet.
class Upload {
 public:
  explicit Upload(const RowArguments& arguments)
      : Upload(arguments, client::Control(arguments.Target())) {}

  [[nodiscard]] Source& source() { return source_; }
  [[nodiscard]] const Source& source() const { return source_; }

  // After the whole file: how its columns differ from the model's features.
  void NoteColumns() const {
    summary_.learned() == 0 ? source_.NoteAbsent() : source_.NoteRenamed();
  }

  // A row was refused because an event with other features has its id.
  [[nodiscard]] bool met_taken_id() const { return met_taken_id_; }

  [[nodiscard]] client::OnRefusal OnRefusal() {
    return [this](const v1::Refusal& refusal) {
      met_taken_id_ = met_taken_id_ || refusal.cause() == v1::CAUSE_ALREADY_EXISTS;
      const std::uint64_t first = refusal.origin().sequence();
      for (std::uint64_t row = first; row < first + refusal.rows(); ++row) {
        if (row < first_row_ || row - first_row_ >= lines_.size()) continue;
        source_.Refuse(lines_[row - first_row_], refusal.column(), refusal.message());
        ++reported_;
      }
    };
  }

  // Until the end of the file, or an interrupt. False if it was interrupted.
  bool Run(client::Sender& sender, const std::function<void(const Batch&)>& send) {
    CatchInterrupts();
    Chunk chunk;
    while (WaitForRows(sender) && source_.Read(chunk)) {
      lines_.insert(lines_.end(), chunk.lines.begin(), chunk.lines.end());
      send(chunk.batch);

      const client::Delivery& delivery = sender.delivery();
      const std::uint64_t known = std::min(delivery.confirmed, delivery.sent);
      for (; first_row_ < known; ++first_row_) lines_.pop_front();
    }

    const bool is_whole = interrupted == 0;
    sender.Flush();
    return is_whole;
  }

  // By the reader and by the daemon.
  [[nodiscard]] std::uint64_t Refused(const client::Delivery& delivery) const {
    return source_.refused() + Unreported(delivery);
  }

  [[nodiscard]] std::uint64_t Unreported(const client::Delivery& delivery) const {
    return delivery.refused - std::min(delivery.refused, reported_);
  }

 private:
  Upload(const RowArguments& arguments, client::Control&& control)
      : summary_(control.Summary(arguments.model)),
        source_(arguments.file, arguments, summary_.spec()) {
    // Unlike Show(), this names the classes without fitting the model.
    const v1::Reply::Qualities qualities = control.Quality(arguments.model);
    for (const auto& entry : qualities.models().at(0).overall().classes())
      source_.ExpectClass(entry.name());
  }

  bool WaitForRows(client::Sender& sender) {
    while (interrupted == 0 && source_.WouldWait()) {
      sender.Flush();
      std::this_thread::sleep_for(2ms);
    }
    return interrupted == 0;
  }

  v1::ModelSummary summary_;
  Source source_;
  std::deque<std::uint64_t> lines_;
  std::uint64_t first_row_ = 0;  // That of the first of `lines_`.
  std::uint64_t reported_ = 0;
  bool met_taken_id_ = false;
};

void Summarise(const RowArguments& arguments, const char* verb, const Upload& upload,
               const client::Delivery& delivery, Json json) {
  const std::uint64_t accepted = delivery.confirmed - delivery.refused - delivery.missed;
  const std::uint64_t refused = upload.Refused(delivery);
  if (const std::uint64_t unreported = upload.Unreported(delivery); unreported > 0) {
    Say("{} of the refused rows are not listed: the daemon no longer has their causes", unreported);
  }

  const std::string label = arguments.reader.label_column.value_or("none");
  if (upload.met_taken_id() && label != "none") {
    Say("if these events were first sent without --label-column, {} was taken for a feature. {}. "
        "Then send the file again",
        Quoted(label), upload.source().HowToUndo());
  }

  json[verb] = accepted;
  json["refused"] = refused;
  if (arguments.json) return PrintJson(json);

  std::string line = fmt::format("{} {}", verb, Counted(accepted, "row"));
  for (const char* key : {"corrected", "waiting", "duplicates", "refused"}) {
    if (json.value(key, 0) != 0) line += fmt::format(", {} {}", key, json[key].dump());
  }
  Print("{}\n", line);
}

void SayIfApproximate(const client::Tally& tally) {
  if (!tally.exact)
    Say("not exact: this model depends on the order of its events, so old labels leave a trace");
}

Json TallyJson(const client::Tally& tally) {
  return {{"learned", tally.learned},
          {"corrected", tally.corrected},
          {"waiting", tally.waiting},
          {"duplicates", tally.duplicates},
          {"exact", tally.exact}};
}

// After an interrupt, the requests under way get a moment to be answered.
std::function<void()> StopSoonAfterInterrupt() {
  return [deadline = std::optional<client::Clock::time_point>()]() mutable {
    if (interrupted == 0) return;
    if (!deadline) deadline = client::Clock::now() + 1s;
    if (client::Clock::now() > *deadline) throw Error(Cause::kUnavailable, "interrupted");
  };
}

int RetractWhere(const RetractArguments& arguments) {
  const std::size_t equals = arguments.where.find('=');
  if (equals == std::string::npos || equals + 1 == arguments.where.size()) {
    throw Error(Cause::kInvalid, "--where is COLUMN=VALUE; got {}", Quoted(arguments.where));
  }
  const v1::Reply::Done done = client::Control(arguments.Target())
                                   .Retract(arguments.model, arguments.where.substr(0, equals),
                                            arguments.where.substr(equals + 1));

  SayIfApproximate({.exact = !done.approximate()});
  if (done.others_remain()) {
    Say("the model still has this value, from events that had no id or are no longer remembered");
  }
  if (arguments.json) {
    PrintJson({{"retracted", done.retracted()},
               {"others_remain", done.others_remain()},
               {"exact", !done.approximate()}});
  } else {
    Print("retracted {}\n", Counted(done.retracted(), "event"));
  }
  return 0;
}

// As in "publish-payments.csv".
std::string PublisherName(const std::string& file) {
  constexpr std::size_t kMostCharacters = 40;
  std::string name = file == "-" ? "stdin" : file.substr(file.rfind('/') + 1, kMostCharacters);
  std::ranges::replace_if(name, [](unsigned char c) { return c <= ' ' || c > '~'; }, '_');
  return "publish-" + name;
}

int Publish(const PublishArguments& arguments) {
  if (!arguments.topic.brokers.empty()) return PublishToTopic(arguments, arguments.topic);
  Upload upload(arguments);
  upload.source().WatchLabels();
  client::Publisher publisher(arguments.Target(), arguments.model, upload.OnRefusal(),
                              PublisherName(arguments.file));
  const bool is_whole = upload.Run(publisher, [&](const Batch& batch) { publisher.Send(batch); });

  const client::Delivery& delivery = publisher.delivery();
  is_whole ? upload.NoteColumns() : Say("interrupted");
  if (delivery.missed > 0) {
    Say("{} {} lost while the daemon was down; efda learn would have sent them again",
        delivery.missed, delivery.missed == 1 ? "row was" : "rows were");
  }
  Summarise(arguments, "published", upload, delivery, {{"missed", delivery.missed}});
  return is_whole && upload.Refused(delivery) == 0 && delivery.missed == 0 ? 0 : 1;
}

int Learn(const LearnArguments& arguments) {
  Upload upload(arguments);
  upload.source().RequireLabels();

  Resume resume(arguments.resume, arguments.model);
  client::Trainer trainer(arguments.Target(), {.model = arguments.model,
                                               .producer = resume.producer(),
                                               .on_refusal = upload.OnRefusal(),
                                               .while_waiting = StopSoonAfterInterrupt()});
  const client::Delivery& delivery = trainer.delivery();
  resume.Start(trainer.resumed());
  const std::uint64_t skipped = trainer.resumed().sequence();
  if (skipped > 0) Say("skipping the {} that the daemon has", Counted(skipped, "row"));

  Json json{{"skipped", skipped}};
  bool is_whole = false;
  try {
    is_whole =
        upload.Run(trainer, [&](const Batch& batch) { trainer.Send(batch, resume.Add(batch)); });
    if (!is_whole) Say("interrupted");
  } catch (const Error& error) {
    const bool may_help = error.cause() == Cause::kUnavailable || delivery.confirmed > 0;
    if (delivery.sent == 0 || !resume.is_verified() || !may_help) throw;
    Say("{}", Printable(error.what()));
  }

  if (is_whole) {
    resume.End();
    if (upload.source().has_only_ids()) upload.source().SayUnlabelled();
    upload.NoteColumns();
  } else {
    json["resume"] = resume.Token(delivery.confirmed);
    const std::uint64_t rows = delivery.confirmed - delivery.refused;
    Say("{} {} acknowledged. To go on without counting a row twice, run the same command "
        "with: --resume {}",
        rows, rows == 1 ? "row was" : "rows were", resume.Token(delivery.confirmed));
  }
  SayIfApproximate(trainer.tally());
  if (trainer.tally().waiting > 0 && trainer.tally().waiting == delivery.confirmed) {
    const v1::MemorySummary log =
        client::Control(arguments.Target()).Summary(arguments.model).remembered();
    const std::uint64_t evicted = log.evicted_pending() + log.evicted_labelled();
    Say("no label has found its event yet. {}Ids are text: 1001 and 1001.0 differ",
        evicted == 0 ? ""
                     : fmt::format("Those may be among the {} that the model has evicted, for "
                                   "their age or for room. ",
                                   Counted(evicted, "event")));
  }
  json.update(TallyJson(trainer.tally()));
  Summarise(arguments, "acknowledged", upload, delivery, json);
  return is_whole && upload.Refused(delivery) == 0 ? 0 : 1;
}

int Label(const LearnArguments& arguments) {
  if (arguments.reader.id_column == "none" || arguments.reader.label_column == "none") {
    throw Error(Cause::kInvalid, "labels need a column of ids and one of labels");
  }
  LearnArguments of_labels = arguments;
  of_labels.reader.only_labels = true;
  return Learn(of_labels);
}

int Retract(const RetractArguments& arguments) {
  if (!arguments.where.empty()) return RetractWhere(arguments);
  if (arguments.ids.empty())
    throw Error(Cause::kInvalid, "give the events' ids, or --where COLUMN=VALUE");

  const auto say = [](const v1::Refusal& refusal) { Say("{}", Printable(refusal.message())); };
  client::Trainer trainer(arguments.Target(), {.model = arguments.model, .on_refusal = say});
  trainer.Send(client::Retraction(arguments.ids));
  trainer.Flush();

  const client::Tally& tally = trainer.tally();
  const std::uint64_t refused = trainer.delivery().refused;
  const std::uint64_t retracted = arguments.ids.size() - refused;
  SayIfApproximate(tally);
  if (arguments.json) {
    PrintJson({{"retracted", retracted}, {"refused", refused}, {"exact", tally.exact}});
  } else {
    Print("retracted {}\n", Counted(retracted, "event"));
  }
  return refused == 0 ? 0 : 1;
}

}  // namespace

void AddSendCommands(CommandLine& line) {
  auto& publish = line.Add("publish", Publish, "Send rows to the feed", "events.csv");
  line.Model().Events(publish).Kafka(publish.topic, "The topic of events, or of queries");

  const char* resume =
      "Go on from an interrupted run; or give this run a name of your own, so that running it "
      "again "
      "skips the rows that the daemon has";
  auto& learn =
      line.Add("learn", Learn, "Send rows, and wait until they are on disk",
               "train.csv --model wear\nexport.csv.gz --label-column outcome --ignore-column row");
  line.Model().Events(learn).Option("--resume", "TOKEN", &learn.resume, resume);

  auto& label = line.Add("label", Label, "Give or correct the labels of earlier events, by id",
                         "chargebacks.csv");
  line.Model().Labels(label).Option("--resume", "TOKEN", &label.resume, resume);

  auto& retract =
      line.Add("retract", Retract, "Unlearn and erase events", "e7 e12\n--where customer=c1042");
  line.Model()
      .Option("ID", "", &retract.ids, "The events' ids")
      .Option("--where", "COLUMN=VALUE", &retract.where,
              "In place of ids: all that have this value")
      .Excludes("ID");
}

}  // namespace efda::cli
