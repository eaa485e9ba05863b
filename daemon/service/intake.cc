#include "daemon/service/intake.h"

#include "wire/events.h"

namespace efda::daemon {

Intake::Intake(State& state, Accounts& accounts, wire::PosteriorWriter::Output publish)
    : state_(state),
      accounts_(accounts),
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

void Intake::Apply(std::string_view model, const Batch& batch, std::span<const Part> parts,
                   v1::Outcome* outcome, bool posteriors) {
  copy_to_ = posteriors ? outcome : nullptr;
  const Time now = std::chrono::steady_clock::now().time_since_epoch();
  const auto write = [&](const Scored& scored) { writer_.Add(model, batch.ids, scored); };
  Applied applied = state_.Apply(model, batch, now, std::cref(write));
  writer_.Flush();
  accounts_.Applied(applied.learned, batch.rows - applied.learned - applied.refusals.size());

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
