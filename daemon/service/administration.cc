// The control commands that create, change and delete models.
#include <array>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "base/text.h"
#include "daemon/service/command.h"
#include "wire/model_file.h"
#include "wire/models.h"

namespace efda::daemon {
namespace {

v1::Reply::Done& DoneTo(Exchange& exchange, std::string_view action) {
  spdlog::info("{} the model {}", action, exchange.model);
  v1::Reply::Done& done = *exchange.reply.mutable_done();
  done.add_models(exchange.model);
  return done;
}

void CheckSource(std::string_view name, const Settings& settings, const Engine& engine) {
  const auto source = settings.find("shadow_of");
  if (source == settings.end() || source->second.empty()) return;
  if (!engine.ShadowsOf(name).empty()) {
    throw Error(Cause::kInvalid, "{} has shadows, and a shadow passes no events on", name);
  }
  if (engine.IsShadow(ModelName(source->second))) {
    throw Error(Cause::kInvalid, "{} is itself a shadow, and passes no events on", source->second);
  }
}

wire::ModelFile FileOf(Service& service, const Exchange& exchange) {
  wire::ModelFile file;
  service.loop.Aside(
      [&] { file = wire::DecodeModelFile(fmt::to_string(fmt::join(exchange.file, ""))); });
  return file;
}

void Create(Service& service, Exchange& exchange) {
  const Spec spec = wire::Decode(exchange.request.create().spec());
  CheckSource(exchange.model, spec.settings, service.state.engine());
  service.state.Create(exchange.model, spec);
  DoneTo(exchange, "created");
}

void Set(Service& service, Exchange& exchange) {
  const Settings changes = wire::Decode(exchange.request.set().settings());
  CheckSource(exchange.model, changes, service.state.engine());
  service.state.Set(exchange.model, changes);

  v1::Reply::Done& done = DoneTo(exchange, "changed the settings of");
  for (const std::string& unknown : service.state.engine().Get(exchange.model).UnknownClasses()) {
    done.add_unknown_classes(unknown);
  }
}

void Reset(Service& service, Exchange& exchange) {
  service.state.Reset(exchange.model);
  DoneTo(exchange, "reset");
}

void Delete(Service& service, Exchange& exchange) {
  service.state.Delete(exchange.model);
  service.on_delete(exchange.model);
  DoneTo(exchange, "deleted");
}

// A backup under its own names goes on as the same shards. Anything else is a copy.
void Import(Service& service, Exchange& exchange) {
  const v1::Request::Import& import = exchange.request.import();
  wire::ModelFile file = FileOf(service, exchange);
  Engine::Models& models = file.models;
  if (!import.model().empty()) {
    if (models.size() != 1) {
      throw Error(Cause::kInvalid, "the file has {} models, so one name will not do",
                  models.size());
    }
    auto only = models.extract(models.begin());
    file.is_backup &= only.key() == import.model();
    only.key() = import.model();
    models.insert(std::move(only));
  }

  v1::Reply::Done& done = *exchange.reply.mutable_done();
  service.loop.Aside([&] {
    for (auto& [name, model] : file.models) {
      file.is_backup ? model.Branch() : model.Fork();
      done.add_models(name);
    }
  });
  service.state.Insert(std::move(models), import.replace());
  for (const std::string& name : done.models()) service.state.ties.Tie(exchange.model, name);
  spdlog::info("models imported: {}", done.models_size());
}

void Merge(Service& service, Exchange& exchange) {
  Engine::Models models = FileOf(service, exchange).models;
  const auto other = models.size() == 1 ? models.begin() : models.find(exchange.model);
  if (other == models.end()) {
    throw Error(Cause::kNotFound, "the file has {} models, and none is named {}", models.size(),
                Quoted(exchange.model));
  }
  const Merged merged = service.state.Merge(exchange.model, std::move(other->second));

  v1::Reply::Done& done = DoneTo(exchange, "merged a file into");
  done.set_added_shards(static_cast<std::uint32_t>(merged.added));
  done.set_replaced_shards(static_cast<std::uint32_t>(merged.replaced));
  done.set_skipped_shards(static_cast<std::uint32_t>(merged.skipped));
  done.set_approximate(!merged.exact);
}

void AddFeatures(Service& service, Exchange& exchange) {
  service.state.AddFeatures(exchange.model,
                            wire::Decode(exchange.request.add_features().features()));
  DoneTo(exchange, "added features to");
}

// A shadow may be too young to have all of the classes.
void Follow(const std::string& shadow, ClassChanges changes, State& state) {
  const Vocabulary& classes = state.engine().Get(shadow).schema().classes();
  std::erase_if(changes.names,
                [&](const auto& entry) { return classes.Find(entry.first) == kNone; });
  changes.joins = true;
  try {
    state.ChangeClasses(shadow, changes);
  } catch (const Error& error) {
    spdlog::warn("the shadow {} keeps its classes: {}", shadow, error.what());
  }
}

void ChangeClasses(Service& service, Exchange& exchange) {
  const v1::Request::ChangeClasses& change = exchange.request.change_classes();
  const ClassChanges changes{wire::Decode(change.names()), change.join()};
  const Claims models = service.state.ClaimsOf(exchange.model);
  const bool is_exact = service.state.ChangeClasses(exchange.model, changes);
  for (const std::string& shadow : std::span(models).subspan(1)) {
    Follow(shadow, changes, service.state);
  }
  DoneTo(exchange, "changed the classes of").set_approximate(!is_exact);
}

// Runs a command, unless its origin shows that it has been run before.
template <auto run>
void Once(Service& service, Exchange& exchange) {
  exchange.reply.mutable_done();
  if (!exchange.request.has_origin()) return run(service, exchange);

  const v1::Origin& origin = exchange.request.origin();
  if (service.state.clients.AppliedBefore(origin) > 0) return;
  run(service, exchange);
  service.state.clients.Update(origin.producer(), exchange.model)
      .set_sequence(origin.sequence() + 1);
}

template <auto run>
constexpr Command Changing(v1::Request::CommandCase request) {
  return {request, Access::kAdmin, /*stores=*/true, Once<run>};
}

constexpr std::array kCommands{
    Changing<Create>(v1::Request::kCreate),
    Changing<Set>(v1::Request::kSet),
    Changing<Reset>(v1::Request::kReset),
    Changing<Delete>(v1::Request::kDelete),
    Changing<Import>(v1::Request::kImport),
    Changing<Merge>(v1::Request::kMerge),
    Changing<AddFeatures>(v1::Request::kAddFeatures),
    Changing<ChangeClasses>(v1::Request::kChangeClasses),
};

}  // namespace

std::span<const Command> Administration() { return kCommands; }

}  // namespace efda::daemon
