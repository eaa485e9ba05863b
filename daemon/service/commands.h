// Carries out control requests. Each connection has a lane, so its requests run in order.
#pragma once

#include <optional>

#include "daemon/service/command.h"
#include "daemon/threads/backlog.h"

namespace efda::daemon {

struct Answer {
  std::vector<std::string> frames;  // The reply, then its attachments.

  // If it acknowledges a change, it must wait until this model is stored.
  std::optional<std::string> awaits;
};

struct Call {
  std::string connection;
  Access access = Access::kNone;
  std::vector<std::string_view> attachments;  // Valid for as long as `respond` exists.
  std::function<bool()> is_behind;            // The client has not read its earlier replies.
  std::function<void(Answer)> respond;
};

class Commands {
 public:
  Commands(Lanes& lanes, Service service) : lanes_(lanes), service_(std::move(service)) {}

  // Responds later. Bad input gives an error reply.
  void Submit(std::string_view request, Call call);

  // Turns away the requests that have not started.
  void Close() { is_closed_ = true; }

  [[nodiscard]] Journal& journal() { return service_.journal; }

  Backlog backlog;

 private:
  struct Pending {
    Call call;
    Exchange exchange;
    const Command* command = nullptr;
    std::optional<Error> error;  // If the request could not be read, or is not allowed.
    std::size_t bytes = 0;
  };

  void Read(std::string_view request, Pending& pending);
  [[nodiscard]] Claims ClaimsOf(const Pending& pending) const;
  void Admit(const Pending& pending) const;
  void Run(Pending& pending);
  void CountTurnedAway(const Error& error, std::size_t rows);

  Lanes& lanes_;
  Service service_;
  bool is_closed_ = false;
};

}  // namespace efda::daemon
