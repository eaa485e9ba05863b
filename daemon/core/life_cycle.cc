// The control commands that take a model back, or put another in its place.
#include <spdlog/spdlog.h>

#include "base/text.h"
#include "daemon/core/command.h"

namespace efda::daemon {
namespace {

// A model that is made on first use has none yet.
void ListSnapshots(Host& host, Exchange& exchange) {
  v1::Reply::Snapshots& listed = *exchange.reply.mutable_snapshots();
  const HostedModel* model = host.Find(exchange.model);
  if (model == nullptr) return void(host.Unused(exchange.model));
  for (v1::Snapshot& one : model->Snapshots()) *listed.add_snapshots() = std::move(one);
}

void TakeSnapshot(Host& host, Exchange& exchange) {
  const v1::Request::TakeSnapshot& asked = exchange.request.snapshot();
  if (asked.remove()) return host.Get(exchange.model).RemoveSnapshot(asked.name());

  HostedModel* model = host.Find(exchange.model);
  if (model == nullptr) model = &host.Add(exchange.model, host.Unused(exchange.model));
  model->TakeSnapshot(asked.name());
}

void Rollback(Host& host, Exchange& exchange) {
  v1::Reply::Undone undone = host.Get(exchange.model).RollBack(exchange.request.rollback().to());
  spdlog::info("rolled the model {} back to the snapshot {}", exchange.model,
               Quoted(undone.snapshot().name()));
  *exchange.reply.mutable_done()->mutable_undone() = std::move(undone);
}

void Promote(Host& host, Exchange& exchange) {
  HostedModel& shadow = host.Get(exchange.model);
  if (shadow.source() == shadow.name()) {
    throw Error(Cause::kInvalid, "{} is no shadow; efda set shadow_of=MODEL makes it one",
                shadow.name());
  }

  HostedModel& source = host.Get(shadow.source());
  v1::Reply::Done& done = *exchange.reply.mutable_done();
  done.set_more(!shadow.TakePending(source));
  if (done.more()) return;

  done.add_models(source.name());
  spdlog::info("promoted the shadow {} to {}", shadow.name(), source.name());
  shadow.ChangePlaces(source);
}

constexpr std::array kLifeCycle{
    Command{.request = v1::Request::kSnapshots, .access = Access::kRead, .on_host = ListSnapshots},
    Changing<TakeSnapshot>(v1::Request::kSnapshot),
    Changing<Rollback>(v1::Request::kRollback),
    Changing<Promote>(v1::Request::kPromote),
};

}  // namespace

std::span<const Command> LifeCycle() { return kLifeCycle; }

}  // namespace efda::daemon
