#include "daemon/service/numbering.h"

namespace efda::daemon {

Numbering::Ticket* Numbering::Open(const v1::Origin& origin, Part& part) {
  auto& publisher = *open_.try_emplace(origin.producer()).first;
  part.producer = publisher.first;
  part.sequence = origin.sequence();
  return &publisher.second.emplace_back(Ticket{&publisher});
}

// A feed is never sent again, so a number that goes back is a publisher that has started anew, and
// its rows are taken.
void Numbering::Count(const Part& part, v1::Producer& publisher) {
  if (part.sequence > publisher.sequence()) {
    const std::uint64_t missed = part.sequence - publisher.sequence();
    publisher.set_missed(publisher.missed() + missed);
    accounts_.Missed(missed);
  }
  publisher.set_sequence(part.sequence + part.rows);
  publisher.set_refused(publisher.refused() + part.refused);
}

void Numbering::Close(std::span<Ticket* const> tickets, std::span<const Part> parts,
                      const std::string& model) {
  for (std::size_t i = 0; i < tickets.size(); ++i) {
    if (tickets[i] == nullptr) continue;
    tickets[i]->closed = parts[i];

    auto* publisher = tickets[i]->publisher;
    const Ticket* next = i + 1 < tickets.size() ? tickets[i + 1] : nullptr;
    if (next == nullptr || next->publisher != publisher) {
      Advance(publisher->first, publisher->second, model);
    }
  }
}

void Numbering::Advance(const std::string& name, std::list<Ticket>& tickets,
                        const std::string& model) {
  v1::Producer& publisher = publishers_.Update(name, model);
  for (; !tickets.empty(); tickets.pop_front()) {
    const std::optional<Part>& oldest = tickets.front().closed;
    if (!oldest) return;
    Count(*oldest, publisher);
  }
  open_.erase(open_.find(name));
}

}  // namespace efda::daemon
