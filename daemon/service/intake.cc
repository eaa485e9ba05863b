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

// On the wire this is add_posteriors(), without a copy of each id and name.
void AddEncoded(const v1::Posteriors& posteriors, v1::Outcome& outcome) {
  auto* fields = v1::Outcome::GetReflection()->MutableUnknownFields(&outcome);
  posteriors.SerializeToString(fields->AddLengthDelimited(v1::Outcome::kPosteriorsFieldNumber));
}

}  // namespace

Intake::Outlet::Outlet(Loop& loop, const Publish& publish)
    : writer([this, &loop, &publish](v1::Posteriors& posteriors) {
        loop.Inside([&] { publish(posteriors); });
        if (copy_to != nullptr) AddEncoded(posteriors, *copy_to);
      }) {}

Intake::Intake(Loop& loop, State& state, Accounts& accounts, Publish publish, OnAlarm on_alarm)
    : loop_(loop),
      state_(state),
      accounts_(accounts),
      publish_(std::move(publish)),
      on_alarm_(std::move(on_alarm)) {}

// `refusal` has its row within the part, if it has one.
void Intake::Attribute(v1::Refusal& refusal, std::string_view model, Part& part) {
  refusal.mutable_model()->assign(model);
  part.refused += refusal.rows();
  if (!part.producer.empty()) {
    refusal.mutable_origin()->mutable_producer()->assign(part.producer);
    refusal.mutable_origin()->set_sequence(part.sequence + refusal.row());
  }
  if (refusal.has_row()) refusal.set_row(refusal.row() + static_cast<std::uint32_t>(part.skipped));
}

void Intake::Refuse(const Error& error, std::string_view model, Part& part) {
  v1::Refusal refusal = WholeRefusal(error, part.rows);
  Attribute(refusal, model, part);
  accounts_.Refused(std::move(refusal), part.on_feed);
}

Applied Intake::Take(const std::string& model, const Batch& batch, Time now, v1::Outcome* copy_to) {
  if (idle_outlets_.empty()) idle_outlets_.push_back(std::make_unique<Outlet>(loop_, publish_));
  std::unique_ptr<Outlet> outlet = std::move(idle_outlets_.back());
  idle_outlets_.pop_back();
  outlet->copy_to = copy_to;

  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = on_batch ? Clock::now() : Clock::time_point();

  // The last posterior need not wait until its row is learned.
  const auto write = [&](const Scored& scored) {
    outlet->writer.Add(model, batch.ids, scored);
    if (scored.rows.back() + 1 == batch.rows) outlet->writer.Flush();
  };
  Applied applied = state_.Apply(model, batch, now, std::cref(write));
  outlet->writer.Flush();
  idle_outlets_.push_back(std::move(outlet));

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
    const Applied applied = Take(model, batch, now, nullptr);
    if (applied.refusals.empty() || batch.retracts) return;
    refusal = wire::Encode(applied.refusals[0]);
    refusal.set_rows(static_cast<std::uint32_t>(applied.refusals.size()));
  } catch (const Error& error) {
    refusal = WholeRefusal(error, batch.rows);
  }
  refusal.set_model(model);
  accounts_.RefusedByShadow(std::move(refusal));
}

void Intake::Apply(const std::string& model, const Batch& batch, std::span<Part> parts,
                   v1::Outcome* outcome, bool posteriors) {
  const Claims models = state_.ClaimsOf(model);  // A shadow that comes meanwhile is not claimed.
  const Time now = Now();
  Applied applied = Take(model, batch, now, posteriors ? outcome : nullptr);
  accounts_.Applied(applied, batch.rows);
  if (outcome != nullptr) Tell(applied, parts[0].skipped, *outcome);

  for (const std::string& shadow : std::span(models).subspan(1)) Shadow(shadow, batch, now);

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
