#include "daemon/service/administration.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "base/text.h"
#include "wire/model_file.h"
#include "wire/models.h"

namespace efda::daemon {
namespace {

using Request = v1::Request;
using Done = v1::Reply::Done;

Done DoneTo(std::string_view name, std::string_view action) {
  spdlog::info("{} the model {}", action, name);
  Done done;
  done.add_models()->assign(name);
  return done;
}

void CheckSource(std::string_view name, const Settings& settings, const State& state) {
  const auto source = settings.find("shadow_of");
  if (source == settings.end() || source->second.empty()) return;
  if (!state.engine().ShadowsOf(name).empty()) {
    throw Error(Cause::kInvalid, "{} has shadows, and a shadow passes no events on", name);
  }
  if (!state.engine().Get(ModelName(source->second)).policy().shadow_of.empty()) {
    throw Error(Cause::kInvalid, "{} is itself a shadow, and passes no events on", source->second);
  }
}

Done Create(const Request::Create& create, State& state) {
  const std::string_view name = ModelName(create.model());
  const Spec spec = wire::Decode(create.spec());
  CheckSource(name, spec.settings, state);
  state.Create(name, spec);
  return DoneTo(name, "created");
}

Done Set(const Request::Set& set, State& state) {
  const std::string_view name = ModelName(set.model());
  const Settings changes = wire::Decode(set.settings());
  CheckSource(name, changes, state);
  state.Set(name, changes);

  Done done = DoneTo(name, "changed the settings of");
  for (const std::string& unknown : state.engine().Get(name).UnknownClasses()) {
    done.add_unknown_classes(unknown);
  }
  return done;
}

// A backup under its own names goes on as the same shards. Anything else is a copy.
Done Import(const Request::Import& import, wire::ModelFile file, State& state) {
  Engine::Models& models = file.models;
  if (!import.model().empty()) {
    if (models.size() != 1) {
      throw Error(Cause::kInvalid, "the file has {} models, so one name will not do",
                  models.size());
    }
    auto only = models.extract(models.begin());
    file.is_backup &= only.key() == import.model();
    only.key() = ModelName(import.model());
    models.insert(std::move(only));
  }

  Done done;
  for (auto& [name, model] : models) {
    file.is_backup ? model.Branch() : model.Fork();
    done.add_models(name);
  }
  state.Insert(std::move(models), import.replace());
  spdlog::info("imported {} models", done.models_size());
  return done;
}

Done Merge(const Request::Merge& merge, wire::ModelFile file, State& state) {
  const std::string_view name = ModelName(merge.model());
  const auto other = file.models.size() == 1 ? file.models.begin() : file.models.find(name);
  if (other == file.models.end()) {
    throw Error(Cause::kNotFound, "the file has {} models, and none is named {}",
                file.models.size(), Quoted(name));
  }
  const Merged merged = state.Merge(name, std::move(other->second));

  Done done = DoneTo(name, "merged a file into");
  done.set_added_shards(static_cast<std::uint32_t>(merged.added));
  done.set_replaced_shards(static_cast<std::uint32_t>(merged.replaced));
  done.set_skipped_shards(static_cast<std::uint32_t>(merged.skipped));
  done.set_approximate(!merged.exact);
  return done;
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

Done ChangeClasses(const Request::ChangeClasses& change, State& state) {
  const std::string_view name = ModelName(change.model());
  const ClassChanges changes{wire::Decode(change.names()), change.join()};
  const bool is_exact = state.ChangeClasses(name, changes);
  for (const std::string& shadow : state.engine().ShadowsOf(name)) Follow(shadow, changes, state);

  Done done = DoneTo(name, "changed the classes of");
  done.set_approximate(!is_exact);
  return done;
}

}  // namespace

Done Administer(const Request& request, std::span<const std::string_view> attachments,
                State& state) {
  const auto file = [&] {
    return wire::DecodeModelFile(fmt::to_string(fmt::join(attachments, "")));
  };
  switch (request.command_case()) {
    case Request::kCreate:
      return Create(request.create(), state);
    case Request::kSet:
      return Set(request.set(), state);
    case Request::kImport:
      return Import(request.import(), file(), state);
    case Request::kMerge:
      return Merge(request.merge(), file(), state);
    case Request::kChangeClasses:
      return ChangeClasses(request.change_classes(), state);
    case Request::kAddFeatures: {
      const std::string_view name = ModelName(request.add_features().model());
      state.AddFeatures(name, wire::Decode(request.add_features().features()));
      return DoneTo(name, "added features to");
    }
    case Request::kReset:
      state.Reset(ModelName(request.reset().model()));
      return DoneTo(ModelName(request.reset().model()), "reset");
    case Request::kDelete:
      state.Delete(ModelName(request.delete_().model()));
      return DoneTo(ModelName(request.delete_().model()), "deleted");
    default:
      throw Error(Cause::kMalformed, "a request without a command");
  }
}

}  // namespace efda::daemon
