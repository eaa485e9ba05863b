#include "daemon/core/ingest.h"

#include "daemon/core/scratch_pool.h"
#include "wire/events.h"
#include "wire/quality.h"

namespace efda::daemon {
namespace {

// A writer with its buffers, and where its messages go this time.
struct Outlet {
  using Output = std::function<void(v1::Posteriors&, const wire::PosteriorWriter&)>;

  Output output;
  wire::PosteriorWriter writer{[this](v1::Posteriors& posteriors) { output(posteriors, writer); }};
};

void Tell(const Applied& applied, std::size_t first_row, v1::Outcome& outcome) {
  outcome.set_learned(static_cast<std::uint32_t>(applied.learned));
  outcome.set_corrected(static_cast<std::uint32_t>(applied.corrected));
  outcome.set_retracted(static_cast<std::uint32_t>(applied.retracted));
  outcome.set_repeated_events(static_cast<std::uint32_t>(applied.duplicates));
  for (const std::size_t row : applied.waiting) {
    outcome.add_waiting(static_cast<std::uint32_t>(first_row + row));
  }
  outcome.set_approximate(!applied.exact);
}

Applied Write(std::string_view model, const Batch& batch, const Outlet::Output& output,
              absl::FunctionRef<Applied(const Sink&)> score) {
  static ScratchPool<Outlet> outlets;
  std::unique_ptr<Outlet> outlet = outlets.Take();
  outlet->output = std::cref(output);
  Applied applied = WritePosteriors(model, batch, outlet->writer, score);
  outlets.GiveBack(std::move(outlet));
  return applied;
}

Applied Apply(const Listeners& listeners, HostedModel& model, const Batch& batch, Time now,
              const PosteriorSink& copy_to) {
  const auto output = [&](v1::Posteriors& posteriors, const wire::PosteriorWriter& writer) {
    if (!writer.holds_repeats()) listeners.on_posteriors(posteriors);
    if (copy_to) copy_to(posteriors, writer.rows());
  };

  const auto start = Host::Steady::now();
  Applied applied = Write(model.name(), batch, output, [&](const Sink& sink) {
    return model.Apply(batch, now, sink, /*repeats=*/copy_to != nullptr);
  });
  if (listeners.on_batch) listeners.on_batch(Host::Steady::now() - start);

  for (const Alarm& alarm : applied.alarms) {
    listeners.on_alarm(wire::Encode(alarm, model.name(), model.Read().schema()));
  }
  return applied;
}

// A shadow may be younger than an event that is retracted.
void ApplyToShadow(Service& service, HostedModel& shadow, const Batch& batch, Time now) {
  v1::Refusal refusal;
  try {
    const Applied applied = Apply(service.listeners, shadow, batch, now, nullptr);
    if (applied.refusals.empty() || batch.retracts) return;
    refusal = wire::Encode(applied.refusals[0]);
    refusal.set_rows(static_cast<std::uint32_t>(applied.refusals.size()));
  } catch (const Error& error) {
    refusal = WholeRefusal(error, batch.rows);
  }
  refusal.set_model(shadow.name());
  service.counters.RefusedByShadow(std::move(refusal));
}

// A model that is unused refuses every retraction, and so stays unused.
Applied ApplyToSource(Host& host, const std::string& name, const Batch& batch, Time now,
                      const PosteriorSink& copy_to) {
  HostedModel* model = host.Find(name);
  if (model == nullptr) {
    Model unused = host.Unused(name);
    if (batch.retracts) return unused.Apply(batch, now, nullptr);
    unused.CheckColumns(batch);
    model = &host.Add(name, std::move(unused));
  }
  return Apply(host.service().listeners, *model, batch, now, copy_to);
}

}  // namespace

void Refuse(Counters& counters, const Error& error, std::string_view model, const Part& part,
            bool on_feed) {
  v1::Refusal refusal = WholeRefusal(error, part.rows);
  part.Attribute(refusal, model);
  counters.Refused(std::move(refusal), on_feed);
}

std::vector<Refusal> Score(Host& host, const std::string& model, const Batch& batch,
                           const Query& query, const PosteriorSink& sink) {
  const auto output = [&](v1::Posteriors& posteriors, const wire::PosteriorWriter& writer) {
    sink(posteriors, writer.rows());
  };
  HostedModel* hosted = host.Find(model);
  return Write(model, batch, output,
               [&](const Sink& each) {
                 return hosted != nullptr ? hosted->Predict(batch, each, query)
                                          : host.Unused(model).Predict(batch, each, query);
               })
      .refusals;
}

void Ingest(Host& host, const std::string& model, const Batch& batch, std::span<const Part> parts,
            v1::Outcome* outcome, const PosteriorSink& sink) {
  Service& service = host.service();
  const Time now = service.clock.Now();
  const Applied applied = ApplyToSource(host, model, batch, now, sink);
  for (HostedModel* shadow : host.ShadowsOf(model)) ApplyToShadow(service, *shadow, batch, now);

  if (outcome != nullptr) Tell(applied, parts[0].skipped, *outcome);
  ForEachRefusal(applied, parts, [&](v1::Refusal refusal, const Part& part) {
    part.Attribute(refusal, model);
    if (outcome != nullptr) *outcome->add_refusals() = refusal;
    service.counters.Refused(std::move(refusal), /*on_feed=*/outcome == nullptr);
  });
  service.counters.Applied(applied, batch.rows);
}

}  // namespace efda::daemon
