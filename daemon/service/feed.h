// The feed's messages. Each model has a lane for them. Small ones that wait there together and have
// the same columns are applied as one batch, which changes nothing but the speed.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/service/journal.h"
#include "daemon/service/numbering.h"
#include "daemon/threads/backlog.h"

namespace efda::daemon {

class Feed {
 public:
  // A batch gains little from more.
  static constexpr std::size_t kGatheredRows = 256;
  static constexpr std::size_t kGatheredBytes = limits::kMebibyte;

  Feed(Lanes& lanes, State& state, Accounts& accounts, Intake& intake, Journal& journal);

  // Returns how many rows the message has, if that can be told.
  std::size_t Add(std::string_view message);

  // For a message that could not even be looked at.
  void Reject(const Error& error) { accounts_.Unreadable(error, /*on_feed=*/true); }

  [[nodiscard]] std::size_t waiting_rows() const { return waiting_rows_; }

  Backlog backlog;

 private:
  // Messages that are applied together; or one that is refused, in its turn.
  struct Parcel {
    std::string model;
    Batch batch;
    std::optional<Error> error;
    bool is_for_model = true;  // Otherwise it only waits in its lane.
    std::vector<Part> parts;
    std::vector<Numbering::Ticket*> tickets;  // One for each part: null if it is not numbered.
    std::size_t bytes = 0;
  };

  Parcel& Gather();
  Parcel& Submit();
  void Deliver(Parcel& parcel);

  Lanes& lanes_;
  State& state_;
  Accounts& accounts_;
  Intake& intake_;
  Journal& journal_;
  Numbering numbering_;

  // Of the latest message, as far as it could be read.
  v1::Events events_;
  Batch decoded_;
  std::string model_;

  absl::flat_hash_map<std::string, Parcel*> last_parcels_;  // By model, until they start.
  std::size_t waiting_rows_ = 0;
};

}  // namespace efda::daemon
