// The control commands that create, change and delete models.
#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "base/text.h"
#include "daemon/core/transfers.h"
#include "engine/engine.h"
#include "wire/models.h"

namespace efda::daemon {
namespace {

v1::Reply::Done& DoneTo(Exchange& exchange, std::string_view action) {
  spdlog::info("{} the model {}", action, exchange.model);
  v1::Reply::Done& done = *exchange.reply.mutable_done();
  done.add_models(exchange.model);
  return done;
}

void CheckSource(Service& service, const std::string& name, const Settings& settings) {
  const auto given = settings.find("shadow_of");
  if (given == settings.end() || given->second.empty()) return;

  const std::string source(ModelName(given->second));
  if (!service.registry.ShadowsOf(name).empty()) {
    throw Error(Cause::kInvalid, "{} has shadows, and a shadow passes no events on", name);
  }
  const SharedView found = service.registry.Find(source);
  if (!found && service.TemplateOf(source) == nullptr) throw service.registry.NotFound(source);
  if (found && !found->shadow_of().empty()) {
    throw Error(Cause::kInvalid, "{} is itself a shadow, and passes no events on", source);
  }
  if (source == name) throw Error(Cause::kInvalid, "a model cannot be its own shadow");
}

// A model that is made on first use then exists.
void Change(Host& host, const std::string& name, const std::function<void(Model&)>& change) {
  if (HostedModel* model = host.Find(name)) return model->Change(change);

  Model unused = host.Unused(name);
  change(unused);
  host.Add(name, std::move(unused));
}

constexpr std::array kDeadlineKeys{"default_label", "label_deadline"};

// A shadow gets its source's default labels too, unless it is given a deadline of its own.
void InheritDeadline(Service& service, Settings& settings) {
  const auto given = settings.find("shadow_of");
  if (given == settings.end() || given->second.empty()) return;

  const SharedView source = service.registry.Find(given->second);
  if (!source) return;
  for (const char* key : kDeadlineKeys) {
    const auto& theirs = source->summary().spec().settings();
    if (theirs.contains(key)) settings.emplace(key, theirs.at(key));
  }
}

void PassDeadlineOn(const Settings& source, HostedModel& shadow) try {
  Settings changes;
  for (const char* key : kDeadlineKeys) changes[key] = source.contains(key) ? source.at(key) : "";
  shadow.Change([&](Model& model) { model.Set(changes); });
} catch (const Error& error) {
  spdlog::warn("the shadow {} keeps its deadline: {}", shadow.name(), error.what());
}

void Create(Host& host, Exchange& exchange) {
  Spec spec = wire::Decode(exchange.request.create().spec());
  CheckSource(host.service(), exchange.model, spec.settings);
  InheritDeadline(host.service(), spec.settings);
  host.Add(exchange.model, Model(spec));
  DoneTo(exchange, "created");
}

void Set(Host& host, Exchange& exchange) {
  Settings changes = wire::Decode(exchange.request.set().settings());
  CheckSource(host.service(), exchange.model, changes);
  InheritDeadline(host.service(), changes);
  Change(host, exchange.model, [&](Model& model) { model.Set(changes); });
  if (std::ranges::any_of(kDeadlineKeys, [&](const char* key) { return changes.contains(key); })) {
    for (HostedModel* shadow : host.ShadowsOf(exchange.model)) {
      PassDeadlineOn(host.Get(exchange.model).Read().spec().settings, *shadow);
    }
  }

  v1::Reply::Done& done = DoneTo(exchange, "changed the settings of");
  for (const std::string& unknown : host.Get(exchange.model).Read().UnknownClasses()) {
    done.add_unknown_classes(unknown);
  }
}

void Reset(Host& host, Exchange& exchange) {
  host.Reset(exchange.model);
  DoneTo(exchange, "reset");
}

void Delete(Host& host, Exchange& exchange) {
  host.Delete(exchange.model);
  DoneTo(exchange, "deleted");
}

// The models are stored already. One commit names them all, and has the producer's count.
void Import(Host& host, Exchange& exchange) {
  const v1::Request& request = exchange.request;
  Storage& storage = host.service().storage;
  std::vector<StoredModel>& staged = exchange.upload->staged;
  if (staged.size() != exchange.upload->names.size()) {
    throw Error(Cause::kNotFound, "the transfer has ended");
  }
  if (!request.import().model().empty() && staged.size() != 1) {
    throw Error(Cause::kInvalid, "the file has {} models, so one name will not do", staged.size());
  }

  WriteBatch batch;
  std::set<std::string> names;
  std::vector<std::unique_ptr<HostedModel>> models;
  for (StoredModel& model : std::exchange(staged, {})) {
    model.store.Name(*names.insert(model.view.summary().name()).first, batch);
    models.push_back(std::make_unique<HostedModel>(host.service(), std::move(model)));
  }
  const absl::Cleanup erase_if_refused = [&] {
    WriteBatch erasure;
    for (const auto& model : models) model->Erase(erasure);
    storage.committer().Submit(std::move(erasure));
  };

  host.Flush();
  host.service().registry.Insert(models, request.import().replace(), [&](const auto& replaced) {
    for (const std::uint64_t id : replaced) {
      batch.changes.push_back({.key = ModelStore::PrefixOf(id), .clears = true, .is_prefix = true});
    }
    storage.committer().Submit(std::move(batch), [&](WriteBatch& last) {
      storage.clients().Detach(names, last);
      if (!request.has_origin()) return;
      CountCommand(storage, request.origin());
      storage.clients().Unpin(request.origin().producer(), last);
    });
  });

  exchange.reply.mutable_done()->mutable_models()->Add(names.begin(), names.end());
  spdlog::info("models imported: {}", names.size());
}

// A model that does not exist is created with the other's specification.
void Merge(Host& host, Exchange& exchange) {
  const std::set<std::string>& names = exchange.upload->names;
  std::optional<Model> other = std::exchange(exchange.upload->merged, {});
  if (!other || (names.size() > 1 && !names.contains(exchange.model))) {
    throw Error(Cause::kNotFound, "the file has {} models, and none is named {}", names.size(),
                Quoted(exchange.model));
  }

  Merged merged;
  if (HostedModel* hosted = host.Find(exchange.model)) {
    hosted->Change([&](Model& model) { merged = model.Merge(std::move(*other)); });
  } else {
    Spec spec = other->spec();
    spec.settings.erase("shadow_of");
    Model model(spec);
    merged = model.Merge(std::move(*other));
    host.Add(exchange.model, std::move(model));
  }

  v1::Reply::Done& done = DoneTo(exchange, "merged a file into");
  done.set_added_shards(static_cast<std::uint32_t>(merged.added));
  done.set_replaced_shards(static_cast<std::uint32_t>(merged.replaced));
  done.set_skipped_shards(static_cast<std::uint32_t>(merged.skipped));
  done.set_approximate(!merged.exact);
}

void AddFeatures(Host& host, Exchange& exchange) {
  const auto features = wire::Decode(exchange.request.add_features().features());
  Change(host, exchange.model, [&](Model& model) { model.AddFeatures(features); });
  DoneTo(exchange, "added features to");
}

// A shadow may be too young to have all of the classes.
void Follow(HostedModel& shadow, ClassChanges changes) try {
  const Vocabulary& classes = shadow.Read().schema().classes();
  std::erase_if(changes.names,
                [&](const auto& entry) { return classes.Find(entry.first) == kNone; });
  changes.joins = true;
  shadow.ChangeClasses(changes);
} catch (const Error& error) {
  spdlog::warn("the shadow {} keeps its classes: {}", shadow.name(), error.what());
}

void ChangeClasses(Host& host, Exchange& exchange) {
  const v1::Request::ChangeClasses& change = exchange.request.change_classes();
  const ClassChanges changes{wire::Decode(change.names()), change.join()};
  const bool is_exact = host.Get(exchange.model).ChangeClasses(changes);

  for (HostedModel* shadow : host.ShadowsOf(exchange.model)) Follow(*shadow, changes);
  DoneTo(exchange, "changed the classes of").set_approximate(!is_exact);
}

constexpr std::array kAdministration{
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

std::span<const Command> Administration() { return kAdministration; }

}  // namespace efda::daemon
