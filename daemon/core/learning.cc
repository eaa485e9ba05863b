// The control commands that bring events.
#include <array>
#include <set>

#include "daemon/core/command.h"
#include "daemon/core/ingest.h"
#include "wire/events.h"
#include "wire/models.h"

namespace efda::daemon {
namespace {

void CheckReplySize(const HostedModel* model, const Batch& batch) {
  const std::size_t known = model != nullptr ? model->snapshot()->summary().classes() : 0;
  const std::set<std::string_view> labels(batch.labels.values.begin(), batch.labels.values.end());
  const std::size_t classes =
      std::min(known + labels.size() + batch.soft_classes.size(), limits::kClasses);
  if (batch.rows * classes <= limits::kReplyProbabilities) return;
  throw Error(Cause::kLimit, "{} rows of {} classes; a reply can have {} probabilities", batch.rows,
              classes, limits::kReplyProbabilities);
}

void Predict(Host& host, Exchange& exchange) {
  v1::Request::Predict& predict = *exchange.request.mutable_predict();
  v1::Events& events = *predict.mutable_events();
  events.clear_labels();
  events.clear_weights();
  events.clear_times();
  events.clear_soft_classes();
  events.clear_soft_labels();
  Batch batch;
  wire::Decode(events, batch);
  HostedModel* model = host.Find(exchange.model);
  CheckReplySize(model, batch);

  Query query{wire::Decode(predict.settings())};
  if (predict.has_first_draw()) query.first_draw = predict.first_draw();

  v1::Outcome& outcome = *exchange.reply.mutable_outcome();
  wire::PosteriorWriter writer(
      [&](v1::Posteriors& full) { outcome.add_posteriors()->Swap(&full); });
  const Applied applied = WritePosteriors(exchange.model, batch, writer, [&](const Sink& sink) {
    return model != nullptr ? model->Predict(batch, sink, query)
                            : host.Unused(exchange.model).Predict(batch, sink, query);
  });
  for (const Refusal& refusal : applied.refusals) *outcome.add_refusals() = wire::Encode(refusal);
}

// Leaves out the rows that have been applied already, and says again which of them were refused.
void SkipRepeated(Service& service, const v1::Origin& origin, Batch& batch, Part& part,
                  v1::Outcome& outcome) {
  const ClientOffsets& clients = service.storage.clients();
  part.producer = origin.producer();
  part.skipped = std::min<std::uint64_t>(clients.AppliedBefore(origin), batch.rows);
  part.rows -= part.skipped;
  part.sequence = origin.sequence() + part.skipped;
  if (part.skipped == 0) return;

  service.counters.OfProducer(clients.Find(origin.producer()), /*on_feed=*/false, origin.sequence(),
                              part.sequence, *outcome.mutable_refusals());
  batch = batch.Slice(part.skipped, part.rows);
}

void Learn(Host& host, Exchange& exchange) {
  Service& service = host.service();
  if (exchange.request.has_origin()) {
    throw Error(Cause::kMalformed, "learn takes its origin in its events");
  }
  v1::Request::Learn& learn = *exchange.request.mutable_learn();
  const v1::Origin& origin = learn.mutable_events()->origin();
  Batch batch;
  wire::Decode(*learn.mutable_events(), batch);
  if (learn.with_posteriors()) CheckReplySize(host.Find(exchange.model), batch);

  std::size_t refused = 0;
  Part part{.rows = batch.rows, .refused = &refused};
  v1::Outcome& outcome = *exchange.reply.mutable_outcome();
  if (learn.events().has_origin()) SkipRepeated(service, origin, batch, part, outcome);
  if (part.rows > 0) {
    Ingest(host, exchange.model, batch, {&part, 1}, &outcome, learn.with_posteriors());
  }
  service.counters.Duplicates(part.skipped);
  outcome.set_duplicates(static_cast<std::uint32_t>(part.skipped));
  outcome.set_credit_bytes(CreditBytes(service));
  if (part.producer.empty()) return;

  if (part.rows > 0) {
    service.storage.clients().Update(origin.producer(), [&](v1::Producer& producer) {
      producer.set_sequence(part.sequence + part.rows);
      producer.set_refused(producer.refused() + refused);
      producer.set_mark(learn.mark());
      producer.set_model(exchange.model);
    });
  }
  *outcome.mutable_producer() = service.storage.clients().Find(origin.producer());
}

constexpr std::array kCommands{
    Command{v1::Request::kLearn, Access::kWrite, /*stores=*/true, Learn},
    Command{v1::Request::kPredict, Access::kRead, /*stores=*/false, Predict},
};

}  // namespace

std::span<const Command> Learning() { return kCommands; }

}  // namespace efda::daemon
