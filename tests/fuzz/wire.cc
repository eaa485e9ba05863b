// A series of messages for the daemon, each sent both as a request and on the feed.
#include <absl/strings/str_split.h>
#include <spdlog/spdlog.h>

#include "fuzz/target.h"
#include "testing/folder.h"
#include "testing/in_process.h"
#include "wire/events.h"
#include "wire/models.h"
#include "wire/posteriors.h"

namespace efda::test {
namespace {

constexpr const char* kSeparator = "<NEXT>";

void CheckMessage(const v1::Posteriors& posteriors) {
  v1::Posteriors received;
  Require(received.ParseFromString(posteriors.SerializeAsString()), "posteriors can be read");
  const View<const float> probabilities = wire::Probabilities(received);
  if (received.top() > 0) return;

  const Indices rows(probabilities.rows);
  const std::vector<std::string> classes(received.classes().begin(), received.classes().end());
  CheckPosteriors({rows, classes, probabilities});
}

void CheckCounters(const v1::Counters& counters) {
  std::uint64_t rows = counters.learned() + counters.scored() + counters.corrected() +
                       counters.retracted() + counters.waiting() + counters.duplicates() +
                       counters.shed();
  for (const auto& refused : counters.refused()) rows += refused.second;
  Require(rows == counters.received() && counters.scored() <= rows, "every row is accounted for");
}

void Run(const std::string& input) {
  spdlog::set_level(spdlog::level::off);
  const Folder folder;
  std::optional<InProcess> daemon(std::in_place, folder.path(),
                                  daemon::Listeners{.on_posteriors = CheckMessage});
  for (const absl::string_view message : absl::StrSplit(input, kSeparator)) {
    v1::Reply reply;
    Require(reply.ParseFromString(daemon->Send(std::string(message)).get()[0]),
            "a reply can be read");
    for (const v1::Posteriors& posteriors : reply.outcome().posteriors()) CheckMessage(posteriors);

    daemon->Publish(std::string(message));
    daemon->AwaitFeed();
  }
  CheckCounters(daemon->service.Status().counters());

  // What was learned can be stored and loaded, or this throws.
  daemon->service.Close();
  daemon.emplace(folder.path());
  for (const auto& model : daemon->service.registry.List("", "", 16))
    daemon->Get(model->summary().name());
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const auto& [spec, batch] : Examples()) {
    v1::Events events;
    wire::Encode(batch, events);
    seeds.push_back(events.SerializeAsString());

    std::array<v1::Request, 5> requests;
    *requests[0].mutable_create()->mutable_spec() = wire::Encode(spec);
    *requests[1].mutable_learn()->mutable_events() = events;
    *requests[2].mutable_predict()->mutable_events() = events;
    requests[3].mutable_show();
    requests[4].mutable_reset()->set_model("other");

    std::string& seed = seeds.emplace_back();
    for (const v1::Request& request : requests) seed += request.SerializeAsString() + kSeparator;
  }
  return seeds;
}

}  // namespace efda::test

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const google::protobuf::LogSilencer silencer;
  efda::test::Run({data, data + size});
  return 0;
}
