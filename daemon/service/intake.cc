#include "daemon/service/intake.h"

#include "wire/events.h"
#include "wire/quality.h"

namespace efda::daemon {
namespace {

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

}  // namespace

Intake::Intake(State& state, Accounts& accounts, wire::PosteriorWriter::Output publish,
               OnAlarm on_alarm)
    : state_(state),
      accounts_(accounts),
      on_alarm_(std::move(on_alarm)),
      writer_([this, publish = std::move(publish)](v1::Posteriors& posteriors) {
        publish(posteriors);
        if (copy_to_ != nullptr) *copy_to_->add_posteriors() = posteriors;
      }) {}

// `refusal` has its row within the part, if it has one.
void Intake::Attribute(v1::Refusal& refusal, std::string_view model, const Part& part) {
  refusal.mutable_model()->assign(model);
  if (part.producer != nullptr) {
    part.producer->set_refused(part.producer->refused() + refusal.rows());
    refusal.mutable_origin()->set_producer(part.producer->name());
    refusal.mutable_origin()->set_sequence(part.sequence + refusal.row());
  }
  if (refusal.has_row()) refusal.set_row(refusal.row() + static_cast<std::uint32_t>(part.skipped));
}

void Intake::Refuse(const Error& error, std::string_view model, const Part& part) {
  v1::Refusal refusal = WholeRefusal(error, part.rows);
  Attribute(refusal, model, part);
  accounts_.Refused(std::move(refusal), part.on_feed);
}

Applied Intake::Take(std::string_view model, const Batch& batch, Time now) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = on_batch ? Clock::now() : Clock::time_point();
  const auto write = [&](const Scored& scored) { writer_.Add(model, batch.ids, scored); };
  Applied applied = state_.Apply(model, batch, now, std::cref(write));
  writer_.Flush();
  if (on_batch) on_batch(model, batch, applied, Clock::now() - start);

  for (const Alarm& alarm : applied.alarms) {
    on_alarm_(wire::Encode(alarm, model, state_.engine().Get(model).schema()));
  }
  return applied;
}

// A shadow may be younger than an event that is retracted.
void Intake::Shadow(const std::string& model, const Batch& batch, Time now) {
  v1::Refusal refusal;
  try {
    const Applied applied = Take(model, batch, now);
    if (applied.refusals.empty() || batch.retracts) return;
    refusal = wire::Encode(applied.refusals[0]);
    refusal.set_rows(static_cast<std::uint32_t>(applied.refusals.size()));
  } catch (const Error& error) {
    refusal = WholeRefusal(error, batch.rows);
  }
  refusal.set_model(model);
  accounts_.RefusedByShadow(std::move(refusal));
}

void Intake::Apply(std::string_view model, const Batch& batch, std::span<const Part> parts,
                   v1::Outcome* outcome, bool posteriors) {
  copy_to_ = posteriors ? outcome : nullptr;
  const Time now = Now();
  Applied applied = Take(model, batch, now);
  accounts_.Applied(applied, batch.rows);
  if (outcome != nullptr) Tell(applied, parts[0].skipped, *outcome);

  copy_to_ = nullptr;
  for (const std::string& shadow : state_.engine().ShadowsOf(model)) Shadow(shadow, batch, now);

  std::size_t first_row = 0;
  for (Refusal& refusal : applied.refusals) {
    for (; refusal.row >= first_row + parts[0].rows; parts = parts.subspan(1)) {
      first_row += parts[0].rows;
    }
    refusal.row -= first_row;

    v1::Refusal encoded = wire::Encode(refusal);
    Attribute(encoded, model, parts[0]);
    if (outcome != nullptr) *outcome->add_refusals() = encoded;
    accounts_.Refused(std::move(encoded), parts[0].on_feed);
  }
}

}  // namespace efda::daemon
