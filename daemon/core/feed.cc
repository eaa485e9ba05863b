#include "daemon/core/feed.h"

#include "daemon/core/ingest.h"
#include "engine/engine.h"
#include "wire/parse.h"

namespace efda::daemon {
namespace {

// After this long the host's other jobs have their turn.
constexpr std::chrono::milliseconds kTurn(2);

// Gives the messages for one model to a batcher, and accounts for those that it cannot take.
class Delivery {
 public:
  Delivery(Host& host, const std::string& model, Batcher& batcher)
      : host_(host), counters_(host.service().counters), model_(model), batcher_(batcher) {}

  void AddEvents(std::string_view bytes, const Part& part, FeedSource& source) {
    bool has_rows = !part.producer.empty();  // Its count has passed them.
    try {
      batcher_.Parse(bytes);
      has_rows = true;
      batcher_.Decode();
    } catch (const Error& error) {
      source.health.NoteUndecodable(error);
      return Fail(error, has_rows ? part : Part());
    }
    source.health.NoteDecoded();
    batcher_.Add(part, std::bind_front(&Delivery::Apply, this));
  }

  void AddRows(const Payload& payload, FeedSource& source) {
    Chunk chunk;
    try {
      host_.ReadJson(model_, source.format.JsonOf(payload, json_), source.format.columns, chunk);
      Batcher::CheckReadable(chunk);
    } catch (const Error& error) {
      source.health.NoteUndecodable(error);
      return Fail(error, {});
    }
    source.health.NoteDecoded();
    batcher_.Add(chunk, {}, std::bind_front(&Delivery::Apply, this),
                 [this](v1::Refusal refusal, const Part& part) {
                   part.Attribute(refusal, model_);
                   counters_.Refused(std::move(refusal), /*on_feed=*/true);
                 });
  }

  void Flush() { batcher_.Flush(std::bind_front(&Delivery::Apply, this)); }

 private:
  void Apply(const Batch& batch, std::span<const Part> parts) try {
    ModelName(model_);
    Ingest(host_, model_, batch, parts);
  } catch (const Error& error) {
    for (const Part& part : parts) Refuse(counters_, error, ValidName(), part, /*on_feed=*/true);
  }

  void Fail(const Error& error, const Part& part) {
    Flush();  // So that refusals are in order.
    part.rows > 0 ? Refuse(counters_, error, ValidName(), part, /*on_feed=*/true)
                  : counters_.Unreadable(error, /*on_feed=*/true);
  }

  [[nodiscard]] std::string_view ValidName() const try {
    return ModelName(model_);
  } catch (const Error&) {
    return {};
  }

  Host& host_;
  Counters& counters_;
  const std::string& model_;
  Batcher& batcher_;
  std::string json_;
};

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

// Until it is read, a user's own message counts as one row.
void Feed::Add(const Frames& messages, FeedSource& source, std::string_view topic) {
  const std::string users_model = source.format.ModelFor(topic);
  v1::Events heading;
  FeedRun run;
  std::string producer;
  for (const std::string_view bytes : messages.bytes) {
    Payload payload;
    try {
      payload = source.format.Open(bytes);
      if (payload.form == Payload::Form::kEvents) {
        wire::ParseHeading(payload.bytes, heading);
      } else {
        heading.set_model(users_model);
        heading.set_rows(1);
        heading.clear_origin();
      }
      if (heading.has_origin()) CheckOrigin(heading.origin());
    } catch (const Error& error) {
      source.health.NoteUndecodable(error);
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
      run = {.owner = messages.owner,
             .source = &source,
             .model = std::string(model),
             .sequence = origin.sequence()};
      producer = origin.producer();
    }
    run.messages.push_back({payload, heading.rows()});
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

  Delivery delivery(host, model, batcher);
  for (FeedRun& run : own) {
    Part part{.sequence = run.sequence, .refused = &run.refused};
    if (run.hold.publisher != nullptr) part.producer = run.hold.publisher->first;
    for (const auto& [payload, rows] : run.messages) {
      part.sequence += std::exchange(part.rows, rows);
      payload.form == Payload::Form::kEvents ? delivery.AddEvents(payload.bytes, part, *run.source)
                                             : delivery.AddRows(payload, *run.source);
    }
  }
  delivery.Flush();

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
