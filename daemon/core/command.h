// A control command. To add one: a message in control.proto, and a function with its line in the
// table of queries.cc or administration.cc.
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
  void (*on_snapshots)(Service&, Exchange&) = nullptr;
};

std::span<const Command> Queries();
std::span<const Command> Learning();
std::span<const Command> Administration();

// Enough to keep the daemon busy during a commit, and little enough to keep it small.
inline std::uint64_t CreditBytes(const Service& service) {
  return std::min(8 * limits::kMebibyte, service.budget.bytes() / 32);
}

}  // namespace efda::daemon
