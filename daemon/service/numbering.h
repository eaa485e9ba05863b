// Follows the numbers of the feed's messages. A publisher's count says that all its rows so far are
// applied, so it moves on in the order of the messages, even if different models finish them in
// another.
#pragma once

#include <list>
#include <string>

#include <absl/container/node_hash_map.h>

#include "daemon/service/intake.h"

namespace efda::daemon {

class Numbering {
 public:
  Numbering(Ledger& publishers, Accounts& accounts)
      : publishers_(publishers), accounts_(accounts) {}

  // For a message as it comes. The part's producer is valid until it is closed.
  struct Ticket;
  Ticket* Open(const v1::Origin& origin, Part& part);

  // These parts' rows are applied to the model, or refused. A part that is not numbered has null.
  void Close(std::span<Ticket* const> tickets, std::span<const Part> parts,
             const std::string& model);

  struct Ticket {
    std::pair<const std::string, std::list<Ticket>>* publisher;
    std::optional<Part> closed;
  };

 private:
  void Advance(const std::string& name, std::list<Ticket>& tickets, const std::string& model);
  void Count(const Part& part, v1::Producer& publisher);

  Ledger& publishers_;
  Accounts& accounts_;
  absl::node_hash_map<std::string, std::list<Ticket>> open_;  // Each publisher's, oldest first.
};

}  // namespace efda::daemon
