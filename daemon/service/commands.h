// Carries out control requests. To add a command: a message in control.proto, then a case in
// NeedsOf(), and in Dispatch() or Administer().
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/config.h"
#include "daemon/service/intake.h"
#include "daemon/service/journal.h"

namespace efda::daemon {

struct Call {
  Access access = Access::kNone;
  bool is_behind = false;  // The client has not read its earlier replies.
  std::string_view request;
  std::vector<std::string_view> attachments;
};

struct Answer {
  std::vector<std::string> frames;  // The reply, then its attachments.
  bool acknowledges = false;        // It must wait until the state is stored.
};

class Commands {
 public:
  // What only the sockets know.
  struct Hooks {
    std::function<void(v1::Status&)> add_to_status;
    std::function<void(const std::string& model)> on_delete;
  };

  Commands(State& state, Accounts& accounts, Intake& intake, Journal& journal, Hooks hooks);

  // Bad input gives an error reply.
  Answer Handle(const Call& call);

  void WhenStored(Journal::Callback callback) { journal_.WhenStored(std::move(callback)); }

 private:
  void Parse(const Call& call);
  void Admit(const Call& call) const;
  void Dispatch(const Call& call, Answer& answer);

  void Status();
  void Show();
  void Predict();
  void Progress();
  void Quality();
  void Learn();
  void Export(Answer& answer);

  // Runs a command that changes models, unless it has been run before.
  void Once(const std::function<void()>& command);

  [[nodiscard]] std::uint64_t AppliedBefore(const v1::Origin& origin) const;
  void CheckReplySize(std::string_view model, bool learns) const;
  void CountTurnedAway(const Error& error);

  State& state_;
  Accounts& accounts_;
  Intake& intake_;
  Journal& journal_;
  Hooks hooks_;

  v1::Request request_;
  v1::Reply reply_;
  Batch batch_;
};

}  // namespace efda::daemon
