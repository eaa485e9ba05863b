#include "daemon/kafka/link.h"

#include "daemon/kafka/group.h"

namespace efda::daemon {

KafkaLink::KafkaLink(Loop& loop, Lanes& lanes, const Config& config, State& state,
                     Accounts& accounts, OnAlarm on_alarm)
    : accounts_(accounts), on_alarm_(std::move(on_alarm)) {
  if (!config.kafka) return;
  const Spec& spec = config.models.at(config.kafka->model);
  state.ReserveForGroup(config.kafka->model, spec);

  Group::Hooks hooks;
  hooks.on_model = [&loop, &lanes, &state, this, name = config.kafka->model](Model model) {
    loop.Post([&lanes, &state, this, name, model = std::move(model)]() mutable {
      if (std::exchange(latest_, std::make_unique<Model>(std::move(model)))) return;
      lanes.Submit("kafka",
                   {.run = [&state, this] { state.Mirror(std::move(*std::exchange(latest_, {}))); },
                    .claims = [name] { return Claims{name}; }});
    });
  };
  hooks.on_report = [&loop, this](CommitReport report) {
    loop.Post([this, report = std::move(report)]() mutable { Count(report); });
  };
  hooks.on_refusal = [&loop, this](const Error& error) {
    loop.Post([&loop, this, error] {
      refusal_ = std::make_exception_ptr(error);
      loop.Stop();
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
