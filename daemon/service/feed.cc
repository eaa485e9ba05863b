#include "daemon/service/feed.h"

#include "wire/events.h"
#include "wire/parse.h"

namespace efda::daemon {

Feed::Feed(Lanes& lanes, State& state, Accounts& accounts, Intake& intake, Journal& journal)
    : lanes_(lanes),
      state_(state),
      accounts_(accounts),
      intake_(intake),
      journal_(journal),
      numbering_(state.publishers, accounts) {}

std::size_t Feed::Add(std::string_view message) {
  Part part;
  Numbering::Ticket* ticket = nullptr;
  Parcel* parcel = nullptr;
  bool has_model = false;
  try {
    wire::Parse(message, events_);
    if (events_.has_origin()) Ledger::Check(events_.origin());
    part.rows = events_.rows();
    if (events_.has_origin() && events_.has_rows())
      ticket = numbering_.Open(events_.origin(), part);

    model_ = ModelName(events_.model());
    has_model = true;
    wire::Decode(events_, decoded_);
    parcel = &Gather();
  } catch (const Error& error) {
    parcel = &Submit();  // Without a model, behind the message before it.
    parcel->error = error;
    parcel->is_for_model = has_model;
  }

  constexpr std::size_t kPartBytes = 128;
  const std::size_t bytes =
      message.size() + (parcel->parts.empty() ? Backlog::kJobBytes : kPartBytes);
  parcel->parts.push_back(part);
  parcel->tickets.push_back(ticket);
  parcel->bytes += bytes;
  backlog.Add(bytes);
  waiting_rows_ += part.rows;
  return part.rows;
}

Feed::Parcel& Feed::Gather() {
  const auto is_small = [](const Batch& batch) {
    return batch.rows > 0 && batch.rows < kGatheredRows;
  };
  if (const auto last = last_parcels_.find(model_); last != last_parcels_.end()) {
    Parcel& parcel = *last->second;
    if (is_small(parcel.batch) && is_small(decoded_) && parcel.bytes < kGatheredBytes &&
        parcel.batch.Matches(decoded_)) {
      parcel.batch.Append(decoded_);
      return parcel;
    }
  }

  Parcel& parcel = Submit();
  std::swap(parcel.batch, decoded_);
  return parcel;
}

Feed::Parcel& Feed::Submit() {
  const auto parcel = std::make_shared<Parcel>(Parcel{model_});
  lanes_.Submit("feed/" + model_,
                {.run = [this, parcel] { Deliver(*parcel); },
                 .claims = [this, &model = parcel->model] { return state_.ClaimsOf(model); }});
  return *(last_parcels_[model_] = parcel.get());
}

void Feed::Deliver(Parcel& parcel) {
  if (last_parcels_.at(parcel.model) == &parcel) last_parcels_.erase(parcel.model);

  try {
    if (parcel.batch.rows > 0) intake_.Apply(parcel.model, parcel.batch, parcel.parts);
  } catch (const Error& error) {
    parcel.error = error;
  }

  for (Part& part : parcel.parts) {
    waiting_rows_ -= part.rows;
    if (parcel.error && part.rows == 0) Reject(*parcel.error);
    if (parcel.error && part.rows > 0) {
      intake_.Refuse(*parcel.error, parcel.is_for_model ? parcel.model : "", part);
    }
  }

  // Names that are no model's must not pile up while storage fails.
  const bool exists = state_.summaries().contains(parcel.model);
  numbering_.Close(parcel.tickets, parcel.parts, exists ? parcel.model : "");

  std::swap(decoded_, parcel.batch);  // Its buffers are in the cache.
  backlog.Remove(parcel.bytes);
  journal_.StoreSoon();
}

}  // namespace efda::daemon
