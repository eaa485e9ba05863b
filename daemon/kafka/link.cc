#include "daemon/kafka/link.h"

#include <boost/asio/post.hpp>

#include "daemon/kafka/group.h"

namespace efda::daemon {

KafkaLink::KafkaLink(boost::asio::io_context& io, const Config& config, State& state,
                     Accounts& accounts, OnAlarm on_alarm)
    : accounts_(accounts), on_alarm_(std::move(on_alarm)) {
  if (!config.kafka) return;
  const Spec& spec = config.models.at(config.kafka->model);
  state.ReserveForGroup(config.kafka->model, spec);

  Group::Hooks hooks;
  hooks.on_model = [&io, &state](Model model) {
    post(io, [&state, model = std::move(model)]() mutable { state.Mirror(std::move(model)); });
  };
  hooks.on_report = [&io, this](CommitReport report) {
    post(io, [this, report = std::move(report)]() mutable { Count(report); });
  };
  hooks.on_refusal = [&io, this](const Error& error) {
    post(io, [&io, this, error] {
      refusal_ = std::make_exception_ptr(error);
      io.stop();
    });
  };
  group_ = std::make_unique<Group>(*config.kafka, spec, std::move(hooks));
}

KafkaLink::~KafkaLink() = default;

void KafkaLink::Count(CommitReport& report) {
  accounts_.Applied(report.applied, report.rows);
  for (v1::Refusal& refusal : report.refusals) {
    if (refusal.rows() > 0) {
      accounts_.Refused(std::move(refusal), /*on_feed=*/true);
    } else {
      const Error error(static_cast<Cause>(refusal.cause()), "{}", refusal.message());
      accounts_.Unreadable(error, /*on_feed=*/true);
    }
  }
  for (const v1::Alarm& alarm : report.alarms) on_alarm_(alarm);
}

void KafkaLink::AddToStatus(v1::Status& status) const {
  if (group_) *status.mutable_kafka() = group_->Status();
}

void KafkaLink::Close() {
  group_.reset();
  if (refusal_) std::rethrow_exception(refusal_);
}

}  // namespace efda::daemon
