// Carries out control requests, from any transport. Those of one connection run one after another.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "daemon/core/command.h"
#include "daemon/core/frames.h"
#include "daemon/core/transfers.h"

namespace efda::daemon {

struct Call {
  // A reply that counts as unread from now on, and goes when it is sent, from any thread.
  struct Reply {
    std::function<void()> send;
    bool is_pipelined = false;  // Earlier ones are unread too.
  };

  std::string connection;
  Access access = Access::kNone;
  Frames frames;                    // The request, then its attachments.
  std::function<bool()> is_behind;  // The client has not read its earlier replies.
  std::function<Reply(std::vector<std::string> frames)> prepare;
};

// Safe for any threads.
class Commands {
 public:
  explicit Commands(Service& service) : service_(service), transfers_(service) {}

  // Responds later. Bad input gives an error reply.
  void Submit(Call call);

  // About once a second.
  void Tend() { transfers_.Tend(); }

  // Turns away the requests that have not started. The service must still be running.
  void Close();

 private:
  struct Pending : Exchange {
    Call call;
    const Command* command = nullptr;
  };
  using Handle = std::shared_ptr<Pending>;

  void Start(const Handle& pending);
  void Read(Pending& pending);
  void Admit(const Pending& pending) const;
  void Transfer(const Handle& pending);
  void Visit(const Handle& pending);
  void RunOn(Host& host, const Handle& pending);
  void Fail(Pending& pending, const Error& error);
  void Finish(Pending& pending, Host* storing = nullptr);

  Service& service_;
  Transfers transfers_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::deque<Handle>> connections_;  // The first is running.
};

}  // namespace efda::daemon
