#include "daemon/service/commands.h"

#include "wire/events.h"
#include "wire/parse.h"

namespace efda::daemon {
namespace {

const Command& CommandOf(const v1::Request& request) {
  for (const std::span<const Command> table : {Learning(), Queries(), Administration()}) {
    const auto found = std::ranges::find(table, request.command_case(), &Command::request);
    if (found != table.end()) return *found;
  }
  throw Error(Cause::kMalformed, "a request without a command");
}

// A command names its model in its events, or in its field `model`. Nothing if it has neither.
std::optional<std::string> NameIn(const v1::Request& request) {
  if (request.has_learn()) return request.learn().events().model();
  if (request.has_predict()) return request.predict().events().model();

  const google::protobuf::Message& command = v1::Request::GetReflection()->GetMessage(
      request, v1::Request::descriptor()->FindFieldByNumber(request.command_case()));
  const auto* field = command.GetDescriptor()->FindFieldByName("model");
  if (field == nullptr) return std::nullopt;
  return command.GetReflection()->GetString(command, field);
}

const v1::Origin& OriginOf(const v1::Request& request) {
  return request.has_learn() ? request.learn().events().origin() : request.origin();
}

}  // namespace

void Commands::Read(std::string_view request, Pending& pending) {
  Exchange& exchange = pending.exchange;
  try {
    wire::Parse(request, exchange.request);
    exchange.reply.set_id(exchange.request.id());
    wire::RejectUnknownFields(exchange.request);
    pending.command = &CommandOf(exchange.request);
  } catch (const Error& error) {
    exchange.request.Clear();
    service_.accounts.Unreadable(error, /*on_feed=*/false);
    throw;
  }

  const Access needed = pending.command->access;
  if (pending.call.access < needed) {
    throw Error(Cause::kForbidden, "this key may not {}",
                needed == Access::kAdmin ? "administer" : "write");
  }
  if (!exchange.file.empty() && !exchange.request.has_import() && !exchange.request.has_merge()) {
    throw Error(Cause::kMalformed, "a request with extra frames");
  }
  if (const auto name = NameIn(exchange.request)) exchange.model = ModelName(*name);
}

void Commands::Submit(std::string_view request, Call call) {
  const auto pending = std::make_shared<Pending>();
  pending->exchange.file = std::move(call.attachments);
  pending->call = std::move(call);
  try {
    Read(request, *pending);
  } catch (const Error& error) {
    pending->error = error;
  }

  pending->bytes = Backlog::kJobBytes + request.size();
  for (const std::string_view piece : pending->exchange.file) pending->bytes += piece.size();
  backlog.Add(pending->bytes);
  lanes_.Submit("control/" + pending->call.connection,
                {.run = [this, pending] { Run(*pending); },
                 .claims = [this, own = pending.get()] { return ClaimsOf(*own); }});
}

// A producer that has connected anew may have requests in two lanes.
Claims Commands::ClaimsOf(const Pending& pending) const {
  const v1::Request& request = pending.exchange.request;
  if (pending.exchange.model.empty()) return {};
  if (request.export_().all_models() ||
      (request.has_import() && request.import().model().empty())) {
    return {kEverything};
  }

  Claims claims = service_.state.ClaimsOf(pending.exchange.model);
  const std::string& producer = OriginOf(request).producer();
  if (!producer.empty()) claims.push_back("producer/" + producer);
  return claims;
}

void Commands::Admit(const Pending& pending) const {
  if (pending.error) throw Error(*pending.error);
  if (is_closed_) throw Error(Cause::kUnavailable, "the daemon is stopping");
  if (pending.call.is_behind()) {
    throw Error(Cause::kUnavailable, "the earlier replies have not been read");
  }
  if (pending.command->stores && !service_.journal.error().empty()) {
    throw Error(Cause::kUnavailable, "the daemon cannot store: {}", service_.journal.error());
  }
}

void Commands::Run(Pending& pending) {
  Exchange& exchange = pending.exchange;
  Answer answer;
  try {
    Admit(pending);
    pending.command->run(service_, exchange);
    if (pending.command->stores) {
      // A request that came again has changed nothing, but what it repeats may not be stored yet.
      service_.state.clients.Tie(OriginOf(exchange.request).producer(), exchange.model);
      answer.awaits = exchange.model;
    }
  } catch (const Error& error) {
    if (exchange.request.has_learn()) {
      CountTurnedAway(error, exchange.request.learn().events().rows());
    }
    exchange.reply.mutable_error()->set_cause(wire::Encode(error.cause()));
    exchange.reply.mutable_error()->set_message(error.what());
  }

  answer.frames.push_back(exchange.reply.SerializeAsString());
  std::ranges::move(exchange.attachments, std::back_inserter(answer.frames));
  pending.call.respond(std::move(answer));
  backlog.Remove(pending.bytes);
}

void Commands::CountTurnedAway(const Error& error, std::size_t rows) {
  if (error.cause() == Cause::kUnavailable || error.cause() == Cause::kOutOfOrder) {
    service_.accounts.Shed(rows);
  } else if (rows > 0) {
    Part part{.rows = rows, .on_feed = false};
    service_.intake.Refuse(error, {}, part);
  } else {
    service_.accounts.Unreadable(error, /*on_feed=*/false);
  }
}

}  // namespace efda::daemon
