// A control command. To add one: a message in control.proto, and a function with its line in the
// table of one of the files that define those below.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "daemon/core/access.h"
#include "daemon/core/host.h"
#include "efda/v1/control.pb.h"

namespace efda::daemon {

struct Upload;

// One request and its reply.
struct Exchange {
  v1::Request request;  // Not on an arena: Protobuf 3.21 can crash on destroying a map there.
  std::vector<std::string_view> file;  // The pieces of a model file that came with it.
  std::shared_ptr<Upload> upload;      // What has been made of the whole file.
  std::string model;                   // The one that the request names.

  v1::Reply reply;
  std::vector<std::string> attachments;
};

// It has one of the two functions. Each throws for bad input, having changed nothing.
struct Command {
  v1::Request::CommandCase request;
  Access access;
  bool stores = false;  // It changes the state, so its reply waits for the disk.
  void (*on_host)(Host&, Exchange&) = nullptr;
  void (*on_views)(Service&, Exchange&) = nullptr;
};

std::span<const Command> Queries();
std::span<const Command> Learning();
std::span<const Command> Administration();
std::span<const Command> LifeCycle();

inline void CountCommand(Storage& storage, const v1::Origin& origin) {
  storage.clients().Update(origin.producer(), [&](v1::Producer& producer) {
    producer.set_sequence(std::max(producer.sequence(), origin.sequence() + 1));
  });
}

// Runs a command, unless its origin shows that it has been run before. One with more to do is
// sent again as it is.
template <auto run>
void Once(Host& host, Exchange& exchange) {
  Storage& storage = host.service().storage;
  const v1::Request& request = exchange.request;
  exchange.reply.mutable_done();
  if (request.has_origin() && storage.clients().AppliedBefore(request.origin()) > 0) return;

  run(host, exchange);
  if (request.has_origin() && !exchange.reply.done().more())
    CountCommand(storage, request.origin());
}

template <auto run>
constexpr Command Changing(v1::Request::CommandCase request, Access access = Access::kAdmin) {
  return {request, access, /*stores=*/true, Once<run>};
}

// Enough to keep the daemon busy during a commit, and little enough to keep it small.
inline std::uint64_t CreditBytes(const Service& service) {
  return std::min(8 * limits::kMebibyte, service.budget.bytes() / 32);
}

}  // namespace efda::daemon
