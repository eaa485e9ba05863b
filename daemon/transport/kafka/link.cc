#include "daemon/transport/kafka/link.h"

#include "daemon/core/host.h"

namespace efda::daemon {

KafkaLink::KafkaLink(Service& service, const GroupConfig& config, const Spec& spec,
                     std::function<void()> on_refusal)
    : service_(service) {
  if (service.registry.Find(config.model)) {
    throw Error(Cause::kAlreadyExists,
                "the state directory has a model {} of its own; give the Kafka group's another "
                "name, or delete that one first",
                config.model);
  }
  std::vector<std::unique_ptr<HostedModel>> models;
  models.push_back(HostedModel::OfGroup(service, config.model, spec));
  service.registry.Insert(models, /*replaces=*/false, [](const auto&) {});

  Group::Hooks hooks;
  hooks.now = [&service] { return service.clock.Now(); };
  hooks.on_model = [this, name = config.model](Model model) { Mirror(name, std::move(model)); };
  hooks.on_report = [this](CommitReport report) { Count(std::move(report)); };
  hooks.on_refusal = [this, on_refusal = std::move(on_refusal)](const Error& error) {
    const std::scoped_lock lock(mutex_);
    refusal_ = std::make_exception_ptr(error);
    on_refusal();
  };
  group_ = std::make_unique<Group>(config, spec, std::move(hooks));
}

void KafkaLink::Mirror(const std::string& name, Model model) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(latest_, std::make_unique<Model>(std::move(model)))) return;

  service_.registry.HostOf(name)->Post([this, name](Host& host) {
    std::unique_lock own(mutex_);
    const std::unique_ptr<Model> merged = std::move(latest_);
    own.unlock();
    host.Get(name).Mirror(std::move(*merged));
  });
}

void KafkaLink::Count(CommitReport report) {
  service_.counters.Applied(report.applied, report.rows);
  for (v1::Refusal& refusal : report.refusals) {
    if (refusal.rows() > 0) {
      service_.counters.Refused(std::move(refusal), /*on_feed=*/true);
    } else {
      const Error error(static_cast<Cause>(refusal.cause()), "{}", refusal.message());
      service_.counters.Unreadable(error, /*on_feed=*/true);
    }
  }
  for (const v1::Alarm& alarm : report.alarms) service_.listeners.on_alarm(alarm);
}

void KafkaLink::Close() {
  group_.reset();
  if (refusal_) std::rethrow_exception(refusal_);
}

}  // namespace efda::daemon
