#include "daemon/core/commands.h"

#include <boost/asio/defer.hpp>

#include "daemon/core/ingest.h"
#include "engine/engine.h"
#include "wire/events.h"
#include "wire/parse.h"

namespace efda::daemon {
namespace {

const Command& CommandOf(const v1::Request& request) {
  for (const std::span<const Command> table :
       {Learning(), Queries(), Administration(), LifeCycle()}) {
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

void Commands::Submit(Call call) {
  const auto pending = std::make_shared<Pending>();
  pending->file.assign(call.frames.bytes.begin() + 1, call.frames.bytes.end());
  pending->call = std::move(call);

  const std::scoped_lock lock(mutex_);
  std::deque<Handle>& queue = connections_[pending->call.connection];
  queue.push_back(pending);
  if (queue.size() == 1) boost::asio::defer(service_.io(), [this, pending] { Start(pending); });
}

void Commands::Close() {
  service_.TurnAway();
  transfers_.Stop();
}

void Commands::Read(Pending& pending) {
  v1::Request& request = pending.request;
  try {
    wire::Parse(pending.call.frames.bytes[0], request);
    pending.reply.set_id(request.id());
    wire::RejectUnknownFields(request);
    pending.command = &CommandOf(request);
  } catch (const Error& error) {
    request.Clear();
    service_.counters.Unreadable(error, /*on_feed=*/false);
    throw;
  }

  const Access needed = pending.command->access;
  if (pending.call.access < needed) {
    throw Error(Cause::kForbidden, "this key may not {}",
                needed == Access::kAdmin ? "administer" : "write");
  }
  if (!pending.file.empty() && !request.has_import() && !request.has_merge()) {
    throw Error(Cause::kMalformed, "a request with extra frames");
  }
  if (const auto name = NameIn(request)) pending.model = ModelName(*name);
}

void Commands::Admit(const Pending& pending) const {
  service_.CheckAvailable(pending.command->stores);
  if (pending.call.frames.is_shed) throw Error(Cause::kUnavailable, "the daemon is overloaded");
  if (pending.call.is_behind()) {
    throw Error(Cause::kUnavailable, "the earlier replies have not been read");
  }
}

void Commands::Start(const Handle& pending) {
  const v1::Request& request = pending->request;
  try {
    Read(*pending);
    Admit(*pending);
    if (request.has_export_() || request.has_import() || request.has_merge()) {
      return transfers_.Post([this, pending] { Transfer(pending); });
    }
    if (pending->command->on_host != nullptr) return Visit(pending);
    pending->command->on_views(service_, *pending);
  } catch (const Error& error) {
    return Fail(*pending, error);
  }
  Finish(*pending);
}

void Commands::Transfer(const Handle& pending) {
  try {
    pending->reply.mutable_done();
    if (pending->request.has_export_()) {
      transfers_.Send(*pending);
    } else if (transfers_.Receive(*pending)) {
      return Visit(pending);
    }
  } catch (const Error& error) {
    return Fail(*pending, error);
  }
  Finish(*pending);
}

void Commands::Visit(const Handle& pending) {
  const v1::Request& request = pending->request;
  const bool needs_all = request.has_learn() || request.has_retract() || request.has_promote();
  auto loads = needs_all ? Host::Loads::kAll : Host::Loads::kModel;
  if (request.has_delete_() || request.has_import() || request.has_snapshots())
    loads = Host::Loads::kNothing;
  Host::Visit(service_, pending->model, loads,
              [this, pending](Host& host) { RunOn(host, pending); });
}

void Commands::RunOn(Host& host, const Handle& pending) {
  const Command& command = *pending->command;
  const std::string& producer = OriginOf(pending->request).producer();
  try {
    Admit(*pending);

    // What the producer has sent elsewhere must reach the disk no later than its count does.
    if (const auto other =
            command.stores && !producer.empty() ? host.Pin(producer) : std::nullopt) {
      return service_.registry.HostNamed(*other)->Post([this, pending](Host& earlier) {
        earlier.Flush();
        boost::asio::defer(service_.io(), [this, pending] { Visit(pending); });
      });
    }
    command.on_host(host, *pending);
  } catch (const Error& error) {
    host.StoreSoon();
    return Fail(*pending, error);
  }

  // A request that came again has changed nothing, but what it repeats may not be stored yet.
  Finish(*pending, command.stores ? &host : nullptr);
}

void Commands::Fail(Pending& pending, const Error& error) {
  if (pending.request.has_learn()) {
    const Part part{.rows = pending.request.learn().events().rows()};
    if (error.cause() == Cause::kUnavailable || error.cause() == Cause::kOutOfOrder) {
      service_.counters.Shed(part.rows);
    } else if (part.rows > 0) {
      Refuse(service_.counters, error, {}, part, /*on_feed=*/false);
    } else {
      service_.counters.Unreadable(error, /*on_feed=*/false);
    }
  }

  *pending.reply.mutable_error() = wire::Encode(error);
  pending.attachments.clear();
  Finish(pending);
}

void Commands::Finish(Pending& pending, Host* storing) {
  std::vector<std::string> frames = std::move(pending.attachments);
  frames.insert(frames.begin(), pending.reply.SerializeAsString());
  Call::Reply reply = pending.call.prepare(std::move(frames));
  if (storing == nullptr) {
    reply.send();
  } else if (pending.request.has_learn()) {
    storing->WhenStored(std::move(reply.send), reply.is_pipelined);
  } else {
    storing->Flush(/*checkpoints=*/false,
                   std::move(reply.send));  // The model may be changing hosts.
  }

  const std::scoped_lock lock(mutex_);
  const auto queue = connections_.find(pending.call.connection);
  queue->second.pop_front();
  if (queue->second.empty()) return connections_.erase(queue);
  boost::asio::defer(service_.io(), [this, next = queue->second.front()] { Start(next); });
}

}  // namespace efda::daemon
