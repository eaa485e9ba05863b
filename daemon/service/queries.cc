// The control commands that only ask.
#include <array>

#include "daemon/service/command.h"
#include "wire/model_file.h"
#include "wire/models.h"
#include "wire/quality.h"

namespace efda::daemon {
namespace {

constexpr int kGapsInStatus = 100;

void Status(Service& service, Exchange& exchange) {
  v1::Status& status = *exchange.reply.mutable_status();
  for (const auto& [name, summary] : service.state.summaries()) *status.add_models() = summary;
  for (const v1::Producer& publisher : service.state.publishers.producers()) {
    if (publisher.missed() > 0 && status.gaps_size() < kGapsInStatus) {
      *status.add_gaps() = publisher;
    }
  }
  service.add_to_status(status);
}

void Show(Service& service, Exchange& exchange) {
  const Model& model = service.state.engine().Get(exchange.model);
  v1::ModelReport& report = *exchange.reply.mutable_report();
  if (exchange.request.show().summary_only()) {
    *report.mutable_summary() = wire::Summarise(exchange.model, model, /*with_features=*/true);
  } else {
    service.loop.Aside([&] { report = wire::Report(exchange.model, model); });
  }
}

void Quality(Service& service, Exchange& exchange) {
  for (const std::string& name : service.state.ClaimsOf(exchange.model)) {
    *exchange.reply.mutable_qualities()->add_models() =
        wire::QualityOf(name, service.state.engine().Get(name));
  }
}

void Progress(Service& service, Exchange& exchange) {
  const v1::Request::Progress& progress = exchange.request.progress();
  const Ledger& ledger = progress.on_feed() ? service.state.publishers : service.state.clients;

  v1::Outcome& outcome = *exchange.reply.mutable_outcome();
  *outcome.mutable_producer() = ledger.Find(progress.producer());
  outcome.set_credit_bytes(kCreditBytes);
  service.accounts.OfProducer(outcome.producer(), progress.on_feed(), progress.refusals_from(),
                              outcome.producer().sequence(), *outcome.mutable_refusals());
}

void Refusals(Service& service, Exchange& exchange) {
  service.accounts.Latest(exchange.request.refusals().count(),
                          *exchange.reply.mutable_outcome()->mutable_refusals());
}

void Export(Service& service, Exchange& exchange) {
  const Engine& engine = service.state.engine();
  const bool is_backup = exchange.request.export_().all_models();
  wire::ExportedModels models;
  if (is_backup) {
    for (const auto& [name, model] : engine.models()) models[name] = &model;
  } else {
    models[exchange.model] = &engine.Get(exchange.model);
  }

  const auto extent = is_backup ? Model::Extent::kWithMemory : Model::Extent::kWithoutMemory;
  service.loop.Aside([&] { exchange.attachments = wire::EncodeModelFile(models, extent); });

  v1::Reply::Done& done = *exchange.reply.mutable_done();
  for (const auto& [name, model] : models) {
    done.add_models(name);
    if (model->traits().holds_rows || (is_backup && model->memory().size() > 0)) {
      done.add_holding_rows(name);
    }
  }
}

constexpr Command Asking(v1::Request::CommandCase request, void (*run)(Service&, Exchange&),
                         Access access = Access::kRead) {
  return {request, access, /*stores=*/false, run};
}

constexpr std::array kCommands{
    Asking(v1::Request::kStatus, Status),     Asking(v1::Request::kShow, Show),
    Asking(v1::Request::kQuality, Quality),   Asking(v1::Request::kProgress, Progress),
    Asking(v1::Request::kRefusals, Refusals), Asking(v1::Request::kExport, Export, Access::kAdmin),
};

}  // namespace

std::span<const Command> Queries() { return kCommands; }

}  // namespace efda::daemon
