// A series of messages for one engine, each read both as a Request and as Events.
#include <absl/strings/str_split.h>

#include "engine/engine.h"
#include "fuzz/target.h"
#include "wire/events.h"
#include "wire/models.h"
#include "wire/parse.h"
#include "wire/posteriors.h"

namespace efda::test {
namespace {

constexpr const char* kSeparator = "<NEXT>";

void Score(Engine& engine, v1::Events& events, bool learns) {
  Batch batch;
  wire::Decode(events, batch);
  const std::string_view name = ModelName(events.model());

  std::size_t rows = 0;
  wire::PosteriorWriter writer([&rows](const v1::Posteriors& posteriors) {
    v1::Posteriors received;
    Require(received.ParseFromString(posteriors.SerializeAsString()), "posteriors can be read");
    rows += wire::Probabilities(received).rows;
  });
  const Sink sink = [&](const Scored& scored) {
    CheckPosteriors(scored);
    writer.Add(name, batch.ids, scored);
  };

  const Applied applied =
      learns ? engine.Apply(name, batch, {}, sink) : engine.Predict(name, batch, sink);
  writer.Flush();
  const std::size_t answered = rows + applied.refusals.size();
  Require(answered == batch.rows || (answered < batch.rows && !batch.ids.absent()),
          "each row is scored or refused, unless it is about another event");

  for (const Refusal& refusal : applied.refusals) {
    Require(v1::Refusal().ParseFromString(wire::Encode(refusal).SerializeAsString()),
            "a refusal can be read");
  }
}

void HandleEvents(Engine& engine, std::string_view bytes) {
  v1::Events events;
  wire::Parse(bytes, events);
  Score(engine, events, /*learns=*/true);
}

void HandleRequest(Engine& engine, std::string_view bytes) {
  v1::Request request;
  wire::Parse(bytes, request);
  wire::RejectUnknownFields(request);

  if (request.has_learn()) Score(engine, *request.mutable_learn()->mutable_events(), true);
  if (request.has_predict()) Score(engine, *request.mutable_predict()->mutable_events(), false);
  if (request.has_reset()) engine.Reset(ModelName(request.reset().model()));
  if (request.has_delete_()) engine.Delete(ModelName(request.delete_().model()));
  if (request.has_show()) wire::Report("", engine.Get(ModelName(request.show().model())));
  if (request.has_change_classes()) {
    const v1::Request::ChangeClasses& change = request.change_classes();
    engine.Existing(ModelName(change.model()))
        .ChangeClasses({wire::Decode(change.names()), change.join()});
  }
  if (request.has_create()) {
    engine.Create(ModelName(request.create().model()), wire::Decode(request.create().spec()));
  }
}

void CheckStorable(const Model& model) {
  try {
    Reloaded(model);
  } catch (const Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    Require(false, "what was learned can be stored and loaded");
  }
}

void Run(const std::string& input) {
  Engine engine;
  for (const absl::string_view message : absl::StrSplit(input, kSeparator)) {
    for (const auto handle : {HandleRequest, HandleEvents}) {
      try {
        handle(engine, {message.data(), message.size()});
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
      }
    }
  }
  for (const auto& [name, model] : engine.models()) CheckStorable(model);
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
