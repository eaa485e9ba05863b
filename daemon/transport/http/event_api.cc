#include "daemon/transport/http/event_api.h"

#include "base/options.h"
#include "base/text.h"
#include "daemon/core/ingest.h"
#include "daemon/transport/http/row_replies.h"
#include "engine/engine.h"
#include "wire/events.h"

namespace efda::daemon::http {
namespace {

using Action = EventRoute::Action;

struct EventRequest {
  std::string model;
  Action action = Action::kPredict;
  ReaderOptions columns;
  Query query;
};

EventRequest Understand(const EventRoute& route, const Request& request) {
  EventRequest asked{std::string(ModelName(route.model)), route.action};
  for (const auto& [name, value] : request.Parameters()) {
    if (name == "id_column") {
      asked.columns.id_column = value;
    } else if (name == "label_column") {
      asked.columns.label_column = value;
    } else if (name == "time_column") {
      asked.columns.time_column = value;
    } else if (name == "weight_column") {
      asked.columns.weight_column = value;
    } else if (name == "ignore_column") {
      asked.columns.ignored_columns.push_back(value);
    } else if (name == "explain" && !route.writes()) {
      if (value.empty() || OneOf(name, value, {"true", "false"}) == "true") {
        asked.query.settings["outputs"] = "explanation,novelty";
      }
    } else {
      throw Error(Cause::kInvalid,
                  "no parameter {} here; there are id_column, label_column, time_column, "
                  "weight_column and ignore_column, and for predict also explain",
                  Quoted(name));
    }
  }
  return asked;
}

// A reply has some bytes for each row and class, and with an explanation for each feature.
void CheckReplySize(Host& host, const EventRequest& asked, const Batch& batch) {
  constexpr std::size_t kNumberBytes = 24;
  if (batch.rows == 1 || !batch.has_features()) return;

  std::size_t row_bytes = 0;
  const std::set<std::string_view> labels(batch.labels.values.begin(), batch.labels.values.end());
  host.Read(asked.model, [&](const Model& model) {
    const Schema& schema = model.schema();
    if (schema.numeric_label) return;
    for (const std::string& name : schema.classes().texts())
      row_bytes += name.size() + kNumberBytes;
    for (const std::string_view name : labels) {
      if (schema.classes().Find(name) == kNone) row_bytes += name.size() + kNumberBytes;
    }
    if (asked.query.settings.empty() && !model.policy().explanation) return;
    for (const Feature& feature : schema.features())
      row_bytes += feature.name.size() + kNumberBytes;
  });

  const std::size_t most = host.service().most_batch_bytes();
  if (batch.rows * row_bytes <= most) return;
  throw Error(Cause::kLimit,
              "the posteriors of {} rows would take over {} bytes; send at most {} at once",
              batch.rows, most, std::max<std::size_t>(most / row_bytes, 1));
}

void Predict(Host& host, const EventRequest& asked, Batch& batch, RowReplies& replies) {
  batch.labels.Clear();
  batch.weights.clear();
  batch.times.clear();
  CheckReplySize(host, asked, batch);
  for (const Refusal& refusal : Score(host, asked.model, batch, asked.query, replies.Sink())) {
    replies.AddRefusal(wire::Encode(refusal));
  }
}

void Learn(Host& host, const EventRequest& asked, Chunk& chunk, RowReplies& replies) {
  Batch& batch = chunk.batch;
  if (asked.action == Action::kRetract) {
    if (batch.ids.absent() && batch.rows > 0) {
      throw Error(Cause::kSchema, "a retraction needs the event's id, as in {{\"id\": \"e7\"}}");
    }
    batch = {.rows = batch.rows, .ids = std::move(batch.ids), .retracts = true};
  }

  Counters& counters = host.service().counters;
  const Part part{.rows = batch.rows};
  v1::Outcome outcome;
  try {
    CheckReplySize(host, asked, batch);
    if (batch.rows > 0) Ingest(host, asked.model, batch, {&part, 1}, &outcome, replies.Sink());
  } catch (const Error& error) {
    Refuse(counters, error, asked.model, {.rows = batch.rows + chunk.errors.size()},
           /*on_feed=*/false);
    throw;
  }

  for (const LineError& error : chunk.errors) {
    v1::Refusal refusal = RefusalOf(error);
    refusal.set_model(asked.model);
    counters.Refused(std::move(refusal), /*on_feed=*/false);
  }
  for (const v1::Refusal& refusal : outcome.refusals()) replies.AddRefusal(refusal);
  for (const std::uint32_t row : outcome.waiting()) replies.AddWaiting(row);
}

Response Carry(Host& host, const EventRequest& asked, const Request& request) {
  host.service().CheckAvailable(/*stores=*/asked.action != Action::kPredict);
  if (host.Find(asked.model) == nullptr && host.service().TemplateOf(asked.model) == nullptr) {
    throw host.service().registry.NotFound(asked.model);
  }

  Chunk chunk;
  host.ReadJson(asked.model, request.body, asked.columns, chunk);
  RowReplies replies(chunk);
  asked.action == Action::kPredict ? Predict(host, asked, chunk.batch, replies)
                                   : Learn(host, asked, chunk, replies);
  return replies.Finish(IsJsonArray(request.body));
}

}  // namespace

std::optional<EventRoute> EventRoute::Of(std::string_view path) {
  constexpr std::string_view kPrefix = "/v1/models/";
  constexpr auto kActions = std::to_array<std::string_view>({"events", "predict", "retract"});
  if (!path.starts_with(kPrefix)) return std::nullopt;

  path.remove_prefix(kPrefix.size());
  const std::size_t slash = path.find('/');
  const auto* action = std::ranges::find(kActions, path.substr(slash + 1));
  if (slash == 0 || slash == std::string_view::npos || action == kActions.end())
    return std::nullopt;
  return EventRoute{path.substr(0, slash), static_cast<Action>(action - kActions.begin())};
}

// A request that comes again has changed nothing, but what it repeats may not be stored yet.
void AnswerEvents(Service& service, const EventRoute& route, const Request& request,
                  Respond respond) {
  EventRequest asked;
  try {
    asked = Understand(route, request);
  } catch (const Error& error) {
    return respond(ErrorResponse(request, error));
  }

  const auto job = [asked, &request, respond = std::move(respond)](Host& host) {
    Response response;
    try {
      response = Carry(host, asked, request);
    } catch (const Error& error) {
      host.StoreSoon();
      return respond(ErrorResponse(request, error));
    }
    if (asked.action == Action::kPredict) return respond(std::move(response));
    host.WhenStored(std::bind_front(respond, std::move(response)), /*can_wait=*/false);
  };
  Host::Visit(service, asked.model, route.writes() ? Host::Loads::kAll : Host::Loads::kModel, job);
}

}  // namespace efda::daemon::http
