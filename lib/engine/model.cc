#include "engine/model.h"

#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/spelling.h"
#include "base/text.h"
#include "engine/dispatcher.h"
#include "engine/merging.h"
#include "engine/regrouping.h"

namespace efda {
namespace {

void CheckNew(const Vocabulary& vocabulary, const std::string& text, std::size_t limit) {
  if (text.empty() || TextFault(text) || vocabulary.Find(text) != kNone ||
      vocabulary.size() == limit) {
    throw Error(Cause::kInvalid, "the class or category {} is invalid, repeated or one too many",
                Quoted(text));
  }
}

Classifier MakeClassifier(const Spec& spec, Options& options, Schema& schema) {
  const Kind& kind = FindKind(spec.kind);
  for (const auto& [name, type] : spec.features) kind.Declare(name, type, schema);
  return kind.Make(options, schema);
}

// The batch with each class under the spelling that came first. Nothing if it is so already.
std::optional<Batch> Respelt(const Batch& batch, const Vocabulary& classes) {
  std::optional<Batch> respelt;
  Vocabulary fresh;
  const auto first_spelling = [&](const std::string& name) -> const std::string& {
    if (const std::int32_t k = classes.FindSpelling(name); k != kNone) {
      return classes.texts()[static_cast<std::size_t>(k)];
    }
    const std::int32_t k = fresh.FindSpelling(name);
    return fresh.texts()[static_cast<std::size_t>(k != kNone ? k : fresh.Add(name))];
  };

  const auto respell = [&](auto names_of) {
    for (std::size_t i = 0; const std::string& name : names_of(batch)) {
      if (const std::string& first = first_spelling(name); first != name) {
        names_of(respelt ? *respelt : respelt.emplace(batch))[i] = first;
      }
      ++i;
    }
  };
  respell([](auto& events) -> auto& { return events.labels.values; });
  respell([](auto& events) -> auto& { return events.soft_classes; });
  return respelt;
}

// Recollected events are encoded where nothing may throw.
void CheckLayouts(const MemoryState& memory, const Schema& schema) {
  for (const auto& [number, layout] : memory.layouts) {
    Batch batch{.rows = 1, .names = layout.columns.numbers};
    batch.numbers.Resize(batch.names.size());
    for (const std::string& name : layout.columns.categories) {
      batch.categories.push_back(TextColumn::Of({""}, name));
    }
    batch.Check();
    const Binding binding(batch, schema);
    if (layout.classes && CountOf(*layout.classes) > schema.classes().size()) {
      throw Error(Cause::kInvalid, "remembered events have a class that the model lacks");
    }
  }
}

}  // namespace

Model::Model(const Spec& spec) {
  Options options(std::string(FindKind(spec.kind).name), spec.settings);
  Build(spec, options);
}

void Model::Build(const Spec& spec, Options& options) {
  MakeClassifier(spec, options, parts_.schema);
  parts_.schema.may_close = !spec.features.empty();
  parts_.forecaster.refreshes_always =
      options.Choice("refresh", {"scheduled", "always"}) == "always";
  parts_.policy = Policy(options);
  options.Finish();

  parts_.spec = {.kind = std::string(FindKind(spec.kind).name), .settings = options.resolved()};
  for (const Feature& feature : schema().features()) {
    parts_.spec.features.push_back({feature.name, feature.type});
  }
  parts_.statistics = Statistics([resolved = parts_.spec] {
    Options settings("", resolved.settings);
    Schema declared;
    return MakeClassifier(resolved, settings, declared);
  });
  if (OnlineMaker* make = FindKind(spec.kind).make_online) {
    parts_.online = make(classifier().forgetting());
  }

  CheckPolicy(policy());
  CheckFits(schema().shape());
}

void Model::CheckFits(const Shape& shape) const {
  if (parts_.Fits(shape, statistics().shards().size())) return;
  throw Error(Cause::kLimit, "these features would pass the limit of {} basis functions or {} MiB",
              limits::kFeatures, limits::kModelBytes / limits::kMebibyte);
}

std::vector<std::string> Model::KeysOf(std::string_view kind) {
  const Spec spec{.kind = std::string(kind)};
  Options options("", {});
  Model(spec).Build(spec, options);
  return options.keys();
}

void Model::CheckPolicy(const Policy& policy) const {
  if (schema().numeric_label && !policy.is_plain()) {
    throw Error(Cause::kInvalid,
                "priors, decisions, abstention, recalibration, top and outputs are for classes, "
                "and this model's label is a number");
  }
  if (policy.coordinates && !FindKind(spec().kind).projects) {
    throw Error(Cause::kInvalid, "{} has no Fisher coordinates; these have: {}", spec().kind,
                KindsWith(&Kind::projects));
  }
}

std::pair<Settings, Policy> Model::Changed(const Settings& changes) const {
  Settings settings = spec().settings;
  for (const auto& [key, value] : changes) {
    if (!Policy::HasKey(key)) {
      throw Error(Cause::kInvalid, "{} cannot be changed in a model that exists; these can: {}",
                  Quoted(key), fmt::join(Policy::Keys(), ", "));
    }
    settings[key] = value;
    if (value.empty()) settings.erase(key);
  }

  Options options(spec().kind, settings);
  Policy policy(options);
  CheckPolicy(policy);
  return {std::move(settings), std::move(policy)};
}

void Model::Set(const Settings& changes) {
  std::tie(parts_.spec.settings, parts_.policy) = Changed(changes);
  parts_.forecaster.NotePolicy(parts_.subject());
  if (changes.contains("seed")) parts_.forecaster.RestartDraws();
}

void Model::AddFeatures(const std::vector<Spec::Declaration>& features) {
  Schema wider = schema();
  for (const auto& [name, type] : features) {
    if (wider.Find(name) != nullptr) {
      throw Error(Cause::kAlreadyExists, "the model has a feature {} already", Quoted(name));
    }
    FindKind(spec().kind).Declare(name, type, wider);
    if (IsJoint(wider.features().back().type)) {
      throw Error(Cause::kInvalid, "feature {}: a block or a group can only be declared at create",
                  Quoted(name));
    }
  }
  CheckFits(wider.shape());

  parts_.schema = std::move(wider);
  parts_.statistics.Widen(schema());
  parts_.forecaster.Reset();
}

bool Model::ChangeClasses(const ClassChanges& changes) {
  const bool is_exact = efda::ChangeClasses(parts_, changes);
  parts_.statistics.NoteRegrouping();
  return is_exact;
}

Merged Model::Merge(Model other) { return efda::Merge(parts_, std::move(other.parts_)); }

void Model::Reset() {
  Model fresh(spec());
  fresh.parts_.statistics.Succeed(statistics());
  *this = std::move(fresh);
}

void Model::Fork() {
  parts_.memory = {};
  parts_.statistics.SettleAll();
  parts_.statistics.Fork(schema());
}

void Model::LoadSchema(const ModelState& state) {
  Schema& schema = parts_.schema;
  for (const auto& [name, type] : state.later_features)
    FindKind(spec().kind).Declare(name, type, schema);
  if (state.levels.size() != schema.shape().categoricals) {
    throw Error(Cause::kInvalid, "the categories do not match the features");
  }

  for (std::size_t column = 0; column < state.levels.size(); ++column) {
    for (const std::string& level : state.levels[column]) {
      CheckNew(schema.levels(column), level, limits::kCategories);
      schema.AddLevel(column, level);
    }
  }
  for (const std::string& name : state.classes) {
    CheckNew(schema.classes(), name, limits::kClasses);
    schema.AddClass(name);
  }

  // The names themselves may take a model a little past the limit.
  if (cost().bytes > 2 * limits::kModelBytes) throw Error(Cause::kLimit, "the model is too large");
  schema.closed = state.closed;
  schema.infers_types = state.infers_types;
  schema.dropped_categories = state.dropped_categories;
  schema.may_close = state.may_close;
}

Model::Model(ModelState state, StoredEvents events) : Model(state.spec) {
  LoadSchema(state);
  if (state.memory) {
    CheckLayouts(*state.memory, schema());
    parts_.memory = Memory(std::move(*state.memory), std::move(events), schema().classes().size());
  }

  const bool has_settled = memory().count(Event::State::kLabelled) > 0;
  if (parts_.online) parts_.online->Load(schema(), state.statistics, state.monitor);
  parts_.statistics.Load(schema(), state.shards, has_settled, std::move(state.statistics));
  parts_.monitor.Load(schema().shape(), state.monitor);
  parts_.timeline.Load(state.monitor);
  parts_.forecaster.Reset();
}

ModelState Model::Save(Extent extent) const {
  const bool with_memory = extent == Extent::kWithMemory;
  ModelState state{
      .spec = spec(),
      .classes = schema().classes().texts(),
      .may_close = schema().may_close,
      .closed = schema().closed,
      .infers_types = schema().infers_types,
      .dropped_categories = schema().dropped_categories,
      .shards = statistics().Names(),
      .statistics = statistics().Save(with_memory && memory().count(Event::State::kLabelled) > 0)};
  for (const Feature& feature : std::span(schema().features()).subspan(spec().features.size())) {
    state.later_features.push_back({feature.name, feature.type});
  }
  for (std::size_t column = 0; column < schema().shape().categoricals; ++column) {
    state.levels.push_back(schema().levels(column).texts());
  }

  if (parts_.online) parts_.online->Save(schema(), state.statistics, state.monitor);
  monitor().Save(state.monitor);
  parts_.timeline.Save(state.monitor);
  if (with_memory) state.memory = memory().state();
  return state;
}

// Beside an online classifier, the parameters of the statistics would mislead.
Tables Model::Describe() const {
  Tables tables = classifier().Describe(schema(), Priors());
  if (!parts_.online) return tables;

  std::erase_if(tables, [](const Table& table) {
    return table.name != "sums" && table.name != "means" && table.name != "pooled_scatter";
  });
  parts_.online->Describe(schema(), tables);
  return tables;
}

bool Model::Expire(Time now) {
  const std::size_t before = memory().size();
  parts_.Trim(Seconds(now));
  parts_.Settle();
  if (memory().size() == 0) parts_.statistics.SettleAll();
  return memory().size() < before;
}

Applied Model::Apply(const Batch& batch, Time now, const Sink& sink, Tape* tape) {
  const std::optional<Batch> respelt =
      schema().numeric_label ? std::nullopt : Respelt(batch, schema().classes());
  return ApplyAsSpelt(respelt ? *respelt : batch, now, sink, tape);
}

Applied Model::ApplyAsSpelt(const Batch& batch, Time now, const Sink& sink, Tape* tape) {
  const bool remembers = policy().retention.events > 0;
  if (!remembers && !batch.ids.absent() && !batch.has_features() && !batch.retracts) {
    throw Error(Cause::kInvalid, "labels by id, for a model with memory_events=0");
  }

  Applied applied;
  Arrivals arrivals(parts_, now, sink, tape, applied);
  const Shape shape = schema().shape();
  parts_.forecaster.StartBatch(parts_.subject(), now, batch.rows);
  if ((remembers && !batch.ids.absent()) || batch.retracts) {
    Dispatcher dispatcher(parts_, batch, now, arrivals, applied);
    applied.changed = Expire(now);
    dispatcher.Run();
  } else {
    arrivals.Take(batch, 0, /*remembers=*/false);
  }
  if (schema().shape() != shape) parts_.statistics.Widen(schema());

  if (applied.learned + applied.corrected + applied.retracted > 0) {
    applied.changed = true;
    parts_.forecaster.NoteLabels(now);
    parts_.statistics.NoteChange(Seconds(now));
  }
  if (memory().size() == 0) parts_.statistics.SettleAll();
  return applied;
}

Applied Model::Predict(const Batch& batch, const Sink& sink, const Query& query) {
  std::optional<Policy> own;
  if (!query.settings.empty()) own = Changed(query.settings).second;
  const Policy& policy = own ? *own : parts_.policy;
  if (own) {
    // A class that the model's own policy names may yet arrive, but not for this request.
    const std::set<std::string> awaited = UnknownClasses();
    for (const std::string& name : policy.UnknownClasses(schema().classes())) {
      if (awaited.contains(name)) continue;
      throw Error(Cause::kInvalid, "the model has no class {}{}", Quoted(name),
                  Hint(name, schema().classes().texts()));
    }
  }

  Encoder encoder(batch, parts_.schema, nullptr);
  if (policy.explanation) encoder.NameTokens();
  std::optional<std::uint64_t> draws = query.first_draw;
  Applied applied;
  while (const std::optional<Tile> tile = encoder.Next(applied.refusals)) {
    if (tile->rows.size() == 0) continue;
    parts_.forecaster.Predict(parts_.subject(), policy, *tile, draws ? &*draws : nullptr, sink);
  }
  return applied;
}

}  // namespace efda
