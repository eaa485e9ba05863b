#include "daemon/core/feed.h"

#include "daemon/core/ingest.h"
#include "engine/engine.h"
#include "wire/parse.h"

namespace efda::daemon {
namespace {

// After this long the host's other jobs have their turn.
constexpr std::chrono::milliseconds kTurn(2);

}  // namespace

// Names that are no model's share a host, so that they cannot pile up.
std::string Feed::IfKnown(const std::string& model) const {
  return service_.registry.Find(model) || service_.TemplateOf(model) != nullptr ? model : "";
}

void Feed::Enqueue(FeedRun run, Host& host) {
  if (host.Enqueue(std::move(run))) host.Submit([this](Host& own) { Drain(own); });
}

void Feed::Submit(FeedRun run, const std::string& producer) {
  if (run.messages.empty()) return;

  if (!producer.empty()) {
    std::uint64_t missed = 0;
    run.hold = service_.storage.publishers().Arrive(producer, run.sequence, run.rows, missed);
    if (missed > 0) service_.counters.Missed(missed);
  }
  ++waiting_runs_;
  waiting_rows_ += run.rows;

  // A shadow's own messages go by way of its name, so none overtakes another when it becomes one.
  const std::shared_ptr<Host> host = service_.registry.HostNamed(IfKnown(run.model));
  Enqueue(std::move(run), *host);
}

void Feed::Add(const Frames& messages) {
  v1::Events heading;
  FeedRun run;
  std::string producer;
  for (const std::string_view bytes : messages.bytes) {
    try {
      wire::ParseHeading(bytes, heading);
      if (heading.has_origin()) CheckOrigin(heading.origin());
    } catch (const Error& error) {
      Reject(error);
      continue;
    }
    if (messages.is_shed) {
      service_.counters.Shed(heading.rows());  // Its publisher's next number shows the gap.
      continue;
    }

    if (!heading.has_rows()) heading.clear_origin();
    const v1::Origin& origin = heading.origin();
    const std::string_view model = heading.model().empty() ? kDefaultModel : heading.model();
    if (model != run.model || origin.producer() != producer ||
        (!producer.empty() && origin.sequence() != run.sequence + run.rows)) {
      Submit(std::move(run), producer);
      run = {.owner = messages.owner, .model = std::string(model), .sequence = origin.sequence()};
      producer = origin.producer();
    }
    run.messages.push_back({bytes, heading.rows()});
    run.rows += heading.rows();
  }
  Submit(std::move(run), producer);
}

// Applies the leading runs that are for one model, and takes them out.
void Feed::Deliver(Host& host, std::list<FeedRun>& runs, Batcher& batcher) {
  const std::string model = runs.front().model;
  std::list<FeedRun> own;
  const auto is_other = [&model](const FeedRun& run) { return run.model != model; };
  own.splice(own.end(), runs, runs.begin(), std::ranges::find_if(runs, is_other));
  if (const auto owner = service_.registry.HostOf(IfKnown(model)); owner.get() != &host) {
    for (FeedRun& run : own) Enqueue(std::move(run), *owner);
    return;
  }
  host.TakeAdopted();

  Counters& counters = service_.counters;
  const auto apply = [&](const Batch& batch, std::span<const Part> parts) {
    try {
      Ingest(host, model, batch, parts);
    } catch (const Error& error) {
      for (const Part& part : parts) Refuse(counters, error, model, part, /*on_feed=*/true);
    }
  };
  for (FeedRun& run : own) {
    Part part{.sequence = run.sequence, .refused = &run.refused};
    if (run.hold.publisher != nullptr) part.producer = run.hold.publisher->first;
    for (const auto& [bytes, rows] : run.messages) {
      part.sequence += std::exchange(part.rows, rows);
      bool has_rows = !part.producer.empty();  // Its count has passed them.
      std::string_view name;
      try {
        batcher.Parse(bytes);
        has_rows = true;
        name = ModelName(model);
        batcher.Decode();
        batcher.Add(part, apply);
      } catch (const Error& error) {
        batcher.Flush(apply);
        has_rows&& rows > 0 ? Refuse(counters, error, name, part, /*on_feed=*/true) : Reject(error);
      }
    }
  }
  batcher.Flush(apply);

  for (const FeedRun& run : own) {
    if (run.hold.publisher != nullptr) host.NoteApplied(run.hold, run.refused);
    waiting_rows_ -= run.rows;
  }
  host.StoreSoon();
  waiting_runs_ -= own.size();
}

void Feed::Drain(Host& host) {
  std::unique_ptr<Batcher> batcher = batchers_.Take();
  const auto end = Host::Steady::now() + kTurn;
  while (!is_closed_) {
    std::list<FeedRun> runs = host.Dequeue(Batcher::kRows);
    if (runs.empty()) break;

    while (!runs.empty()) Deliver(host, runs, *batcher);
    if (Host::Steady::now() < end) continue;

    host.Submit([this](Host& own) { Drain(own); });
    break;
  }
  if (batcher->largest_bytes() < service_.budget.bytes() / 128)
    batchers_.GiveBack(std::move(batcher));
}

}  // namespace efda::daemon
