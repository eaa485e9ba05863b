// The control commands that only ask.
#include "daemon/core/command.h"
#include "wire/inspection.h"
#include "wire/models.h"
#include "wire/quality.h"

namespace efda::daemon {
namespace {

constexpr std::size_t kGapsInStatus = 100;

void Status(Service& service, Exchange& exchange) {
  v1::Status& status = *exchange.reply.mutable_status() = service.Status();
  for (v1::Producer& publisher : service.storage.publishers().WithGaps(kGapsInStatus)) {
    *status.add_gaps() = std::move(publisher);
  }

  const v1::Request::Status& asked = exchange.request.status();
  const std::size_t most =
      asked.has_limit() ? std::min<std::size_t>(asked.limit(), Registry::kPage) : Registry::kPage;
  std::vector<SharedView> models = service.registry.List(asked.prefix(), asked.after(), most + 1);
  status.set_more_models(models.size() > most);
  models.resize(std::min(models.size(), most));
  for (const SharedView& model : models) *status.add_models() = model->summary();
}

void Show(Host& host, Exchange& exchange) {
  v1::ModelReport& report = *exchange.reply.mutable_report();
  host.Read(exchange.model, [&](const Model& model) {
    if (exchange.request.show().summary_only()) {
      *report.mutable_summary() = wire::Summarise(exchange.model, model, /*with_features=*/true);
    } else {
      report = wire::Report(exchange.model, model);
    }
  });
}

void Quality(Host& host, Exchange& exchange) {
  v1::Reply::Qualities& qualities = *exchange.reply.mutable_qualities();
  const std::string& column = exchange.request.quality().by();
  const auto add = [&](const std::string& name, const Model& model) {
    v1::Quality& quality = *qualities.add_models() = wire::QualityOf(name, model);
    if (!column.empty() && name == exchange.model) wire::AddLevels(model, column, quality);
  };
  if (!column.empty()) host.Get(exchange.model).Inspect();
  host.Read(exchange.model, std::bind_front(add, exchange.model));
  for (HostedModel* shadow : host.ShadowsOf(exchange.model)) add(shadow->name(), shadow->Read());
}

// A model that is made on first use has no events yet.
void Inspect(Host& host, const std::string& name, const std::function<void(Model&)>& ask) {
  if (HostedModel* model = host.Find(name)) return ask(model->Inspect());
  Model unused = host.Unused(name);
  ask(unused);
}

void Event(Host& host, Exchange& exchange) {
  Inspect(host, exchange.model, [&](Model& model) {
    *exchange.reply.mutable_event() =
        wire::EventOf(exchange.model, model, exchange.request.event().id());
  });
}

void Pending(Host& host, Exchange& exchange) {
  const v1::Request::Pending& asked = exchange.request.pending();
  Inspect(host, exchange.model, [&](Model& model) {
    *exchange.reply.mutable_pending() = wire::PendingOf(model, asked.count(), asked.of_class());
  });
}

void Progress(Service& service, Exchange& exchange) {
  const v1::Request::Progress& progress = exchange.request.progress();
  v1::Outcome& outcome = *exchange.reply.mutable_outcome();
  *outcome.mutable_producer() = progress.on_feed()
                                    ? service.storage.publishers().Find(progress.producer())
                                    : service.storage.clients().Find(progress.producer());
  outcome.set_credit_bytes(CreditBytes(service));
  service.counters.OfProducer(outcome.producer(), progress.on_feed(), progress.refusals_from(),
                              outcome.producer().sequence(), *outcome.mutable_refusals());
}

void Refusals(Service& service, Exchange& exchange) {
  service.counters.Latest(exchange.request.refusals().count(),
                          *exchange.reply.mutable_outcome()->mutable_refusals());
}

constexpr std::array kQueries{
    Command{.request = v1::Request::kStatus, .access = Access::kRead, .on_views = Status},
    Command{.request = v1::Request::kProgress, .access = Access::kRead, .on_views = Progress},
    Command{.request = v1::Request::kRefusals, .access = Access::kRead, .on_views = Refusals},
    Command{.request = v1::Request::kShow, .access = Access::kRead, .on_host = Show},
    Command{.request = v1::Request::kQuality, .access = Access::kRead, .on_host = Quality},
    Command{.request = v1::Request::kEvent, .access = Access::kWrite, .on_host = Event},
    Command{.request = v1::Request::kPending, .access = Access::kWrite, .on_host = Pending},
    Command{.request = v1::Request::kExport, .access = Access::kAdmin},  // Transfers answers it.
};

}  // namespace

std::span<const Command> Queries() { return kQueries; }

}  // namespace efda::daemon
