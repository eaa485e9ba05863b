// The control commands that bring events.
#include <array>
#include <set>

#include "daemon/core/command.h"
#include "daemon/core/ingest.h"
#include "engine/inspection.h"
#include "wire/events.h"
#include "wire/models.h"

namespace efda::daemon {
namespace {

void CheckReplySize(const HostedModel* model, const Batch& batch) {
  const std::size_t known = model != nullptr ? model->view()->summary().classes() : 0;
  const std::set<std::string_view> labels(batch.labels.values.begin(), batch.labels.values.end());
  const std::size_t classes =
      std::min(known + labels.size() + batch.soft_classes.size(), limits::kClasses);
  if (batch.rows * classes <= limits::kReplyProbabilities) return;
  throw Error(Cause::kLimit, "{} rows of {} classes; a reply can have {} probabilities", batch.rows,
              classes, limits::kReplyProbabilities);
}

// On the wire this is add_posteriors(), without a copy of each id and name.
PosteriorSink AddingTo(v1::Outcome& outcome) {
  return [&outcome](const v1::Posteriors& posteriors, auto /*rows*/) {
    auto* fields = v1::Outcome::GetReflection()->MutableUnknownFields(&outcome);
    fields->AddLengthDelimited(v1::Outcome::kPosteriorsFieldNumber, posteriors.SerializeAsString());
  };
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
  CheckReplySize(host.Find(exchange.model), batch);

  Query query{wire::Decode(predict.settings())};
  if (predict.has_first_draw()) query.first_draw = predict.first_draw();

  v1::Outcome& outcome = *exchange.reply.mutable_outcome();
  for (const Refusal& refusal : Score(host, exchange.model, batch, query, AddingTo(outcome))) {
    *outcome.add_refusals() = wire::Encode(refusal);
  }
}

// For rows that have been applied already.
void RepeatPosteriors(HostedModel& hosted, const Batch& rows, Exchange& exchange) {
  v1::Outcome& outcome = *exchange.reply.mutable_outcome();
  wire::PosteriorWriter writer(
      [&](v1::Posteriors& full) { outcome.add_posteriors()->Swap(&full); });
  const Model& model = hosted.Inspect();
  const std::uint64_t first = exchange.request.learn().events().origin().sequence();
  std::set<std::uint64_t> refused;
  for (const v1::Refusal& refusal : outcome.refusals())
    refused.insert(refusal.origin().sequence() - first);

  for (std::size_t row = 0; row < rows.rows && rows.has_features(); ++row) {
    const std::optional<Event> event = model.log().Find(rows.ids[row]);
    if (!event || refused.contains(row)) continue;
    Repeat(model, *event, row,
           [&](const Scored& scored) { writer.Add(hosted.name(), rows.ids, scored); });
  }
  writer.Flush();
}

// Leaves out the rows that have been applied already, and says again which of them were refused.
void SkipRepeated(Host& host, Exchange& exchange, Batch& batch, Part& part) {
  Service& service = host.service();
  const v1::Request::Learn& learn = exchange.request.learn();
  const v1::Origin& origin = learn.events().origin();
  v1::Outcome& outcome = *exchange.reply.mutable_outcome();
  const ClientOffsets& clients = service.storage.clients();
  part.producer = origin.producer();
  part.skipped = std::min<std::uint64_t>(clients.AppliedBefore(origin), batch.rows);
  part.rows -= part.skipped;
  part.sequence = origin.sequence() + part.skipped;
  if (part.skipped == 0) return;

  service.counters.OfProducer(clients.Find(origin.producer()), /*on_feed=*/false, origin.sequence(),
                              part.sequence, *outcome.mutable_refusals());
  if (HostedModel* model = host.Find(exchange.model); model != nullptr && learn.with_posteriors()) {
    RepeatPosteriors(*model, batch.Slice(0, part.skipped), exchange);
  }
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
  if (learn.events().has_origin()) SkipRepeated(host, exchange, batch, part);
  if (part.rows > 0) {
    Ingest(host, exchange.model, batch, {&part, 1}, &outcome,
           learn.with_posteriors() ? AddingTo(outcome) : nullptr);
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

void Retract(Host& host, const std::string& model, std::span<const std::string> ids,
             v1::Reply::Done& done) {
  constexpr std::size_t kAtOnce = 4096;
  while (!ids.empty()) {
    const std::span some = ids.first(std::min(ids.size(), kAtOnce));
    ids = ids.subspan(some.size());
    const Batch batch{
        .rows = some.size(), .ids = TextColumn::Of({some.begin(), some.end()}), .retracts = true};
    const Part part{.rows = batch.rows};
    v1::Outcome outcome;
    Ingest(host, model, batch, {&part, 1}, &outcome);
    done.set_retracted(done.retracted() + outcome.retracted());
    done.set_approximate(done.approximate() || outcome.approximate());
  }
}

// A shadow may have events that its source lacks, as after a promotion.
void RetractWhere(Host& host, Exchange& exchange) {
  const v1::Request::Retract& asked = exchange.request.retract();
  std::vector<HostedModel*> models = host.ShadowsOf(exchange.model);
  models.insert(models.begin(), &host.Get(exchange.model));
  const auto has_column = [&](HostedModel* one) {
    return HasColumn(one->Inspect(), asked.column());
  };
  const Model& model = models[0]->Inspect();
  if (std::ranges::none_of(models, has_column)) throw NoColumn(model, asked.column());

  v1::Reply::Done& done = *exchange.reply.mutable_done();
  for (HostedModel* one : models) {
    Retract(host, one->name(), IdsWhere(one->Inspect(), asked.column(), asked.value()), done);
  }

  const Feature* feature = model.schema().Find(asked.column());
  done.set_others_remain(feature != nullptr && feature->categorical() &&
                         model.schema().levels(feature->column).FindSpelling(asked.value()) !=
                             kNone);
}

constexpr std::array kLearning{
    Changing<RetractWhere>(v1::Request::kRetract, Access::kWrite),
    Command{v1::Request::kLearn, Access::kWrite, /*stores=*/true, Learn},
    Command{v1::Request::kPredict, Access::kRead, /*stores=*/false, Predict},
};

}  // namespace

std::span<const Command> Learning() { return kLearning; }

}  // namespace efda::daemon
