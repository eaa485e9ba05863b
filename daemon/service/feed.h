// The feed's messages. Small ones that are queued together and have the same columns are applied as
// one batch, which changes nothing but the speed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "daemon/service/intake.h"
#include "daemon/service/journal.h"

namespace efda::daemon {

class Feed {
 public:
  Feed(Ledger& publishers, Accounts& accounts, Intake& intake, Journal& journal)
      : publishers_(publishers), accounts_(accounts), intake_(intake), journal_(journal) {}

  // False once it has enough for a batch. Flush() must follow before anything else uses the state.
  bool Add(std::string_view message);
  void Flush();

  // For a message that could not even be looked at.
  void Reject(const Error& error) { accounts_.Unreadable(error, /*on_feed=*/true); }

 private:
  Part Number();
  void Gather(std::string_view model, const Part& part);
  void ApplyGathered();

  Ledger& publishers_;
  Accounts& accounts_;
  Intake& intake_;
  Journal& journal_;

  v1::Events events_;
  Batch decoded_;

  std::string model_;
  Batch gathered_;
  std::vector<Part> parts_;

  // Since the last flush.
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace efda::daemon
