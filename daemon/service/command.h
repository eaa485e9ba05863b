// A control command. To add one: a message in control.proto, and a function with its line in the
// table of queries.cc or administration.cc.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/config.h"
#include "daemon/service/intake.h"
#include "daemon/service/journal.h"

namespace efda::daemon {

// What commands work on.
struct Service {
  Loop& loop;
  State& state;
  Accounts& accounts;
  Intake& intake;
  Journal& journal;

  // What only the sockets know.
  std::function<void(v1::Status&)> add_to_status;
  std::function<void(const std::string& model)> on_delete;
};

// One request and its reply.
struct Exchange {
  v1::Request request;  // Not on an arena: Protobuf 3.21 can crash on destroying a map there.
  std::vector<std::string_view> file;  // The pieces of a model file that came with it.

  // The one that the request names, which is claimed with its shadows while the command runs.
  std::string model;

  v1::Reply reply;
  std::vector<std::string> attachments;
};

struct Command {
  v1::Request::CommandCase request;
  Access access;
  bool stores;                       // It changes the state, so its reply waits for the disk.
  void (*run)(Service&, Exchange&);  // Throws for bad input, having changed nothing.
};

std::span<const Command> Queries();
std::span<const Command> Learning();
std::span<const Command> Administration();

// Enough to keep the daemon busy during a commit, and little enough to keep it small.
inline constexpr std::uint64_t kCreditBytes = 8 * limits::kMebibyte;

}  // namespace efda::daemon
